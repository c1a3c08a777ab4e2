/* Tables that wait in a spool, until it is known which are needed and what their columns hold. */
#pragma once

#include "analysis/sql/connection.h"
#include "stream/record.h"
#include "stream/table.h"

#define STREAM_FILE_COLUMN "stream_file"

/* Concatenated streams each have a part of it. It has the columns of them all. */
struct held_table {
    const char *name;
    const char *sql_name;          /* once it is in a database, where no two differ only in case */
    VECTOR(struct column) columns; /* likewise named */
    VECTOR(unsigned) kinds;        /* flags of those that each column has held */
    struct map places;             /* of the columns */
    struct held_part *latest;
    bool names_streams; /* in its last column */
    sqlite3_stmt *insert;
};

/* All zeros is empty. */
struct held {
    bool names_streams; /* each table has a column for the file that its rows came from */
    VECTOR(struct held_table *) tables;
    struct map by_name;
    struct held_table *remarks[COUNT_OF(remark_tables)];
    VECTOR(struct held_part *) parts;
    struct spool rows;
    struct buffer scratch;
    struct arena arena;
};

/* Keeps what there is of a table, a note or a finding in the record. */
void held_add_record(struct held *held, const struct record *record, const char *stream_file);

/* A table to add rows to. It takes the place of any of that name. The types may be NULL. */
struct held_table *held_begin(struct held *held, const char *name, const char *const *columns,
                              const char *const *types, size_t count);

void held_add_row(struct held *held, const struct held_table *table, const msgpack_object *cells);

/* Creates every table, with no rows, by a name that is none of those, which end in NULL. */
MUST_CHECK bool held_create(struct held *held, sqlite3 *database, const char *const *reserved,
                            struct error *error);

/* Fills those that the query may name, or all if it is NULL. */
MUST_CHECK bool held_load(struct held *held, sqlite3 *database, const char *query,
                          struct error *error);

/* Writes one that held_begin() gave into a stream, as the spec has it but for the columns. */
MUST_CHECK bool held_write(struct held *held, const struct held_table *table,
                           struct table_spec spec, struct stream_writer *writer,
                           struct error *error);
