/* Who allocated what: tables hotspots, unfreed and at_peak. */
#include "analysis/allocs/tables.h"
#include "base/text.h"
#include "model/memory/statistics.h"

#define EARLIER_OP "(before the profile)"

static const struct column hotspot_columns[] = {
    SERIES_COLUMNS("allocator"),
    {"op", COLUMN_TEXT},
    {"phase", COLUMN_TEXT},
    {"count", COLUMN_INTEGER},
    {"bytes", COLUMN_INTEGER, "bytes"},
    {"largest_bytes", COLUMN_INTEGER, "bytes"},
    {"mean_lifetime_us", COLUMN_REAL, "us"},
    {"unfreed_count", COLUMN_INTEGER},
    FILE_COLUMN,
};

const struct table_spec hotspots_spec = {"hotspots", "Allocations by op and annotation",
                                         TABLE_COLUMNS(hotspot_columns),
                                         .hints = {"bar", "op", "bytes"}};

static const struct column block_columns[] = {
    SERIES_COLUMNS("allocator"),
    {"op", COLUMN_TEXT},
    {"phase", COLUMN_TEXT},
    {"bytes", COLUMN_INTEGER, "bytes"},
    {"peak_pct", COLUMN_REAL, "%"},
    {"shape", COLUMN_TEXT},
    {"address", COLUMN_INTEGER},
    {"start_us", COLUMN_REAL, "us"},
    {"lifetime_us", COLUMN_REAL, "us"},
    FILE_COLUMN,
};

const struct table_spec unfreed_spec = {"unfreed", "Blocks that were not freed by the end",
                                        TABLE_COLUMNS(block_columns)};
const struct table_spec at_peak_spec = {"at_peak", "Blocks that were live at the peak",
                                        TABLE_COLUMNS(block_columns),
                                        .hints = {"bar", "op", "bytes"}};

struct origin {
    const char *op;
    const char *phase;
};

static struct origin origin_of(struct memory *memory, const struct series *series,
                               const struct allocation *block)
{
    int64_t time = block->after.time;

    return (struct origin){
        block->op ? block->op
                  : phases_around(&memory->callers, owner_of_track(block->track), time, time),
        memory_phase(memory, series, time, time)};
}

static double lifetime_us(const struct series *series, const struct allocation *block)
{
    return block->partner == NO_PARTNER
               ? NAN
               : (double)(series->allocations.items[block->partner].after.time -
                          block->after.time) /
                     1000;
}

struct hotspot {
    struct origin origin;
    uint64_t count;
    struct course sizes;
    struct course lifetimes;
};

static int compare_hotspots(const void *left, const void *right)
{
    const struct hotspot *a = *(const struct hotspot *const *)left;
    const struct hotspot *b = *(const struct hotspot *const *)right;
    int order = COMPARE(b->sizes.sum, a->sizes.sum);

    order = order ? order : string_compare(a->origin.op, b->origin.op);
    return order ? order : string_compare(a->origin.phase, b->origin.phase);
}

static bool gather_hotspots(struct allocs *allocs, const struct series *series,
                            struct map *hotspots)
{
    for (size_t i = 0; i < series->allocations.count; i++) {
        const struct allocation *block = &series->allocations.items[i];

        if (block->is_free)
            continue;

        struct origin origin = origin_of(&allocs->memory, series, block);

        origin.phase = phases_family(&allocs->memory.phases, origin.phase);

        struct hotspot *hotspot = map_insert(hotspots, SPAN_OF(origin), sizeof *hotspot, NULL);

        if (!hotspot)
            return false;
        hotspot->origin = origin;
        hotspot->count++;
        course_add(&hotspot->sizes, block->bytes);
        course_add(&hotspot->lifetimes, lifetime_us(series, block));
    }
    VECTOR_SORT(&hotspots->values, compare_hotspots);
    return true;
}

bool hotspots_rows(struct allocs *allocs, struct table *table, const struct series *series,
                   struct error *error)
{
    struct map hotspots = {0};
    bool ok = gather_hotspots(allocs, series, &hotspots) || FAIL_MEMORY(error);

    for (size_t i = 0; ok && i < hotspots.values.count; i++) {
        const struct hotspot *hotspot = hotspots.values.items[i];

        table_series(table, series);
        table_text(table, hotspot->origin.op);
        table_text(table, hotspot->origin.phase);
        table_count(table, hotspot->count);
        table_whole(table, hotspot->sizes.count ? hotspot->sizes.sum : NAN);
        table_whole(table, course_max(&hotspot->sizes));
        table_real(table, course_mean(&hotspot->lifetimes));
        table_count(table, hotspot->count - hotspot->lifetimes.count);
        ok = table_end_with_file(table, series, error);
    }
    map_free(&hotspots);
    return ok;
}

/* Of those that are equally large, the earlier comes first. */
static int compare_blocks(const void *left, const void *right)
{
    const struct allocation *a = *(const struct allocation *const *)left;
    const struct allocation *b = *(const struct allocation *const *)right;
    int order = COMPARE(fmax(b->bytes, 0), fmax(a->bytes, 0));

    return order ? order : COMPARE(a, b);
}

/* A block with no track stands for all that was there before the profile. */
static bool write_block(struct allocs *allocs, struct table *table, const struct series *series,
                        const struct allocation *block, double peak_bytes, struct error *error)
{
    struct origin origin =
        block->track ? origin_of(&allocs->memory, series, block) : (struct origin){EARLIER_OP};

    table_series(table, series);
    table_text(table, origin.op);
    table_text(table, origin.phase);
    table_whole(table, block->bytes);
    table_real(table, 100 * block->bytes / peak_bytes);
    table_text(table, block->shape);
    table_count_if(table, block->has_address, block->address);
    table_real(table, block->track ? series_microseconds(series, block->after.time) : NAN);
    table_real(table, lifetime_us(series, block));
    return table_end_with_file(table, series, error);
}

/* Those live after the event at that place; and, if asked for, the rest of what is in use. */
static bool write_live(struct allocs *allocs, struct table *table, const struct series *series,
                       size_t place, bool has_rest, struct error *error)
{
    const struct allocation *events = series->allocations.items;
    double peak_bytes = events[allocs_peak_place(series)].after.allocated;
    struct allocation rest = {.bytes = events[place].after.allocated, .partner = NO_PARTNER};
    VECTOR(const struct allocation *) live = {0};
    bool ok = true;

    for (size_t i = 0; ok && i <= place; i++) {
        if (events[i].is_free || events[i].partner <= place)
            continue;
        rest.bytes -= events[i].bytes;
        ok = VECTOR_PUSH(&live, &events[i]) || FAIL_MEMORY(error);
    }
    VECTOR_SORT(&live, compare_blocks);
    has_rest &= rest.bytes > 0;
    for (size_t i = 0; ok && (i < live.count || has_rest);) {
        bool is_rest = has_rest && (i == live.count || rest.bytes >= live.items[i]->bytes);

        ok = write_block(allocs, table, series, is_rest ? &rest : live.items[i++], peak_bytes,
                         error);
        has_rest &= !is_rest;
    }
    VECTOR_FREE(&live);
    return ok;
}

bool unfreed_rows(struct allocs *allocs, struct table *table, const struct series *series,
                  struct error *error)
{
    return !series->allocations.count ||
           write_live(allocs, table, series, series->allocations.count - 1, false, error);
}

bool at_peak_rows(struct allocs *allocs, struct table *table, const struct series *series,
                  struct error *error)
{
    return !series->allocations.count ||
           write_live(allocs, table, series, allocs_peak_place(series), true, error);
}
