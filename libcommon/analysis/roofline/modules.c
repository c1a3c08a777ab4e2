/* Table modules. */
#include "analysis/roofline/tables.h"
#include "model/columns.h"

#include <math.h>

static const struct column columns[] = {
    {"module", COLUMN_TEXT},
    {"program_id", COLUMN_INTEGER},
    {"flops", COLUMN_INTEGER, "FLOP"},
    {"bytes", COLUMN_INTEGER, "B"},
    {"unfused_bytes", COLUMN_INTEGER, "B"},
    {"unknown_ops", COLUMN_INTEGER},
    {"time_us", COLUMN_REAL, "us"},
    {"costed_pct", COLUMN_REAL, "%"},
    {"roof_us", COLUMN_REAL, "us"},
    {"note", COLUMN_TEXT},
    {"module_hash", COLUMN_TEXT},
};

const struct table_spec modules_spec = {
    .name = "modules",
    .title = "Programs, and what one run of each costs",
    TABLE_COLUMNS(columns),
};

struct program_row {
    struct work_key key;
    picoseconds time_ps;
    picoseconds costed_ps;
    double roof_us; /* of the rows that have one; NAN if none has */
};

static struct program_row *find_program(struct roofline *roofline, const struct work_key *row_key)
{
    struct work_key key = work_program_key(row_key);
    bool fresh = false;
    struct program_row *program =
        map_insert(&roofline->programs, SPAN_OF(key), sizeof *program, &fresh);

    if (program && fresh)
        *program = (struct program_row){.key = key, .roof_us = NAN};
    return program;
}

bool roofline_see_module(void *context, const struct work_key *key, const struct hlo_totals *totals,
                         struct error *error)
{
    struct roofline *roofline = context;
    struct hlo_totals *kept =
        map_insert(&roofline->totals, SPAN_OF(key->content->index), sizeof *kept, NULL);

    if (!kept || !find_program(roofline, key))
        return FAIL_MEMORY(error);
    *kept = *totals;
    return true;
}

static int compare_programs(const void *left, const void *right)
{
    const struct program_row *a = *(const struct program_row *const *)left;
    const struct program_row *b = *(const struct program_row *const *)right;

    return a->time_ps != b->time_ps ? COMPARE(b->time_ps, a->time_ps)
                                    : work_compare_keys(&a->key, &b->key);
}

static bool write_row(struct table *table, struct roofline *roofline,
                      const struct program_row *program, struct error *error)
{
    static const struct hlo_totals unknown = {COUNT_UNKNOWN, COUNT_UNKNOWN, COUNT_UNKNOWN,
                                              COUNT_UNKNOWN};
    const struct module_content *content = program->key.content;
    const struct hlo_totals *totals =
        content ? map_find(&roofline->totals, SPAN_OF(content->index)) : &unknown;
    struct buffer *note = &roofline->text;

    note->size = 0;
    if (!content)
        buffer_append_item(note, "; ", "the profile lacks its HLO");
    else if (totals->unknown_count)
        buffer_append_item(note, "; ", "the totals leave out what is unknown");
    if (totals->has_upper_bound)
        buffer_append_item(note, "; ", "some of its figures are upper bounds");
    if (totals->has_unknown_loop)
        buffer_append_item(note, "; ", UNKNOWN_TRIPS_REMARK);
    table_text(table, program->key.module);
    table_count_if(table, program->key.has_program_id, program->key.program_id);
    table_cost(table, totals->flops);
    table_cost(table, totals->bytes);
    table_cost(table, totals->unfused_bytes);
    table_cost(table, totals->unknown_count);
    table_real(table, work_table_is_timed(&roofline->kernels.work)
                          ? microseconds_from(program->time_ps)
                          : NAN);
    table_real(table, percent_of(program->costed_ps, program->time_ps));
    table_real(table, program->roof_us);
    table_text(table, buffer_string(note));
    table_module_hash(table, content);
    return table_end_row(table, error);
}

static bool write_rows(struct table *table, struct roofline *roofline, struct error *error)
{
    for (size_t i = 0; i < roofline->kernels.work.rows.count; i++) {
        const struct work *work = roofline->kernels.work.rows.items[i];

        if (!work->key.module && !work->key.has_program_id && !work->key.content)
            continue;

        struct program_row *program = find_program(roofline, &work->key);

        if (!program)
            return FAIL_MEMORY(error);
        program->time_ps += work->time_ps;
        program->costed_ps += work_is_costed(work) ? work->time_ps : 0;
        add_if_known(&program->roof_us, roofline_figures(roofline, work).roof_us);
    }
    VECTOR_SORT(&roofline->programs.values, compare_programs);
    for (size_t i = 0; i < roofline->programs.values.count; i++) {
        if (!write_row(table, roofline, roofline->programs.values.items[i], error))
            return false;
    }
    return true;
}

const struct roofline_table modules_table = {&modules_spec, write_rows};
