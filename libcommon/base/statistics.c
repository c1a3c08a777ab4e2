#include "base/statistics.h"

#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>

void pairs_free(struct pairs *pairs)
{
    vector_free(&pairs->x.list);
    vector_free(&pairs->y.list);
}

struct line line_fit(const double *x, const double *y, size_t count)
{
    struct line line = {NAN, NAN};
    double variances[3];

    if (count >= 2)
        gsl_fit_linear(x, 1, y, 1, count, &line.intercept, &line.slope, &variances[0],
                       &variances[1], &variances[2], &line.squares);
    line.slope_error = count > 2 ? sqrt(variances[2]) : 0;
    return line;
}

double pairs_correlation(const struct pairs *pairs)
{
    size_t count = pairs->x.list.count;
    double r = count >= 2
                   ? gsl_stats_correlation(pairs->x.list.items, 1, pairs->y.list.items, 1, count)
                   : NAN;

    return isfinite(r) ? fmax(-1, fmin(r, 1)) : NAN;
}

double figures_median(struct figures *figures)
{
    return figures->list.count ? gsl_stats_median(figures->list.items, 1, figures->list.count)
                               : NAN;
}

/* Selecting leaves the larger figures after the lower. */
double figures_quantile(struct figures *figures, double share, bool are_sorted)
{
    double *items = figures->list.items;
    size_t count = figures->list.count;

    if (!count)
        return NAN;

    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    double lower = are_sorted ? items[below] : gsl_stats_select(items, 1, count, below);

    if (below + 1 == count)
        return lower;

    double upper = gsl_stats_min(items + below + 1, 1, are_sorted ? 1 : count - below - 1);

    return lower + (place - (double)below) * (upper - lower);
}

void aggregate_add(struct aggregate *aggregate, double figure)
{
    if (isnan(figure))
        return;
    aggregate->min = aggregate->count ? MIN(aggregate->min, figure) : figure;
    aggregate->max = aggregate->count ? MAX(aggregate->max, figure) : figure;
    aggregate->sum += figure;
    aggregate->first_sum += aggregate->count < TREND_ENDS ? figure : 0;
    aggregate->last[aggregate->count++ % TREND_ENDS] = figure;
}

double aggregate_mean(const struct aggregate *aggregate)
{
    return aggregate->count ? aggregate->sum / (double)aggregate->count : NAN;
}

double aggregate_min(const struct aggregate *aggregate)
{
    return aggregate->count ? aggregate->min : NAN;
}

double aggregate_max(const struct aggregate *aggregate)
{
    return aggregate->count ? aggregate->max : NAN;
}

double aggregate_trend(const struct aggregate *aggregate)
{
    double last_sum = 0;

    for (size_t i = 0; i < TREND_ENDS; i++)
        last_sum += aggregate->last[(aggregate->count + i) % TREND_ENDS];
    return aggregate->count / 2 >= TREND_ENDS ? (last_sum - aggregate->first_sum) / TREND_ENDS
                                              : NAN;
}

ORDER(compare_figures, double, COMPARE(*a, *b));

void figures_sort(struct figures *figures)
{
    VECTOR_SORT(&figures->list, compare_figures);
}

static size_t place_of(const struct figures *figures, double figure)
{
    return sorted_place(&figure, figures->list.items, figures->list.count, sizeof figure,
                        compare_figures);
}

void figures_insert(struct figures *figures, double figure)
{
    size_t place = place_of(figures, figure);

    VECTOR_PUSH(&figures->list, figure);
    memmove(&figures->list.items[place + 1], &figures->list.items[place],
            (figures->list.count - 1 - place) * sizeof figure);
    figures->list.items[place] = figure;
}

void figures_remove(struct figures *figures, double figure)
{
    size_t place = place_of(figures, figure);

    if (place < figures->list.count && figures->list.items[place] == figure)
        memmove(&figures->list.items[place], &figures->list.items[place + 1],
                (--figures->list.count - place) * sizeof figure);
}
