/* The parts of a training step. */
#pragma once

#include <stdbool.h>

enum pass {
    PASS_OTHER, /* or unknown */
    PASS_FORWARD,
    PASS_RECOMPUTATION,
    PASS_BACKWARD,
    PASS_OPTIMISER,
    PASS_COUNT,
};
