#include "analysis/diff/run.h"

const struct total_kind total_kinds[TOTAL_COUNT] = {
    [METRIC_STEP] = {"step_us", "step time", true},
    [METRIC_DEVICE] = {"device_us", "device time", true},
    [METRIC_EXPOSED_COMM] = {"exposed_comm_us", "exposed communication", false},
    [METRIC_IDLE] = {"idle_us", "idle time", false},
    [METRIC_PEAK] = {"peak_bytes", "peak memory", true},
    [TOTAL_OPS] = {"ops_us", "the time of the ops", true},
    [TOTAL_FLOPS] = {"flops", "FLOPs", true},
    [TOTAL_BYTES] = {"bytes", "bytes moved", true},
};

struct run run_named(const char *name)
{
    struct run run = {.name = name, .annotated.median = NAN};

    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        run.figures[metric].sketch.median = NAN;
    return run;
}

/* 0 if it is by kernel, 1 by op, and 2 by op and shapes. */
static unsigned detail_of(const struct run *run)
{
    for (size_t i = 0; run->kernels.count && i < run->ops.count; i++) {
        if (run->ops.items[i].shapes)
            return 2;
    }
    return run->kernels.count > 0;
}

bool runs_agree_on_rows(struct run *runs, size_t count, bool wants_kernels)
{
    bool has_changed = false;

    for (size_t i = 1; i < count; i++)
        wants_kernels |= detail_of(&runs[i]) != detail_of(&runs[0]);
    for (size_t i = 0; wants_kernels && i < count; i++) {
        has_changed |= runs[i].kernels.count > 0;
        if (runs[i].kernels.count)
            run_take_kernels(&runs[i]);
    }
    return has_changed;
}

void run_take_kernels(struct run *run)
{
    vector_free(&run->ops);
    memcpy(&run->ops, &run->kernels, sizeof run->ops);
    memset(&run->kernels, 0, sizeof run->kernels);
}

const char *run_string(struct run *run, struct span text)
{
    return text.size ? arena_copy(&run->arena, text) : NULL;
}

void run_free(struct run *run)
{
    vector_free(&run->ops);
    vector_free(&run->kernels);
    arena_free(&run->arena);
}
