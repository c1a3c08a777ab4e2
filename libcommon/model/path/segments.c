/* Going along the path. Its segments are as many as the events, and so are made on the way. */
#include "model/path/path.h"

/* What is left of a split is no segment if it is shorter. */
#define LEAST_SEGMENT_US 0.001

/* Each worker has a clock of its own, and the path crosses at one moment on both. */
static bool enter_leg(const struct critical_path *path, struct path_cursor *cursor)
{
    const struct path_graph *graph = path->graph;

    if (cursor->leg_count == path->legs.count)
        return false;

    struct stretch leg = path->legs.items[path->legs.count - ++cursor->leg_count];
    const struct lane *lane = graph_lane(graph, leg.first);
    const struct node *first = &graph->nodes.items[leg.first];

    if (!cursor->lane || lane->worker != cursor->lane->worker)
        cursor->now = first->start;
    if (graph_subject(graph, first->subject)->blocking)
        cursor->wait = first->subject;

    /* The lane that ends the window is nowhere to be seen. */
    cursor->lane = lane->name || !cursor->lane ? lane : cursor->lane;
    cursor->rest = leg;
    return true;
}

/* What clocks that disagree have made overlap goes to the earlier. */
HOT bool path_next(const struct critical_path *path, struct path_cursor *cursor)
{
    cursor->start_us += cursor->length_us;
    cursor->wait = 0;
    while (cursor->rest.first < cursor->rest.end || enter_leg(path, cursor)) {
        const struct node *node = &path->graph->nodes.items[cursor->rest.first];
        const struct worker *worker = cursor->lane->worker;
        bool is_gap = node->start > cursor->now;
        double from = cursor->now;

        cursor->node = cursor->rest.first;
        cursor->rest.first += !is_gap;
        cursor->now = is_gap ? node->start : MAX(node->end, from);

        double paused = worker->pauses.count ? worker_paused(worker, from, cursor->now) : 0;

        cursor->paused_us += paused;
        cursor->length_us = cursor->now - from - paused;
        if (cursor->length_us > 0) {
            cursor->subject = graph_subject(path->graph, !is_gap     ? node->subject
                                                         : node->gap ? node->gap
                                                                     : GAP_LAUNCH);
            return true;
        }
    }
    return false;
}

/* A span of the host is several nodes if it launches work. Returns the length of them all. */
static double take_alike(const struct critical_path *path, struct path_cursor *cursor)
{
    double length_us = cursor->length_us;

    for (struct path_cursor next = *cursor;
         !cursor->subject->work && cursor->lane->is_thread && path_next(path, &next) &&
         next.lane == cursor->lane && next.subject->name == cursor->subject->name &&
         next.subject->cause == cursor->subject->cause && next.paused_us == cursor->paused_us;
         *cursor = next)
        length_us += next.length_us;
    return length_us;
}

/* The time in and between ops after that segment, until the path is back on a device. */
static double sum_launches(const struct critical_path *path, struct path_cursor cursor)
{
    double length_us = 0;

    while (path_next(path, &cursor) && !cursor.subject->work)
        length_us += cursor.subject->cause == CAUSE_LAUNCH ? cursor.length_us : 0;
    return length_us;
}

/* A step ends so long before the window does. */
static void find_step(const struct critical_path *path, struct segment *segment)
{
    const struct worker *worker = path->graph->last;
    const struct member *leader = worker->members.items;
    double left_us = path->window_us - segment->start_us - segment->length_us / 2;
    double end = worker_time(worker, worker->end);

    for (; segment->step_place + 1 < leader->step_count; segment->step_place++) {
        double to = worker_time(worker, leader->steps[segment->step_place].to);

        if (left_us > end - to - worker_paused(worker, to, end))
            break;
    }
    segment->step = leader->step_count ? leader->steps[segment->step_place].number : COUNT_UNKNOWN;
}

/* Of each time that the path spends on the host, it is the first part that a queue would hide. */
bool path_next_segment(const struct critical_path *path, struct segment *segment)
{
    struct path_cursor *cursor = &segment->cursor;

    if (segment->rest_us > 0) {
        segment->start_us += segment->length_us;
        segment->length_us = segment->rest_us;
    } else if (path_next(path, cursor)) {
        segment->start_us = cursor->start_us;
        segment->length_us = take_alike(path, cursor);
    } else {
        return false;
    }
    segment->rest_us = 0;
    segment->cause = cursor->subject->cause;
    segment->is_on_host &= !cursor->subject->work;
    if (segment->cause == CAUSE_LAUNCH && !segment->is_on_host && path->sync_share > 0) {
        segment->sync_us = path->sync_share * (segment->length_us + sum_launches(path, *cursor));
        segment->is_on_host = true;
    }
    if (segment->cause == CAUSE_LAUNCH && segment->sync_us > 0) {
        if (segment->length_us - segment->sync_us > LEAST_SEGMENT_US) {
            segment->rest_us = segment->length_us - segment->sync_us;
            segment->length_us = segment->sync_us;
        }
        segment->sync_us -= segment->length_us;
        segment->cause = CAUSE_SYNC;
    }
    find_step(path, segment);
    return true;
}

double path_origin_us(const struct critical_path *path)
{
    const struct worker *worker =
        graph_lane(path->graph, path->legs.items[path->legs.count - 1].first)->worker;
    const struct device_view *view = worker->members.items->view;

    return microseconds_from(
        profile_offset_ps(profile_first_origin_ns(path->graph->models->modules.profile),
                          view->recording->source) +
        view_picoseconds(view, worker->start));
}
