/* Tables slices and args, which SQLite reads from the store as it needs them. */
#pragma once

#include "analysis/sql/connection.h"
#include "analysis/sql/slices.h"

struct virtual_table {
    const char *name;
    const struct column *columns;
    size_t column_count;
};

extern const struct virtual_table virtual_tables[2];

/* In the database's temporary schema. The rows may be started later, and must outlast it. */
MUST_CHECK bool virtual_tables_create(sqlite3 *database, struct slice_rows *rows,
                                      struct error *error);

enum {
    ARG_SLICE_ID = SLICE_ID,
    ARG_KEY,
    ARG_VALUE,
};

/*
 * A plan is written as its order, a space, and two letters for each value that it is given: the
 * column, and <, = or >. With an order, the values are those of its first columns.
 */
#define PLAN_SIZE (3 * SLICE_COLUMN_COUNT + 2)

int plan_choose(sqlite3_index_info *info, bool is_args, uint32_t slice_count);
