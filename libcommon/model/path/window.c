/* Which devices and steps the graph is of. */
#include "model/path/builder.h"

/* A device with less than this share of the busiest one's events has no say in the window. */
#define MINOR_PCT 10

struct range {
    uint64_t first; /* the numbers of steps */
    uint64_t last;
};

static void add_member(struct path_graph *graph, struct map *by_host,
                       const struct device_view *view)
{
    bool fresh = false;
    size_t *place = map_insert(by_host, SPAN_OF(view->host), sizeof *place, &fresh);

    if (fresh) {
        *place = graph->workers.count;
        VECTOR_PUSH(&graph->workers,
                    (struct worker){.tick_us = view_us(view, 1), .finish = NO_NODE});
    }
    VECTOR_PUSH(&graph->workers.items[*place].members, (struct member){view});
}

/* Beside an accelerator, what XLA runs on the CPU is the host's work. */
static void add_devices(struct path_graph *graph, struct map *by_host)
{
    const struct timeline *timeline = &graph->models->timeline;
    bool has_accelerator = false;

    for (size_t i = 0; i < timeline->devices.count; i++)
        has_accelerator |= device_kind_is_accelerator(timeline->devices.items[i].device.kind);
    for (size_t i = 0; i < timeline->devices.count; i++) {
        const struct device_view *view = &timeline->devices.items[i];

        if (has_accelerator == device_kind_is_accelerator(view->device.kind)) {
            add_member(graph, by_host, view);
            graph->device_count++;
        }
    }
}

/* Whether it is a framework's op. `roles` remembers, by a slice's op. */
static bool is_of_framework(const struct timeline *timeline, enum host_role *roles,
                            const struct slice *slice)
{
    const struct op *op = timeline_op(timeline, slice);

    if (!roles[slice->op])
        roles[slice->op] = op_host_role(op);
    return roles[slice->op] == HOST_DISPATCH ||
           (roles[slice->op] == HOST_RUNTIME && op->framework == FRAMEWORK_TORCH);
}

/* With no device, a view of the host's ops and steps stands for one. It lasts. */
static void add_host(struct path_graph *graph, struct map *by_host, enum host_role *roles,
                     const struct recording *recording, size_t place)
{
    struct timeline *timeline = &graph->models->timeline;
    struct device_view view = {timeline, recording, .device.kind = KIND_HOST};

    for (size_t i = 0; i < recording->tracks.count; i++) {
        const struct track *thread = recording_thread(recording, i);
        const struct slices *slices = &recording->tracks.items[i];

        for (size_t j = 0; thread && j < slices->list.count; j++) {
            const struct slice *slice = &slices->list.items[j];

            if (timeline->activities.items[slice->op].marks_step ||
                is_of_framework(timeline, roles, slice)) {
                view.process = view.process ? view.process : thread->process;
                VECTOR_PUSH(&view.work.list, slice);
            }
        }
    }
    if (!view.process)
        return;
    slice_refs_sort(&view.work);
    view.rank = rank_or_place(view.process, place);
    view.host = timeline_host(timeline, recording, view.process);
    add_member(graph, by_host, memcpy(xcalloc(1, sizeof view), &view, sizeof view));
}

/* From its first steady step to its last, within the range. */
static void choose_steps(struct member *member, struct range range)
{
    const struct steps *steps = view_steps(member->view);

    member->step_count = 0;
    for (size_t i = 0; i < steps->list.count; i++) {
        const struct step *step = &steps->list.items[i];

        if (!step_is_steady(step) || step->number < range.first || step->number > range.last)
            continue;
        member->steps = member->step_count ? member->steps : step;
        member->step_count = (size_t)(step - member->steps) + 1;
    }
}

static bool has_say(const struct member *member, const struct member *leader)
{
    const struct steps *own = view_steps(member->view);
    const struct steps *leaders = view_steps(leader->view);

    return member->step_count &&
           100 * member->view->work.list.count >= MINOR_PCT * leader->view->work.list.count &&
           ((own->are_numbered && leaders->are_numbered) || own->list.count == leaders->list.count);
}

ORDER(compare_members, struct member, FALLING(view->work.list.count), RISING(view));

/* Every device keeps the steps that are steady on all, if there are any. */
static const struct member *agree_on_steps(struct path_graph *graph)
{
    struct worker *workers = graph->workers.items;
    struct range range = {0, UINT64_MAX};
    const struct member *leader = NULL;

    for (struct worker *worker = workers; worker < workers + graph->workers.count; worker++) {
        VECTOR_SORT(&worker->members, compare_members);
        for (size_t i = 0; i < worker->members.count; i++)
            choose_steps(&worker->members.items[i], range);
        if (!leader || worker->members.items->view->work.list.count > leader->view->work.list.count)
            leader = worker->members.items;
    }
    if (!leader)
        return NULL;
    for (struct worker *worker = workers; worker < workers + graph->workers.count; worker++) {
        for (const struct member *member = worker->members.items;
             member < VECTOR_END(&worker->members); member++) {
            if (has_say(member, leader))
                range =
                    (struct range){MAX(range.first, member->steps->number),
                                   MIN(range.last, member->steps[member->step_count - 1].number)};
        }
    }
    for (struct worker *worker = workers;
         range.first <= range.last && worker < workers + graph->workers.count; worker++) {
        for (size_t i = 0; i < worker->members.count; i++) {
            struct member *member = &worker->members.items[i];

            choose_steps(member, range);
            if (!member->step_count && !i)
                choose_steps(member, (struct range){0, UINT64_MAX});
        }
    }
    return leader;
}

static void span_steps(struct worker *worker)
{
    const struct member *leader = worker->members.items;

    worker->start = worker->end = INT64_MIN;
    for (size_t i = 0; i < worker->members.count; i++) {
        const struct member *member = &worker->members.items[i];

        if (has_say(member, leader) && member->step_count == leader->step_count) {
            worker->start = MAX(worker->start, member->steps->from);
            worker->end = MAX(worker->end, member->steps[member->step_count - 1].to);
        }
    }
    for (const struct step *step = leader->steps + 1; step < leader->steps + leader->step_count;
         step++) {
        if (step->from > step[-1].to)
            VECTOR_PUSH(&worker->pauses, (struct pause){worker_time(worker, step[-1].to),
                                                        worker_time(worker, step->from)});
    }
}

static void include(struct worker *worker, const struct slice *slice)
{
    worker->start = MIN(worker->start, slice->start);
    worker->end = MAX(worker->end, slice_end(slice));
}

/* From the first op or work to the last, which leaves out the profiler's own start and stop. */
static void span_all(struct worker *worker, enum host_role *roles)
{
    const struct device_view *leader = worker->members.items->view;

    worker->pauses.count = 0;
    worker->start = INT64_MAX;
    worker->end = INT64_MIN;
    for (size_t i = 0; i < worker->members.count; i++) {
        const struct slice_refs *work = &worker->members.items[i].view->work;

        for (size_t j = 0; j < work->list.count; j++)
            include(worker, work->list.items[j]);
    }
    for (size_t i = 0; i < leader->host->threads.count; i++) {
        const struct slices *slices = view_thread(leader, i);

        for (size_t j = 0; j < slices->list.count; j++) {
            if (is_of_framework(leader->timeline, roles, &slices->list.items[j]))
                include(worker, &slices->list.items[j]);
        }
    }
    for (size_t i = 0; i < leader->absences.count; i++) {
        const struct absence *absence = &leader->absences.items[i];

        if (absence->kind == ABSENCE_PAUSE && absence->start >= worker->start)
            VECTOR_PUSH(&worker->pauses, (struct pause){worker_time(worker, absence->start),
                                                        worker_time(worker, absence->end)});
    }
}

void window_find(struct path_graph *graph)
{
    const struct timeline *timeline = &graph->models->timeline;
    struct arena arena SCOPED(arena_free) = {0};
    enum host_role *roles = ARENA_NEW(&arena, enum host_role, timeline->activities.count);
    struct map by_host SCOPED(map_free) = {0};

    add_devices(graph, &by_host);
    for (size_t i = 0; !graph->device_count && i < timeline->store.recordings.count; i++)
        add_host(graph, &by_host, roles, &timeline->store.recordings.items[i], i);
    if (!graph->workers.count)
        return;

    const struct member *leader = agree_on_steps(graph);

    for (size_t i = 0; i < graph->workers.count; i++) {
        struct worker *worker = &graph->workers.items[i];

        if (worker->members.items->step_count)
            span_steps(worker);
        /* Steps that take no time are none. */
        for (size_t j = 0; worker->end <= worker->start && j < worker->members.count; j++)
            worker->members.items[j].step_count = 0;
        if (!worker->members.items->step_count)
            span_all(worker, roles);
    }
    for (const struct step *step = view_steps(leader->view)->list.items;
         leader->step_count && step < leader->steps; step++)
        graph->warm_up_count += step->is_warm_up || step_is_steady(step);
}
