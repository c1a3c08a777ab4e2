#include "model/resolve.h"

#include "base/text.h"
#include "hlo/proto.h"
#include "model/classify.h"

struct resolver {
    struct work_table *table;
    const struct profile *profile;
    work_visitor *visit;
    void *context;
    struct buffer bytes;
    struct buffer text;

    /* Of the current module. */
    struct hlo_module module;
    struct hlo_costs costs;
    bool *ran; /* by computation: whether any of its instructions has a row */
};

const char *work_match_name(enum work_match match)
{
    static const char *const names[] = {
        [MATCH_NONE] = NULL,
        [MATCH_KERNEL_NAME] = "kernel_name",
        [MATCH_MODULE_NAME] = "module_name",
        [MATCH_PROGRAM_ID] = "program_id",
    };

    return names[match];
}

static bool keep_text(struct resolver *resolver, const char **string, struct error *error)
{
    return work_keep_string(resolver->table, &resolver->text, string, error);
}

static bool keep_copy(struct resolver *resolver, const char *original, const char **string,
                      struct error *error)
{
    buffer_append_string(&resolver->text, original);
    return keep_text(resolver, string, error);
}

/* Rows with no instruction. */

static bool is_named_control_flow(const char *name)
{
    static const char *const stems[] = {"while", "conditional", "cond", "call", "closed_call"};
    struct span rest = span_from(name);
    struct span stem = span_split(&rest, '.');

    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        if (span_is(stem, stems[i]))
            return true;
    }
    return false;
}

static void describe_unresolved(struct work *work)
{
    work->match = MATCH_NONE;
    work->category = classify_kernel(work->op);
    work->is_dropped =
        work->device_kind != KIND_GPU && work->encloses && is_named_control_flow(work->key.name);
    if (work->key.is_instruction) {
        work->scope = work->op->scope;
        work->note = work->key.content ? "its module has no instruction of that name"
                                       : "the profile lacks its module's HLO";
    } else if (work->op->hlo_op) {
        work->note = "it ran in a command buffer, and is not named after an instruction";
    }
}

/* Rows with one. */

static bool has_callee_that_ran(const struct resolver *resolver,
                                const struct hlo_instruction *instruction)
{
    for (size_t i = 0; i < instruction->callee_count; i++) {
        if (resolver->ran[instruction->callees[i]->index])
            return true;
    }
    return false;
}

/* Within a fusion, only a library call or a collective can be a kernel of its own. */
static bool is_fused_away(const struct hlo_instruction *instruction)
{
    return instruction->parent->fusion && instruction->kind->rule != RULE_FUSION &&
           instruction->kind->category < CATEGORY_UNCATEGORIZED;
}

static bool describe_cost(struct resolver *resolver, struct work *work,
                          const struct hlo_instruction *instruction, struct error *error)
{
    struct hlo_cost cost = hlo_cost_of(&resolver->costs, instruction);
    const struct hlo_shape *shape = hlo_cost_shape(&cost, instruction);

    work->category = cost.category;
    work->flops = cost.flops;
    work->bytes = cost.bytes;
    work->precision = shape->type ? shape->type->precision : PRECISION_NONE;
    work->is_matrix_work = cost.matrix != NULL;
    work->is_wait = instruction->kind->rule == RULE_DONE;
    work->wants_full_precision = cost.wants_full_precision;
    if (count_is_known(cost.flops) || count_is_known(cost.bytes))
        work->cost_source = "hlo";
    if (cost.culprit)
        hlo_cost_explain(&resolver->text, &cost);
    if (work->is_wait)
        buffer_append_item(&resolver->text, "; ", "it waits for its start, which has the cost");
    if (cost.has_unknown_trips)
        buffer_append_item(&resolver->text, "; ", "a loop of unknown trip count is counted once");
    if (work->match == MATCH_KERNEL_NAME)
        buffer_append_item(&resolver->text, "; ", "inferred from the kernel's name");
    return keep_text(resolver, &work->note, error) &&
           keep_copy(resolver, shape->type_name, &work->dtype, error);
}

static bool describe_resolved(struct resolver *resolver, struct work *work,
                              const struct hlo_instruction *instruction, struct error *error)
{
    const struct hlo_instruction *origin = hlo_instruction_origin(instruction);
    bool is_control_flow = hlo_kind_is_control_flow(instruction->kind);

    /* On a CPU or a TPU, a parent's event spans those of its children. */
    work->is_dropped = is_control_flow && work->device_kind != KIND_GPU &&
                       (work->encloses || has_callee_that_ran(resolver, instruction));
    if (work->is_dropped)
        return true;
    if (origin->source_file)
        buffer_printf(&resolver->text, "%s:%" PRId64, origin->source_file, origin->source_line);
    if (!keep_text(resolver, &work->source, error) ||
        !keep_copy(resolver, origin->scope ? origin->scope : work->op->scope, &work->scope,
                   error) ||
        !keep_copy(resolver, instruction->opcode, &work->opcode, error) ||
        !keep_copy(resolver, instruction->target, &work->target, error))
        return false;
    if (is_control_flow && work->device_kind == KIND_GPU) {
        work->category = MAX(classify_kernel(work->op), CATEGORY_CONTROL);
        work->note = "the control flow's own kernels, to which its body's cost does not apply";
    } else if (is_fused_away(instruction)) {
        work->category = instruction->kind->category;
        buffer_printf(&resolver->text, "a helper kernel of %s, which has the cost",
                      instruction->parent->fusion->name);
        if (!keep_text(resolver, &work->note, error))
            return false;
    } else if (!describe_cost(resolver, work, instruction, error)) {
        return false;
    }
    return !resolver->visit || resolver->visit(resolver->context, work, instruction, error);
}

/* A kernel of a command buffer joins the row of the fusion that it is named after. */
static bool infer(struct resolver *resolver, struct work **row, struct error *error)
{
    struct work *work = *row;
    const struct hlo_instruction *instruction =
        hlo_module_find_kernel(&resolver->module, work->key.name);
    struct work_key key = work->key;

    if (!instruction || hlo_kind_is_control_flow(instruction->kind))
        return true;
    key.is_instruction = true;
    key.name = profile_find_string(resolver->profile, instruction->name);
    if (!key.name && !keep_copy(resolver, instruction->name, &key.name, error))
        return false;
    work->match = MATCH_KERNEL_NAME;

    bool is_new = !map_find(&resolver->table->by_key, SPAN_OF(key));
    struct work *joined = work_add(resolver->table, &key, work, error);

    work->is_dropped = true;
    if (is_new)
        *row = joined;
    return joined != NULL;
}

static const struct hlo_instruction *find(const struct resolver *resolver, const struct work *work)
{
    return work->key.is_instruction ? hlo_module_find(&resolver->module, work->key.name) : NULL;
}

static bool resolve_rows(struct resolver *resolver, struct work **rows, size_t count,
                         struct error *error)
{
    resolver->ran = ARENA_NEW(&resolver->module.arena, bool, resolver->module.computations.count);
    if (!resolver->ran)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        if (!rows[i]->key.is_instruction && !infer(resolver, &rows[i], error))
            return false;

        const struct hlo_instruction *instruction = find(resolver, rows[i]);

        if (instruction)
            resolver->ran[instruction->parent->index] = true;
    }
    for (size_t i = 0; i < count; i++) {
        const struct hlo_instruction *instruction = find(resolver, rows[i]);

        if (rows[i]->is_dropped)
            continue;
        if (!instruction)
            describe_unresolved(rows[i]);
        else if (!describe_resolved(resolver, rows[i], instruction, error))
            return false;
    }
    return true;
}

static bool decode(struct resolver *resolver, const struct work *first, struct error *error)
{
    const struct module_content *content = first->key.content;

    if (!profile_load_module(resolver->profile, content, &resolver->bytes, error))
        return false;
    if (strcmp(content->format, "hlo_proto") == 0
            ? hlo_read_proto(&resolver->module, buffer_span(&resolver->bytes), error)
            : FAIL(error, "its format, '%s', is not known", content->format))
        return hlo_costs_compute(&resolver->costs, error);
    if (error->kind == ERROR_FAILED)
        error_set(error, ERROR_FAILED, "%s: the HLO of %s: %s; copy or record the profile again",
                  content->file ? input_name(content->file) : "the stream",
                  first->key.module ? first->key.module : "a module", error->message);
    return false;
}

static bool resolve_module(struct resolver *resolver, struct work **rows, size_t count,
                           struct error *error)
{
    resolver->costs = (struct hlo_costs){.module = &resolver->module};

    bool ok = (!rows[0]->key.content || decode(resolver, rows[0], error)) &&
              resolve_rows(resolver, rows, count, error);

    hlo_costs_free(&resolver->costs);
    hlo_module_free(&resolver->module);
    return ok;
}

static int compare_modules(const void *left, const void *right)
{
    const struct module_content *a = (*(const struct work *const *)left)->key.content;
    const struct module_content *b = (*(const struct work *const *)right)->key.content;

    return COMPARE(a ? a->index + 1 : 0, b ? b->index + 1 : 0);
}

bool work_resolve(struct work_table *table, const struct profile *profile, work_visitor *visit,
                  void *context, struct error *error)
{
    struct resolver resolver = {table, profile, visit, context};
    bool ok = work_list_rows(table, error);

    VECTOR_SORT(&table->rows, compare_modules);
    for (size_t first = 0, end = 0; ok && first < table->rows.count; first = end) {
        struct work **rows = table->rows.items;

        while (end < table->rows.count && compare_modules(&rows[first], &rows[end]) == 0)
            end++;
        ok = resolve_module(&resolver, rows + first, end - first, error);
    }
    buffer_free(&resolver.bytes);
    buffer_free(&resolver.text);
    return ok && work_list_rows(table, error);
}
