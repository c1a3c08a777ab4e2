/* The filter: judging every series at the end, or a log's as they grow. */
#include "analysis/leaks/rows.h"
#include "stream/log.h"

/* A followed series keeps between half of this many readings and all, for the other columns. */
#define KEPT_READINGS ((size_t)2048)
#define KEPT_PHASES 4096

/* A first verdict waits for so many readings; an alarm, for half. */
#define LIVE_READINGS 60

/* A followed series is judged again once it has grown by this part. */
#define JUDGED_PART 64

/* A new verdict must hold for this part of the readings; for longer, to withdraw a leak. */
#define HOLDING_PART 10
#define WITHDRAWING_PART 4

/* Warm-up looks like a leak. It is over after so long, or once it has taken so much of the room. */
#define WARM_UP_S 3600
#define WARM_UP_SHARE 0.25

struct followed_level {
    struct watch watch;
    uint64_t dissent; /* the reading since which it has been judged otherwise, or 0 */
    size_t new_points;
    int64_t shift; /* that makes its times go on, where its clock went back */
    int64_t interval;
};

struct followed {
    struct followed_level levels[2]; /* by `is_allocator` */
    bool differs;                    /* the device's figure from the allocator's */
};

static bool start(struct filter *filter, struct error *error)
{
    struct leaks *leaks = filter->state;

    (void)error;
    leaks->settings = filter->settings;
    leaks->memory = &filter->models->memory;
    leaks->spec = leaks_spec;
    leaks->spec.is_live = leaks->settings->follow;
    return true;
}

static void keep_recent(struct readings *readings)
{
    if (readings->list.count < KEPT_READINGS)
        return;
    readings->list.count = KEPT_READINGS / 2;
    memmove(readings->list.items, readings->list.items + KEPT_READINGS / 2,
            KEPT_READINGS / 2 * sizeof(struct reading));
}

/* So that a verdict does not flap, a new one must hold for a while. */
static bool has_changed(struct followed_level *level, const struct outcome *outcome)
{
    uint64_t count = level->watch.count;
    uint64_t part = level->watch.said == VERDICT_LEAK ? WITHDRAWING_PART : HOLDING_PART;

    if (outcome->judgement.verdict == level->watch.said) {
        level->dissent = 0;
        return false;
    }
    if (!level->dissent)
        level->dissent = count;
    if (level->watch.said != VERDICT_TOO_SHORT && !outcome->has_ended &&
        count - level->dissent < MIN(level->watch.floor.count, KEPT_READINGS) / part)
        return false;
    level->dissent = 0;
    return true;
}

/* A log that is judged again and again has many chances to look like a leak, most while young. */
static bool is_alarming(const struct watch *watch, const struct outcome *outcome)
{
    const struct judgement *judgement = &outcome->judgement;
    double risen = judgement->trend.risen_bytes;
    double age_s = series_seconds(watch->level.series, outcome->start, outcome->end);
    double room = watch->total_bytes > 0 ? watch->total_bytes - judgement->recent_peak + risen
                                         : judgement->recent_peak;

    if (outcome->has_ended)
        return outcome->is_sure;
    return judgement->trend.is_steady && watch->floor.count >= LIVE_READINGS / 2 &&
           !watch_is_settling(watch) &&
           ((judgement->trend.follows_rest && watch->floor.count >= LIVE_READINGS) ||
            (risen >= WARM_UP_SHARE * room && !judgement->trend.is_bent) ||
            (isnan(age_s) ? (double)watch->floor.count : age_s) >= WARM_UP_S);
}

static void temper(const struct watch *watch, struct outcome *outcome)
{
    if (outcome->judgement.verdict != VERDICT_LEAK || watch->said == VERDICT_LEAK ||
        is_alarming(watch, outcome))
        return;
    outcome->judgement.verdict =
        watch->said == VERDICT_TOO_SHORT ? VERDICT_INCONCLUSIVE : watch->said;
    outcome->remark = "it is rising, but may still be warming up";
}

/* Returns whether the reading opened a span of the floor. */
static bool add_followed(struct followed_level *level, const struct reading *reading)
{
    struct watch *watch = &level->watch;
    int64_t step = reading->time + level->shift - watch->last_time;

    if (watch->count && clock_went_back(step, level->interval)) {
        level->shift += level->interval - step;
        if (!watch->level.series->process->source->origin_ns &&
            !memory_carries_on(watch->floor.last, level_of(watch->level, reading)))
            watch_end_run(watch);
    } else if (watch->count && step > 0) {
        level->interval = step;
    }
    return watch_add(watch, reading, reading->time + level->shift);
}

static void follow_level(struct leaks *leaks, struct series *series, bool is_allocator)
{
    const struct reading *reading = &series->readings.list.items[series->readings.list.count - 1];
    struct followed *followed = series->extra;
    struct followed_level *level = &followed->levels[is_allocator];
    struct watch *watch = &level->watch;

    if (isnan(level_of(watch->level, reading)))
        return;

    bool is_new = add_followed(level, reading);

    followed->differs |= !is_allocator && reading->used != reading->allocated;
    if (!is_new || ++level->new_points * JUDGED_PART < watch->floor.points.count ||
        watch->count < LIVE_READINGS / 2 || !(is_allocator || followed->differs))
        return;
    level->new_points = 0;

    double oldest = (double)watch->last_time -
                    leaks->settings->window_s * (series->is_timed ? NS_PER_SECOND : 1);

    if (oldest > (double)watch->first_time)
        watch_forget_before(watch, (int64_t)oldest);

    struct outcome outcome = watch_judge(watch);

    temper(watch, &outcome);
    if (outcome.judgement.verdict == VERDICT_TOO_SHORT ||
        (watch->count < LIVE_READINGS && outcome.judgement.verdict != VERDICT_LEAK) ||
        !has_changed(level, &outcome))
        return;
    phases_index(&leaks->memory->phases);
    leaks_write(leaks, watch, &outcome, false);
}

/* Until the source ends, a device that has no rank takes its place in the order of appearance. */
static void begin_following(struct leaks *leaks, struct series *series)
{
    series->has_rank = true;
    series->rank = rank_or_place(series->process, leaks->memory->series.count - 1);

    struct followed *followed = series->extra =
        ARENA_NEW(&leaks->memory->arena, struct followed, 1);

    for (size_t i = 0; i < COUNT_OF(followed->levels); i++)
        followed->levels[i].watch = (struct watch){leaks->settings, {series, i}};
}

static void follow(struct filter *filter, const struct event *event)
{
    struct leaks *leaks = filter->state;
    struct memory *memory = leaks->memory;
    struct series *series = memory->touched;

    if (!leaks->settings->follow || !series ||
        event->track->process->source->tick_ps != LOG_TICK_PS)
        return;
    if (!series->extra)
        begin_following(leaks, series);
    if (memory->phases.list.count > KEPT_PHASES + 2 * leaks->open_phases) {
        phases_forget(&memory->phases);
        leaks->open_phases = memory->phases.list.count;
    }
    keep_recent(&series->asides);
    keep_recent(&series->readings);
    if (memory->was_sample) {
        follow_level(leaks, series, true);
        follow_level(leaks, series, false);
    }
}

static void watch_whole(struct watch *watch)
{
    const struct series *series = watch->level.series;
    const struct reading *reading;
    size_t restart = 0;

    watch->is_by_order = !series->is_log || series->has_coarse_times;
    for (size_t place = 0; (reading = level_next(watch->level, &place));) {
        for (; restart < series->restarts.count && series->restarts.items[restart] <= reading->time;
             restart++)
            watch_end_run(watch);
        watch_add(watch, reading, watch->is_by_order ? (int64_t)place - 1 : reading->time);
    }
}

static enum verdict finish_level(struct leaks *leaks, struct level level)
{
    struct followed *followed = level.series->extra;
    struct watch whole = {leaks->settings, level};
    struct watch *watch = &whole;

    if (followed && followed->levels[level.is_allocator].watch.count) {
        /* A followed series had times from its source's origin, and now has that added. */
        watch = &followed->levels[level.is_allocator].watch;
        watch->origin = (int64_t)level.series->process->source->origin_ns;
    } else {
        watch_whole(watch);
    }

    struct outcome outcome = watch_judge(watch);

    leaks_write(leaks, watch, &outcome, true);
    floor_free(&whole.floor);
    return outcome.judgement.verdict;
}

static void finish_table(struct leaks *leaks)
{
    size_t level_count = 0;
    size_t sound_count = 0;

    for (size_t i = 0; i < leaks->memory->series.count; i++) {
        const struct series *series = leaks->memory->series.items[i];
        const struct compared *compared = snapshots_judge(leaks, series);
        struct level levels[2];
        size_t count = snapshots_include(leaks, series) ? 0 : series_levels(series, levels);

        sound_count += compared && compared->verdict == VERDICT_NO_LEAK;
        level_count += compared != NULL;
        for (size_t j = 0; j < count; j++)
            sound_count += finish_level(leaks, levels[j]) == VERDICT_NO_LEAK;
        level_count += count;
    }
    if (sound_count && sound_count == level_count)
        table_finding(&leaks->table,
                      &(struct finding){.text = "Memory shows no leak.", .is_summary = true});
    table_close(&leaks->table);
}

static void forget_series(struct leaks *leaks)
{
    for (size_t i = 0; i < leaks->memory->series.count; i++) {
        struct followed *followed = leaks->memory->series.items[i]->extra;

        for (size_t j = 0; followed && j < COUNT_OF(followed->levels); j++)
            floor_free(&followed->levels[j].watch.floor);
    }
}

/* When it follows, each source has a table of its own, and is then forgotten. */
static bool see_record(struct filter *filter, const struct record *record, struct error *error)
{
    struct leaks *leaks = filter->state;

    if (leaks->settings->follow && record->type == RECORD_HEADER)
        leaks->table = table_open(filter->writer, &leaks->spec);
    if (!leaks->settings->follow || record->type != RECORD_END)
        return true;
    if (!models_resolve(filter->models, error))
        return false;
    finish_table(leaks);
    forget_series(leaks);
    models_clear(filter->models);
    return true;
}

static bool run(struct filter *filter, struct error *error)
{
    struct leaks *leaks = filter->state;

    (void)error;
    if (!leaks->settings->follow) {
        leaks->table = table_open(filter->writer, &leaks->spec);
        snapshots_gather(leaks);
        finish_table(leaks);
        snapshots_write(leaks, filter->writer);
    }
    if (!leaks->has_rows)
        stream_note(filter->writer, NOTE_INFO, leaks_spec.name,
                    "the input has no readings of memory; " HOW_TO_RECORD_READINGS);
    return true;
}

static const struct table_spec *const tables[] = {&leaks_spec, &growth_spec, NULL};

const struct analysis leak_analysis = {
    .tables = tables,
    .needs = NEEDS_MEMORY,
    .state_size = sizeof(struct leaks),
    .start = start,
    .record = see_record,
    .event = follow,
    .run = run,
};
