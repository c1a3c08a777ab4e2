/* How much earlier each node would end. */
#include "model/path/path.h"

static struct change change_of(const struct scenario *scenario, size_t subject)
{
    return subject < scenario->changes.count ? scenario->changes.items[subject]
                                             : (struct change){0};
}

static struct change *find_change(struct scenario *scenario, const struct subject *subject)
{
    VECTOR_EXTEND(&scenario->changes, subject->index + (size_t)1);
    return &scenario->changes.items[subject->index];
}

void scenario_save(struct scenario *scenario, const struct subject *subject, double saved)
{
    struct change *change = find_change(scenario, subject);

    change->saved = (float)(1 - (1 - change->saved) * (1 - saved));
}

void scenario_remove(struct scenario *scenario, const struct critical_path *path, enum cause cause)
{
    for (size_t i = 0; i < path->graph->subjects.values.count; i++) {
        const struct subject *subject = graph_subject(path->graph, i);
        bool goes = subject->cause == cause && cause != CAUSE_UNSEEN;

        if (goes)
            scenario_save(scenario, subject, cause == CAUSE_LAUNCH ? 1 - path->sync_share : 1);
        if (subject->blocking == BLOCKS_BY_CHOICE &&
            (cause == CAUSE_SYNC || (goes && cause != CAUSE_LAUNCH)))
            find_change(scenario, subject)->is_unblocked = true;
    }
}

void scenario_free(struct scenario *scenario)
{
    vector_free(&scenario->changes);
}

/* What a node waits for longest, and how much earlier that lets it start. */
struct lead {
    uint32_t from;
    double gain;
};

ALWAYS_INLINE struct lead find_lead(const struct critical_path *path,
                                    const struct scenario *scenario, uint32_t place)
{
    const struct path_graph *graph = path->graph;
    const struct node *node = &graph->nodes.items[place];
    const double *gains = path->gains.items;
    float gap_saved = node->gap ? change_of(scenario, node->gap).saved : 0;
    double shrink =
        gap_saved != 0 ? gap_saved * MAX(node->start - graph->nodes.items[node->holder].end, 0) : 0;
    struct lead lead = {place - 1,
                        gains[place - 1] + node->slack + (node->holder == place - 1 ? shrink : 0)};

    if (!node->edges || change_of(scenario, node->subject).is_unblocked)
        return lead;
    for (uint32_t next = node->edges; next; next = graph->edges.items[next].next) {
        const struct edge *edge = &graph->edges.items[next];
        double gain = gains[edge->from] + edge->slack + (edge->from == node->holder ? shrink : 0);

        if (gain < lead.gain || (gain == lead.gain && edge->from == node->holder))
            lead = (struct lead){edge->from, gain};
    }
    return lead;
}

static const struct worker *find_last_worker(const struct critical_path *path)
{
    const struct path_graph *graph = path->graph;
    const struct worker *last = graph->last;

    for (const struct worker *worker = graph->workers.items; worker < VECTOR_END(&graph->workers);
         worker++) {
        if (path->gains.items[worker->finish] + worker->slack <
            path->gains.items[last->finish] + last->slack)
            last = worker;
    }
    return last;
}

HOT double path_replay(struct critical_path *path, const struct scenario *scenario)
{
    const struct path_graph *graph = path->graph;

    VECTOR_EXTEND(&path->gains, graph->nodes.count);
    for (size_t i = 0; i < graph->order.count; i++) {
        for (uint32_t j = graph->order.items[i].first; j < graph->order.items[i].end; j++) {
            const struct node *node = &graph->nodes.items[j];

            if (node->holder != NO_NODE)
                path->gains.items[j] =
                    find_lead(path, scenario, j).gain +
                    change_of(scenario, node->subject).saved * (node->end - node->start);
        }
    }

    const struct worker *last = find_last_worker(path);

    return MIN(path->gains.items[last->finish] + last->slack, path->window_us) /
           (double)graph->step_count;
}

double path_saving_us(struct critical_path *path, enum cause cause)
{
    struct scenario scenario SCOPED(scenario_free) = {0};

    scenario_remove(&scenario, path, cause);
    return path_replay(path, &scenario);
}

void path_replayed_budget(const struct critical_path *path, const struct scenario *scenario,
                          double by_cause[CAUSE_COUNT])
{
    const struct path_graph *graph = path->graph;

    for (uint32_t place = find_last_worker(path)->finish;
         graph->nodes.items[place].holder != NO_NODE;) {
        const struct node *node = &graph->nodes.items[place];
        uint32_t from = find_lead(path, scenario, place).from;

        by_cause[graph_subject(graph, node->subject)->cause] +=
            (1 - change_of(scenario, node->subject).saved) * (node->end - node->start);
        if (from == node->holder && node->gap)
            by_cause[graph_subject(graph, node->gap)->cause] +=
                (1 - change_of(scenario, node->gap).saved) *
                MAX(node->start - graph->nodes.items[from].end, 0);
        place = from;
    }
}
