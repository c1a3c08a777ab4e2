#include "model/timeline.h"

#include "base/text.h"
#include "model/resolve.h"
#include "model/steps.h"
#include "stream/event.h"

/* A correlation id below this is its own link, less one. Larger ones are numbered from here. */
#define FIRST_LARGE_LINK ((uint32_t)1 << 31)

static bool add_activity(struct timeline *timeline, const struct op *op, uint32_t *place)
{
    struct activity activity = {.op = op, .marks_step = op_may_mark_step(op)};

    *place = (uint32_t)timeline->activities.count + 1;
    return *place && VECTOR_PUSH(&timeline->activities, activity);
}

/* An event that has a name of its own gets an op with that name. Returns 0 if memory runs out. */
static uint32_t find_own_name(struct timeline *timeline, const struct event *event)
{
    struct named {
        struct op op;
        uint32_t place;
    } *named = map_insert(&timeline->own_names, event_name(event), sizeof *named, NULL);

    if (named && !named->place) {
        named->op = *event->op;
        named->op.name = map_key(named).data;
        if (!add_activity(timeline, &named->op, &named->place))
            return 0;
    }
    return named ? named->place : 0;
}

static uint32_t find_op(struct timeline *timeline, const struct event *event)
{
    if (event->op->is_nameless)
        return find_own_name(timeline, event);
    if (!VECTOR_EXTEND(&timeline->by_op_index, event->op->index + 1))
        return 0;

    uint32_t *place = &timeline->by_op_index.items[event->op->index];

    return *place || add_activity(timeline, event->op, place) ? *place : 0;
}

static bool find_link(struct timeline *timeline, const struct event *event, uint32_t *link)
{
    *link = event->has_correlation_id ? (uint32_t)event->correlation_id + 1 : 0;
    if (event->correlation_id < FIRST_LARGE_LINK - 1)
        return true;

    uint32_t *known =
        map_insert(&timeline->large_links, SPAN_OF(event->correlation_id), sizeof *known, NULL);

    if (known && !*known)
        *known = FIRST_LARGE_LINK + (uint32_t)timeline->large_links.values.count;
    *link = known ? *known : 0;
    return known != NULL;
}

static struct recording *find_recording(struct timeline *timeline, const struct source *source)
{
    if (!VECTOR_EXTEND(&timeline->recordings, source->index + 1))
        return NULL;
    timeline->recordings.items[source->index].source = source;
    return &timeline->recordings.items[source->index];
}

bool timeline_add(struct timeline *timeline, const struct event *event, struct error *error)
{
    struct recording *recording = find_recording(timeline, event->track->process->source);
    struct moment moment = {event->start, event->duration};
    struct step_mark mark = {event->track, event->start, event->start + event->duration};

    if (!event->has_start || event->op->kind & OP_MARK)
        return true;
    /* Two moments' times must be safe to subtract. */
    if (event->start < INT64_MIN / 2 || mark.end > INT64_MAX / 2)
        return FAIL(error, "an event lies too far from its file's origin to be placed in time; "
                           "leave it out with event-filter --from and --to");

    uint32_t place = find_op(timeline, event);

    moment.op = place - 1;
    if (!recording || !place || !find_link(timeline, event, &moment.link) ||
        !VECTOR_EXTEND(&recording->lanes, event->track->id + 1) ||
        !VECTOR_PUSH(&recording->lanes.items[event->track->id].moments, moment))
        return FAIL_MEMORY(error);
    if (timeline->activities.items[moment.op].marks_step &&
        event_step_number(event, &mark.number) && !VECTOR_PUSH(&recording->step_marks, mark))
        return FAIL_MEMORY(error);
    return work_add_event(&timeline->work, event, error);
}

bool timeline_end_source(struct timeline *timeline, const struct source *source,
                         struct error *error)
{
    struct recording *recording = find_recording(timeline, source);

    map_free(&timeline->large_links);
    return (recording || FAIL_MEMORY(error)) && detect(&recording->detection, source, error) &&
           work_end_source(&timeline->work, source, error);
}

static int compare_recordings(const void *left, const void *right)
{
    const struct source *a = ((const struct recording *)left)->source;
    const struct source *b = ((const struct recording *)right)->source;
    int order = string_compare_naturally(a->host, b->host);

    return order ? order : COMPARE(a->index, b->index);
}

void timeline_order(struct timeline *timeline)
{
    VECTOR_SORT(&timeline->recordings, compare_recordings);
}

bool timeline_resolve(struct timeline *timeline, const struct profile *profile, struct error *error)
{
    timeline_order(timeline);
    return work_resolve(&timeline->work, profile, &(struct resolve_hooks){0}, error);
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->recordings.count; i++) {
        struct recording *recording = &timeline->recordings.items[i];

        for (size_t j = 0; j < recording->lanes.count; j++)
            VECTOR_FREE(&recording->lanes.items[j].moments);
        VECTOR_FREE(&recording->lanes);
        VECTOR_FREE(&recording->step_marks);
        detection_free(&recording->detection);
    }
    work_table_free(&timeline->work);
    VECTOR_FREE(&timeline->recordings);
    VECTOR_FREE(&timeline->activities);
    VECTOR_FREE(&timeline->by_op_index);
    map_free(&timeline->own_names);
    map_free(&timeline->large_links);
}

/* A kernel that computes a copy, such as a change of layout, is compute. */
static enum use use_of(const struct activity *activity)
{
    const struct work *work = activity->work;

    if (strcmp(activity->category, category_name(CATEGORY_COMMUNICATION)) == 0)
        return USE_COMMUNICATION;
    if (work->device_kind == KIND_TPU)
        return work->is_async && work->category == CATEGORY_COPY ? USE_COPY : USE_COMPUTE;
    return work->device_kind == KIND_GPU && op_is_transfer(activity->op) ? USE_COPY : USE_COMPUTE;
}

const struct activity *timeline_work(struct timeline *timeline, const struct recording *recording,
                                     const struct track *track, const struct moment *moment)
{
    struct activity *activity = &timeline->activities.items[moment->op];

    if (!detect_is_work(&recording->detection, track, activity->op))
        return NULL;
    if (activity->known_for != recording->source) {
        activity->known_for = recording->source;
        activity->work = work_find(&timeline->work, recording->source, activity->op);
        if (activity->work) {
            activity->category =
                classifier_apply(timeline->classifier, activity->op, activity->work->category);
            activity->use = use_of(activity);
        }
    }
    return activity->work ? activity : NULL;
}

const struct track *recording_thread(const struct recording *recording, size_t lane)
{
    const struct track *track = recording->source->tracks.items[lane];

    return track && recording->detection.tracks.items[lane].role == ROLE_THREAD ? track : NULL;
}
