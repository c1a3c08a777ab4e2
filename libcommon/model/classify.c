#include "model/classify.h"

#include <fnmatch.h>

/* Patterns for kernels' names, in any letter case. The first that matches counts. */
static const struct {
    const char *pattern;
    enum category category;
} kernel_names[] = {
    {"*[nr]ccl*", CATEGORY_COMMUNICATION},
    {"*memcpy*", CATEGORY_COPY},
    {"*rocclr_copy*", CATEGORY_COPY},
    {"Copy*To*", CATEGORY_COPY},
    {"*memset*", CATEGORY_MEMSET},
    {"*rocclr_fill*", CATEGORY_MEMSET},
    {"*fmha*b[wp][dr]*", CATEGORY_ATTENTION_BACKWARD},
    {"*flash*b[wp][dr]*", CATEGORY_ATTENTION_BACKWARD},
    {"*fmha*", CATEGORY_ATTENTION_FORWARD},
    {"*flash*", CATEGORY_ATTENTION_FORWARD},
    {"*transformer_engine*", CATEGORY_TRANSFORMER_ENGINE},
    {"*convol*", CATEGORY_CONVOLUTION},
    {"*conv[!e]*", CATEGORY_CONVOLUTION},
    {"*[dw]grad*", CATEGORY_CONVOLUTION},
    {"*fprop*", CATEGORY_CONVOLUTION},
    {"*im*2col*", CATEGORY_CONVOLUTION},
    {"*gem[mv]*", CATEGORY_GEMM},
    {"Cijk_*", CATEGORY_GEMM},
    {"nvjet*", CATEGORY_GEMM},
    {"*fft*", CATEGORY_FFT},
    {"*sort*", CATEGORY_SORT},
    {"*reduc*", CATEGORY_REDUCTION},
    {"*softmax*", CATEGORY_REDUCTION},
    {"*gather*", CATEGORY_GATHER_SCATTER},
    {"*scatter*", CATEGORY_GATHER_SCATTER},
    {"*random*", CATEGORY_RANDOM},
    {"*transpose*", CATEGORY_DATA_MOVEMENT},
    {"*concat*", CATEGORY_DATA_MOVEMENT},
    {"*elementwise*", CATEGORY_ELEMENTWISE},
    {"loop_*fusion*", CATEGORY_ELEMENTWISE},
};

enum category classify_kernel(const struct op *op)
{
    if (op->kind & OP_COPY)
        return CATEGORY_COPY;
    if (op->kind & OP_MEMSET)
        return CATEGORY_MEMSET;
    for (size_t i = 0; i < COUNT_OF(kernel_names); i++) {
        if (fnmatch(kernel_names[i].pattern, op->name, FNM_CASEFOLD) == 0)
            return kernel_names[i].category;
    }
    return CATEGORY_UNCATEGORIZED;
}
