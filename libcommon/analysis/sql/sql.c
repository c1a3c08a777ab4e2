#include "analysis/sql/sql.h"

#include "analysis/sql/query.h"
#include "analysis/sql/virtual.h"
#include "base/text.h"

#include <unistd.h>

#define LONGEST_QUERY_BYTES MIB

static const char *const own_names[] = {"slices", "args", NULL};
static const char *const writers_names[] = {EVENTS_TABLE, NOTES_TABLE, FINDINGS_TABLE, NULL};

struct state {
    struct buffer text;
    struct query query;
    struct held held;
    struct slice_rows rows;
    struct table_spec result;
    const struct table_spec *tables[2];
};

bool sql_is_meant(const char *word)
{
    return strpbrk(word, " \t\n*(") && access(word, F_OK) != 0;
}

static bool read_query(struct buffer *text, const char *path, struct error *error)
{
    struct input input;
    bool ok = input_open(&input, path, error) &&
              input_read_all(&input, LONGEST_QUERY_BYTES, error) &&
              (text_is_clean(input.unread) || FAIL(error, "a query must be text, in UTF-8"));

    /* To SQLite, a return alone would not end a comment. */
    for (size_t i = 0; ok && i < input.unread.size; i++)
        buffer_append_char(text,
                           (char)(input.unread.data[i] == '\r' ? '\n' : input.unread.data[i]));
    input_close(&input);
    return ok || FAIL_WITHIN(error, "%s", input_name(path));
}

static bool find_query(struct filter *filter, struct error *error)
{
    const struct sql_settings *settings = filter->settings;
    const struct command *command = filter->writer->command;
    struct state *state = filter->state;
    size_t count = command->argument_count + (settings->file != NULL) + settings->lists_schema;

    if (count > 1)
        return FAIL_USAGE(error, "give one query, in quotes, or else --file or --schema");
    if (!count && !settings->database)
        return FAIL_USAGE(error, "give a query, in quotes, as in: %s", command->program->example);
    if (settings->file && !read_query(&state->text, settings->file, error))
        return false;
    if (settings->file || command->argument_count)
        state->query.text = settings->file ? buffer_string(&state->text) : *command->arguments;
    return true;
}

static bool mentions(const struct state *state, const char *name)
{
    return state->query.text && strcasestr(state->query.text, name);
}

/* With the functions, and the tables of the store. NULL after an error. */
static sqlite3 *open_database(struct state *state, const char *path, struct error *error)
{
    sqlite3 *database = connection_open(path, error);

    if (database && functions_register(database, error) &&
        virtual_tables_create(database, &state->rows, error))
        return database;
    sqlite3_close(database);
    return NULL;
}

static bool check_query(struct state *state, struct error *error)
{
    state->query.database = open_database(state, NULL, error);

    bool ok = state->query.database && query_check(&state->query, error);

    sqlite3_close(state->query.database);
    return ok;
}

static bool start(struct filter *filter, struct error *error)
{
    const struct sql_settings *settings = filter->settings;
    struct state *state = filter->state;
    struct table_spec *result = &state->result;

    state->query = (struct query){.parameters = &settings->parameters, .held = &state->held};
    if (!find_query(filter, error))
        return false;
    *result = (struct table_spec){settings->lists_schema ? "schema" : "query", .is_answer = true};
    result->name = settings->name ? settings->name : result->name;
    if (span_is_among(span_from(result->name), own_names) ||
        span_is_among(span_from(result->name), writers_names))
        return FAIL_USAGE(error, "every stream has a table %s; give --as another name",
                          result->name);
    if (state->query.text || settings->lists_schema) {
        state->tables[0] = result;
        filter->tables = state->tables;
        filter->main_table = result->name;
    }
    state->held.names_streams =
        filter->writer->command->operand_count > 1 || mentions(state, STREAM_FILE_COLUMN);
    if (settings->database || mentions(state, "slices") || mentions(state, "args")) {
        filter->models->needs |= NEEDS_TIMELINE;
        models_want_calls(filter->models, NULL);
    }
    return (!settings->database || output_is_new(settings->database, error)) &&
           (!state->query.text || check_query(state, error));
}

static bool see_record(struct filter *filter, const struct record *record, struct error *error)
{
    struct state *state = filter->state;

    (void)error;
    held_add_record(&state->held, record, filter->input->name);
    return true;
}

static void list_columns(struct held *held, const struct held_table *schema, const char *table,
                         const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const msgpack_object cells[] = {
            value_from_string(table), value_from_string(columns[i].name),
            value_from_string(cell_type_name(columns[i].kind)), value_from_string(columns[i].unit)};

        held_add_row(held, schema, cells);
    }
}

static const struct held_table *list_schema(struct held *held, const char *name)
{
    static const char *const columns[] = {"table_name", "column_name", "column_type", "unit"};
    const struct held_table *schema = held_begin(held, name, columns, NULL, COUNT_OF(columns));

    for (size_t i = 0; i < COUNT_OF(virtual_tables); i++)
        list_columns(held, schema, virtual_tables[i].name, virtual_tables[i].columns,
                     virtual_tables[i].column_count);
    for (size_t i = 0; held->tables.items[i] != schema; i++) {
        const struct held_table *table = held->tables.items[i];

        list_columns(held, schema, table->sql_name, table->columns.items, table->columns.count);
    }
    return schema;
}

static bool answer(struct filter *filter, struct error *error)
{
    struct state *state = filter->state;
    const char *name = state->result.name;
    const struct held_table *result = NULL;

    state->query.database = open_database(state, NULL, error);
    if (state->query.database && held_create(&state->held, state->query.database, own_names, error))
        result = state->query.text ? query_run(&state->query, name, error)
                                   : list_schema(&state->held, name);
    sqlite3_close(state->query.database);
    return result && held_write(&state->held, result, state->result, filter->writer, error);
}

static bool copy_store(sqlite3 *database, struct error *error)
{
    struct buffer text SCOPED(buffer_free) = {0};

    for (size_t i = 0; i < COUNT_OF(virtual_tables); i++) {
        const struct virtual_table *table = &virtual_tables[i];

        buffer_printf(&text, "CREATE TABLE main.%s", table->name);
        sql_append_columns(&text, table->columns, table->column_count);
        buffer_printf(&text,
                      "; CREATE INDEX main.\"%1$s by %2$s\" ON %1$s (%2$s);"
                      "INSERT INTO main.%1$s SELECT * FROM temp.%1$s;",
                      table->name, table->columns->name);
    }
    return connection_run(database, buffer_string(&text), error);
}

static bool fill_file(struct state *state, const char *path, struct error *error)
{
    sqlite3 *database = open_database(state, path, error);
    bool ok = database && held_create(&state->held, database, own_names, error) &&
              held_load(&state->held, database, NULL, error) && copy_store(database, error);

    sqlite3_close(database);
    return ok;
}

static bool save(struct state *state, const char *path, struct error *error)
{
    struct output file;
    bool ok = output_open_new(&file, path, error) &&
              fill_file(state, buffer_string(&file.temporary), error) &&
              output_finish(&file, error) && output_publish(&file, error);

    output_close(&file);
    interrupts_deliver();
    return ok;
}

static bool run(struct filter *filter, struct error *error)
{
    const struct sql_settings *settings = filter->settings;
    struct state *state = filter->state;
    bool ok = slice_rows_start(&state->rows, &filter->models->timeline, filter->profile, error) &&
              (!filter->main_table || answer(filter, error)) &&
              (!settings->database || save(state, settings->database, error));

    if (ok && !state->rows.count && mentions(state, "slices"))
        stream_note(filter->writer, NOTE_WARNING, filter->main_table,
                    "the stream has no slices: no event in it lasts, or all-analyses or a summary "
                    "has dropped them");
    spool_free(&state->held.rows);
    return ok;
}

static const struct table_spec *const no_tables[] = {NULL};

const struct analysis sql_analysis = {
    .tables = no_tables,
    .state_size = sizeof(struct state),
    .start = start,
    .record = see_record,
    .run = run,
};
