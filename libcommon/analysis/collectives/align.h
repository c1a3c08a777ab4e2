/* Which execution on one rank is which on another. collective-bw(1) gives the method. */
#pragma once

#include "analysis/collectives/state.h"

#define NO_PLACE UINT32_MAX

enum alignment {
    ALIGNED_NOT,
    ALIGNED_IN_ORDER, /* each has the place of its own number, and `places` is not filled */
    ALIGNED_BY_PLACES,
};

/* Gives each of the run's executions its place among the reference's, or NO_PLACE. */
enum alignment align(const struct run *run, const struct run *reference, uint32_t *places);
