/* Finding each device's work. */
#include "model/timeline.h"

struct slices view_track(const struct device_view *view, enum track_kind kind)
{
    const struct recording *recording = view->recording;

    for (const struct track *track = view->process->tracks; track; track = track->next) {
        if (track->id < recording->tracks.count && track_named_kind(track) == kind)
            return recording->tracks.items[track->id];
    }
    return (struct slices){0};
}

struct place {
    const struct process *process;
    struct device device;
};

struct walk {
    struct timeline *timeline;
    const struct recording *recording;
    VECTOR(struct place) places;
    uint64_t next_rank[KIND_COUNT];
};

static bool is_at(const struct place *place, const struct track *track, struct device device)
{
    return place->process == track->process && place->device.ordinal == device.ordinal;
}

static void note_place(struct walk *walk, const struct track *track, struct device device)
{
    for (size_t i = walk->places.count; i--;) {
        if (is_at(&walk->places.items[i], track, device))
            return;
    }
    VECTOR_PUSH(&walk->places, (struct place){track->process, device});
}

static void survey_thread(struct walk *walk, const struct track *thread,
                          const struct slices *slices)
{
    for (size_t i = 0; i < slices->list.count; i++) {
        const struct activity *work =
            timeline_work(walk->timeline, walk->recording, thread, &slices->list.items[i]);

        if (work)
            note_place(walk, thread, detect_device(&walk->recording->detection, thread, work->op));
    }
}

/* Finds the source's devices: each accelerator, and each CPU that an op names. */
static void survey(struct walk *walk)
{
    const struct recording *recording = walk->recording;

    walk->places.count = 0;
    for (size_t i = 0; i < recording->detection.processes.count; i++) {
        const struct detected_process *detected = &recording->detection.processes.items[i];
        struct place place = {recording->source->processes.items[i],
                              {detected->kind, detected->ordinal}};

        if (device_kind_is_accelerator(detected->kind))
            VECTOR_PUSH(&walk->places, place);
    }
    for (size_t i = 0; i < recording->tracks.count; i++) {
        const struct track *thread = recording_thread(recording, i);

        if (thread)
            survey_thread(walk, thread, &recording->tracks.items[i]);
    }
}

HOT static void gather_track(struct device_view *view, bool *is_sorted, const struct place *place,
                             const struct track *track)
{
    const struct recording *recording = view->recording;
    const struct slices *slices = &recording->tracks.items[track->id];
    size_t count = view->work.list.count;
    const struct slice *last = NULL;
    bool rises = !count;
    uint64_t overruns = 0;

    VECTOR_RESERVE(&view->work.list, count + slices->list.count);
    for (size_t i = 0; i < slices->list.count; i++) {
        const struct slice *slice = &slices->list.items[i];
        const struct activity *work = timeline_work(view->timeline, recording, track, slice);

        if (!work || (place->device.kind == KIND_CPU &&
                      !is_at(place, track, detect_device(&recording->detection, track, work->op))))
            continue;
        view->work.list.items[count++] = slice;
        rises &= !last || last->start < slice->start;
        overruns += last && slice->start < slice_end(last) && last->start < slice_end(slice);
        last = slice;
    }
    view->work.list.count = count;
    view->overruns += place->device.kind == KIND_GPU ? overruns : 0;
    *is_sorted &= rises || !last;
}

static void add_device(struct walk *walk, const struct place *place)
{
    struct timeline *timeline = walk->timeline;
    struct device_view view = {timeline, walk->recording, place->process, place->device};
    bool is_sorted = true;

    for (const struct track *track = place->process->tracks; track; track = track->next) {
        if (track->id < walk->recording->tracks.count)
            gather_track(&view, &is_sorted, place, track);
    }
    if (!view.work.list.count) {
        vector_free(&view.work.list);
        return;
    }
    if (!is_sorted)
        slice_refs_sort(&view.work);
    view.rank = rank_or_place(place->process, walk->next_rank[place->device.kind]++);
    view.host = timeline_host(timeline, walk->recording, place->process);
    absences_find(&view);
    VECTOR_PUSH(&timeline->devices, view);
}

ORDER(compare_places, struct place, FALLING(device.kind), RISING(device.ordinal),
      RISING(process->id));

ORDER(compare_marks, struct step_mark, RISING(track->id), RISING(start), RISING(number));

void timeline_find_devices(struct timeline *timeline)
{
    struct walk walk = {timeline};

    for (size_t i = 0; i < timeline->store.recordings.count; i++) {
        walk.recording = &timeline->store.recordings.items[i];
        survey(&walk);
        VECTOR_SORT(&timeline->store.recordings.items[i].step_marks, compare_marks);
        VECTOR_SORT(&walk.places, compare_places);
        for (size_t j = 0; j < walk.places.count; j++)
            add_device(&walk, &walk.places.items[j]);
    }
    vector_free(&walk.places);
}
