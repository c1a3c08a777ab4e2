#include "base/json_memory.h"

#include "base/common.h"

/* That of NULL is a free one. */
static void **find_slot(struct json_memory *memory, const void *block)
{
    for (size_t i = 0; i < JSON_MEMORY_BLOCKS; i++) {
        if (memory->blocks[i] == block)
            return &memory->blocks[i];
    }
    return NULL;
}

static void *resize(void *context, void *block, size_t size)
{
    struct json_memory *memory = context;
    void **slot = find_slot(memory, block);
    void *moved = slot ? realloc(block, MAX(size, (size_t)1)) : NULL;

    if (!moved)
        longjmp(memory->escape, 1);
    *slot = moved;
    return moved;
}

static void *allocate(void *context, size_t size)
{
    return resize(context, NULL, size);
}

static void release(void *context, void *block)
{
    void **slot = find_slot(context, block);

    if (slot)
        *slot = NULL;
    free(block);
}

yajl_alloc_funcs *json_memory_functions(struct json_memory *memory)
{
    memory->functions = (yajl_alloc_funcs){allocate, resize, release, memory};
    return &memory->functions;
}

void json_memory_free(struct json_memory *memory)
{
    for (size_t i = 0; i < JSON_MEMORY_BLOCKS; i++) {
        free(memory->blocks[i]);
        memory->blocks[i] = NULL;
    }
}
