/* Amounts in words, for findings and notes. */
#pragma once

#include "stream/table.h"

/* A text that is returned by value, so that several can be arguments of one printf(). */
struct phrase {
    char text[256];
};

/* What does not fit is cut off. */
struct phrase phrase_of(const char *format, ...) PRINTF_LIKE(1, 2);

/* "1.5 GB" */
struct phrase bytes_phrase(double bytes);

/* "2.5 h" */
struct phrase seconds_phrase(double seconds);

static inline struct phrase microseconds_phrase(double time_us)
{
    return seconds_phrase(time_us / 1e6);
}

/* The time and the bytes are those at stake, or 0. */
void add_finding(const struct table *table, enum severity severity, double time_us, double bytes,
                 const char *format, ...) PRINTF_LIKE(5, 6);

/* For a finding that has more to it: the room for its text, and its bytes. */
#define FINDING_SIZE 1024
uint64_t bytes_at_stake(double bytes);
