/* Hardware counters, as Nsight Compute and rocprof export them. */
#pragma once

#include "stream/importer.h"

extern const struct importer counters_importer;
