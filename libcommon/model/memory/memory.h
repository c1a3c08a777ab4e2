/*
 * All that a stream says about memory, from logs and from profiles: 40 bytes for each reading of a
 * log. Give it the events and the end of each source, and then resolve it.
 */
#pragma once

#include "model/memory/phases.h"
#include "model/memory/series.h"
#include "model/timeline.h"

/* Owners of phases. */
static inline uint64_t owner_of_process(const struct process *process)
{
    return (uint64_t)process->source->index << 32 | process->id;
}

static inline const struct process *process_of_owner(const struct profile *profile, uint64_t owner)
{
    return profile->sources.items[owner >> 32]->processes.items[(uint32_t)owner];
}

static inline uint64_t owner_of_track(const struct track *track)
{
    return (uint64_t)track->process->source->index << 32 | track->id;
}

/* Since 1970 if the source has an origin. Fails if two such times could not be subtracted. */
MUST_CHECK bool source_ns(const struct source *source, int64_t *time, struct error *error);

/* All zeros is empty. */
struct memory {
    bool keeps_markers;             /* if an analysis asks, before the first event */
    VECTOR(struct series *) series; /* by host, rank, file and name, once it is resolved */
    struct phases phases;
    struct phases callers; /* of allocations, by track: outermost ops, and runs of modules */

    /* Of the last event: its series if it was a log's, and whether it was a sample. */
    struct series *touched;
    bool was_sample;

    VECTOR(uint8_t) op_events;        /* by an op's index */
    VECTOR(uint8_t) host_roles;       /* by a slice's op */
    VECTOR(struct series *) by_track; /* of the current source */
    VECTOR(struct code_site *) sites; /* by an op's index */
    struct map by_allocator;
    struct allocator allocator;
    size_t source_series; /* the first of the current source's */
    size_t source_phases;
    struct map strings;
    struct arena arena;
};

void memory_add(struct memory *memory, const struct event *event);
MUST_CHECK bool memory_end_source(struct memory *memory, const struct source *source,
                                  struct error *error);

/* The store is in order, and its cycles are still apart. */
MUST_CHECK bool memory_resolve(struct memory *memory, const struct timeline *timeline,
                               const struct profile *profile, struct error *error);

/* Part of that: adds the recording's phases, and its callers if there are allocations. */
MUST_CHECK bool memory_find_annotations(struct memory *memory, const struct timeline *timeline,
                                        const struct recording *recording, struct error *error);

/* The innermost phase around those times of the series, or NULL. */
static inline const char *memory_phase(struct memory *memory, const struct series *series,
                                       int64_t from, int64_t to)
{
    return series->is_timed ? phases_around(&memory->phases, series->phase_owner, from, to) : NULL;
}

/* Leaves it all zeros. */
void memory_free(struct memory *memory);
