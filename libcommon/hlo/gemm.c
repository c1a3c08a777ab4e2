#include "hlo/matrix.h"

#include "base/text.h"
#include "hlo/config.h"

static bool contains(struct numbers dimensions, size_t dimension)
{
    for (size_t i = 0; i < dimensions.count; i++) {
        if (dimensions.items[i] == (int64_t)dimension)
            return true;
    }
    return false;
}

/* The product of the sizes that are neither batched nor contracted. */
static uint64_t free_size(const struct hlo_shape *shape, struct numbers batch,
                          struct numbers contracting)
{
    uint64_t size = count_is_known(shape->elements) && !shape->is_tuple ? 1 : COUNT_UNKNOWN;

    for (size_t i = 0; i < shape->sizes.count; i++) {
        if (!contains(batch, i) && !contains(contracting, i))
            size = count_multiply(size, hlo_shape_size(shape, (int64_t)i));
    }
    return size;
}

static bool is_fastest_contracted(const struct hlo_shape *shape, struct numbers batch,
                                  struct numbers contracting)
{
    size_t rank = shape->sizes.count;

    for (size_t i = 0; i < rank; i++) {
        size_t dimension =
            shape->layout.count == rank ? (size_t)shape->layout.items[i] : rank - 1 - i;

        if (!contains(batch, dimension))
            return contains(contracting, dimension);
    }
    return false;
}

static struct hlo_gemm measure(const struct hlo_instruction *instruction,
                               const struct hlo_dot_dimensions *dot)
{
    const struct hlo_shape *lhs = hlo_operand_shape(instruction, 0);
    const struct hlo_shape *rhs = hlo_operand_shape(instruction, 1);
    struct hlo_gemm gemm = {
        .batch = hlo_shape_product(lhs, dot->lhs_batch),
        .m = free_size(lhs, dot->lhs_batch, dot->lhs_contracting),
        .n = free_size(rhs, dot->rhs_batch, dot->rhs_contracting),
        .k = hlo_shape_product(lhs, dot->lhs_contracting),
        .wants_full_precision = instruction->wants_full_precision,
        .algorithm = instruction->algorithm,
        .is_lhs_row_major = is_fastest_contracted(lhs, dot->lhs_batch, dot->lhs_contracting),
        .is_rhs_row_major = !is_fastest_contracted(rhs, dot->rhs_batch, dot->rhs_contracting),
    };
    uint64_t groups = hlo_shape_product(rhs, dot->rhs_group);

    if (groups && count_is_known(gemm.n))
        gemm.n = count_is_known(groups) ? gemm.n / groups : COUNT_UNKNOWN;
    gemm.flops = gemm_flops(gemm.batch, gemm.m, gemm.n, gemm.k);
    return gemm;
}

/* A library call keeps in its config what a dot has as attributes. */
static struct hlo_gemm measure_library_call(const struct hlo_instruction *instruction)
{
    struct span config = instruction->config;
    struct config_values lhs_batch = config_find(config, "lhs_batch_dimensions");
    struct config_values lhs_contracting = config_find(config, "lhs_contracting_dimensions");
    struct config_values rhs_batch = config_find(config, "rhs_batch_dimensions");
    struct config_values rhs_contracting = config_find(config, "rhs_contracting_dimensions");
    struct config_values rhs_group = config_find(config, "rhs_group_dimensions");

    if (!lhs_contracting.is_found || !rhs_contracting.is_found)
        return (struct hlo_gemm){COUNT_UNKNOWN, COUNT_UNKNOWN, COUNT_UNKNOWN, COUNT_UNKNOWN,
                                 COUNT_UNKNOWN};

    struct hlo_dot_dimensions dot = {config_numbers(&lhs_batch), config_numbers(&lhs_contracting),
                                     config_numbers(&rhs_batch), config_numbers(&rhs_contracting),
                                     config_numbers(&rhs_group)};
    struct hlo_gemm gemm = measure(instruction, &dot);

    gemm.wants_full_precision |=
        strcmp(config_find(config, "operand_precision").first, "HIGHEST") == 0;
    if (!gemm.algorithm)
        gemm.algorithm = hlo_algorithm_by_name(span_from(config_find(config, "algorithm").first));
    return gemm;
}

/* It has no attributes: both operands end in the contracted dimension, after any batch. */
static struct hlo_gemm measure_block_scaled(const struct hlo_instruction *instruction)
{
    static const int64_t first = 0;
    int64_t last = (int64_t)hlo_operand_shape(instruction, 0)->sizes.count - 1;
    struct numbers batch = {&first, last > 1};
    struct numbers contracting = {&last, 1};

    return measure(instruction,
                   &(struct hlo_dot_dimensions){batch, contracting, batch, contracting});
}

bool hlo_is_gemm(const struct hlo_instruction *instruction)
{
    enum rule rule = instruction->kind->rule;

    return rule == RULE_DOT || rule == RULE_LIBRARY_GEMM || rule == RULE_BLOCK_SCALED_GEMM;
}

struct hlo_gemm hlo_gemm_describe(const struct hlo_instruction *instruction)
{
    static const struct hlo_dot_dimensions outer_product = {0};
    enum rule rule = instruction->kind->rule;
    struct hlo_gemm gemm =
        rule == RULE_LIBRARY_GEMM ? measure_library_call(instruction)
        : rule == RULE_BLOCK_SCALED_GEMM
            ? measure_block_scaled(instruction)
            : measure(instruction, instruction->dot ? instruction->dot : &outer_product);

    if (gemm.algorithm)
        gemm.wants_full_precision = gemm.algorithm->forbids_tf32;
    return gemm;
}
