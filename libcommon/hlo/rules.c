/* The cost of one instruction: a rule for each kind. */
#include "hlo/config.h"
#include "hlo/cost.h"
#include "hlo/matrix.h"
#include "hlo/traffic.h"

#define POINTER_BYTES 8

/* Bytes. */

/* The layouts leave every element where it was. */
static bool is_free_transpose(const struct hlo_instruction *transpose)
{
    struct numbers permutation = transpose->dimensions;
    struct numbers from = hlo_operand_shape(transpose, 0)->layout;
    struct numbers to = transpose->shape.layout;

    if (from.count != permutation.count || to.count != permutation.count)
        return false;
    for (size_t i = 0; i < to.count; i++) {
        if ((uint64_t)to.items[i] >= to.count || permutation.items[to.items[i]] != from.items[i])
            return false;
    }
    return true;
}

/* Reads and writes a part of an array, which `index`, if there is such an operand, locates. */
static uint64_t part_bytes(const struct hlo_instruction *instruction, const struct hlo_shape *part,
                           size_t index)
{
    return count_add(count_multiply(2, part->bytes), index < instruction->operand_count
                                                         ? instruction->operands[index]->shape.bytes
                                                         : 0);
}

/* Its operands are N arrays, the indices and N updates. */
static uint64_t scatter_bytes(const struct hlo_instruction *scatter)
{
    size_t indices = scatter->operand_count / 2;
    uint64_t bytes = hlo_operand_shape(scatter, indices)->bytes;

    for (size_t i = indices + 1; i < scatter->operand_count; i++)
        bytes = count_add(bytes, count_multiply(3, scatter->operands[i]->shape.bytes));
    return bytes;
}

/* Only one triangle of the matrix is used. */
static uint64_t less_half(uint64_t bytes, const struct hlo_shape *matrix)
{
    return count_subtract(bytes, count_divide(matrix->bytes, 2));
}

/* Without those of any callees. */
static uint64_t bytes_of(const struct hlo_instruction *instruction)
{
    const struct hlo_shape *first = hlo_operand_shape(instruction, 0);
    const struct hlo_shape *result = &instruction->shape;
    uint64_t read = traffic_of_operands(instruction);
    uint64_t all = count_add(read, traffic_of_result(instruction));

    switch (instruction->kind->rule) {
    case RULE_UNKNOWN:
        return COUNT_UNKNOWN;
    case RULE_FREE:
    case RULE_PARAMETER:
    case RULE_CONSTANT:
    case RULE_BITCAST:
    case RULE_TUPLE_ELEMENT:
    case RULE_DONE:
        return 0;
    case RULE_TUPLE:
        return count_multiply(POINTER_BYTES, instruction->operand_count);
    case RULE_TRANSPOSE:
        return is_free_transpose(instruction) ? 0 : all;
    case RULE_SLICE:
    case RULE_GATHER:
        return part_bytes(instruction, result, 1);
    case RULE_UPDATE_SLICE:
        return part_bytes(instruction, hlo_operand_shape(instruction, 1), 2);
    case RULE_SCATTER:
        return scatter_bytes(instruction);
    case RULE_CHOLESKY:
        return less_half(less_half(all, first), result);
    case RULE_TRIANGULAR_SOLVE:
        return less_half(all, first);
    case RULE_START_OF_MOVE:
        return result->child_count > 1 ? count_add(read, result->children[1].bytes) : all;
    case RULE_START_OF_COPY:
        return count_multiply(2, first->bytes);
    default:
        return all;
    }
}

/* FLOPs. */

static const struct hlo_cost *callee(const struct hlo_costs *costs,
                                     const struct hlo_instruction *instruction, size_t index)
{
    static const struct hlo_cost missing = {COUNT_UNKNOWN, COUNT_UNKNOWN, COUNT_UNKNOWN};

    return index < instruction->callee_count
               ? &costs->computations[instruction->callees[index]->index]
               : &missing;
}

/* The FLOPs of a scalar function that is applied so many times. */
static uint64_t apply(struct hlo_cost *cost, const struct hlo_cost *function, uint64_t times)
{
    if (!cost->culprit)
        cost->culprit = function->culprit;
    return count_multiply(times, function->flops);
}

/* To reduce so many windows, each to one element. */
static uint64_t window_steps(const struct sliding_window *window, uint64_t count)
{
    uint64_t elements = 1;

    for (size_t i = 0; i < window->count; i++)
        elements = count_multiply(elements, (uint64_t)MAX(window->dimensions[i].size, -1));
    return count_multiply(count, count_subtract(elements, 1));
}

static uint64_t floor_log2(uint64_t number)
{
    return number ? 63 - (uint64_t)__builtin_clzll(number) : 0;
}

static uint64_t fft_flops(uint64_t elements, struct numbers lengths)
{
    uint64_t flops = count_multiply(8, elements);

    for (size_t i = 0; i < lengths.count; i++)
        flops = count_multiply(flops, floor_log2((uint64_t)lengths.items[i]));
    return flops;
}

/* A Pallas kernel may carry its author's estimate. */
static uint64_t estimated_flops(struct hlo_cost *cost, struct span config)
{
    struct config_values estimate = config_find(config, "cost_estimate");

    if (!estimate.is_found || !estimate.count)
        return COUNT_UNKNOWN;

    /* JSON from a protobuf leaves out what is 0. */
    uint64_t flops = config_count(config, "flops");
    uint64_t transcendentals = config_count(config, "transcendentals");
    uint64_t bytes = config_count(config, "bytes_accessed");

    cost->source = SOURCE_KERNEL;
    if (bytes && count_is_known(bytes))
        cost->bytes = bytes;
    return count_add(count_is_known(flops) ? flops : 0,
                     count_is_known(transcendentals) ? transcendentals : 0);
}

static uint64_t matrix_flops(struct hlo_cost *cost, const struct hlo_instruction *instruction)
{
    if (hlo_is_gemm(instruction)) {
        struct hlo_gemm gemm = hlo_gemm_describe(instruction);

        cost->matrix_flops = gemm.flops;
        cost->wants_full_precision = gemm.wants_full_precision;
        cost->algorithm = gemm.algorithm;
    } else if (instruction->kind->category == CATEGORY_CONVOLUTION) {
        cost->matrix_flops = hlo_convolution_describe(instruction).flops;
        cost->wants_full_precision = instruction->wants_full_precision;
    } else {
        struct attention attention = hlo_attention_describe(instruction);

        cost->matrix_flops = attention.flops;
        if (attention.may_skip_more)
            cost->caveat = "the FLOPs are an upper bound, since its mask skips some";
    }
    cost->matrix = instruction;
    return cost->matrix_flops;
}

/* What else it finds out, it notes in the cost. */
static uint64_t flops_of(const struct hlo_costs *costs, const struct hlo_instruction *instruction,
                         struct hlo_cost *cost)
{
    const struct hlo_cost *function = callee(costs, instruction, 0);
    const struct hlo_shape *first = hlo_operand_shape(instruction, 0);
    uint64_t inputs = first->elements;
    uint64_t others = hlo_operand_shape(instruction, 1)->elements; /* of the second operand */
    uint64_t outputs = hlo_shape_first_array(&instruction->shape)->elements;
    uint64_t side = hlo_shape_size(first, (int64_t)first->sizes.count - 1);
    uint64_t selecting;

    switch (instruction->kind->rule) {
    case RULE_UNKNOWN:
        return COUNT_UNKNOWN;
    case RULE_OPAQUE:
        return estimated_flops(cost, instruction->config);
    case RULE_ELEMENTWISE:
        return instruction->shape.elements;
    case RULE_MAP:
        return apply(cost, function, instruction->shape.elements);
    case RULE_SCATTER:
        return apply(cost, function,
                     hlo_operand_shape(instruction, instruction->operand_count / 2 + 1)->elements);
    case RULE_REDUCE:
        return apply(cost, function, count_subtract(inputs, outputs));
    case RULE_REDUCE_WINDOW:
        return apply(cost, function, window_steps(&instruction->window, outputs));
    case RULE_SELECT_AND_SCATTER:
        selecting = apply(cost, function, window_steps(&instruction->window, others));
        return count_add(selecting, apply(cost, callee(costs, instruction, 1), others));
    case RULE_SORT:
        return count_multiply(inputs, inputs > 1 ? floor_log2(inputs - 1) + 1 : 0);
    case RULE_FFT:
        return fft_flops(inputs, instruction->dimensions);
    case RULE_CHOLESKY:
        return count_divide(count_multiply(side, inputs), 3);
    case RULE_TRIANGULAR_SOLVE:
        return count_multiply(count_multiply(2, side), others);
    default:
        return category_is_matrix_work(instruction->kind->category)
                   ? matrix_flops(cost, instruction)
                   : 0;
    }
}

/* Instructions that run others. */

size_t hlo_largest_branch(const struct hlo_costs *costs, const struct hlo_instruction *conditional)
{
    size_t largest = 0;

    for (size_t i = 1; i < conditional->callee_count; i++) {
        const struct hlo_cost *branch = callee(costs, conditional, i);
        const struct hlo_cost *most = callee(costs, conditional, largest);

        if (branch->known_flops != most->known_flops ? branch->known_flops > most->known_flops
                                                     : branch->bytes > most->bytes)
            largest = i;
    }
    return largest;
}

static void add_callees(const struct hlo_costs *costs, const struct hlo_instruction *instruction,
                        struct hlo_cost *cost)
{
    enum rule rule = instruction->kind->rule;
    size_t branch = rule == RULE_CONDITIONAL ? hlo_largest_branch(costs, instruction) : 0;
    uint64_t trips = rule == RULE_WHILE ? hlo_loop_trips(instruction) : 1;
    uint64_t times = count_is_known(trips) ? trips : 1;
    const struct hlo_computation *body = hlo_fusion_body(instruction);

    cost->has_unknown_trips = !count_is_known(trips);
    hlo_cost_add(cost, callee(costs, instruction, branch), times);
    if (rule == RULE_WHILE)
        hlo_cost_add(cost, callee(costs, instruction, 1), times);
    if (!body)
        return;
    cost->bytes = costs->boundaries[body->index].bytes;
    cost->spared_bytes = costs->boundaries[body->index].spared_bytes;
}

/* A wait is of the kind that it waits for. */
static enum category category_of(const struct hlo_costs *costs,
                                 const struct hlo_instruction *instruction)
{
    if (!hlo_has_rule(instruction, RULE_DONE) || !instruction->operand_count)
        return instruction->kind->category;

    const struct hlo_instruction *start = instruction->operands[0];

    if (start->callee_count && hlo_has_rule(start, RULE_ASYNC_START))
        return callee(costs, start, 0)->category;
    return MAX(instruction->kind->category, start->kind->category);
}

struct hlo_cost hlo_cost_of(const struct hlo_costs *costs,
                            const struct hlo_instruction *instruction)
{
    struct hlo_cost cost = {.category = category_of(costs, instruction)};
    const struct cost_subject subject = {{instruction->name, instruction->target},
                                         costs->module->name};
    bool has_parts = instruction->kind->rule >= RULE_FUSION;

    if (has_parts) {
        add_callees(costs, instruction, &cost);
    } else {
        cost.bytes = bytes_of(instruction);
        cost.flops = flops_of(costs, instruction, &cost);
    }
    /* JAX gives a call's name to the instructions that take its results apart, too. */
    if (cost.category != CATEGORY_NONE &&
        cost_overrides_apply(costs->overrides, &subject, &cost.flops, &cost.bytes))
        cost.source = SOURCE_USER;
    /* Whatever a kernel of the user's does, it cannot pass the matrix units' ceiling. */
    if (cost.source && !has_parts && !cost.matrix) {
        cost.matrix = instruction;
        cost.matrix_flops = cost.flops;
    }
    if (!has_parts)
        cost.unfused_bytes = cost.bytes;
    if (count_is_known(cost.flops))
        cost.known_flops = cost.flops;
    if (count_is_known(cost.flops) && count_is_known(cost.bytes))
        cost.culprit = NULL;
    else if (!cost.culprit)
        cost.culprit = instruction;
    return cost;
}
