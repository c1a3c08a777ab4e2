/* A run, from its events. */
#pragma once

#include "analysis/diff/run.h"
#include "model/memory/memory.h"

/* The memory model must want work, and have had every event. Its timeline is used up. */
MUST_CHECK bool run_measure(struct run *run, struct memory *memory, const struct profile *profile,
                            struct error *error);
