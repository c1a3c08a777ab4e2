/* The tables of transfer-bw. */
#pragma once

#include "analysis/transfers/links.h"

/* clang-format off */
#define LINK_COLUMNS {"host", COLUMN_TEXT}, {"direction", COLUMN_TEXT}, {"src", COLUMN_TEXT}, \
    {"dst", COLUMN_TEXT}, {"memory_kind", COLUMN_TEXT}
/* clang-format on */

void table_link(struct table *table, const struct link_key *key);

/* "host", or "GPU:0" in `name`; or NULL. */
const char *place_name(const struct link_key *key, uint32_t place, char name[DEVICE_NAME_SIZE]);

extern const struct table_spec slow_links_spec;

MUST_CHECK bool slow_links_write(const struct links *links, struct stream_writer *writer,
                                 struct error *error);
