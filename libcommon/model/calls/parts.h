/* What the parts of the attribution share. */
#pragma once

#include "model/calls/calls.h"
#include "model/timeline.h"

/* No real stack is this deep, and each launch may be walked so far. */
#define DEEPEST_STACK 1000

/* A kernel, a copy or a memset, and the calls on the host that it comes from. */
struct tie {
    struct slice *work;
    const struct track *track;
    const struct slice *launch;
    const struct slice *replay; /* the launch of its graph, if `launch` is in a capture */
    const struct slice *owner;
};

struct known_frame {
    bool is_known;
    struct torch_frame frame;
    const struct aten_rule *rule;
};

struct graph {
    struct slice_refs nodes;        /* their launches */
    const struct slice *annotation; /* that gives the tokens that it was captured for; or NULL */
    uint64_t tokens;
    uint64_t rank;
    bool has_branches;

    struct graph *first; /* of the pieces of its model, and it has their count */
    size_t piece;
    size_t piece_count;
    uint64_t inputs; /* a hash of its ops and theirs, once it has been held against a replay */
};

/* sites.c */

const struct known_frame *frame_of(struct calls *calls, const struct slice *slice);

/* The innermost op around it, or NULL. */
const struct slice *owner_of(struct calls *calls, const struct slice *slice);

/* The server's step around it, or NULL; and its batch, which is then all zeros. */
const struct slice *step_around(const struct calls *calls, const struct slice *slice,
                                struct batch *batch);

/* `slice` may be NULL. */
struct call_site *site_of(struct calls *calls, struct call *call, const struct slice *slice);

/* Once the sites have their times: gives each call its scope and its source. */
void sites_summarise(struct calls *calls);

/* identity.c */

/* For the ties of one call. A wrapper has an op within it that does its matrix work. */
struct call *call_of_op(struct calls *calls, const struct tie *ties, size_t count, bool is_wrapper);
struct call *call_of_kernel(struct calls *calls, const struct op *kernel);

/* Once all are counted: one whose cost differs from step to step gets the mean. */
void call_take_mean(struct calls *calls, struct call *call);

/* replays.c */

/* For the ties of one replay, by start: gives each its launch in the capture, if one fits. */
bool captures_tie(struct calls *calls, struct tie *ties, size_t count);

void captures_free(struct captures *captures);
