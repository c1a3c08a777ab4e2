#include "analysis/sql/connection.h"

#include "base/fatal.h"
#include "base/limits.h"
#include "base/spool.h"
#include "stream/json_value.h"

#include <math.h>

#define WORK_BETWEEN_CHECKS 100000

bool connection_fail(sqlite3 *database, struct error *error)
{
    const char *message = sqlite3_errmsg(database);
    const char *path = database ? sqlite3_db_filename(database, "main") : NULL;

    switch (sqlite3_errcode(database)) {
    case SQLITE_NOMEM:
        die_of_memory();
    case SQLITE_INTERRUPT:
        die_of_system("interrupted");
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        if (path && *path)
            return FAIL_SYSTEM(error, "cannot write the database: %s", message);
        return FAIL_SYSTEM(error,
                           "%s: cannot write a temporary file: %s; set TMPDIR to a directory with "
                           "room",
                           temporary_directory(), message);
    default:
        return FAIL_USAGE(error, "%s", message);
    }
}

bool connection_run(sqlite3 *database, const char *statements, struct error *error)
{
    return sqlite3_exec(database, statements, NULL, NULL, NULL) == SQLITE_OK ||
           connection_fail(database, error);
}

/* Interrupts are held while a file is being made. */
static int is_interrupted(void *context)
{
    (void)context;
    return interrupts_are_pending();
}

sqlite3 *connection_open(const char *path, struct error *error)
{
    /* With the last, a misspelt name in double quotes would pass for text. */
    static const int switched_off[] = {SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION,
                                       SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER,
                                       SQLITE_DBCONFIG_DQS_DML};
    struct buffer name SCOPED(buffer_free) = {0};
    sqlite3 *database = NULL;

    /* A name that begins with "file:" would be a URI. */
    buffer_printf(&name, "%s%s", path && *path != '/' ? "./" : "", path ? path : "");
    if (setenv("SQLITE_TMPDIR", temporary_directory(), true) != 0)
        die_of_memory();
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);

    bool ok = sqlite3_open_v2(buffer_string(&name), &database,
                              SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK ||
              connection_fail(database, error);

    if (!ok || !connection_run(database,
                               "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                               "PRAGMA cache_size = -4096",
                               error)) {
        sqlite3_close(database);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(switched_off); i++)
        sqlite3_db_config(database, switched_off[i], 0, NULL);
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, 2 * LIMIT_STRING_BYTES);
    if (path)
        sqlite3_progress_handler(database, WORK_BETWEEN_CHECKS, is_interrupted, NULL);
    return database;
}

void sql_append_name(struct buffer *out, const char *name)
{
    char *quoted = sqlite3_mprintf("\"%w\"", name);

    if (!quoted)
        die_of_memory();
    buffer_append_string(out, quoted);
    sqlite3_free(quoted);
}

void sql_append_columns(struct buffer *out, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(out, i ? ", " : "(");
        sql_append_name(out, columns[i].name);
        if (columns[i].kind != CELL_ANY)
            buffer_printf(out, " %s", cell_type_name(columns[i].kind));
    }
    buffer_append_char(out, ')');
}

msgpack_object sql_plain(const msgpack_object *value, struct buffer *room)
{
    room->size = 0;
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return value_from_unsigned(value->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        if (value->via.u64 <= INT64_MAX)
            return *value;
        buffer_printf(room, "%" PRIu64, value->via.u64);
        return value_from_span(buffer_span(room));
    case MSGPACK_OBJECT_ARRAY:
    case MSGPACK_OBJECT_MAP:
        json_append(room, value);
        return value_from_span(buffer_span(room));
    default:
        return *value;
    }
}

int sql_bind(sqlite3_stmt *statement, int place, msgpack_object value)
{
    switch (value.type) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return sqlite3_bind_int64(statement, place, value.via.i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return sqlite3_bind_double(statement, place, value.via.f64);
    case MSGPACK_OBJECT_STR:
        return sqlite3_bind_text64(statement, place, value_text(&value).data, value.via.str.size,
                                   SQLITE_TRANSIENT, SQLITE_UTF8);
    case MSGPACK_OBJECT_BIN:
        return sqlite3_bind_blob64(statement, place, value_bytes(&value).data, value.via.bin.size,
                                   SQLITE_TRANSIENT);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

void sql_return(sqlite3_context *context, msgpack_object value, sqlite3_destructor_type lifetime)
{
    switch (value.type) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        sqlite3_result_int64(context, value.via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        sqlite3_result_double(context, value.via.f64);
        break;
    case MSGPACK_OBJECT_STR:
        sqlite3_result_text64(context, value_text(&value).data, value.via.str.size, lifetime,
                              SQLITE_UTF8);
        break;
    case MSGPACK_OBJECT_BIN:
        sqlite3_result_blob64(context, value_bytes(&value).data, value.via.bin.size, lifetime);
        break;
    default:
        sqlite3_result_null(context);
    }
}

msgpack_object sql_value(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);

    if (type == SQLITE_INTEGER)
        return value_from_signed(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT && isfinite(sqlite3_value_double(value)))
        return value_from_real(sqlite3_value_double(value));
    if (type != SQLITE_TEXT && type != SQLITE_BLOB)
        return (msgpack_object){0};

    const char *bytes = sqlite3_value_blob(value);
    uint32_t size = (uint32_t)sqlite3_value_bytes(value);

    if (size && !bytes)
        die_of_memory();
    if (type == SQLITE_TEXT)
        return value_from_span((struct span){size ? bytes : "", size});
    return (msgpack_object){MSGPACK_OBJECT_BIN, .via.bin = {size, size ? bytes : ""}};
}
