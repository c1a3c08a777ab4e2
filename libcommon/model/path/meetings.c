/* The edges between ranks: a collective's transfer starts when its last rank arrives. */
#include "model/collectives/collectives.h"
#include "model/path/builder.h"

void meetings_prepare(struct path_graph *graph)
{
    struct collectives *collectives = collectives_of(graph->models);
    struct map by_view SCOPED(map_free) = {0};

    collectives_measure(collectives);
    for (size_t i = 0; i < collectives->ranks.count; i++)
        map_remember(&by_view, (uintptr_t)collectives->ranks.items[i]->view,
                     collectives->ranks.items[i]);
    for (size_t i = 0; i < graph->workers.count; i++) {
        struct worker *worker = &graph->workers.items[i];

        worker->clock = worker;
        for (size_t j = worker->members.count; j--;) {
            struct member *member = &worker->members.items[j];
            struct rank *rank = map_recall(&by_view, (uintptr_t)member->view);

            member->rank = rank;
            if (!rank)
                continue;
            worker->clock = rank_find_root(rank);
            worker->ahead_us =
                view_us(member->view, worker->start) - rank->clock.offset / PS_PER_US;
        }
    }
}

/* One rank's part in a call. */
struct guest {
    const struct worker *worker;
    struct node *transfer;
};

static struct guest guest_of(const struct path_graph *graph, const struct arrival *arrival)
{
    return (struct guest){&graph->workers.items[arrival->worker],
                          &graph->nodes.items[arrival->node + 1]};
}

/* By how much the one came before the other. With no clock between them, they end together. */
static double head_start(struct guest one, struct guest other)
{
    if (one.worker->clock != other.worker->clock)
        return (one.transfer->end - one.transfer->start) -
               (other.transfer->end - other.transfer->start);
    return (other.worker->ahead_us - one.worker->ahead_us) +
           (other.transfer->start - one.transfer->start);
}

static void join_call(struct path_graph *graph, const struct arrival *arrivals, size_t count)
{
    const struct arrival *last = arrivals;

    for (size_t i = 1; i < count; i++) {
        if (head_start(guest_of(graph, last), guest_of(graph, &arrivals[i])) > 0)
            last = &arrivals[i];
    }
    for (size_t i = 0; i < count; i++) {
        struct guest guest = guest_of(graph, &arrivals[i]);
        double wait = head_start(guest, guest_of(graph, last));
        double length = guest.transfer->end - guest.transfer->start;

        /* One that left before the last came, as a broadcast's root may, waited for nobody. */
        if (&arrivals[i] == last || wait > length + CLOCK_SLACK_US)
            continue;
        wait = MAX(MIN(wait, length), 0);
        graph_add_edge(graph, arrivals[i].node, last->node, wait);
        guest.transfer->start += wait;
        guest.transfer->slack = (float)wait;
        graph_hold(graph, arrivals[i].node + 1, last->node, GAP_NONE);
    }
}

ORDER(compare_arrivals, struct arrival, RISING(call), RISING(node));

void meetings_join(struct builder *builder)
{
    const struct arrival *arrivals = builder->arrivals.items;

    VECTOR_SORT(&builder->arrivals, compare_arrivals);
    for (size_t first = 0, end = 0; first < builder->arrivals.count; first = end) {
        while (end < builder->arrivals.count && arrivals[end].call == arrivals[first].call)
            end++;
        join_call(builder->graph, arrivals + first, end - first);
    }
}
