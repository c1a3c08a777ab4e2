/* An order of the nodes in which each comes after all that it waits for. */
#include "model/path/builder.h"

struct cursor {
    uint32_t node; /* the lane's first that has no place yet */
    uint32_t edge; /* that node's first that may not be ready */
    uint32_t goal; /* while the lane is on the stack: the node that another waits for */
    bool is_stacked;
};

struct sorter {
    struct path_graph *graph;
    VECTOR(struct cursor) cursors; /* by lane */
    VECTOR(uint64_t) placed;       /* a bit for each node */
    VECTOR(size_t) stack;
};

/* Places the lane's nodes until one must wait. Returns the edge that it waits for, or NULL. */
HOT static struct edge *advance(struct sorter *sorter, size_t lane)
{
    struct path_graph *graph = sorter->graph;
    struct cursor *cursor = &sorter->cursors.items[lane];
    uint64_t *placed = sorter->placed.items;
    uint32_t end = graph->lanes.items[lane].end;
    uint32_t node = cursor->node;
    uint32_t next = cursor->edge;

    while (node < end) {
        const struct edge *edge = next ? &graph->edges.items[next] : NULL;

        if (!edge) {
            placed[node / 64] |= (uint64_t)1 << node % 64;
            next = ++node < end ? graph->nodes.items[node].edges : 0;
        } else if (placed[edge->from / 64] >> edge->from % 64 & 1) {
            next = edge->next;
        } else {
            break;
        }
    }
    if (node > cursor->node)
        VECTOR_PUSH(&graph->order, (struct stretch){cursor->node, node});
    cursor->node = node;
    cursor->edge = next;
    return next ? &graph->edges.items[next] : NULL;
}

/* Only clocks that disagree make a cycle. What the node then waited for is unknown. */
static void break_cycle(struct path_graph *graph, uint32_t node, struct edge *edge)
{
    if (graph->nodes.items[node].holder == edge->from)
        graph_hold(graph, node, node - 1, GAP_UNSEEN);
    *edge = (struct edge){node - 1, edge->next, INFINITY};
    graph->cycle_count++;
}

static void push(struct sorter *sorter, size_t lane, uint32_t goal)
{
    sorter->cursors.items[lane].goal = goal;
    sorter->cursors.items[lane].is_stacked = true;
    VECTOR_PUSH(&sorter->stack, lane);
}

static void work_off_stack(struct sorter *sorter)
{
    struct path_graph *graph = sorter->graph;

    while (sorter->stack.count) {
        size_t lane = sorter->stack.items[sorter->stack.count - 1];
        struct cursor *cursor = &sorter->cursors.items[lane];
        struct edge *edge = advance(sorter, lane);

        if (!edge || cursor->node > cursor->goal) {
            cursor->is_stacked = false;
            sorter->stack.count--;
            continue;
        }

        size_t other = (size_t)(graph_lane(graph, edge->from) - graph->lanes.items);

        if (sorter->cursors.items[other].is_stacked)
            break_cycle(graph, cursor->node, edge);
        else
            push(sorter, other, edge->from);
    }
}

void order_find(struct path_graph *graph)
{
    struct sorter sorter = {graph};

    VECTOR_EXTEND(&sorter.placed, graph->nodes.count / 64 + 1);
    for (size_t i = 0; i < graph->lanes.count; i++)
        VECTOR_PUSH(&sorter.cursors, (struct cursor){graph->lanes.items[i].first});
    for (size_t i = 0; i < graph->lanes.count; i++) {
        push(&sorter, i, NO_NODE);
        work_off_stack(&sorter);
    }
    vector_free(&sorter.cursors);
    vector_free(&sorter.placed);
    vector_free(&sorter.stack);
}
