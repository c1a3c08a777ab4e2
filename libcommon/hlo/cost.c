#include "hlo/cost.h"

#include "hlo/config.h"
#include "hlo/convolution.h"
#include "hlo/gemm.h"
#include "hlo/traffic.h"

#define POINTER_BYTES 8

/* An instruction being costed. Its rule starts from no FLOPs, and operands plus result as bytes. */
struct subject {
    const struct hlo_costs *costs;
    const struct hlo_instruction *instruction;
    struct hlo_cost cost;
};

static const struct hlo_shape *operand(const struct subject *subject, size_t index)
{
    return hlo_operand_shape(subject->instruction, index);
}

static const struct hlo_shape *result(const struct subject *subject)
{
    return &subject->instruction->shape;
}

/* Takes on what a part holds, but not its amounts. */
static void inherit(struct hlo_cost *whole, const struct hlo_cost *part)
{
    whole->category = MAX(whole->category, part->category);
    whole->has_unknown_trips |= part->has_unknown_trips;
    if (!whole->culprit)
        whole->culprit = part->culprit;
    if (part->matrix && (!whole->matrix || part->matrix_flops > whole->matrix_flops)) {
        whole->matrix = part->matrix;
        whole->matrix_flops = part->matrix_flops;
        whole->wants_full_precision = part->wants_full_precision;
    }
}

static const struct hlo_cost *callee(const struct subject *subject, size_t index)
{
    static const struct hlo_cost missing = {.flops = COUNT_UNKNOWN, .bytes = COUNT_UNKNOWN};
    const struct hlo_instruction *instruction = subject->instruction;

    if (index >= instruction->callee_count)
        return &missing;
    return &subject->costs->computations[instruction->callees[index]->index];
}

/* Adds the FLOPs of a scalar function that is applied so many times. */
static void apply(struct subject *subject, size_t index, uint64_t times)
{
    const struct hlo_cost *function = callee(subject, index);

    subject->cost.flops = count_add(subject->cost.flops, count_multiply(times, function->flops));
    if (!subject->cost.culprit)
        subject->cost.culprit = function->culprit;
}

static uint64_t window_elements(const struct subject *subject)
{
    const struct hlo_window *window = &subject->instruction->window;
    uint64_t elements = 1;

    for (size_t i = 0; i < window->count; i++)
        elements = count_multiply(elements, (uint64_t)MAX(window->dimensions[i].size, -1));
    return elements;
}

static uint64_t floor_log2(uint64_t number)
{
    return number ? 63 - (uint64_t)__builtin_clzll(number) : 0;
}

/* The rules. */

static void cost_unknown(struct subject *subject)
{
    subject->cost.flops = subject->cost.bytes = COUNT_UNKNOWN;
}

static void cost_opaque(struct subject *subject)
{
    subject->cost.flops = COUNT_UNKNOWN;
}

static void cost_free(struct subject *subject)
{
    subject->cost.bytes = 0;
}

static void cost_move(struct subject *subject)
{
    subject->cost.flops = 0;
}

static void cost_tuple(struct subject *subject)
{
    subject->cost.bytes = count_multiply(POINTER_BYTES, subject->instruction->operand_count);
}

static void cost_transpose(struct subject *subject)
{
    struct numbers permutation = subject->instruction->dimensions;
    struct numbers from = operand(subject, 0)->layout;
    struct numbers to = result(subject)->layout;

    if (from.count != permutation.count || to.count != permutation.count)
        return;
    for (size_t i = 0; i < to.count; i++) {
        if ((uint64_t)to.items[i] >= to.count || permutation.items[to.items[i]] != from.items[i])
            return;
    }
    /* The layouts leave every element where it was. */
    subject->cost.bytes = 0;
}

/* Reads and writes a part of an array, which `index`, if there is such an operand, locates. */
static void move_part(struct subject *subject, const struct hlo_shape *part, size_t index)
{
    subject->cost.bytes = count_multiply(2, part->bytes);
    if (index < subject->instruction->operand_count)
        subject->cost.bytes = count_add(subject->cost.bytes, operand(subject, index)->bytes);
}

static void cost_slice(struct subject *subject)
{
    move_part(subject, result(subject), 1);
}

static void cost_update_slice(struct subject *subject)
{
    move_part(subject, operand(subject, 1), 2);
}

static void cost_scatter(struct subject *subject)
{
    size_t indices = subject->instruction->operand_count / 2;

    subject->cost.bytes = count_add(count_multiply(3, traffic_of_updates(subject->instruction)),
                                    operand(subject, indices)->bytes);
    apply(subject, 0, operand(subject, indices + 1)->elements);
}

static void cost_elementwise(struct subject *subject)
{
    subject->cost.flops = result(subject)->elements;
}

static void cost_map(struct subject *subject)
{
    apply(subject, 0, result(subject)->elements);
}

static void cost_reduce(struct subject *subject)
{
    uint64_t outputs = hlo_shape_first_array(result(subject))->elements;

    apply(subject, 0, count_subtract(operand(subject, 0)->elements, outputs));
}

static void cost_reduce_window(struct subject *subject)
{
    uint64_t outputs = hlo_shape_first_array(result(subject))->elements;

    apply(subject, 0, count_multiply(outputs, count_subtract(window_elements(subject), 1)));
}

static void cost_select_and_scatter(struct subject *subject)
{
    uint64_t sources = operand(subject, 1)->elements;

    apply(subject, 0, count_multiply(sources, count_subtract(window_elements(subject), 1)));
    apply(subject, 1, sources);
}

static void cost_sort(struct subject *subject)
{
    uint64_t elements = operand(subject, 0)->elements;

    subject->cost.flops = count_multiply(elements, elements > 1 ? floor_log2(elements - 1) + 1 : 0);
}

static void cost_fft(struct subject *subject)
{
    struct numbers lengths = subject->instruction->dimensions;
    uint64_t flops = count_multiply(8, operand(subject, 0)->elements);

    for (size_t i = 0; i < lengths.count; i++)
        flops = count_multiply(flops, floor_log2((uint64_t)lengths.items[i]));
    subject->cost.flops = flops;
}

static void count_matrix_work(struct subject *subject, uint64_t flops, bool wants_full_precision)
{
    subject->cost.flops = subject->cost.matrix_flops = flops;
    subject->cost.matrix = subject->instruction;
    subject->cost.wants_full_precision = wants_full_precision;
}

static void cost_gemm(struct subject *subject)
{
    struct hlo_gemm gemm = hlo_gemm_describe(subject->instruction);

    count_matrix_work(subject, gemm.flops, gemm.wants_full_precision);
}

static void cost_convolution(struct subject *subject)
{
    count_matrix_work(subject, hlo_convolution_describe(subject->instruction).flops,
                      subject->instruction->wants_full_precision);
}

static void cost_start_of_move(struct subject *subject)
{
    const struct hlo_shape *tuple = result(subject);

    if (tuple->child_count > 1)
        subject->cost.bytes =
            count_add(traffic_of_operands(subject->instruction), tuple->children[1].bytes);
}

static void cost_start_of_copy(struct subject *subject)
{
    subject->cost.bytes = count_multiply(2, operand(subject, 0)->bytes);
}

static void cost_done(struct subject *subject)
{
    const struct hlo_instruction *done = subject->instruction;
    const struct hlo_instruction *start = done->operand_count ? done->operands[0] : done;

    subject->cost.bytes = 0;
    if (start->kind->rule == RULE_ASYNC_START && start->callee_count)
        subject->cost.category = subject->costs->computations[start->callees[0]->index].category;
}

static void cost_call(struct subject *subject)
{
    const struct hlo_cost *inside = callee(subject, 0);

    subject->cost.flops = inside->flops;
    subject->cost.bytes = inside->bytes;
    inherit(&subject->cost, inside);
}

static void cost_fusion(struct subject *subject)
{
    const struct hlo_instruction *fusion = subject->instruction;

    cost_call(subject);
    if (fusion->callee_count)
        subject->cost.bytes = subject->costs->boundaries[fusion->callees[0]->index].bytes;
}

static void cost_conditional(struct subject *subject)
{
    cost_call(subject);
    for (size_t i = 1; i < subject->instruction->callee_count; i++) {
        const struct hlo_cost *branch = callee(subject, i);

        subject->cost.flops = MAX(subject->cost.flops, branch->flops);
        subject->cost.bytes = MAX(subject->cost.bytes, branch->bytes);
        inherit(&subject->cost, branch);
    }
}

static void cost_while(struct subject *subject)
{
    const struct hlo_cost *body = callee(subject, 0);
    const struct hlo_cost *condition = callee(subject, 1);
    struct config_values count;
    uint64_t trips = 1;

    if (config_find(subject->instruction->config, "known_trip_count", &count) &&
        count.numbers[0] >= 0)
        trips = (uint64_t)count.numbers[0];
    else
        subject->cost.has_unknown_trips = true;
    subject->cost.flops = count_multiply(trips, count_add(body->flops, condition->flops));
    subject->cost.bytes = count_multiply(trips, count_add(body->bytes, condition->bytes));
    inherit(&subject->cost, body);
    inherit(&subject->cost, condition);
}

static void (*const rules[RULE_COUNT])(struct subject *) = {
    [RULE_UNKNOWN] = cost_unknown,
    [RULE_OPAQUE] = cost_opaque,
    [RULE_FREE] = cost_free,
    [RULE_PARAMETER] = cost_free,
    [RULE_CONSTANT] = cost_free,
    [RULE_BITCAST] = cost_free,
    [RULE_TUPLE_ELEMENT] = cost_free,
    [RULE_TUPLE] = cost_tuple,
    [RULE_MOVE] = cost_move,
    [RULE_TRANSPOSE] = cost_transpose,
    [RULE_SLICE] = cost_slice,
    [RULE_UPDATE_SLICE] = cost_update_slice,
    [RULE_GATHER] = cost_slice,
    [RULE_SCATTER] = cost_scatter,
    [RULE_ELEMENTWISE] = cost_elementwise,
    [RULE_MAP] = cost_map,
    [RULE_REDUCE] = cost_reduce,
    [RULE_REDUCE_WINDOW] = cost_reduce_window,
    [RULE_SELECT_AND_SCATTER] = cost_select_and_scatter,
    [RULE_SORT] = cost_sort,
    [RULE_FFT] = cost_fft,
    [RULE_DOT] = cost_gemm,
    [RULE_LIBRARY_GEMM] = cost_gemm,
    [RULE_CONVOLUTION] = cost_convolution,
    [RULE_CONVOLUTION_INPUT_GRADIENT] = cost_convolution,
    [RULE_CONVOLUTION_FILTER_GRADIENT] = cost_convolution,
    [RULE_DONE] = cost_done,
    [RULE_START_OF_MOVE] = cost_start_of_move,
    [RULE_START_OF_COPY] = cost_start_of_copy,
    [RULE_FUSION] = cost_fusion,
    [RULE_ASYNC_START] = cost_call,
    [RULE_CALL] = cost_call,
    [RULE_CONDITIONAL] = cost_conditional,
    [RULE_WHILE] = cost_while,
};

struct hlo_cost hlo_cost_of(const struct hlo_costs *costs,
                            const struct hlo_instruction *instruction)
{
    struct subject subject = {.costs = costs, .instruction = instruction};
    struct hlo_cost *cost = &subject.cost;

    cost->category = instruction->kind->category;
    cost->bytes = count_add(traffic_of_operands(instruction), traffic_of_result(instruction));
    rules[instruction->kind->rule](&subject);
    if (count_is_known(cost->flops) && count_is_known(cost->bytes))
        cost->culprit = NULL;
    else if (!cost->culprit)
        cost->culprit = instruction;
    return *cost;
}

static bool cost_computation(struct hlo_costs *costs, const struct hlo_computation *computation,
                             struct error *error)
{
    struct hlo_cost *total = &costs->computations[computation->index];

    for (size_t i = 0; i < computation->instruction_count; i++) {
        struct hlo_cost cost = hlo_cost_of(costs, &computation->instructions[i]);

        total->flops = count_add(total->flops, cost.flops);
        total->bytes = count_add(total->bytes, cost.bytes);
        inherit(total, &cost);
    }
    return traffic_measure_fusion(costs, computation, error);
}

static int compare_heights(const void *left, const void *right)
{
    const struct hlo_computation *const *a = left;
    const struct hlo_computation *const *b = right;

    return COMPARE((*a)->height, (*b)->height);
}

bool hlo_costs_compute(struct hlo_costs *costs, struct error *error)
{
    size_t count = costs->module->computations.count;
    const struct hlo_computation **order =
        ARENA_NEW(&costs->arena, const struct hlo_computation *, count);

    costs->computations = ARENA_NEW(&costs->arena, struct hlo_cost, count);
    costs->boundaries = ARENA_NEW(&costs->arena, struct hlo_boundary, count);
    if (!order || !costs->computations || !costs->boundaries)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        order[i] = costs->module->computations.items[i];
    /* Callees first. */
    qsort(order, count, sizeof(const struct hlo_computation *), compare_heights);
    for (size_t i = 0; i < count; i++) {
        if (!cost_computation(costs, order[i], error))
            return false;
    }
    return true;
}

const struct hlo_shape *hlo_cost_shape(const struct hlo_cost *cost,
                                       const struct hlo_instruction *instruction)
{
    if (!cost->matrix)
        return hlo_shape_first_array(&instruction->shape);

    const struct hlo_shape *lhs = hlo_operand_shape(cost->matrix, 0);
    const struct hlo_shape *rhs = hlo_operand_shape(cost->matrix, 1);

    return lhs->type && rhs->type && rhs->type->bits > lhs->type->bits ? rhs : lhs;
}

/* NOLINTNEXTLINE(misc-no-recursion): no shape is nested past LIMIT_HLO_NESTING */
static const char *find_unknown_type(const struct hlo_shape *shape)
{
    const char *name = shape->type ? NULL : shape->type_name;

    for (size_t i = 0; !name && i < shape->child_count; i++)
        name = find_unknown_type(&shape->children[i]);
    return name;
}

void hlo_cost_explain(struct buffer *out, const struct hlo_cost *cost)
{
    const struct hlo_instruction *culprit = cost->culprit;
    const char *type = find_unknown_type(&culprit->shape);

    for (size_t i = 0; !type && i < culprit->operand_count; i++)
        type = find_unknown_type(&culprit->operands[i]->shape);
    if (culprit->kind->rule == RULE_UNKNOWN)
        buffer_printf(out, "unknown opcode %s", culprit->opcode);
    else if (type)
        buffer_printf(out, "unknown element type %s", type);
    else if (culprit->kind->rule == RULE_OPAQUE)
        buffer_printf(out, "no model of the FLOPs of %s",
                      culprit->target ? culprit->target : culprit->opcode);
    else
        buffer_printf(out, "the shapes and attributes of %s do not give its cost", culprit->name);
}

void hlo_costs_free(struct hlo_costs *costs)
{
    arena_free(&costs->arena);
}
