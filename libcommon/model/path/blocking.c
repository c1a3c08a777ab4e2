/* A thread's own time, and its waits for the device. */
#include "model/path/sweep.h"

/* So long with no launch, a thread is doing something else. */
#define LEAST_STRETCH_US 1000

/* Nor is it launching if an op stalls for so long, as while it loads or tunes its kernels. */
#define LEAST_STALL_US 10000

/*
 * XLA's profiler shows no call for some waits. A stretch is one if it is so long, and the device
 * finishes in its last part: a smaller one if the stretch is known as the host's work.
 */
#define LEAST_HIDDEN_WAIT_US 200
#define HIDDEN_TAIL 0.25
#define SETTLED_TAIL 0.05

/* A wait that goes on for longer after the device has finished is for something else. */
#define LONGEST_WAKING_US 1000

/* Of a wait: work may seem to end so much after it, as an op that cleans up on a CPU does. */
#define OVERRUN_SHARE 0.1

/* A queue is not full if new work starts so soon. */
#define LEAST_BACKLOG_US 100

/* Which of a stream's work a thread can be waiting for. */
enum awaits {
    AWAITS_ALL,  /* that had been asked for */
    AWAITS_RUNS, /* that, or a whole run of a module */
    AWAITS_ANY,
};

static void add_own(struct sweep *sweep, double to, uint32_t subject)
{
    struct path_graph *graph = sweep->builder->graph;
    struct node *last = &graph->nodes.items[graph->nodes.count - 1];

    if (to <= sweep->now)
        return;
    if (graph->nodes.count - 1 > sweep->sealed && last->subject == subject)
        last->end = to;
    else
        graph_add_node(graph, sweep->now, to, subject);
    sweep->now = to;
}

/* NO_NODE if the stream has no such work. */
static uint32_t find_awaited(const struct sweep *sweep, const struct lane *stream, double to,
                             enum awaits awaits)
{
    const struct builder *builder = sweep->builder;
    uint32_t node = ties_last_ended(builder, stream, to + CLOCK_SLACK_US);

    if (node != stream->first &&
        MAX(ties_asked_at(builder, node), builder->graph->nodes.items[node].start) >= to)
        node = ties_last_ended(builder, stream, nextafter(to, -INFINITY));

    double overrun = OVERRUN_SHARE * (to - sweep->now);
    bool is_all = ties_is_drained(builder, stream, node, sweep->now) ||
                  (awaits != AWAITS_ANY &&
                   ties_is_drained(builder, stream, ties_last_ended(builder, stream, to + overrun),
                                   sweep->now));

    if (!is_all && awaits != AWAITS_ANY)
        node = awaits == AWAITS_RUNS ? ties_last_run(builder, stream, node) : stream->first;
    return node == stream->first ? NO_NODE : node;
}

/* The work that ended last by then, of that kind. */
static uint32_t find_holder(const struct sweep *sweep, double to, enum awaits awaits)
{
    const struct builder *builder = sweep->builder;
    const struct node *nodes = builder->graph->nodes.items;
    uint32_t holder = NO_NODE;

    for (size_t i = builder->first_stream; i < builder->stream_end; i++) {
        uint32_t node = find_awaited(sweep, &builder->graph->lanes.items[i], to, awaits);

        if (node != NO_NODE && (holder == NO_NODE || nodes[node].end > nodes[holder].end))
            holder = node;
    }
    return holder;
}

static double end_of(const struct sweep *sweep, uint32_t node)
{
    return node == NO_NODE ? -INFINITY : sweep->builder->graph->nodes.items[node].end;
}

/* A copy's or an allocator's wait goes when they do. Any other is the user's call's. */
static uint32_t find_wait_subject(struct sweep *sweep, enum blocking blocking)
{
    const struct context *context = sweep_context(sweep);
    struct subject subject = context->key;

    subject.blocking = (uint16_t)blocking;
    if (subject.cause != CAUSE_TRANSFER && subject.cause != CAUSE_ALLOCATOR) {
        subject.cause = CAUSE_LAUNCH;
        subject.name = context->entry ? blocking_call_spelling(context->entry->name) : UNNAMED_WAIT;
    }
    return graph_find_subject(sweep->builder->graph, &subject);
}

/* It lasts no time. Its slack is how long the thread waited. */
static uint32_t add_wait(struct sweep *sweep, uint32_t holder, double to, enum blocking blocking)
{
    struct path_graph *graph = sweep->builder->graph;
    double ready = MAX(MIN(end_of(sweep, holder), to), sweep->now);
    uint32_t node = graph_add_node(graph, ready, ready, find_wait_subject(sweep, blocking));

    if (ready > sweep->now)
        graph_hold(graph, node, holder, GAP_NONE);
    else
        graph_add_edge(graph, holder, node, ready - end_of(sweep, holder));
    graph->nodes.items[node].slack = (float)(ready - sweep->now);
    sweep->now = ready;
    return sweep_seal(sweep);
}

/* It waits too for the streams that have finished sooner. */
static void add_full_wait(struct sweep *sweep, uint32_t holder, double to, enum blocking blocking)
{
    const struct builder *builder = sweep->builder;
    struct sweep before = *sweep;
    uint32_t node = add_wait(sweep, holder, to, blocking);

    for (size_t i = builder->first_stream; i < builder->stream_end; i++) {
        uint32_t other = find_awaited(&before, &builder->graph->lanes.items[i], to, AWAITS_ALL);

        if (other != NO_NODE && other != holder)
            graph_add_edge(builder->graph, other, node, sweep->now - end_of(sweep, other));
    }
}

static void infer_wait(struct sweep *sweep, double to)
{
    const struct context *context = sweep_context(sweep);
    bool is_lock = context->slice && span_of(sweep->builder, context->slice)->deed == DEED_LOCK;
    double tail =
        (context->is_settled && !is_lock ? SETTLED_TAIL : HIDDEN_TAIL) * (to - sweep->now);

    if (context->is_opaque || context->key.cause == CAUSE_COMPILE ||
        !(is_lock || sweep->view->timeline->work->frameworks & FRAMEWORK_XLA))
        return;

    uint32_t holder = find_holder(sweep, to, AWAITS_RUNS);

    if (end_of(sweep, holder) >= to - tail)
        add_full_wait(sweep, holder, to,
                      context->is_in_op || is_lock ? BLOCKS_PERFORCE : BLOCKS_BY_CHOICE);
}

static uint32_t find_variant(struct sweep *sweep, enum cause cause, const char *name)
{
    struct subject subject = sweep_context(sweep)->key;

    subject.cause = cause;
    subject.name = name;
    subject.is_in_op = sweep_context(sweep)->is_in_op;
    return graph_find_subject(sweep->builder->graph, &subject);
}

/* PyTorch's ops leave a copy to the runtime's call, whereas JAX's make it themselves. */
static bool is_only_overhead(const struct context *context)
{
    return context->key.cause == CAUSE_LAUNCH ||
           (context->key.cause == CAUSE_TRANSFER && context->entry &&
            context->entry->deed != DEED_UPLOAD && !context->slice->link);
}

RARE static void spend_long(struct sweep *sweep, double to)
{
    struct context *context = sweep_context(sweep);
    const struct origin *origin = &context->key.origin;

    if (worker_paused(sweep->builder->worker, sweep->now, to) > 0) {
        add_own(sweep, to, GAP_UNSEEN);
        return;
    }
    infer_wait(sweep, to);
    if (context->is_in_op && to - sweep->now >= LEAST_STALL_US && is_only_overhead(context))
        add_own(sweep, to, find_variant(sweep, CAUSE_HOST, context->key.name));
    if (to - sweep->now < LEAST_STRETCH_US || context->is_settled || context->is_launching)
        return;

    const char *place = origin->function ? origin->function : origin->scope;

    add_own(sweep, to,
            find_variant(sweep, CAUSE_HOST,
                         context->is_in_op ? context->key.name
                         : place           ? place
                                           : UNNAMED_WORK));
}

HOT void sweep_spend(struct sweep *sweep, double to)
{
    if (to - sweep->now >= LEAST_HIDDEN_WAIT_US)
        spend_long(sweep, to);
    if (to > sweep->now)
        add_own(sweep, to, context_subject(sweep, sweep_context(sweep)));
}

void sweep_wait(struct sweep *sweep, double to, enum host_deed deed)
{
    struct context *context = sweep_context(sweep);
    uint32_t holder = find_holder(sweep, to, AWAITS_RUNS);
    bool is_for_all = holder != NO_NODE && end_of(sweep, holder) >= to - LONGEST_WAKING_US;

    /* One for an event, or for one array, leaves later work in the queue. */
    if (!is_for_all && deed == DEED_WAIT)
        holder = find_holder(sweep, to, AWAITS_ANY);
    if (holder != NO_NODE && to > sweep->now)
        add_full_wait(sweep, holder, to, BLOCKS_BY_CHOICE);
    if (deed == DEED_WAIT && to - sweep->now > LONGEST_WAKING_US &&
        context->key.cause != CAUSE_TRANSFER)
        add_own(sweep, to,
                find_variant(sweep, CAUSE_UNSEEN, span_of(sweep->builder, context->slice)->name));
    add_own(sweep, to, context_subject(sweep, context));
}

/* Whether the call lasts until its copy has begun, as one does that blocks. */
static bool copies_at_once(const struct sweep *sweep, double to, const struct request *request)
{
    return !request->has_kernel && request->work_start > sweep->now &&
           request->work_start < to + CLOCK_SLACK_US &&
           (request->is_pageable || to - sweep->now > sweep->held_up_us ||
            span_of(sweep->builder, request->call)->is_synchronous);
}

/* It waits for the work before the copy, stages the copy, and may wait for that. */
RARE static void copy_at_once(struct sweep *sweep, double to, struct request *request)
{
    bool is_queued = end_of(sweep, request->last - 1) > sweep->now;

    if (is_queued)
        add_wait(sweep, request->last - 1, to, BLOCKS_BY_CHOICE);
    add_own(sweep, MIN(to, request->work_start), context_subject(sweep, sweep_context(sweep)));
    request->point = sweep_seal(sweep);
    if ((!is_queued || request->is_bulky) && end_of(sweep, request->last) <= to + CLOCK_SLACK_US)
        add_wait(sweep, request->last, to, BLOCKS_BY_CHOICE);
}

HOT void sweep_launch(struct sweep *sweep, double to, struct request *request)
{
    uint32_t subject = context_subject(sweep, sweep_context(sweep));

    if (copies_at_once(sweep, to, request)) {
        copy_at_once(sweep, to, request);
    } else {
        uint32_t holder =
            to - sweep->now > sweep->held_up_us && request->work_start > to + LEAST_BACKLOG_US
                ? find_holder(sweep, to, AWAITS_ANY)
                : NO_NODE;

        if (end_of(sweep, holder) > sweep->now)
            add_wait(sweep, holder, to, BLOCKS_PERFORCE);
        sweep_spend(sweep, MIN(to, request->work_start));
        request->point = sweep_seal(sweep);
    }
    add_own(sweep, to, subject);
}
