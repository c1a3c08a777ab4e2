#include "model/memory/statistics.h"

#include "model/memory/allocations.h"

#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>

#define DRIFT_READINGS 10

void pairs_free(struct pairs *pairs)
{
    VECTOR_FREE(&pairs->x.list);
    VECTOR_FREE(&pairs->y.list);
}

struct line pairs_fit(const struct pairs *pairs)
{
    struct line line = {NAN, NAN};
    double unused[4];

    if (pairs->x.list.count >= 2)
        gsl_fit_linear(pairs->x.list.items, 1, pairs->y.list.items, 1, pairs->x.list.count,
                       &line.intercept, &line.slope, &unused[0], &unused[1], &unused[2],
                       &unused[3]);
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

void course_add(struct course *course, double figure)
{
    if (isnan(figure))
        return;
    course->min = course->count ? MIN(course->min, figure) : figure;
    course->max = course->count ? MAX(course->max, figure) : figure;
    course->sum += figure;
    course->first_sum += course->count < TREND_ENDS ? figure : 0;
    course->last[course->count++ % TREND_ENDS] = figure;
}

double course_mean(const struct course *course)
{
    return course->count ? course->sum / (double)course->count : NAN;
}

double course_min(const struct course *course)
{
    return course->count ? course->min : NAN;
}

double course_max(const struct course *course)
{
    return course->count ? course->max : NAN;
}

double course_trend(const struct course *course)
{
    double last_sum = 0;

    for (size_t i = 0; i < TREND_ENDS; i++)
        last_sum += course->last[(course->count + i) % TREND_ENDS];
    return course->count / 2 >= TREND_ENDS ? (last_sum - course->first_sum) / TREND_ENDS : NAN;
}

struct course series_fragmentation(const struct series *series, enum fragmentation kind)
{
    struct course course = {0};

    for (size_t i = 0; kind == FRAGMENTATION_RESERVE && i < series->readings.list.count; i++)
        course_add(&course, reading_slack(&series->readings.list.items[i]));
    for (size_t i = 0; kind != FRAGMENTATION_RESERVE && i < series->allocations.count; i++) {
        const struct allocation *event = &series->allocations.items[i];

        course_add(&course,
                   kind == FRAGMENTATION_EXTERNAL ? event->fragmentation : allocation_waste(event));
    }
    return course;
}

bool drift_measure(struct drift *drift, struct level level, const struct drift_rule *rule,
                   struct pairs *pairs)
{
    const struct reading *reading;
    double peak = 0;

    *drift = (struct drift){{NAN, NAN}, DRIFT_UNKNOWN};
    pairs_clear(pairs);
    for (size_t place = 0; (reading = level_next(level, &place));) {
        peak = MAX(peak, level_of(level, reading));
        if (!pairs_add(pairs, (double)pairs->x.list.count, level_of(level, reading)))
            return false;
    }
    if (pairs->x.list.count < DRIFT_READINGS)
        return true;
    drift->line = pairs_fit(pairs);
    if (drift->line.slope <= peak * MAX(drift_share(rule), rule->least_pct / 100))
        drift->severity = DRIFT_NONE;
    else
        drift->severity =
            drift->line.slope < peak * rule->high_pct / 100 ? DRIFT_MEDIUM : DRIFT_HIGH;
    return true;
}

const char *drift_severity_name(enum drift_severity severity)
{
    static const char *const names[] = {
        [DRIFT_NONE] = "none", [DRIFT_MEDIUM] = "medium", [DRIFT_HIGH] = "high"};

    return names[severity];
}
