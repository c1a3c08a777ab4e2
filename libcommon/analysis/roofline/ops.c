/* Table roofline. */
#include "analysis/roofline/tables.h"
#include "model/columns.h"

#include <math.h>

/* No device has a larger cache than the 256 MiB of AMD's MI300. */
#define LARGEST_CACHE_BYTES (256 * MIB)

/* An op with less than this share of the time to win is not worth a finding. */
#define FINDING_PCT 1

static const struct column columns[] = {
    WORK_NAME_COLUMNS,
    {"category", COLUMN_TEXT},
    {"dtype", COLUMN_TEXT},
    {"calls", COLUMN_INTEGER},
    {"kernels", COLUMN_INTEGER},
    {"time_us", COLUMN_REAL, "us"},
    {"time_pct", COLUMN_REAL, "%"},
    {"flops", COLUMN_INTEGER, "FLOP"},
    {"bytes", COLUMN_INTEGER, "B"},
    {"intensity", COLUMN_REAL, "FLOP/B"},
    {"tflops_per_s", COLUMN_REAL, "TFLOP/s"},
    {"gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"roof_pct", COLUMN_REAL, "%"},
    {"bound", COLUMN_TEXT},
    {"recoverable_us", COLUMN_REAL, "us"},
    {"cost_source", COLUMN_TEXT},
    {"scope", COLUMN_TEXT},
    {"source", COLUMN_TEXT},
    {"note", COLUMN_TEXT},
    {"roof_us", COLUMN_REAL, "us"},
    {"ceiling", COLUMN_TEXT},
    {"model", COLUMN_TEXT},
    {"host", COLUMN_TEXT},
    {"device", COLUMN_TEXT},
    {"module_hash", COLUMN_TEXT},
};

const struct table_spec roofline_spec = {
    .name = "roofline",
    .title = "Device time by instruction, against the roofs",
    TABLE_COLUMNS(columns),
    .hints = {.chart = "roofline",
              .x = "intensity",
              .y = "tflops_per_s",
              .size = "time_us",
              .group = "category",
              .overlay = "roofs"},
};

/* What is worked out for a row. NAN is unknown, and spreads by itself. */
struct figures {
    struct roof_time roof;
    double time_us;
    double roof_us; /* over all calls */
    double roof_pct;
    double recoverable_us;
};

static double real_from(uint64_t count)
{
    return count_is_known(count) ? (double)count : NAN;
}

static struct figures work_out(const struct roofline *roofline, const struct work *work)
{
    struct figures figures = {.roof = roofs_time(&roofline->roofs, work),
                              .time_us = microseconds_from(work->time_ps)};

    figures.roof_us = figures.roof.call_us * (double)work->calls;
    figures.roof_pct = 100 * figures.roof_us / figures.time_us;
    figures.recoverable_us = work->time_ps ? figures.time_us - figures.roof_us : NAN;
    return figures;
}

static const char *explain_excess(const struct work *work, const struct figures *figures)
{
    if (!work->time_ps)
        return "its events last no time, so it has no rate";
    if (!(figures->roof_pct > 100))
        return NULL;
    if (figures->roof.side == BOUND_MEMORY && work->bytes <= LARGEST_CACHE_BYTES)
        return work->device_kind == KIND_CPU ? "above the roof: the data probably fit in cache, or "
                                               "its threads outlast its event"
                                             : "above the roof: the data probably fit in cache";
    if (work->device_kind == KIND_CPU)
        return "above the roof: its threads probably outlast its event, or the peak is too low";
    return "above the roof: the cost model or the device's peak is wrong for this op";
}

static bool write_row(struct table *table, const struct roofline *roofline, const struct work *work,
                      struct buffer *note, struct error *error)
{
    struct figures figures = work_out(roofline, work);
    const char *excess = explain_excess(work, &figures);
    double calls_per_us = (double)work->calls / figures.time_us;
    char device[DEVICE_NAME_SIZE];

    note->size = 0;
    buffer_append_string(note, work->note);
    if (excess)
        buffer_append_item(note, "; ", excess);
    table_work_name(table, work);
    table_text(table, category_name(work->category));
    table_text(table, work->dtype);
    table_count(table, work->calls);
    table_count(table, work->kernels);
    table_time(table, work->time_ps);
    table_real(table, 100 * (double)work->time_ps / (double)roofline->work.total_ps);
    table_cost(table, work->flops);
    table_cost(table, work->bytes);
    table_real(table, real_from(work->flops) / real_from(work->bytes));
    table_real(table, real_from(work->flops) * calls_per_us / 1e6);
    table_real(table, real_from(work->bytes) * calls_per_us / 1e3);
    table_real(table, figures.roof_pct);
    table_text(table, bound_name(figures.roof.bound));
    table_real(table, figures.recoverable_us);
    table_text(table, work->cost_source);
    table_text(table, work->scope);
    table_text(table, work->source);
    table_text(table, buffer_string(note));
    table_real(table, figures.roof_us);
    table_text(table, figures.roof.ceiling);
    table_text(table, roofs_model(&roofline->roofs, work)->name);
    table_text(table, work->key.host);
    table_text(table, device_name(work_device(work), device));
    table_module_hash(table, work->key.content);
    return buffer_check(note, error) && table_end_row(table, error);
}

static void write_finding(const struct table *table, const struct roofline *roofline,
                          struct buffer *text)
{
    double total_us = microseconds_from(roofline->work.total_ps);
    struct figures most = {.recoverable_us = total_us * FINDING_PCT / 100};
    const struct work *worst = NULL;

    for (size_t i = 0; i < roofline->work.rows.count; i++) {
        struct figures figures = work_out(roofline, roofline->work.rows.items[i]);

        if (figures.recoverable_us > most.recoverable_us) {
            most = figures;
            worst = roofline->work.rows.items[i];
        }
    }
    if (!worst)
        return;
    text->size = 0;
    buffer_printf(text,
                  "%s has the most time to win: it takes %.1f%% of device time, at %.1f%% of its "
                  "%s roof.",
                  worst->key.name, 100 * most.time_us / total_us, most.roof_pct,
                  bound_name(most.roof.side));
    table_finding(table,
                  &(struct finding){SEVERITY_INFO, buffer_string(text), most.recoverable_us});
}

bool roofline_write_ops(const struct roofline *roofline, struct stream_writer *writer,
                        struct error *error)
{
    struct table table = table_open(writer, &roofline_spec);
    struct buffer text = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < roofline->work.rows.count; i++)
        ok = write_row(&table, roofline, roofline->work.rows.items[i], &text, error);
    ok = ok && table_close(&table, error);
    if (ok)
        write_finding(&table, roofline, &text);
    ok = ok && buffer_check(&text, error);
    buffer_free(&text);
    return ok;
}
