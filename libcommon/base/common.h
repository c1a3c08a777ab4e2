/* What every file uses: the standard types, a view of bytes, and arithmetic that cannot wrap. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* Runs for every event. Without this, a compiler that sees mostly error paths saves space. */
#define HOT __attribute__((hot, noinline))
/* All that it calls is inlined, but for what is RARE. */
#define FLATTEN __attribute__((flatten))
#define RARE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/*
 * A size that is chosen only for speed. The fuzzers take a small one, so that their short inputs
 * cross its edges, and no spare room hides an overrun from ASan.
 */
#ifdef PROFPIPE_FUZZING
#define TUNED_SIZE(usual, small) ((size_t)(small))
#else
#define TUNED_SIZE(usual, small) (usual)
#endif

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_GATE_TRIPPED = 3,
};

/* What asking for the next item gives. */
enum next {
    NEXT_ERROR,
    NEXT_END,
    NEXT_ITEM,
};

/* Bytes that someone else owns. They need not end in a NUL. */
struct span {
    const char *data;
    size_t size;
};

/* The bytes of a variable, as a map's key. A struct must have no padding. */
#define SPAN_OF(variable) ((struct span){(const char *)&(variable), sizeof(variable)})

static inline struct span span_from(const char *string)
{
    return (struct span){string, string ? strlen(string) : 0};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *string)
{
    return span_equal(span, span_from(string));
}

static inline struct span span_after(struct span span, size_t count)
{
    return count ? (struct span){span.data + count, span.size - count} : span;
}

/* A time that no sum over devices and hosts can overflow. */
__extension__ typedef __int128 picoseconds;

static inline double microseconds_from(picoseconds time_ps)
{
    return (double)time_ps / 1e6;
}

#define PS_PER_US 1000000

/* NAN if the whole is 0. */
static inline double percent_of(picoseconds part_ps, picoseconds whole_ps)
{
    return 100 * (double)part_ps / (double)whole_ps;
}

/* A double holds every integer up to this. */
#define LARGEST_EXACT ((uint64_t)1 << 53)

/* In sorted items, the place of the first that is not below the key; `count` if there is none. */
static inline size_t sorted_place(const void *key, const void *items, size_t count, size_t size,
                                  int (*compare)(const void *key, const void *item))
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;

        if (compare(key, (const char *)items + middle * size) > 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The same, but quick, and in few pages, if the place is near the guess. */
static inline size_t sorted_place_near(const void *key, const void *items, size_t count,
                                       size_t size,
                                       int (*compare)(const void *key, const void *item),
                                       size_t guess)
{
    const char *bytes = items;
    size_t low = guess < count ? guess : count;
    size_t high = low;

    for (size_t step = 1; low && compare(key, bytes + (low - 1) * size) <= 0; step *= 2) {
        high = low - 1;
        low -= step < low ? step : low;
    }
    for (size_t step = 1; high < count && compare(key, bytes + high * size) > 0; step *= 2) {
        low = high + 1;
        high += step < count - high ? step : count - high;
    }
    return low == high ? low
                       : low + sorted_place(key, bytes + low * size, high - low, size, compare);
}

/* These store the result and return true, or return false if it does not fit. */
#define CHECKED_ADD(a, b, result) (!__builtin_add_overflow(a, b, result))
#define CHECKED_MULTIPLY(a, b, result) (!__builtin_mul_overflow(a, b, result))

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* -1, 0 or 1, as qsort() wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
