/*
 * A program leaves its memory to the end of its process, which in a fuzzer does not come. The
 * linker sends our own calls of these functions here, so that what a run leaves can be freed after
 * it.
 */
#include "fuzz.h"

#include <msgpack.h>
#include <regex.h>
#include <search.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name

WRAPPED(calloc);
WRAPPED(realloc);
WRAPPED(free);
WRAPPED(msgpack_zone_new);
WRAPPED(msgpack_zone_free);
WRAPPED(regcomp);
WRAPPED(regfree);

static bool is_tracking;

/* Trees, as tsearch(3) keeps them. A pattern is a copy, since its own place may be on the stack. */
static void *blocks;
static void *zones;
static void *patterns;

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE((uintptr_t)a, (uintptr_t)b);
}

static int compare_patterns(const void *a, const void *b)
{
    return compare_addresses(((const regex_t *)a)->buffer, ((const regex_t *)b)->buffer);
}

static void *track(void **tree, void *address)
{
    if (is_tracking && address)
        must_have(tsearch(address, tree, compare_addresses));
    return address;
}

static void forget(void **tree, const void *address)
{
    if (is_tracking)
        tdelete(address, tree, compare_addresses);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return track(&blocks, __real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size)
{
    forget(&blocks, memory);
    return track(&blocks, __real_realloc(memory, size));
}

void __wrap_free(void *memory)
{
    forget(&blocks, memory);
    __real_free(memory);
}

msgpack_zone *__wrap_msgpack_zone_new(size_t chunk_size)
{
    return track(&zones, __real_msgpack_zone_new(chunk_size));
}

void __wrap_msgpack_zone_free(msgpack_zone *zone)
{
    forget(&zones, zone);
    __real_msgpack_zone_free(zone);
}

int __wrap_regcomp(regex_t *pattern, const char *text, int flags)
{
    int status = __real_regcomp(pattern, text, flags);

    if (is_tracking && status == 0) {
        regex_t *copy = xcalloc(1, sizeof *copy);

        *copy = *pattern;
        must_have(tsearch(copy, &patterns, compare_patterns));
    }
    return status;
}

void __wrap_regfree(regex_t *pattern)
{
    tdelete(pattern, &patterns, compare_patterns);
    __real_regfree(pattern);
}

static void free_pattern(void *pattern)
{
    __real_regfree(pattern);
}

/* NOLINTEND(bugprone-reserved-identifier) */

static void free_zone(void *zone)
{
    msgpack_zone_free(zone);
}

void fuzz_track_memory(void)
{
    is_tracking = true;
}

void fuzz_reclaim_memory(void)
{
    is_tracking = false;
    tdestroy(patterns, free_pattern);
    tdestroy(zones, free_zone);
    tdestroy(blocks, free);
    patterns = zones = blocks = NULL;
}
