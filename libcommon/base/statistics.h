/* Medians, fitted lines and running aggregates. */
#pragma once

#include "base/vector.h"

#include <math.h>

struct figures {
    VECTOR(double) list;
};

/* Room for fitting a line. All zeros is ready for use. */
struct pairs {
    struct figures x;
    struct figures y;
};

static inline void pairs_add(struct pairs *pairs, double x, double y)
{
    VECTOR_PUSH(&pairs->x.list, x);
    VECTOR_PUSH(&pairs->y.list, y);
}

static inline void pairs_clear(struct pairs *pairs)
{
    pairs->x.list.count = pairs->y.list.count = 0;
}

void pairs_free(struct pairs *pairs);

struct line {
    double intercept;
    double slope;
    double slope_error; /* 0 through two points */
    double squares;     /* of what it leaves */
};

/* By least squares. NAN unless two x differ. */
struct line line_fit(const double *x, const double *y, size_t count);

static inline struct line pairs_fit(const struct pairs *pairs)
{
    return line_fit(pairs->x.list.items, pairs->y.list.items, pairs->x.list.count);
}

/* Pearson's; NAN if either side is constant. */
double pairs_correlation(const struct pairs *pairs);

void figures_sort(struct figures *figures);

/* These keep sorted figures sorted. To remove one that is not there does nothing. */
void figures_insert(struct figures *figures, double figure);
void figures_remove(struct figures *figures, double figure);

/* Reorders them. NAN if there are none. */
double figures_median(struct figures *figures);

/* Between the nearest two. It reorders them, unless they are sorted. NAN if there are none. */
double figures_quantile(struct figures *figures, double share, bool are_sorted);

static inline double rounded(double figure, int decimals)
{
    return rint(figure * pow(10, decimals)) / pow(10, decimals);
}

#define TREND_ENDS 5

/* Of figures that come in order, and are not kept. All zeros is ready for use. */
struct aggregate {
    uint64_t count;
    double sum;
    double min;
    double max;
    double first_sum;
    double last[TREND_ENDS];
};

/* Passes over NAN. */
void aggregate_add(struct aggregate *aggregate, double figure);

/* Each is NAN if there were too few: for the trend, the last five less the first five, ten. */
double aggregate_mean(const struct aggregate *aggregate);
double aggregate_min(const struct aggregate *aggregate);
double aggregate_max(const struct aggregate *aggregate);
double aggregate_trend(const struct aggregate *aggregate);
