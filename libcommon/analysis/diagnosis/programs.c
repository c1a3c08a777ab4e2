/* What the modules' HLO says of the cures: what changes between compilations, what is gathered, and
 * what is kept twice. */
#include "analysis/diagnosis/cures.h"
#include "base/text.h"
#include "dialect/names.h"
#include "hlo/collective.h"
#include "hlo/donation.h"

/* Less is not worth a finding. */
#define LEAST_UNDONATED_BYTES MIB

/* One byte in so many of them must be seen to be updated. */
#define LEAST_UPDATED_PART 3

/* Of the instructions through which an array is followed back. */
#define MOST_FOLLOWED 64

/* Whether it comes from a product, and not only from weights. An update's gradients are no
 * activations. */
static bool comes_from_product(const struct hlo_costs *costs, const struct hlo_instruction *gather)
{
    const struct hlo_instruction *queue[MOST_FOLLOWED] = {gather};
    bool has_product = false;

    for (size_t i = 0, count = 1; i < count; i++) {
        enum category category = i ? hlo_cost_of(costs, queue[i]).category : CATEGORY_NONE;

        if (category == CATEGORY_COMMUNICATION && scope_is_backward(queue[i]->scope))
            return false;
        has_product |= category_is_matrix_work(category);
        for (size_t j = 0;
             category < CATEGORY_GEMM && j < queue[i]->operand_count && count < MOST_FOLLOWED; j++)
            queue[count++] = queue[i]->operands[j];
    }
    return has_product;
}

static void find_gathers(struct programs *programs, const struct hlo_costs *costs,
                         const struct module_rows *rows)
{
    for (size_t i = 0; i < rows->list.count; i++) {
        struct work *work = rows->list.items[i];
        const struct hlo_instruction *instruction =
            work->has_instruction && work->category == CATEGORY_COMMUNICATION
                ? hlo_module_find(costs->module, work->key.name)
                : NULL;

        /* The end of an asynchronous one leads to its start. */
        while (instruction && !hlo_collective_within(instruction) && instruction->operand_count)
            instruction = instruction->operands[0];

        const struct hlo_instruction *collective =
            instruction ? hlo_collective_within(instruction) : NULL;

        if (collective &&
            collective_named(span_from(collective->opcode)) == COLLECTIVE_ALL_GATHER &&
            comes_from_product(costs, instruction))
            map_remember(&programs->gathers, (uintptr_t)work, work);
    }
}

/* The first version of a module that was seen: its parameters' shapes by their numbers. */
struct version {
    struct map shapes;
};

static void compare_versions(struct programs *programs, const struct hlo_module *module)
{
    struct version *version =
        map_insert(&programs->versions, span_from(module->name), sizeof *version, NULL);
    struct buffer shape SCOPED(buffer_free) = {0};

    for (size_t i = 0; !*programs->change.text && i < module->entry->instruction_count; i++) {
        const struct hlo_instruction *parameter = &module->entry->instructions[i];
        struct hlo_shape bare = parameter->shape;

        if (!hlo_has_rule(parameter, RULE_PARAMETER) || bare.is_tuple)
            continue;
        bare.layout.count = 0;
        shape.size = 0;
        hlo_shape_print(&shape, &bare);

        const char **first =
            map_insert(&version->shapes, SPAN_OF(parameter->number), sizeof *first, NULL);

        if (!*first)
            *first = arena_copy(&version->shapes.arena, buffer_span(&shape));
        if (strcmp(*first, buffer_string(&shape)) != 0)
            programs->change =
                phrase_of("the argument %.60s of %.60s changes, as from %.50s to %.50s",
                          parameter->scope ? parameter->scope : parameter->name, module->name,
                          *first, buffer_string(&shape));
    }
}

/* Whether the result is made from an argument of its shape, and not by a product or a collective.
 */
static bool is_update(const struct hlo_costs *costs, const struct hlo_instruction *result)
{
    const struct hlo_instruction *queue[MOST_FOLLOWED] = {result};
    bool has_changed = false;

    for (size_t i = 0, count = 1; i < count; i++) {
        if (hlo_is_kept_argument(queue[i]) && queue[i]->shape.bytes == result->shape.bytes)
            return has_changed;
        has_changed |= hlo_cost_of(costs, queue[i]).category > CATEGORY_COPY ||
                       hlo_has_rule(queue[i], RULE_WHILE);

        bool leads_on = hlo_has_rule(queue[i], RULE_WHILE) ||
                        hlo_cost_of(costs, queue[i]).category < CATEGORY_UNCATEGORIZED;

        for (size_t j = 0; leads_on && j < queue[i]->operand_count && count < MOST_FOLLOWED; j++) {
            const struct hlo_shape *shape = &queue[i]->operands[j]->shape;

            if (shape->is_tuple || shape->elements == result->shape.elements)
                queue[count++] = queue[i]->operands[j];
        }
    }
    return false;
}

/* A product of square matrices, or a gradient, has its arguments' shapes too, but replaces none. */
static bool updates_state(const struct hlo_costs *costs, uint64_t undonated_bytes)
{
    const struct hlo_instruction *root = costs->module->entry->root;
    bool is_tuple = hlo_has_rule(root, RULE_TUPLE);
    uint64_t bytes = 0;

    for (size_t i = 0; i < (is_tuple ? root->operand_count : 1); i++) {
        const struct hlo_instruction *result = is_tuple ? root->operands[i] : root;

        bytes = count_add(bytes, is_update(costs, result) ? result->shape.bytes : 0);
    }
    return bytes >= undonated_bytes / LEAST_UPDATED_PART;
}

static void see_module(void *context, const struct hlo_costs *costs, const struct module_rows *rows)
{
    struct diagnosis *diagnosis = context;
    struct programs *programs = &diagnosis->programs;

    if (!costs->module->entry)
        return;
    find_gathers(programs, costs, rows);
    compare_versions(programs, costs->module);

    struct undonated undonated = hlo_find_undonated(costs->module);

    if (undonated.bytes >= LEAST_UNDONATED_BYTES && undonated.bytes > programs->undonated_bytes &&
        updates_state(costs, undonated.bytes)) {
        programs->undonated_bytes = undonated.bytes;
        programs->undonated_count = undonated.count;
        programs->undonated_module = rows->key.module ? rows->key.module : "A program";
    }
}

void programs_study(struct diagnosis *diagnosis)
{
    work_visit(diagnosis->models->timeline.work,
               (struct instruction_visitor){diagnosis, NULL, see_module});
}
