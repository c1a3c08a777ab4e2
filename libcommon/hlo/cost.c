/* The costs of a module's computations, and what can be said of a cost. */
#include "hlo/cost.h"

#include "hlo/traffic.h"

#define REAL_PRODUCTS_PER_COMPLEX 4

/* Most ops have a scalar or an index on the chip, which is under one part in so many. */
#define NEGLIGIBLE_SHARE 100

void hlo_cost_add(struct hlo_cost *whole, const struct hlo_cost *part, uint64_t times)
{
    whole->flops = count_add(whole->flops, count_multiply(times, part->flops));
    whole->known_flops = count_add(whole->known_flops, count_multiply(times, part->known_flops));
    whole->bytes = count_add(whole->bytes, count_multiply(times, part->bytes));
    whole->unfused_bytes =
        count_add(whole->unfused_bytes, count_multiply(times, part->unfused_bytes));
    whole->category = MAX(whole->category, part->category);
    whole->source = MAX(whole->source, part->source);
    if (!whole->caveat)
        whole->caveat = part->caveat;
    whole->has_unknown_trips |= part->has_unknown_trips;
    if (!whole->culprit)
        whole->culprit = part->culprit;
    if (part->matrix && (!whole->matrix || part->matrix_flops > whole->matrix_flops)) {
        whole->matrix = part->matrix;
        whole->matrix_flops = part->matrix_flops;
        whole->wants_full_precision = part->wants_full_precision;
        whole->algorithm = part->algorithm;
    }
}

static void cost_computation(struct hlo_costs *costs, const struct hlo_computation *computation)
{
    struct hlo_cost *total = &costs->computations[computation->index];

    for (size_t i = 0; i < computation->instruction_count; i++) {
        struct hlo_cost cost = hlo_cost_of(costs, &computation->instructions[i]);

        hlo_cost_add(total, &cost, 1);
    }
    if (computation->fusion)
        traffic_measure_fusion(costs, computation);
}

void hlo_costs_compute(struct hlo_costs *costs)
{
    struct hlo_computation *const *computations = costs->module->computations.items;
    size_t count = costs->module->computations.count;

    costs->order = ARENA_NEW(&costs->arena, const struct hlo_computation *, count);
    costs->computations = ARENA_NEW(&costs->arena, struct hlo_cost, count);
    costs->boundaries = ARENA_NEW(&costs->arena, struct hlo_boundary, count);
    for (size_t height = 1, done = 0; done < count; height++) {
        for (size_t i = 0; i < count; i++) {
            if (computations[i]->height == height)
                costs->order[done++] = computations[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        cost_computation(costs, costs->order[i]);
}

const struct hlo_shape *hlo_cost_shape(const struct hlo_cost *cost,
                                       const struct hlo_instruction *instruction)
{
    if (!cost->matrix)
        return hlo_shape_first_array(&instruction->shape);

    const struct hlo_instruction *matrix = cost->matrix;
    const struct hlo_shape *chosen = hlo_operand_shape(matrix, 0);
    const struct hlo_shape *second = hlo_operand_shape(matrix, 1);

    if (matrix->kind->category >= CATEGORY_GEMM)
        return chosen->type && second->type && second->elements &&
                       second->type->bits > chosen->type->bits
                   ? second
                   : chosen;
    /* Of a kernel that we do not know, the largest operand is the best guess. */
    for (size_t i = 1; i < matrix->operand_count; i++) {
        if (matrix->operands[i]->shape.elements > chosen->elements)
            chosen = &matrix->operands[i]->shape;
    }
    return chosen;
}

uint64_t hlo_cost_real_flops(const struct hlo_cost *cost)
{
    const struct element_type *type =
        cost->matrix ? hlo_operand_shape(cost->matrix, 0)->type : NULL;
    uint64_t times = (uint64_t)(cost->algorithm ? cost->algorithm->passes : 1) *
                     (type && type->is_complex ? REAL_PRODUCTS_PER_COMPLEX : 1);
    uint64_t flops = count_add(cost->flops, count_multiply(times - 1, cost->matrix_flops));

    return times > 1 && count_is_known(flops) ? flops : 0;
}

/* The bytes of an instruction's arrays, by where they lie. */
struct whereabouts {
    uint64_t in_memory;
    uint64_t on_chip;
    bool has_host;
};

/* NOLINTNEXTLINE(misc-no-recursion): no shape is nested past LIMIT_HLO_NESTING */
static void place_shape(struct whereabouts *found, const struct hlo_shape *shape)
{
    uint64_t *sum = shape->memory_space ? &found->on_chip : &found->in_memory;

    if (shape->memory_space == HLO_HOST_MEMORY_SPACE)
        found->has_host = true;
    else if (!shape->is_tuple)
        *sum = count_add(*sum, shape->bytes);
    for (size_t i = 0; i < shape->child_count; i++)
        place_shape(found, &shape->children[i]);
}

static struct whereabouts place_arrays(const struct hlo_instruction *instruction)
{
    struct whereabouts found = {0};

    place_shape(&found, &instruction->shape);
    for (size_t i = 0; i < instruction->operand_count; i++)
        place_shape(&found, &instruction->operands[i]->shape);
    return found;
}

bool hlo_reaches_host(const struct hlo_instruction *instruction)
{
    return place_arrays(instruction).has_host;
}

/* It may touch only a part of an array, on either side. */
uint64_t hlo_bytes_on_chip(const struct hlo_instruction *instruction, uint64_t bytes)
{
    struct whereabouts found = place_arrays(instruction);

    if (found.on_chip <= bytes / NEGLIGIBLE_SHARE ||
        !count_is_known(count_add(found.on_chip, bytes)))
        return 0;
    return bytes - MIN(found.in_memory, found.on_chip < bytes ? bytes - found.on_chip : bytes);
}

/* NOLINTNEXTLINE(misc-no-recursion): no shape is nested past LIMIT_HLO_NESTING */
static const char *find_unknown_type(const struct hlo_shape *shape)
{
    const char *name = shape->type ? NULL : shape->type_name;

    for (size_t i = 0; !name && i < shape->child_count; i++)
        name = find_unknown_type(&shape->children[i]);
    return name;
}

bool hlo_cost_explain(struct buffer *out, const struct hlo_cost *cost)
{
    const struct hlo_instruction *culprit = cost->culprit;
    const char *type = find_unknown_type(&culprit->shape);

    for (size_t i = 0; !type && i < culprit->operand_count; i++)
        type = find_unknown_type(&culprit->operands[i]->shape);
    if (culprit->kind->rule == RULE_UNKNOWN)
        buffer_printf(out, "unknown opcode %s", culprit->opcode);
    else if (type)
        buffer_printf(out, "unknown element type %s", type);
    else if (culprit->kind->rule == RULE_OPAQUE || (culprit->target && !culprit->config.size))
        buffer_printf(out, "no model of the FLOPs of %s",
                      culprit->target ? culprit->target : culprit->opcode);
    else
        buffer_printf(out, "the shapes and attributes of %s do not give its cost", culprit->name);
    return type || culprit->kind->rule == RULE_UNKNOWN;
}

void hlo_costs_free(struct hlo_costs *costs)
{
    arena_free(&costs->arena);
}
