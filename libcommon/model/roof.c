#include "model/roof.h"

#include "base/text.h"

#include <math.h>

#define LOWEST_FP64_RIDGE 0.5
#define LOWEST_GPU_RIDGE 8
#define LOWEST_RIDGE 1

/* About so many times as fast as its memory is a device's last cache. */
#define CACHE_SPEED_UP 4

#define NO_CEILING CEILING_COUNT

/* For matrix work of each precision, the modes that it may run in. The first that exists counts. */
static const enum ceiling matrix_modes[][3] = {
    [PRECISION_NONE] = {CEILING_FP32_VECTOR, NO_CEILING, NO_CEILING},
    [PRECISION_INT8] = {CEILING_INT8, CEILING_FP32_VECTOR, NO_CEILING},
    [PRECISION_FP4] = {CEILING_FP4, NO_CEILING, NO_CEILING},
    [PRECISION_FP8] = {CEILING_FP8, CEILING_FP16, CEILING_FP32_VECTOR},
    [PRECISION_FP16] = {CEILING_FP16, CEILING_FP32_VECTOR, NO_CEILING},
    [PRECISION_BF16] = {CEILING_BF16, CEILING_FP32_VECTOR, NO_CEILING},
    [PRECISION_FP32] = {CEILING_TF32, CEILING_FP32_MATRIX, CEILING_FP32_VECTOR},
    [PRECISION_FP64] = {CEILING_FP64_MATRIX, CEILING_FP64_VECTOR, NO_CEILING},
};

const char *bound_name(enum bound bound)
{
    static const char *const names[] = {
        [BOUND_UNKNOWN] = NULL,      [BOUND_COMPUTE] = "compute",
        [BOUND_MEMORY] = "memory",   [BOUND_COMMUNICATION] = "communication",
        [BOUND_LATENCY] = "latency",
    };

    return names[bound];
}

bool roofs_start(struct roofs *roofs, const struct roof_settings *settings, struct error *error)
{
    struct buffer names = {0};

    if (roofs->settings)
        return true;
    roofs->settings = settings;
    if (!catalog_load(&roofs->catalog, settings->devices_file, error))
        return false;
    if (!settings->device)
        return true;
    roofs->chosen = catalog_find(&roofs->catalog, settings->device);
    if (roofs->chosen)
        return true;
    catalog_list(&roofs->catalog, &names);
    return FAIL_USAGE(error, "there is no model '%s'; choose one of %s, or add it by --devices",
                      settings->device, buffer_string(&names));
}

void roofs_see_work(struct roofs *roofs, const struct work_table *table)
{
    for (size_t i = 0; i < table->rows.count; i++)
        roofs->has_accelerator |= device_kind_is_accelerator(table->rows.items[i]->device_kind);
    for (size_t i = 0; i < table->rows.count; i++)
        roofs_test_estimate(roofs, table->rows.items[i]);
}

void roofs_test_estimate(const struct roofs *roofs, struct work *work)
{
    if (work->cost.source != SOURCE_ESTIMATE || work->cost.is_measured)
        return;

    struct roof_time roof = roofs_time(roofs, work);
    double call_us = work_time_us(work) / (double)work->calls;
    double excess = work->cost.bytes > LARGEST_CACHE_BYTES ? 1 : CACHE_SPEED_UP;

    if (!(roof.compute_us > call_us || roof.memory_us > excess * call_us))
        return;
    work->cost = (struct cost){COUNT_UNKNOWN, COUNT_UNKNOWN, .dtype = work->cost.dtype};
    work->note = "its time shows that it does less than its shapes suggest, so its cost is unknown";
}

static bool options_apply(const struct roofs *roofs, const struct work *work)
{
    return work->device_kind != KIND_CPU || !roofs->has_accelerator;
}

const struct device_model *roofs_model(const struct roofs *roofs, const struct work *work)
{
    return roofs->chosen && options_apply(roofs, work) ? roofs->chosen : work->key.model;
}

static struct peak model_peak(const struct device_model *model, double rate)
{
    return rate > 0 ? (struct peak){rate, model->origin} : (struct peak){NAN};
}

struct peak roofs_bandwidth(const struct roofs *roofs, const struct work *work)
{
    const struct device_model *model = roofs_model(roofs, work);

    if (roofs->settings->peak_gbytes > 0 && options_apply(roofs, work))
        return (struct peak){roofs->settings->peak_gbytes, "--peak-gbytes", true};
    return model_peak(model, model->gbytes_per_s);
}

struct peak roofs_ceiling(const struct roofs *roofs, const struct work *work, enum ceiling ceiling)
{
    const struct device_model *model = roofs_model(roofs, work);

    if (roofs->settings->peak_tflops > 0 && options_apply(roofs, work))
        return (struct peak){roofs->settings->peak_tflops, "--peak-tflops", true};
    return model_peak(model, ceiling == NO_CEILING ? 0 : model->tflops_per_s[ceiling]);
}

static enum ceiling choose_ceiling(const struct device_model *model, const struct work *work)
{
    if (model->has_one_rate)
        return CEILING_BF16;
    if (!work->cost.is_matrix_work)
        return work->cost.precision == PRECISION_FP64 ? CEILING_FP64_VECTOR : CEILING_FP32_VECTOR;
    /* Unless it is told otherwise, a TPU multiplies every float in bf16. */
    if (string_starts_with(model->name, "TPU") && !work->cost.wants_full_precision &&
        (work->cost.precision == PRECISION_FP32 || work->cost.precision == PRECISION_FP16))
        return CEILING_BF16;
    for (size_t i = 0; i < COUNT_OF(matrix_modes[0]); i++) {
        enum ceiling mode = matrix_modes[work->cost.precision][i];

        if (mode == CEILING_TF32 && work->cost.wants_full_precision)
            continue;
        if (mode != NO_CEILING && model->tflops_per_s[mode] != 0)
            return mode;
    }
    return NO_CEILING;
}

/* In FLOPs a byte: below it, work is bound by memory on every device of its kind that we know. */
static double lowest_ridge(const struct work *work)
{
    if (work->cost.precision == PRECISION_FP64)
        return LOWEST_FP64_RIDGE;
    return work->device_kind == KIND_GPU ? LOWEST_GPU_RIDGE : LOWEST_RIDGE;
}

struct roof_time roofs_time(const struct roofs *roofs, const struct work *work)
{
    struct roof_time time = {.call_us = NAN, .compute_us = NAN, .memory_us = NAN};
    struct cost cost = work->cost;

    /* The wire limits a collective, and these roofs say nothing about the wire. */
    if (work->category == CATEGORY_COMMUNICATION)
        time.bound = BOUND_COMMUNICATION;
    if (cost.is_below_ridge && !count_is_known(cost.flops))
        cost.flops = 0;
    if (time.bound || work->is_async || cost.reaches_host || cost.stays_on_chip ||
        !cost_is_known(&cost))
        return time;

    enum ceiling ceiling = choose_ceiling(roofs_model(roofs, work), work);
    struct peak compute = roofs_ceiling(roofs, work, ceiling);
    uint64_t flops = cost.scaled_flops ? cost.scaled_flops : cost.flops;
    double compute_us = flops ? (double)flops / (compute.rate * 1e6) : 0;
    double memory_us = (double)cost_moved_bytes(&cost) / (roofs_bandwidth(roofs, work).rate * 1e3);

    if (isnan(compute_us) && (double)flops <= lowest_ridge(work) * (double)cost_moved_bytes(&cost))
        compute_us = 0;
    if (isnan(compute_us) || isnan(memory_us))
        return time;
    if (cost.flops && !isnan(compute.rate))
        time.ceiling = compute.is_option ? "all" : ceiling_name(ceiling);
    time.compute_us = compute_us;
    time.memory_us = memory_us;
    time.call_us = MAX(compute_us, memory_us);
    time.side = compute_us > memory_us ? BOUND_COMPUTE : BOUND_MEMORY;
    time.bound = time.call_us < roofs->settings->latency_us ? BOUND_LATENCY : time.side;
    return time;
}

struct peak roofs_peak(const struct roofs *roofs, const struct work *work)
{
    return roofs_ceiling(roofs, work, choose_ceiling(roofs_model(roofs, work), work));
}

enum ceiling roofs_half_precision(const struct roofs *roofs, const struct work *work)
{
    return isnan(roofs_ceiling(roofs, work, CEILING_BF16).rate) ? CEILING_FP16 : CEILING_BF16;
}

double roofs_half_precision_ratio(const struct roofs *roofs, const struct work *work)
{
    if (!work->cost.is_matrix_work || work->cost.precision != PRECISION_FP32 ||
        roofs_model(roofs, work)->has_one_rate)
        return NAN;

    struct work narrow = *work;
    struct roof_time now = roofs_time(roofs, work);

    narrow.cost.precision =
        roofs_half_precision(roofs, work) == CEILING_BF16 ? PRECISION_BF16 : PRECISION_FP16;
    narrow.cost.bytes = count_divide(work->cost.bytes, 2);
    narrow.cost.spared_bytes /= 2;

    /* A CPU's roofs say nothing of bf16, which it may well run slower. */
    if (work->device_kind == KIND_CPU || now.bound == BOUND_LATENCY)
        return NAN;
    return roofs_time(roofs, &narrow).call_us / now.call_us;
}
