/*
 * All that a comparison knows about one run. It is measured from events or loaded from a summary,
 * which holds every field, so the two compare alike. Strings are NULL where they are unknown.
 */
#pragma once

#include "analysis/diff/sketch.h"

enum cost_kind {
    COST_FLOPS,
    COST_BYTES,
    COST_COUNT,
};

/* Amounts "per step" are per step and device; in a run with no steps, per device. */
struct run_op {
    const char *module;
    const char *name;
    const char *stem; /* the name without its numbering */
    const char *scope;
    const char *opcode; /* and a custom call's target */
    const char *shapes;
    const char *kernels; /* that an instruction launched, without their numbering */

    uint64_t calls;
    struct sketch call_us;
    double calls_per_step;
    double calls_deviation; /* from step to step on one device */
    double per_step_us;
    double costs[COST_COUNT]; /* of a call; NAN if unknown */
};

/* All but the last are per step and device. */
enum metric {
    METRIC_STEP,
    METRIC_DEVICE,
    METRIC_EXPOSED_COMM,
    METRIC_IDLE,
    METRIC_PEAK,
    METRIC_COUNT,
};

/* What is compared of whole runs: the metrics, and then these sums over the ops. */
enum {
    TOTAL_OPS = METRIC_COUNT, /* it has the sure effects alone */
    TOTAL_FLOPS,              /* of a step's ops, where both sides know them */
    TOTAL_BYTES,
    TOTAL_COUNT,
};

extern const struct total_kind {
    const char *name; /* in tables */
    const char *words;
    bool can_trip;
} total_kinds[TOTAL_COUNT];

struct run_figure {
    struct sketch sketch; /* the peak's has no points */
    const char *basis;    /* what marked the steps, or what the peak is of */
};

/* Where its ops on a CPU end. A run that does not say has none, or ends them with their events. */
enum cpu_timing {
    CPU_TIMING_UNSAID,
    CPU_TIMING_EVENT,
    CPU_TIMING_WHOLE, /* with their last threads */
    CPU_TIMING_COUNT,
};

struct run {
    const char *name;              /* for messages */
    VECTOR(struct run_op) ops;     /* in program order */
    VECTOR(struct run_op) kernels; /* the same work by kernel, if those are PyTorch's ops */
    uint64_t steps;                /* steady ones, on the device with most */
    struct run_figure figures[METRIC_COUNT];
    struct sketch annotated; /* step time, less what lies between the annotations */
    bool has_only_annotated; /* its step time is that, and has its warm-up, as 0.1.0 stored it */
    enum cpu_timing cpu_timing;
    bool is_incomplete;
    struct arena arena; /* holds the strings and the points */
};

/* The one that is shown: the mean, where that is known and has no warm-up in it. */
static inline double run_figure(const struct run *run, enum metric metric)
{
    const struct sketch *sketch = &run->figures[metric].sketch;

    return run->has_only_annotated || sketch->sums.count == 0 ? sketch->median
                                                              : sums_mean(&sketch->sums);
}

/*
 * Gives all the runs' work by kernel, unless they can all be held against each other by op. Returns
 * whether that changed any.
 */
bool runs_agree_on_rows(struct run *runs, size_t count, bool wants_kernels);

/* In place of its ops. */
void run_take_kernels(struct run *run);

/* With nothing known. */
struct run run_named(const char *name);

/* The run's own copy: NULL if the text is empty. */
const char *run_string(struct run *run, struct span text);

void run_free(struct run *run);
