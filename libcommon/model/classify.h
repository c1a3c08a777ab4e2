/* The one classifier of device work: by the user's rules, the instruction, or the kernel's name. */
#pragma once

#include "cost/category.h"
#include "device/catalog.h"
#include "dialect/names.h"

/* For a kernel whose instruction is not known. */
enum category classify_kernel(const struct op *op);

/* By a name alone, which may be NULL. */
enum category classify_name(const char *name);

/* The units that a library's matrix kernel says that it runs on; CEILING_COUNT if it does not. */
enum ceiling classify_matrix_mode(const struct op *op);

struct category_rule {
    const char *pattern; /* for the shell, in any letter case */
    const char *category;
};

/* All zeros has no rule of the user's. */
struct classifier {
    VECTOR(struct category_rule) rules;
    struct arena arena;
};

MUST_CHECK bool classifier_load(struct classifier *classifier, const char *path,
                                struct error *error);

/* The first of the user's categories that fits the op, or else ours. */
const char *classifier_apply(const struct classifier *classifier, const struct op *op,
                             enum category ours);
