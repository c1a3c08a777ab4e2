/*
 * Gives PyTorch's kernels to the ops that launched them. Each kernel's slice gets an op of its own
 * kind, whose site says what it was launched by; rows of work then follow that, and not its name.
 * Memory grows with the places in the model, and a cost is worked out once for each.
 */
#pragma once

#include "aten/aten.h"
#include "model/short_name.h"
#include "trace/store.h"

/* An op with one set of shapes, types and arguments; or a kernel that no op launched. */
struct call {
    size_t index;
    const char *name;
    bool is_op;
    struct aten_cost described;
    uint64_t count;
    double total_flops;
    double total_bytes;

    /* What its sites have in common, with "*" for what differs; and the line with the most time. */
    const char *scope;
    const char *source;
};

/* Where in the user's program a call is made. All but its time is its key. */
struct call_site {
    struct call *call;
    const char *scope;
    const char *source;
    const char *function;
    uint64_t pass;
    picoseconds time_ps;
};

/* Why work has no op. */
enum orphan {
    ORPHAN_EARLIER, /* it was launched before the profile began */
    ORPHAN_NO_LAUNCH,
    ORPHAN_GRAPH,
    ORPHAN_NO_OP,
    ORPHAN_COUNT,
};

/* The graphs whose capture is in the stream. */
struct captures {
    VECTOR(struct graph *) graphs;
    VECTOR(struct recording) aside; /* that were made only to show a capture */
    uint64_t replays;
    uint64_t tied_replays;
    char difference[FINDING_SIZE]; /* of the first replay that no graph fits */

    struct map fits; /* by a replay's kernels, tokens and rank */

    /* The graphs that the latest step has launched, up to a slice of it. */
    const struct slice *step;
    const struct slice *counted_to;
    size_t earlier;

    struct arena arena;
};

/* Set the first two, and zero the rest. */
struct calls {
    struct timeline *timeline;
    struct short_names *short_names;

    struct captures captures;
    picoseconds orphan_ps[ORPHAN_COUNT];
    bool has_ops; /* that own work */

    VECTOR(struct known_frame) frames; /* by a slice's op */
    struct map forward_ops;            /* by their nodes in the backward pass */
    struct map differentiated;         /* the nodes whose own gradient is taken later */
    struct map by_inputs;
    struct map by_identity;
    struct map sites;
    struct map kernels; /* the ops that slices are given */
    struct map strings;
    struct buffer text;
    msgpack_zone *zone;
    struct arena arena;
};

/* Whether its events wait in the store for their ops. */
static inline bool op_awaits_call(const struct op *op)
{
    return op->framework == FRAMEWORK_TORCH && op->kind & OP_GPU_WORK;
}

/* Before the cycles are joined: finds the graphs, and takes what is only a capture from the store.
 */
void captures_find(struct captures *captures, struct store *store);

/* After that. `next_index` is one past that of the stream's last op. */
void calls_attribute(struct calls *calls, size_t next_index);

void calls_free(struct calls *calls);
