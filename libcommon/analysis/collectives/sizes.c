/* Tables by_size and bandwidth_ranges. */
#include "analysis/collectives/tables.h"

ROW(size_row, (TEXT, collective), (COUNT, size_bytes, "bytes"), (COUNT, count),
    (REAL, time_us, "us"), (REAL, time_pct, "%"), (REAL, mean_bus_gbytes_per_s, "GB/s"),
    (REAL, stddev_bus_gbytes_per_s, "GB/s"), (REAL, mean_alg_gbytes_per_s, "GB/s"),
    (REAL, stddev_alg_gbytes_per_s, "GB/s"), (REAL, wait_us, "us"));

const struct table_spec by_size_spec = {
    "by_size", "Collectives by size", TABLE_OF(size_row),
    .hints = {"scatter", "size_bytes", "mean_bus_gbytes_per_s", "time_us", "collective"}};

ROW(range_row, (TEXT, range), (REAL, from_gbytes_per_s, "GB/s"), (REAL, to_gbytes_per_s, "GB/s"),
    (COUNT, count), (REAL, time_us, "us"), (REAL, time_pct, "%"));

const struct table_spec ranges_spec = {"bandwidth_ranges", "Transfer time by bus bandwidth",
                                       TABLE_OF(range_row), .hints = {"bar", "range", "time_pct"}};

ORDER(compare_sizes, struct row, RISING(key.kind), RISING(bytes));

ORDER_POINTERS(compare_rows, struct row, compare_sizes(a, b), RISING(order));

/* Of the rows from `*place` on that are alike. */
static void write_size(const struct study *study, struct table *table, size_t *place)
{
    const struct row *first = row_at(study->collectives, *place);
    double per_us = study->collectives->ranks.count ? 1.0 / PS_PER_US : NAN;
    struct spread bus = {0};
    struct spread algorithm = {0};
    struct share total = {0};
    double wait = NAN;

    for (; *place < study->collectives->rows.values.count &&
           !compare_sizes(first, row_at(study->collectives, *place));
         ++*place) {
        const struct row *row = row_at(study->collectives, *place);

        total = (struct share){count_add(total.count, row->calls), total.time + row->transfer};
        wait = row->paired_calls ? fmax(wait, 0) + row->wait : wait;
        spread_merge(&bus, row->rates, row_bus_factor(row));
        spread_merge(&algorithm, row->rates, 1);
    }
    TABLE_ADD(table, (struct size_row){
                         .collective = collective_name(first->key.kind),
                         .size_bytes = first->bytes,
                         .count = total.count,
                         .time_us = total.time * per_us,
                         .time_pct = 100 * total.time / study->collectives->transfer,
                         .mean_bus_gbytes_per_s = spread_mean(bus),
                         .stddev_bus_gbytes_per_s = spread_deviation(bus),
                         .mean_alg_gbytes_per_s = spread_mean(algorithm),
                         .stddev_alg_gbytes_per_s = spread_deviation(algorithm),
                         .wait_us = wait * per_us,
                     });
}

/* A range with no floor is that of the calls whose bandwidth is unknown. */
static void write_range(const struct study *study, struct table *table, double from, double to,
                        struct share share)
{
    struct phrase name = isnan(to) ? phrase_of("%.0f+", from) : phrase_of("%.0f-%.0f", from, to);

    TABLE_ADD(table, (struct range_row){
                         .range = isnan(from) ? "unknown" : name.text,
                         .from_gbytes_per_s = from,
                         .to_gbytes_per_s = to,
                         .count = share.count,
                         .time_us = share.time / PS_PER_US,
                         .time_pct = 100 * share.time / study->collectives->transfer,
                     });
}

static void write_ranges(const struct study *study)
{
    struct table table = table_open(study->writer, &ranges_spec);
    struct share shares[RANGE_COUNT] = {0};
    struct share unknown = {0};

    for (size_t i = 0; study->collectives->ranks.count && i < study->collectives->rows.values.count;
         i++) {
        const struct row *row = row_at(study->collectives, i);

        unknown.count += row->calls - (uint64_t)row->rates.count;
        unknown.time += row->rates.count > 0 ? 0 : row->transfer;
        for (size_t j = 0; j < RANGE_COUNT; j++)
            shares[j] = (struct share){shares[j].count + row->ranges[j].count,
                                       shares[j].time + row->ranges[j].time};
    }
    for (size_t j = 0; study->collectives->ranks.count && j < RANGE_COUNT; j++)
        write_range(study, &table, range_floors[j], j + 1 < RANGE_COUNT ? range_floors[j + 1] : NAN,
                    shares[j]);
    if (unknown.count)
        write_range(study, &table, NAN, NAN, unknown);
    table_close(&table);
}

void sizes_write(struct study *study)
{
    struct table table = table_open(study->writer, &by_size_spec);

    VECTOR_SORT(&study->collectives->rows.values, compare_rows);
    for (size_t place = 0; place < study->collectives->rows.values.count;)
        write_size(study, &table, &place);
    table_close(&table);
    write_ranges(study);
}
