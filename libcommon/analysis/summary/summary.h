/* gpu-summary(1): where each device's time went. */
#pragma once

#include "engine/engine.h"
#include "model/steps.h"

struct summary_settings {
    struct roof_settings roofs;
    const char *rows;
    const char *categories; /* a file */
    double short_us;
    double queued_us;
    uint64_t gap_count;
    double idle_pct;
    double lag_pct;
    double warm_up_ratio;
    double input_pct;
};

#define SUMMARY_DEFAULTS                                                                           \
    {                                                                                              \
        .roofs = ROOF_DEFAULTS, .short_us = 10, .queued_us = 30, .gap_count = 20, .idle_pct = 50,  \
        .lag_pct = 10, .warm_up_ratio = WARM_UP_RATIO, .input_pct = 10                             \
    }

extern const struct analysis summary_analysis;
