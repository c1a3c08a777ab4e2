/* The walk back from the window's end, and the part of it that blocking calls expose. */
#include "model/path/path.h"

#include "model/collectives/collectives.h"

/* Of the step: less time in and between ops is not worth the replays that would split it. */
#define LEAST_LAUNCH_SHARE 0.001

/* What is left of a split is no segment if it is shorter. */
#define LEAST_SEGMENT_US 0.001

struct walker {
    struct critical_path *path;
    const struct worker *worker;
    double now;         /* on its clock */
    struct tally since; /* it was on a device, or at a call that blocked */
};

/* What clocks that disagree have made overlap goes to the later. */
static void walk_to(struct walker *walker, double start, uint32_t node, uint32_t subject)
{
    if (start >= walker->now)
        return;

    double length = walker->now - start;

    if (walker->worker->pauses.count)
        length -= worker_paused(walker->worker, start, walker->now);
    walker->now = start;
    if (length <= 0)
        return;

    const struct subject *own = graph_subject(walker->path->graph, subject);

    VECTOR_PUSH(&walker->path->segments, (struct segment){length, node, subject & INT32_MAX});
    walker->path->tallies.items[subject].time_us += length;
    if (own->work)
        walker->since = (struct tally){0};
    else
        *(own->cause == CAUSE_LAUNCH ? &walker->since.exposed_launch_us
                                     : &walker->since.exposed_work_us) += length;
}

static void pass_wait(struct walker *walker, uint32_t subject)
{
    struct tally *tally = &walker->path->tallies.items[subject];

    tally->exposed_launch_us += walker->since.exposed_launch_us;
    tally->exposed_work_us += walker->since.exposed_work_us;
    walker->since = (struct tally){0};
}

static void walk(struct critical_path *path)
{
    const struct path_graph *graph = path->graph;
    const struct node *nodes = graph->nodes.items;
    struct walker walker = {path, graph->last, nodes[graph->last->finish].end};

    for (uint32_t place = graph->last->finish; nodes[place].holder != NO_NODE;
         place = nodes[place].holder) {
        const struct node *node = &nodes[place];

        walk_to(&walker, node->start, place, node->subject);
        if (node->holder != place - 1 && graph_subject(graph, node->subject)->blocking)
            pass_wait(&walker, node->subject);
        if (node->holder != place - 1 && graph_lane(graph, node->holder)->worker != walker.worker)
            walker = (struct walker){path, graph_lane(graph, node->holder)->worker,
                                     nodes[node->holder].end};
        /* The lane that ends the window is nowhere to be seen. */
        walk_to(&walker, nodes[node->holder].end,
                place == graph->last->finish ? node->holder : place,
                node->gap ? node->gap : GAP_LAUNCH);
    }

    struct segment *segments = path->segments.items;

    for (size_t i = 0, j = path->segments.count; i + 1 < j--; i++) {
        struct segment segment = segments[i];

        segments[i] = segments[j];
        segments[j] = segment;
    }
}

static void add_up(struct critical_path *path)
{
    memset(path->by_cause, 0, sizeof path->by_cause);
    path->window_us = 0;
    for (size_t i = 0; i < path->segments.count; i++) {
        const struct segment *segment = &path->segments.items[i];

        path->window_us += segment->length;
        path->by_cause[segment_cause(path, segment)] += segment->length;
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

    path->sync_share = hidden_us > 0 && launch_us > 0 ? MIN(hidden_us / launch_us, 1) : 0;
    path->sync_saving_us =
        MAX(MIN(hidden_us, path->by_cause[CAUSE_LAUNCH] / (double)path->graph->step_count), 0);
}

/* The time in and between ops from that segment on, until the path is back on a device. */
static double sum_launches(const struct critical_path *path, size_t *place)
{
    double length = 0;

    for (; *place < path->segments.count; ++*place) {
        const struct segment *segment = &path->segments.items[*place];
        const struct subject *subject = graph_subject(path->graph, segment->subject);

        if (subject->work)
            break;
        length += subject->cause == CAUSE_LAUNCH ? segment->length : 0;
    }
    return length;
}

/* Of each time that the path spends on the host, it is the first part that a queue would hide. */
static void split_sync(struct critical_path *path)
{
    struct critical_path whole = *path;
    double left = 0;

    memset(&path->segments, 0, sizeof path->segments);
    for (size_t i = 0, end = 0; i < whole.segments.count; i++) {
        struct segment segment = whole.segments.items[i];
        bool is_launch = segment_cause(path, &segment) == CAUSE_LAUNCH;

        if (is_launch && i >= end) {
            end = i;
            left = path->sync_share * sum_launches(&whole, &end);
        }
        if (is_launch && left > 0) {
            double length = segment.length - left > LEAST_SEGMENT_US ? left : segment.length;

            VECTOR_PUSH(&path->segments,
                        (struct segment){length, segment.node, segment.subject, true});
            segment.length -= length;
            left -= length;
        }
        if (segment.length > 0)
            VECTOR_PUSH(&path->segments, segment);
    }
    vector_free(&whole.segments);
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
    VECTOR_EXTEND(&path->tallies, graph->subjects.values.count);
    walk(path);
    add_up(path);
    if (path->by_cause[CAUSE_LAUNCH] < LEAST_LAUNCH_SHARE * path->window_us ||
        !has_blocking_calls(graph))
        return;
    find_sync_share(path);
    if (path->sync_share > 0) {
        split_sync(path);
        add_up(path);
    }
}

void path_free(struct critical_path *path)
{
    vector_free(&path->segments);
    vector_free(&path->tallies);
    vector_free(&path->gains);
    vector_free(&path->graph->nodes);
    vector_free(&path->graph->edges);
    vector_free(&path->graph->order);
}

bool path_next(const struct critical_path *path, struct path_cursor *cursor)
{
    size_t place = cursor->segment ? (size_t)(cursor->segment - path->segments.items) + 1 : 0;

    if (place >= path->segments.count)
        return false;
    cursor->start_us += place ? cursor->segment->length : 0;
    cursor->segment = &path->segments.items[place];

    uint32_t node = cursor->segment->node;

    if (!cursor->lane || node < cursor->lane->first || node >= cursor->lane->end)
        cursor->lane = graph_lane(path->graph, node);

    /* A step ends so long before the window does. */
    const struct worker *worker = path->graph->last;
    const struct member *leader = worker->members.items;
    double left_us = path->window_us - cursor->start_us - cursor->segment->length / 2;
    double end = worker_time(worker, worker->end);

    for (; cursor->step_place + 1 < leader->step_count; cursor->step_place++) {
        double to = worker_time(worker, leader->steps[cursor->step_place].to);

        if (left_us > end - to - worker_paused(worker, to, end))
            break;
        cursor->paused_us += view_us(leader->view, leader->steps[cursor->step_place + 1].from -
                                                       leader->steps[cursor->step_place].to);
    }
    cursor->step = leader->step_count ? leader->steps[cursor->step_place].number : COUNT_UNKNOWN;
    return true;
}

double path_origin_us(const struct critical_path *path)
{
    const struct worker *worker = graph_lane(path->graph, path->segments.items->node)->worker;
    const struct device_view *view = worker->members.items->view;

    return microseconds_from(
        profile_offset_ps(profile_first_origin_ns(path->graph->models->modules.profile),
                          view->recording->source) +
        view_picoseconds(view, worker->start));
}
