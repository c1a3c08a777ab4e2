/* What one call of an op costs, whether HLO's rules say so, PyTorch's, counters or the user. */
#pragma once

#include "cost/category.h"
#include "cost/matrix.h"
#include "cost/types.h"

/* Where the figures come from. */
enum cost_source {
    SOURCE_NONE,
    SOURCE_HLO,
    SOURCE_ATEN,
    SOURCE_KERNEL,   /* the estimate that a kernel carries */
    SOURCE_ESTIMATE, /* ours, where the trace leaves something out */
    SOURCE_PROFILE,
    SOURCE_USER,
};

struct cost {
    uint64_t flops; /* either may be COUNT_UNKNOWN */
    uint64_t bytes;
    uint64_t spared_bytes; /* of those, the ones that never cross the device's memory */
    uint64_t scaled_flops; /* what to hold against the ceiling, if not 0 */
    enum cost_source source;
    bool is_measured; /* in part at least; wholly, if it has no other source */

    const char *dtype; /* or NULL */
    enum precision precision;
    bool is_matrix_work;
    bool wants_full_precision;
    bool reaches_host;           /* its memory, over the link */
    bool stays_on_chip;          /* so that no roof of ours limits it */
    bool is_below_ridge;         /* whatever its FLOPs are */
    const struct matrix *matrix; /* the largest piece within, if it is described; else NULL */
};

#define COST_UNKNOWN ((struct cost){.flops = COUNT_UNKNOWN, .bytes = COUNT_UNKNOWN})

static inline bool cost_is_known(const struct cost *cost)
{
    return count_is_known(cost->flops) && count_is_known(cost->bytes);
}

/* What rates and roofs rest on. */
static inline uint64_t cost_moved_bytes(const struct cost *cost)
{
    return count_subtract(cost->bytes, MIN(cost->spared_bytes, cost->bytes));
}

/* The user's FLOPs are held against the matrix ceiling. */
static inline void cost_mark_users(struct cost *cost)
{
    cost->source = SOURCE_USER;
    cost->is_matrix_work = true;
    cost->stays_on_chip = false;
    cost->scaled_flops = cost->spared_bytes = 0;
}

/* NULL if it has none. */
static inline const char *cost_source_name(const struct cost *cost)
{
    static const char *const names[][2] = {
        [SOURCE_NONE] = {NULL, "counters"},
        [SOURCE_HLO] = {"hlo", "hlo+counters"},
        [SOURCE_ATEN] = {"aten", "aten+counters"},
        [SOURCE_KERNEL] = {"kernel_estimate", "hlo+counters"},
        [SOURCE_ESTIMATE] = {"estimate", "estimate+counters"},
        [SOURCE_PROFILE] = {"profile", "profile+counters"},
        [SOURCE_USER] = {"user", "user"},
    };

    return names[cost->source][cost->is_measured];
}
