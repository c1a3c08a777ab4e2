/* The walk back from the window's end, and the part of it that blocking calls expose. */
#include "model/path/path.h"

#include "model/collectives/collectives.h"

/* Of the step: less time in and between ops, or less that blocking exposes, is not worth a split.
 */
#define LEAST_LAUNCH_SHARE 0.003

static void walk(struct critical_path *path)
{
    const struct node *nodes = path->graph->nodes.items;

    for (uint32_t last = path->graph->last->finish; last != NO_NODE;) {
        uint32_t first = last;

        while (nodes[first].holder == first - 1 && first)
            first--;
        VECTOR_PUSH(&path->legs, (struct stretch){first, last + 1});
        last = nodes[first].holder;
    }
}

static void add_up(struct critical_path *path)
{
    const struct path_graph *graph = path->graph;
    struct tally *blocker = NULL;

    VECTOR_EXTEND(&path->tallies, graph->subjects.values.count);
    for (struct path_cursor cursor = {0}; path_next(path, &cursor);) {
        const struct subject *subject = cursor.subject;

        path->window_us += cursor.length_us;
        path->by_cause[subject->cause] += cursor.length_us;
        path->tallies.items[subject->index].time_us += cursor.length_us;
        if (subject->work)
            blocker = NULL;
        else if (cursor.wait)
            blocker = &path->tallies.items[cursor.wait];
        if (blocker)
            *(subject->cause == CAUSE_LAUNCH ? &blocker->exposed_launch_us
                                             : &blocker->exposed_work_us) += cursor.length_us;
    }
}

static bool has_blocking_calls(const struct path_graph *graph)
{
    for (size_t i = 0; i < graph->subjects.values.count; i++) {
        if (graph_subject(graph, i)->blocking == BLOCKS_BY_CHOICE)
            return true;
    }
    return false;
}

/* Other work that a call exposes is its own cause, so all of that is taken away first. */
static void find_sync_share(struct critical_path *path)
{
    static const enum cause others[] = {CAUSE_INPUT, CAUSE_COMPILE, CAUSE_ALLOCATOR, CAUSE_HOST,
                                        CAUSE_TRANSFER};
    struct scenario unblocked SCOPED(scenario_free) = {0};
    struct scenario quick SCOPED(scenario_free) = {0};

    for (size_t i = 0; i < COUNT_OF(others); i++) {
        scenario_remove(&unblocked, path, others[i]);
        scenario_remove(&quick, path, others[i]);
    }

    double base_us = path_replay(path, &quick);

    scenario_remove(&unblocked, path, CAUSE_SYNC);
    scenario_remove(&quick, path, CAUSE_LAUNCH);

    double hidden_us = path_replay(path, &unblocked) - base_us;
    double launch_us = path_replay(path, &quick) - base_us;

    path->sync_share = hidden_us > LEAST_LAUNCH_SHARE * path_step_us(path) && launch_us > 0
                           ? MIN(hidden_us / launch_us, 1)
                           : 0;
    path->sync_saving_us =
        MAX(MIN(hidden_us, path->by_cause[CAUSE_LAUNCH] / (double)path->graph->step_count), 0);
}

struct critical_path *path_want(struct models *models, const char *rows)
{
    models_want_calls(models, rows);
    collectives_of(models)->keeps_calls = true;
    if (!models->path) {
        models->path = xcalloc(1, sizeof *models->path);
        models->path->graph = xcalloc(1, sizeof(struct path_graph));
        models->path->graph->models = models;
    }
    return models->path;
}

void path_find(struct critical_path *path)
{
    struct path_graph *graph = path->graph;

    if (path->is_found)
        return;
    path->is_found = true;
    graph_build(graph);
    if (!graph->last)
        return;
    walk(path);
    add_up(path);
    if (path->by_cause[CAUSE_LAUNCH] < LEAST_LAUNCH_SHARE * path->window_us ||
        !has_blocking_calls(graph))
        return;
    find_sync_share(path);
    path->by_cause[CAUSE_SYNC] = path->sync_share * path->by_cause[CAUSE_LAUNCH];
    path->by_cause[CAUSE_LAUNCH] -= path->by_cause[CAUSE_SYNC];
}

void path_free(struct critical_path *path)
{
    vector_free(&path->legs);
    vector_free(&path->tallies);
    vector_free(&path->gains);
    vector_free(&path->graph->nodes);
    vector_free(&path->graph->edges);
    vector_free(&path->graph->order);
}
