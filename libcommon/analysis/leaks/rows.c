#include "analysis/leaks/rows.h"

/* nvidia-smi's figure for an idle process wavers by a few MiB. */
#define STILL_SHARE 0.0002

/* A leak may stop here for lack of memory. */
#define FULL_SHARE 0.97

#define URGENT_S 86400

static const struct column columns[] = {
    SERIES_COLUMNS("series"),
    {"samples", COLUMN_INTEGER},
    {"verdict", COLUMN_TEXT},
    {"growth_bytes_per_s", COLUMN_REAL, "bytes/s"},
    {"seconds_to_full", COLUMN_REAL, "s"},
    {"ols_bytes_per_sample", COLUMN_REAL, "bytes"},
    {"ols_severity", COLUMN_TEXT},
    {"last_first_ratio", COLUMN_REAL},
    {"periodic", COLUMN_TEXT},
    {"period_s", COLUMN_REAL, "s"},
    {"phase", COLUMN_TEXT},
    {"duration_s", COLUMN_REAL, "s"},
    {"onset_s", COLUMN_REAL, "s"},
    {"peak_bytes", COLUMN_INTEGER, "bytes"},
    {"total_bytes", COLUMN_INTEGER, "bytes"},
    {"note", COLUMN_TEXT},
    FILE_COLUMN,
};

const struct table_spec leaks_spec = {
    "leaks", "Whether memory leaks", TABLE_COLUMNS(columns),
    .hints = {.brief = "series,verdict,growth_bytes_per_s,seconds_to_full,peak_bytes,rank,host"}};

static const char *const verdict_names[] = {
    [VERDICT_TOO_SHORT] = "too_short",
    [VERDICT_NO_LEAK] = "no_leak",
    [VERDICT_INCONCLUSIVE] = "inconclusive",
    [VERDICT_LEAK] = "leak",
};

bool watch_add(struct watch *watch, struct level level, const struct reading *reading, bool *is_new)
{
    const struct series *series = level.series;
    int64_t time = series->is_log ? reading->time : reading - series->readings.list.items;

    watch->total_bytes = isnan(reading->total) ? watch->total_bytes : reading->total;
    watch->last_time = watch->floor.count ? MAX(watch->last_time, time) : time;
    return floor_add(&watch->floor, time, level_of(level, reading), is_new);
}

static int64_t true_time(const struct series *series, int64_t watch_time)
{
    return series->is_log ? watch_time : series->readings.list.items[watch_time].time;
}

static bool is_preallocated(const struct leaks *leaks, struct level level,
                            const struct watch *watch, const struct judgement *judgement)
{
    return !level.is_allocator && judgement->verdict == VERDICT_NO_LEAK && judgement->is_still &&
           watch->total_bytes > 0 &&
           judgement->settled_low >= watch->total_bytes * leaks->settings->preallocated_pct / 100;
}

static struct judgement judge_until_full(const struct floor *floor, double total_bytes,
                                         struct tolerances tolerances)
{
    size_t count = floor->points.count;
    size_t rising = total_bytes > 0 ? floor_before_level(floor, FULL_SHARE * total_bytes) : count;
    struct judgement whole = floor_judge(floor, count, tolerances);

    if (whole.verdict != VERDICT_NO_LEAK || rising == count || rising < count / 2)
        return whole;

    struct judgement before = floor_judge(floor, rising, tolerances);

    before.recent_peak = whole.recent_peak;
    return before.verdict == VERDICT_LEAK ? before : whole;
}

bool leaks_judge(struct leaks *leaks, struct level level, const struct watch *watch,
                 struct outcome *outcome)
{
    struct floor *floor = &leaks->even;
    double peak = 0;

    *outcome = (struct outcome){{VERDICT_TOO_SHORT, NAN}, "log for longer, or more often"};
    if (!floor_copy_evenly(floor, &watch->floor))
        return false;
    if (floor->count < leaks->settings->least_readings || floor->points.count < FEWEST_POINTS)
        return true;
    for (size_t i = 0; i < floor->points.count; i++)
        peak = MAX(peak, floor->points.items[i].high);

    struct tolerances tolerances = {peak * drift_share(&leaks->settings->drift),
                                    watch->total_bytes * STILL_SHARE,
                                    level.series->is_log ? floor_blur(floor) : 0};
    struct judgement whole = judge_until_full(floor, watch->total_bytes, tolerances);
    double kept = level.series->step_gain * (double)level.series->step_count;

    /* A few steps of a few events make no floor, but each may be seen to keep some memory. */
    if (whole.verdict != VERDICT_LEAK && level.series->step_count > 2 &&
        kept > tolerances.growth_bytes) {
        whole.verdict = VERDICT_LEAK;
        whole.risen_bytes = kept;
    }

    size_t held = floor_before_release(floor);
    struct judgement before = whole.verdict == VERDICT_NO_LEAK && held < floor->points.count
                                  ? floor_judge(floor, held, tolerances)
                                  : whole;

    *outcome =
        (struct outcome){whole, .is_preallocated = is_preallocated(leaks, level, watch, &before)};
    if (outcome->is_preallocated) {
        outcome->judgement.verdict = VERDICT_INCONCLUSIVE;
        outcome->remark = "it never moves, as when JAX has preallocated; log device.memory_stats()";
    } else if (whole.verdict == VERDICT_INCONCLUSIVE) {
        outcome->remark = "it has too few cycles to show where its floor goes; record for longer";
    } else if (whole.verdict == VERDICT_NO_LEAK && before.verdict == VERDICT_LEAK &&
               level.series->is_log &&
               floor->points.items[floor->points.count - 1].low < before.settled_low / 2) {
        outcome->released_bytes = before.risen_bytes;
        outcome->judgement.growth = NAN;
        outcome->remark =
            "it kept rising until it was all given back; if the job ended there, it leaked";
    }
    return true;
}

/* Within a step, memory rises as activations pile up. Only a run of steps can show a leak. */
static void doubt_short_profile(const struct leaks *leaks, const struct series *series,
                                double period, struct outcome *outcome)
{
    double steps = (double)series->step_count;

    if (!series->step_count && period > 0)
        steps = (double)series->readings.list.count / period;
    if (series->is_log || outcome->judgement.verdict != VERDICT_LEAK ||
        steps >= (double)leaks->settings->least_steps)
        return;
    outcome->judgement.verdict = VERDICT_INCONCLUSIVE;
    outcome->remark =
        "it rose, but the profile shows too few steps; record more, or log for longer";
}

static const char *phase_of_rise(struct leaks *leaks, const struct series *series, int64_t from,
                                 int64_t to)
{
    const char *phase = memory_phase(&leaks->memory, series, from, to);
    int64_t middle = from / 2 + to / 2;

    return phase ? phase : memory_phase(&leaks->memory, series, middle, middle);
}

static void remark_on(struct leaks *leaks, struct level level, const struct outcome *outcome,
                      int64_t onset, double growth_per_s, double left_s)
{
    const struct judgement *judgement = &outcome->judgement;
    struct table *table = &leaks->table;
    struct level levels[2];

    if (judgement->verdict == VERDICT_LEAK)
        memory_finding_at(
            table, level.series, onset, left_s < URGENT_S ? SEVERITY_CRITICAL : SEVERITY_WARNING,
            judgement->risen_bytes, "%s leaks %s%s%s%s", level_phrase(level).text,
            bytes_phrase(isnan(growth_per_s) ? judgement->risen_bytes : growth_per_s).text,
            isnan(growth_per_s) ? "" : "/s", isnan(left_s) ? "" : ", and will be full in ",
            isnan(left_s) ? "" : seconds_phrase(left_s).text);
    if (outcome->released_bytes > 0)
        memory_finding(
            table, SEVERITY_WARNING, outcome->released_bytes,
            "%s rose steadily by %s until it was all given back; if the job ended there, it leaked",
            level_phrase(level).text, bytes_phrase(outcome->released_bytes).text);
    if (outcome->is_preallocated && series_levels(level.series, levels) == 1)
        stream_note(table->writer, NOTE_INFO, table->spec->name,
                    "%s holds most of the device and never moves, as when JAX preallocates, so it "
                    "proves nothing; log device.memory_stats(), as telemetry2msgpack(1) shows",
                    level_phrase(level).text);
}

/* Where a series has been, and where it is going. */
struct outlook {
    int64_t first;
    int64_t onset;
    int64_t last;
    double growth_per_s;
    double total;
    double left_s;
};

static struct outlook outlook_of(const struct series *series, const struct watch *watch,
                                 const struct judgement *judgement)
{
    bool is_leak = judgement->verdict == VERDICT_LEAK;
    struct outlook outlook = {.first = true_time(series, watch->floor.first_time),
                              .onset = true_time(series, judgement->onset),
                              .last = true_time(series, watch->last_time),
                              .growth_per_s = NAN,
                              .total = watch->total_bytes > 0 ? watch->total_bytes : NAN,
                              .left_s = NAN};

    if (is_leak && series->step_gain > 0)
        outlook.growth_per_s = series->step_growth;
    else if (is_leak || series->is_log)
        outlook.growth_per_s = judgement->growth *
                               (double)(watch->last_time - watch->floor.first_time) /
                               series_seconds(series, outlook.first, outlook.last);
    if (is_leak && outlook.growth_per_s > 0)
        outlook.left_s = MAX(0, outlook.total - judgement->recent_peak) / outlook.growth_per_s;
    return outlook;
}

bool leaks_write(struct leaks *leaks, struct level level, struct watch *watch,
                 struct outcome *outcome, struct error *error)
{
    const struct series *series = level.series;
    const struct judgement *judgement = &outcome->judgement;
    struct level_summary summary = level_summarise(level);
    struct table *table = &leaks->table;
    struct drift drift;
    double period = NAN;

    if (!summary.count)
        return true;
    if (!drift_measure(&drift, level, &leaks->settings->drift, &leaks->pairs) ||
        (drift.severity != DRIFT_UNKNOWN &&
         !period_find(&leaks->pairs, &leaks->settings->period, &period)))
        return FAIL_MEMORY(error);
    doubt_short_profile(leaks, series, period, outcome);

    bool is_leak = judgement->verdict == VERDICT_LEAK;
    struct outlook outlook = outlook_of(series, watch, judgement);
    double interval_s = series_seconds(series, summary.first->time, summary.last->time) /
                        (double)(summary.count - 1);

    if (outcome->is_final) {
        remark_on(leaks, level, outcome, outlook.onset, outlook.growth_per_s, outlook.left_s);
        table->trips_gate |= is_leak && leaks->settings->fail_on;
    }
    if (watch->has_row && watch->verdict == judgement->verdict)
        return true;
    table_level(table, level);
    table_count(table, watch->floor.count);
    table_text(table, verdict_names[judgement->verdict]);
    table_real(table, outlook.growth_per_s);
    table_real(table, outlook.left_s);
    table_real(table, drift.line.slope);
    table_text(table, drift_severity_name(drift.severity));
    table_real(table, level_of(level, summary.last) / level_of(level, summary.first));
    table_text(table, isnan(period) ? NULL : period > 0 ? "yes" : "no");
    table_real(table, period > 0 ? period * interval_s : NAN);
    table_text(table, is_leak ? phase_of_rise(leaks, series, outlook.onset, outlook.last) : NULL);
    table_real(table, series_seconds(series, outlook.first, outlook.last));
    table_real(table, is_leak ? series_seconds(series, outlook.first, outlook.onset) : NAN);
    table_whole(table, level_of(level, summary.peak));
    table_whole(table, outlook.total);
    table_text(table, outcome->remark);
    leaks->has_rows = watch->has_row = true;
    watch->verdict = judgement->verdict;
    return table_end_with_file(table, series, error) && memory_check(&leaks->memory, error);
}
