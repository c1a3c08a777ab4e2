#include "model/resolve.h"

#include "base/fatal.h"
#include "dialect/ops.h"
#include "hlo/read.h"
#include "hlo/schedule.h"
#include "model/describe.h"

/* Of one module. */
struct resolver {
    struct work_table *table;
    struct work **rows;
    size_t row_count;
    struct decoded_module *decoded; /* empty for the rows that have none */
    struct schedule schedule;
    bool has_schedule;
    bool *ran;      /* by computation: whether any of its instructions has a row */
    size_t *places; /* by an instruction of the entry computation */
    struct map neighbours;
};

/* Rows from events. */

static const struct hlo_instruction *find(const struct resolver *resolver, const struct work *work)
{
    if (!work->key.is_instruction || work->is_dropped)
        return NULL;
    return hlo_module_find(&resolver->decoded->module, work->key.name);
}

/* On a CPU or a TPU, a parent's event spans those of its children. `instruction` may be NULL. */
static bool is_parent(const struct resolver *resolver, const struct work *work,
                      const struct hlo_instruction *instruction)
{
    if (work->device_kind == KIND_GPU || !(instruction ? hlo_kind_is_control_flow(instruction->kind)
                                                       : name_is_of_control_flow(work->key.name)))
        return false;
    for (size_t i = 0; instruction && i < instruction->callee_count; i++) {
        if (resolver->ran[instruction->callees[i]->index])
            return true;
    }
    return work->encloses;
}

/* Within a fusion, only a library call or a collective can be a kernel of its own. */
static bool is_helper(const struct work *work, const struct hlo_instruction *instruction)
{
    if (hlo_kind_is_control_flow(instruction->kind))
        return work->device_kind == KIND_GPU;
    return instruction->parent->fusion && instruction->kind->rule != RULE_FUSION &&
           instruction->kind->category < CATEGORY_UNCATEGORIZED;
}

/* Every instruction of a computation runs equally often, but for the edges of the profile. */
struct neighbours {
    uint64_t fewest_calls;
    uint64_t most_runs;
};

static bool is_cpu_sort(const struct work *work, const struct hlo_instruction *instruction)
{
    return work->device_kind == KIND_CPU && instruction->kind->rule == RULE_SORT;
}

/* Those on the same devices. All zeros if there are none. */
static struct neighbours *neighbours_of(struct resolver *resolver, const struct work *work,
                                        const struct hlo_instruction *instruction)
{
    const uint64_t key[] = {
        (uintptr_t)instruction->parent, (uintptr_t)work->key.model, (uintptr_t)work->key.host,
        work->key.program_id,           work->device_kind,          work->key.device_ordinal};

    return map_insert(&resolver->neighbours, SPAN_OF(key), sizeof(struct neighbours), NULL);
}

static void meet_neighbour(struct resolver *resolver, const struct work *work,
                           const struct hlo_instruction *instruction)
{
    if (is_cpu_sort(work, instruction) || is_helper(work, instruction))
        return;

    struct neighbours *all = neighbours_of(resolver, work, instruction);

    all->fewest_calls = all->fewest_calls ? MIN(all->fewest_calls, work->calls) : work->calls;
    all->most_runs = MAX(all->most_runs, work->runs);
}

/*
 * A CPU sorts in place, and first copies each operand that it may not overwrite, in an event with
 * the sort's name. With no neighbours, its operands are parameters, which are all copied.
 */
static uint64_t count_sorts(const struct neighbours *neighbours, const struct work *work,
                            const struct hlo_instruction *sort)
{
    uint64_t events_per_call = 1 + sort->operand_count;

    if (neighbours->fewest_calls)
        return MIN(neighbours->fewest_calls, work->kernels);
    return work->kernels / (work->kernels % events_per_call ? 1 : events_per_call);
}

/* A call may end in one kernel several times. If neighbours may be missing, all must fit exactly.
 */
static uint64_t count_calls(const struct neighbours *neighbours, const struct work *work)
{
    uint64_t usual = MAX(neighbours->fewest_calls, neighbours->most_runs);
    uint64_t repeats = usual ? (work->calls + usual / 4) / usual : 0;
    bool is_doubtful = work->has_gaps || work->match < MATCH_MODULE_NAME;

    if (repeats < 2 || (is_doubtful && (work->runs != usual || work->calls % usual || usual < 2)))
        return work->calls;
    return MAX((work->calls + repeats - 1) / repeats, MIN(work->runs, work->calls));
}

static void resolve_instruction(struct resolver *resolver, struct work *work,
                                const struct hlo_instruction *instruction,
                                const struct hlo_costs *costs)
{
    work->is_dropped = is_parent(resolver, work, instruction);
    if (work->is_dropped)
        return;
    work->has_instruction = true;
    work->is_helper = is_helper(work, instruction);
    if (work->is_helper) {
        describe_helper(resolver->table, work, instruction);
        return;
    }
    if (is_cpu_sort(work, instruction))
        work->calls = count_sorts(neighbours_of(resolver, work, instruction), work, instruction);
    else if (work->device_kind == KIND_GPU)
        work->calls = count_calls(neighbours_of(resolver, work, instruction), work);
    if (resolver->places && instruction->parent == resolver->decoded->module.entry)
        work->place_in_entry = resolver->places[instruction->index];

    struct hlo_cost cost = hlo_cost_of(costs, instruction);
    const char *remark =
        work->has_rough_calls ? "its kernels are out of order, so its calls are an estimate" : NULL;

    describe_costed(resolver->table, work, instruction, &cost, remark);
}

/* With no module to look in, the name of a TPU's event is still the text of its instruction. */
static bool read_name(const struct work *work, struct hlo_module *module)
{
    struct span text = op_instruction_text(work->op);
    struct error ignored;

    return work->device_kind == KIND_TPU && text.size &&
           hlo_read_instruction(module, text, &ignored);
}

static void resolve_by_name(struct resolver *resolver, struct work *work)
{
    struct hlo_module module SCOPED(hlo_module_free) = {0};
    struct hlo_costs costs = {.module = &module, .overrides = &resolver->table->modules->overrides};

    if (read_name(work, &module)) {
        work->match = MATCH_EVENT_NAME;
        resolve_instruction(resolver, work, module.entry->root, &costs);
    } else {
        work->is_dropped = is_parent(resolver, work, NULL);
        describe_unresolved(resolver->table, work);
    }
}

/*
 * Where the HLO came after the events, their order is gone. A kernel of a command buffer can still
 * join the fusion that it is named after, unless a twin of that may share it.
 */
static void schedule_late(struct resolver *resolver)
{
    struct schedule *schedule = &resolver->schedule;

    for (size_t i = 0; resolver->decoded->module.entry && i < resolver->row_count; i++) {
        const struct work *work = resolver->rows[i];

        if (!work->op->awaits_alignment)
            continue;
        if (!resolver->has_schedule)
            schedule_make(schedule, &resolver->decoded->costs);
        resolver->has_schedule = true;

        struct launcher *launcher = schedule_find_kernel(schedule, work->key.name);

        if (launcher)
            launcher->has_kernel = true;
    }
}

static const struct launcher *find_sole_launcher(const struct schedule *schedule,
                                                 const char *kernel)
{
    const struct launcher *named =
        schedule->slots.count ? schedule_find_kernel(schedule, kernel) : NULL;

    for (size_t i = 0; named && i < named->twins->slots.count; i++) {
        const struct launcher *twin = schedule->slots.items[named->twins->slots.items[i]].launcher;

        if (twin != named && launcher_may_run(twin, named))
            return NULL;
    }
    return named;
}

static void infer(struct resolver *resolver, struct work **row)
{
    struct work *work = *row;
    const struct launcher *instruction = find_sole_launcher(&resolver->schedule, work->key.name);
    struct work_key key = work->key;

    if (!instruction)
        return;
    key.is_instruction = true;
    key.name = profile_find_string(resolver->table->modules->profile, instruction->name);
    if (!key.name)
        key.name = map_intern(&resolver->table->strings, span_from(instruction->name));
    work->match = MATCH_KERNEL_NAME;

    bool is_new = !map_find(&resolver->table->by_key, SPAN_OF(key));
    struct work *joined = work_move(resolver->table, work, &key);

    if (is_new)
        *row = joined;
}

static size_t *list_places(const struct hlo_computation *entry)
{
    size_t *places = entry ? xcalloc(entry->instruction_count, sizeof *places) : NULL;

    for (size_t i = 0; entry && i < entry->instruction_count; i++)
        places[entry->schedule ? entry->schedule[i]->index : i] = i + 1;
    return places;
}

static void resolve_rows(struct resolver *resolver)
{
    struct work **rows = resolver->rows;

    resolver->ran = xcalloc(resolver->decoded->module.computations.count, sizeof *resolver->ran);
    resolver->places = list_places(resolver->decoded->module.entry);
    schedule_late(resolver);
    for (size_t i = 0; i < resolver->row_count; i++) {
        if (rows[i]->op->awaits_alignment)
            infer(resolver, &rows[i]);

        const struct hlo_instruction *instruction = find(resolver, rows[i]);

        if (instruction) {
            resolver->ran[instruction->parent->index] = true;
            meet_neighbour(resolver, rows[i], instruction);
        }
    }
    for (size_t i = 0; i < resolver->row_count; i++) {
        const struct hlo_instruction *instruction = find(resolver, rows[i]);

        if (instruction)
            resolve_instruction(resolver, rows[i], instruction, &resolver->decoded->costs);
        else if (rows[i]->key.call)
            describe_call(resolver->table, rows[i]);
        else if (!rows[i]->is_dropped)
            resolve_by_name(resolver, rows[i]);
    }
    free(resolver->ran);
    free(resolver->places);
    map_free(&resolver->neighbours);
    schedule_free(&resolver->schedule);
}

static int compare_modules(const void *left, const void *right)
{
    const struct module_content *a = (*(const struct work *const *)left)->key.content;
    const struct module_content *b = (*(const struct work *const *)right)->key.content;

    return COMPARE(a ? a->index + 1 : 0, b ? b->index + 1 : 0);
}

static bool resolve_events(struct work_table *table, struct error *error)
{
    struct work **rows = table->rows.items;

    VECTOR_SORT(&table->rows, compare_modules);
    for (size_t first = 0, end = 0; first < table->rows.count; first = end) {
        struct module_rows own = {work_program_key(&rows[first]->key)};

        for (; end < table->rows.count && compare_modules(&rows[first], &rows[end]) == 0; end++)
            VECTOR_PUSH(&own.list, rows[end]);
        VECTOR_PUSH(&table->by_module, own);

        struct resolver resolver = {table, own.list.items, own.list.count,
                                    module_open(table->modules, &own.key, error)};

        if (!resolver.decoded)
            return false;
        resolve_rows(&resolver);
    }
    return true;
}

/* Rows from modules alone. */

static void list_step(struct work_table *table, struct module_rows *rows, struct work_key key,
                      const struct hlo_step *step)
{
    static const struct op no_kernel = {0};
    const struct hlo_instruction *instruction = step->instruction;
    enum rule rule = instruction->kind->rule;
    struct work part = {.calls = step->runs, .op = &no_kernel, .match = MATCH_LISTED};
    const char *remark = step->is_in_branch ? "in the largest branch of a conditional" : NULL;

    if (rule == RULE_DONE || (step->cost.category == CATEGORY_NONE && rule != RULE_FUSION))
        return;
    key.is_instruction = true;
    key.name = map_intern(&table->strings, span_from(instruction->name));

    struct work *work = work_add(table, &key, &part);

    describe_costed(table, work, instruction, &step->cost,
                    step->is_in_unknown_loop ? UNKNOWN_TRIPS_REMARK : remark);
    work->has_instruction = true;
    VECTOR_PUSH(&rows->list, work);
}

static bool list_module(struct work_table *table, const struct module *module, struct map *seen,
                        struct error *error)
{
    static const struct device_model no_device = {0};
    struct work_key key = {.content = module->content,
                           .module = module->name,
                           .program_id = module->program_id,
                           .has_program_id = module->has_program_id,
                           .model = &no_device};
    bool fresh = false;

    map_insert(seen, SPAN_OF(key), 0, &fresh);
    if (!fresh)
        return true;
    table->is_listing = true;

    struct decoded_module *decoded = module_open(table->modules, &key, error);
    struct module_rows rows = {work_program_key(&key)};
    struct hlo_plan plan SCOPED(hlo_plan_free) = {0};

    if (!decoded)
        return false;
    hlo_plan_make(&plan, &decoded->costs);
    for (; key.place < plan.steps.count; key.place++)
        list_step(table, &rows, key, &plan.steps.items[key.place]);
    VECTOR_PUSH(&table->by_module, rows);
    return true;
}

/* A profile with events but no work is one that missed its run, and has nothing to list. */
static bool list_modules(struct work_table *table, struct error *error)
{
    const struct profile *profile = table->modules->profile;
    struct map seen SCOPED(map_free) = {0};

    for (size_t i = 0; i < profile->sources.count; i++) {
        const struct source *source = profile->sources.items[i];

        for (size_t j = 0; j < source->modules.count; j++) {
            if ((source->modules.items[j].is_shared || !table->totals->has_events) &&
                !list_module(table, &source->modules.items[j], &seen, error))
                return false;
        }
    }
    return true;
}

bool work_resolve(struct work_table *table, struct module_cache *modules, struct error *error)
{
    table->modules = modules;
    table->frameworks = modules->profile->frameworks;
    module_bind_shared(table);
    if (!(table->rows.count ? resolve_events : list_modules)(table, error))
        return false;
    work_list_rows(table);
    return true;
}

/* Visiting. */

/* `plan` is empty unless the row is listed. */
static void visit_row(struct instruction_visitor visitor, struct work *work,
                      const struct hlo_costs *costs, const struct hlo_plan *plan)
{
    struct hlo_module own SCOPED(hlo_module_free) = {0};
    struct hlo_costs own_costs = {.module = &own, .overrides = costs->overrides};

    if (work->key.place < plan->steps.count) {
        const struct hlo_step *step = &plan->steps.items[work->key.place];

        visitor.row(visitor.context, work, step->instruction, &step->cost);
        return;
    }

    bool is_own = work->match == MATCH_EVENT_NAME && read_name(work, &own);
    const struct hlo_instruction *instruction =
        is_own ? own.entry->root : hlo_module_find(costs->module, work->key.name);
    struct hlo_cost cost = hlo_cost_of(is_own ? &own_costs : costs, instruction);

    visitor.row(visitor.context, work, instruction, work->is_helper ? NULL : &cost);
}

void work_visit(const struct work_table *table, struct instruction_visitor visitor)
{
    for (size_t i = 0; i < table->by_module.count; i++) {
        const struct module_rows *rows = &table->by_module.items[i];
        struct hlo_plan plan SCOPED(hlo_plan_free) = {0};
        struct error error;
        struct decoded_module *decoded = module_open(table->modules, &rows->key, &error);

        /* It has been decoded before, so its bytes are not to blame. */
        if (!decoded)
            die(&error);
        if (table->is_listing)
            hlo_plan_make(&plan, &decoded->costs);
        for (size_t j = 0; visitor.row && j < rows->list.count; j++) {
            if (rows->list.items[j]->has_instruction)
                visit_row(visitor, rows->list.items[j], &decoded->costs, &plan);
        }
        if (visitor.module && rows->key.content)
            visitor.module(visitor.context, &decoded->costs, rows);
    }
}
