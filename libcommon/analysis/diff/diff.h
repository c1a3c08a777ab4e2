/* profile-diff(1): a run against its baselines, or its summary for later. */
#pragma once

#include "engine/engine.h"

#include <math.h>

#define DEFAULT_LEAST_PCT 3

/* In each note of growth past the limit that the tests do not confirm. */
#define UNCONFIRMED_GROWTH "but that trips no gate"

struct diff_settings {
    bool summarises;
    const char *rows;
    const char *by;   /* "time" or "flops" */
    double fail_pct;  /* NAN for no gate */
    double least_pct; /* NAN for the default, or for `fail_pct` if that is less */
    double alpha;
    double sigmas;
    double calls_pct;
    uint64_t finding_count;
};

#define DIFF_DEFAULTS                                                                              \
    {                                                                                              \
        .by = "time", .fail_pct = NAN, .least_pct = NAN, .alpha = 0.05, .sigmas = 3,               \
        .calls_pct = 25, .finding_count = 5                                                        \
    }

/* The command's arguments are the paths of the baselines. */
extern const struct analysis diff_analysis;
