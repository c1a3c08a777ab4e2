/* The memory of one device or allocator, on one rank, over time. */
#pragma once

#include "device/detect.h"
#include "dialect/memory.h"

#include <math.h>

#define NS_PER_SECOND 1e9

struct readings {
    VECTOR(struct reading) list;
};

/* A log's event that names a collective. */
struct log_marker {
    int64_t time;
    const char *name;
};

/*
 * Once the memory model is resolved, its lists are in order, and times are nanoseconds: since 1970
 * if `is_wall_clock`; from some moment if not; mere numbers in order unless `is_timed`.
 */
struct series {
    const struct process *process;
    const char *name; /* of a log's device, which may be NULL, or of a profile's allocator */
    const char *kind; /* of an allocator */
    struct device device;
    double step_gain;   /* the least that a step kept, against the one before; NAN with one step */
    double step_growth; /* bytes a second, from the end of the first step to that of the last */
    bool is_joined;     /* from several files */
    bool is_log;
    bool is_snapshot;
    bool has_ordinal; /* of its device */
    bool is_pytorch;
    bool is_timed;
    bool is_wall_clock;
    bool has_coarse_times;    /* many readings share each */
    const char *clock_remark; /* what was wrong with its times, and what was done; or NULL */
    VECTOR(int64_t) restarts; /* where its clock began again, in order */
    bool is_relative; /* its bytes are summed from allocations, without what was there before */
    bool has_rank;
    uint64_t rank;

    struct readings readings; /* one for each of an allocator's events */
    struct readings asides;   /* a log's events that are no samples */
    VECTOR(struct allocation) allocations;
    VECTOR(struct refusal) refusals;
    VECTOR(struct log_marker) markers; /* in no order */
    uint64_t step_count;               /* of a profile's step annotations that it spans */

    size_t earlier_count; /* of its allocations, the first, which were live before the profile */
    double pool[POOL_FIGURE_COUNT]; /* at the end of a snapshot; else NAN */

    uint64_t phase_owner;
    void *extra; /* the analysis's own */
};

/* One figure of a series: what a leak, a peak or a score is about. */
struct level {
    const struct series *series;
    bool is_allocator; /* else the device's */
};

static inline double level_of(struct level level, const struct reading *reading)
{
    return level.is_allocator ? reading->allocated : reading->used;
}

/* The first that is known at or after `*place`, which is moved past it; NULL at the end. */
static inline const struct reading *level_next(struct level level, size_t *place)
{
    const struct readings *readings = &level.series->readings;

    while (*place < readings->list.count) {
        const struct reading *reading = &readings->list.items[(*place)++];

        if (!isnan(level_of(level, reading)))
            return reading;
    }
    return NULL;
}

struct level_summary {
    uint64_t count; /* of known readings; the rest is set only if there are any */
    const struct reading *first;
    const struct reading *last;
    const struct reading *peak; /* the first that is highest */
};

struct level_summary level_summarise(struct level level);

/* The levels that are worth a row each: the allocator's, and the device's if that differs. */
size_t series_levels(const struct series *series, struct level levels[2]);

/* The figure at the time, by the last reading or aside that is not after it; or NAN. */
double level_at(struct level level, int64_t time);

/* NAN unless the series is timed. */
static inline double series_seconds(const struct series *series, int64_t from, int64_t to)
{
    return series->is_timed ? (double)(to - from) / NS_PER_SECOND : NAN;
}

/* From the origin of its source, as the times of events are. */
double series_microseconds(const struct series *series, int64_t time);

/* What the device holds beyond the allocator's pool; or NAN. */
static inline double reading_gap(const struct reading *reading)
{
    return reading->used - reading->reserved;
}

/* The share of the pool that is not in use; or NAN. */
static inline double reading_slack(const struct reading *reading)
{
    return reading->reserved > 0 ? MAX(0, 1 - reading->allocated / reading->reserved) : NAN;
}

/* What an allocator has in use: on a TPU, with what it has set aside for the program. */
static inline double reading_held(const struct reading *reading)
{
    return fmax(reading->allocated, reading->used);
}

/* The place of the first event after which an allocator held most. There must be an event. */
size_t series_peak_place(const struct series *series);

/* After the event at that place, which is not before it. */
static inline bool block_is_live(const struct allocation *block, size_t place)
{
    return !block->is_free && block->partner > place;
}

static inline const char *block_source(const struct allocation *block)
{
    return block->site ? block->site->source : NULL;
}

/* The share of a block that was not asked for; or NAN. */
static inline double allocation_waste(const struct allocation *allocation)
{
    return !allocation->is_free && allocation->bytes >= allocation->requested_bytes
               ? 1 - allocation->requested_bytes / allocation->bytes
               : NAN;
}

/*
 * Puts a series' allocations in order, pairs them with their frees, and makes its readings.
 * `total_bytes` is for events that do not give it, and may be NAN.
 */
void allocations_resolve(struct series *series, double total_bytes);

/* Whether a step of time is no mere swap of neighbouring rows. */
static inline bool clock_went_back(int64_t step, int64_t interval)
{
    return interval > 0 && step / 5 < -interval;
}

/* Where a clock begins again, so does the job; unless its memory just carries on. */
static inline bool memory_carries_on(double before, double after)
{
    return after >= before && after <= 1.05 * before;
}

void series_order_log(struct series *series);

void series_free(struct series *series);
