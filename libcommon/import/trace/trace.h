/* The importer of Chrome trace JSON, as JAX, xprof and Kineto write it. */
#pragma once

#include "stream/importer.h"

struct trace_settings {
    bool salvage; /* keep the events before broken JSON */
};

extern const struct importer trace_importer;
