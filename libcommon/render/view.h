/* A table as the user asked to see it: with --columns, --sort and --top applied. */
#pragma once

#include "render/rows.h"

/* Set up by view_open(). */
struct view {
    const char *name;
    VECTOR(struct row_column) columns;

    struct rows rows;
    VECTOR(size_t) picked; /* the table's column for each of the view's */
    VECTOR(msgpack_object) cells;
    uint64_t rows_left;

    bool is_sorted;
    VECTOR(struct held_row *) held;
    size_t next_held;
    msgpack_zone *zone;
};

/* Opens the table that the options choose. Call view_close() whatever the result. */
MUST_CHECK bool view_open_chosen(struct view *view, struct report *report, struct error *error);

MUST_CHECK bool view_open(struct view *view, struct report *report, const char *name,
                          struct error *error);

/* One cell for each column, valid until the next call. */
MUST_CHECK enum next view_next(struct view *view, const msgpack_object **cells,
                               struct error *error);

/* Goes back to the first row, of a table that is not being followed. */
MUST_CHECK bool view_restart(struct view *view, struct error *error);

void view_close(struct view *view);
