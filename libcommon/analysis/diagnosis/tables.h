/* What the three programs share. */
#pragma once

#include "analysis/diagnosis/diagnosis.h"
#include "model/path/path.h"

#define BUDGET_TABLE "budget"

/* Finds the path, and makes its notes for that table. False if there is none. */
bool path_prepare(struct critical_path *path, struct stream_writer *writer, const char *table);

extern const struct table_spec typical_step_spec;
void path_write_typical_step(const struct critical_path *path, struct stream_writer *writer);

static inline double path_per_step(const struct critical_path *path, double window_us)
{
    return window_us / (double)path->graph->step_count;
}

/* The causes that have any time, the longest first. Returns how many. */
size_t causes_rank(const double by_cause[CAUSE_COUNT], enum cause ranked[CAUSE_COUNT]);

/* "GPU:0 stream 7", or a thread's name. */
struct phrase lane_phrase(const struct lane *lane);
