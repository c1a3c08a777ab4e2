/* What each of XLA's programs needs at its fullest: tables program_memory and program_buffers. */
#include "analysis/allocs/report.h"
#include "base/text.h"

ROW(program_row, (TEXT, module), (ID, program_id), (COUNT, peak_bytes, "bytes"),
    (COUNT, parameter_bytes, "bytes"), (COUNT, output_bytes, "bytes"),
    (COUNT, temporary_bytes, "bytes"), (COUNT, undonated_bytes, "bytes"),
    (COUNT, aliased_bytes, "bytes"), (COUNT, allocation_bytes, "bytes"), (TEXT, basis));

const struct table_spec program_memory_spec = {
    "program_memory", "What each program needs at its peak", TABLE_OF(program_row),
    .hints = {"bar", "module", "peak_bytes"}};

const struct table_spec program_buffers_spec = {
    "program_buffers", "Buffers that are live at each program's peak", TABLE_OF(buffer_row),
    .hints = {.brief = "module,op,bytes,shape,use,source"}};

ORDER_POINTERS(compare_plans, struct memory_plan, FALLING(peak.bytes), BY(string_compare, module),
               value_compare(&a->program_id, &b->program_id));
ORDER(compare_rows, struct buffer_row, value_compare(&b->bytes, &a->bytes),
      value_compare(&a->allocation, &b->allocation),
      value_compare(&a->offset_bytes, &b->offset_bytes));

static void add_program(struct table *table, struct memory_plan *plan)
{
    const struct hlo_peak *peak = &plan->peak;
    const char *basis = peak->lacks_lives   ? "allocations"
                        : plan->is_embedded ? "heap_trace"
                                            : "live_ranges";

    TABLE_ADD(table, (struct program_row){plan->module, plan->program_id, peak->bytes,
                                          peak->parameter_bytes, peak->output_bytes,
                                          peak->temporary_bytes, plan->undonated_bytes,
                                          peak->aliased_bytes, peak->allocation_bytes, basis});
    VECTOR_SORT(&plan->rows, compare_rows);
    /* Without their lives, it is not known which temporaries fill the room. */
    for (size_t i = 0; peak->lacks_lives && i < plan->rows.count; i++) {
        struct buffer_row *row = &plan->rows.items[i];

        if (span_is(span_from(row->use), "temporary"))
            *row = (struct buffer_row){row->module,
                                       row->program_id,
                                       "(all temporaries)",
                                       .bytes = row->bytes,
                                       .use = row->use,
                                       .allocation = row->allocation,
                                       .allocation_bytes = row->allocation_bytes};
    }
    if (peak->lacks_lives)
        stream_note(table->writer, NOTE_DETAIL, table->spec->name,
                    "%s has no live ranges, so all the room for its temporaries counts; dump it "
                    "with --xla_dump_hlo_as_proto",
                    plan->module ? plan->module : "a module");
}

void programs_write(struct allocs *allocs)
{
    struct map *plans = &allocs->programs;
    struct table table = table_open(allocs->writer, &program_memory_spec);

    VECTOR_SORT(&plans->values, compare_plans);
    for (size_t i = 0; i < plans->values.count; i++) {
        struct memory_plan *plan = plans->values.items[i];

        if (plan->rows.count)
            add_program(&table, plan);
    }
    table_close(&table);
    table = table_open(allocs->writer, &program_buffers_spec);
    for (size_t i = 0; i < plans->values.count; i++) {
        struct memory_plan *plan = plans->values.items[i];

        TABLE_ADD_ALL(&table, &plan->rows);
        vector_free(&plan->rows);
    }
    table_close(&table);
}
