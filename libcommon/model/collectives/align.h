/* Which execution on one rank is which on another: those that end together. */
#pragma once

#include "model/collectives/collectives.h"

#define NO_PLACE UINT32_MAX

/* A run, and the one against which all of its group are aligned. */
struct run_pair {
    const struct run *run;
    const struct run *reference;
    struct clock clock; /* the run's against the reference's */
    bool is_in_order;   /* each execution goes with the reference's of the same number */
};

struct matches {
    size_t count;
    size_t exact_count; /* so close that it is hardly chance */
    double missed;      /* the sum of the distances between ends */
};

/* Whether both have numbered steps, and an execution must be in the same on both. */
bool align_heeds_steps(const struct run_pair *pair);

/* How many executions overlap the reference's of the same number. The runs are of one length. */
size_t align_count_in_order(const struct run_pair *pair);

/* Gives each of the run's executions its place among the reference's, or NO_PLACE. */
struct matches align_by_end(const struct run_pair *pair, uint32_t *places);

/*
 * Sets the pair's clock, whose offset is NAN if nothing tells. With `keeps`, what is found holds
 * for the ranks' later rows too. `places` is room for the run's.
 */
void clock_settle(struct run_pair *pair, bool keeps, uint32_t *places);
