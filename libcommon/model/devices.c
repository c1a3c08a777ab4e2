/* Walking a timeline device by device. */
#include "model/timeline.h"

static int compare_times(const void *left, const void *right)
{
    const struct moment *a = *(const struct moment *const *)left;
    const struct moment *b = *(const struct moment *const *)right;

    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->duration != b->duration ? COMPARE(b->duration, a->duration) : COMPARE(a->op, b->op);
}

static int compare_in_lane(const void *left, const void *right)
{
    const struct moment *a = *(const struct moment *const *)left;
    const struct moment *b = *(const struct moment *const *)right;

    return a->start == b->start && a->duration == b->duration ? COMPARE(a, b)
                                                              : compare_times(left, right);
}

static int compare_links(const void *left, const void *right)
{
    const struct moment *a = *(const struct moment *const *)left;
    const struct moment *b = *(const struct moment *const *)right;

    return a->link != b->link ? COMPARE(a->link, b->link) : compare_times(left, right);
}

/* They are usually in order already, and sorting takes memory. */
static void sort_by(struct moments *moments, int (*compare)(const void *, const void *))
{
    size_t i = 1;

    while (i < moments->list.count &&
           compare(&moments->list.items[i - 1], &moments->list.items[i]) <= 0)
        i++;
    if (i < moments->list.count)
        VECTOR_SORT(&moments->list, compare);
}

void moments_sort(struct moments *moments)
{
    sort_by(moments, compare_times);
}

bool lane_sort(const struct lane *lane, struct moments *sorted)
{
    sorted->list.count = 0;
    for (size_t i = 0; i < lane->moments.count; i++) {
        if (!VECTOR_PUSH(&sorted->list, &lane->moments.items[i]))
            return false;
    }
    sort_by(sorted, compare_in_lane);
    return true;
}

static int compare_to_link(const void *link, const void *launch)
{
    return COMPARE(*(const uint32_t *)link, (*(const struct moment *const *)launch)->link);
}

size_t view_launch_place(const struct device_view *view, const struct moment *work)
{
    const struct moment *const *launches = view->launches.list.items;
    size_t count = view->launches.list.count;
    size_t place =
        sorted_place(&work->link, launches, count, sizeof(const struct moment *), compare_to_link);

    return place < count && launches[place]->link == work->link ? place : count;
}

const struct moment *view_launch(const struct device_view *view, const struct moment *work)
{
    size_t place = view_launch_place(view, work);

    return place < view->launches.list.count ? view->launches.list.items[place] : NULL;
}

bool view_has_thread(const struct device_view *view, const struct track *thread)
{
    return thread && processes_share_rank(view->process, thread->process);
}

struct place {
    const struct process *process;
    struct device device;
};

struct walk {
    struct device_view view;
    VECTOR(struct place) places;
    uint64_t next_rank[KIND_COUNT];
};

static bool is_at(const struct place *place, const struct track *track, struct device device)
{
    return place->process == track->process && place->device.ordinal == device.ordinal;
}

static bool note_place(struct walk *walk, const struct track *track, struct device device)
{
    for (size_t i = walk->places.count; i--;) {
        if (is_at(&walk->places.items[i], track, device))
            return true;
    }
    return VECTOR_PUSH(&walk->places, ((struct place){track->process, device}));
}

/* Finds the source's devices. */
static bool survey(struct walk *walk)
{
    struct device_view *view = &walk->view;
    const struct recording *recording = view->recording;

    walk->places.count = 0;
    for (size_t i = 0; i < recording->lanes.count; i++) {
        const struct lane *lane = &recording->lanes.items[i];
        const struct track *track = recording->source->tracks.items[i];

        for (size_t j = 0; j < lane->moments.count; j++) {
            const struct moment *moment = &lane->moments.items[j];
            const struct activity *work = timeline_work(view->timeline, recording, track, moment);

            if (work &&
                !note_place(walk, track, detect_device(&recording->detection, track, work->op)))
                return false;
        }
    }
    return true;
}

/* Each rank of a merged trace numbers its launches for itself. */
static bool gather_launches(struct device_view *view)
{
    const struct recording *recording = view->recording;

    view->launches.list.count = 0;
    for (size_t i = 0; i < recording->lanes.count; i++) {
        const struct lane *lane = &recording->lanes.items[i];
        const struct track *thread = recording_thread(recording, i);
        size_t count = view_has_thread(view, thread) ? lane->moments.count : 0;

        for (size_t j = 0; j < count; j++) {
            const struct moment *moment = &lane->moments.items[j];

            if (moment->link && !timeline_work(view->timeline, recording, thread, moment) &&
                !VECTOR_PUSH(&view->launches.list, moment))
                return false;
        }
    }
    sort_by(&view->launches, compare_links);
    return true;
}

static bool gather_lane(struct device_view *view, const struct place *place, size_t index)
{
    const struct recording *recording = view->recording;
    const struct lane *lane = &recording->lanes.items[index];
    const struct track *track = recording->source->tracks.items[index];
    const struct moment *last = NULL;

    for (size_t i = 0; i < lane->moments.count && track->process == place->process; i++) {
        const struct moment *moment = &lane->moments.items[i];
        const struct activity *work = timeline_work(view->timeline, recording, track, moment);

        if (!work || !is_at(place, track, detect_device(&recording->detection, track, work->op)))
            continue;
        if (!VECTOR_PUSH(&view->work.list, moment))
            return false;
        view->overruns += last && place->device.kind == KIND_GPU &&
                          moment->start < moment_end(last) && last->start < moment_end(moment);
        last = moment;
    }
    return true;
}

static bool gather(struct walk *walk, const struct place *place)
{
    struct device_view *view = &walk->view;
    uint64_t default_rank = walk->next_rank[place->device.kind]++;
    bool has_launches = view->process && view->process->source == place->process->source &&
                        processes_share_rank(view->process, place->process);

    view->process = place->process;
    view->device = place->device;
    view->work.list.count = view->overruns = 0;
    if (!detect_rank(place->process, &view->rank))
        view->rank = default_rank;
    for (size_t i = 0; i < view->recording->lanes.count; i++) {
        if (!gather_lane(view, place, i))
            return false;
    }
    moments_sort(&view->work);
    return has_launches || gather_launches(view);
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;

    if (a->device.kind != b->device.kind)
        return COMPARE(b->device.kind, a->device.kind);
    if (a->device.ordinal != b->device.ordinal)
        return COMPARE(a->device.ordinal, b->device.ordinal);
    return COMPARE(a->process->id, b->process->id);
}

bool timeline_each_device(struct timeline *timeline, device_visitor *visit, void *context,
                          struct error *error)
{
    struct walk walk = {.view.timeline = timeline};
    bool ok = true;

    for (size_t i = 0; ok && i < timeline->recordings.count; i++) {
        walk.view.recording = &timeline->recordings.items[i];
        ok = survey(&walk) || FAIL_MEMORY(error);
        VECTOR_SORT(&walk.places, compare_places);
        for (size_t j = 0; ok && j < walk.places.count; j++)
            ok = (gather(&walk, &walk.places.items[j]) || FAIL_MEMORY(error)) &&
                 visit(context, &walk.view, error);
    }
    VECTOR_FREE(&walk.places);
    VECTOR_FREE(&walk.view.work.list);
    VECTOR_FREE(&walk.view.launches.list);
    return ok;
}
