/* Table roofline. */
#include "analysis/roofline/figures.h"

/* No device has a larger cache than the 256 MiB of AMD's MI300. */
#define LARGEST_CACHE_BYTES (256 * MIB)

/* An op with less than this share of the time to win is not worth a finding. */
#define FINDING_PCT 1

ROW(op_row, WORK_NAME_COLUMNS, (TEXT, category), (TEXT, dtype), (COUNT, calls), (COUNT, kernels),
    (REAL, time_us, "us"), (REAL, time_pct, "%"), (COUNT, flops, "FLOP"), (COUNT, bytes, "B"),
    (REAL, intensity, "FLOP/B"), (REAL, tflops_per_s, "TFLOP/s"), (REAL, gbytes_per_s, "GB/s"),
    (REAL, roof_pct, "%"), (TEXT, bound), (REAL, recoverable_us, "us"), (TEXT, cost_source),
    (TEXT, scope), (TEXT, source), (TEXT, note), PLACE_COLUMNS);

const struct table_spec roofline_spec = {
    .name = "roofline",
    .title = "Device time by instruction, against the roofs",
    TABLE_OF(op_row),
    .hints = {.chart = "roofline",
              .x = "intensity",
              .y = "tflops_per_s",
              .size = "time_us",
              .group = "category",
              .overlay = "roofs",
              .brief = "op,time_us,time_pct,roof_pct,bound,category,calls,source"},
};

static const char *explain_excess(const struct work *work, const struct figures *figures)
{
    if (work->is_untimed)
        return "the counters give no time";
    if (!work->time_ps && work->kernels)
        return "its events last no time, so it has no rate";
    if (!(figures->roof_pct > 100))
        return NULL;
    if (figures->roof.side == BOUND_MEMORY && work->cost.bytes <= LARGEST_CACHE_BYTES)
        return "above the roof: the data probably fit in cache";
    return "above the roof: the cost model or the device's peak is wrong for this op";
}

static void write_row(struct table *table, const struct roofline *roofline, const struct work *work,
                      struct figures figures)
{
    double total_us = microseconds_from(roofline->work->total_ps);
    const char *excess = explain_excess(work, &figures);
    struct buffer note SCOPED(buffer_free) = {0};

    buffer_append_string(&note, work->note);
    if (excess)
        buffer_append_item(&note, "; ", excess);
    TABLE_ADD(table,
              (struct op_row){
                  WORK_NAME_CELLS(&work->key),
                  .category = category_name(work->category),
                  .dtype = work->cost.dtype,
                  SPEED_CELLS(work, figures, work->cost.flops),
                  .kernels = count_if(!roofline->work->is_listing, work->kernels),
                  .time_pct = 100 * figures.time_us / total_us,
                  .bytes = work->cost.bytes,
                  .intensity = count_to_real(work->cost.flops) / count_to_real(work->cost.bytes),
                  .gbytes_per_s = count_to_real(work->cost.bytes) * figures.calls_per_us / 1e3,
                  .bound = bound_name(figures.roof.bound),
                  .recoverable_us = figures.recoverable_us,
                  .cost_source = cost_source_name(&work->cost),
                  .scope = work->scope,
                  .source = work->source,
                  .note = buffer_string(&note),
                  PLACE_CELLS(work, figures),
              });
}

static void name_slowest(const struct table *table, const struct roofline *roofline,
                         const struct work *work, double total_us)
{
    struct figures figures = roofline_figures(roofline, work);

    if (work->key.is_instruction && isnan(figures.roof_pct) && figures.time_us > 0)
        add_finding(table, SEVERITY_INFO, figures.time_us, 0,
                    "%s%s%s is the slowest op: it takes %.1f%% of device time, and its roof is not "
                    "known.",
                    work->key.name, work->scope ? " in " : "", work->scope ? work->scope : "",
                    100 * figures.time_us / total_us);
}

void roofline_write_ops(const struct roofline *roofline)
{
    struct table table = table_open(roofline->writer, &roofline_spec);
    const struct work_table *work = roofline->work;
    double total_us = microseconds_from(work->total_ps);
    struct figures most = {.recoverable_us = total_us * FINDING_PCT / 100};
    const char *worst = NULL;

    for (size_t i = 0; i < work->rows.count; i++) {
        struct figures figures = roofline_figures(roofline, work->rows.items[i]);

        write_row(&table, roofline, work->rows.items[i], figures);
        if (figures.recoverable_us > most.recoverable_us) {
            most = figures;
            worst = work->rows.items[i]->key.name;
        }
    }
    if (worst)
        add_finding(&table, SEVERITY_INFO, most.recoverable_us, 0,
                    "%s has the most time to win: it takes %.1f%% of device time, at %.1f%% of its "
                    "%s roof.",
                    worst, 100 * most.time_us / total_us, most.roof_pct,
                    bound_name(most.roof.side));
    else if (work->rows.count)
        name_slowest(&table, roofline, work->rows.items[0], total_us);
    table_close(&table);
}
