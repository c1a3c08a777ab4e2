/* Tables by_size and bandwidth_ranges. */
#include "analysis/collectives/state.h"
#include "model/columns.h"

#include <stdio.h>

static const struct column size_columns[] = {
    {"collective", COLUMN_TEXT},
    {"size_bytes", COLUMN_INTEGER, "bytes"},
    {"count", COLUMN_INTEGER},
    {"time_us", COLUMN_REAL, "us"},
    {"time_pct", COLUMN_REAL, "%"},
    {"mean_bus_gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"stddev_bus_gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"mean_alg_gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"stddev_alg_gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"wait_us", COLUMN_REAL, "us"},
};

const struct table_spec by_size_spec = {
    "by_size", "Collectives by size", TABLE_COLUMNS(size_columns),
    .hints = {"scatter", "size_bytes", "mean_bus_gbytes_per_s", "time_us", "collective"}};

static const struct column range_columns[] = {
    {"range", COLUMN_TEXT},
    {"from_gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"to_gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"count", COLUMN_INTEGER},
    {"time_us", COLUMN_REAL, "us"},
    {"time_pct", COLUMN_REAL, "%"},
};

const struct table_spec ranges_spec = {"bandwidth_ranges", "Transfer time by bus bandwidth",
                                       TABLE_COLUMNS(range_columns),
                                       .hints = {"bar", "range", "time_pct"}};

static int compare_sizes(const struct row *a, const struct row *b)
{
    return a->key.kind != b->key.kind ? COMPARE(a->key.kind, b->key.kind)
                                      : COMPARE(a->bytes, b->bytes);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(const struct row *const *)left;
    const struct row *b = *(const struct row *const *)right;

    return compare_sizes(a, b) ? compare_sizes(a, b) : COMPARE(a->order, b->order);
}

/* Of the rows from `*place` on that are alike. */
static bool write_size(const struct state *state, struct table *table, size_t *place,
                       struct error *error)
{
    const struct row *first = row_at(state, *place);
    double per_us = state->ranks.count ? 1.0 / PS_PER_US : NAN;
    struct spread bus = {0};
    struct spread algorithm = {0};
    struct share total = {0};
    double wait = NAN;

    for (; *place < state->rows.values.count && !compare_sizes(first, row_at(state, *place));
         ++*place) {
        const struct row *row = row_at(state, *place);

        total = (struct share){count_add(total.count, row->calls), total.time + row->transfer};
        wait = row->paired_calls ? fmax(wait, 0) + row->wait : wait;
        spread_merge(&bus, row->rates, row_bus_factor(row));
        spread_merge(&algorithm, row->rates, 1);
    }
    table_text(table, collective_name(first->key.kind));
    table_cost(table, first->bytes);
    table_cost(table, total.count);
    table_real(table, total.time * per_us);
    table_real(table, 100 * total.time / state->transfer);
    table_real(table, spread_mean(bus));
    table_real(table, spread_deviation(bus));
    table_real(table, spread_mean(algorithm));
    table_real(table, spread_deviation(algorithm));
    table_real(table, wait * per_us);
    return table_end_row(table, error);
}

/* A range with no floor is that of the calls whose bandwidth is unknown. */
static bool write_range(const struct state *state, struct table *table, double from, double to,
                        struct share share, struct error *error)
{
    char name[sizeof "1000-1000"] = "unknown";

    if (!isnan(from))
        (void)(isnan(to) ? snprintf(name, sizeof name, "%.0f+", from)
                         : snprintf(name, sizeof name, "%.0f-%.0f", from, to));
    table_text(table, name);
    table_real(table, from);
    table_real(table, to);
    table_count(table, share.count);
    table_real(table, share.time / PS_PER_US);
    table_real(table, 100 * share.time / state->transfer);
    return table_end_row(table, error);
}

static bool write_ranges(const struct state *state, struct error *error)
{
    struct table table = table_open(state->writer, &ranges_spec);
    struct share shares[RANGE_COUNT] = {0};
    struct share unknown = {0};
    bool ok = true;

    for (size_t i = 0; state->ranks.count && i < state->rows.values.count; i++) {
        const struct row *row = row_at(state, i);

        unknown.count += row->calls - (uint64_t)row->rates.count;
        unknown.time += row->rates.count > 0 ? 0 : row->transfer;
        for (size_t j = 0; j < RANGE_COUNT; j++)
            shares[j] = (struct share){shares[j].count + row->ranges[j].count,
                                       shares[j].time + row->ranges[j].time};
    }
    for (size_t j = 0; ok && state->ranks.count && j < RANGE_COUNT; j++)
        ok = write_range(state, &table, range_floors[j],
                         j + 1 < RANGE_COUNT ? range_floors[j + 1] : NAN, shares[j], error);
    return ok && (!unknown.count || write_range(state, &table, NAN, NAN, unknown, error)) &&
           table_close(&table, error);
}

bool sizes_write(struct state *state, struct error *error)
{
    struct table table = table_open(state->writer, &by_size_spec);

    VECTOR_SORT(&state->rows.values, compare_rows);
    for (size_t place = 0; place < state->rows.values.count;) {
        if (!write_size(state, &table, &place, error))
            return false;
    }
    return table_close(&table, error) && write_ranges(state, error);
}
