/* The types of elements, under XLA's names. */
#pragma once

#include "base/common.h"

/* Which of a device's rates applies to a type. */
enum precision {
    PRECISION_NONE, /* no arithmetic, or none that has matrix units: pred, s32, ... */
    PRECISION_INT8,
    PRECISION_FP4,
    PRECISION_FP8,
    PRECISION_FP16,
    PRECISION_BF16,
    PRECISION_FP32,
    PRECISION_FP64,
};

struct element_type {
    const char *name;
    int code; /* XLA's PrimitiveType */
    unsigned bits;
    enum precision precision;
    bool is_complex;
};

/* NULL if XLA has added the type since. */
const struct element_type *element_type_by_code(int code);
const struct element_type *element_type_by_name(struct span name);
