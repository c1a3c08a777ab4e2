/* The critical path through a graph, and what its steps would take if something were changed. */
#pragma once

#include "model/path/graph.h"

/* What becomes of a subject's time. */
struct change {
    float saved;       /* the share of it that goes */
    bool is_unblocked; /* its calls no longer wait */
};

/* All zeros changes nothing. */
struct scenario {
    VECTOR(struct change) changes; /* by subject; it may end early */
};

/* A subject's part in the path. */
struct tally {
    double time_us;

    /* Of a call that blocks: the host's time after it, until the path is on a device again. */
    double exposed_launch_us;
    double exposed_work_us;
};

/* Its sums are over the whole window. */
struct critical_path {
    struct path_graph *graph;
    bool is_found;
    VECTOR(struct stretch) legs; /* each in one lane; the last first */
    double window_us;
    double by_cause[CAUSE_COUNT];
    VECTOR(struct tally) tallies; /* by subject */

    double sync_share;     /* of the time in and between ops */
    double sync_saving_us; /* a step */
    VECTOR(double) gains;  /* of the latest replay, by node */
};

/* Before any input is read: the models' own, whose graph may then be given a rule. */
struct critical_path *path_want(struct models *models, const char *rows);

/* Once the models are resolved. Its window is 0 if there is nothing to find. Only the first call
 * does any work. */
void path_find(struct critical_path *path);

/* What grows with the events. */
void path_free(struct critical_path *path);

static inline double path_step_us(const struct critical_path *path)
{
    return path->window_us / (double)path->graph->step_count;
}

/* A node on the path, or the gap before one. All zeros is before the first. */
struct path_cursor {
    const struct subject *subject;
    const struct lane *lane;
    uint32_t node;
    uint32_t wait;   /* the subject of a call that has blocked just before; or 0 */
    double start_us; /* since the path's own */
    double length_us;
    double paused_us; /* by its end, which the others leave out */

    size_t leg_count;
    struct stretch rest;
    double now;
};

bool path_next(const struct critical_path *path, struct path_cursor *cursor);

/* The same with its step, and with `sync` split from `launch`. */
struct segment {
    struct path_cursor cursor;
    double start_us;
    double length_us;
    enum cause cause;
    uint64_t step; /* its number; unknown if there are no steps */

    size_t step_place;
    bool is_on_host;
    double sync_us; /* that is yet to come before the path leaves the host */
    double rest_us; /* of the cursor's time */
};

bool path_next_segment(const struct critical_path *path, struct segment *segment);

/* Where the path starts on the clock that msgpack2trace gives the events. */
double path_origin_us(const struct critical_path *path);

/* The subject's share of its time that goes, on top of what has gone already. */
void scenario_save(struct scenario *scenario, const struct subject *subject, double saved);

/* As critical-path(1) has it for each cause. */
void scenario_remove(struct scenario *scenario, const struct critical_path *path, enum cause cause);

void scenario_free(struct scenario *scenario);

/* What a step would gain: at most all of it, and less than nothing if it is slowed. */
double path_replay(struct critical_path *path, const struct scenario *scenario);

/* The same, for a scenario with only that cause removed. */
double path_saving_us(struct critical_path *path, enum cause cause);

/* After a replay of that scenario: the time of each cause on the path that it leaves. */
void path_replayed_budget(const struct critical_path *path, const struct scenario *scenario,
                          double by_cause[CAUSE_COUNT]);
