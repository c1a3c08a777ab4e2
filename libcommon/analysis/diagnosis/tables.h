/* The tables of a path, which the three programs share. */
#pragma once

#include "analysis/diagnosis/diagnosis.h"
#include "model/path/path.h"

extern const struct table_spec budget_spec, critical_ops_spec, typical_step_spec;

/* Builds the graph and finds its path. False, with a note on that table, if there is none. */
bool path_prepare(struct path *path, struct path_graph *graph, struct stream_writer *writer,
                  const char *table);

void path_write_budget(const struct path *path, struct stream_writer *writer);
void path_write_ops(const struct path *path, struct stream_writer *writer);
void path_write_typical_step(const struct path *path, struct stream_writer *writer);

static inline double path_per_step(const struct path *path, double window_us)
{
    return window_us / (double)path->graph->step_count;
}

/* The causes that have any time, the longest first. Returns how many. */
size_t causes_rank(const double by_cause[CAUSE_COUNT], enum cause ranked[CAUSE_COUNT]);

/* "GPU:0 stream 7", or a thread's name. */
struct phrase lane_phrase(const struct lane *lane);
