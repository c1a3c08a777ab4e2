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

/* Graphs that have their capture on one side alone move far more of the time than this. */
#define MOST_OWNED_SHIFT 0.25

/* The share of its time that is in PyTorch's ops, and whether they have shapes. */
struct detail {
    double owned;
    bool has_shapes;
};

static struct detail detail_of(const struct run *run)
{
    struct detail detail = {0};
    double total_us = 0;

    for (size_t i = 0; run->kernels.count && i < run->ops.count; i++) {
        const struct run_op *op = &run->ops.items[i];

        total_us += op->per_step_us;
        detail.owned += op->opcode ? op->per_step_us : 0;
        detail.has_shapes |= op->shapes != NULL;
    }
    detail.owned = total_us > 0 ? detail.owned / total_us : 0;
    return detail;
}

static bool have_like_rows(const struct run *a, const struct run *b)
{
    struct detail details[] = {detail_of(a), detail_of(b)};

    return !a->kernels.count == !b->kernels.count &&
           details[0].has_shapes == details[1].has_shapes &&
           fabs(details[0].owned - details[1].owned) <= MOST_OWNED_SHIFT;
}

bool runs_agree_on_rows(struct run *runs, size_t count, bool wants_kernels)
{
    bool has_changed = false;

    for (size_t i = 1; i < count; i++)
        wants_kernels |= !have_like_rows(&runs[i], &runs[0]);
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
