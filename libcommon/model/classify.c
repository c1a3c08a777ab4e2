#include "model/classify.h"

#include <fnmatch.h>

/* Patterns for kernels' names, in any letter case. The first that matches counts. */
static const struct {
    const char *pattern;
    enum category category;
} kernel_names[] = {
    {"*[nr]ccl*", CATEGORY_COMMUNICATION},
    {"*all[-_]reduce*", CATEGORY_COMMUNICATION},
    {"*all[-_]gather*", CATEGORY_COMMUNICATION},
    {"*all[-_]to[-_]all*", CATEGORY_COMMUNICATION},
    {"*reduce[-_]scatter*", CATEGORY_COMMUNICATION},
    {"*collective[-_]*", CATEGORY_COMMUNICATION},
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
    {"loop[_ ]*fusion*", CATEGORY_ELEMENTWISE},
    {"*slice*", CATEGORY_DATA_MOVEMENT},
    {"data formatting", CATEGORY_DATA_MOVEMENT},
    {"copy*", CATEGORY_COPY},
    {"custom-call", CATEGORY_CUSTOM_KERNEL},
};

static enum category classify_name(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(kernel_names); i++) {
        if (fnmatch(kernel_names[i].pattern, name, FNM_CASEFOLD) == 0)
            return kernel_names[i].category;
    }
    return CATEGORY_UNCATEGORIZED;
}

enum category classify_kernel(const struct op *op)
{
    if (op->kind & OP_COPY)
        return CATEGORY_COPY;
    if (op->kind & OP_MEMSET)
        return CATEGORY_MEMSET;
    if (!op->hlo_category)
        return classify_name(op->name);

    /* The name of a TPU's event also names its operands, which would mislead. */
    enum category category = classify_name(op->hlo_category);

    return category == CATEGORY_UNCATEGORIZED ? classify_name(op->hlo_op) : category;
}
