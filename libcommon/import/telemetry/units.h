/* The units of memory and of time, in any letter case. */
#pragma once

#include "base/common.h"

struct unit {
    const char *name;
    int64_t bytes;        /* 0 if it is one of time */
    int64_t binary_bytes; /* from a tool that writes MB for MiB */
    int64_t ns;
};

/* The list ends with a NULL name. */
extern const struct unit known_units[];

const struct unit *unit_find(struct span name);

/* Takes the letters off the end of a cell such as "594 MiB", and returns them. */
struct span unit_split(struct span *cell);
