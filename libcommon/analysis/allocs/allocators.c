/* Tables allocators and sizes. */
#include "analysis/allocs/report.h"

/* One for each power of two up to LARGEST_EXACT, and one for nothing. */
#define SIZE_CLASSES 55

ROW(allocator_row, SERIES_COLUMNS(allocator), (TEXT, kind), (COUNT, allocations), (COUNT, frees),
    (WHOLE, peak_bytes, "bytes"), (WHOLE, program_bytes, "bytes"), (WHOLE, total_bytes, "bytes"),
    (REAL, mean_size_bytes, "bytes"), (WHOLE, largest_size_bytes, "bytes"),
    (REAL, allocations_per_s, "1/s"), (REAL, frees_per_s, "1/s"), (COUNT, unfreed_count),
    (WHOLE, unfreed_bytes, "bytes"), (COUNT, earlier_frees), (REAL, internal_fragmentation_mean),
    (REAL, internal_fragmentation_peak), (REAL, internal_fragmentation_trend),
    (REAL, external_fragmentation_mean), (REAL, external_fragmentation_peak),
    (REAL, external_fragmentation_trend), (WHOLE, largest_free_block_bytes, "bytes"),
    (REAL, peak_us, "us"), (TEXT, phase), (TEXT, file), (WHOLE, reserved_bytes, "bytes"),
    (WHOLE, peak_reserved_bytes, "bytes"), (WHOLE, allocated_bytes, "bytes"),
    (WHOLE, free_bytes, "bytes"), (WHOLE, segments), (WHOLE, earlier_bytes, "bytes"));

const struct table_spec allocators_spec = {
    "allocators", "What each allocator did", TABLE_OF(allocator_row),
    .hints = {.brief = "allocator,rank,peak_bytes,total_bytes,reserved_bytes,largest_free_block_"
                       "bytes,allocations,frees"}};

ROW(size_row, SERIES_COLUMNS(allocator), (COUNT, from_bytes, "bytes"), (COUNT, to_bytes, "bytes"),
    (COUNT, count), (WHOLE, bytes, "bytes"), (TEXT, file));

const struct table_spec sizes_spec = {
    "sizes", "Allocations by size", TABLE_OF(size_row),
    .hints = {"bar", "from_bytes", "count", .group = "allocator"}};

/* Fills in the row's counts, and returns the sizes of the allocations. */
static struct aggregate count_events(struct allocator_row *row, const struct series *series)
{
    struct aggregate sizes = {0};

    for (size_t i = 0; i < series->allocations.count; i++) {
        const struct allocation *event = &series->allocations.items[i];

        row->program_bytes = fmax(row->program_bytes, event->after.used - event->after.allocated);
        row->peak_reserved_bytes = fmax(row->peak_reserved_bytes, event->after.reserved);
        row->frees += event->is_free;
        row->earlier_frees += event->is_free && (event->partner == NO_PARTNER ||
                                                 event->partner < series->earlier_count);
        row->earlier_bytes += event->is_earlier ? event->bytes : 0;
        if (event->is_free || event->is_earlier)
            continue;
        row->allocations++;
        aggregate_add(&sizes, event->bytes);
        if (event->partner == NO_PARTNER) {
            row->unfreed_count++;
            row->unfreed_bytes += event->bytes;
        }
    }
    return sizes;
}

/* Fragmentation does no harm while the largest request would fit twice into a free block. */
static void remark_on(const struct allocs *allocs, const struct table *table,
                      const struct series *series, double fragmentation, bool has_room)
{
    struct phrase name = level_phrase((struct level){series, true});

    if (fragmentation > allocs->settings->fragmentation && !has_room)
        add_finding(
            table, SEVERITY_WARNING, 0, 0,
            "%s is fragmented: on average %.0f%% of its free memory lies outside its largest "
            "free block; reuse buffers, and keep shapes the same from step to step",
            name.text, 100 * fragmentation);
    if (series->is_relative && series->allocations.count)
        stream_note(
            allocs->writer, NOTE_INFO, table->spec->name,
            "%s: the trace gives only changes, so bytes in use are lower bounds, and frees are "
            "matched by size; a later PyTorch gives totals and addresses",
            name.text);
}

void allocators_rows(struct allocs *allocs, struct table *table, const struct series *series)
{
    const struct allocation *events = series->allocations.items;
    struct aggregate internal = series_fragmentation(series, FRAGMENTATION_INTERNAL);
    struct aggregate external = series_fragmentation(series, FRAGMENTATION_EXTERNAL);

    size_t count = series->allocations.count;

    if (!count && isnan(series->pool[POOL_RESERVED]))
        return;

    /* A pool may be all free. */
    const struct allocation *peak = count ? &events[series_peak_place(series)]
                                          : &(const struct allocation){{0, NAN, NAN, 0, NAN}};
    double free_block = series->is_snapshot
                            ? series->pool[POOL_LARGEST_FREE]
                            : (1 - peak->fragmentation) * (peak->after.total - peak->after.used);
    double seconds =
        count ? series_seconds(series, events[0].after.time, events[count - 1].after.time) : NAN;
    struct allocator_row row = {
        SERIES_CELLS(allocator, series),
        .kind = series->kind,
        .peak_bytes = reading_held(&peak->after),
        .reserved_bytes = series->is_snapshot || !count ? series->pool[POOL_RESERVED]
                                                        : events[count - 1].after.reserved,
        .peak_reserved_bytes = series->pool[POOL_RESERVED],
        .allocated_bytes = series->pool[POOL_ALLOCATED],
        .free_bytes = series->pool[POOL_FREE],
        .segments = series->pool[POOL_SEGMENTS],
        .earlier_bytes = series->is_snapshot ? 0 : NAN,
        .program_bytes = NAN,
        .total_bytes = peak->after.total,
        .internal_fragmentation_mean = aggregate_mean(&internal),
        .internal_fragmentation_peak = aggregate_max(&internal),
        .internal_fragmentation_trend = aggregate_trend(&internal),
        .external_fragmentation_mean = aggregate_mean(&external),
        .external_fragmentation_peak = aggregate_max(&external),
        .external_fragmentation_trend = aggregate_trend(&external),
        .largest_free_block_bytes = free_block,
        .peak_us = series_microseconds(series, peak->after.time),
        .phase = memory_phase(allocs->memory, series, peak->after.time, peak->after.time),
    };
    struct aggregate sizes = count_events(&row, series);

    row.mean_size_bytes = aggregate_mean(&sizes);
    row.largest_size_bytes = aggregate_max(&sizes);
    row.allocations_per_s = (double)row.allocations / seconds;
    row.frees_per_s = (double)row.frees / seconds;
    remark_on(allocs, table, series, aggregate_mean(&external), free_block >= 2 * sizes.max);
    TABLE_ADD(table, row);
}

void sizes_rows(struct allocs *allocs, struct table *table, const struct series *series)
{
    struct aggregate classes[SIZE_CLASSES] = {0};

    (void)allocs;
    for (size_t i = 0; i < series->allocations.count; i++) {
        const struct allocation *event = &series->allocations.items[i];

        if (!event->is_free && !event->is_earlier && !isnan(event->bytes))
            aggregate_add(&classes[event->bytes < 1 ? 0 : ilogb(event->bytes) + 1], event->bytes);
    }
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        if (!classes[i].count)
            continue;

        struct size_row row = {
            SERIES_CELLS(allocator, series),
            .from_bytes = ((uint64_t)1 << i) / 2,
            .to_bytes = ((uint64_t)1 << i) - 1,
            .count = classes[i].count,
            .bytes = classes[i].sum,
        };

        TABLE_ADD(table, row);
    }
}
