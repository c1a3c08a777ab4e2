/* roofline(1): how near each op comes to the limits of its device. */
#pragma once

#include "engine/engine.h"
#include "model/roof.h"

struct roofline_settings {
    struct roof_settings roofs;
    const char *by;    /* "model" or "device" */
    const char *costs; /* a file */
    const char *rows;
    struct prelude capture;
    uint64_t units; /* 0 for the model's */
};

/* clang-format off */
#define ROOFLINE_COSTS_OPTION(settings)                                                            \
    {"costs", OPTION_TEXT, &(settings).costs, "FILE",                                              \
     "read the FLOPs and bytes of custom ops or kernels from a table"}
/* clang-format on */

extern const struct analysis roofline_analysis;
