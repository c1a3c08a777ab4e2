/* critical-path(1), what-if(1) and diagnose(1): what holds a step up, and what a change would win.
 */
#pragma once

#include "engine/engine.h"

struct diagnosis_settings {
    struct roof_settings roofs;
    const char *costs; /* a file */
    const char *rows;
};

struct path_settings {
    bool omits_segments; /* which are as many as the events */
};

struct what_if_settings {
    struct option_list causes;
    struct option_list speed_ups;
};

extern const struct analysis path_analysis; /* it frees the path, and so goes last */
extern const struct analysis what_if_analysis;
extern const struct analysis diagnosis_analysis;
