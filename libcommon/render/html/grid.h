/* A table's rows as a <table>, which page.js sorts and searches. */
#pragma once

#include "render/report.h"

#define GRID_COLUMNS ((size_t)100)

/*
 * Takes as many rows as fit in so many bytes, and says what is left out. The headings are extra.
 * NULL is the list of tables.
 */
MUST_CHECK bool grid_append(struct buffer *out, struct report *report, const char *name,
                            size_t most_bytes, struct error *error);
