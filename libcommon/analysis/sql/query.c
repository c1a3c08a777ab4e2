#include "analysis/sql/query.h"

#include "base/limits.h"
#include "base/text.h"

#define ONLY_READS "a query can only read the stream: give one SELECT"

static int authorise(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *view)
{
    (void)context, (void)schema, (void)view;
    switch (action) {
    case SQLITE_READ:
    case SQLITE_SELECT:
    case SQLITE_RECURSIVE:
        return SQLITE_OK;
    case SQLITE_FUNCTION:
        return sqlite3_stricmp(second, "load_extension") &&
                       sqlite3_stricmp(second, "fts3_tokenizer")
                   ? SQLITE_OK
                   : SQLITE_DENY;
    case SQLITE_UPDATE:
        /* SQLite asks for this as it declares json_each(), and changes nothing. */
        return strcmp(first, "sqlite_master") == 0 ? SQLITE_OK : SQLITE_DENY;
    default:
        return SQLITE_DENY;
    }
}

static bool fail(const struct query *query, struct error *error)
{
    return sqlite3_errcode(query->database) == SQLITE_AUTH
               ? FAIL_USAGE(error, "%s; " ONLY_READS, sqlite3_errmsg(query->database))
               : connection_fail(query->database, error);
}

static bool is_all(const struct query *query, const char *rest, struct error *error)
{
    sqlite3_stmt *second = NULL;
    int status = sqlite3_prepare_v2(query->database, rest, -1, &second, NULL);

    sqlite3_finalize(second);
    if (status == SQLITE_NOMEM)
        return fail(query, error);
    return (status == SQLITE_OK && !second) ||
           FAIL_USAGE(error, "give one statement; for a second, run table-sql again with --as");
}

/* A number only if it is written as one is printed, so that "007" stays text. */
static msgpack_object parameter_value(struct span text)
{
    int64_t whole;
    double real;

    if (text_is_integer(text) && text_to_signed(text, &whole))
        return value_from_signed(whole);
    if (strpbrk(text.data, ".eE") && text_to_real(text, &real))
        return value_from_real(real);
    return value_from_span(text);
}

static bool bind_parameter(const struct query *query, sqlite3_stmt *statement, int place,
                           struct error *error)
{
    const char *name = sqlite3_bind_parameter_name(statement, place);

    for (size_t i = query->parameters->list.count; name && i--;) {
        struct span value = span_from(query->parameters->list.items[i]);
        struct span key = span_split(&value, '=');

        if (span_is(key, name + 1) || span_is(key, name))
            return sql_bind(statement, place, parameter_value(value)) == SQLITE_OK ||
                   fail(query, error);
    }
    if (!name)
        return FAIL_USAGE(error, "a parameter needs a name, as in :limit");
    return FAIL_USAGE(error, "%s has no value; give it with --set %s=VALUE", name, name + 1);
}

/* The caller finalises the statement, whatever the result. */
static bool prepare(const struct query *query, sqlite3_stmt **statement, struct error *error)
{
    const char *rest = NULL;

    sqlite3_set_authorizer(query->database, authorise, NULL);
    if (sqlite3_prepare_v2(query->database, query->text, -1, statement, &rest) != SQLITE_OK)
        return fail(query, error);
    if (!*statement)
        return FAIL_USAGE(error, "the query is empty");
    if (!sqlite3_stmt_readonly(*statement) || !sqlite3_column_count(*statement))
        return FAIL_USAGE(error, ONLY_READS);
    for (int i = 1; i <= sqlite3_bind_parameter_count(*statement); i++) {
        if (!bind_parameter(query, *statement, i, error))
            return false;
    }
    return is_all(query, rest, error);
}

bool query_check(const struct query *query, struct error *error)
{
    for (size_t i = 0; i < query->parameters->list.count; i++) {
        const char *pair = query->parameters->list.items[i];

        if (*pair == '=' || !strchr(pair, '='))
            return FAIL_USAGE(error, "--set takes NAME=VALUE, not '%s'", pair);
    }

    sqlite3_stmt *statement = NULL;
    bool ok = prepare(query, &statement, error);

    sqlite3_finalize(statement);
    if (ok || string_starts_with(error->message, "no such table") ||
        string_starts_with(error->message, "no such column"))
        return true;
    query_suggest(query, error);
    return false;
}

static const struct held_table *begin_result(const struct query *query, sqlite3_stmt *statement,
                                             const char *name)
{
    size_t count = (size_t)sqlite3_column_count(statement);
    const char **columns = ARENA_NEW(&query->held->arena, const char *, 2 * count);

    for (size_t i = 0; i < count; i++) {
        columns[i] = sqlite3_column_name(statement, (int)i);
        columns[count + i] = sqlite3_column_decltype(statement, (int)i);
        if (!columns[i])
            die_of_memory();
    }
    return held_begin(query->held, name, columns, columns + count, count);
}

static bool hold_rows(const struct query *query, sqlite3_stmt *statement,
                      const struct held_table *result, struct error *error)
{
    msgpack_object *cells = ARENA_NEW(&query->held->arena, msgpack_object, result->columns.count);
    int status;

    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        size_t bytes = 0;

        for (size_t i = 0; i < result->columns.count; i++) {
            cells[i] = sql_value(sqlite3_column_value(statement, (int)i));
            bytes += value_text(&cells[i]).size + value_bytes(&cells[i]).size;
        }
        if (bytes > LIMIT_STRING_BYTES)
            return FAIL_USAGE(error, "a row of the result has over %zu MiB of text",
                              LIMIT_STRING_BYTES / MIB);
        held_add_row(query->held, result, cells);
    }
    return status == SQLITE_DONE || fail(query, error);
}

const struct held_table *query_run(const struct query *query, const char *name, struct error *error)
{
    sqlite3_stmt *statement = NULL;
    const struct held_table *result = NULL;

    if (!held_load(query->held, query->database, query->text, error) ||
        !connection_run(query->database, "PRAGMA query_only = ON", error))
        return NULL;
    if (prepare(query, &statement, error)) {
        result = begin_result(query, statement, name);
        result = hold_rows(query, statement, result, error) ? result : NULL;
    } else {
        query_suggest(query, error);
    }
    sqlite3_finalize(statement);
    return result;
}
