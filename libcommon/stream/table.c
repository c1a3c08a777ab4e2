#include "stream/table.h"

#include <assert.h>

static const char *const type_names[] = {
    [CELL_TEXT] = "text",     [CELL_COUNT] = "integer", [CELL_REAL] = "real",
    [CELL_WHOLE] = "integer", [CELL_ID] = "integer",    [CELL_ANY] = "any",
};

static const char *const severity_names[] = {
    [SEVERITY_INFO] = "info",
    [SEVERITY_WARNING] = "warning",
    [SEVERITY_CRITICAL] = "critical",
};

#define HINT(name) #name, offsetof(struct table_hints, name)

const struct hint_field hint_fields[] = {
    {HINT(chart)},   {HINT(x)},     {HINT(y)},    {HINT(size)}, {HINT(group)}, {HINT(path)},
    {HINT(overlay)}, {HINT(parts)}, {HINT(mark)}, {HINT(link)}, {HINT(brief)}, {HINT(instead_of)},
};

const struct remark_table remark_tables[] = {
    {NOTES_TABLE, "Warnings and remarks", RECORD_NOTE, {"program", "level", "table", "text"}, 4},
    {FINDINGS_TABLE,
     "What to look at first",
     RECORD_FINDING,
     {"severity", "text", "time_us", "bytes", "table", "action"},
     6},
};

const char *cell_type_name(enum cell_kind kind)
{
    return type_names[kind];
}

const char *severity_name(enum severity severity)
{
    return severity_names[severity];
}

/* A cell of the row as it is in a stream. It may point into the row. */
static msgpack_object row_cell(const void *row, const struct column *column)
{
    const void *cell = (const char *)row + column->offset;
    const char *const *text = cell;
    const uint64_t *count = cell;
    const double *real = cell;
    const msgpack_object unknown = {0};

    switch (column->kind) {
    case CELL_TEXT:
        return *text && **text ? value_from_string(*text) : unknown;
    case CELL_COUNT:
        return count_is_known(*count) ? value_from_unsigned(*count) : unknown;
    case CELL_REAL:
        return isfinite(*real) ? value_from_real(*real) : unknown;
    case CELL_WHOLE:
        return fabs(*real) < (double)INT64_MAX ? value_from_signed(llround(*real)) : unknown;
    default:
        return *(const msgpack_object *)cell;
    }
}

static struct draft open_record(const struct table *table, const char *type)
{
    struct draft draft = draft_open(stream_buffer(table->writer), type);

    draft_string(&draft, "table", table->spec->name);
    return draft;
}

struct table table_open(struct stream_writer *writer, const struct table_spec *spec)
{
    struct table table = {.writer = writer, .spec = spec};
    struct draft draft = open_record(&table, "table");

    draft_string(&draft, "program", writer->command->program->name);
    draft_string(&draft, "title", spec->title);
    pack_array(draft_field(&draft, "columns"), spec->column_count);
    for (size_t i = 0; i < spec->column_count; i++)
        pack_string(draft.buffer, spec->columns[i].name);
    pack_array(draft_field(&draft, "types"), spec->column_count);
    for (size_t i = 0; i < spec->column_count; i++)
        pack_string(draft.buffer, type_names[spec->columns[i].kind]);
    pack_array(draft_field(&draft, "units"), spec->column_count);
    for (size_t i = 0; i < spec->column_count; i++)
        pack_string(draft.buffer, spec->columns[i].unit);
    for (size_t i = 0; i < COUNT_OF(hint_fields); i++)
        draft_string(&draft, hint_fields[i].key,
                     *(const char *const *)((const char *)&spec->hints + hint_fields[i].offset));
    if (spec->is_live)
        pack_boolean(draft_field(&draft, "live"), true);
    if (spec->is_answer)
        pack_boolean(draft_field(&draft, "answer"), true);
    return table;
}

/* From the struct, or else from the cells. */
static inline void add_row(struct table *table, const void *row, const msgpack_object *cells)
{
    const struct table_spec *spec = table->spec;
    struct draft draft = open_record(table, "row");

    pack_array(draft_field(&draft, "cells"), spec->column_count);
    for (size_t i = 0; i < spec->column_count; i++) {
        msgpack_object cell = cells ? cells[i] : row_cell(row, &spec->columns[i]);

        if (cell.type == MSGPACK_OBJECT_STR)
            pack_text(draft.buffer, value_text(&cell));
        else
            pack_value(draft.buffer, &cell);
    }
    table->row_count++;
    stream_commit(table->writer);
}

void table_add(struct table *table, const void *row, size_t size)
{
    assert(size >= table->spec->row_size);
    (void)size;
    add_row(table, row, NULL);
}

void table_add_cells(struct table *table, const msgpack_object *cells)
{
    add_row(table, cells, cells);
}

void table_add_all(struct table *table, void *items, size_t count, size_t item_size)
{
    if (table->spec->order)
        array_sort(items, count, item_size, table->spec->order);
    for (size_t i = 0; i < count; i++)
        table_add(table, (const char *)items + i * item_size, item_size);
}

void table_close(struct table *table)
{
    struct draft draft = open_record(table, "table_end");

    pack_unsigned(draft_field(&draft, "rows"), table->row_count);
    if (table->trips_gate)
        pack_boolean(draft_field(&draft, "gate_tripped"), true);
    table->writer->gate_tripped |= table->trips_gate;
    if ((table->row_count || table->is_telling) && table->writer->filled)
        map_intern(table->writer->filled, span_from(table->spec->name));
    stream_commit(table->writer);
}

struct table table_write(struct stream_writer *writer, const struct table_spec *spec, void *items,
                         size_t count, size_t item_size)
{
    struct table table = table_open(writer, spec);

    table_add_all(&table, items, count, item_size);
    table_close(&table);
    return table;
}

void table_finding(const struct table *table, const struct finding *finding)
{
    if (table->writer->omits_findings)
        return;

    struct draft draft = open_record(table, "finding");

    draft_string(&draft, "severity", severity_names[finding->severity]);
    draft_string(&draft, "text", finding->text);
    if (finding->time_us > 0)
        pack_real(draft_field(&draft, "time_us"), finding->time_us);
    if (finding->bytes)
        pack_unsigned(draft_field(&draft, "bytes"), finding->bytes);
    if (finding->is_summary)
        pack_boolean(draft_field(&draft, "summary"), true);
    if (finding->opens)
        pack_boolean(draft_field(&draft, "opens"), true);
    if (finding->number)
        pack_unsigned(draft_field(&draft, "number"), finding->number);
    draft_string(&draft, "action", finding->action);
    if (finding->opens || isfinite(finding->x))
        draft_string(&draft, "chart", finding->chart);
    if (finding->chart && isfinite(finding->x))
        pack_real(draft_field(&draft, "x"), finding->x);
}
