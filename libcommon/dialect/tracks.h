/* What the profilers' names of processes and of tracks say. */
#pragma once

#include "stream/profile.h"

#define NO_ORDINAL UINT64_MAX

enum device_kind {
    KIND_OTHER, /* metadata, or a device that we cannot read */
    KIND_HOST,
    KIND_CPU, /* a host that also runs XLA's ops */
    KIND_GPU,
    KIND_TPU,
    KIND_COUNT,
};

/* Gives the kind that its name or its label shows, and returns the reason; NULL if neither does. */
const char *process_named_kind(const struct process *process, enum device_kind *kind);

/* The number in "GPU:3", "TPU:3" or "GPU 3"; or NO_ORDINAL. */
uint64_t process_named_ordinal(const struct process *process);

/* The number in "RANK 1 - GPU"; false if it has no such name. */
bool process_named_rank(const struct process *process, uint64_t *rank);

/* What SGLang puts before the pids of one rank in a merged trace: "[TP00-PP01". Else empty. */
struct span process_merge_label(const struct process *process);

enum track_kind {
    TRACK_UNKNOWN,
    TRACK_STREAM,

    /* From here on, a profiler makes them from other work. Counting them would multiply the time.
     */
    TRACK_DERIVED,
    TRACK_OPS, /* but this is all that a TPU shows of its work */
    TRACK_ASYNC_OPS,
    TRACK_MODULES,
    TRACK_STEPS,
};

enum track_kind track_named_kind(const struct track *track);
