/* The edges between threads: autograd's and XLA's own launch work for the main one. */
#include "model/path/sweep.h"

/* After a shorter rest, a thread goes on with the same errand. */
#define LONGEST_REST_US 50

/* One that starts so little before an event of the main thread may have started after it. */
#define JITTER_US 1

static bool launches_work(struct builder *builder, const struct slices *slices)
{
    for (size_t i = 0; i < slices->list.count; i++) {
        const struct slice *slice = &slices->list.items[i];

        if (slice->link || span_of(builder, slice)->is_dispatch
                ? request_of_call(builder, slice) != NULL
                : !builder->graph->device_count && span_of(builder, slice)->deed == DEED_GRADIENT)
            return true;
    }
    return false;
}

/* One for each outermost op, since frames and annotations may last as long as the thread. */
static void list_errands(struct sweep *sweep, size_t thread)
{
    const struct slices *slices = view_thread(sweep->view, thread);
    size_t first = sweep->errands.count;
    int64_t busy_until = INT64_MIN;
    bool is_gradient = false;

    for (const struct slice *slice = slices->list.items; slice < VECTOR_END(&slices->list);
         slice++) {
        const struct span_facts *facts = span_of(sweep->builder, slice);
        struct errand errand = {thread, sweep_time(sweep, slice->start),
                                sweep_time(sweep, slice_end(slice)), .join = NO_NODE};

        is_gradient |= facts->deed == DEED_GRADIENT;
        if (slice->start < busy_until || (facts->kind != SPAN_OP && !slice->link))
            continue;
        busy_until = slice_end(slice);
        if (errand.end <= 0 || errand.start >= sweep->end)
            continue;
        if (sweep->errands.count > first &&
            errand.start - sweep->errands.items[sweep->errands.count - 1].end < LONGEST_REST_US)
            sweep->errands.items[sweep->errands.count - 1].end = errand.end;
        else
            VECTOR_PUSH(&sweep->errands, errand);
    }
    for (size_t i = first; i < sweep->errands.count; i++)
        sweep->errands.items[i].is_gradient = is_gradient;
}

ORDER(compare_starts, struct errand, RISING(start), RISING(thread));

void errands_find(struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->view->host->threads.count; i++) {
        if (i != sweep->thread && launches_work(sweep->builder, view_thread(sweep->view, i)))
            list_errands(sweep, i);
    }
    VECTOR_SORT(&sweep->errands, compare_starts);
}

ORDER(compare_threads, struct errand, RISING(thread), RISING(start));

/* The time between two that the main thread waits for together is the other thread's own. */
void errands_sort_by_thread(struct sweep *sweep)
{
    struct errand *errands = sweep->errands.items;
    size_t count = 0;

    VECTOR_SORT(&sweep->errands, compare_threads);
    for (size_t i = 0; i < sweep->errands.count; i++) {
        if (count && errands[i].thread == errands[count - 1].thread && errands[i].join != NO_NODE &&
            errands[i].join == errands[count - 1].join)
            errands[count - 1].end = errands[i].end;
        else
            errands[count++] = errands[i];
    }
    sweep->errands.count = count;
    sweep->next_errand = 0;
}

static struct errand *next_before(const struct sweep *sweep, double time)
{
    struct errand *next = sweep->next_errand < sweep->errands.count
                              ? &sweep->errands.items[sweep->next_errand]
                              : NULL;

    return next && next->start < time - JITTER_US ? next : NULL;
}

void errands_release(struct sweep *sweep, double to)
{
    for (struct errand *errand; sweep->is_main && (errand = next_before(sweep, to));
         sweep->next_errand++)
        errand->fork = sweep_seal(sweep);
}

/* The main thread shows nothing until `to`. */
static bool is_awaited(const struct sweep *sweep, const struct errand *errand, double to)
{
    return errand->end <= to + CLOCK_SLACK_US &&
           (errand->is_gradient || sweep_context(sweep)->is_launching);
}

static void wait_for_errands(struct sweep *sweep, double to)
{
    struct path_graph *graph = sweep->builder->graph;
    uint32_t fork = sweep_seal(sweep);
    double end = sweep->now;

    for (struct errand *errand; (errand = next_before(sweep, to)); sweep->next_errand++) {
        errand->fork = fork;
        if (is_awaited(sweep, errand, to)) {
            errand->join = fork + 1;
            end = MAX(end, MIN(errand->end, to));
        }
    }
    graph_add_node(graph, end, end, GAP_NONE);
    graph->nodes.items[sweep_seal(sweep)].slack = (float)(end - sweep->now);
    sweep->now = end;
    sweep->unlaunched = sweep->sealed;
}

static void pass_main(struct sweep *sweep, double to)
{
    for (struct errand *errand; (errand = next_before(sweep, to));) {
        sweep_spend(sweep, errand->start);
        if (is_awaited(sweep, errand, to)) {
            wait_for_errands(sweep, to);
        } else {
            errand->fork = sweep_seal(sweep);
            sweep->next_errand++;
        }
    }
    sweep_spend(sweep, to);
}

static void begin_errand(struct sweep *sweep, const struct errand *errand)
{
    struct path_graph *graph = sweep->builder->graph;
    double start = MAX(errand->start, sweep->now);
    uint32_t node = graph_add_node(graph, start, start, GAP_NONE);

    graph->nodes.items[node].slack = (float)(start - sweep->now);
    graph_hold(graph, node, errand->fork, GAP_LAUNCH);
    sweep->unlaunched = sweep_seal(sweep);
    sweep->now = start;
    sweep->is_on_errand = true;
}

static void end_errand(struct sweep *sweep, const struct errand *errand)
{
    struct path_graph *graph = sweep->builder->graph;
    const struct node *join = errand->join == NO_NODE ? NULL : &graph->nodes.items[errand->join];

    if (join && errand->end >= join->start && join->holder == errand->join - 1)
        graph_hold(graph, errand->join, sweep_seal(sweep), GAP_NONE);
    else if (join)
        graph_add_edge(graph, sweep_seal(sweep), errand->join, join->start - errand->end);
    sweep->is_on_errand = false;
    sweep->next_errand++;
}

/* Between its errands a thread is idle, and has no nodes. */
static void pass_helper(struct sweep *sweep, double to)
{
    while (sweep->next_errand < sweep->errands.count) {
        const struct errand *errand = &sweep->errands.items[sweep->next_errand];

        if (errand->thread != sweep->thread || errand->start > to)
            return;
        if (!sweep->is_on_errand)
            begin_errand(sweep, errand);
        sweep_spend(sweep, MIN(to, errand->end));
        if (to < errand->end)
            return;
        end_errand(sweep, errand);
    }
}

HOT void errands_pass(struct sweep *sweep, double to)
{
    (sweep->is_main ? pass_main : pass_helper)(sweep, to);
}
