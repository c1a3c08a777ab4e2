/* What the C tests share: a check that stops the test, and seeded random numbers. */
#pragma once

#include "base/common.h"

#include <stdio.h>

static inline void expect(bool holds, const char *text, const char *file, int line)
{
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
        abort();
    }
}

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)

/* A linear congruential generator, of whose state only the upper half is any good. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 32) % bound;
}

/* Of any width, with every width equally likely. */
static inline uint64_t random_bits(uint64_t *state)
{
    uint64_t high = random_below(state, (uint64_t)1 << 32);
    uint64_t low = random_below(state, (uint64_t)1 << 32);

    return (high << 32 | low) >> random_below(state, 64);
}
