/* A device's clock against its host's: work starts after its launch, and ends before a wait for it
 * does. */
#include "base/statistics.h"
#include "dialect/copies.h"
#include "model/path/sweep.h"

/* With fewer events that break those rules, it is they that are wrong, and not the clock. */
#define FEWEST_WITNESSES 3
#define LONGEST_SKEW_US 1e5

struct witnesses {
    struct figures early; /* by how much work starts before its launch */
    struct figures late;  /* by how much it ends after the next wait for its stream */
    double least_delay;   /* from a launch to its work */
};

static void see_request(struct witnesses *witnesses, const struct builder *builder,
                        const struct request *request)
{
    double delay = request->own_start - worker_time(builder->worker, request->call->start);

    witnesses->least_delay = MIN(witnesses->least_delay, delay);
    if (delay < 0 && -delay < LONGEST_SKEW_US)
        VECTOR_PUSH(&witnesses->early.list, -delay);
}

/* The largest figure that the next few agree with, as those of an idle device do; or 0. */
static double agreed_most(struct figures *figures)
{
    size_t count = figures->list.count;

    figures_sort(figures);
    for (size_t end = count; end >= FEWEST_WITNESSES; end--) {
        if (figures->list.items[end - 1] - figures->list.items[end - FEWEST_WITNESSES] <=
            CLOCK_SLACK_US)
            return figures->list.items[end - 1];
    }
    return 0;
}

static double find_shift(struct builder *builder, uint32_t first_node)
{
    struct witnesses witnesses = {.least_delay = LONGEST_SKEW_US};
    const struct request *latest = NULL;

    for (const struct request *request = builder->requests.items;
         request < VECTOR_END(&builder->requests); request++) {
        if (request->call && request->is_used && request->last > first_node)
            see_request(&witnesses, builder, request);
        if (request->is_used) {
            latest = request->last > first_node ? request : NULL;
        } else if (latest && request->call && span_of(builder, request->call)->deed == DEED_WAIT &&
                   op_waits_for_stream(timeline_op(builder->timeline, request->call))) {
            VECTOR_PUSH(&witnesses.late.list,
                        builder->graph->nodes.items[latest->last].end -
                            worker_time(builder->worker, slice_end(request->call)));
            latest = NULL;
        }
    }

    double shift = agreed_most(&witnesses.early);

    /* Until hardly a kernel is early; or until most waits hold, and still none is. */
    if (shift == 0 && witnesses.late.list.count >= FEWEST_WITNESSES)
        shift = -MAX(MIN(figures_median(&witnesses.late), witnesses.least_delay), 0);
    vector_free(&witnesses.early.list);
    vector_free(&witnesses.late.list);
    return shift;
}

/* It is that of the work, or that of the last annotation. */
static void move_end(struct worker *worker, double work_end)
{
    const struct member *leader = worker->members.items;
    bool is_own = worker->members.count == 1 && leader->step_count &&
                  view_steps(leader->view)->is_by_host && work_end > 0;

    worker->end =
        MAX(is_own ? MAX(leader->steps[leader->step_count - 1].end, worker->start) : worker->end,
            worker->start + llround(ceil(work_end / worker->tick_us)));
}

void clocks_mend(struct builder *builder, uint32_t first_node)
{
    struct path_graph *graph = builder->graph;
    double shift = find_shift(builder, first_node);
    double end = worker_time(builder->worker, builder->worker->end);
    double work_end = 0;

    if (shift == 0)
        return;
    for (struct node *node = &graph->nodes.items[first_node]; node < VECTOR_END(&graph->nodes);
         node++) {
        if (node->holder == NO_NODE)
            continue;
        work_end = node->end <= end ? MAX(work_end, node->end + shift) : work_end;
        node->start = MAX(node->start + shift, 0);
        node->end = MAX(node->end + shift, 0);
    }
    for (struct request *request = builder->requests.items;
         request < VECTOR_END(&builder->requests); request++) {
        if (request->is_used && request->last > first_node)
            request->own_start = request->work_start += shift;
    }
    move_end(builder->worker, work_end);
    graph->shifted_us = MAX(graph->shifted_us, fabs(shift));
}
