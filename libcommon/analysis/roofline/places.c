/* Tables sources and passes: time by where in the user's program it comes from. */
#include "analysis/roofline/sums.h"
#include "dialect/names.h"

ROW(source_row, (TEXT, source), SUM_COLUMNS, (TEXT, longest_op), (TEXT, function));
ROW(pass_row, (TEXT, pass), SUM_COLUMNS);

const struct table_spec sources_spec = {
    .name = "sources",
    .title = "Device time by line of the user's code",
    TABLE_OF(source_row),
    .hints = {.brief = "source,time_us,time_pct,roof_pct,longest_op,function,ops"},
};

const struct table_spec passes_spec = {
    .name = "passes",
    .title = "Device time by part of the training step",
    TABLE_OF(pass_row),
    .hints = {.brief = "pass,time_us,time_pct,roof_pct,tflops_per_s,ops"},
};

static const char *const pass_names[PASS_COUNT] = {
    [PASS_OTHER] = "other",
    [PASS_FORWARD] = "forward",
    [PASS_RECOMPUTATION] = "recomputation",
    [PASS_BACKWARD] = "backward",
    [PASS_OPTIMISER] = "optimiser",
};

/* JAX marks what it differentiates. What is then computed from the gradients is the update. */

/* Fills `flags`, by instruction; and returns whether any is a gradient, or comes from one. */
static bool follow_gradients(const struct hlo_computation *computation, bool *flags,
                             bool *const *by_computation)
{
    bool has_any = false;

    for (size_t i = 0; i < computation->instruction_count; i++) {
        const struct hlo_instruction *instruction = &computation->instructions[i];

        flags[i] = scope_is_backward(instruction->scope);
        for (size_t j = 0; j < instruction->operand_count; j++)
            flags[i] |= flags[instruction->operands[j]->index];
        for (size_t j = 0; j < instruction->callee_count; j++) {
            const struct hlo_computation *callee = instruction->callees[j];

            flags[i] |= by_computation[callee->index][callee->instruction_count];
        }
        has_any |= flags[i];
    }
    return has_any;
}

void roofline_mark_updates(const struct hlo_costs *costs, const struct module_rows *rows)
{
    const struct hlo_module *module = costs->module;
    struct arena arena SCOPED(arena_free) = {0};
    bool **flags = ARENA_NEW(&arena, bool *, module->computations.count);

    /* After a computation's own flags comes one for the whole. */
    for (size_t i = 0; i < module->computations.count; i++)
        flags[i] = ARENA_NEW(&arena, bool, module->computations.items[i]->instruction_count + 1);
    for (size_t i = 0; i < module->computations.count; i++) {
        const struct hlo_computation *computation = costs->order[i];
        bool *own = flags[computation->index];

        own[computation->instruction_count] = follow_gradients(computation, own, flags);
    }
    for (size_t i = 0; i < rows->list.count; i++) {
        struct work *work = rows->list.items[i];
        const struct hlo_instruction *instruction =
            work->has_instruction ? hlo_module_find(module, work->key.name) : NULL;

        if (instruction && flags[instruction->parent->index][instruction->index])
            work->extra = work;
    }
}

/* What the scopes of all the rows show. */
struct marks {
    bool has_scopes;
    bool has[PASS_COUNT];
};

static enum pass pass_of(const struct work *work, const struct marks *marks)
{
    enum pass pass = scope_pass(work->scope);

    if (pass || !work->key.is_instruction || !marks->has_scopes)
        return pass;
    if (!marks->has[PASS_BACKWARD])
        return PASS_FORWARD;
    if (!work->scope)
        return PASS_OTHER;
    if (work->extra || name_is_of_optimiser(work->scope) || name_is_of_optimiser(work->source))
        return PASS_OPTIMISER;
    return marks->has[PASS_FORWARD] ? PASS_OTHER : PASS_FORWARD;
}

/* Adding up. */

struct place {
    struct sum sum;
    const char *function;
    const char *longest_op;
    picoseconds longest_ps;
};

struct places {
    const struct roofline *roofline;
    struct map by_name;
    struct map row_times; /* by place and row */
};

/* `part` has the time and the calls of some of the row, or of all. */
static struct place *add_part(struct places *places, const char *name, const struct work *row,
                              const struct work *part)
{
    bool fresh = false;
    struct place *place = map_insert(&places->by_name, span_from(name), sizeof *place, &fresh);
    const void *key[] = {place, row};
    double *time_ps = NULL;

    if (fresh)
        *place = (struct place){empty_sum(name), .longest_ps = -1};
    sum_add(&place->sum, part, roofline_figures(places->roofline, part));
    if (part != row) {
        time_ps = map_insert(&places->row_times, SPAN_OF(key), sizeof *time_ps, &fresh);
        *time_ps += (double)part->time_ps;
        place->sum.ops -= !fresh;
    }

    picoseconds so_far = time_ps ? (picoseconds)*time_ps : row->time_ps;

    if (so_far > place->longest_ps) {
        place->longest_ps = so_far;
        place->longest_op = row->key.name;
    }
    return place;
}

ORDER_POINTERS(compare_places, struct place, sum_compare(&a->sum, &b->sum));

/* One of PyTorch's rows may be called from several places. */
static void add_up(struct places *places, bool is_by_pass)
{
    const struct kernel_table *kernels = places->roofline->kernels;
    const struct work_table *table = &kernels->work;
    struct marks marks = {0};

    for (size_t i = 0; is_by_pass && i < table->rows.count; i++) {
        const char *scope = table->rows.items[i]->key.call ? NULL : table->rows.items[i]->scope;

        marks.has_scopes |= scope != NULL;
        marks.has[scope_pass(scope)] = true;
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct work *row = table->rows.items[i];

        if (!row->key.call || !row->first_kernel)
            add_part(places, is_by_pass ? pass_names[pass_of(row, &marks)] : row->source, row, row);
    }
    for (size_t i = 0; i < kernels->shares.count; i++) {
        const struct share_of_row *share = &kernels->shares.items[i];
        struct work part = *share->work;

        part.calls = share->calls;
        part.time_ps = share->time_ps;
        add_part(places, is_by_pass ? pass_names[share->site->pass] : share->site->source,
                 share->work, &part)
            ->function = share->site->function;
    }
    map_free(&places->row_times);
    VECTOR_SORT(&places->by_name.values, compare_places);
}

void roofline_write_sources(const struct roofline *roofline)
{
    struct table table = table_open(roofline->writer, &sources_spec);
    struct places places = {roofline};

    add_up(&places, false);

    size_t count = places.by_name.values.count;
    bool has_any = count > (map_find(&places.by_name, (struct span){0}) != NULL);

    for (size_t i = 0; has_any && i < count; i++) {
        const struct place *place = places.by_name.values.items[i];

        TABLE_ADD(&table, (struct source_row){
                              place->sum.name, SUM_CELLS(&place->sum, roofline->work),
                              .longest_op = place->longest_op, .function = place->function});
    }
    if (!has_any)
        stream_note(roofline->writer, NOTE_DETAIL, sources_spec.name,
                    "table sources is empty: no op has a source line%s",
                    is_only_pytorch(roofline->work->frameworks)
                        ? "; record with with_stack=True" SEE_RECORDING
                        : "");
    table_close(&table);
    map_free(&places.by_name);
}

void roofline_write_passes(const struct roofline *roofline)
{
    struct table table = table_open(roofline->writer, &passes_spec);
    struct places places = {roofline};

    add_up(&places, true);
    for (size_t i = 0; i < places.by_name.values.count; i++) {
        const struct place *place = places.by_name.values.items[i];

        TABLE_ADD(&table,
                  (struct pass_row){place->sum.name, SUM_CELLS(&place->sum, roofline->work)});
    }
    table_close(&table);
    map_free(&places.by_name);
}
