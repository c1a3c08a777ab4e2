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

extern const struct analysis roofline_analysis;
