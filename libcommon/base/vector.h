/*
 * A growing array of any type. All zeros is an empty vector. Growing moves the items.
 *
 *     VECTOR(int) numbers = {0};
 *     if (!VECTOR_PUSH(&numbers, 7))
 *         return FAIL_MEMORY(error);
 */
#pragma once

#include "base/common.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* `items` is the address of a pointer. These return false if memory runs out. */
MUST_CHECK bool vector_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);
MUST_CHECK bool vector_extend(void *items, size_t *count, size_t *capacity, size_t needed,
                              size_t item_size);

#define VECTOR_RESERVE(vector, needed)                                                             \
    ((needed) <= (vector)->capacity ||                                                             \
     vector_reserve(&(vector)->items, &(vector)->capacity, needed, sizeof *(vector)->items))

#define VECTOR_PUSH(vector, item)                                                                  \
    (VECTOR_RESERVE(vector, (vector)->count + 1) &&                                                \
     ((vector)->items[(vector)->count++] = (item), true))

/* Appends zeroed items until there are at least `needed`. */
#define VECTOR_EXTEND(vector, needed)                                                              \
    ((needed) <= (vector)->count ||                                                                \
     vector_extend(&(vector)->items, &(vector)->count, &(vector)->capacity, needed,                \
                   sizeof *(vector)->items))

#define VECTOR_SORT(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)   \
                     : (void)0)

#define VECTOR_FREE(vector) (free((vector)->items), (void)memset(vector, 0, sizeof *(vector)))
