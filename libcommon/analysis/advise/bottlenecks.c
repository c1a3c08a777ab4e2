/* Table bottlenecks. */
#include "analysis/advise/evidence.h"

ROW(bottleneck_row, (TEXT, module), (TEXT, op), (TEXT, kernel), (REAL, time_us, "us"),
    (REAL, time_pct, "%"), (TEXT, bottleneck), (TEXT, evidence), (TEXT, scope), (TEXT, source),
    CALL_COLUMNS);

const struct table_spec bottlenecks_spec = {
    .name = "bottlenecks",
    .title = "What holds each op back",
    TABLE_OF(bottleneck_row),
    .hints = {.brief = "op,time_us,bottleneck,evidence,time_pct"},
};

struct verdict {
    const char *bottleneck; /* NULL if the evidence at hand shows none */
    struct phrase evidence;
};

static const char *side_name(bool is_compute)
{
    return is_compute ? "compute" : "memory_bandwidth";
}

static struct verdict at_roof(enum bound side, double roof_pct, const char *remark)
{
    return (struct verdict){
        side_name(side == BOUND_COMPUTE),
        phrase_of("it runs at %.0f%% of its %s roof%s", roof_pct, bound_name(side), remark)};
}

static struct verdict by_occupancy(const struct advise *advise, const struct kernel *kernel,
                                   double achieved_pct)
{
    struct fit fit = fit_of(advise, kernel);

    if (fit_leaves_units_idle(advise, &fit))
        return (struct verdict){"occupancy", grid_phrase(&fit)};
    if (fit_is_cramped(advise, kernel, &fit))
        return (struct verdict){"occupancy", occupancy_phrase(&fit)};
    if (isnan(fit.pct) && achieved_pct < advise->settings->occupancy_pct)
        return (struct verdict){"occupancy",
                                phrase_of("it achieves an occupancy of %.3g%%", achieved_pct)};
    return (struct verdict){0};
}

static struct phrase idleness_phrase(const double *of, double least_stall_pct)
{
    double waiting_pct = 100 * of[METRIC_MEMORY_STALL_CYCLES] / of[METRIC_STALL_CYCLES];
    struct phrase waiting =
        phrase_of("; its warps wait for loads in %.0f%% of their cycles", waiting_pct);

    return phrase_of("the counters show its arithmetic only %.0f%% busy, and its memory %.0f%%%s",
                     of[METRIC_COMPUTE_PCT], of[METRIC_MEMORY_PCT],
                     waiting_pct >= least_stall_pct ? waiting.text : "");
}

/* An op, by its longest kernel. The first evidence of a bottleneck counts. */
static struct verdict judge(const struct advise *advise, const struct work *work)
{
    const struct advise_settings *settings = advise->settings;
    const struct kernel *kernel = work->first_kernel;
    struct metrics counters = kernel && kernel->counters ? *kernel->counters : metrics_unknown();
    const double *of = counters.of;
    enum bound side = roofs_time(advise->roofs, work).side;
    double roof_pct = work_roof_pct(advise, work);
    double compute_pct = fmax(of[METRIC_COMPUTE_PCT], of[METRIC_MATRIX_PCT]);
    double most_pct = fmax(compute_pct, of[METRIC_MEMORY_PCT]);
    bool is_compute = most_pct == compute_pct;
    bool diverges = of[METRIC_WARP_PCT] < settings->efficiency_pct;
    double each_us = work_time_us(work) / (double)work->kernels;
    double barrier_pct = 100 * of[METRIC_SYNC_STALL_CYCLES] / of[METRIC_STALL_CYCLES];

    if (most_pct >= settings->near_pct && is_compute && diverges)
        return (struct verdict){"divergence", lanes_phrase(&counters)};
    if (most_pct >= settings->near_pct)
        return (struct verdict){side_name(is_compute),
                                phrase_of("the counters show its %s %.0f%% busy",
                                          is_compute ? "arithmetic" : "memory", most_pct)};
    if (roof_pct >= settings->near_pct)
        return at_roof(side, roof_pct, roof_pct > 100 ? ", probably from cache" : "");
    if (each_us < settings->short_us)
        return (struct verdict){
            "latency", phrase_of("a launch lasts only %s", microseconds_phrase(each_us).text)};
    if (barrier_pct >= settings->stall_pct && barrier_pct <= 100)
        return (struct verdict){
            "synchronisation",
            phrase_of("its warps spend %.0f%% of their cycles at barriers", barrier_pct)};
    if (diverges)
        return (struct verdict){"divergence", lanes_phrase(&counters)};

    struct verdict verdict =
        kernel ? by_occupancy(advise, kernel, of[METRIC_OCCUPANCY_PCT]) : (struct verdict){0};

    if (verdict.bottleneck)
        return verdict;
    if (!isnan(of[METRIC_COMPUTE_PCT] + of[METRIC_MEMORY_PCT]))
        return (struct verdict){"latency", idleness_phrase(of, settings->stall_pct)};
    if (roof_pct < settings->far_pct)
        return (struct verdict){"latency", phrase_of("it runs at only %.2g%% of its %s roof",
                                                     roof_pct, bound_name(side))};
    return isnan(roof_pct) ? verdict : at_roof(side, roof_pct, ", so something else slows it too");
}

static void write_row(struct table *table, const struct advise *advise, const struct work *work,
                      size_t *unknown_count)
{
    struct verdict verdict = judge(advise, work);
    struct bottleneck_row row = {
        .module = work->key.module,
        .op = work->key.name,
        .kernel = work->first_kernel ? work->first_kernel->op->name : NULL,
        .time_us = work_time_us(work),
        .time_pct = work->is_stray ? NAN : 100 * work_time_us(work) / device_time_us(advise),
        .bottleneck = verdict.bottleneck,
        .evidence = verdict.evidence.text,
        .scope = work->scope,
        .source = work->source,
        CALL_CELLS(&work->key),
    };

    *unknown_count += !verdict.bottleneck;
    TABLE_ADD(table, row);
}

void advise_write_bottlenecks(const struct advise *advise)
{
    const struct kernel_table *kernels = advise->kernels;
    struct table table = table_open(advise->writer, &bottlenecks_spec);
    size_t unknown_count = 0;

    for (size_t i = 0; i < kernels->work.rows.count; i++) {
        if (work_is_advisable(kernels->work.rows.items[i]))
            write_row(&table, advise, kernels->work.rows.items[i], &unknown_count);
    }
    for (size_t i = kernels->rows.count - kernels->stray_count; i < kernels->rows.count; i++)
        write_row(&table, advise, kernels->rows.items[i]->work, &unknown_count);
    if (unknown_count)
        stream_note(advise->writer, NOTE_DETAIL, bottlenecks_spec.name,
                    "no bottleneck shows for %zu of %" PRIu64
                    " rows: that takes their costs and the "
                    "device's peaks (--device), or counters of throughput (counters2msgpack)",
                    unknown_count, table.row_count);
    if (!table.row_count)
        stream_note(advise->writer, NOTE_DETAIL, bottlenecks_spec.name,
                    "table bottlenecks is empty: no op ran but copies and collectives");
    table_close(&table);
}
