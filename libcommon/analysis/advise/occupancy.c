/* Table occupancy. */
#include "analysis/advise/evidence.h"
#include "base/text.h"

ROW(occupancy_row, KERNEL_COLUMNS, (COUNT, registers), (COUNT, shared_bytes, "B"), (COUNT, count),
    (REAL, time_us, "us"), (REAL, occupancy_pct, "%"), (TEXT, limiter), (REAL, waves),
    (REAL, tail_pct, "%"), (COUNT, best_block), (REAL, best_occupancy_pct, "%"),
    (COUNT, blocks_per_unit), (REAL, max_occupancy_pct, "%"), (TEXT, architecture), OWNER_COLUMNS,
    (TEXT, note));

const struct table_spec occupancy_spec = {
    .name = "occupancy",
    .title = "Occupancy by kernel and launch shape",
    TABLE_OF(occupancy_row),
    .hints = {.brief = "kernel,time_us,occupancy_pct,limiter,waves,block,grid"},
};

enum lack {
    LACK_NOTHING,
    LACK_ARCHITECTURE,
    LACK_FIGURES,
    LACK_UNITS,
    LACK_COUNT,
};

static const struct {
    const char *what;
    const char *remedy;
} lacks[LACK_COUNT] = {
    [LACK_ARCHITECTURE] = {"the architecture is unknown",
                           "if it is one that kernel-advise(1) lists, give --device or --arch"},
    [LACK_FIGURES] = {"the registers or the shared memory are unknown",
                      "add counters from ncu or rocprofv3, with counters2msgpack"},
    [LACK_UNITS] = {"the number of SMs or CUs is unknown", "give --device"},
};

/* Nsight Compute counts waves in clusters, where a launch has them. */
static double cluster_blocks(const struct kernel *kernel)
{
    return kernel->counters ? fmax(kernel->counters->of[METRIC_CLUSTER_BLOCKS], 1) : 1;
}

struct fit fit_of(const struct advise *advise, const struct kernel *kernel)
{
    const struct device_model *model = roofs_model(advise->roofs, kernel->work);
    double blocks = (double)launch_shape_product(kernel->launch.grid);
    struct fit fit = {
        .architecture = advise->chosen ? advise->chosen : architecture_of(model),
        .launch = kernel->launch,
        .pct = NAN,
        .best_pct = NAN,
        .units = model->units ? (double)model->units : NAN,
        .waves = NAN,
        .lanes_pct = NAN,
    };

    fit.filled_pct = blocks > 0 ? 100 * blocks / fit.units : NAN;
    if (!fit.architecture || !fit.launch.block.sizes[0])
        return fit;

    double warps =
        (double)launch_shape_product(fit.launch.block) / (double)fit.architecture->warp_size;

    fit.lanes_pct = 100 * warps / ceil(warps);
    architecture_vet(fit.architecture, &fit.launch);
    fit.occupancy = occupancy_of(fit.architecture, &fit.launch);
    if (!fit.occupancy.is_exact)
        return fit;

    struct launch lean = fit.launch;

    lean.registers = lean.scalar_registers = lean.shared_limit = 0;
    fit.is_tied = fit.occupancy.limiter == LIMITER_REGISTERS &&
                  occupancy_of(fit.architecture, &lean).blocks == fit.occupancy.blocks;
    fit.pct = fit.occupancy.pct;
    fit.waves = fit.filled_pct / 100 / (double)fit.occupancy.blocks / cluster_blocks(kernel);
    if (fit.launch.registers && fit.launch.has_shared_bytes)
        fit.best_pct = occupancy_at_best(fit.architecture, &fit.launch, &fit.best_threads).pct;
    return fit;
}

bool fit_leaves_units_idle(const struct advise *advise, const struct fit *fit)
{
    return fit->filled_pct < 100 - advise->settings->waste_pct;
}

/* A library's matrix kernels keep few warps on purpose, and do harm only if counters say so. */
bool fit_is_cramped(const struct advise *advise, const struct kernel *kernel, const struct fit *fit)
{
    bool is_counted = kernel->counters && !isnan(kernel->counters->of[METRIC_COMPUTE_PCT]);

    return fit->pct < advise->settings->occupancy_pct && !(fit->waves <= 1) &&
           (is_counted || !(kernel->work->cost.is_matrix_work ||
                            category_is_matrix_work(kernel->work->category)));
}

struct phrase grid_phrase(const struct fit *fit)
{
    uint64_t blocks = launch_shape_product(fit->launch.grid);

    return phrase_of("its grid has %" PRIu64 " block%s for %.0f %s", blocks, plural(blocks),
                     fit->units,
                     fit->architecture && fit->architecture->vendor == VENDOR_AMD ? "CUs" : "SMs");
}

struct phrase occupancy_phrase(const struct fit *fit)
{
    const struct launch *launch = &fit->launch;
    struct phrase cause =
        phrase_of("blocks of %" PRIu64 " threads", launch_shape_product(launch->block));

    if (fit->occupancy.limiter == LIMITER_SHARED_MEMORY || fit->is_tied)
        cause = phrase_of("%s with %s of shared memory each", cause.text,
                          bytes_phrase((double)launch->shared_bytes).text);
    if (fit->occupancy.limiter == LIMITER_REGISTERS)
        cause = phrase_of("%" PRIu64 " registers a thread, in %s,", launch->registers, cause.text);
    return phrase_of("%s allow an occupancy of %.3g%%", cause.text, fit->pct);
}

static enum lack find_lack(const struct fit *fit)
{
    if (!fit->architecture)
        return LACK_ARCHITECTURE;
    if (!fit->occupancy.is_exact)
        return LACK_FIGURES;
    return isnan(fit->units) ? LACK_UNITS : LACK_NOTHING;
}

static void write_row(struct table *table, const struct advise *advise, const struct kernel *kernel,
                      const struct fit *fit)
{
    bool is_exact = fit->occupancy.is_exact;
    double whole_waves = ceil(fit->waves - 1e-9);
    struct occupancy_row row = {
        KERNEL_CELLS(kernel),
        .registers = count_if(fit->launch.registers, fit->launch.registers),
        .shared_bytes = count_if(fit->launch.has_shared_bytes, fit->launch.shared_bytes),
        .count = kernel->count,
        .time_us = kernel_time_us(kernel),
        .occupancy_pct = fit->pct,
        .limiter = is_exact ? limiter_names[fit->occupancy.limiter] : NULL,
        .waves = fit->waves,
        .tail_pct = 100 * fdim(whole_waves, fit->waves) / whole_waves,
        .best_block = count_if(fit->best_threads, fit->best_threads),
        .best_occupancy_pct = fit->best_pct,
        .blocks_per_unit = count_if(is_exact, fit->occupancy.blocks),
        .max_occupancy_pct = fit->occupancy.blocks ? fit->occupancy.pct : NAN,
        .architecture = fit->architecture ? fit->architecture->name : NULL,
        OWNER_CELLS(advise, kernel->work),
        .note = lacks[find_lack(fit)].what,
    };

    TABLE_ADD(table, row);
}

void advise_write_occupancy(const struct advise *advise)
{
    struct table table = table_open(advise->writer, &occupancy_spec);
    size_t counts[LACK_COUNT] = {0};
    size_t shapeless_count = 0;

    for (size_t i = 0; i < advise->kernels->rows.count; i++) {
        const struct kernel *kernel = advise->kernels->rows.items[i];

        if (!kernel->launch.block.sizes[0]) {
            shapeless_count += kernel_is_launched(kernel);
            continue;
        }

        struct fit fit = fit_of(advise, kernel);

        counts[find_lack(&fit)]++;
        write_row(&table, advise, kernel, &fit);
    }
    for (enum lack lack = LACK_ARCHITECTURE; lack < LACK_COUNT; lack++) {
        if (counts[lack])
            stream_note(advise->writer, lack == LACK_UNITS ? NOTE_DETAIL : NOTE_INFO,
                        occupancy_spec.name, "no %s for %zu kernel%s: %s; %s",
                        lack == LACK_UNITS ? "waves" : "occupancy", counts[lack],
                        plural(counts[lack]), lacks[lack].what, lacks[lack].remedy);
    }
    if (shapeless_count)
        stream_note(
            advise->writer, NOTE_DETAIL, occupancy_spec.name,
            "table occupancy lacks %zu kernel%s with no launch shape, or an impossible one; "
            "add counters from ncu or rocprofv3, with counters2msgpack",
            shapeless_count, plural(shapeless_count));
    else if (!table.row_count)
        stream_note(advise->writer, NOTE_DETAIL, occupancy_spec.name,
                    "table occupancy is empty: the input has no GPU kernel; record one on a GPU");
    table_close(&table);
}
