/* The costs that hardware counters give. */
#include "model/classify.h"
#include "model/kernels.h"

/* Compilers borrow the matrix units for a few other instructions, but for no more than this. */
#define IDLE_MATRIX_PCT 2

/* Counters of the vector units alone would give a matrix kernel a sliver of its FLOPs. */
static bool hides_matrix_work(const struct kernel *kernel)
{
    const struct metrics *counters = kernel->counters;
    enum category category = classify_kernel(kernel->op);

    if (metrics_matrix_flops(counters) > 0)
        return false;
    if (!isnan(counters->of[METRIC_MATRIX_PCT]))
        return counters->of[METRIC_MATRIX_PCT] > IDLE_MATRIX_PCT;
    return (kernel->work->cost.is_matrix_work || category_is_matrix_work(category)) &&
           classify_matrix_mode(kernel->op) != CEILING_FP32_VECTOR;
}

static void take_precision(struct work *work, const struct metrics *counters)
{
    static const struct {
        enum hardware_metric metric;
        enum precision precision;
    } modes[] = {
        {METRIC_MATRIX_FP8, PRECISION_FP8},   {METRIC_MATRIX_FP16, PRECISION_FP16},
        {METRIC_MATRIX_BF16, PRECISION_BF16}, {METRIC_MATRIX_FP32, PRECISION_FP32},
        {METRIC_MATRIX_FP64, PRECISION_FP64},
    };
    double most = fmax(metrics_vector_flops(counters), 0);

    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (counters->of[modes[i].metric] > most) {
            most = counters->of[modes[i].metric];
            work->cost.precision = modes[i].precision;
            work->cost.is_matrix_work = true;
        }
    }
}

/* Nearly all kernels compute in f32, so the counts of other types alone may be a small part. */
static double counted_flops(const struct kernel *kernel)
{
    const struct metrics *counters = kernel->counters;
    double flops = metrics_vector_flops(counters);

    add_if_known(&flops, metrics_matrix_flops(counters));
    if (metrics_matrix_flops(counters) > 0 || !isnan(metrics_flops(counters, METRIC_FP32_PLAIN)))
        return flops;
    return flops > 0 && !count_is_known(kernel->work->cost.flops) ? flops : NAN;
}

void measured_cost(struct work *work)
{
    const struct metrics *longest = NULL;
    bool is_hidden = false;
    double flops = 0;
    double bytes = 0;

    if (work->category == CATEGORY_COMMUNICATION || work->cost.source == SOURCE_USER)
        return;
    for (const struct kernel *kernel = work->first_kernel; kernel; kernel = kernel->next) {
        if (!kernel->counters && kernel_is_launched(kernel))
            return;
        if (!kernel->counters)
            continue;

        double own = counted_flops(kernel);

        is_hidden |= !isnan(own) && hides_matrix_work(kernel);
        flops += own * (double)kernel->count;
        bytes += metrics_dram_bytes(kernel->counters) * (double)kernel->count;
        longest = longest ? longest : kernel->counters;
    }
    if (!longest)
        return;
    if (is_hidden && !work->note && !count_is_known(work->cost.flops))
        work->note = "the counters leave out the matrix units, so its FLOPs are unknown";

    bool has_flops = !is_hidden && count_take_mean(&work->cost.flops, flops, work->calls);
    bool has_bytes = count_take_mean(&work->cost.bytes, bytes, work->calls);
    bool is_mixed = (!has_flops && count_is_known(work->cost.flops)) ||
                    (!has_bytes && count_is_known(work->cost.bytes));

    if (has_bytes)
        work->cost.spared_bytes = 0;
    if (has_flops)
        work->cost.scaled_flops = 0;
    if (has_flops && !work->cost.is_matrix_work)
        take_precision(work, longest);
    if (has_flops && has_bytes)
        work->note = NULL;
    work->cost.is_measured = has_flops || has_bytes;
    if (work->cost.is_measured && !is_mixed)
        work->cost.source = SOURCE_NONE;
}
