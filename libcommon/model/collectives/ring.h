/* The ring model of jax.experimental.roofline: the bytes on the busiest link, and the hops. */
#pragma once

#include "hlo/collective.h"
#include "hlo/peers.h"

#define MESH_AXES 8

/* Devices are numbered along its last axis first. All zeros is none. */
struct mesh {
    uint32_t sizes[MESH_AXES];
    size_t count;
    size_t device_count;
};

/* "4x2", or NULL. */
MUST_CHECK bool mesh_parse(struct mesh *mesh, const char *text, struct error *error);

/* Either may be unknown. */
struct ring {
    uint64_t bytes;
    uint64_t hops;
};

#define RING_UNKNOWN ((struct ring){COUNT_UNKNOWN, COUNT_UNKNOWN})

/* The mesh must hold the peers. `bytes` is the collective's size. */
struct ring ring_model(enum collective kind, uint64_t bytes, const struct peers *peers,
                       const struct mesh *mesh);
