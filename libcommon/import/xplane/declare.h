/* Writing an op's record, from an event's constant stats and its metadata. */
#pragma once

#include "import/xplane/ops.h"

/* An event's entry in the name table is marked once it has been declared. */
enum {
    ENTRY_USED = 1
};

/* For the event that the table has just split. The op takes the next id. */
MUST_CHECK bool op_declare(struct op_table *table, const struct xplane_event *event,
                           struct error *error);

/* Writes what the plane's event table holds that no event has used: modules, above all. */
MUST_CHECK bool op_declare_unused(struct op_table *table, struct error *error);
