/* The columns with which every table of work begins. */
#pragma once

#include "model/work.h"
#include "stream/table.h"

/* clang-format off */
#define WORK_NAME_COLUMNS                                                                          \
    {"module", COLUMN_TEXT}, {"program_id", COLUMN_INTEGER}, {"op", COLUMN_TEXT}
/* clang-format on */

void table_work_name(struct table *table, const struct work_key *key);

/* A cell for a count that may be unknown. */
void table_cost(struct table *table, uint64_t count);

/* A cell that tells apart modules with one name and id: some digits of a hash of the contents. */
void table_module_hash(struct table *table, const struct module_content *content);
