#include "analysis/sql/held.h"

#include "base/text.h"
#include "stream/units.h"

#include <assert.h>

struct held_part {
    struct held_table *table;
    uint64_t index;
    uint64_t offset; /* in the spool, before its rows */
    const char *stream_file;
    VECTOR(size_t) places; /* of its columns, among the table's */
};

/* In the spool, it is followed by an array of cells. */
struct row_head {
    uint64_t part;
    uint64_t size;
};

/* Names and types. */

static struct span folded(struct buffer *room, struct span name)
{
    room->size = 0;
    buffer_append_span(room, name);
    text_lower(room->data, room->size);
    return buffer_span(room);
}

/* The name, or else the first of name_2, name_3 and so on, that SQL can tell from those taken. */
static const char *take_name(struct held *held, struct map *taken, struct span wanted)
{
    struct buffer name SCOPED(buffer_free) = {0};

    text_append_clean(&name, wanted);

    size_t size = name.size;
    bool fresh = false;
    uint64_t *repeats =
        map_insert(taken, folded(&held->scratch, buffer_span(&name)), sizeof *repeats, &fresh);

    while (!fresh) {
        name.size = size;
        buffer_printf(&name, "_%" PRIu64, ++*repeats + 1);
        map_insert(taken, folded(&held->scratch, buffer_span(&name)), sizeof *repeats, &fresh);
    }
    return arena_copy(&held->arena, buffer_span(&name));
}

static void see_kind(struct held_table *table, size_t place, enum cell_kind kind)
{
    unsigned kinds = table->kinds.items[place] |= 1U << kind;

    table->columns.items[place].kind = kinds == 1U << kind                          ? kind
                                       : kinds == (1U << CELL_ID | 1U << CELL_REAL) ? CELL_REAL
                                                                                    : CELL_ANY;
}

static void see_type(struct held_table *table, size_t place, struct span type)
{
    static const enum cell_kind kinds[] = {CELL_TEXT, CELL_ID, CELL_REAL};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (span_is(type, cell_type_name(kinds[i])))
            see_kind(table, place, kinds[i]);
    }
}

static enum cell_kind kind_of(const msgpack_object *cell)
{
    switch (cell->type) {
    case MSGPACK_OBJECT_STR:
        return CELL_TEXT;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return cell->via.u64 <= INT64_MAX ? CELL_ID : CELL_ANY;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return CELL_ID;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return CELL_REAL;
    default:
        return CELL_ANY;
    }
}

/* Gathering. */

static struct held_table *add_table(struct held *held, struct span name)
{
    struct held_table *table = ARENA_NEW(&held->arena, struct held_table, 1);
    struct held_table **named = map_insert(&held->by_name, name, sizeof(void *), NULL);

    table->name = map_key(named).data;
    VECTOR_PUSH(&held->tables, table);
    return *named = table;
}

static struct held_table *table_named(struct held *held, struct span name)
{
    struct held_table **named = map_find(&held->by_name, name);

    return named ? *named : add_table(held, name);
}

static void add_part(struct held *held, struct held_table *table, const char *stream_file)
{
    table->latest = ARENA_NEW(&held->arena, struct held_part, 1);
    *table->latest = (struct held_part){table, held->parts.count, held->rows.size, stream_file};
    VECTOR_PUSH(&held->parts, table->latest);
}

/* To its latest part, whose names so far are `taken`. */
static void add_column(struct held *held, struct held_table *table, struct map *taken,
                       struct span wanted, struct span type)
{
    const char *name = take_name(held, taken, wanted);
    bool fresh = false;
    size_t *place =
        map_insert(&table->places, folded(&held->scratch, span_from(name)), sizeof *place, &fresh);

    if (fresh) {
        *place = table->columns.count;
        VECTOR_PUSH(&table->columns,
                    (struct column){name, CELL_ANY, .unit = unit_of_column(wanted)});
        VECTOR_PUSH(&table->kinds, 0);
    }
    VECTOR_PUSH(&table->latest->places, *place);
    see_type(table, *place, folded(&held->scratch, type));
}

static void add_columns(struct held *held, struct held_table *table, const char *const *columns,
                        const char *const *types, size_t count)
{
    struct map taken SCOPED(map_free) = {0};

    for (size_t i = 0; i < count; i++)
        add_column(held, table, &taken, span_from(columns[i]), span_from(types ? types[i] : NULL));
}

void held_add_row(struct held *held, const struct held_table *table, const msgpack_object *cells)
{
    const struct held_part *part = table->latest;
    struct buffer *row = &held->scratch;

    row->size = 0;
    pack_array(row, part->places.count);
    for (size_t i = 0; i < part->places.count; i++) {
        if (cells[i].type != MSGPACK_OBJECT_NIL)
            see_kind(part->table, part->places.items[i], kind_of(&cells[i]));
        pack_value(row, &cells[i]);
    }

    struct row_head head = {part->index, row->size};

    spool_append(&held->rows, SPAN_OF(head));
    spool_append(&held->rows, buffer_span(row));
}

static void open_table(struct held *held, const struct record *record, const char *stream_file)
{
    struct held_table *table = table_named(held, record_table(record));
    msgpack_object_array names = value_items(record_get(record, "columns"));
    msgpack_object_array types = value_items(record_get(record, "types"));
    struct map taken SCOPED(map_free) = {0};

    add_part(held, table, stream_file);
    for (uint32_t i = 0; i < names.size; i++)
        add_column(held, table, &taken, value_text(&names.ptr[i]),
                   value_text(i < types.size ? &types.ptr[i] : NULL));
}

/* The first record of a stream begins a part of each table of remarks. */
static void add_remark(struct held *held, const struct remark_table *remarks,
                       const struct record *record, const char *stream_file)
{
    struct held_table **table = &held->remarks[remarks - remark_tables];
    msgpack_object cells[MOST_REMARK_COLUMNS];

    if (!*table) {
        *table = ARENA_NEW(&held->arena, struct held_table, 1);
        (*table)->name = remarks->name;
        VECTOR_PUSH(&held->tables, *table);
    }
    if (!(*table)->latest || (*table)->latest->stream_file != stream_file) {
        add_part(held, *table, stream_file);
        add_columns(held, *table, remarks->columns, NULL, remarks->column_count);
    }
    if (record->type != remarks->type)
        return;
    for (size_t i = 0; i < remarks->column_count; i++) {
        const msgpack_object *cell = record_get(record, remarks->columns[i]);

        cells[i] = cell ? *cell : (msgpack_object){0};
    }
    held_add_row(held, *table, cells);
}

void held_add_record(struct held *held, const struct record *record, const char *stream_file)
{
    if (record->type == RECORD_TABLE)
        open_table(held, record, stream_file);
    if (record->type == RECORD_ROW)
        held_add_row(held, table_named(held, record_table(record)),
                     value_items(record_get(record, "cells")).ptr);
    for (size_t i = 0; i < COUNT_OF(remark_tables); i++)
        add_remark(held, &remark_tables[i], record, stream_file);
}

struct held_table *held_begin(struct held *held, const char *name, const char *const *columns,
                              const char *const *types, size_t count)
{
    struct held_table **replaced = map_find(&held->by_name, span_from(name));
    size_t kept = 0;

    for (size_t i = 0; i < held->tables.count; i++) {
        if (!replaced || held->tables.items[i] != *replaced)
            held->tables.items[kept++] = held->tables.items[i];
    }
    held->tables.count = kept;

    struct held_table *table = add_table(held, span_from(name));

    add_part(held, table, NULL);
    add_columns(held, table, columns, types, count);
    return table;
}

/* Giving out. */

struct replay {
    const struct held *held;
    struct window window;
    uint64_t offset;
    msgpack_zone *zone;
    const struct held_part *part;
    const msgpack_object *cells;
};

static void replay_free(struct replay *replay)
{
    buffer_free(&replay->window.bytes);
    msgpack_zone_free(replay->zone);
}

static enum next replay_next(struct replay *replay, struct error *error)
{
    struct row_head head;
    struct span bytes;

    if (replay->offset == replay->held->rows.size)
        return NEXT_END;
    if (!window_view(&replay->window, replay->offset, sizeof head, &bytes, error))
        return NEXT_ERROR;
    assert(bytes.data);
    memcpy(&head, bytes.data, sizeof head);
    if (!window_view(&replay->window, replay->offset + sizeof head, head.size, &bytes, error))
        return NEXT_ERROR;

    msgpack_object row = value_unpack_next(&bytes, &replay->zone);

    replay->offset += sizeof head + head.size;
    replay->part = replay->held->parts.items[head.part];
    replay->cells = value_items(&row).ptr;
    return NEXT_ITEM;
}

static void add_stream_column(struct held_table *table)
{
    bool fresh = false;
    size_t *place =
        map_insert(&table->places, span_from(STREAM_FILE_COLUMN), sizeof *place, &fresh);

    if (!fresh)
        return;
    *place = table->columns.count;
    table->names_streams = true;
    VECTOR_PUSH(&table->columns, (struct column){STREAM_FILE_COLUMN, CELL_TEXT});
}

bool held_create(struct held *held, sqlite3 *database, const char *const *reserved,
                 struct error *error)
{
    struct map taken SCOPED(map_free) = {0};
    struct buffer text SCOPED(buffer_free) = {0};

    for (; *reserved; reserved++)
        take_name(held, &taken, span_from(*reserved));
    if (!connection_run(database, "BEGIN", error))
        return false;
    for (size_t i = 0; i < held->tables.count; i++) {
        struct held_table *table = held->tables.items[i];

        text.size = 0;
        buffer_printf(&text, "%s%s", sqlite3_strlike("sqlite!_%", table->name, '!') ? "" : "_",
                      table->name);
        table->sql_name = take_name(held, &taken, buffer_span(&text));
        if (held->names_streams && table->latest->stream_file)
            add_stream_column(table);
        text.size = 0;
        buffer_append_string(&text, "CREATE TABLE main.");
        sql_append_name(&text, table->sql_name);
        sql_append_columns(&text, table->columns.items, table->columns.count);
        if (connection_run(database, buffer_string(&text), error))
            continue;
        if (error->kind == ERROR_USAGE)
            error->kind = ERROR_FAILED; /* no query is to blame */
        return FAIL_WITHIN(error, "table %.200s", table->name);
    }
    return connection_run(database, "COMMIT", error);
}

static bool prepare_insert(struct held_table *table, sqlite3 *database)
{
    struct buffer text SCOPED(buffer_free) = {0};

    buffer_append_string(&text, "INSERT INTO main.");
    sql_append_name(&text, table->sql_name);
    for (size_t i = 0; i < table->columns.count; i++)
        buffer_append_string(&text, i ? ", ?" : " VALUES (?");
    buffer_append_char(&text, ')');
    return sqlite3_prepare_v2(database, buffer_string(&text), -1, &table->insert, NULL) ==
           SQLITE_OK;
}

static bool insert_row(struct held *held, const struct held_part *part, const msgpack_object *cells)
{
    const struct held_table *table = part->table;
    int status = sqlite3_clear_bindings(table->insert);

    for (size_t i = 0; status == SQLITE_OK && i < part->places.count; i++)
        status = sql_bind(table->insert, (int)part->places.items[i] + 1,
                          sql_plain(&cells[i], &held->scratch));
    if (status == SQLITE_OK && table->names_streams)
        status = sql_bind(table->insert, (int)table->columns.count,
                          value_from_string(part->stream_file));
    return status == SQLITE_OK && sqlite3_step(table->insert) == SQLITE_DONE &&
           sqlite3_reset(table->insert) == SQLITE_OK;
}

/* A name with a quote in it is spelt otherwise in SQL. */
static bool may_be_named(const struct held_table *table, const char *query)
{
    return !query || strcasestr(query, table->sql_name) || strpbrk(table->sql_name, "\"'`");
}

static bool insert_all(struct held *held, sqlite3 *database, const char *query, struct error *error)
{
    struct replay replay SCOPED(replay_free) = {held, {&held->rows}};
    enum next next;

    for (size_t i = 0; i < held->tables.count; i++) {
        if (may_be_named(held->tables.items[i], query) &&
            !prepare_insert(held->tables.items[i], database))
            return connection_fail(database, error);
    }
    while ((next = replay_next(&replay, error)) == NEXT_ITEM) {
        if (replay.part->table->insert && !insert_row(held, replay.part, replay.cells))
            return connection_fail(database, error);
    }
    return next == NEXT_END;
}

bool held_load(struct held *held, sqlite3 *database, const char *query, struct error *error)
{
    bool ok = connection_run(database, "BEGIN", error) && insert_all(held, database, query, error);

    for (size_t i = 0; i < held->tables.count; i++) {
        sqlite3_finalize(held->tables.items[i]->insert);
        held->tables.items[i]->insert = NULL;
    }
    return ok && connection_run(database, "COMMIT", error);
}

bool held_write(struct held *held, const struct held_table *table, struct table_spec spec,
                struct stream_writer *writer, struct error *error)
{
    struct replay replay SCOPED(replay_free) = {held, {&held->rows}, table->latest->offset};
    enum next next;

    spec.columns = table->columns.items;
    spec.column_count = table->columns.count;

    struct table written = table_open(writer, &spec);

    while ((next = replay_next(&replay, error)) == NEXT_ITEM)
        table_add_cells(&written, replay.cells);
    table_close(&written);
    return next == NEXT_END;
}
