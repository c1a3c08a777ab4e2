#include "analysis/leaks/rows.h"

/* Less shows no leak, unless it holds enough annotated steps. */
#define SHORTEST_S 1

#define URGENT_S 86400

ROW(leak_row, SERIES_COLUMNS(series), (COUNT, samples), (TEXT, verdict),
    (REAL, growth_bytes_per_s, "bytes/s"), (REAL, seconds_to_full, "s"),
    (REAL, ols_bytes_per_sample, "bytes"), (TEXT, ols_severity), (REAL, last_first_ratio),
    (TEXT, periodic), (REAL, period_s, "s"), (TEXT, phase), (REAL, duration_s, "s"),
    (REAL, onset_s, "s"), (WHOLE, peak_bytes, "bytes"), (WHOLE, total_bytes, "bytes"), (TEXT, note),
    (TEXT, file), (TEXT, source));

const struct table_spec leaks_spec = {
    "leaks", "Whether memory leaks", TABLE_OF(leak_row),
    .hints = {.brief = "series,verdict,growth_bytes_per_s,seconds_to_full,peak_bytes,rank,host"}};

static const char *const verdict_names[] = {
    [VERDICT_TOO_SHORT] = "too_short",
    [VERDICT_NO_LEAK] = "no_leak",
    [VERDICT_INCONCLUSIVE] = "inconclusive",
    [VERDICT_LEAK] = "leak",
};

static int64_t true_time(const struct watch *watch, int64_t time)
{
    return watch->is_by_order ? watch->level.series->readings.list.items[time].time
                              : time + watch->origin;
}

static double seconds_between(const struct watch *watch, int64_t from, int64_t to)
{
    return series_seconds(watch->level.series, true_time(watch, from), true_time(watch, to));
}

/* Within a step, memory rises as activations pile up. Only a run of steps can show anything. */
static void doubt_if_brief(const struct leaks *leaks, const struct series *series, double period,
                           double duration_s, struct outcome *outcome)
{
    enum verdict *verdict = &outcome->judgement.verdict;
    double least = (double)leaks->settings->least_steps;
    bool has_cycles =
        !series->step_count && period > 0 && (double)series->readings.list.count / period >= least;

    if ((double)series->step_count >= least && !series->is_log)
        return;
    if (*verdict == VERDICT_LEAK && !series->is_log && !has_cycles) {
        *verdict = VERDICT_INCONCLUSIVE;
        outcome->remark =
            "it rose, but the profile shows too few steps; record more, or log for longer";
    } else if (*verdict == VERDICT_NO_LEAK &&
               (duration_s < SHORTEST_S || !(series->is_log || has_cycles))) {
        *verdict = VERDICT_INCONCLUSIVE;
        outcome->remark = "it is too brief to show a leak; record more steps, or log for longer";
    }
}

/* The lowest of the devices hides the others. */
static void doubt_if_mixed(const struct series *series, struct outcome *outcome)
{
    if (outcome->judgement.verdict != VERDICT_NO_LEAK ||
        !value_is_true(value_get(&series->process->attributes, "mixes_devices")))
        return;
    outcome->judgement.verdict = VERDICT_INCONCLUSIVE;
    outcome->remark = "its rows are of several devices, which nothing tells apart; log their index";
}

static const char *phase_of_rise(struct leaks *leaks, const struct watch *watch,
                                 const struct outcome *outcome)
{
    int64_t from = true_time(watch, outcome->judgement.trend.onset);
    int64_t to = true_time(watch, outcome->end);
    int64_t middle = from / 2 + to / 2;
    const char *phase = memory_phase(leaks->memory, watch->level.series, from, to);

    return phase ? phase : memory_phase(leaks->memory, watch->level.series, middle, middle);
}

/* "the job ended 2 h into the log, and 3 runs leaked" */
static struct phrase ending_phrase(const struct watch *watch, const struct outcome *outcome)
{
    double end_s = seconds_between(watch, watch->first_time, outcome->end);
    uint64_t count = watch->leaking_runs + !outcome->has_ended;
    struct phrase text = {""};

    if (outcome->has_ended)
        text = isnan(end_s)
                   ? phrase_of("that run has ended")
                   : phrase_of("that run ended %s into the log", seconds_phrase(end_s).text);
    return count > 1 ? phrase_of("%s%s%" PRIu64 " runs leaked", text.text,
                                 *text.text ? ", and " : "", count)
                     : text;
}

static void find_leak(struct table *table, const struct watch *watch, const struct outcome *outcome,
                      const struct leak_row *row)
{
    const struct judgement *judgement = &outcome->judgement;
    double rate = row->growth_bytes_per_s;
    double left_s = row->seconds_to_full;
    struct phrase ending = ending_phrase(watch, outcome);
    bool ran_out = outcome->has_ended && judgement->recent_peak > RUN_OUT_SHARE * row->total_bytes;

    memory_finding_at(table, watch->level.series, true_time(watch, judgement->trend.onset),
                      left_s < URGENT_S || ran_out ? SEVERITY_CRITICAL : SEVERITY_WARNING,
                      judgement->trend.risen_bytes, "%s %s %s%s%s%s%s%s",
                      level_phrase(watch->level).text, outcome->has_ended ? "leaked" : "leaks",
                      bytes_phrase(isnan(rate) ? judgement->trend.risen_bytes : rate).text,
                      isnan(rate) ? "" : "/s",
                      ran_out         ? " until it was full"
                      : isnan(left_s) ? ""
                                      : ", and will be full in ",
                      isnan(left_s) ? "" : seconds_phrase(left_s).text, *ending.text ? "; " : "",
                      ending.text);
}

static void remark_on(struct table *table, const struct watch *watch, const struct outcome *outcome,
                      const struct leak_row *row)
{
    struct level level = watch->level;
    struct level levels[2];

    if (outcome->judgement.verdict == VERDICT_LEAK)
        find_leak(table, watch, outcome, row);
    if (level.series->clock_remark)
        stream_note(table->writer, NOTE_WARNING, table->spec->name, "%s: %s",
                    level_phrase(level).text, level.series->clock_remark);
    if (outcome->is_preallocated && series_levels(level.series, levels) == 1)
        stream_note(table->writer, NOTE_INFO, table->spec->name,
                    "%s holds most of the device and never moves, as when JAX preallocates, so it "
                    "proves nothing; log device.memory_stats(), as telemetry2msgpack(1) shows",
                    level_phrase(level).text);
}

static double growth_per_s(const struct watch *watch, const struct outcome *outcome)
{
    const struct series *series = watch->level.series;
    bool is_leak = outcome->judgement.verdict == VERDICT_LEAK;
    double growth = NAN;

    if (is_leak && series->step_gain > 0)
        growth = series->step_growth;
    else if (is_leak || series->is_log)
        growth = outcome->judgement.trend.growth * (double)(outcome->end - outcome->start) /
                 seconds_between(watch, outcome->start, outcome->end);
    return isfinite(growth) ? growth : NAN;
}

void leaks_write(struct leaks *leaks, struct watch *watch, struct outcome *outcome, bool is_final)
{
    struct level level = watch->level;
    const struct series *series = level.series;
    const struct judgement *judgement = &outcome->judgement;
    struct level_summary summary = level_summarise(level);
    struct pairs pairs SCOPED(pairs_free) = {0};

    if (!summary.count)
        return;

    struct drift drift = drift_measure(level, &leaks->settings->drift, &pairs);
    double period = drift.severity == DRIFT_UNKNOWN
                        ? NAN
                        : (double)period_find(&pairs, &leaks->settings->period);
    double duration_s = seconds_between(watch, watch->first_time, watch->last_time);

    doubt_if_brief(leaks, series, period, duration_s, outcome);
    doubt_if_mixed(series, outcome);

    bool is_leak = judgement->verdict == VERDICT_LEAK;
    struct phrase ending = is_leak ? ending_phrase(watch, outcome) : (struct phrase){""};
    double interval_s = series_seconds(series, summary.first->time, summary.last->time) /
                        (double)(summary.count - 1);
    struct leak_row row = {
        LEVEL_CELLS(series, level),
        .samples = watch->count,
        .verdict = verdict_names[judgement->verdict],
        .growth_bytes_per_s = growth_per_s(watch, outcome),
        .seconds_to_full = NAN,
        .ols_bytes_per_sample = drift.line.slope,
        .ols_severity = drift_severity_names[drift.severity],
        .last_first_ratio = level_of(level, summary.last) / level_of(level, summary.first),
        .periodic = isnan(period) ? NULL
                    : period > 0  ? "yes"
                                  : "no",
        .period_s = period > 0 ? period * interval_s : NAN,
        .phase = is_leak ? phase_of_rise(leaks, watch, outcome) : NULL,
        .duration_s = duration_s,
        .onset_s =
            is_leak ? seconds_between(watch, watch->first_time, judgement->trend.onset) : NAN,
        .peak_bytes = level_of(level, summary.peak),
        .total_bytes = watch->total_bytes > 0 ? watch->total_bytes : NAN,
        .note = outcome->remark ? outcome->remark
                : *ending.text  ? ending.text
                                : series->clock_remark,
    };

    if (is_leak && row.growth_bytes_per_s > 0 && !outcome->has_ended)
        row.seconds_to_full =
            MAX(0, row.total_bytes - judgement->recent_peak) / row.growth_bytes_per_s;
    if (is_final) {
        remark_on(&leaks->table, watch, outcome, &row);
        leaks->table.trips_gate |= is_leak && leaks->settings->fail_on;
    }
    if (watch->said == VERDICT_TOO_SHORT || watch->said != judgement->verdict)
        TABLE_ADD(&leaks->table, row);
    watch->said = judgement->verdict;
    leaks->has_rows = true;
}

void leaks_write_compared(struct leaks *leaks, const struct compared *compared)
{
    const struct series *series = compared->last;
    struct leak_row row = {
        SERIES_CELLS(series, series),
        .samples = compared->count,
        .verdict = verdict_names[compared->verdict],
        .growth_bytes_per_s = (compared->last_bytes - compared->first_bytes) / compared->duration_s,
        .seconds_to_full = NAN,
        .ols_bytes_per_sample = NAN,
        .last_first_ratio = compared->last_bytes / compared->first_bytes,
        .period_s = NAN,
        .duration_s = compared->duration_s,
        .onset_s = NAN,
        .peak_bytes = compared->most_bytes,
        .total_bytes = NAN,
        .note = compared->verdict == VERDICT_LEAK && compared->count == 2
                    ? "two snapshots cannot tell a leak from warm-up; take a third"
                    : NULL,
        .source = compared->source,
    };

    TABLE_ADD(&leaks->table, row);
    leaks->table.trips_gate |= compared->verdict == VERDICT_LEAK && leaks->settings->fail_on;
    leaks->has_rows = true;
}
