/* Finding where a device's steps begin and end. */
#include "model/steps.h"

/* At least one op in so many runs once for each run of its module. */
#define ONCE_A_RUN_SHARE 10

static void add_step(struct steps *steps, uint64_t number, int64_t start, int64_t end)
{
    VECTOR_PUSH(&steps->list, (struct step){number, start, end, .free_at = start});
}

/* A module's run is a step until the next begins. */
static void add_run(struct steps *steps, int64_t start)
{
    if (steps->list.count)
        steps->list.items[steps->list.count - 1].end = start;
    add_step(steps, steps->list.count, start, start);
}

static void from_steps_track(struct steps *steps, const struct device_view *view)
{
    struct slices slices = view_track(view, TRACK_STEPS);

    for (size_t i = 0; i < slices.list.count; i++) {
        const struct slice *slice = &slices.list.items[i];
        uint64_t number;
        bool has_number = op_step_number(timeline_op(view->timeline, slice), &number);

        add_step(steps, has_number ? number : i, slice->start, slice_end(slice));
    }
}

static int compare_to_thread(const void *thread, const void *mark)
{
    return COMPARE(((const struct track *)thread)->id, ((const struct step_mark *)mark)->track->id);
}

/* Those of a server, or else the others. The marks are in the order of their threads. */
static void from_host(struct steps *steps, const struct recording *recording,
                      const struct host_view *host, bool is_served)
{
    const struct step_mark *marks = recording->step_marks.items;
    size_t count = recording->step_marks.count;

    for (size_t i = 0; i < host->threads.count; i++) {
        const struct track *thread = host->threads.items[i];

        for (size_t j = sorted_place(thread, marks, count, sizeof *marks, compare_to_thread);
             j < count && marks[j].track->id == thread->id; j++) {
            if (count_is_known(marks[j].number) == is_served)
                continue;
            add_step(steps, marks[j].number, marks[j].start, marks[j].end);
            steps->list.items[steps->list.count - 1].serves = is_served ? marks[j].name : NULL;
        }
    }
}

static bool is_same_module(const struct work *a, const struct work *b)
{
    return a->key.module == b->key.module && a->key.program_id == b->key.program_id;
}

/* The time of each module so far, and a slice of the one that has had the most. */
struct module_times {
    struct map by_key;
    uint64_t key[2]; /* the latest, which the next usually shares */
    double *time;
    double most;
    const struct slice *busiest;
};

static void add_time(struct module_times *times, const void *name, uint64_t id,
                     const struct slice *slice)
{
    if (!times->time || times->key[0] != (uintptr_t)name || times->key[1] != id) {
        times->key[0] = (uintptr_t)name;
        times->key[1] = id;
        times->time = map_insert(&times->by_key, SPAN_OF(times->key), sizeof *times->time, NULL);
    }
    *times->time += (double)slice->duration;
    if (!times->busiest || *times->time > times->most) {
        times->most = *times->time;
        times->busiest = slice;
    }
}

/* A row of the module that takes the most time; NULL if no work names one. */
static const struct work *find_busiest(const struct device_view *view)
{
    struct module_times times = {0};

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *slice = view->work.list.items[i];
        const struct work *work = view_activity(view, slice)->work;

        if (work && (work->key.module || work->key.has_program_id))
            add_time(&times, work->key.module, work->key.program_id, slice);
    }
    map_free(&times.by_key);
    return times.busiest ? view_activity(view, times.busiest)->work : NULL;
}

/*
 * A CPU's ops say which run they are of. Elsewhere a run ends where the program changes, which will
 * do if each runs once. A function that is compiled anew is another program with the same name.
 */
static void from_runs(struct steps *steps, const struct device_view *view,
                      const struct work *module, bool is_by_link)
{
    bool is_by_name = module->key.module && view_has_compiled(view);
    const struct work *last = NULL;
    struct map links SCOPED(map_free) = {0};

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *slice = view->work.list.items[i];
        const struct work *work = view_activity(view, slice)->work;
        bool is_new = !last || !is_same_module(work, last);

        if (is_by_name ? work->key.module != module->key.module : !is_same_module(work, module))
            continue;
        if (is_by_link)
            map_insert(&links, SPAN_OF(slice->link), 0, &is_new);
        if (is_new)
            add_run(steps, slice->start);
        last = work;
    }
}

/* If the profile starts within a run, the op that the schedule has first comes after its last. */
static const struct slice *find_opener(const struct device_view *view, const struct work *module,
                                       const struct slice *marker)
{
    const struct slice *opener = marker;
    size_t lowest = view_activity(view, marker)->work->place_in_entry;
    size_t highest = 0;
    bool follows_highest = false;

    for (size_t i = 0; lowest && i < view->work.list.count; i++) {
        const struct work *work = view_activity(view, view->work.list.items[i])->work;

        if (!work->place_in_entry || !is_same_module(work, module))
            continue;
        if (work->place_in_entry > highest) {
            highest = work->place_in_entry;
            follows_highest = false;
        }
        if (work->place_in_entry < lowest) {
            lowest = work->place_in_entry;
            opener = view->work.list.items[i];
            follows_highest = true;
        }
    }
    return follows_highest ? opener : marker;
}

ORDER(compare_counts, uint64_t, COMPARE(*a, *b));

/*
 * Ops outside loops run once for each run of the module, and ops within them more often. So the
 * runs are as many as the events of the rarer ops, and the first such op begins each.
 */
static void from_module(struct steps *steps, const struct device_view *view)
{
    const struct work *module = find_busiest(view);

    if (!module)
        return;
    if (view->device.kind == KIND_CPU && view->work.list.items[0]->link) {
        from_runs(steps, view, module, true);
        return;
    }

    const struct slice *const *work = view->work.list.items;
    struct arena arena SCOPED(arena_free) = {0};
    uint64_t *counts = ARENA_NEW(&arena, uint64_t, view->timeline->activities.count);
    uint64_t *sorted = ARENA_NEW(&arena, uint64_t, view->timeline->activities.count);
    const struct slice *marker = NULL;
    size_t op_count = 0;

    for (size_t i = 0; i < view->work.list.count; i++)
        counts[work[i]->op] += is_same_module(view_activity(view, work[i])->work, module);
    for (size_t i = 0; i < view->timeline->activities.count; i++) {
        if (counts[i])
            sorted[op_count++] = counts[i];
    }
    qsort(sorted, op_count, sizeof *sorted, compare_counts);

    uint64_t runs = sorted[op_count / ONCE_A_RUN_SHARE];

    if (runs == 1 && module->key.module && view_has_compiled(view)) {
        from_runs(steps, view, module, false);
        return;
    }
    for (size_t i = 0; !marker; i++) {
        /* The profile's edges may leave an op with one run more than others. */
        if (counts[work[i]->op] >= runs && counts[work[i]->op] <= runs + (runs > 1))
            marker = work[i];
    }

    const struct slice *opener = find_opener(view, module, marker);

    /* It must be a kernel that a run has once. */
    marker = counts[opener->op] + 1 >= runs && counts[opener->op] <= runs + 1 ? opener : marker;
    for (size_t i = 0; i < view->work.list.count; i++) {
        if (work[i]->op == marker->op)
            add_run(steps, work[i]->start);
    }
}

/* In a TPU's trace the ops do not name their module, but a track lists the modules' runs. */
static void from_modules_track(struct steps *steps, const struct device_view *view)
{
    struct slices slices = view_track(view, TRACK_MODULES);
    const struct slice *runs = slices.list.items;
    struct module_times times = {0};

    for (size_t i = 0; i < slices.list.count; i++)
        add_time(&times, timeline_op(view->timeline, &runs[i])->name, 0, &runs[i]);
    for (size_t i = 0; i < slices.list.count; i++) {
        if (timeline_op(view->timeline, &runs[i])->name ==
            timeline_op(view->timeline, times.busiest)->name)
            add_run(steps, runs[i].start);
    }
    map_free(&times.by_key);
}

ORDER(compare_steps, struct step, RISING(start), FALLING(end), RISING(number));

/* An annotation within another is part of that step. */
static void drop_nested(struct steps *steps)
{
    size_t count = 0;

    VECTOR_SORT(&steps->list, compare_steps);
    for (size_t i = 0; i < steps->list.count; i++) {
        if (!count || steps->list.items[i].end > steps->list.items[count - 1].end ||
            steps->list.items[i].start >= steps->list.items[count - 1].end)
            steps->list.items[count++] = steps->list.items[i];
    }
    steps->list.count = count;
}

void steps_find_on_host(struct steps *steps, const struct recording *recording,
                        const struct host_view *host)
{
    from_host(steps, recording, host, true);
    if (!steps->list.count)
        from_host(steps, recording, host, false);
    drop_nested(steps);
    for (size_t i = 0; i < steps->list.count && steps->list.items[i].serves; i++)
        steps->list.items[i].number = i;
}

void steps_find_bounds(struct steps *steps, const struct device_view *view)
{
    from_steps_track(steps, view);
    steps->basis = "device_annotation";
    if (!steps->list.count) {
        steps_find_on_host(steps, view->recording, view->host);
        steps->basis = "host_annotation";
        steps->is_by_host = steps->list.count > 0;
    }
    steps->are_numbered = steps->list.count && !steps->list.items->serves;
    if (!steps->list.count) {
        from_module(steps, view);
        steps->basis = "module";
    }
    if (!steps->list.count)
        from_modules_track(steps, view);
    drop_nested(steps);
    if (steps->is_by_host)
        dispatches_find(&steps->dispatches, view);
}
