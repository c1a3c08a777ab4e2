#include "model/steps.h"

#include "base/text.h"
#include "stream/event.h"

#define STEP_PREFIX "ProfilerStep#"
#define STEP_ATTRIBUTE "step_num"

/* At least one op in so many runs once for each run of its module. */
#define ONCE_A_RUN_SHARE 10

/* A first or last step with less than this share of its neighbour's events is cut. */
#define WHOLE_PCT 90

bool op_may_mark_step(const struct op *op)
{
    if (span_is(value_text(value_get(&op->attributes, "cat")), "gpu_user_annotation"))
        return false;
    return string_starts_with(op->name, STEP_PREFIX) ||
           op_field(op, span_from(STEP_ATTRIBUTE)) >= 0;
}

bool event_step_number(const struct event *event, uint64_t *number)
{
    struct span name = event_name(event);
    msgpack_object value = event_scalar(event, op_field(event->op, span_from(STEP_ATTRIBUTE)));

    if (span_starts_with(name, STEP_PREFIX))
        return text_to_unsigned(span_after(name, strlen(STEP_PREFIX)), number);
    return value_to_id(&value, number);
}

static bool add_step(struct steps *steps, uint64_t number, int64_t start, int64_t end)
{
    return VECTOR_PUSH(&steps->list, ((struct step){number, start, end, .free_at = start}));
}

/* A module's run is a step until the next begins. */
static bool add_run(struct steps *steps, int64_t start)
{
    if (steps->list.count)
        steps->list.items[steps->list.count - 1].end = start;
    return add_step(steps, steps->list.count, start, start);
}

/* The device's track of that name; empty if it has none. */
static struct lane find_lane(const struct device_view *view, const char *name)
{
    const struct recording *recording = view->recording;

    for (const struct track *track = view->process->tracks; track; track = track->next) {
        if (track->id < recording->lanes.count && string_compare(track->name, name) == 0)
            return recording->lanes.items[track->id];
    }
    return (struct lane){0};
}

static bool from_steps_track(struct steps *steps, const struct device_view *view)
{
    struct lane lane = find_lane(view, "Steps");

    for (size_t i = 0; i < lane.moments.count; i++) {
        const struct moment *moment = &lane.moments.items[i];
        struct span name = span_from(timeline_op(view->timeline, moment)->name);
        struct span last_word = {0};
        uint64_t number;

        /* "12", or "train 12". */
        while (name.data)
            last_word = span_split(&name, ' ');
        if (!add_step(steps, text_to_unsigned(last_word, &number) ? number : i, moment->start,
                      moment_end(moment)))
            return false;
    }
    return true;
}

static bool from_host(struct steps *steps, const struct device_view *view)
{
    const struct recording *recording = view->recording;

    for (size_t i = 0; i < recording->step_marks.count; i++) {
        const struct step_mark *mark = &recording->step_marks.items[i];

        if (view_has_thread(view, recording_thread(recording, mark->track->id)) &&
            !add_step(steps, mark->number, mark->start, mark->end))
            return false;
    }
    return true;
}

static bool is_same_module(const struct work *a, const struct work *b)
{
    return a->key.module == b->key.module && a->key.program_id == b->key.program_id;
}

/* A row of the module that takes the most time; NULL if no work names one. */
static bool find_busiest(const struct device_view *view, const struct work **busiest)
{
    struct map times = {0};
    const struct work *last = NULL;
    int64_t *time = NULL;
    int64_t most = -1;
    bool ok = true;

    for (size_t i = 0; ok && i < view->work.list.count; i++) {
        const struct work *work = view_activity(view, view->work.list.items[i])->work;

        if (!work->key.module && !work->key.has_program_id)
            continue;
        if (!last || !is_same_module(work, last)) {
            const uint64_t key[] = {(uintptr_t)work->key.module, work->key.program_id};

            time = map_insert(&times, SPAN_OF(key), sizeof *time, NULL);
            last = work;
        }
        ok = time != NULL;
        if (ok && !CHECKED_ADD(*time, view->work.list.items[i]->duration, time))
            *time = INT64_MAX;
        if (ok && *time > most) {
            most = *time;
            *busiest = work;
        }
    }
    map_free(&times);
    return ok;
}

static int compare_counts(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/*
 * Ops outside loops run once for each run of the module, and ops within them more often. So the
 * runs are as many as the events of the rarer ops, and the first such op begins each.
 */
static bool split_runs(struct steps *steps, const struct device_view *view,
                       const struct work *module, uint64_t *counts, uint64_t *sorted)
{
    const struct moment *const *work = view->work.list.items;
    const struct moment *marker = NULL;
    size_t op_count = 0;

    for (size_t i = 0; i < view->work.list.count; i++)
        counts[work[i]->op] += is_same_module(view_activity(view, work[i])->work, module);
    for (size_t i = 0; i < view->timeline->activities.count; i++) {
        if (counts[i])
            sorted[op_count++] = counts[i];
    }
    qsort(sorted, op_count, sizeof *sorted, compare_counts);

    uint64_t runs = sorted[op_count / ONCE_A_RUN_SHARE];

    for (size_t i = 0; i < view->work.list.count; i++) {
        /* The profile's edges may leave an op with one run more than others. */
        if (!marker && counts[work[i]->op] >= runs && counts[work[i]->op] <= runs + (runs > 1))
            marker = work[i];
        if (marker && work[i]->op == marker->op && !add_run(steps, work[i]->start))
            return false;
    }
    return true;
}

static bool from_module(struct steps *steps, const struct device_view *view)
{
    size_t count = view->timeline->activities.count;
    const struct work *module = NULL;

    if (!find_busiest(view, &module))
        return false;
    if (!module)
        return true;

    uint64_t *counts = calloc(2 * count, sizeof *counts);
    bool ok = counts && split_runs(steps, view, module, counts, counts + count);

    free(counts);
    return ok;
}

/* The name that takes the most time on a lane; NULL if it is empty. */
static bool find_longest(const struct device_view *view, const struct lane *lane, const char **name)
{
    struct map times = {0};
    double most = -1;
    bool ok = true;

    for (size_t i = 0; ok && i < lane->moments.count; i++) {
        const char *own = timeline_op(view->timeline, &lane->moments.items[i])->name;
        double *time = map_insert(&times, span_from(own), sizeof *time, NULL);

        ok = time != NULL;
        if (ok && (*time += (double)lane->moments.items[i].duration) > most) {
            most = *time;
            *name = own;
        }
    }
    map_free(&times);
    return ok;
}

/* In a TPU's trace the ops do not name their module, but a track lists the modules' runs. */
static bool from_modules_track(struct steps *steps, const struct device_view *view)
{
    struct lane lane = find_lane(view, "XLA Modules");
    struct moments runs = {0};
    const char *module = NULL;
    bool ok = find_longest(view, &lane, &module) && lane_sort(&lane, &runs);

    for (size_t i = 0; ok && i < runs.list.count; i++) {
        if (string_compare(timeline_op(view->timeline, runs.list.items[i])->name, module) == 0)
            ok = add_run(steps, runs.list.items[i]->start);
    }
    VECTOR_FREE(&runs.list);
    return ok;
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left;
    const struct step *b = right;

    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
}

static bool are_in_order(const struct steps *steps)
{
    for (size_t i = 1; i < steps->list.count; i++) {
        if (compare_steps(&steps->list.items[i - 1], &steps->list.items[i]) > 0)
            return false;
    }
    return true;
}

/* An annotation within another is part of that step. */
static void drop_nested(struct steps *steps)
{
    size_t count = 0;

    if (!are_in_order(steps))
        VECTOR_SORT(&steps->list, compare_steps);
    for (size_t i = 0; i < steps->list.count; i++) {
        if (!count || steps->list.items[i].end > steps->list.items[count - 1].end ||
            steps->list.items[i].start >= steps->list.items[count - 1].end)
            steps->list.items[count++] = steps->list.items[i];
    }
    steps->list.count = count;
}

static int compare_to_start(const void *time, const void *step)
{
    return *(const int64_t *)time < ((const struct step *)step)->start ? -1 : 1;
}

/* The last step to begin at that time or before; or NULL. */
static struct step *step_at(const struct steps *steps, int64_t time)
{
    size_t begun = sorted_place(&time, steps->list.items, steps->list.count, sizeof(struct step),
                                compare_to_start);

    return begun ? &steps->list.items[begun - 1] : NULL;
}

/* The same, and quick if it is the guess or the one after. */
static inline struct step *step_near(const struct steps *steps, int64_t time,
                                     const struct step *guess)
{
    struct step *list = steps->list.items;
    size_t first = guess ? (size_t)(guess - list) : 0;

    for (size_t i = first; i < first + 2 && i + 1 < steps->list.count; i++) {
        if (list[i].start <= time && time < list[i + 1].start)
            return &list[i];
    }
    return step_at(steps, time);
}

/* Correlation ids rise, so one below every launch's was given out before the profile began. */
static bool was_launched_earlier(const struct device_view *view, const struct moment *work)
{
    return work->link && view->launches.list.count &&
           work->link < view->launches.list.items[0]->link;
}

/* A device runs behind its host, so work belongs to the step that launched it. */
struct step *steps_owner(const struct steps *steps, const struct device_view *view,
                         const struct moment *work, const struct step *guess)
{
    if (steps->is_by_host && was_launched_earlier(view, work))
        return NULL;

    const struct moment *launch = steps->is_by_host ? view_launch(view, work) : NULL;
    struct step *step = step_near(steps, launch ? launch->start : work->start, guess);

    return step && (!launch || launch->start <= step->end) ? step : NULL;
}

static void assign_work(struct steps *steps, const struct device_view *view)
{
    int64_t busy_until = INT64_MIN;
    struct step *step = NULL;

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct moment *work = view->work.list.items[i];

        step = steps_owner(steps, view, work, step);
        if (step && !step->work.events)
            step->free_at = MIN(MAX(step->start, busy_until), work->start);
        if (step)
            breakdown_add(&step->work, work->start, moment_end(work),
                          view_activity(view, work)->use);
        busy_until = MAX(busy_until, moment_end(work));
    }
}

static void mark_cut(struct step *edge, const struct step *neighbour)
{
    edge->is_cut = edge->work.events * 100 < neighbour->work.events * WHOLE_PCT;
}

/* The first two are annotations. */
static const struct {
    const char *name;
    bool (*find)(struct steps *steps, const struct device_view *view);
} bases[] = {
    {"device_annotation", from_steps_track},
    {"host_annotation", from_host},
    {"module", from_module},
    {"module", from_modules_track},
};

static bool find_by(struct steps *steps, const struct device_view *view, size_t basis_count)
{
    steps->list.count = 0;
    for (size_t i = 0; i < basis_count && !steps->list.count; i++) {
        steps->basis = bases[i].name;
        steps->is_by_host = bases[i].find == from_host;
        if (!bases[i].find(steps, view))
            return false;
    }
    drop_nested(steps);
    return true;
}

bool steps_find_numbered(struct steps *steps, const struct device_view *view, struct error *error)
{
    return find_by(steps, view, 2) || FAIL_MEMORY(error);
}

uint64_t steps_position(const struct steps *steps, const struct device_view *view,
                        const struct moment *work, bool *is_sure)
{
    const struct moment *launch = steps->is_by_host ? view_launch(view, work) : NULL;
    const struct step *first = steps->list.count ? steps->list.items : NULL;
    bool is_earlier = steps->is_by_host && was_launched_earlier(view, work);
    const struct step *step =
        is_earlier ? NULL : step_at(steps, launch ? launch->start : work->start);

    *is_sure = launch || is_earlier || !steps->is_by_host;
    if (!step)
        return first ? 2 * first->number : 0;
    return 2 * step->number + 1 + (launch && launch->start > step->end);
}

bool steps_find(struct steps *steps, const struct device_view *view, struct error *error)
{
    if (!find_by(steps, view, COUNT_OF(bases)))
        return FAIL_MEMORY(error);
    assign_work(steps, view);

    size_t count = steps->list.count;

    if (count > 1) {
        mark_cut(&steps->list.items[0], &steps->list.items[1]);
        mark_cut(&steps->list.items[count - 1], &steps->list.items[count - 2]);
    }
    return true;
}

int64_t step_duration(const struct step *step)
{
    return (step->work.events ? MAX(step->end, step->work.busy.end) : step->end) - step->free_at;
}
