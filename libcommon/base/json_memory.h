/*
 * Memory for yajl, which uses what it asks for without looking. Here a failed allocation jumps out
 * of yajl instead, so each call that may allocate follows a setjmp() in the same function:
 *
 *     if (setjmp(memory->escape))
 *         return FAIL_MEMORY(error);
 *
 * All zeros holds nothing.
 */
#pragma once

#include <setjmp.h>
#include <yajl/yajl_common.h>

/* A parser or a generator has about half as many at once. */
#define JSON_MEMORY_BLOCKS 16

struct json_memory {
    jmp_buf escape;
    yajl_alloc_funcs functions;
    void *blocks[JSON_MEMORY_BLOCKS];
};

/* For yajl_alloc() or yajl_gen_alloc(). The memory may not move afterwards. */
yajl_alloc_funcs *json_memory_functions(struct json_memory *memory);

/* Takes the place of yajl_free(), which could not free a handle that is half made. */
void json_memory_free(struct json_memory *memory);
