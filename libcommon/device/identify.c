#include "device/identify.h"

#include "base/csv.h"
#include "base/text.h"

#include <math.h>

#define GIB 1073741824.0

/* A device keeps up to a tenth of its nominal memory for error correction and the driver. */
#define LEAST_MEMORY_SHARE 0.87
#define MOST_MEMORY_SHARE 1.05
#define CLOCK_TOLERANCE 0.04

static double figure(const struct process *process, const char *key)
{
    const msgpack_object *value = value_get(&process->attributes, key);
    double number = 0;

    if (!value_to_real(value, &number) && !text_to_real(value_text(value), &number))
        return 0;
    return number > 0 && number < (double)INT64_MAX ? number : 0;
}

static struct span stated_name(const struct process *process)
{
    struct span name = value_text(value_get(&process->attributes, "gpu_device_name"));

    return name.size ? name : value_text(value_get(&process->attributes, "device_type_string"));
}

/* Kineto gives only the name. */
static enum vendor find_vendor(const struct process *process)
{
    struct span vendor = value_text(value_get(&process->attributes, "device_vendor"));
    struct span name = stated_name(process);

    if (!vendor.size)
        vendor = span_split(&name, ' ');
    if (csv_cell_is(vendor, "nvidia") || csv_cell_is(vendor, "tesla"))
        return VENDOR_NVIDIA;
    return csv_cell_is(vendor, "amd") ? VENDOR_AMD : VENDOR_UNKNOWN;
}

/* Fills in place, so that the padding stays zero and the whole can be a map's key. */
static void read_stated(struct device_model *stated, const struct process *process)
{
    memset(stated, 0, sizeof *stated);
    stated->vendor = find_vendor(process);
    stated->major = (uint64_t)figure(process, "compute_cap_major");
    stated->minor = (uint64_t)figure(process, "compute_cap_minor");
    stated->units = (uint64_t)figure(process, "core_count");
    stated->memory_gb[0] = figure(process, "memory_size") / GIB;
    stated->clock_ghz = figure(process, "clock_rate") / 1e6;
}

static bool memory_fits(const struct device_model *model, double stated_gb)
{
    for (size_t i = 0; i < MAX_MEMORY_SIZES; i++) {
        if (stated_gb >= model->memory_gb[i] * LEAST_MEMORY_SHARE &&
            stated_gb <= model->memory_gb[i] * MOST_MEMORY_SHARE)
            return true;
    }
    return false;
}

/* The version and the units must be known. What else one side does not know is no objection. */
static bool fits(const struct device_model *model, const struct device_model *stated)
{
    return model->units && model->units == stated->units && model->major == stated->major &&
           model->minor == stated->minor && (!stated->vendor || stated->vendor == model->vendor) &&
           (stated->memory_gb[0] == 0 || model->memory_gb[0] == 0 ||
            memory_fits(model, stated->memory_gb[0])) &&
           (stated->clock_ghz == 0 || model->clock_ghz == 0 ||
            fabs(stated->clock_ghz / model->clock_ghz - 1) <= CLOCK_TOLERANCE);
}

/* The one model that fits, the user's before ours; NULL if none does, or several. */
static const struct device_model *find_fitting(const struct catalog *catalog,
                                               const struct device_model *stated)
{
    const struct device_model *found = NULL;

    for (size_t i = 0; i < catalog->models.count; i++) {
        const struct device_model *model = catalog->models.items[i];

        if (!fits(model, stated) || (found && found->is_users != model->is_users))
            continue;
        if (found && strcmp(found->name, model->name) != 0)
            return NULL;
        found = model;
    }
    return found ? catalog_find(catalog, found->name) : NULL;
}

/*
 * A GPU's clock gives no ceiling: those worked out from it are too high. A TPU states one rate,
 * which is that of its matrix units at bf16.
 */
static void read_peaks(struct device_model *stated, const struct process *process)
{
    stated->origin = "the profile";
    stated->tflops_per_s[CEILING_BF16] = figure(process, "peak_teraflops_per_second");
    stated->has_one_rate = stated->tflops_per_s[CEILING_BF16] > 0;
    stated->gbytes_per_s = figure(process, "peak_hbm_bw_gigabytes_per_second");
    if (stated->gbytes_per_s != 0)
        return;
    stated->gbytes_per_s = figure(process, "memory_bandwidth") / 1e9;
    if (stated->vendor == VENDOR_AMD) {
        stated->origin = "the profile, doubled since AMD's give half";
        stated->gbytes_per_s *= 2;
    }
}

static const struct device_model *add_unlisted(struct catalog *catalog, struct device_model *stated)
{
    /* Devices of one model differ by a few megabytes. */
    stated->memory_gb[0] = round(stated->memory_gb[0]);

    struct device_model *model =
        map_insert(&catalog->unlisted, SPAN_OF(*stated), sizeof *model, NULL);

    if (model)
        *model = *stated;
    return model;
}

const struct device_model *identify(struct catalog *catalog, const struct process *process,
                                    enum device_kind kind)
{
    struct span name = kind == KIND_CPU ? span_from("CPU") : stated_name(process);
    const struct device_model *model = NULL;
    struct device_model stated;

    read_stated(&stated, process);
    if (name.size) {
        stated.name = map_intern(&catalog->names, name);
        if (!stated.name)
            return NULL;
        model = catalog_find(catalog, stated.name);
    }
    if (!model && kind == KIND_GPU)
        model = find_fitting(catalog, &stated);
    if (model)
        return model;
    read_peaks(&stated, process);
    return add_unlisted(catalog, &stated);
}

void identify_describe(struct buffer *out, const struct process *process)
{
    static const char *const vendors[] = {
        [VENDOR_UNKNOWN] = "version", [VENDOR_NVIDIA] = "NVIDIA", [VENDOR_AMD] = "AMD"};
    struct device_model stated;

    read_stated(&stated, process);
    if (!stated.units) {
        buffer_append_string(out, stated_name(process).size ? "the profile names its model"
                                                            : "the profile does not describe it");
        return;
    }
    buffer_printf(out, "%s %" PRIu64 ".%" PRIu64 ", %" PRIu64 " units", vendors[stated.vendor],
                  stated.major, stated.minor, stated.units);
    if (stated.memory_gb[0] != 0)
        buffer_printf(out, ", %.0f GiB", stated.memory_gb[0]);
    if (stated.clock_ghz != 0)
        buffer_printf(out, ", %.3g GHz", stated.clock_ghz);
}
