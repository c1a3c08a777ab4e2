/*
 * The kernels of a graph's replay have no ops. The launches that captured the graph have, and made
 * its nodes in the order in which they run.
 */
#include "base/text.h"
#include "dialect/copies.h"
#include "dialect/names.h"
#include "model/calls/parts.h"

/* A server pads a step's tokens up to a size that it has captured: to twice as many, or by this. */
#define MOST_PADDING 8

struct graph {
    size_t place;
    struct slice_refs nodes; /* their launches */
    uint64_t tokens;         /* that it was captured for; or 0 */
    bool has_branches;
};

/* Finding the graphs. */

struct runtime_call {
    const struct slice *slice;
    const struct op *op;
    size_t process;
};

ORDER(compare_runtime_calls, struct runtime_call, RISING(process), RISING(slice->link),
      RISING(slice->start));

static struct graph *begin_graph(struct captures *captures, const struct store *store,
                                 const struct slice *slice)
{
    struct graph *graph = ARENA_NEW(&captures->arena, struct graph, 1);

    for (size_t depth = 0; slice && !graph->tokens && depth < DEEPEST_STACK; depth++) {
        graph->tokens = capture_tokens(store->ops.items[slice->op]->name);
        slice = slice_parent(slice);
    }
    graph->place = captures->graphs.count;
    VECTOR_PUSH(&captures->graphs, graph);
    return graph;
}

/* A backward pass is captured from another thread, so the ids give the order. */
static void find_graphs(struct captures *captures, const struct store *store,
                        const struct recording *recording)
{
    VECTOR(struct runtime_call) list SCOPED(vector_free) = {0};
    struct graph *open = NULL;

    for (size_t i = 0; i < recording->tracks.count; i++) {
        const struct track *thread = recording_thread(recording, i);

        for (size_t j = 0; thread && j < recording->tracks.items[i].list.count; j++) {
            const struct slice *slice = &recording->tracks.items[i].list.items[j];
            const struct op *op = store->ops.items[slice->op];

            if (slice->link && op->framework == FRAMEWORK_TORCH)
                VECTOR_PUSH(&list, (struct runtime_call){slice, op, thread->process->id});
        }
    }
    VECTOR_SORT(&list, compare_runtime_calls);
    for (const struct runtime_call *call = list.items; call && call < list.items + list.count;
         call++) {
        if (call->op->launch_role == LAUNCH_CAPTURE_BEGIN)
            open = begin_graph(captures, store, call->slice);
        else if (call->op->launch_role == LAUNCH_CAPTURE_END ||
                 (open && call[-1].process != call->process))
            open = NULL;
        else if (open && (call->op->launch_role == LAUNCH_KERNEL || op_calls_for_copy(call->op)))
            VECTOR_PUSH(&open->nodes.list, call->slice);
        else if (open)
            open->has_branches |= op_joins_streams(call->op);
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

/* Holding a replay against them. */

/* A node of a graph, or a kernel of a replay. */
struct member {
    struct span name; /* of a kernel; empty if it is not known */
    bool is_kernel;
    uint64_t node;
    size_t place; /* in the capture, or by start */
};

struct members {
    VECTOR(struct member) list;
    bool are_named;
};

/* ROCm runs a graph's copies and memsets as kernels of its own. */
static void list_replay(struct members *members, const struct calls *calls, const struct tie *ties,
                        size_t count)
{
    members->list.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct event event = store_event(&calls->timeline->store, ties[i].work);
        bool is_kernel = event.op->kind & OP_KERNEL && !kernel_is_of_runtime(event.op->name);
        struct span name = is_kernel ? kernel_without_descriptor(event.op->name) : (struct span){0};

        VECTOR_PUSH(&members->list, (struct member){name, is_kernel, torch_graph_node(&event), i});
    }
}

/* CUDA does not name what it captures, but Inductor's ops have the names of their kernels. */
static void list_graph(struct members *members, struct calls *calls, const struct graph *graph)
{
    members->list.count = 0;
    members->are_named = true;
    for (size_t i = 0; i < graph->nodes.list.count; i++) {
        const struct op *launch = timeline_op(calls->timeline, graph->nodes.list.items[i]);
        const struct slice *owner = owner_of(calls, graph->nodes.list.items[i]);
        const char *op = owner ? timeline_op(calls->timeline, owner)->name : "";
        struct member member = {.is_kernel = launch->launch_role == LAUNCH_KERNEL, .place = i};

        if (member.is_kernel)
            member.name = span_without_suffix(torch_launched_kernel(launch), ".kd");
        members->are_named &= member.name.size || !member.is_kernel;
        if (member.is_kernel && !member.name.size && kernel_is_inductors(op))
            member.name = span_from(op);
        VECTOR_PUSH(&members->list, member);
    }
}

ORDER(compare_names, struct member, RISING(name.size),
      a->name.size ? memcmp(a->name.data, b->name.data, a->name.size) : 0, RISING(place));

ORDER(compare_nodes, struct member, RISING(node), RISING(place));

ORDER(compare_places, struct member, RISING(place));

/* Branches run side by side, so only their nodes' ids, or else their names, keep the order. */
static bool line_up(struct members *ran, struct members *captured, const struct graph *graph)
{
    if (!graph->has_branches || ran->list.items[0].node) {
        VECTOR_SORT(&ran->list, graph->has_branches ? compare_nodes : compare_places);
        return true;
    }
    VECTOR_SORT(&ran->list, compare_names);
    VECTOR_SORT(&captured->list, compare_names);
    return captured->are_named;
}

static size_t count_alike(const struct members *ran, const struct members *captured)
{
    size_t count = 0;

    for (; count < MIN(ran->list.count, captured->list.count); count++) {
        const struct member *a = &ran->list.items[count];
        const struct member *b = &captured->list.items[count];

        if (a->is_kernel != b->is_kernel || (b->name.size && !span_equal(a->name, b->name)))
            break;
    }
    return count;
}

static struct phrase member_phrase(const struct members *members, size_t place)
{
    struct buffer name SCOPED(buffer_free) = {0};

    if (place == members->list.count)
        return phrase_of("nothing more");
    if (!members->list.items[place].name.size)
        return phrase_of(members->list.items[place].is_kernel ? "a kernel" : "a copy or a memset");
    buffer_append_span(&name, members->list.items[place].name);
    return name_phrase(buffer_string(&name));
}

/* The graphs that fit one kind of replay, in the order of their capture. */
struct fit {
    VECTOR(const struct graph *) graphs;
};

struct trial {
    struct calls *calls;
    uint64_t tokens; /* of the step; or 0 */
    struct members ran;
    struct members captured;
    size_t nearness; /* of the graph that `difference` is about */
    char difference[FINDING_SIZE];
};

static void differ(struct trial *trial, size_t nearness, const char *format, ...) PRINTF_LIKE(3, 4);

static void differ(struct trial *trial, size_t nearness, const char *format, ...)
{
    if (nearness + 1 > trial->nearness) {
        trial->nearness = nearness + 1;
        FORMAT_INTO(trial->difference, format);
    }
}

static bool graph_fits(struct trial *trial, const struct graph *graph)
{
    size_t count = trial->ran.list.count;

    list_graph(&trial->captured, trial->calls, graph);
    if (!line_up(&trial->ran, &trial->captured, graph)) {
        differ(trial, 0, "the graph has branches, and neither names nor ids tell its nodes apart");
        return false;
    }

    size_t alike = count_alike(&trial->ran, &trial->captured);
    struct phrase ran = member_phrase(&trial->ran, alike);
    struct phrase captured = member_phrase(&trial->captured, alike);

    if (alike < MAX(count, graph->nodes.list.count)) {
        differ(trial, alike,
               "at kernel %zu of its %zu, a replay has %s, and the capture of %zu has %s%s",
               alike + 1, count, ran.text, graph->nodes.list.count, captured.text,
               strcmp(ran.text, captured.text) == 0 ? ", with other template arguments" : "");
        return false;
    }
    if (!trial->tokens || !graph->tokens ||
        (graph->tokens >= trial->tokens && graph->tokens < 2 * trial->tokens + MOST_PADDING))
        return true;
    differ(trial, count + 1, "a step has %" PRIu64 " tokens, and the capture is for %" PRIu64,
           trial->tokens, graph->tokens);
    return false;
}

/* Whether their ops have the same inputs. */
static bool are_twins(struct calls *calls, const struct graph *a, const struct graph *b)
{
    struct buffer inputs[2] = {0};
    bool are_equal = true;

    for (size_t i = 0; are_equal && i < a->nodes.list.count; i++) {
        const struct slice *owners[] = {owner_of(calls, a->nodes.list.items[i]),
                                        owner_of(calls, b->nodes.list.items[i])};

        for (size_t j = 0; j < 2; j++) {
            struct event event =
                owners[j] ? store_event(&calls->timeline->store, owners[j]) : (struct event){0};

            inputs[j].size = 0;
            buffer_append_span(&inputs[j], SPAN_OF(event.op));
            if (event.op)
                torch_append_own_inputs(&inputs[j], &event);
        }
        are_equal = span_equal(buffer_span(&inputs[0]), buffer_span(&inputs[1]));
    }
    buffer_free(&inputs[0]);
    buffer_free(&inputs[1]);
    return are_equal;
}

/* The smallest size that holds the step's tokens counts. Other graphs must agree in their shapes.
 */
static void find_fit(struct trial *trial, struct fit *fit)
{
    const struct captures *captures = &trial->calls->captures;
    bool needs_difference = !*captures->difference;

    for (size_t i = 0; i < captures->graphs.count; i++) {
        const struct graph *graph = captures->graphs.items[i];
        const struct graph *first = fit->graphs.count ? fit->graphs.items[0] : graph;
        bool is_by_size = trial->tokens && graph->tokens && first->tokens;

        if ((graph->nodes.list.count != trial->ran.list.count && !needs_difference) ||
            (is_by_size && graph->tokens > first->tokens) || !graph_fits(trial, graph))
            continue;
        if (is_by_size && graph->tokens < first->tokens)
            fit->graphs.count = 0;
        if (!is_by_size && !(graph->tokens && graph->tokens == first->tokens) &&
            !are_twins(trial->calls, first, graph)) {
            differ(trial, SIZE_MAX - 1, "graphs of different shapes fit a replay equally well");
            fit->graphs.count = 0;
            return;
        }
        VECTOR_PUSH(&fit->graphs, graph);
    }
}

static const struct fit *recall_fit(struct trial *trial, const struct tie *ties, size_t count)
{
    struct calls *calls = trial->calls;
    bool fresh = false;

    calls->text.size = 0;
    buffer_append_span(&calls->text, SPAN_OF(trial->tokens));
    for (size_t i = 0; i < count; i++)
        buffer_append_span(&calls->text, SPAN_OF(ties[i].work->op));

    struct fit *fit =
        map_insert(&calls->captures.fits, buffer_span(&calls->text), sizeof *fit, &fresh);

    if (fresh)
        find_fit(trial, fit);
    if (!fit->graphs.count && !*calls->captures.difference)
        memcpy(calls->captures.difference, trial->difference, sizeof trial->difference);
    return fit;
}

static int compare_to_graph(const void *place, const void *graph)
{
    return COMPARE(*(const size_t *)place, (*(const struct graph *const *)graph)->place);
}

/* The pieces of a model run in the order of their capture. */
static void tie_to_next(struct trial *trial, const struct fit *fit, struct tie *ties)
{
    struct captures *captures = &trial->calls->captures;
    size_t next = sorted_place(&captures->latest, fit->graphs.items, fit->graphs.count,
                               sizeof(const struct graph *), compare_to_graph);
    const struct graph *graph = fit->graphs.items[next % fit->graphs.count];

    list_graph(&trial->captured, trial->calls, graph);
    line_up(&trial->ran, &trial->captured, graph);
    for (size_t i = 0; i < trial->ran.list.count; i++) {
        struct tie *tie = &ties[trial->ran.list.items[i].place];

        tie->replay = tie->launch;
        tie->launch = graph->nodes.list.items[trial->captured.list.items[i].place];
    }
    captures->latest = graph->place + 1;
    captures->tied_replays++;
}

bool captures_tie(struct calls *calls, struct tie *ties, size_t count)
{
    calls->captures.replays++;
    if (!calls->captures.graphs.count)
        return false;

    struct batch batch = batch_around(calls, ties->launch);
    struct trial trial = {
        calls, MAX(count_is_known(batch.tokens) ? batch.tokens : 0, batch.padded_tokens)};

    list_replay(&trial.ran, calls, ties, count);

    const struct fit *fit = recall_fit(&trial, ties, count);

    if (fit->graphs.count)
        tie_to_next(&trial, fit, ties);
    vector_free(&trial.ran.list);
    vector_free(&trial.captured.list);
    return fit->graphs.count;
}

void captures_free(struct captures *captures)
{
    for (size_t i = 0; i < captures->graphs.count; i++)
        vector_free(&captures->graphs.items[i]->nodes.list);
    for (size_t i = 0; i < captures->aside.count; i++)
        recording_free(&captures->aside.items[i]);
    for (size_t i = 0; i < captures->fits.values.count; i++)
        vector_free(&((struct fit *)captures->fits.values.items[i])->graphs);
    vector_free(&captures->graphs);
    vector_free(&captures->aside);
    map_free(&captures->fits);
    arena_free(&captures->arena);
}
