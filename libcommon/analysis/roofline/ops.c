/* Table roofline. */
#include "analysis/roofline/figures.h"

ROW(op_row, WORK_NAME_COLUMNS, (TEXT, category), (TEXT, dtype), (COUNT, calls), (COUNT, kernels),
    (REAL, time_us, "us"), (REAL, time_pct, "%"), (COUNT, flops, "FLOP"), (COUNT, bytes, "B"),
    (REAL, intensity, "FLOP/B"), (REAL, tflops_per_s, "TFLOP/s"), (REAL, gbytes_per_s, "GB/s"),
    (REAL, roof_pct, "%"), (TEXT, bound), (REAL, recoverable_us, "us"), (TEXT, cost_source),
    (TEXT, scope), (TEXT, source), (TEXT, note), PLACE_COLUMNS, (COUNT, moved_bytes, "B"));

const struct table_spec roofline_spec = {
    .name = "roofline",
    .title = "Device time by op, against the roofs",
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
    if (figures->roof.side == BOUND_MEMORY && cost_moved_bytes(&work->cost) <= LARGEST_CACHE_BYTES)
        return "above the roof: the data probably fit in cache";
    return "above the roof: the cost model or the device's peak is wrong for this op";
}

static void write_row(struct table *table, const struct roofline *roofline, const struct work *work,
                      struct figures figures)
{
    double total_us = microseconds_from(roofline->work->total_ps);
    uint64_t moved = cost_moved_bytes(&work->cost);
    const char *excess = explain_excess(work, &figures);
    struct buffer note SCOPED(buffer_free) = {0};

    buffer_append_string(&note, work->note);
    if (excess)
        buffer_append_item(&note, "; ", excess);
    TABLE_ADD(table, (struct op_row){
                         WORK_NAME_CELLS(&work->key),
                         .category = category_name(work->category),
                         .dtype = work->cost.dtype,
                         SPEED_CELLS(work, figures, work->cost.flops),
                         .kernels = count_if(!roofline->work->is_listing, work->kernels),
                         .time_pct = 100 * figures.time_us / total_us,
                         .bytes = work->cost.bytes,
                         .intensity = count_to_real(work->cost.flops) / count_to_real(moved),
                         .gbytes_per_s = count_to_real(moved) * figures.calls_per_us / 1e3,
                         .bound = bound_name(figures.roof.bound),
                         .recoverable_us = figures.recoverable_us,
                         .cost_source = cost_source_name(&work->cost),
                         .scope = work->scope,
                         .source = work->source,
                         .note = buffer_string(&note),
                         PLACE_CELLS(work, figures),
                         .moved_bytes = count_if(work->cost.spared_bytes, moved),
                     });
}

void roofline_write_ops(const struct roofline *roofline)
{
    struct table_spec spec = roofline_spec;

    if (is_only_pytorch(roofline->work->frameworks))
        spec.hints.brief = "op,time_us,time_pct,roof_pct,bound,calls,shapes,source";

    struct table table = table_open(roofline->writer, &spec);

    for (size_t i = 0; i < roofline->work->rows.count; i++) {
        const struct work *work = roofline->work->rows.items[i];

        write_row(&table, roofline, work, roofline_figures(roofline, work));
    }
    table_close(&table);
}
