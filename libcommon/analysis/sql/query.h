/* The user's statement, held to reading. */
#pragma once

#include "analysis/sql/held.h"
#include "base/options.h"

struct query {
    const char *text;
    const struct option_list *parameters; /* each NAME=VALUE */
    sqlite3 *database;
    struct held *held;
};

/* Before the stream's tables exist: fails for any mistake that does not depend on them. */
MUST_CHECK bool query_check(const struct query *query, struct error *error);

/* Once they do: loads those that it reads, and holds its result under that name. */
MUST_CHECK const struct held_table *query_run(const struct query *query, const char *name,
                                              struct error *error);

/* Adds to SQLite's message what was meant, if it is about the name of a table or a column. */
void query_suggest(const struct query *query, struct error *error);
