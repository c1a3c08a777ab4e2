/* What plain readings tell too: tables pressure and usage. */
#include "analysis/allocs/tables.h"
#include "model/memory/statistics.h"

/* A trend of less than this, in points of a percent, is steady. */
#define STEADY_PCT 1

static const char *const pressure_names[PRESSURE_COUNT] = {"low", "medium", "high", "critical"};

static const struct column pressure_columns[] = {
    SERIES_COLUMNS("series"),         {"level", COLUMN_TEXT},
    {"used_pct", COLUMN_REAL, "%"},   {"peak_level", COLUMN_TEXT},
    {"peak_pct", COLUMN_REAL, "%"},   {"trend", COLUMN_TEXT},
    {"trend_pct", COLUMN_REAL, "%"},  {"low_s", COLUMN_REAL, "s"},
    {"medium_s", COLUMN_REAL, "s"},   {"high_s", COLUMN_REAL, "s"},
    {"critical_s", COLUMN_REAL, "s"}, {"total_bytes", COLUMN_INTEGER, "bytes"},
    {"phase", COLUMN_TEXT},           FILE_COLUMN,
};

const struct table_spec pressure_spec = {"pressure", "How near memory came to its limit",
                                         TABLE_COLUMNS(pressure_columns)};

static const struct column usage_columns[] = {
    SERIES_COLUMNS("series"),
    {"time_us", COLUMN_REAL, "us"},
    {"used_bytes", COLUMN_INTEGER, "bytes"},
    {"reserved_bytes", COLUMN_INTEGER, "bytes"},
    {"total_bytes", COLUMN_INTEGER, "bytes"},
    FILE_COLUMN,
};

const struct table_spec usage_spec = {
    USAGE_TABLE, "Memory over time", TABLE_COLUMNS(usage_columns),
    .hints = {"line", "time_us", "used_bytes", .group = "series,rank,host,file"}};

static enum pressure pressure_of(const struct alloc_settings *settings, double share)
{
    enum pressure pressure = PRESSURE_CRITICAL;

    while (pressure && share <= settings->above_pct[pressure] / 100)
        pressure--;
    return pressure;
}

static const char *trend_name(double trend_pct)
{
    if (isnan(trend_pct))
        return NULL;
    if (fabs(trend_pct) < STEADY_PCT)
        return "steady";
    return trend_pct > 0 ? "rising" : "falling";
}

struct strain {
    struct course shares;
    int64_t durations[PRESSURE_COUNT];
    const struct reading *last;
    const struct reading *peak;
    double last_share;
};

/* A reading holds until the next. */
static struct strain measure_strain(const struct alloc_settings *settings, struct level level)
{
    struct strain strain = {0};
    const struct reading *reading;

    for (size_t place = 0; (reading = level_next(level, &place));) {
        double share = level_of(level, reading) / reading->total;

        if (isnan(share))
            continue;
        if (strain.last)
            strain.durations[pressure_of(settings, strain.last_share)] +=
                reading->time - strain.last->time;
        if (!strain.last || share > strain.shares.max)
            strain.peak = reading;
        course_add(&strain.shares, share);
        strain.last = reading;
        strain.last_share = share;
    }
    return strain;
}

bool pressure_rows(struct allocs *allocs, struct table *table, const struct series *series,
                   struct error *error)
{
    struct level level = {series, !level_summarise((struct level){series, false}).count};
    struct strain strain = measure_strain(allocs->settings, level);
    enum pressure highest = pressure_of(allocs->settings, strain.shares.max);

    if (!strain.last)
        return true;
    table_level(table, level);
    table_text(table, pressure_names[pressure_of(allocs->settings, strain.last_share)]);
    table_real(table, 100 * strain.last_share);
    table_text(table, pressure_names[highest]);
    table_real(table, 100 * strain.shares.max);
    table_text(table, trend_name(100 * course_trend(&strain.shares)));
    table_real(table, 100 * course_trend(&strain.shares));
    for (enum pressure pressure = 0; pressure < PRESSURE_COUNT; pressure++)
        table_real(table, series_seconds(series, 0, strain.durations[pressure]));
    table_whole(table, strain.last->total);
    table_text(table, memory_phase(&allocs->memory, series, strain.peak->time, strain.peak->time));
    if (!table_end_with_file(table, series, error))
        return false;
    if (highest >= PRESSURE_HIGH)
        memory_finding_at(table, series, strain.peak->time,
                          highest == PRESSURE_CRITICAL ? SEVERITY_CRITICAL : SEVERITY_WARNING,
                          level_of(level, strain.peak), "%s reached %.1f%% of its %s",
                          level_phrase(level).text, 100 * strain.shares.max,
                          bytes_phrase(strain.peak->total).text);
    return true;
}

static bool write_point(struct table *table, struct level level, const struct reading *reading,
                        struct error *error)
{
    table_level(table, level);
    table_real(table, series_microseconds(level.series, reading->time));
    table_whole(table, level_of(level, reading));
    table_whole(table, level.is_allocator ? reading->reserved : NAN);
    table_whole(table, reading->total);
    return table_end_with_file(table, level.series, error);
}

/* Of the next `count` readings, the lowest and the highest, in their order. */
static bool write_extremes(struct table *table, struct level level, size_t *place, uint64_t count,
                           struct error *error)
{
    const struct reading *low = level_next(level, place);
    const struct reading *high = low;

    for (uint64_t i = 1; i < count; i++) {
        const struct reading *reading = level_next(level, place);

        low = level_of(level, reading) < level_of(level, low) ? reading : low;
        high = level_of(level, reading) > level_of(level, high) ? reading : high;
    }
    return write_point(table, level, MIN(low, high), error) &&
           (low == high || write_point(table, level, MAX(low, high), error));
}

/* The first and the last reading always stay. */
static bool write_thinned(struct table *table, struct level level, uint64_t most,
                          struct error *error)
{
    uint64_t count = level_summarise(level).count;
    uint64_t groups = most / 2 - 1;
    uint64_t size = count <= most ? 1 : (count - 2 + groups - 1) / groups;
    size_t place = 0;

    for (uint64_t done = 0, step = 1; done < count; done += step) {
        step = done && done + 1 < count ? MIN(size, count - 1 - done) : 1;
        if (!write_extremes(table, level, &place, step, error))
            return false;
    }
    return true;
}

bool usage_rows(struct allocs *allocs, struct table *table, const struct series *series,
                struct error *error)
{
    struct level levels[2];
    size_t count = series_levels(series, levels);

    for (size_t i = 0; i < count; i++) {
        if (!write_thinned(table, levels[i], allocs->settings->point_count, error))
            return false;
    }
    return true;
}
