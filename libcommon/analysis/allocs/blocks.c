/* Who allocated what: tables hotspots, unfreed and at_peak. */
#include "analysis/allocs/report.h"
#include "base/text.h"

#define PROGRAM_OP "(reserved for the program)"

ROW(hotspot_row, SERIES_COLUMNS(allocator), (TEXT, op), (TEXT, phase), (COUNT, count),
    (WHOLE, bytes, "bytes"), (WHOLE, largest_bytes, "bytes"), (REAL, mean_lifetime_us, "us"),
    (COUNT, unfreed_count), (TEXT, file), (TEXT, source));

/* What is unknown comes last. */
ORDER(compare_hotspots, struct hotspot_row, COMPARE(fmax(b->bytes, -1), fmax(a->bytes, -1)),
      COMPARE(!a->op, !b->op), BY(string_compare, op),
      COMPARE(!a->phase || !*a->phase, !b->phase || !*b->phase), BY(string_compare, phase),
      BY(string_compare, source));

const struct table_spec hotspots_spec = {"hotspots", "Allocations by op and annotation",
                                         TABLE_OF(hotspot_row), .order = compare_hotspots,
                                         .hints = {"bar", "source,op", "bytes"}};

ROW(block_row, SERIES_COLUMNS(allocator), (TEXT, op), (TEXT, phase), (WHOLE, bytes, "bytes"),
    (REAL, peak_pct, "%"), (TEXT, shape), (ID, address), (REAL, start_us, "us"),
    (REAL, lifetime_us, "us"), (TEXT, file), (TEXT, source), (TEXT, function), (COUNT, blocks));

const struct table_spec unfreed_spec = {"unfreed", "Blocks that were not freed by the end",
                                        TABLE_OF(block_row)};
const struct table_spec at_peak_spec = {
    "at_peak", "Blocks that were live at the peak", TABLE_OF(block_row),
    .hints = {"bar", "source,op", "bytes", .brief = "source,op,bytes,peak_pct,allocator"}};

struct origin {
    const char *op;
    const char *phase;
    const char *source;
};

static struct origin origin_of(struct memory *memory, const struct series *series,
                               const struct allocation *block)
{
    int64_t time = block->after.time;

    if (block->is_earlier)
        return (struct origin){block->op || block_source(block) ? block->op : EARLIER_OP, NULL,
                               block_source(block)};
    return (struct origin){
        block->op ? block->op
                  : phases_around(&memory->callers, owner_of_track(block->track), time, time),
        memory_phase(memory, series, time, time), block_source(block)};
}

static double lifetime_us(const struct series *series, const struct allocation *block)
{
    return block->partner == NO_PARTNER || block->is_earlier || !series->is_timed
               ? NAN
               : (double)(series->allocations.items[block->partner].after.time -
                          block->after.time) /
                     1000;
}

void hotspots_rows(struct allocs *allocs, struct table *table, const struct series *series)
{
    struct hotspot_row empty = {SERIES_CELLS(allocator, series), .bytes = NAN,
                                .largest_bytes = NAN};
    VECTOR(struct hotspot_row) rows SCOPED(vector_free) = {0};
    struct map places SCOPED(map_free) = {0}; /* of the rows, by origin */

    for (size_t i = 0; i < series->allocations.count; i++) {
        const struct allocation *block = &series->allocations.items[i];
        bool fresh = false;

        if (block->is_free || block->is_earlier)
            continue;

        struct origin origin = origin_of(allocs->memory, series, block);

        origin.phase = phases_family(&allocs->memory->phases, origin.phase);

        size_t *place = map_insert(&places, SPAN_OF(origin), sizeof *place, &fresh);

        *place = fresh ? rows.count : *place;
        if (*place >= rows.count)
            VECTOR_PUSH(&rows, empty);

        struct hotspot_row *row = &rows.items[*place];

        row->op = origin.op;
        row->phase = origin.phase;
        row->source = origin.source;
        row->count++;
        row->unfreed_count += block->partner == NO_PARTNER;
        row->largest_bytes = fmax(row->largest_bytes, block->bytes);
        add_if_known(&row->bytes, block->bytes);
        add_if_known(&row->mean_lifetime_us, lifetime_us(series, block));
    }
    for (size_t i = 0; i < rows.count; i++)
        rows.items[i].mean_lifetime_us /=
            (double)(rows.items[i].count - rows.items[i].unfreed_count);
    TABLE_ADD_ALL(table, &rows);
}

/* Of those that are equally large, the earlier comes first. */
ORDER_POINTERS(compare_blocks, struct allocation, COMPARE(fmax(b->bytes, 0), fmax(a->bytes, 0)),
               COMPARE(!b->track, !a->track), a->track ? COMPARE(a, b) : BY(string_compare, op));

/* At the peak, blocks with no track stand for what was there before, and for a TPU's program. */
void live_rows(struct allocs *allocs, struct table *table, const struct series *series)
{
    if (!series->allocations.count)
        return;

    bool is_at_peak = table->spec == &at_peak_spec;
    size_t peak = series_peak_place(series);
    size_t place = is_at_peak ? peak : series->allocations.count - 1;
    const struct allocation *events = series->allocations.items;
    struct allocation rest = {
        .bytes = events[place].after.allocated, .op = EARLIER_OP, .partner = NO_PARTNER};
    struct allocation program = {
        .bytes = events[place].after.used - rest.bytes, .op = PROGRAM_OP, .partner = NO_PARTNER};
    VECTOR(const struct allocation *) live SCOPED(vector_free) = {0};

    for (size_t i = 0; i <= place; i++) {
        if (!block_is_live(&events[i], place) ||
            (events[i].is_earlier && !is_at_peak && place >= series->earlier_count))
            continue;
        rest.bytes -= events[i].bytes;
        VECTOR_PUSH(&live, &events[i]);
    }
    if (is_at_peak && rest.bytes > 0)
        VECTOR_PUSH(&live, &rest);
    if (is_at_peak && program.bytes > 0)
        VECTOR_PUSH(&live, &program);
    VECTOR_SORT(&live, compare_blocks);
    for (size_t i = 0; i < live.count; i++) {
        const struct allocation *block = live.items[i];
        struct origin origin =
            block->track ? origin_of(allocs->memory, series, block) : (struct origin){block->op};
        struct block_row row = {
            SERIES_CELLS(allocator, series),
            .op = origin.op,
            .phase = origin.phase,
            .bytes = block->bytes,
            .peak_pct = 100 * block->bytes / reading_held(&events[peak].after),
            .shape = block->shape,
            .address = id_if(block->has_address, block->address),
            .start_us = block->track && !block->is_earlier
                            ? series_microseconds(series, block->after.time)
                            : NAN,
            .lifetime_us = lifetime_us(series, block),
            .source = origin.source,
            .function = block->site ? block->site->function : NULL,
            .blocks = count_if(block->track, block->blocks),
        };

        TABLE_ADD(table, row);
    }
}
