/* Tables allocators and sizes. */
#include "analysis/allocs/tables.h"
#include "model/memory/statistics.h"

/* One for each power of two up to LARGEST_EXACT, and one for nothing. */
#define SIZE_CLASSES 55

static const struct column allocator_columns[] = {
    SERIES_COLUMNS("allocator"),
    {"kind", COLUMN_TEXT},
    {"allocations", COLUMN_INTEGER},
    {"frees", COLUMN_INTEGER},
    {"peak_bytes", COLUMN_INTEGER, "bytes"},
    {"program_bytes", COLUMN_INTEGER, "bytes"},
    {"total_bytes", COLUMN_INTEGER, "bytes"},
    {"mean_size_bytes", COLUMN_REAL, "bytes"},
    {"largest_size_bytes", COLUMN_INTEGER, "bytes"},
    {"allocations_per_s", COLUMN_REAL, "1/s"},
    {"frees_per_s", COLUMN_REAL, "1/s"},
    {"unfreed_count", COLUMN_INTEGER},
    {"unfreed_bytes", COLUMN_INTEGER, "bytes"},
    {"earlier_frees", COLUMN_INTEGER},
    {"internal_fragmentation_mean", COLUMN_REAL},
    {"internal_fragmentation_peak", COLUMN_REAL},
    {"internal_fragmentation_trend", COLUMN_REAL},
    {"external_fragmentation_mean", COLUMN_REAL},
    {"external_fragmentation_peak", COLUMN_REAL},
    {"external_fragmentation_trend", COLUMN_REAL},
    {"largest_free_block_bytes", COLUMN_INTEGER, "bytes"},
    {"peak_us", COLUMN_REAL, "us"},
    {"phase", COLUMN_TEXT},
    FILE_COLUMN,
};

const struct table_spec allocators_spec = {"allocators", "What each allocator did",
                                           TABLE_COLUMNS(allocator_columns)};

static const struct column size_columns[] = {
    SERIES_COLUMNS("allocator"),           {"from_bytes", COLUMN_INTEGER, "bytes"},
    {"to_bytes", COLUMN_INTEGER, "bytes"}, {"count", COLUMN_INTEGER},
    {"bytes", COLUMN_INTEGER, "bytes"},    FILE_COLUMN,
};

const struct table_spec sizes_spec = {
    "sizes", "Allocations by size", TABLE_COLUMNS(size_columns),
    .hints = {"bar", "from_bytes", "count", .group = "allocator"}};

size_t allocs_peak_place(const struct series *series)
{
    struct level_summary summary = level_summarise((struct level){series, true});

    return summary.count ? (size_t)(summary.peak - series->readings.list.items) : 0;
}

struct counts {
    uint64_t allocations;
    uint64_t frees;
    uint64_t earlier_frees;
    uint64_t unfreed;
    double unfreed_bytes;
    double program_bytes;
    struct course sizes;
};

static struct counts count_events(const struct series *series)
{
    struct counts counts = {.program_bytes = NAN};

    for (size_t i = 0; i < series->allocations.count; i++) {
        const struct allocation *event = &series->allocations.items[i];

        counts.program_bytes =
            fmax(counts.program_bytes, event->after.used - event->after.allocated);
        counts.frees += event->is_free;
        counts.earlier_frees += event->is_free && event->partner == NO_PARTNER;
        if (event->is_free)
            continue;
        counts.allocations++;
        course_add(&counts.sizes, event->bytes);
        if (event->partner == NO_PARTNER) {
            counts.unfreed++;
            counts.unfreed_bytes += event->bytes;
        }
    }
    return counts;
}

static void write_course(struct table *table, const struct course *course)
{
    table_real(table, course_mean(course));
    table_real(table, course_max(course));
    table_real(table, course_trend(course));
}

static void report_refusals(const struct allocs *allocs, const struct table *table,
                            const struct series *series)
{
    struct phrase name = level_phrase((struct level){series, true});

    for (size_t i = 0; i < allocs->memory.refusals.count; i++) {
        const struct allocation *request = &allocs->memory.refusals.items[i].request;

        if (allocs->memory.refusals.items[i].series == series)
            memory_finding(
                table, SEVERITY_CRITICAL, request->bytes,
                "%s ran out of memory on a request for %s, with %s allocated and %s reserved",
                name.text, bytes_phrase(request->bytes).text,
                bytes_phrase(request->after.allocated).text,
                bytes_phrase(request->after.reserved).text);
    }
}

/* Fragmentation does no harm while the largest request would fit twice into a free block. */
static void remark_on(const struct allocs *allocs, const struct table *table,
                      const struct series *series, double fragmentation, bool has_room)
{
    struct phrase name = level_phrase((struct level){series, true});

    if (fragmentation > allocs->settings->fragmentation && !has_room)
        memory_finding(
            table, SEVERITY_WARNING, 0,
            "%s is fragmented: on average %.0f%% of its free memory lies outside its largest "
            "free block; reuse buffers, and keep shapes the same from step to step",
            name.text, 100 * fragmentation);
    if (series->is_relative)
        stream_note(
            allocs->writer, NOTE_INFO, table->spec->name,
            "%s: the trace gives only changes, so bytes in use are lower bounds, and frees are "
            "matched by size; a later PyTorch gives totals and addresses",
            name.text);
}

bool allocators_rows(struct allocs *allocs, struct table *table, const struct series *series,
                     struct error *error)
{
    const struct allocation *events = series->allocations.items;
    struct course internal = series_fragmentation(series, FRAGMENTATION_INTERNAL);
    struct course external = series_fragmentation(series, FRAGMENTATION_EXTERNAL);

    report_refusals(allocs, table, series);
    if (!series->allocations.count)
        return true;

    const struct allocation *peak = &events[allocs_peak_place(series)];
    struct counts counts = count_events(series);
    double free_block = (1 - peak->fragmentation) * (peak->after.total - peak->after.used);
    double seconds = series_seconds(series, events[0].after.time,
                                    events[series->allocations.count - 1].after.time);

    remark_on(allocs, table, series, course_mean(&external), free_block >= 2 * counts.sizes.max);
    table_series(table, series);
    table_text(table, series->kind);
    table_count(table, counts.allocations);
    table_count(table, counts.frees);
    table_whole(table, peak->after.allocated);
    table_whole(table, counts.program_bytes);
    table_whole(table, peak->after.total);
    table_real(table, course_mean(&counts.sizes));
    table_whole(table, course_max(&counts.sizes));
    table_real(table, (double)counts.allocations / seconds);
    table_real(table, (double)counts.frees / seconds);
    table_count(table, counts.unfreed);
    table_whole(table, counts.unfreed_bytes);
    table_count(table, counts.earlier_frees);
    write_course(table, &internal);
    write_course(table, &external);
    table_whole(table, free_block);
    table_real(table, series_microseconds(series, peak->after.time));
    table_text(table, memory_phase(&allocs->memory, series, peak->after.time, peak->after.time));
    return table_end_with_file(table, series, error);
}

bool sizes_rows(struct allocs *allocs, struct table *table, const struct series *series,
                struct error *error)
{
    struct course classes[SIZE_CLASSES] = {0};

    (void)allocs;
    for (size_t i = 0; i < series->allocations.count; i++) {
        const struct allocation *event = &series->allocations.items[i];

        if (!event->is_free && !isnan(event->bytes))
            course_add(&classes[event->bytes < 1 ? 0 : ilogb(event->bytes) + 1], event->bytes);
    }
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        if (!classes[i].count)
            continue;
        table_series(table, series);
        table_count(table, ((uint64_t)1 << i) / 2);
        table_count(table, ((uint64_t)1 << i) - 1);
        table_count(table, classes[i].count);
        table_whole(table, classes[i].sum);
        if (!table_end_with_file(table, series, error))
            return false;
    }
    return true;
}
