/*
 * Times each op's calls, and its share of each step. Start it on a resolved timeline; for each
 * device, enter it, add its work in order, and leave it; then finish.
 */
#pragma once

#include "analysis/diff/run.h"
#include "model/timeline.h"

/* The step of work that is in no steady one. */
#define NO_STEP SIZE_MAX

/* Set the first two, and zero the rest. */
struct gauges {
    struct run *run;
    bool is_by_kernel; /* PyTorch's work; then it fills the run's kernels */

    struct map by_row;
    struct map by_name;
    struct map kernel_names;
    VECTOR(struct gauge *) ordered;    /* those that have their place in program order */
    VECTOR(struct kernel_use) kernels; /* by activity, on the current device */
    bool has_steps;                    /* the current device */
    uint64_t devices;
    uint64_t steps;   /* steady ones, summed over the devices */
    uint64_t freedom; /* the same, less one for each device */
    struct buffer text;
};

/* It uses the rows' `extra`, and leaves it empty. */
void gauges_start(struct gauges *gauges, struct timeline *timeline);

void gauges_enter(struct gauges *gauges, const struct device_view *view, bool has_steps);

/* Work that `sets_order` gives its op the next place in program order, if it has none yet. */
void gauges_add(struct gauges *gauges, const struct slice *work, double time_us, size_t step,
                bool sets_order);

void gauges_leave(struct gauges *gauges, uint64_t steady_steps);

/* Gives the run its ops, and frees the gauges. */
void gauges_finish(struct gauges *gauges);
