/*
 * Splits each XEvent into an op, which is declared once, and an event with what is left. A kernel's
 * name is not enough to tell its op, since one kernel may serve many instructions: an op is the
 * name, the stats that stay constant, and the names of those that vary.
 */
#pragma once

#include "import/xplane/plane.h"
#include "stream/writer.h"

/* For one plane. Set the first three fields, and zero the rest. */
struct op_table {
    struct plane *plane;
    struct stream_writer *writer;
    size_t next_id; /* ids go on from plane to plane */

    struct map ids; /* by key */
    VECTOR(uint64_t) key;
    VECTOR(uint8_t) places; /* of the current event's stats */
    struct buffer attributes;
};

/* Writes the event, after its op if that is new. */
MUST_CHECK bool op_table_write_event(struct op_table *table, const struct xplane_event *event,
                                     size_t track, int64_t start_ps, struct error *error);

/* Writes what the plane's event table holds that no event has used: modules, above all. */
MUST_CHECK bool op_table_write_unused(struct op_table *table, struct error *error);

void op_table_free(struct op_table *table);
