/* Costs that the user gives, for kernels that only their author can cost. */
#pragma once

#include "base/arena.h"
#include "base/count.h"
#include "base/error.h"
#include "base/vector.h"

struct cost_override {
    const char *name;   /* a pattern */
    const char *module; /* a pattern, or NULL for any */
    const char *shapes; /* with no spaces, or NULL for any */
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

/* Any of these may be NULL. */
struct cost_subject {
    const char *names[2];
    const char *module;
    const char *shapes;
};

/* Applies the first that fits one of the names and the rest, marks it used, and says if there was
 * one. */
bool cost_overrides_apply(struct cost_overrides *overrides, const struct cost_subject *subject,
                          uint64_t *flops, uint64_t *bytes);
