/* Reads a run from a stream, which may hold its events or its summary. */
#pragma once

#include "analysis/diff/summary.h"
#include "model/models.h"

#define INTAKE_NEEDS (NEEDS_TIMELINE | NEEDS_MEMORY)

/* From its events. The models' timeline is used up. */
void run_measure(struct run *run, struct models *models);

/* Both have had the stream. The run then needs neither the loader nor the resolved models. */
MUST_CHECK bool intake_finish(const struct summary_loader *loader, struct models *models,
                              struct error *error);

/* All of that, for a stored stream. */
MUST_CHECK bool intake_file(struct run *run, const char *path, struct error *error);
