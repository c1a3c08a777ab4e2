#include "cost/types.h"

static const struct element_type types[] = {
    {"pred", 1, 8, PRECISION_NONE},
    {"s1", 30, 1, PRECISION_INT8},
    {"s2", 26, 2, PRECISION_INT8},
    {"s4", 21, 4, PRECISION_INT8},
    {"s8", 2, 8, PRECISION_INT8},
    {"s16", 3, 16, PRECISION_NONE},
    {"s32", 4, 32, PRECISION_NONE},
    {"s64", 5, 64, PRECISION_NONE},
    {"u1", 31, 1, PRECISION_INT8},
    {"u2", 27, 2, PRECISION_INT8},
    {"u4", 22, 4, PRECISION_INT8},
    {"u8", 6, 8, PRECISION_INT8},
    {"u16", 7, 16, PRECISION_NONE},
    {"u32", 8, 32, PRECISION_NONE},
    {"u64", 9, 64, PRECISION_NONE},
    {"f4e2m1fn", 32, 4, PRECISION_FP4},
    {"f6e3m2fn", 35, 6, PRECISION_FP8},
    {"f6e2m3fn", 36, 6, PRECISION_FP8},
    {"f8e3m4", 29, 8, PRECISION_FP8},
    {"f8e4m3", 28, 8, PRECISION_FP8},
    {"f8e4m3b11fnuz", 23, 8, PRECISION_FP8},
    {"f8e4m3fn", 20, 8, PRECISION_FP8},
    {"f8e4m3fnuz", 25, 8, PRECISION_FP8},
    {"f8e5m2", 19, 8, PRECISION_FP8},
    {"f8e5m2fnuz", 24, 8, PRECISION_FP8},
    {"f8e8m0fnu", 33, 8, PRECISION_FP8},
    {"f16", 10, 16, PRECISION_FP16},
    {"bf16", 16, 16, PRECISION_BF16},
    {"f32", 11, 32, PRECISION_FP32},
    {"f64", 12, 64, PRECISION_FP64},
    {"c64", 15, 64, PRECISION_FP32, true},
    {"c128", 18, 128, PRECISION_FP64, true},
    {"opaque", 14, 0, PRECISION_NONE},
    {"token", 17, 0, PRECISION_NONE},
};

const struct element_type *element_type_by_code(int code)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i].code == code)
            return &types[i];
    }
    return NULL;
}

const struct element_type *element_type_by_name(struct span name)
{
    /* Backwards, since the commonest types are near the end. */
    for (size_t i = COUNT_OF(types); name.size && i--;) {
        if (types[i].name[0] == name.data[0] && span_is(name, types[i].name))
            return &types[i];
    }
    return NULL;
}
