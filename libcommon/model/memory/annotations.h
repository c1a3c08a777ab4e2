/* Tells a user's annotations, on a profile's host threads, from the spans of the runtime. */
#pragma once

#include "model/memory/phases.h"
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

/*
 * Adds the annotations to `phases`, by process. If `callers` is not NULL, it gets, by track, the
 * spans that best say what a thread was doing: its outermost ops, and its runs of modules.
 */
MUST_CHECK bool annotations_find(const struct timeline *timeline, const struct recording *recording,
                                 struct phases *phases, struct phases *callers,
                                 struct error *error);
