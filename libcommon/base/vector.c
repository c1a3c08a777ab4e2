#include "base/vector.h"

#include "base/heap.h"

enum {
    FIRST_CAPACITY = 16
};

bool vector_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t wanted = MAX(*capacity + *capacity / 2, (size_t)FIRST_CAPACITY);
    size_t bytes;
    void *memory;

    if (needed <= *capacity)
        return true;
    wanted = MAX(wanted, needed);
    if (!CHECKED_MULTIPLY(wanted, item_size, &bytes))
        return false;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, bytes);
    if (!memory)
        return false;
    heap_expect_filling(memory, bytes);
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}

bool vector_extend(void *items, size_t *count, size_t *capacity, size_t needed, size_t item_size)
{
    char *memory;

    if (!vector_reserve(items, capacity, needed, item_size))
        return false;
    memcpy(&memory, items, sizeof memory);
    memset(memory + *count * item_size, 0, (needed - *count) * item_size);
    *count = needed;
    return true;
}
