/* Whether a series repeats itself, by its autocorrelation. */
#pragma once

#include "model/memory/statistics.h"

struct period_rule {
    uint64_t shortest_lag; /* a peak must lie beyond this */
    double least_correlation;
};

/*
 * Finds the period, in readings; 0 if there is none. `pairs` holds the series against the numbers
 * of its readings, and is used up. False if memory runs out.
 */
MUST_CHECK bool period_find(struct pairs *pairs, const struct period_rule *rule, double *period);
