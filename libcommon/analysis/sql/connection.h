/* A database of our own, and values on their way in and out of it. */
#pragma once

#include "base/buffer.h"
#include "stream/row.h"

#include <sqlite3.h>

/* With a NULL path, it is in memory while it is small, and then in $TMPDIR. NULL after an error. */
MUST_CHECK sqlite3 *connection_open(const char *path, struct error *error);

/* Gives the last error as the machine's fault, or else as the query's. Returns false. */
bool connection_fail(sqlite3 *database, struct error *error);

MUST_CHECK bool connection_run(sqlite3 *database, const char *statements, struct error *error);

/* Appends a name, quoted so that it can be nothing else. */
void sql_append_name(struct buffer *out, const char *name);

/* Appends "(a TEXT, b REAL)". */
void sql_append_columns(struct buffer *out, const struct column *columns, size_t count);

/* As one of SQLite's types. What has none is text in `room`: a list's JSON, a huge id's digits. */
msgpack_object sql_plain(const msgpack_object *value, struct buffer *room);

/* These take a plain value. */
int sql_bind(sqlite3_stmt *statement, int place, msgpack_object value);
void sql_return(sqlite3_context *context, msgpack_object value, sqlite3_destructor_type lifetime);

/* It points into the other. An infinity is unknown. */
msgpack_object sql_value(sqlite3_value *value);

/* Adds median(), percentile(), busy() and regexp(). */
MUST_CHECK bool functions_register(sqlite3 *database, struct error *error);
