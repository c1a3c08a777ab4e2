#include "base/arena.h"

#include <stdalign.h>

#define BLOCK_SIZE TUNED_SIZE(64 * KIB, 1)

struct arena_block {
    struct arena_block *older;
    size_t capacity;
    alignas(max_align_t) char bytes[];
};

static bool add_block(struct arena *arena, size_t capacity)
{
    struct arena_block *block = malloc(sizeof *block + capacity);

    if (!block)
        return false;
    block->older = arena->block;
    block->capacity = capacity;
    arena->block = block;
    arena->used = 0;
    return true;
}

static char *take(struct arena *arena, size_t size, size_t alignment)
{
    size_t start = (arena->used + alignment - 1) & ~(alignment - 1);

    if (size > SIZE_MAX / 2 || !arena->block || start + size > arena->block->capacity) {
        if (size > SIZE_MAX / 2 || !add_block(arena, MAX(size, BLOCK_SIZE))) {
            arena->failed = true;
            return NULL;
        }
        start = 0;
    }
    arena->used = start + size;
    return arena->block->bytes + start;
}

void *arena_reserve(struct arena *arena, size_t count, size_t item_size)
{
    size_t size;

    return take(arena, CHECKED_MULTIPLY(count, item_size, &size) ? size : SIZE_MAX,
                alignof(max_align_t));
}

void *arena_allocate(struct arena *arena, size_t count, size_t item_size)
{
    void *memory = arena_reserve(arena, count, item_size);

    return memory ? memset(memory, 0, count * item_size) : NULL;
}

void *arena_duplicate(struct arena *arena, const void *items, size_t count, size_t item_size)
{
    void *copy = arena_reserve(arena, count, item_size);

    return copy && count ? memcpy(copy, items, count * item_size) : copy;
}

char *arena_copy(struct arena *arena, struct span bytes)
{
    char *copy = take(arena, bytes.size + 1, 1);

    if (!copy)
        return NULL;
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return copy;
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;

        free(block);
        block = older;
    }
}

void arena_clear(struct arena *arena)
{
    if (!arena->block || arena->block->capacity > BLOCK_SIZE) {
        arena_free(arena);
        return;
    }
    free_blocks(arena->block->older);
    arena->block->older = NULL;
    arena->used = 0;
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->block);
    *arena = (struct arena){0};
}
