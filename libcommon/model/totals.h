/*
 * Adds up each source's events by track and op, in one pass for every table of work, and counts
 * calls. It keeps nothing per event, and knows which tracks are device work only once the source
 * ends.
 *
 * A call may launch several kernels, and one of them twice. On each stream, each unbroken run of an
 * instruction's kernels holds as many calls as it holds kernels with the name of its last,
 * unless its neighbours in the program show otherwise: see resolve.c.
 */
#pragma once

#include "model/work.h"
#include "trace/ledger.h"

struct op_total {
    const struct track *track;
    const struct op *op;
    picoseconds ticks;
    uint64_t count;
    uint64_t graph_count;    /* of its launches, those in a graph */
    struct name_total *name; /* which ops share if they differ only in their launches */
};

/* Only a graph gives several kernels one correlation id. */
struct graph_hint {
    uint64_t correlation_id; /* of the latest kernel */
    struct op_total *total;  /* its; NULL if there is none */
    bool is_counted;
};

/* All zeros is none. */
struct totals {
    struct detection detection; /* of the latest source that has ended */
    struct ledger ledger;       /* which its owner feeds */
    bool has_events;

    /* Of the current source. */
    struct map ops;
    struct map names;
    VECTOR(struct op_total *) recent; /* by op: that of its latest event */
    VECTOR(struct track_run) tracks;  /* by id */
    struct graph_hint latest;
    VECTOR(struct name_total *) work; /* once it has ended */
};

void totals_add(struct totals *totals, const struct event *event);
void totals_end_source(struct totals *totals, const struct source *source);

/* Between that and the next, each table takes the source's work. */
void work_add_totals(struct work_table *table);

void totals_forget_source(struct totals *totals);
void totals_free(struct totals *totals);
