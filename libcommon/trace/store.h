/*
 * What happened: every timed event of a stream, as a slice of 32 bytes on its track. Give it the
 * events and the end of each source, after which that source's tracks are in order and nested.
 */
#pragma once

#include "device/detect.h"
#include "stream/flow.h"
#include "trace/ledger.h"

/* Times are in the ticks of its source. */
struct slice {
    int64_t start;
    int64_t duration;
    uint32_t op;     /* among the store's */
    uint32_t link;   /* equal for a launch and its kernels, or the ops of a CPU's run; or 0 */
    uint32_t parent; /* so many slices before it on its track; or 0 */
    uint32_t args;   /* where its own are; or 0 */
};

static inline int64_t slice_end(const struct slice *slice)
{
    return slice->start + slice->duration;
}

/* The one rule of nesting. Clocks are rounded, so most of a child need only lie within. */
static inline bool slice_holds(const struct slice *parent, const struct slice *child)
{
    return parent->start <= child->start && child->start < slice_end(parent) &&
           child->start + child->duration / 2 <= slice_end(parent);
}

/* The innermost slice of its track that holds it, or NULL. */
static inline const struct slice *slice_parent(const struct slice *slice)
{
    return slice->parent ? slice - slice->parent : NULL;
}

/* One track's: by start, and the longer first. Of two at the same times, the earlier in the input.
 */
struct slices {
    VECTOR(struct slice) list;
    uint32_t link_shift; /* what joining cycles has added to their links */
};

/* The first that starts at that time or later, and the innermost that is under way; or NULL. */
const struct slice *slices_from(const struct slices *slices, int64_t time);
const struct slice *slices_around(const struct slices *slices, int64_t time);

/* Some slices, perhaps of several tracks. */
struct slice_refs {
    VECTOR(const struct slice *) list;
};

/* By start, and the longer first. */
void slice_refs_sort(struct slice_refs *refs);
void slice_refs_sort_by_link(struct slice_refs *refs);

/* An arrow, such as from a forward op to its backward one. A launch's is its link instead. */
struct flow {
    const char *name;
    const struct slice *from;
    const struct slice *to;
};

/* An annotation that spans a step. */
struct step_mark {
    const struct track *track;
    int64_t start;
    int64_t end;
    uint64_t number; /* unknown for a server's step */
    const char *name;
};

/* One source; or the cycles of one process, once they are joined. */
struct recording {
    const struct source *source;
    struct detection detection;
    VECTOR(struct slices) tracks; /* by id */
    VECTOR(struct flow) flows;
    VECTOR(struct step_mark) step_marks;
    VECTOR(uint32_t) missing_links; /* of launches that have no kernel, in order */
    VECTOR(int64_t) cycle_starts;   /* of all but the first */
    struct source *joint;           /* `source`, if it is our own */
};

/* The track with that id if it is a host's thread; else NULL. */
const struct track *recording_thread(const struct recording *recording, size_t id);

/* Whether it is a stream with some of PyTorch's kernels. */
bool recording_has_torch_work(const struct recording *recording, size_t id);

/* Leaves it all zeros. */
void recording_free(struct recording *recording);

/* All zeros is empty. */
struct store {
    VECTOR(struct recording) recordings; /* by host, after store_order() */
    VECTOR(const struct op *) ops;       /* an event with a name of its own has an op of its own */
    VECTOR(uint32_t) args;

    struct recording current;
    VECTOR(struct flow_point) flow_points; /* of the current source, with our copies of the texts */
    VECTOR(uint32_t) by_op_index;          /* one more than the place among the ops */
    struct map names;
    struct map own_names; /* by op and name */
    struct map large_links;
    struct arena arena;
};

/* Whether the event has a place in time, and lasts. */
static inline bool event_is_slice(const struct event *event)
{
    return event->has_start && !(event->op->kind & OP_MARK);
}

/* For such an event. The slice moves when the next is added. NULL after an error. */
MUST_CHECK const struct slice *store_add(struct store *store, const struct event *event,
                                         struct error *error);

/* The link of a correlation id that a slice's arguments name; 0 for one that is too large to tell.
 */
uint32_t store_small_link(uint64_t correlation_id);

/* The other way. */
bool store_small_id(uint32_t link, uint64_t *correlation_id);

/* Returns one more than its place. */
uint32_t store_add_op(struct store *store, const struct op *op);

/* A point that no slice is at is left out, and the flow goes on from the one before. */
void store_add_flow_point(struct store *store, struct flow_point point);

/* The ledger has been given the end of the source. */
void store_end_source(struct store *store, const struct source *source,
                      const struct ledger *ledger);

void store_order(struct store *store);

/* After that: makes one recording of each process's cycles. */
void store_join_cycles(struct store *store);

/* The slice's op and its own values, as the functions of stream/event.h take them. */
struct event store_event(const struct store *store, const struct slice *slice);

void store_free(struct store *store);
