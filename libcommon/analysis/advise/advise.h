/* kernel-advise(1): what to fix first, and the evidence for it. */
#pragma once

#include "engine/engine.h"
#include "model/roof.h"

struct advise_settings {
    struct roof_settings roofs;
    const char *rows;
    const char *architecture;
    double access_bytes; /* 0 if it is not given */

    double least_pct;
    double near_pct;
    double far_pct;
    double occupancy_pct;
    double waste_pct;
    double efficiency_pct;
    double conflict_pct;
    double stall_pct;
    double short_us;
    double tiny_us;
};

#define ADVISE_DEFAULTS                                                                            \
    {                                                                                              \
        .roofs = ROOF_DEFAULTS, .least_pct = 1, .near_pct = 60, .far_pct = 15,                     \
        .occupancy_pct = 50, .waste_pct = 10, .efficiency_pct = 75, .conflict_pct = 10,            \
        .stall_pct = 30, .short_us = 10, .tiny_us = 50                                             \
    }

/* What the input may leave unsaid. */
/* clang-format off */
#define ADVISE_INPUT_OPTIONS(settings)                                                             \
    {"arch", OPTION_TEXT, &(settings).architecture, "NAME",                                        \
     "the architecture, for occupancy: sm_90, gfx942, ..."},                                       \
    {"access-bytes", OPTION_POSITIVE, &(settings).access_bytes, "N",                               \
     "what a thread loads at once, if the counters do not say"}
/* clang-format on */

extern const struct analysis advise_analysis;
