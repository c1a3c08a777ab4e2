/* The inputs that a program could write its results over, if the caller gave them up. */
#pragma once

#include "hlo/module.h"

struct undonated {
    uint64_t bytes;
    uint64_t count;
};

/* A parameter counts if it is not donated, and a result of its shape and type has none that is. */
struct undonated hlo_find_undonated(const struct hlo_module *module);
