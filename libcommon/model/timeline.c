#include "model/timeline.h"

#include "model/describe.h"
#include "model/steps.h"

/* `op` has the event's own name. */
RARE static void mark_step(struct store *store, const struct event *event, const struct op *op)
{
    struct step_mark mark = {event->track, event->start, event->start + event->duration,
                             .name = op->name};

    if (event_step_number(event, &mark.number))
        VECTOR_PUSH(&store->current.step_marks, mark);
}

HOT bool timeline_add(struct timeline *timeline, const struct event *event, struct error *error)
{
    struct store *store = &timeline->store;
    const struct slice *slice = store_add(store, event, error);

    if (!slice)
        return false;
    if (slice->op == timeline->activities.count) {
        const struct op *op = store->ops.items[slice->op];

        VECTOR_PUSH(&timeline->activities,
                    (struct activity){op, .marks_step = op_may_mark_step(op)});
    }

    const struct activity *activity = &timeline->activities.items[slice->op];

    if (activity->marks_step)
        mark_step(store, event, activity->op);
    return true;
}

uint32_t timeline_add_op(struct timeline *timeline, const struct op *op)
{
    VECTOR_PUSH(&timeline->activities, (struct activity){op});
    return store_add_op(&timeline->store, op) - 1;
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

void activity_resolve(struct activity *activity, const struct timeline *timeline,
                      const struct source *source)
{
    activity->known_for = source;
    activity->work = work_find(timeline->work, source, activity->op);
    if (!activity->work)
        return;

    const struct call *call = activity->work->key.call;
    enum category own =
        call && call->is_op ? classify_kernel(activity->op) : activity->work->category;

    /* Collectives, and what the driver copies or sets, stay that whichever op asks for them. */
    bool is_of_op = call && call->described.category && own != CATEGORY_COMMUNICATION &&
                    own != CATEGORY_MEMSET && !op_is_transfer(activity->op);

    activity->own_category = classifier_apply(&timeline->classifier, activity->op, own);
    activity->category = is_of_op ? classifier_apply(&timeline->classifier, activity->op,
                                                     call_category(call, activity->op))
                                  : activity->own_category;
    activity->use = use_of(activity);
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->devices.count; i++) {
        struct device_view *view = &timeline->devices.items[i];

        vector_free(&view->work.list);
        vector_free(&view->absences);
        if (view->steps) {
            vector_free(&view->steps->list);
            vector_free(&view->steps->dispatches.list);
        }
        free(view->steps);
    }
    for (size_t i = 0; i < timeline->hosts.values.count; i++) {
        struct host_view *host = timeline->hosts.values.items[i];

        vector_free(&host->threads);
        vector_free(&host->launches.list);
        vector_free(&host->chores.list);
    }
    map_free(&timeline->hosts);
    vector_free(&timeline->threads);
    vector_free(&timeline->devices);
    vector_free(&timeline->activities);
    store_free(&timeline->store);
}
