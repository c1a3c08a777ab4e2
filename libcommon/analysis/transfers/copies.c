#include "analysis/transfers/copies.h"

#include "dialect/ops.h"
#include "hlo/read.h"

/* A thread does no real work in so short a time, and a device's clock may be off by as much. */
#define SLACK_US 100

enum part {
    PART_UNASKED,
    PART_NONE,
    PART_COPY, /* on a device, or the host's call for one */
    PART_WAIT,
    PART_START,
    PART_DONE,
};

/* The latest start of one of a TPU's copies. */
struct start {
    const struct device_view *view; /* NULL once it is done */
    int64_t time;
};

struct copy_op {
    enum part part;
    struct transfer data; /* what all its slices share */
    struct start *start;
};

struct launch {
    const struct slice *wait; /* if that is its thread's next call, and follows at once */
    bool is_counted;          /* its size has gone to the first of its kernels */
};

/* A TPU copies between its own memories too. Only a copy to or from the host's is a transfer. */
static void describe_instruction(struct copies *copies, struct copy_op *known, struct span text)
{
    struct hlo_module module SCOPED(hlo_module_free) = {0};
    struct error ignored;

    if (!hlo_read_instruction(&module, text, &ignored))
        return;

    const struct hlo_instruction *instruction = module.entry->root;
    bool is_start = instruction->kind->rule == RULE_START_OF_COPY;
    const struct hlo_shape *ends =
        is_start ? &instruction->shape : hlo_operand_shape(instruction, 0);

    if (!instruction->operand_count || ends->child_count < 2)
        return;

    bool to_host = ends->children[0].memory_space == HLO_HOST_MEMORY_SPACE;
    bool from_host = ends->children[1].memory_space == HLO_HOST_MEMORY_SPACE;
    const char *start_name = (is_start ? instruction : instruction->operands[0])->name;

    if (to_host == from_host)
        return;
    known->part = is_start ? PART_START : PART_DONE;
    known->data.direction = to_host ? DIRECTION_D2H : DIRECTION_H2D;
    known->data.memory = MEMORY_PINNED;
    known->data.bytes = ends->children[0].bytes;
    known->start = map_insert(&copies->starts, span_from(start_name), sizeof *known->start, NULL);
}

RARE static void describe(struct copies *copies, struct copy_op *known, const struct op *op)
{
    bool is_memset = classify_kernel(op) == CATEGORY_MEMSET;

    *known = (struct copy_op){op_waits_for_stream(op) ? PART_WAIT : PART_NONE, TRANSFER_UNKNOWN};
    if (op_is_async_copy(op))
        describe_instruction(copies, known, op_instruction_text(op));
    else if (is_memset || op_is_transfer(op) || op_calls_for_copy(op))
        *known = (struct copy_op){PART_COPY, transfer_of_op(op, is_memset)};
}

static const struct copy_op *op_of(struct copies *copies, const struct device_view *view,
                                   const struct slice *slice)
{
    struct copy_op *known = &copies->ops.items[slice->op];

    if (known->part == PART_UNASKED)
        describe(copies, known, timeline_op(view->timeline, slice));
    return known;
}

/* PyTorch's blocking copy is an asynchronous call and then a wait for its stream. */
static void find_waits(struct copies *copies, const struct device_view *view,
                       const struct slices *thread)
{
    const struct slice *last = NULL;

    for (size_t i = 0; i < thread->list.count; i++) {
        const struct slice *call = &thread->list.items[i];

        if (!call->link || timeline_op(view->timeline, call)->kind & (OP_GPU_WORK | OP_ASIDE) ||
            (last && slice_holds(last, call)))
            continue;
        if (last && op_of(copies, view, call)->part == PART_WAIT &&
            view_us(view, call->start - slice_end(last)) <= SLACK_US)
            copies->launches.items[host_launch_place(view->host, last)].wait = call;
        last = call;
    }
}

static void survey_launches(struct copies *copies, const struct device_view *view)
{
    copies->launches.count = 0;
    VECTOR_EXTEND(&copies->launches, view->host->launches.list.count + 1);
    for (size_t i = 0; i < view->host->threads.count; i++)
        find_waits(copies, view, view_thread(view, i));
}

static struct transfer read_slice(struct copies *copies, const struct device_view *view,
                                  const struct slice *slice)
{
    struct transfer data = op_of(copies, view, slice)->data;
    struct event event = store_event(&view->timeline->store, slice);

    transfer_read(&data, &event);
    return data;
}

/* What the device's slice does not say is taken from the host's call. */
static struct transfer read_copy(struct copies *copies, const struct device_view *view,
                                 const struct slice *work)
{
    struct transfer data = read_slice(copies, view, work);
    const struct slice *call = host_launch(view->host, work);

    if (!call || op_of(copies, view, call)->part != PART_COPY)
        return data;

    struct transfer asked = read_slice(copies, view, call);
    struct launch *launch = &copies->launches.items[host_launch_place(view->host, work)];

    data.bytes = count_is_known(data.bytes) || launch->is_counted ? data.bytes : asked.bytes;
    data.direction = data.direction ? data.direction : asked.direction;
    data.memory = data.memory ? data.memory : asked.memory;
    data.to = data.to == NO_DEVICE && data.direction == DIRECTION_D2D ? asked.to : data.to;
    /* A wait that returns before the work ends was for another stream. */
    data.is_synchronous |=
        asked.is_synchronous ||
        (launch->wait && view_us(view, slice_end(work) - slice_end(launch->wait)) <= SLACK_US);
    launch->is_counted = true;
    return data;
}

static void add_work(struct copies *copies, const struct device_view *view,
                     const struct slice *work)
{
    const struct copy_op *known = op_of(copies, view, work);

    if (known->part == PART_COPY) {
        VECTOR_PUSH(&copies->list, (struct copy){view, NULL, work->start, slice_end(work),
                                                 read_copy(copies, view, work)});
    } else if (known->part == PART_DONE && known->start->view == view) {
        VECTOR_PUSH(&copies->list, (struct copy){view, NULL, known->start->time, slice_end(work),
                                                 known->data, .is_span = true});
        known->start->view = NULL;
        copies->unmatched_count--;
    } else if (known->start) {
        *known->start = (struct start){known->part == PART_START ? view : NULL, work->start};
        copies->unmatched_count++;
    }
}

ORDER(compare_copies, struct copy, RISING(start), RISING(view), RISING(end), RISING(data.bytes),
      RISING(data.direction));

void copies_find(struct copies *copies, const struct device_view *views, size_t count)
{
    int64_t start = INT64_MAX;
    int64_t end = INT64_MIN;

    copies->list.count = 0;
    VECTOR_EXTEND(&copies->ops, views->timeline->activities.count);
    for (const struct device_view *view = views; view < views + count; view++) {
        if (view == views || view->host != view[-1].host)
            survey_launches(copies, view);
        for (size_t i = 0; view->device.kind != KIND_CPU && i < view->work.list.count; i++) {
            const struct slice *work = view->work.list.items[i];

            start = MIN(start, work->start);
            end = MAX(end, slice_end(work));
            add_work(copies, view, work);
        }
    }
    /* A pause between two cycles is the shortest that any device has. */
    copies->work_us = 0;
    for (size_t i = 0; i < count && copies->list.count; i++)
        copies->work_us =
            fmax(copies->work_us,
                 copy_microseconds(copies->list.items, view_recorded(&views[i], start, end)));
    VECTOR_SORT(&copies->list, compare_copies);
}
