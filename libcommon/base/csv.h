/*
 * Delimited text as people save it: split by tabs, commas, semicolons or bars, with or without
 * quotes, a byte order mark or CRLF, in UTF-8 or UTF-16. Empty rows and # comments are passed over.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"

struct csv {
    VECTOR(struct span) cells; /* of the current row: trimmed, unquoted, valid until the next */
    size_t line;               /* on which it starts */
    char delimiter;            /* 0 while each row's is guessed */

    struct span rest;
    size_t next_line;
    char guess;
    struct buffer converted;
    struct arena unquoted;
};

/* The text must last. Call csv_close() whatever the result. */
MUST_CHECK bool csv_open(struct csv *csv, struct span text, struct error *error);

MUST_CHECK enum next csv_next(struct csv *csv, struct error *error);

/* The current row is the header: split the rows that follow as it was split. */
void csv_accept_header(struct csv *csv);

/* Whether a cell is the name, give or take letter case and spaces or hyphens for underscores. */
bool csv_cell_is(struct span cell, const char *name);

/*
 * Reads "1234.5", "1,234.5", "1.234,5", "1 234,5" and "1234,5". A lone comma before three digits
 * groups thousands. Beside semicolons or decimal commas, "1.500" and "1,500" are refused.
 */
MUST_CHECK bool csv_cell_to_real(const struct csv *csv, struct span cell, double *number);

void csv_close(struct csv *csv);
