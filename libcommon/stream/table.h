/*
 * Writing a table, and the findings that rest on it, into a stream:
 *
 *     struct table table = table_open(writer, &spec);
 *     for (...)
 *         TABLE_ADD(&table, (struct idle_row){.cause = cause, .gaps = count});
 *     table_close(&table);
 */
#pragma once

#include "stream/record.h"
#include "stream/row.h"
#include "stream/writer.h"

/* How a report might show the table, as profpipe-stream(5) has it. Any may be NULL. */
struct table_hints {
    const char *chart;
    const char *x;
    const char *y;
    const char *size;
    const char *group;
    const char *path;
    const char *overlay; /* another table */
    const char *parts;
    const char *mark;
    const char *link;
    const char *brief;
    const char *instead_of; /* another table */
};

/* Each hint's key in the record that opens a table, and its place in the struct. */
struct hint_field {
    const char *key;
    size_t offset;
};

extern const struct hint_field hint_fields[sizeof(struct table_hints) / sizeof(const char *)];

struct table_spec {
    const char *name; /* unique across all programs */
    const char *title;
    const struct column *columns;
    size_t column_count;
    size_t row_size;
    int (*order)(const void *, const void *); /* by ORDER(); NULL if the rows come in order */
    struct table_hints hints;
    bool is_live;   /* writers are to print its rows as they come */
    bool is_answer; /* to the user's own question, and so to be printed whole and by itself */
};

#define TABLE_OF(row)                                                                              \
    .columns = row##_columns, .column_count = COUNT_OF(row##_columns),                             \
    .row_size = sizeof(struct row)

struct table {
    struct stream_writer *writer;
    const struct table_spec *spec;
    uint64_t row_count;
    bool is_telling; /* though it has no rows */
    bool trips_gate; /* the caller sets it, if the table fails a check that the user asked for */
};

struct table table_open(struct stream_writer *writer, const struct table_spec *spec);

/* Writes the row at once, so its strings need not last. */
void table_add(struct table *table, const void *row, size_t size);

#define TABLE_ADD(table, ...) table_add(table, &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* The same for a table whose columns no struct has. */
void table_add_cells(struct table *table, const msgpack_object *cells);

/* Sorts items that are rows, or begin with one, in the table's order, and writes them. */
void table_add_all(struct table *table, void *items, size_t count, size_t item_size);

#define TABLE_ADD_ALL(table, vector)                                                               \
    table_add_all(table, (vector)->items, (vector)->count, sizeof *(vector)->items)

void table_close(struct table *table);

/* Opens, adds all and closes. Findings may follow. */
struct table table_write(struct stream_writer *writer, const struct table_spec *spec, void *items,
                         size_t count, size_t item_size);

#define TABLE_WRITE(writer, spec, vector)                                                          \
    table_write(writer, spec, (vector)->items, (vector)->count, sizeof *(vector)->items)

/* Every stream has these tables, made from its other records. */
#define EVENTS_TABLE "events"
#define NOTES_TABLE "notes"
#define FINDINGS_TABLE "findings"

#define MOST_REMARK_COLUMNS 6

/* Each column is the record's field of that name. */
struct remark_table {
    const char *name;
    const char *title;
    enum record_type type;
    const char *columns[MOST_REMARK_COLUMNS];
    size_t column_count;
};

extern const struct remark_table remark_tables[2];

enum severity {
    SEVERITY_INFO,
    SEVERITY_WARNING,
    SEVERITY_CRITICAL,
};

/* What a report opens with. The amounts at stake are 0 where they do not apply. */
struct finding {
    enum severity severity;
    const char *text; /* one sentence */
    double time_us;
    uint64_t bytes;
    bool is_summary; /* it describes the whole, and is no fault */
    const char *
        chart; /* a table on whose chart it has a place, at `x`, or which shows it whole; or NULL */
    double x;

    /* Those that open a report come first, in their own order. An entry has a number and a cure. */
    bool opens;
    uint64_t number;
    const char *action;
};

void table_finding(const struct table *table, const struct finding *finding);

const char *severity_name(enum severity severity);
