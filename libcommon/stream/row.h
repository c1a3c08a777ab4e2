/*
 * A table's row is a struct, and one declaration gives both the struct and its columns:
 *
 *     ROW(idle_row, (TEXT, cause), (COUNT, gaps), (REAL, idle_us, "us"));
 *
 * makes `struct idle_row`, and `idle_row_columns`. A column is its kind, its name, which ends in
 * its unit, and that unit if it has one.
 *
 *     kind    holds           is unknown if
 *     TEXT    const char *    NULL or ""
 *     COUNT   uint64_t        COUNT_UNKNOWN
 *     REAL    double          NAN or infinite
 *     WHOLE   double          the same; it is rounded, for a column of integers
 *     ID      msgpack_object  nil; an integer that may take any of 64 bits
 *     ANY     msgpack_object  nil; a list, or what one profiler gives as text and another not
 */
#pragma once

#include "base/count.h"
#include "base/each.h"
#include "stream/value.h"

enum cell_kind {
    CELL_TEXT,
    CELL_COUNT,
    CELL_REAL,
    CELL_WHOLE,
    CELL_ID,
    CELL_ANY,
};

#define CELL_TYPE_TEXT const char *
#define CELL_TYPE_COUNT uint64_t
#define CELL_TYPE_REAL double
#define CELL_TYPE_WHOLE double
#define CELL_TYPE_ID msgpack_object
#define CELL_TYPE_ANY msgpack_object

struct column {
    const char *name;
    enum cell_kind kind;
    size_t offset;
    const char *unit;
};

/* "text", "integer", "real" or "any". */
const char *cell_type_name(enum cell_kind kind);

static inline uint64_t count_if(bool is_known, uint64_t count)
{
    return is_known ? count : COUNT_UNKNOWN;
}

/* clang-format off */
#define ROW(name, ...)                                                                             \
    struct name { EACH(ROW_FIELD, name, __VA_ARGS__) };                                            \
    static const struct column name##_columns[] __attribute__((unused)) = {                        \
        EACH(ROW_COLUMN, name, __VA_ARGS__)}

#define ROW_FIELD(row, column) FIELD_OF column
#define FIELD_OF(kind, name, ...) CELL_TYPE_##kind name;
#define ROW_COLUMN(row, column) CALL(COLUMN_OF, row, SPREAD column)
#define COLUMN_OF(row, kind, name, ...) {#name, CELL_##kind, offsetof(struct row, name), __VA_ARGS__},
#define CALL(apply, ...) apply(__VA_ARGS__)
#define SPREAD(...) __VA_ARGS__
/* clang-format on */
