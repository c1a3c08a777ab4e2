/* The advice that a kernel's name, launch or counters show. */
#include "analysis/advise/evidence.h"
#include "model/classify.h"
#include "model/columns.h"

/* A block size is worth a change if it raises the occupancy so many times. */
#define LEAST_GAIN 1.5

/* Where the HLO does not say: PyTorch's kernels, and the helpers of a library's call. */
static struct hint layout(const struct advise *advise, const struct kernel *kernel)
{
    const char *name = kernel->op->name;

    if ((kernel->work->match != MATCH_NONE && !kernel->work->target) ||
        is_limited_by_arithmetic(advise, kernel))
        return NO_HINT;
    if (kernel_only_copies(name))
        return (struct hint){ADVICE_LAYOUT, 1, phrase_of("by its name, it only copies or casts"),
                             "avoid .contiguous(), .clone() and .to() on large tensors"};
    if (classify_kernel(kernel->op) != CATEGORY_DATA_MOVEMENT ||
        !kernel_only_transposes(name, name_phrase(name).text))
        return NO_HINT;
    return (struct hint){
        ADVICE_LAYOUT, 1,
        phrase_of("by its name, %s only rearranges an array", name_phrase(name).text),
        "store the array in the order in which it is used; for convolutions that is channels "
        "last (torch.channels_last, NHWC)"};
}

static struct hint precision(const struct advise *advise, const struct kernel *kernel)
{
    const struct work *work = kernel->work;
    enum ceiling mode = classify_matrix_mode(kernel->op);

    if (work->key.call && work->cost.matrix)
        return (struct hint){ADVICE_PRECISION, 1 - roofs_half_precision_ratio(advise->roofs, work),
                             phrase_of("multiply f32 matrices"), precision_action(kernel->op)};
    if ((work->cost.precision && !work->key.call) || !category_is_matrix_work(work->category) ||
        kernel_is_short(advise, kernel) ||
        !(mode == CEILING_TF32 || mode == CEILING_FP32_MATRIX || mode == CEILING_FP32_VECTOR))
        return NO_HINT;

    double ratio =
        roofs_ceiling(advise->roofs, work, mode).rate /
        roofs_ceiling(advise->roofs, work, roofs_half_precision(advise->roofs, work)).rate;

    return (struct hint){ADVICE_PRECISION, 1 - ratio,
                         phrase_of("have the names of f32 matrix kernels"),
                         precision_action(kernel->op)};
}

static const char *overhead_action(const struct kernel *kernel)
{
    bool is_in_graph = 2 * kernel->graph_count >= kernel->count;

    if (kernel->op->framework == FRAMEWORK_XLA)
        return is_in_graph
                   ? "run fewer and larger kernels: batch the work (vmap), or fuse it (Pallas)"
                   : "launch fewer and larger kernels: compile more in one piece (jax.jit), or "
                     "batch the work (vmap)";
    return is_in_graph ? "run fewer and larger kernels: fuse them (torch.compile), or batch the "
                         "work (foreach)"
                       : "launch fewer and larger kernels: fuse them (torch.compile), batch the "
                         "work (foreach), or use CUDA graphs";
}

static struct hint overhead(const struct advise *advise, const struct kernel *kernel)
{
    if (!kernel_is_launched(kernel) || !kernel_is_short(advise, kernel) ||
        kernel_busy_pct(advise, kernel) >= advise->settings->near_pct)
        return NO_HINT;
    return (struct hint){ADVICE_LAUNCH_OVERHEAD, 1, phrase_of("do little but start and end"),
                         overhead_action(kernel)};
}

/* More warps cannot help a kernel that is busy, or that is over before they would matter. */
static bool wants_warps(const struct advise *advise, const struct kernel *kernel)
{
    return !kernel_is_short(advise, kernel) &&
           !(kernel_busy_pct(advise, kernel) >= advise->settings->near_pct);
}

static struct hint grid(const struct advise *advise, const struct kernel *kernel)
{
    struct fit fit = fit_of(advise, kernel);

    /* The waves of a GEMM with a known tile say the same. */
    if (!wants_warps(advise, kernel) || !fit_leaves_units_idle(advise, &fit) ||
        count_is_known(tiling_of(kernel->work->cost.matrix, 0).tiles))
        return NO_HINT;
    return (struct hint){ADVICE_GRID_TOO_SMALL, 1 - fit.filled_pct / 100, grid_phrase(&fit),
                         "give it more to do at once: a larger batch, smaller blocks, or a split "
                         "of the dimension that it sums over"};
}

static struct hint ragged_block(const struct advise *advise, const struct kernel *kernel)
{
    struct fit fit = fit_of(advise, kernel);

    if (kernel_is_short(advise, kernel) || !(fit.lanes_pct < advise->settings->efficiency_pct) ||
        (!wants_warps(advise, kernel) && !is_limited_by_arithmetic(advise, kernel)))
        return NO_HINT;
    return (struct hint){ADVICE_BLOCK_SIZE, 1 - fit.lanes_pct / 100,
                         phrase_of("blocks of %" PRIu64 " threads fill %.0f%% of their warps",
                                   launch_shape_product(fit.launch.block), fit.lanes_pct),
                         "make the block a multiple of the warp's size"};
}

static struct hint occupancy(const struct advise *advise, const struct kernel *kernel)
{
    struct fit fit = fit_of(advise, kernel);
    double enough_pct = advise->settings->occupancy_pct;
    struct hint ragged = ragged_block(advise, kernel);

    /* The tiles of a framework's matrix kernels are not the user's to choose. */
    if (work_is_of_op(kernel->work) && category_is_matrix_work(kernel->work->category))
        return NO_HINT;
    if (ragged.share > 0 || !wants_warps(advise, kernel) || !fit_is_cramped(advise, kernel, &fit))
        return ragged;

    struct phrase evidence = occupancy_phrase(&fit);
    enum limiter limiter = fit.occupancy.limiter;

    if (fit.best_pct >= LEAST_GAIN * fit.pct && limiter != LIMITER_SHARED_MEMORY)
        return (struct hint){ADVICE_BLOCK_SIZE, 1 - fit.pct / fmin(fit.best_pct, enough_pct),
                             phrase_of("%s; blocks of %" PRIu64 " would allow %.3g%%",
                                       evidence.text, fit.best_threads, fit.best_pct),
                             "launch it with that block size"};
    if (limiter == LIMITER_REGISTERS)
        return (struct hint){
            ADVICE_REGISTERS, 1 - fit.pct / enough_pct, evidence,
            fit.is_tied
                ? "use fewer registers and less shared memory: smaller tiles, or fewer stages"
                : "use fewer registers: less unrolling, smaller tiles, launch bounds, or "
                  "two kernels"};
    if (limiter == LIMITER_SHARED_MEMORY)
        return (struct hint){ADVICE_SHARED_MEMORY, 1 - fit.pct / enough_pct, evidence,
                             "use less shared memory for each thread: smaller tiles, fewer stages, "
                             "or larger blocks"};
    return NO_HINT;
}

static struct hint divergence(const struct advise *advise, const struct kernel *kernel)
{
    const struct metrics *counters = kernel->counters;

    if (!counters)
        return NO_HINT;

    /* Lanes that a block never had do not diverge, and none cost while memory is the limit. */
    double share = counters->of[METRIC_WARP_PCT] / fmin(fit_of(advise, kernel).lanes_pct, 100);

    if (!(100 * share < advise->settings->efficiency_pct) ||
        counters->of[METRIC_MEMORY_PCT] >=
            fmax(advise->settings->near_pct, counters->of[METRIC_COMPUTE_PCT]))
        return NO_HINT;
    return (struct hint){ADVICE_DIVERGENCE, 1 - share, lanes_phrase(counters),
                         "let the threads of a warp take the same branch: sort the work, or select "
                         "in place of branching"};
}

kernel_rule *const kernel_rules[] = {
    layout, grid, occupancy, coalescing_rule, bank_conflicts_rule, divergence, NULL,
};

kernel_rule *const pooled_rules[] = {precision, overhead, NULL};
