/* Costs that the user gives, for kernels that only their author can cost. */
#pragma once

#include "base/arena.h"
#include "base/count.h"
#include "base/error.h"
#include "base/vector.h"

struct cost_override {
    const char *name;   /* a pattern */
    const char *module; /* a pattern, or NULL for any */
    uint64_t flops;     /* either may be unknown, which leaves ours */
    uint64_t bytes;
    size_t line;
    bool is_used;
};

/* All zeros is none. */
struct cost_overrides {
    VECTOR(struct cost_override) list;
    struct arena arena;
};

MUST_CHECK bool cost_overrides_load(struct cost_overrides *overrides, const char *path,
                                    struct error *error);

/*
 * Applies the first that fits the module and one of the names, which may be NULL, and marks it
 * used. Returns whether there was one.
 */
bool cost_overrides_apply(struct cost_overrides *overrides, const char *module,
                          const char *const names[2], uint64_t *flops, uint64_t *bytes);
