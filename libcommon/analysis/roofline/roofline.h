/* roofline(1): how near each instruction comes to the limits of its device. */
#pragma once

#include "model/roof.h"
#include "stream/filter.h"

struct roofline_settings {
    struct roof_settings roofs;
    const char *by;    /* "model" or "device" */
    const char *costs; /* a file */
    uint64_t units;    /* 0 for the model's */
};

extern const struct analysis roofline_analysis;
