/* Hardware counters, as Nsight Compute and rocprof export them. */
#pragma once

#include "stream/importer.h"

/* By the first bytes of a text. */
MUST_CHECK bool counters_recognise(struct span head, bool *is_counters, struct error *error);

extern const struct importer counters_importer;
