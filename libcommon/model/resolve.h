/*
 * Joins rows of work to their HLO instructions, and costs them.
 * If the stream has dumps but no work, it makes a row for each instruction that would run.
 */
#pragma once

#include "hlo/plan.h"
#include "model/graphs/command_buffers.h"
#include "model/modules.h"
#include "model/totals.h"

MUST_CHECK bool work_resolve(struct work_table *table, struct module_cache *modules,
                             struct error *error);

/*
 * For an analysis that needs more than a row keeps. It may keep no pointer into a module. Either
 * function may be NULL.
 */
struct instruction_visitor {
    void *context;

    /* For each row that has an instruction. `cost` is NULL if the row is not the work of it. */
    void (*row)(void *context, struct work *work, const struct hlo_instruction *instruction,
                const struct hlo_cost *cost);

    /* After all the rows of a module, some of which may be dropped or lack theirs. */
    void (*module)(void *context, const struct hlo_costs *costs, const struct module_rows *rows);
};

/* Once the table is resolved. */
void work_visit(const struct work_table *table, struct instruction_visitor visitor);
