/* What the modules' HLO says of the cures: what changes between compilations, what is gathered, and what is kept twice. */
#include "analysis/diagnosis/cures.h"
#include "base/text.h"
#include "dialect/names.h"
#include "hlo/collective.h"
#include "hlo/donation.h"

/* Less is not worth a finding. */
#define LEAST_UNDONATED_BYTES MIB

/* Of the instructions through which an all-gather's operand is followed back. */
#define MOST_FOLLOWED 64

/* Whether it comes from a product, and not only from weights. An update's gradients are no activations. */
static bool comes_from_product(const struct hlo_costs *costs, const struct hlo_instruction *gather)
{
    const struct hlo_instruction *queue[MOST_FOLLOWED] = {gather};
    bool has_product = false;

    for (size_t i = 0, count = 1; i < count; i++) {
        enum category category = i ? hlo_cost_of(costs, queue[i]).category : CATEGORY_NONE;

        if (category == CATEGORY_COMMUNICATION && scope_is_backward(queue[i]->scope))
            return false;
        has_product |= category_is_matrix_work(category);
        for (size_t j = 0; category < CATEGORY_GEMM && j < queue[i]->operand_count && count < MOST_FOLLOWED; j++)
            queue[count++] = queue[i]->operands[j];
    }
    return has_product;
}

static void find_gathers(struct programs *programs, const struct hlo_costs *costs, const struct module_rows *rows)
{
    for (size_t i = 0; i < rows->list.count; i++) {
        struct work *work = rows->list.items[i];
        const struct hlo_instruction *instruction =
            work->has_instruction && work->category == CATEGORY_COMMUNICATION ? hlo_module_find(costs->module, work->key.name) : NULL;

        /* The end of an asynchronous one leads to its start. */
        while (instruction && !hlo_collective_within(instruction) && instruction->operand_count)
            instruction = instruction->operands[0];

        const struct hlo_instruction *collective = instruction ? hlo_collective_within(instruction) : NULL;

        if (collective && collective_named(span_from(collective->opcode)) == COLLECTIVE_ALL_GATHER && comes_from_product(costs, instruction))
            map_remember(&programs->gathers, (uintptr_t)work, work);
    }
}

/* The first version of a module that was seen: its parameters' shapes by their numbers. */
struct version {
    struct map shapes;
};

static void compare_versions(struct programs *programs, const struct hlo_module *module)
{
    struct version *version = map_insert(&programs->versions, span_from(module->name), sizeof *version, NULL);
    struct buffer shape SCOPED(buffer_free) = {0};

    for (size_t i = 0; !*programs->change.text && i < module->entry->instruction_count; i++) {
        const struct hlo_instruction *parameter = &module->entry->instructions[i];
        struct hlo_shape bare = parameter->shape;

        if (!hlo_has_rule(parameter, RULE_PARAMETER) || bare.is_tuple)
            continue;
        bare.layout.count = 0;
        shape.size = 0;
        hlo_shape_print(&shape, &bare);

        const char **first = map_insert(&version->shapes, SPAN_OF(parameter->number), sizeof *first, NULL);

        if (!*first)
            *first = arena_copy(&version->shapes.arena, buffer_span(&shape));
        if (strcmp(*first, buffer_string(&shape)) != 0)
            programs->change = phrase_of("the argument %.60s of %.60s changes, as from %.50s to %.50s",
                                         parameter->scope ? parameter->scope : parameter->name, module->name, *first, buffer_string(&shape));
    }
}

/* A program that runs once has no old state to give up. */
static bool runs_again(const struct diagnosis *diagnosis, const struct module_rows *rows)
{
    uint64_t fewest = UINT64_MAX;

    for (size_t i = 0; i < rows->list.count; i++) {
        if (!rows->list.items[i]->is_dropped)
            fewest = MIN(fewest, rows->list.items[i]->calls);
    }
    return diagnosis->models->timeline.work->is_listing || (fewest != UINT64_MAX && fewest > 0);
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

    if (undonated.bytes >= LEAST_UNDONATED_BYTES && undonated.bytes > programs->undonated_bytes && runs_again(diagnosis, rows)) {
        programs->undonated_bytes = undonated.bytes;
        programs->undonated_count = undonated.count;
        programs->undonated_module = rows->key.module ? rows->key.module : "A program";
    }
}

void programs_study(struct diagnosis *diagnosis)
{
    work_visit(diagnosis->models->timeline.work, (struct instruction_visitor){diagnosis, NULL, see_module});
}
