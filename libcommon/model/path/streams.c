/* The nodes of a worker's devices: a lane for each stream, and on a CPU one for each use. */
#include "dialect/copies.h"
#include "model/collectives/collectives.h"
#include "model/columns.h"
#include "model/path/builder.h"

/* A smaller copy takes no longer than one of a single number. */
#define BULKY_BYTES (64 * KIB)
#define BULKY_US 50

/* Of a slice's op, on the current device. */
struct work_facts {
    const struct device_view *view; /* that the rest holds for */
    const struct row *row;
    double speed_up;
    double pace;
    uint32_t subject;
    uint32_t excess_subject;
    struct transfer transfer;
    bool crosses_link; /* between the host and the device */
};

struct stream {
    struct builder *builder;
    const struct member *member;
    struct dispatches runs;
    size_t first_run; /* among the requests */

    const struct track *track;
    bool is_open;
    size_t attendance; /* the next, unless the lane is out of order */
};

static bool crosses_link(const struct activity *activity, struct transfer transfer)
{
    if (activity->work->device_kind == KIND_TPU)
        return activity->work->touches_host;
    return activity->use == USE_COPY &&
           (transfer.direction == DIRECTION_H2D || transfer.direction == DIRECTION_D2H);
}

static struct subject subject_of(struct builder *builder, const struct activity *activity)
{
    const struct work *work = activity->work;
    const struct call_site *site = activity->op->site;
    const char *name =
        work_is_of_op(work) && !(site && activity->use != USE_COMPUTE)
            ? work->key.name
            : short_name_of(&builder->graph->models->short_names, activity->op->name);

    return (struct subject){graph_intern(builder->graph, span_from(name)),
                            site ? (struct origin){site->scope, site->source, site->function}
                                 : (struct origin){work->scope, work->source},
                            work, activity->op,
                            .cause = activity->use == USE_COMMUNICATION ? CAUSE_COMMUNICATION
                                                                        : CAUSE_COMPUTE};
}

RARE static void learn(const struct stream *stream, struct work_facts *facts,
                       const struct activity *activity, const struct row *row, double speed_up)
{
    struct path_graph *graph = stream->builder->graph;
    struct subject subject = subject_of(stream->builder, activity);
    const double *pace = map_find(&stream->member->paces, SPAN_OF(activity->work->key.name));

    *facts = (struct work_facts){stream->member->view, row, speed_up,
                                 pace && activity->use == USE_COMPUTE ? *pace : 1};
    if (activity->use == USE_COPY)
        facts->transfer = transfer_of_op(activity->op, activity->op->kind & OP_MEMSET);
    facts->crosses_link = crosses_link(activity, facts->transfer);
    subject.cause = facts->crosses_link ? CAUSE_TRANSFER : subject.cause;
    subject.row = row;
    subject.speed_up = speed_up;
    facts->subject = graph_find_subject(graph, &subject);
    subject.cause = CAUSE_STRAGGLER;
    subject.laggard = stream->member->view;
    if (facts->pace < 1)
        facts->excess_subject = graph_find_subject(graph, &subject);
}

static uint32_t find_request(const struct stream *stream, const struct slice *slice)
{
    const struct device_view *view = stream->member->view;

    if (stream->runs.list.count) {
        const struct dispatch *run = dispatches_find_run(&stream->runs, view, slice);

        return run ? (uint32_t)(stream->first_run + (size_t)(run - stream->runs.list.items))
                   : NO_REQUEST;
    }

    size_t place = host_launch_place(view->host, slice);

    return place < view->host->launches.list.count ? (uint32_t)place : NO_REQUEST;
}

RARE static void describe_copy(const struct stream *stream, struct request *request,
                               const struct slice *slice, struct transfer transfer)
{
    struct event event = store_event(&stream->builder->timeline->store, slice);

    transfer_read(&transfer, &event);
    request->is_pageable |= transfer.memory == MEMORY_PAGEABLE;
    request->is_bulky |= count_is_known(transfer.bytes)
                             ? transfer.bytes >= BULKY_BYTES
                             : view_us(stream->member->view, slice->duration) >= BULKY_US;
    if (transfer.direction == DIRECTION_H2D)
        request->upload_kib =
            1 +
            (count_is_known(transfer.bytes) ? (uint32_t)MIN(transfer.bytes / KIB, INT32_MAX) : 0);
}

static void answer(struct stream *stream, struct request *request, const struct slice *slice,
                   const struct work_facts *facts)
{
    const struct worker *worker = stream->builder->worker;
    double start = worker_time(worker, slice->start);
    const struct path_graph *graph = stream->builder->graph;
    uint32_t node = (uint32_t)graph->nodes.count - 1;
    bool is_copy = facts->crosses_link && !stream->runs.list.count;

    request->work_start = request->is_used ? MIN(request->work_start, start) : start;
    request->own_start = request->work_start;
    if (!request->is_used || graph->nodes.items[node].end > graph->nodes.items[request->last].end)
        request->last = node;
    request->is_used = true;
    request->has_kernel |= !is_copy;
    if (is_copy)
        describe_copy(stream, request, slice, facts->transfer);
}

static int compare_to_attendance(const void *start, const void *attendance)
{
    return COMPARE(*(const int64_t *)start, ((const struct attendance *)attendance)->slice->start);
}

/* All zeros unless it completes a collective. */
static struct attendance find_attendance(struct stream *stream, const struct slice *slice)
{
    const struct rank *rank = stream->member->rank;
    size_t count = rank ? rank->attendances.count : 0;
    size_t place = stream->attendance;

    if (!count)
        return (struct attendance){0};
    if (place >= count || rank->attendances.items[place].slice != slice)
        place = sorted_place(&slice->start, rank->attendances.items, count,
                             sizeof(struct attendance), compare_to_attendance);
    for (; place < count && rank->attendances.items[place].slice->start == slice->start; place++) {
        if (rank->attendances.items[place].slice == slice) {
            stream->attendance = place + 1;
            return rank->attendances.items[place];
        }
    }
    return (struct attendance){0};
}

static uint32_t add_node(struct builder *builder, double start, double end, uint32_t subject,
                         uint32_t request)
{
    VECTOR_PUSH(&builder->request_of, request);
    return graph_add_node(builder->graph, start, end, subject);
}

RARE static void open_stream(struct stream *stream, enum use use)
{
    const char *name = stream->track
                           ? graph_track_name(stream->builder->graph, stream->track, "stream")
                       : use == USE_COMPUTE ? "ops"
                                            : "collectives";

    graph_open_lane(stream->builder, stream->member->view, name, false);
    VECTOR_PUSH(&stream->builder->request_of, NO_REQUEST);
    VECTOR_PUSH(&stream->builder->tracks, stream->track);
    stream->is_open = true;
}

/* On a CPU, any thread may have run it. */
static const struct track *track_of(const struct stream *stream, const struct slice *slice)
{
    const struct recording *recording = stream->member->view->recording;

    for (size_t i = 0; !stream->track && i < recording->tracks.count; i++) {
        const struct slices *slices = &recording->tracks.items[i];

        if ((uintptr_t)slice - (uintptr_t)slices->list.items < slices->list.count * sizeof *slice)
            return recording->source->tracks.items[i];
    }
    return stream->track;
}

/* Work that overlaps what is before it in its lane has only the time that it adds. */
HOT static void add_work(struct stream *stream, const struct slice *slice,
                         const struct activity *activity)
{
    struct builder *builder = stream->builder;
    struct path_graph *graph = builder->graph;
    struct work_facts *facts = &builder->works.items[slice->op];
    double now = stream->is_open ? graph->nodes.items[graph->nodes.count - 1].end : 0;
    double start = MAX(worker_time(builder->worker, slice->start), now);
    double end = worker_time(builder->worker, slice_end(slice));

    if (end < start || slice->start > builder->worker->end)
        return;

    double speed_up =
        graph->rule ? graph->rule(graph->context, stream->member->view, track_of(stream, slice),
                                  slice, activity->work, activity->work->key.name)
                    : 1;
    uint32_t request = find_request(stream, slice);
    struct attendance attendance = activity->use == USE_COMMUNICATION
                                       ? find_attendance(stream, slice)
                                       : (struct attendance){0};
    uint64_t call = attendance.call;

    if (facts->view != stream->member->view || facts->row != attendance.row ||
        facts->speed_up != speed_up)
        learn(stream, facts, activity, attendance.row, speed_up);
    if (!stream->is_open)
        open_stream(stream, activity->use);

    /* A collective is its arrival and its transfer; a straggler's work, the usual and the rest. */
    double middle = call ? start : facts->pace < 1 ? start + (end - start) * facts->pace : end;
    uint32_t first = add_node(builder, start, middle, facts->subject, request);

    if (call || facts->pace < 1)
        add_node(builder, middle, end, call ? facts->subject : facts->excess_subject, SAME_WORK);
    if (request != NO_REQUEST)
        answer(stream, &builder->requests.items[request], slice, facts);
    if (call)
        VECTOR_PUSH(
            &builder->arrivals,
            (struct arrival){call, first, (uint32_t)(builder->worker - graph->workers.items)});
}

static void add_track(struct stream *stream, const struct track *track)
{
    const struct device_view *view = stream->member->view;
    const struct slices *slices = &view->recording->tracks.items[track->id];

    stream->track = track;
    stream->is_open = false;
    for (size_t i = 0; i < slices->list.count; i++) {
        const struct slice *slice = &slices->list.items[i];
        const struct activity *activity =
            timeline_work(view->timeline, view->recording, track, slice);

        if (activity)
            add_work(stream, slice, activity);
    }
}

ORDER_POINTERS(compare_tracks, struct track, value_compare(&a->tid, &b->tid), RISING(id));

/* In an order that the file's does not change, since it settles ties. */
static void add_tracks(struct stream *stream)
{
    const struct device_view *view = stream->member->view;
    VECTOR(const struct track *) tracks SCOPED(vector_free) = {0};

    for (const struct track *track = view->process->tracks; track; track = track->next) {
        if (track->id < view->recording->tracks.count)
            VECTOR_PUSH(&tracks, track);
    }
    VECTOR_SORT(&tracks, compare_tracks);
    for (size_t i = 0; i < tracks.count; i++)
        add_track(stream, tracks.items[i]);
}

static void add_use(struct stream *stream, enum use use)
{
    const struct device_view *view = stream->member->view;

    stream->is_open = false;
    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct activity *activity = view_activity(view, view->work.list.items[i]);

        if (activity->use == use)
            add_work(stream, view->work.list.items[i], activity);
    }
}

/* Several devices may answer one dispatch. The request of the first stands for it on the host. */
static void add_runs(struct stream *stream)
{
    struct builder *builder = stream->builder;

    dispatches_find(&stream->runs, stream->member->view);
    stream->first_run = builder->requests.count;
    for (size_t i = 0; i < stream->runs.list.count; i++)
        VECTOR_PUSH(&builder->requests,
                    (struct request){stream->runs.list.items[i].call, .point = NO_NODE});
}

static void pool_runs(const struct stream *stream)
{
    struct builder *builder = stream->builder;

    for (size_t i = stream->first_run; i < builder->requests.count; i++) {
        const struct request *request = &builder->requests.items[i];
        bool fresh = false;

        if (!request->call || !request->is_used)
            continue;

        size_t *place =
            map_insert(&builder->dispatched, SPAN_OF(request->call), sizeof *place, &fresh);

        *place = fresh ? i : *place;
        builder->requests.items[*place].work_start =
            MIN(builder->requests.items[*place].work_start, request->work_start);
    }
}

static void add_device(struct builder *builder, const struct member *member)
{
    const struct device_view *view = member->view;
    struct stream stream = {builder, member};
    uint32_t first_node = (uint32_t)builder->graph->nodes.count;

    add_runs(&stream);
    for (enum use use = 0; view->device.kind == KIND_CPU && use < USE_COPY; use++)
        add_use(&stream, use);
    if (device_kind_is_accelerator(view->device.kind))
        add_tracks(&stream);
    clocks_mend(builder, first_node);
    pool_runs(&stream);
    vector_free(&stream.runs.list);
}

void streams_add(struct builder *builder)
{
    const struct worker *worker = builder->worker;
    const struct slice_refs *launches = &worker->members.items->view->host->launches;

    builder->first_stream = builder->graph->lanes.count;
    builder->first_node = (uint32_t)builder->graph->nodes.count;
    builder->requests.count = builder->request_of.count = builder->tracks.count = 0;
    map_free(&builder->dispatched);
    VECTOR_EXTEND(&builder->works, builder->timeline->activities.count);
    for (size_t i = 0; i < launches->list.count; i++)
        VECTOR_PUSH(&builder->requests,
                    (struct request){launches->list.items[i], .point = NO_NODE});
    for (size_t i = 0; i < worker->members.count; i++)
        add_device(builder, &worker->members.items[i]);
    builder->stream_end = builder->graph->lanes.count;
    VECTOR_EXTEND(&builder->guesses, builder->tracks.count);
}

struct request *request_of_call(const struct builder *builder, const struct slice *call)
{
    const struct host_view *host = builder->worker->members.items->view->host;
    size_t place = call->link ? host_launch_place(host, call) : SIZE_MAX;
    const size_t *run =
        builder->dispatched.values.count ? map_find(&builder->dispatched, SPAN_OF(call)) : NULL;
    struct request *request = run                                 ? &builder->requests.items[*run]
                              : place < host->launches.list.count ? &builder->requests.items[place]
                                                                  : NULL;

    return request && request->is_used && request->call == call ? request : NULL;
}
