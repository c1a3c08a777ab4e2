/* Table roofs. */
#include "analysis/roofline/figures.h"
#include "model/coverage.h"

ROW(roof_row, (TEXT, model), (TEXT, ceiling), (REAL, tflops_per_s, "TFLOP/s"),
    (REAL, gbytes_per_s, "GB/s"), (REAL, ridge_flops_per_byte, "FLOP/B"), (TEXT, tflops_source),
    (TEXT, gbytes_source), (TEXT, note));

const struct table_spec roofs_spec = {
    .name = "roofs",
    .title = "The ceilings of each model of device",
    TABLE_OF(roof_row),
    .hints = {.chart = "roofs",
              .x = "ridge_flops_per_byte",
              .y = "tflops_per_s",
              .size = "gbytes_per_s",
              .group = "ceiling,model"},
};

static void write_model(struct table *table, const struct roofline *roofline,
                        const struct work *work)
{
    const struct device_model *model = roofs_model(roofline->roofs, work);
    struct peak bandwidth = roofs_bandwidth(roofline->roofs, work);
    struct peak compute = {0};
    struct roof_row row = {
        .model = model->name, .gbytes_per_s = bandwidth.rate, .gbytes_source = bandwidth.origin};

    for (enum ceiling ceiling = 0; ceiling < CEILING_COUNT && !compute.is_option; ceiling++) {
        compute = roofs_ceiling(roofline->roofs, work, ceiling);
        row.tflops_per_s = compute.rate;
        row.tflops_source = compute.origin;
        row.ridge_flops_per_byte = compute.rate * 1e3 / bandwidth.rate;
        if (isnan(compute.rate))
            continue;
        row.ceiling = compute.is_option ? "all" : ceiling_name(ceiling);
        row.note = model->is_derived[ceiling] && !compute.is_option
                       ? "worked out from the units and the clock"
                       : NULL;
        TABLE_ADD(table, row);
    }
    if (row.ceiling && !isnan(bandwidth.rate))
        return;
    stream_note(table->writer,
                work_has_costs(roofline->work) && !table->writer->omits_findings ? NOTE_WARNING
                                                                                 : NOTE_DETAIL,
                roofline_spec.name,
                "the peaks of %s are not all known, so some roof times and bounds stay empty; give "
                "--device, --devices, or --peak-tflops and --peak-gbytes",
                model->name ? model->name : "the device");
    row.note = "no compute ceiling is known";
    if (!row.ceiling)
        TABLE_ADD(table, row);
}

void roofline_write_roofs(const struct roofline *roofline)
{
    struct table table = table_open(roofline->writer, &roofs_spec);
    struct map seen SCOPED(map_free) = {0};

    for (size_t i = 0; i < roofline->work->rows.count; i++) {
        const struct work *work = roofline->work->rows.items[i];
        uintptr_t model = (uintptr_t)roofs_model(roofline->roofs, work);
        bool fresh = false;

        map_insert(&seen, SPAN_OF(model), 0, &fresh);
        if (fresh)
            write_model(&table, roofline, work);
    }
    table_close(&table);
}
