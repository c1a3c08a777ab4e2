/* Turning each device's events into runs of executions. */
#include "model/collectives/collectives.h"
#include "trace/intervals.h"

struct interval {
    int64_t start;
    int64_t end;
};

struct row_event {
    const struct slice *slice;
    const struct part *part;
};

/* An op's work, and so its part, may differ from source to source. */
struct known_op {
    const struct work *work;
    const struct part *plain;
    const struct part *described;
};

struct gathering {
    struct collectives *collectives;
    VECTOR(struct known_op) ops; /* by a slice's op */

    /* Of the current device. */
    const struct device_view *view;
    struct rank *rank;
    VECTOR(struct interval) compute; /* the union of it */
    VECTOR(struct row_event) events;
    VECTOR(struct row *) rows;
};

static const struct part *find_part(struct gathering *gathering, const struct slice *slice,
                                    const struct activity *activity)
{
    struct known_op *known = &gathering->ops.items[slice->op];

    if (known->work != activity->work)
        *known = (struct known_op){activity->work};
    /* An instruction is the same whatever launched it. */
    if (known->plain && activity->op->hlo_op)
        return known->plain;

    const struct slice *description = description_of(gathering->view, slice);

    if (!description) {
        if (!known->plain)
            known->plain = part_of_work(gathering->collectives, activity);
        return known->plain;
    }
    known = &gathering->ops.items[description->op];
    if (!known->described || (known->described->rank && known->described->rank != gathering->rank))
        known->described = part_of_description(gathering->collectives,
                                               timeline_op(gathering->view->timeline, description),
                                               gathering->rank);
    return known->described;
}

static void add_compute(struct gathering *gathering, const struct slice *slice)
{
    struct interval *intervals = gathering->compute.items;
    size_t count = gathering->compute.count;

    if (count && slice->start <= intervals[count - 1].end)
        intervals[count - 1].end = MAX(intervals[count - 1].end, slice_end(slice));
    else
        VECTOR_PUSH(&gathering->compute, (struct interval){slice->start, slice_end(slice)});
}

static void enter_row(struct gathering *gathering, struct row *row)
{
    row->run = (struct run){gathering->rank};
    row->event_count = 0;
    row->open = NAN;
    VECTOR_PUSH(&gathering->rows, row);
}

HOT static void sort_out(struct gathering *gathering)
{
    const struct device_view *view = gathering->view;
    size_t work_count = view->work.list.count;
    size_t count = 0;

    VECTOR_RESERVE(&gathering->events, work_count);
    gathering->compute.count = gathering->rows.count = 0;
    for (size_t i = 0; i < work_count; i++) {
        const struct slice *slice = view->work.list.items[i];
        const struct activity *activity = view_activity(view, slice);

        if (activity->use == USE_COMPUTE)
            add_compute(gathering, slice);
        if (activity->use != USE_COMMUNICATION)
            continue;

        const struct part *part = find_part(gathering, slice, activity);

        if (!part->row)
            continue;
        if (part->row->run.rank != gathering->rank)
            enter_row(gathering, part->row);
        part->row->event_count++;
        if (part->row->has_many_kernels && !part->is_end)
            part->row->last_kernel = activity->op->name;
        gathering->events.items[count++] = (struct row_event){slice, part};
    }
    gathering->events.count = count;
}

/* How much of the interval is under no compute. They come in order, and `next` follows them. */
static int64_t uncovered(const struct gathering *gathering, struct interval interval, size_t *next)
{
    const struct interval *compute = gathering->compute.items;
    int64_t length = interval.end - interval.start;

    while (*next < gathering->compute.count && compute[*next].end <= interval.start)
        ++*next;
    for (size_t i = *next; i < gathering->compute.count && compute[i].start < interval.end; i++)
        length -= MIN(compute[i].end, interval.end) - MAX(compute[i].start, interval.start);
    return length;
}

/* The duration of the execution that the event completes; or NAN. */
static double complete(struct row *row, struct row_event event, const struct timeline *timeline,
                       double start, double duration)
{
    double open = row->open;

    if (row->is_async) {
        row->open = event.part->is_end ? NAN : start;
        return event.part->is_end ? start + duration - open : NAN;
    }
    if (event.part->is_end)
        return NAN;
    if (!row->has_many_kernels)
        return duration;

    const char *kernel = timeline_op(timeline, event.slice)->name;

    duration += isnan(open) ? 0 : open;
    row->open = kernel == row->last_kernel ? NAN : duration;
    return kernel == row->last_kernel ? duration : NAN;
}

static void add_step(struct gathering *gathering, struct run *run, const struct slice *slice)
{
    bool is_sure = true;

    run->steps[run->count] =
        (uint32_t)steps_position(view_steps(gathering->view), gathering->view, slice, &is_sure);
    run->rank->has_loose_steps |= !is_sure;
}

/* Where collectives overlap, the exposed time goes to the one that began first. */
HOT static void add_executions(struct gathering *gathering)
{
    double tick = (double)gathering->view->recording->source->tick_ps;
    struct cover covered = {0};
    size_t next = 0;
    double time = 0;

    for (size_t i = 0; i < gathering->events.count; i++) {
        struct row_event event = gathering->events.items[i];
        const struct slice *slice = event.slice;
        struct row *row = event.part->row;
        int64_t length = cover_add(&covered, slice->start, slice_end(slice));
        struct interval fresh = {covered.end - length, covered.end};
        struct row *shown = row->run.pieces ? event.part->sized : row;
        double exposed = (double)uncovered(gathering, fresh, &next) * tick;
        double own = (double)slice->duration * tick;
        double duration =
            complete(row, event, gathering->view->timeline, (double)slice->start * tick, own);

        shown->exposed += exposed;
        shown->time += own;
        time += own;
        if (isnan(duration))
            continue;
        if (row->run.steps)
            add_step(gathering, &row->run, slice);
        if (row->run.events) {
            row->run.events[row->run.count] = (uint32_t)gathering->rank->attendances.count;
            VECTOR_PUSH(&gathering->rank->attendances, (struct attendance){slice, shown});
        }
        if (row->run.pieces)
            row->run.pieces[row->run.count] = (struct piece){shown, exposed};
        row->run.items[row->run.count++] =
            (struct execution){(double)slice_end(slice) * tick, duration};
    }
    gathering->rank->time = time;
}

static void add_runs(struct gathering *gathering)
{
    /* Its rows share each of these, which are then large enough to be paged. They last. */
    VECTOR(struct execution) executions = {0};
    VECTOR(uint32_t) steps = {0};
    VECTOR(uint32_t) events = {0};
    VECTOR(struct piece) pieces = {0};
    size_t place = 0;

    VECTOR_RESERVE(&executions, gathering->events.count);
    VECTOR_RESERVE(&steps, gathering->rank->has_steps ? gathering->events.count : 0);
    for (size_t i = 0; i < gathering->rows.count; i++) {
        struct row *row = gathering->rows.items[i];

        row->run.items = executions.items + place;
        if (gathering->rank->has_steps)
            row->run.steps = steps.items + place;
        /* The end of an async one does not show when its rank arrived. */
        if (gathering->collectives->keeps_calls && !row->is_async) {
            VECTOR_RESERVE(&events, gathering->events.count);
            row->run.events = events.items + place;
        }
        if (row->key.is_family) {
            VECTOR_RESERVE(&pieces, gathering->events.count);
            row->run.pieces = pieces.items + place;
        }
        place += row->event_count;
    }
    add_executions(gathering);
    for (size_t i = 0; i < gathering->rows.count; i++) {
        struct row *row = gathering->rows.items[i];

        gathering->rank->executions += row->run.count;
        if (row->run.count)
            VECTOR_PUSH(&row->runs, row->run);
    }
}

/* Of a rank that has collectives. */
static void add_rank(struct gathering *gathering)
{
    const struct device_view *view = gathering->view;
    bool has_marks = view->recording->step_marks.count || view_track(view, TRACK_STEPS).list.count;
    const struct steps *steps = has_marks ? view_steps(view) : NULL;
    const struct slice *last = view->work.list.items[view->work.list.count - 1];
    struct collectives *collectives = gathering->collectives;
    struct rank *rank = gathering->rank;

    rank->has_steps = steps && steps->are_numbered;
    if (rank->has_steps) {
        rank->first_step = steps->list.items[0].number;
        rank->last_step = steps->list.items[steps->list.count - 1].number;
    }
    rank->start = (double)view_picoseconds(view, view->work.list.items[0]->start);
    collectives->run_time += (double)view_picoseconds(view, slice_end(last)) - rank->start;
    collectives->world_size = MAX(collectives->world_size, rank->source->world_size);
    VECTOR_PUSH(&collectives->ranks, rank);
    add_runs(gathering);
}

static void visit(struct gathering *gathering, const struct device_view *view)
{
    struct rank *rank = ARENA_NEW(&gathering->collectives->arena, struct rank, 1);

    *rank = (struct rank){view, .source = view->recording->source, .device = view->device};
    rank->is_given = detect_rank(view->process, &rank->number);
    rank->number = view->rank;
    gathering->view = view;
    gathering->rank = rank;
    sort_out(gathering);
    if (gathering->rows.count)
        add_rank(gathering);
}

static bool has_collectives(const struct work_table *work)
{
    for (size_t i = 0; i < work->rows.count; i++) {
        if (work->rows.items[i]->category == CATEGORY_COMMUNICATION)
            return true;
    }
    return false;
}

void gather_runs(struct collectives *collectives)
{
    struct gathering gathering = {collectives};

    if (!has_collectives(collectives->timeline->work))
        return;
    VECTOR_EXTEND(&gathering.ops, collectives->timeline->activities.count);
    for (size_t i = 0; i < collectives->timeline->devices.count; i++)
        visit(&gathering, &collectives->timeline->devices.items[i]);
}
