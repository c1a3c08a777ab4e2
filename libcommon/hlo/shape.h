/* Shapes, and the algorithms that multiply their elements. */
#pragma once

#include "base/buffer.h"
#include "base/count.h"
#include "cost/types.h"

/* How a dot is asked to multiply, whatever its operands' type: XLA's PrecisionConfig.Algorithm. */
struct hlo_algorithm {
    const char *name;
    enum precision precision; /* of each pass */
    unsigned passes;
    bool forbids_tf32;
};

/* NULL if none is set, or if XLA has added it since. */
const struct hlo_algorithm *hlo_algorithm_by_code(int64_t code);

/* As text has it, "dot_bf16_bf16_f32"; or as a config does, "ALG_DOT_BF16_BF16_F32". */
const struct hlo_algorithm *hlo_algorithm_by_name(struct span name);

#define HLO_TUPLE_CODE 13
#define HLO_BUFFER_CODE 34 /* it holds one array, as a tuple would */
#define HLO_HOST_MEMORY_SPACE 5
#define WIDEST_ELEMENT_BITS 128

struct hlo_shape {
    bool is_tuple;
    const struct hlo_shape *children;
    size_t child_count;

    const struct element_type *type; /* NULL for a tuple, or if it is unknown */
    const char *type_name;           /* of an array, always */
    struct numbers sizes;            /* negative if unbounded; else the bound of a dynamic size */
    struct numbers layout;           /* minor to major; empty if none is given */
    int64_t memory_space;            /* 0 is the device's own */
    unsigned packed_bits;            /* of an element, if the layout packs them; else 0 */

    /* Set by hlo_shape_measure(). A tuple's are the sums over its arrays. */
    uint64_t elements;
    uint64_t bytes;
};

/* Fails if the shape overflows. A tuple's children must have been measured. */
MUST_CHECK bool hlo_shape_measure(struct hlo_shape *shape, struct error *error);

/* The shape itself, or a tuple's first array; an empty tuple if there is none. */
const struct hlo_shape *hlo_shape_first_array(const struct hlo_shape *shape);

/* The size of one dimension, or the product over several; unknown if there is no such dimension. */
uint64_t hlo_shape_size(const struct hlo_shape *shape, int64_t dimension);
uint64_t hlo_shape_product(const struct hlo_shape *shape, struct numbers dimensions);

/* Appends "bf16[8,128]{1,0}" or "(f32[], s8[64]{0})". */
void hlo_shape_print(struct buffer *out, const struct hlo_shape *shape);
void hlo_numbers_print(struct buffer *out, struct numbers numbers, const char *separator);
