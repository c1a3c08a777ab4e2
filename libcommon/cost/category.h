/* The kinds of device work. A fusion has the last of the kinds that it holds. */
#pragma once

#include <stdbool.h>

enum category {
    CATEGORY_NONE, /* no work at all: a parameter, a tuple */
    CATEGORY_CONTROL,
    CATEGORY_MEMSET,
    CATEGORY_COPY,
    CATEGORY_DATA_MOVEMENT,
    CATEGORY_ELEMENTWISE,
    CATEGORY_RANDOM,
    CATEGORY_GATHER_SCATTER,
    CATEGORY_REDUCTION,
    CATEGORY_SORT,
    CATEGORY_UNCATEGORIZED,
    CATEGORY_CALLBACK,
    CATEGORY_CUSTOM_KERNEL,
    CATEGORY_TRANSFORMER_ENGINE,
    CATEGORY_FFT,
    CATEGORY_LINEAR_ALGEBRA,
    CATEGORY_GEMM,
    CATEGORY_CONVOLUTION,
    CATEGORY_ATTENTION_FORWARD,
    CATEGORY_ATTENTION_BACKWARD,
    CATEGORY_COMMUNICATION,
    CATEGORY_COUNT,
};

const char *category_name(enum category category);

static inline bool category_is_matrix_work(enum category category)
{
    return category >= CATEGORY_GEMM && category < CATEGORY_COMMUNICATION;
}
