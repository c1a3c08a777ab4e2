/*
 * A growing array of any type. All zeros is an empty vector. Growing moves the items. A large
 * one may be in a temporary file: see paging.h.
 *
 *     VECTOR(int) numbers SCOPED(vector_free) = {0};
 *     VECTOR_PUSH(&numbers, 7);
 */
#pragma once

#include "base/memory.h"
#include "base/order.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* `items` is the address of a pointer. */
void vector_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);
void vector_extend(void *items, size_t *count, size_t *capacity, size_t needed, size_t item_size);

/* Of a vector of any type, which it leaves empty. */
void vector_free(void *vector);

#define VECTOR_RESERVE(vector, needed)                                                             \
    ((needed) <= (vector)->capacity                                                                \
         ? (void)0                                                                                 \
         : vector_reserve(&(vector)->items, &(vector)->capacity, needed, sizeof *(vector)->items))

#define VECTOR_PUSH(vector, ...)                                                                   \
    (VECTOR_RESERVE(vector, (vector)->count + 1),                                                  \
     (vector)->items[(vector)->count] = (__VA_ARGS__), (void)(vector)->count++)

/* Past the last item. C does not allow even 0 to be added to NULL. */
#define VECTOR_END(vector) ((vector)->count ? (vector)->items + (vector)->count : (vector)->items)

/* Appends zeroed items until there are at least `needed`. */
#define VECTOR_EXTEND(vector, needed)                                                              \
    ((needed) <= (vector)->count                                                                   \
         ? (void)0                                                                                 \
         : vector_extend(&(vector)->items, &(vector)->count, &(vector)->capacity, needed,          \
                         sizeof *(vector)->items))

/* As qsort(), but in flat memory, and quick if the items are nearly in order. */
void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define VECTOR_SORT(vector, compare)                                                               \
    array_sort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)
