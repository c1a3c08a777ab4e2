/* Every arg of a slice in turn: its op's attributes, its own values, and its correlation id. */
#pragma once

#include "trace/store.h"

/* All zeros is ready for use, again and again. The caller frees the zone. */
struct arg_walk {
    struct span key;      /* it lasts */
    msgpack_object value; /* never nil; valid until the next */
    uint32_t place;

    struct event event;
    msgpack_zone *zone;
};

void arg_walk_start(struct arg_walk *walk, const struct store *store, const struct slices *track,
                    const struct slice *slice);

bool arg_walk_next(struct arg_walk *walk);
