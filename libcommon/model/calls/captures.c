/* Finding the graphs that were captured, and the inputs that are there only to show that. */
#include "dialect/copies.h"
#include "dialect/waits.h"
#include "model/calls/parts.h"

struct runtime_call {
    const struct slice *slice;
    const struct op *op;
    const struct process *process;
};

ORDER(compare_runtime_calls, struct runtime_call, RISING(process->id), RISING(slice->link),
      RISING(slice->start));

/* The pieces of a model follow each other under one annotation, or under none. */
static struct graph *begin_graph(struct captures *captures, const struct store *store,
                                 const struct runtime_call *call, struct graph **latest)
{
    struct graph *graph = ARENA_NEW(&captures->arena, struct graph, 1);
    const struct slice *slice = call->slice;

    for (size_t depth = 0; slice && !graph->tokens && depth < DEEPEST_STACK; depth++) {
        graph->tokens = capture_tokens(store->ops.items[slice->op]->name);
        graph->annotation = graph->tokens ? slice : NULL;
        slice = slice_parent(slice);
    }
    graph->rank = process_group(call->process);
    graph->first = graph;
    if (*latest && (*latest)->annotation == graph->annotation && (*latest)->rank == graph->rank)
        graph->first = (*latest)->first;
    graph->piece = graph->first->piece_count++;
    VECTOR_PUSH(&captures->graphs, graph);
    return *latest = graph;
}

/* A backward pass is captured from another thread, so the ids give the order. */
static void find_graphs(struct captures *captures, const struct store *store,
                        const struct recording *recording)
{
    VECTOR(struct runtime_call) list SCOPED(vector_free) = {0};
    struct graph *open = NULL;
    struct graph *latest = NULL;

    for (size_t i = 0; i < recording->tracks.count; i++) {
        const struct track *thread = recording_thread(recording, i);

        for (size_t j = 0; thread && j < recording->tracks.items[i].list.count; j++) {
            const struct slice *slice = &recording->tracks.items[i].list.items[j];
            const struct op *op = store->ops.items[slice->op];

            if (slice->link && op->framework == FRAMEWORK_TORCH)
                VECTOR_PUSH(&list, (struct runtime_call){slice, op, thread->process});
        }
    }
    VECTOR_SORT(&list, compare_runtime_calls);
    for (const struct runtime_call *call = list.items; call && call < list.items + list.count;
         call++) {
        if (call->op->launch_role == LAUNCH_CAPTURE_BEGIN)
            open = begin_graph(captures, store, call, &latest);
        else if (call->op->launch_role == LAUNCH_CAPTURE_END ||
                 (open && call[-1].process != call->process))
            open = NULL;
        else if (open && (call->op->launch_role == LAUNCH_KERNEL || op_calls_for_copy(call->op)))
            VECTOR_PUSH(&open->nodes.list, call->slice);
        else if (open)
            open->has_branches |= deed_of_call(call->op->name) == DEED_JOIN;
    }
}

static bool has_role(const struct store *store, const struct recording *recording,
                     enum launch_role role)
{
    for (size_t i = 0; i < recording->tracks.count; i++) {
        for (size_t j = 0; j < recording->tracks.items[i].list.count; j++) {
            if (store->ops.items[recording->tracks.items[i].list.items[j].op]->launch_role == role)
                return true;
        }
    }
    return false;
}

/* The few kernels that warm up before a capture are no part of the run that replays it. */
static bool is_only_capture(const struct store *store, const struct recording *recording,
                            bool has_replays)
{
    bool has_work = false;

    for (size_t i = 0; i < recording->tracks.count; i++)
        has_work |= recording_has_torch_work(recording, i);
    return has_replays && store->recordings.count > 1 &&
           (!has_work ||
            (!recording->step_marks.count && !has_role(store, recording, LAUNCH_GRAPH)));
}

void captures_find(struct captures *captures, struct store *store)
{
    unsigned roles = 0;
    size_t kept = 0;

    for (size_t i = 0; i < store->ops.count; i++)
        roles |= store->ops.items[i]->framework == FRAMEWORK_TORCH
                     ? 1U << store->ops.items[i]->launch_role
                     : 0;
    if (!(roles >> LAUNCH_CAPTURE_BEGIN & 1))
        return;
    for (size_t i = 0; i < store->recordings.count; i++) {
        struct recording *recording = &store->recordings.items[i];
        size_t known = captures->graphs.count;

        find_graphs(captures, store, recording);
        if (captures->graphs.count > known &&
            is_only_capture(store, recording, roles >> LAUNCH_GRAPH & 1))
            VECTOR_PUSH(&captures->aside, *recording);
        else
            store->recordings.items[kept++] = *recording;
    }
    store->recordings.count = kept;
}
