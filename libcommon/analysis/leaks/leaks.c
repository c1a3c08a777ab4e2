/* The filter: judging every series at the end, or a log's as they grow. */
#include "analysis/leaks/rows.h"
#include "stream/log.h"

/* A followed series keeps between half of this many readings and all, for the other columns. */
#define KEPT_READINGS ((size_t)2048)
#define KEPT_PHASES 4096

/* The first tooth of a sawtooth looks like a leak, so a live verdict waits for a few. */
#define LIVE_READINGS 60

/* A followed series is judged again once it has grown by this part. */
#define JUDGED_PART 64

/* A new verdict must hold for this part of the readings; for longer, to withdraw a leak. */
#define HOLDING_PART 10
#define WITHDRAWING_PART 4

struct followed {
    struct watch watches[2]; /* by `is_allocator` */
    size_t new_points[2];
    bool differs; /* the device's figure from the allocator's */
};

static bool start(struct filter *filter, struct error *error)
{
    struct leaks *leaks = filter->state;

    (void)error;
    leaks->settings = filter->settings;
    leaks->spec = leaks_spec;
    leaks->spec.is_live = leaks->settings->follow;
    return true;
}

/* A table cannot outlast its segment, so a live one has a part in each. */
static bool start_source(struct filter *filter, struct source *source, struct error *error)
{
    struct leaks *leaks = filter->state;

    (void)source;
    (void)error;
    if (leaks->settings->follow)
        leaks->table = table_open(filter->writer, &leaks->spec);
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
static bool has_changed(struct watch *watch, enum verdict verdict)
{
    uint64_t count = watch->floor.count;
    uint64_t part = watch->verdict == VERDICT_LEAK ? WITHDRAWING_PART : HOLDING_PART;

    if (verdict == watch->verdict) {
        watch->dissent = 0;
        return false;
    }
    if (!watch->dissent)
        watch->dissent = count;
    if (watch->has_row && count - watch->dissent < MIN(count, KEPT_READINGS) / part)
        return false;
    watch->dissent = 0;
    return true;
}

static bool follow_level(struct leaks *leaks, struct series *series, bool is_allocator,
                         struct error *error)
{
    const struct reading *reading = &series->readings.list.items[series->readings.list.count - 1];
    struct followed *followed = series->extra;
    struct watch *watch = &followed->watches[is_allocator];
    struct level level = {series, is_allocator};
    struct outcome outcome;
    bool is_new = false;

    if (isnan(level_of(level, reading)))
        return true;
    if (!watch_add(watch, level, reading, &is_new))
        return FAIL_MEMORY(error);
    followed->differs |= !is_allocator && reading->used != reading->allocated;
    if (!is_new || ++followed->new_points[is_allocator] * JUDGED_PART < watch->floor.points.count ||
        watch->floor.count < LIVE_READINGS || !(is_allocator || followed->differs))
        return true;
    followed->new_points[is_allocator] = 0;

    double oldest =
        (double)reading->time - leaks->settings->window_s * (series->is_timed ? NS_PER_SECOND : 1);

    if (oldest > (double)watch->floor.first_time)
        floor_forget_before(&watch->floor, (int64_t)oldest);
    if (!leaks_judge(leaks, level, watch, &outcome))
        return FAIL_MEMORY(error);
    if (!has_changed(watch, outcome.judgement.verdict))
        return true;
    phases_index(&leaks->memory.phases);
    return leaks_write(leaks, level, watch, &outcome, error);
}

/* Until the source ends, a device that has no rank takes its place in the order of appearance. */
static bool begin_following(struct leaks *leaks, struct series *series)
{
    series->has_rank = true;
    if (!detect_rank(series->process, &series->rank))
        series->rank = leaks->memory.series.count - 1;
    series->extra = ARENA_NEW(&leaks->memory.arena, struct followed, 1);
    return series->extra;
}

static bool follow(struct leaks *leaks, struct series *series, struct error *error)
{
    struct memory *memory = &leaks->memory;

    if (!series->extra && !begin_following(leaks, series))
        return FAIL_MEMORY(error);
    if (memory->phases.list.count > KEPT_PHASES + 2 * leaks->open_phases) {
        if (!phases_forget(&memory->phases))
            return FAIL_MEMORY(error);
        leaks->open_phases = memory->phases.list.count;
    }
    keep_recent(&series->asides);
    keep_recent(&series->readings);
    return !memory->was_sample ||
           (follow_level(leaks, series, true, error) && follow_level(leaks, series, false, error));
}

static bool see_event(struct filter *filter, const struct event *event, struct error *error)
{
    struct leaks *leaks = filter->state;

    if (!memory_add(&leaks->memory, event, error))
        return false;
    return !leaks->settings->follow || !leaks->memory.touched ||
           event->track->process->source->tick_ps != LOG_TICK_PS ||
           follow(leaks, leaks->memory.touched, error);
}

/* A followed floor has times from the source's origin, and its series now has that added. */
static void move_to_origin(struct watch *watch, const struct source *source)
{
    for (size_t i = 0; i < watch->floor.points.count; i++)
        watch->floor.points.items[i].time += (int64_t)source->origin_ns;
    watch->floor.first_time += (int64_t)source->origin_ns;
    watch->last_time += (int64_t)source->origin_ns;
}

static bool finish_level(struct leaks *leaks, struct level level, size_t *sound_count,
                         struct error *error)
{
    struct followed *followed = level.series->extra;
    struct watch whole = {0};
    struct watch *watch = &whole;
    const struct reading *reading;
    struct outcome outcome;
    bool is_new = false;
    bool ok = true;

    if (followed && followed->watches[level.is_allocator].floor.count) {
        watch = &followed->watches[level.is_allocator];
        move_to_origin(watch, level.series->process->source);
    }
    for (size_t place = 0; ok && watch == &whole && (reading = level_next(level, &place));)
        ok = watch_add(watch, level, reading, &is_new);
    ok = (ok && leaks_judge(leaks, level, watch, &outcome)) || FAIL_MEMORY(error);
    outcome.is_final = true;
    ok = ok && leaks_write(leaks, level, watch, &outcome, error);
    *sound_count +=
        ok && outcome.judgement.verdict == VERDICT_NO_LEAK && !(outcome.released_bytes > 0);
    floor_free(&whole.floor);
    return ok;
}

static bool finish_table(struct filter *filter, struct error *error)
{
    struct leaks *leaks = filter->state;
    size_t level_count = 0;
    size_t sound_count = 0;

    if (!memory_resolve(&leaks->memory, filter->profile, error))
        return false;
    for (size_t i = 0; i < leaks->memory.series.count; i++) {
        struct level levels[2];
        size_t count = series_levels(leaks->memory.series.items[i], levels);

        for (size_t j = 0; j < count; j++) {
            if (!finish_level(leaks, levels[j], &sound_count, error))
                return false;
        }
        level_count += count;
    }
    if (sound_count && sound_count == level_count)
        table_finding(&leaks->table,
                      &(struct finding){.text = "Memory shows no leak.", .is_summary = true});
    return table_close(&leaks->table, error);
}

static void forget_series(struct leaks *leaks)
{
    for (size_t i = 0; i < leaks->memory.series.count; i++) {
        struct followed *followed = leaks->memory.series.items[i]->extra;

        for (size_t j = 0; followed && j < COUNT_OF(followed->watches); j++)
            floor_free(&followed->watches[j].floor);
    }
    memory_free(&leaks->memory);
}

static bool end_source(struct filter *filter, struct source *source, struct error *error)
{
    struct leaks *leaks = filter->state;

    if (!memory_end_source(&leaks->memory, source, error))
        return false;
    if (!leaks->settings->follow)
        return true;

    bool ok = finish_table(filter, error);

    forget_series(leaks);
    return ok;
}

static bool finish(struct filter *filter, struct error *error)
{
    struct leaks *leaks = filter->state;

    if (!leaks->settings->follow) {
        leaks->table = table_open(filter->writer, &leaks->spec);
        if (!finish_table(filter, error))
            return false;
    }
    if (!leaks->has_rows)
        stream_note(filter->writer, NOTE_INFO, leaks_spec.name,
                    "the input has no readings of memory; " HOW_TO_RECORD_READINGS);
    return true;
}

static void release(void *state)
{
    struct leaks *leaks = state;

    forget_series(leaks);
    floor_free(&leaks->even);
    pairs_free(&leaks->pairs);
}

static const struct table_spec *const tables[] = {&leaks_spec, NULL};

const struct analysis leak_analysis = {
    .tables = tables,
    .state_size = sizeof(struct leaks),
    .start = start,
    .source_start = start_source,
    .event = see_event,
    .source_end = end_source,
    .finish = finish,
    .release = release,
};
