/* table-sql(1): a query on a stream's tables and slices. */
#pragma once

#include "engine/engine.h"

struct sql_settings {
    const char *name; /* of the result */
    const char *file;
    struct option_list parameters;
    bool lists_schema;
    const char *database;
};

extern const struct analysis sql_analysis;

/* Whether a word of the command line is a query, and no stream's name. */
bool sql_is_meant(const char *word);
