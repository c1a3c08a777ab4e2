/*
 * The kernels of a graph's replay have no ops. The launches that captured the graph have, and made
 * its nodes in the order in which they run.
 */
#include "base/text.h"
#include "dialect/names.h"
#include "model/calls/parts.h"

/* A server pads a step's tokens up to a size that it has captured: to twice as many, or by this. */
#define MOST_PADDING 8

#define ANY_PIECE SIZE_MAX

/* A node of a graph, or a kernel of a replay. */
struct member {
    struct span name; /* of a kernel; empty if it is not known */
    bool is_kernel;
    enum category category; /* of a replay's kernel, by its name; of a node, by its op's rule */
    const char *op;         /* of a node */
    uint64_t node;
    size_t place; /* in the capture, or by start */
};

struct members {
    VECTOR(struct member) list;
    bool are_named;
};

/* A runtime may run a graph's copies and memsets as kernels of its own. */
static void list_replay(struct members *members, const struct calls *calls, const struct tie *ties,
                        size_t count)
{
    members->list.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct event event = store_event(&calls->timeline->store, ties[i].work);
        bool is_kernel = event.op->kind & OP_KERNEL && !kernel_is_of_runtime(event.op->name);
        struct span name = is_kernel ? kernel_without_descriptor(event.op->name) : (struct span){0};

        VECTOR_PUSH(&members->list, (struct member){name, is_kernel, .op = "",
                                                    .node = torch_graph_node(&event), .place = i});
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
        member.op = op;
        member.category = owner ? aten_rule_category(frame_of(calls, owner)->rule) : CATEGORY_NONE;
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
    if (!graph->has_branches || (ran->list.count && ran->list.items[0].node)) {
        VECTOR_SORT(&ran->list, graph->has_branches ? compare_nodes : compare_places);
        return true;
    }
    VECTOR_SORT(&ran->list, compare_names);
    VECTOR_SORT(&captured->list, compare_names);
    return captured->are_named;
}

/* Where the capture names no kernel, a collective or a GEMM still cannot be that of any op. */
static bool may_be_alike(const struct member *ran, const struct member *captured)
{
    if (ran->is_kernel != captured->is_kernel)
        return false;
    if (captured->name.size)
        return span_equal(ran->name, captured->name);
    return !captured->category ||
           (ran->category != CATEGORY_COMMUNICATION &&
            (ran->category != CATEGORY_GEMM || category_is_matrix_work(captured->category)));
}

static size_t count_alike(const struct members *ran, const struct members *captured)
{
    size_t count = 0;

    while (count < MIN(ran->list.count, captured->list.count) &&
           may_be_alike(&ran->list.items[count], &captured->list.items[count]))
        count++;
    return count;
}

static struct phrase member_phrase(const struct members *members, size_t place)
{
    struct buffer name SCOPED(buffer_free) = {0};

    if (place == members->list.count)
        return phrase_of("nothing more");

    const struct member *member = &members->list.items[place];

    if (!member->is_kernel)
        return phrase_of("a copy or a memset");
    if (!member->name.size)
        return phrase_of("a kernel%s%.100s", *member->op ? " of " : "", member->op);
    buffer_append_span(&name, member->name);
    return name_phrase(buffer_string(&name));
}

/* The graphs that fit one kind of replay, in the order of their capture. */
struct fit {
    VECTOR(const struct graph *) graphs;
};

struct trial {
    struct calls *calls;
    uint64_t tokens; /* of the step; or 0 */
    uint64_t rank;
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

static uint64_t hash_inputs(struct calls *calls, const struct graph *graph)
{
    struct buffer inputs SCOPED(buffer_free) = {0};

    for (size_t i = 0; i < graph->nodes.list.count; i++) {
        const struct slice *owner = owner_of(calls, graph->nodes.list.items[i]);

        if (!owner)
            continue;

        struct event event = store_event(&calls->timeline->store, owner);

        buffer_append_span(&inputs, SPAN_OF(event.op));
        torch_append_own_inputs(&inputs, &event);
    }
    return hash_bytes(buffer_span(&inputs));
}

/* The replay's own rank comes first, and then the smallest size that holds its step's tokens. */
static int compare_graphs(const struct trial *trial, const struct graph *a, const struct graph *b)
{
    int order = COMPARE(b->rank == trial->rank, a->rank == trial->rank);

    return order || !trial->tokens || !a->tokens || !b->tokens ? order
                                                               : COMPARE(a->tokens, b->tokens);
}

static void find_fit(struct trial *trial, struct fit *fit, const struct tie *ties)
{
    const struct captures *captures = &trial->calls->captures;
    bool needs_difference = !*captures->difference;

    for (size_t i = 0; i < trial->ran.list.count; i++)
        trial->ran.list.items[i].category =
            classify_kernel(timeline_op(trial->calls->timeline, ties[i].work));
    for (size_t i = 0; i < captures->graphs.count; i++) {
        struct graph *graph = captures->graphs.items[i];
        int order = fit->graphs.count ? compare_graphs(trial, graph, fit->graphs.items[0]) : 0;

        if ((graph->nodes.list.count != trial->ran.list.count && !needs_difference) || order > 0 ||
            !graph_fits(trial, graph))
            continue;
        if (order < 0)
            fit->graphs.count = 0;
        graph->inputs = hash_inputs(trial->calls, graph);
        VECTOR_PUSH(&fit->graphs, graph);
    }
}

static const struct fit *recall_fit(struct trial *trial, const struct tie *ties, size_t count)
{
    struct calls *calls = trial->calls;
    bool fresh = false;

    calls->text.size = 0;
    buffer_append_span(&calls->text, SPAN_OF(trial->tokens));
    buffer_append_span(&calls->text, SPAN_OF(trial->rank));
    for (size_t i = 0; i < count; i++)
        buffer_append_span(&calls->text, SPAN_OF(ties[i].work->op));

    struct fit *fit =
        map_insert(&calls->captures.fits, buffer_span(&calls->text), sizeof *fit, &fresh);

    if (fresh)
        find_fit(trial, fit, ties);
    return fit;
}

/* How many graphs the step has launched before, whether or not their kernels are in the trace. */
static size_t count_earlier(struct calls *calls, const struct slice *step,
                            const struct slice *launch)
{
    struct captures *captures = &calls->captures;

    if (captures->step != step || captures->counted_to > launch) {
        captures->step = captures->counted_to = step;
        captures->earlier = 0;
    }
    for (; captures->counted_to < launch; captures->counted_to++)
        captures->earlier +=
            timeline_op(calls->timeline, captures->counted_to)->launch_role == LAUNCH_GRAPH;
    return captures->earlier;
}

/* Of the graphs that are that piece of their model, or of all: the first, if they agree in inputs.
 */
static const struct graph *choose(const struct fit *fit, size_t piece)
{
    const struct graph *chosen = NULL;

    for (size_t i = 0; i < fit->graphs.count; i++) {
        const struct graph *graph = fit->graphs.items[i];

        if (piece != ANY_PIECE && piece % graph->first->piece_count != graph->piece)
            continue;
        if (chosen && chosen->inputs != graph->inputs)
            return NULL;
        chosen = chosen ? chosen : graph;
    }
    return chosen;
}

/* A step runs the pieces of one size in the order of their capture. */
static const struct graph *find_graph(struct trial *trial, const struct fit *fit,
                                      const struct slice *step, const struct slice *launch)
{
    const struct graph *any = choose(fit, ANY_PIECE);
    const struct graph *piece =
        step && fit->graphs.count ? choose(fit, count_earlier(trial->calls, step, launch)) : NULL;

    if (piece && (piece->tokens || any))
        return piece;
    if (!any && fit->graphs.count)
        differ(trial, SIZE_MAX - 1, "graphs of different shapes fit a replay equally well");
    return any;
}

static void tie_to(struct trial *trial, const struct graph *graph, struct tie *ties)
{
    list_graph(&trial->captured, trial->calls, graph);
    line_up(&trial->ran, &trial->captured, graph);
    for (size_t i = 0; i < trial->ran.list.count; i++) {
        struct tie *tie = &ties[trial->ran.list.items[i].place];

        tie->replay = tie->launch;
        tie->launch = graph->nodes.list.items[trial->captured.list.items[i].place];
    }
    trial->calls->captures.tied_replays++;
}

bool captures_tie(struct calls *calls, struct tie *ties, size_t count)
{
    struct captures *captures = &calls->captures;
    struct batch batch;

    captures->replays++;
    if (!captures->graphs.count)
        return false;

    const struct slice *step = step_around(calls, ties->launch, &batch);
    struct trial trial = {calls,
                          MAX(count_is_known(batch.tokens) ? batch.tokens : 0, batch.padded_tokens),
                          process_group(ties->track->process)};

    list_replay(&trial.ran, calls, ties, count);

    const struct graph *graph =
        find_graph(&trial, recall_fit(&trial, ties, count), step, ties->launch);

    if (graph)
        tie_to(&trial, graph, ties);
    else if (!*captures->difference)
        memcpy(captures->difference, trial.difference, sizeof trial.difference);
    vector_free(&trial.ran.list);
    vector_free(&trial.captured.list);
    return graph;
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
