/* Table fit: time = latency + size / bandwidth, for each collective and size of group. */
#include "analysis/collectives/tables.h"

#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>

/* A term counts if it is so many times its standard error, or half of some size's time. */
#define SIGNIFICANCE 2

/* Combining is advised only for calls that take this share of the ranks' whole time. */
#define LEAST_STAKE 0.01

/* The largest size must be so many times the smallest. */
#define LEAST_RANGE 2

ROW(fit_row, (TEXT, collective), (COUNT, group_size), (COUNT, sizes), (COUNT, calls),
    (REAL, latency_us, "us"), (REAL, alg_gbytes_per_s, "GB/s"), (REAL, bus_gbytes_per_s, "GB/s"),
    (WHOLE, crossover_bytes, "bytes"), (REAL, error_pct, "%"), (COUNT, small_calls),
    (REAL, small_us, "us"), (REAL, small_pct, "%"), (TEXT, advice), (TEXT, note));

const struct table_spec fit_spec = {"fit", "Latency and bandwidth, fitted over sizes",
                                    TABLE_OF(fit_row)};

/* One for each size, from the smallest. */
struct points {
    double *bytes;
    double *times_us; /* of the mean call; of the quickest, if they include waiting */
    double *weights;
    size_t count;
    bool has_waiting;
};

/* Either term may be NAN. */
struct fit {
    double latency_us;
    double us_per_byte;
    const char *note;
};

ORDER(compare_kinds, struct row, COMPARE(b->rates.count > 0, a->rates.count > 0), RISING(key.kind),
      RISING(group_size));

ORDER_POINTERS(compare_rows, struct row, compare_kinds(a, b), RISING(bytes), RISING(order));

/* The weights make errors relative, or the largest size would decide alone. */
static void find_points(struct points *points, struct row *const *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        points->has_waiting |= row_may_hide_waiting(rows[i]);
    for (size_t i = 0; i < count; points->count++) {
        uint64_t bytes = rows[i]->bytes;
        double calls = 0;
        double time = 0;
        double quickest = INFINITY;

        for (; i < count && rows[i]->bytes == bytes; i++) {
            calls += rows[i]->rates.count;
            time += rows[i]->transfer;
            quickest = MIN(quickest, rows[i]->quickest);
        }

        double time_us = (points->has_waiting ? quickest : time / calls) / PS_PER_US;

        points->bytes[points->count] = (double)bytes;
        points->times_us[points->count] = time_us;
        points->weights[points->count] = pow(time_us, -2);
    }
}

/* It does not if a smaller size takes twice as long as the largest. */
static bool grows_with_size(const struct points *points, double slope, double slope_error)
{
    double last_us = points->times_us[points->count - 1];
    double least_us;
    double most_us;

    gsl_stats_minmax(&least_us, &most_us, points->times_us, 1, points->count);
    return slope > 0 && most_us < 2 * last_us &&
           (slope > SIGNIFICANCE * slope_error || last_us >= 2 * least_us);
}

static struct fit fit_line(const struct points *points, double small_bytes)
{
    size_t count = points->count;
    struct fit fit = {NAN, NAN, "it needs sizes that differ by a factor of two"};
    double variances[3];
    double squares;

    if (count < 2 || points->bytes[count - 1] < LEAST_RANGE * points->bytes[0])
        return fit;
    gsl_fit_wlinear(points->bytes, 1, points->weights, 1, points->times_us, 1, count,
                    &fit.latency_us, &fit.us_per_byte, &variances[0], &variances[1], &variances[2],
                    &squares);

    double scatter = count > 2 ? squares / (double)(count - 2) : 0;

    fit.note = count == 2 ? "two sizes always fit a line" : NULL;
    if (!grows_with_size(points, fit.us_per_byte, sqrt(scatter * variances[2]))) {
        bool is_small = points->bytes[count - 1] < small_bytes;

        return (struct fit){
            is_small ? gsl_stats_wmean(points->weights, 1, points->times_us, 1, count) : NAN, NAN,
            "its time does not clearly grow with its size"};
    }
    if (fit.latency_us > SIGNIFICANCE * sqrt(scatter * variances[0]) + 1e-9 * points->times_us[0] ||
        fit.latency_us >= points->times_us[0] / 2)
        return fit;
    gsl_fit_wmul(points->bytes, 1, points->weights, 1, points->times_us, 1, count, &fit.us_per_byte,
                 &variances[2], &squares);
    return (struct fit){NAN, fit.us_per_byte, "its latency does not show at these sizes"};
}

/* The root of the mean square. */
static double error_pct(const struct points *points, struct fit fit)
{
    double sum = 0;

    if (points->count < 3 || (isnan(fit.latency_us) && isnan(fit.us_per_byte)))
        return NAN;
    for (size_t i = 0; i < points->count; i++)
        sum += pow((fmax(fit.latency_us, 0) + fmax(fit.us_per_byte, 0) * points->bytes[i]) /
                           points->times_us[i] -
                       1,
                   2);
    return rint(1000 * sqrt(sum / (double)points->count)) / 10;
}

static const char *advice_for(const struct study *study, const struct row *row)
{
    if (row->basis == BASIS_PYTORCH || is_only_pytorch(study->collectives->profile->frameworks))
        return "Combine small tensors: flatten them into one, or raise the size of buckets.";
    return "Combine small messages: pass many arrays to one collective, or raise "
           "--xla_gpu_*_combine_threshold_bytes.";
}

static void write_kind(const struct study *study, struct table *table, struct points *points,
                       struct row *const *rows, size_t count)
{
    find_points(points, rows, count);

    struct fit fit = fit_line(points, study->settings->small_bytes);
    /* Waiting would pass for latency. */
    double crossover = points->has_waiting ? NAN : fit.latency_us / fit.us_per_byte;
    double small_bytes = isnan(crossover) ? study->settings->small_bytes : crossover;
    struct share small = {0};
    double stake = 0;
    uint64_t calls = 0;

    for (size_t i = 0; i < count; i++) {
        calls += rows[i]->calls;
        rows[i]->is_small = (double)rows[i]->bytes < small_bytes;
        if (!rows[i]->is_small)
            continue;
        small = (struct share){small.count + rows[i]->calls, small.time + rows[i]->transfer};
        stake += rows[i]->call_time - rows[i]->wait;
    }

    double small_pct = 100 * small.time / study->collectives->transfer;
    bool costs_much = small.count > 1 && !points->has_waiting &&
                      small_pct >= study->settings->small_pct &&
                      stake >= LEAST_STAKE * study->collectives->run_time;
    struct fit_row shown = {
        .collective = collective_name(rows[0]->key.kind),
        .group_size = rows[0]->group_size,
        .sizes = points->count,
        .calls = calls,
        .latency_us = fit.latency_us,
        .alg_gbytes_per_s = 0.001 / fit.us_per_byte,
        .bus_gbytes_per_s = 0.001 / fit.us_per_byte * row_bus_factor(rows[0]),
        .crossover_bytes = crossover < (double)LARGEST_EXACT ? crossover : NAN,
        .error_pct = error_pct(points, fit),
        .small_calls = small.count,
        .small_us = small.time / PS_PER_US,
        .small_pct = small_pct,
        .advice = costs_much ? advice_for(study, rows[0]) : NULL,
        .note = points->has_waiting && !isnan(fit.us_per_byte)
                    ? "by the quickest calls, which may include waiting"
                    : fit.note,
    };

    TABLE_ADD(table, shown);
    if (costs_much)
        add_finding(table, SEVERITY_WARNING, shown.small_us, 0,
                    "%" PRIu64
                    " calls of %s are under %s, and take %.0f%% of all transfer time; combine them",
                    small.count, shown.collective, bytes_phrase(small_bytes).text, small_pct);
}

void fit_write(struct study *study)
{
    struct table table = table_open(study->writer, &fit_spec);
    struct row *const *rows = (struct row *const *)study->collectives->rows.values.items;
    size_t count = study->collectives->rows.values.count;
    double *room = ARENA_NEW(&study->collectives->arena, double, 3 * count);

    VECTOR_SORT(&study->collectives->rows.values, compare_rows);
    for (size_t first = 0, end = 0; first < count && rows[first]->rates.count > 0; first = end) {
        while (end < count && !compare_kinds(rows[first], rows[end]))
            end++;
        write_kind(study, &table, &(struct points){room, room + count, room + 2 * count},
                   rows + first, end - first);
    }
    table_close(&table);
}
