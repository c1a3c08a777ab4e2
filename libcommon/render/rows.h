/*
 * A table's rows, read again from a gathered stream. Beside the filters' tables, every stream has
 * three made from its other records: events, notes and findings.
 */
#pragma once

#include "device/detect.h"
#include "render/report.h"

/* Set up by rows_open(). */
struct rows {
    const char *name;
    VECTOR(struct row_column) columns;

    struct report *report;
    const struct row_source *source;
    VECTOR(msgpack_object) cells;
    size_t position;
    struct detection detection;
    char device[DEVICE_NAME_SIZE];
};

/* NULL opens the list of tables. Call rows_close() whatever the result. */
MUST_CHECK bool rows_open(struct rows *rows, struct report *report, const char *name,
                          struct error *error);

/* One cell for each column, valid until the next call. */
MUST_CHECK enum next rows_next(struct rows *rows, const msgpack_object **cells,
                               struct error *error);

void rows_close(struct rows *rows);
