/* A hint to the C library and the kernel, which may both ignore it. */
#pragma once

#include <stddef.h>

/*
 * Much more is about to be allocated in small pieces, after that one. The heap then grows in huge
 * pages, which take a fraction of the time to fault in.
 */
void heap_expect_growth(void *latest);

/* The same for one allocation, if it is large. */
void heap_expect_filling(void *memory, size_t size);
