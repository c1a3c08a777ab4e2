/* The stretches of time that some training steps take up, on each device and its host. */
#pragma once

#include "model/calls/calls.h"
#include "model/timeline.h"

/* All zeros is none. */
struct step_windows {
    uint64_t first; /* the steps' numbers */
    uint64_t last;
    struct map by_owner;
    size_t step_count; /* of any number */
};

/* "3", "3-", "-5" or "3-5". */
MUST_CHECK bool step_windows_parse(struct step_windows *windows, const char *range,
                                   struct error *error);

void step_windows_find(struct step_windows *windows, struct timeline *timeline,
                       const struct captures *captures);

/* `device` is the one that the event is on, if any. */
bool step_windows_hold(const struct step_windows *windows, const struct event *event,
                       struct device device);
