#include "hlo/shape.h"

#include "base/text.h"

#include <strings.h>

/* By their codes, from 1. */
static const struct hlo_algorithm algorithms[] = {
    {"dot_any_f8_any_f8_f32", PRECISION_FP8, 1},
    {"dot_any_f8_any_f8_f32_fast_accum", PRECISION_FP8, 1},
    {"dot_f16_f16_f16", PRECISION_FP16, 1},
    {"dot_f16_f16_f32", PRECISION_FP16, 1},
    {"dot_bf16_bf16_bf16", PRECISION_BF16, 1},
    {"dot_bf16_bf16_f32", PRECISION_BF16, 1},
    {"dot_bf16_bf16_f32_x3", PRECISION_BF16, 3},
    {"dot_bf16_bf16_f32_x6", PRECISION_BF16, 6},
    {"dot_tf32_tf32_f32", PRECISION_FP32, 1},
    {"dot_tf32_tf32_f32_x3", PRECISION_FP32, 3},
    {"dot_f32_f32_f32", PRECISION_FP32, 1, true},
    {"dot_f64_f64_f64", PRECISION_FP64, 1},
    {"dot_bf16_bf16_f32_x9", PRECISION_BF16, 9},
};

const struct hlo_algorithm *hlo_algorithm_by_code(int64_t code)
{
    return code > 0 && (uint64_t)code <= COUNT_OF(algorithms) ? &algorithms[code - 1] : NULL;
}

const struct hlo_algorithm *hlo_algorithm_by_name(struct span name)
{
    name = span_without_prefix(name, "ALG_");
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        if (name.size == strlen(algorithms[i].name) &&
            strncasecmp(name.data, algorithms[i].name, name.size) == 0)
            return &algorithms[i];
    }
    return NULL;
}

/* Adds or multiplies what may be unknown. False only if known numbers overflow. */
static bool accumulate(uint64_t *total, uint64_t (*operation)(uint64_t, uint64_t), uint64_t number)
{
    bool was_known = count_is_known(*total) && count_is_known(number);

    *total = operation(*total, number);
    return !was_known || *total <= INT64_MAX;
}

static bool measure_array(struct hlo_shape *shape)
{
    shape->elements = 1;
    for (size_t i = 0; i < shape->sizes.count; i++) {
        if (!accumulate(&shape->elements, count_multiply, hlo_shape_size(shape, (int64_t)i)))
            return false;
    }
    shape->bytes = shape->type ? shape->elements : COUNT_UNKNOWN;
    if (!count_is_known(shape->bytes))
        return true;

    /* Unless the layout packs them, narrow elements take a byte each. */
    unsigned bits = shape->packed_bits ? shape->packed_bits : (shape->type->bits + 7) / 8 * 8;

    shape->bytes = shape->elements / 8;
    return accumulate(&shape->bytes, count_multiply, bits) &&
           accumulate(&shape->bytes, count_add, (shape->elements % 8 * bits + 7) / 8);
}

static bool measure_tuple(struct hlo_shape *shape)
{
    shape->elements = shape->bytes = 0;
    for (size_t i = 0; i < shape->child_count; i++) {
        if (!accumulate(&shape->elements, count_add, shape->children[i].elements) ||
            !accumulate(&shape->bytes, count_add, shape->children[i].bytes))
            return false;
    }
    return true;
}

bool hlo_shape_measure(struct hlo_shape *shape, struct error *error)
{
    return (shape->is_tuple ? measure_tuple(shape) : measure_array(shape)) ||
           FAIL(error, "a shape's size overflows 63 bits");
}

const struct hlo_shape *hlo_shape_first_array(const struct hlo_shape *shape)
{
    while (shape->child_count)
        shape = &shape->children[0];
    return shape;
}

uint64_t hlo_shape_size(const struct hlo_shape *shape, int64_t dimension)
{
    if (dimension < 0 || (uint64_t)dimension >= shape->sizes.count ||
        shape->sizes.items[dimension] < 0)
        return COUNT_UNKNOWN;
    return (uint64_t)shape->sizes.items[dimension];
}

uint64_t hlo_shape_product(const struct hlo_shape *shape, struct numbers dimensions)
{
    uint64_t product = 1;

    for (size_t i = 0; i < dimensions.count; i++)
        product = count_multiply(product, hlo_shape_size(shape, dimensions.items[i]));
    return product;
}

void hlo_numbers_print(struct buffer *out, struct numbers numbers, const char *separator)
{
    for (size_t i = 0; i < numbers.count; i++) {
        buffer_append_string(out, i ? separator : "");
        if (numbers.items[i] == INT64_MIN)
            buffer_append_char(out, '?');
        else
            buffer_printf(out, "%" PRId64, numbers.items[i]);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): no shape is nested past LIMIT_HLO_NESTING */
void hlo_shape_print(struct buffer *out, const struct hlo_shape *shape)
{
    if (shape->is_tuple) {
        buffer_append_char(out, '(');
        for (size_t i = 0; i < shape->child_count; i++) {
            buffer_append_string(out, i ? ", " : "");
            hlo_shape_print(out, &shape->children[i]);
        }
        buffer_append_char(out, ')');
        return;
    }
    if (!shape->type_name)
        return;
    buffer_printf(out, "%s[", shape->type_name);
    hlo_numbers_print(out, shape->sizes, ",");
    buffer_append_char(out, ']');
    if (!shape->layout.count)
        return;
    buffer_append_char(out, '{');
    hlo_numbers_print(out, shape->layout, ",");
    if (shape->packed_bits)
        buffer_printf(out, ":E(%u)", shape->packed_bits);
    buffer_append_char(out, '}');
}
