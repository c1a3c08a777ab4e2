#include "cost/category.h"

static const char *const names[CATEGORY_COUNT] = {
    [CATEGORY_NONE] = "bookkeeping",
    [CATEGORY_CONTROL] = "control_flow",
    [CATEGORY_MEMSET] = "memset",
    [CATEGORY_COPY] = "copy",
    [CATEGORY_DATA_MOVEMENT] = "data_movement",
    [CATEGORY_ELEMENTWISE] = "elementwise",
    [CATEGORY_RANDOM] = "random",
    [CATEGORY_GATHER_SCATTER] = "gather_scatter",
    [CATEGORY_REDUCTION] = "reduction",
    [CATEGORY_SORT] = "sort",
    [CATEGORY_UNCATEGORIZED] = "uncategorized",
    [CATEGORY_CALLBACK] = "host_callback",
    [CATEGORY_CUSTOM_KERNEL] = "custom_kernel",
    [CATEGORY_TRANSFORMER_ENGINE] = "transformer_engine",
    [CATEGORY_FFT] = "fft",
    [CATEGORY_LINEAR_ALGEBRA] = "linear_algebra",
    [CATEGORY_GEMM] = "gemm",
    [CATEGORY_CONVOLUTION] = "convolution",
    [CATEGORY_ATTENTION_FORWARD] = "attention_forward",
    [CATEGORY_ATTENTION_BACKWARD] = "attention_backward",
    [CATEGORY_COMMUNICATION] = "communication",
};

const char *category_name(enum category category)
{
    return names[category];
}
