/* Exact counts of elements, bytes and FLOPs, in which what is unknown stays unknown. */
#pragma once

#include "base/common.h"

#include <math.h>

/* Also the result of any arithmetic that overflows. */
#define COUNT_UNKNOWN UINT64_MAX

static inline bool count_is_known(uint64_t count)
{
    return count != COUNT_UNKNOWN;
}

static inline uint64_t count_add(uint64_t a, uint64_t b)
{
    uint64_t sum;

    return CHECKED_ADD(a, b, &sum) ? sum : COUNT_UNKNOWN;
}

static inline uint64_t count_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;

    return count_is_known(a) && count_is_known(b) && CHECKED_MULTIPLY(a, b, &product)
               ? product
               : COUNT_UNKNOWN;
}

static inline uint64_t count_divide(uint64_t count, uint64_t divisor)
{
    return count_is_known(count) && divisor ? count / divisor : COUNT_UNKNOWN;
}

/* Never below 0. */
static inline uint64_t count_subtract(uint64_t a, uint64_t b)
{
    return count_is_known(a) && count_is_known(b) ? a - MIN(a, b) : COUNT_UNKNOWN;
}

static inline double count_to_real(uint64_t count)
{
    return count_is_known(count) ? (double)count : NAN;
}

/* Sets the count to the rounded mean, and returns true; unless that is unknown or too large. */
static inline bool count_take_mean(uint64_t *count, double total, uint64_t among)
{
    double each = round(total / (double)among);

    if (!(each < (double)INT64_MAX))
        return false;
    *count = (uint64_t)each;
    return true;
}

/* A sum is NAN until something known is added. */
static inline void add_if_known(double *sum, double part)
{
    if (!isnan(part))
        *sum = isnan(*sum) ? part : *sum + part;
}

/* A list of dimensions, or of their sizes. */
struct numbers {
    const int64_t *items;
    size_t count;
};
