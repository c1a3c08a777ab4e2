#include "hlo/traffic.h"

/* A constant of up to so many elements is compiled into the kernel. */
#define IMMEDIATE_ELEMENTS 8

/* Memory moves in whole lines, so to index over one part in so many is as dear as to read all. */
#define DENSE_SHARE 4

uint64_t traffic_of_operands(const struct hlo_instruction *instruction)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < instruction->operand_count; i++)
        bytes = count_add(bytes, instruction->operands[i]->shape.bytes);
    return bytes;
}

static bool is_workspace(const struct hlo_instruction *instruction, size_t index)
{
    const struct hlo_shape *shape = &instruction->shape;

    if (!instruction->target || instruction->kind->category < CATEGORY_GEMM || !index ||
        index + 1 != shape->child_count)
        return false;
    shape = &shape->children[index];
    return shape->type && shape->type->precision == PRECISION_INT8 && shape->sizes.count == 1;
}

uint64_t traffic_of_result(const struct hlo_instruction *instruction)
{
    const struct hlo_shape *shape = &instruction->shape;
    size_t last = shape->child_count - 1;

    if (shape->child_count && is_workspace(instruction, last))
        return count_subtract(shape->bytes, shape->children[last].bytes);
    return shape->bytes;
}

/* How one value within a fusion is read. */
struct reading {
    const struct hlo_instruction *stored; /* what it is a view of, if that lies in memory */
    bool is_whole;                        /* the users that read all of it share one reading */
    uint64_t partial_bytes;
    uint64_t indexed_bytes; /* by gathers and scatters, for which XLA counts all of it */
    uint64_t written_bytes; /* by a scatter in place */

    const struct hlo_instruction *origin; /* itself, or what it is a bitcast of */
    bool is_rooted; /* it is an array in memory, but for bitcasts and updates */
    bool is_output; /* likewise, it is a result of the fusion */
};

static bool passes_array_on(const struct hlo_instruction *instruction)
{
    return instruction->operand_count && (hlo_has_rule(instruction, RULE_BITCAST) ||
                                          hlo_has_rule(instruction, RULE_UPDATE_SLICE));
}

/* An update is in place if it runs from a parameter to a result. */
static void trace_arrays(const struct hlo_computation *computation, struct reading *readings)
{
    const struct hlo_instruction *root = computation->root;

    for (size_t i = 0; i < computation->instruction_count; i++) {
        const struct hlo_instruction *instruction = &computation->instructions[i];
        const struct reading *from =
            &readings[instruction->operand_count ? instruction->operands[0]->index : i];

        readings[i].origin = instruction->operand_count && hlo_has_rule(instruction, RULE_BITCAST)
                                 ? from->origin
                                 : instruction;
        readings[i].is_rooted =
            hlo_has_rule(instruction, RULE_PARAMETER) ||
            (from->is_rooted &&
             (passes_array_on(instruction) || hlo_has_rule(instruction, RULE_TUPLE_ELEMENT)));
    }
    readings[root->index].is_output = true;
    for (size_t i = 0; hlo_has_rule(root, RULE_TUPLE) && i < root->operand_count; i++)
        readings[root->operands[i]->index].is_output = true;
    for (size_t i = computation->instruction_count; i--;) {
        if (readings[i].is_output && passes_array_on(&computation->instructions[i]))
            readings[computation->instructions[i].operands[0]->index].is_output = true;
    }
}

/* What the user reads of its operand, or unknown if it shares a reading of the whole. */
static uint64_t partial_read(const struct hlo_costs *costs, const struct hlo_instruction *user,
                             const struct reading *own, size_t operand)
{
    const struct hlo_computation *body = hlo_fusion_body(user);

    if (body && operand < costs->boundaries[body->index].parameter_count)
        return costs->boundaries[body->index].parameter_bytes[operand];
    if (operand == 0 && hlo_has_rule(user, RULE_SLICE))
        return user->shape.bytes;
    return operand == 0 && hlo_has_rule(user, RULE_UPDATE_SLICE) && own->is_output ? 0
                                                                                   : COUNT_UNKNOWN;
}

/* Of its first operand; 0 unless it is a gather, or a scatter in place. */
static uint64_t indexed_part(const struct hlo_instruction *user, const struct reading *own)
{
    if (hlo_has_rule(user, RULE_SCATTER) && user->operand_count == 3 && own->is_output)
        return user->operands[2]->shape.bytes;
    return hlo_has_rule(user, RULE_GATHER) ? user->shape.bytes : 0;
}

static void note_reads(const struct hlo_costs *costs, const struct hlo_instruction *user,
                       struct reading *readings)
{
    const struct hlo_instruction *viewed =
        user->operand_count ? readings[user->operands[0]->index].stored : NULL;

    if (hlo_has_rule(user, RULE_PARAMETER) || (viewed && hlo_has_rule(user, RULE_TUPLE_ELEMENT))) {
        readings[user->index].stored = user;
        return;
    }
    if (hlo_has_rule(user, RULE_BITCAST)) {
        readings[user->index].stored = viewed;
        return;
    }
    for (size_t i = 0; i < user->operand_count; i++) {
        const struct hlo_instruction *stored = readings[user->operands[i]->index].stored;

        if (!stored)
            continue;

        struct reading *reading = &readings[stored->index];
        uint64_t bytes = partial_read(costs, user, &readings[user->index], i);
        uint64_t indexed = i == 0 ? indexed_part(user, &readings[user->index]) : 0;

        if (indexed && hlo_has_rule(user, RULE_SCATTER))
            reading->written_bytes = indexed;
        if (indexed)
            reading->indexed_bytes = count_add(reading->indexed_bytes, indexed);
        else if (count_is_known(bytes))
            reading->partial_bytes = count_add(reading->partial_bytes, bytes);
        else
            reading->is_whole = true;
    }
}

static uint64_t bytes_read(const struct reading *reading)
{
    uint64_t whole = reading->stored->shape.bytes;

    return reading->is_whole || reading->indexed_bytes ? whole : MIN(reading->partial_bytes, whole);
}

static uint64_t bytes_spared(const struct reading *reading)
{
    uint64_t whole = reading->stored->shape.bytes;
    uint64_t part = count_add(reading->partial_bytes, reading->indexed_bytes);

    if (reading->is_whole || !reading->indexed_bytes || !count_is_known(whole) ||
        part > whole / DENSE_SHARE)
        return 0;
    return count_add(whole - part, reading->written_bytes ? whole - reading->written_bytes : 0);
}

/* An update in place writes only the update. */
static uint64_t bytes_written(const struct reading *reading)
{
    const struct hlo_instruction *output = reading->origin;

    if (hlo_has_rule(output, RULE_UPDATE_SLICE) && reading->is_rooted)
        return hlo_operand_shape(output, 1)->bytes;
    if (hlo_has_rule(output, RULE_TUPLE_ELEMENT) && output->operand_count &&
        is_workspace(output->operands[0], (size_t)output->number))
        return 0;
    return traffic_of_result(output);
}

static void sum_up(const struct hlo_computation *computation, struct reading *readings,
                   struct hlo_boundary *boundary)
{
    const struct hlo_instruction *root = computation->root;

    if (readings[root->index].stored)
        readings[readings[root->index].stored->index].is_whole = true;
    for (size_t i = 0; i < computation->instruction_count; i++) {
        const struct hlo_instruction *instruction = &computation->instructions[i];

        if (hlo_has_rule(instruction, RULE_CONSTANT) &&
            instruction->shape.elements > IMMEDIATE_ELEMENTS)
            boundary->bytes = count_add(boundary->bytes, instruction->shape.bytes);
        if (readings[i].stored != instruction)
            continue;
        boundary->bytes = count_add(boundary->bytes, bytes_read(&readings[i]));
        boundary->spared_bytes = count_add(boundary->spared_bytes, bytes_spared(&readings[i]));
        if (hlo_has_rule(instruction, RULE_PARAMETER) &&
            (uint64_t)instruction->number < boundary->parameter_count)
            boundary->parameter_bytes[instruction->number] =
                instruction->shape.is_tuple ? COUNT_UNKNOWN : bytes_read(&readings[i]);
    }
    if (!hlo_has_rule(root, RULE_TUPLE))
        boundary->bytes = count_add(boundary->bytes, bytes_written(&readings[root->index]));
    for (size_t i = 0; hlo_has_rule(root, RULE_TUPLE) && i < root->operand_count; i++)
        boundary->bytes =
            count_add(boundary->bytes, bytes_written(&readings[root->operands[i]->index]));
}

void traffic_measure_fusion(struct hlo_costs *costs, const struct hlo_computation *computation)
{
    struct hlo_boundary *boundary = &costs->boundaries[computation->index];
    struct reading *readings = xcalloc(computation->instruction_count, sizeof *readings);

    trace_arrays(computation, readings);
    for (size_t i = 0; i < computation->instruction_count; i++) {
        note_reads(costs, &computation->instructions[i], readings);
        boundary->parameter_count += hlo_has_rule(&computation->instructions[i], RULE_PARAMETER);
    }
    boundary->parameter_bytes = ARENA_NEW(&costs->arena, uint64_t, boundary->parameter_count);
    sum_up(computation, readings, boundary);
    free(readings);
}
