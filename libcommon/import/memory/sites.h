/* Where blocks were allocated: from a stack to the op of their events. */
#pragma once

#include "dialect/frames.h"
#include "import/recorder.h"

struct frame {
    struct span file;
    uint64_t line;
    struct span function;
};

/* Set `recorder`, and zero the rest. */
struct sites {
    struct recorder *recorder;
    struct map authors; /* by a file's path */

    /* Of the stack so far. */
    VECTOR(struct frame) frames; /* Python's, but for the framework's */
    struct frame source;
    enum author author;
    struct span operation;
    struct buffer text;
};

/* The innermost comes first. Its texts must last until the stack is closed. */
void sites_add_frame(struct sites *sites, struct frame frame);

/* Ends the stack, and gives the op for an allocator's events of that name there. */
uint64_t sites_close(struct sites *sites, const char *name, struct span allocator,
                     const char *const *fields);

void sites_free(struct sites *sites);

/* The one thread of a snapshot's process. `rank` may be COUNT_UNKNOWN. */
uint64_t snapshot_track(struct recorder *recorder, uint64_t rank, bool is_timed);

/* As in "snapshot_rank3.pickle"; or COUNT_UNKNOWN. */
uint64_t rank_in_path(const char *path);
