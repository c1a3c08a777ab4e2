#include "analysis/sql/virtual.h"

#include "trace/args.h"

#include <math.h>

static const struct column arg_columns[] = {
    [ARG_SLICE_ID] = {"slice_id", CELL_ID},
    [ARG_KEY] = {"key", CELL_TEXT},
    [ARG_VALUE] = {"value", CELL_ANY},
};

const struct virtual_table virtual_tables[] = {
    {"slices", slice_columns, COUNT_OF(slice_columns)},
    {"args", arg_columns, COUNT_OF(arg_columns)},
};

/* A slice has fewer args than this. */
#define ARG_PLACES (1 << 22)

struct table {
    sqlite3_vtab base;
    struct slice_rows *rows;
    bool is_args;
};

/* Walking over slices. */

struct range {
    double low;
    double high;
};

struct cursor {
    sqlite3_vtab_cursor base;
    struct slice_rows *rows;
    struct slice_row row; /* its slice is NULL at the end */

    /* Places among the ids of an order; or without one, the ids of one strand. */
    const uint32_t *ids;
    uint32_t next;
    uint32_t end;
    uint32_t last_id;
    struct range times;

    struct arg_walk args;
    bool has_key;
    struct buffer key;
    struct buffer room;
};

/* In a strand, the first slice that begins at that time or later; or with `is_past`, later. */
struct moment {
    const struct strand *strand;
    double time_us;
    bool is_past;
};

static int compare_to_start(const void *key, const void *slice)
{
    const struct moment *moment = key;
    double start_us = strand_start_us(moment->strand, slice);

    return moment->time_us > start_us || (moment->is_past && moment->time_us == start_us);
}

static uint32_t id_at(struct moment moment)
{
    const struct slices *slices = moment.strand->slices;

    return moment.strand->first_id + (uint32_t)sorted_place(&moment, slices->list.items,
                                                            slices->list.count,
                                                            sizeof(struct slice), compare_to_start);
}

static void enter_strand(struct cursor *cursor, struct strand *strand)
{
    uint32_t first = id_at((struct moment){strand, cursor->times.low, false});
    uint32_t end = id_at((struct moment){strand, cursor->times.high, true});

    cursor->row.strand = strand;
    cursor->next = MAX(cursor->next, first);
    cursor->end = MIN(end, cursor->last_id + 1);
}

static void next_slice(struct cursor *cursor)
{
    struct slice_rows *rows = cursor->rows;

    while (cursor->next >= cursor->end) {
        struct strand *strand = cursor->ids ? NULL : cursor->row.strand;

        if (!strand || strand->first_id + strand->slices->list.count > cursor->last_id) {
            cursor->row.slice = NULL;
            return;
        }
        enter_strand(cursor, strand + 1);
    }
    cursor->row = slice_rows_find(rows, cursor->ids ? cursor->ids[cursor->next] : cursor->next,
                                  cursor->row.strand);
    cursor->next++;
}

static void narrow(struct range *range, char comparison, sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);

    if (type == SQLITE_NULL)
        *range = (struct range){INFINITY, -INFINITY};
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return;
    if (comparison != '<')
        range->low = MAX(range->low, sqlite3_value_double(value));
    if (comparison != '>')
        range->high = MIN(range->high, sqlite3_value_double(value));
}

/* A slice's descendants follow it, up to its end. */
static struct range family_of(struct slice_rows *rows, struct range parent)
{
    if (parent.low != parent.high)
        return (struct range){1, 0};

    struct slice_row row = slice_rows_find(rows, (uint32_t)parent.low, NULL);
    const struct slice *after = slices_from(row.strand->slices, slice_end(row.slice));

    row.slice = after ? after : VECTOR_END(&row.strand->slices->list);
    return (struct range){parent.low + 1, slice_row_id(row) - 1};
}

static void seek_in_store(struct cursor *cursor, const char *tests, sqlite3_value **values)
{
    struct range ids = {1, cursor->rows->count};

    cursor->times = (struct range){-INFINITY, INFINITY};
    for (; *tests; tests += 2, values++) {
        enum slice_column column = order_column(*tests);

        narrow(column == SLICE_START_US ? &cursor->times : &ids, tests[1], *values);
        if (column == SLICE_PARENT_ID)
            ids = family_of(cursor->rows, ids);
    }
    if (ceil(ids.low) > floor(ids.high))
        return;
    cursor->next = (uint32_t)ceil(ids.low);
    cursor->last_id = (uint32_t)ids.high;
    enter_strand(cursor, slice_rows_find(cursor->rows, cursor->next, NULL).strand);
}

/* The first columns of an order, as they must be. */
struct prefix {
    struct slice_rows *rows;
    const char *order;
    msgpack_object cells[SLICE_COLUMN_COUNT];
    size_t count;
    bool is_past;
};

static int compare_to_row(const void *key, const void *id)
{
    const struct prefix *prefix = key;
    struct slice_row row = slice_rows_find(prefix->rows, *(const uint32_t *)id, NULL);
    int order = 0;

    for (size_t i = 0; !order && i < prefix->count; i++) {
        msgpack_object cell = slice_rows_cell(prefix->rows, row, order_column(prefix->order[i]));

        order = value_compare(&prefix->cells[i], &cell);
    }
    return order ? order : prefix->is_past;
}

static void seek_in_order(struct cursor *cursor, const char *order, size_t count,
                          sqlite3_value **values)
{
    struct slice_rows *rows = cursor->rows;
    struct prefix prefix = {rows, order};

    for (; prefix.count < count; prefix.count++) {
        sqlite3_value *value = values[prefix.count];
        bool is_text = slice_columns[order_column(order[prefix.count])].kind == CELL_TEXT;
        int type = is_text ? sqlite3_value_type(value) : sqlite3_value_numeric_type(value);

        if (type == SQLITE_NULL || (!is_text && type != SQLITE_INTEGER && type != SQLITE_FLOAT))
            return;
        /* Whether text is equal to a number is for SQLite to say. */
        if (is_text && type != SQLITE_TEXT)
            break;
        prefix.cells[prefix.count] = sql_value(value);
    }
    cursor->ids = slice_rows_in_order(rows, order);
    cursor->next = (uint32_t)sorted_place(&prefix, cursor->ids, rows->count, sizeof *cursor->ids,
                                          compare_to_row);
    prefix.is_past = true;
    cursor->end = (uint32_t)sorted_place_near(&prefix, cursor->ids, rows->count,
                                              sizeof *cursor->ids, compare_to_row, cursor->next);
}

/* Walking over args. */

static void enter_slice(struct cursor *cursor)
{
    next_slice(cursor);
    if (cursor->row.slice)
        arg_walk_start(&cursor->args, &cursor->rows->timeline->store, cursor->row.strand->slices,
                       cursor->row.slice);
}

static void next_arg(struct cursor *cursor)
{
    while (cursor->row.slice) {
        if (!arg_walk_next(&cursor->args))
            enter_slice(cursor);
        else if (!cursor->has_key || span_equal(cursor->args.key, buffer_span(&cursor->key)))
            return;
    }
}

/* What SQLite calls. */

static bool is_of_args(const struct cursor *cursor)
{
    return ((const struct table *)cursor->base.pVtab)->is_args;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct table *table = (struct table *)base;

    return plan_choose(info, table->is_args, table->rows->count);
}

static int begin(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                 sqlite3_value **values)
{
    struct cursor *cursor = (struct cursor *)base;
    char order[PLAN_SIZE];
    char *tests = order + strcspn(plan, " ") + 1;

    (void)number;
    sqlite3_snprintf(sizeof order, order, "%s", plan);
    tests[-1] = '\0';
    cursor->has_key = false;
    if (is_of_args(cursor) && count && order_column(tests[2 * count - 2]) == (int)ARG_KEY) {
        msgpack_object key = sql_value(values[--count]);

        tests[2 * (size_t)count] = '\0';
        cursor->has_key = key.type == MSGPACK_OBJECT_STR;
        cursor->key.size = 0;
        buffer_append_span(&cursor->key, value_text(&key));
    }
    cursor->ids = NULL;
    cursor->row.strand = NULL;
    cursor->next = cursor->end = 0;
    if (*order)
        seek_in_order(cursor, order, (size_t)count, values);
    else
        seek_in_store(cursor, tests, values);
    if (is_of_args(cursor)) {
        enter_slice(cursor);
        next_arg(cursor);
    } else {
        next_slice(cursor);
    }
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;

    (is_of_args(cursor) ? next_arg : next_slice)(cursor);
    return SQLITE_OK;
}

static int has_ended(sqlite3_vtab_cursor *base)
{
    return !((struct cursor *)base)->row.slice;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    struct cursor *cursor = (struct cursor *)base;

    if (!is_of_args(cursor) || column == ARG_SLICE_ID)
        sql_return(context, slice_rows_cell(cursor->rows, cursor->row, (enum slice_column)column),
                   SQLITE_STATIC);
    else if (column == ARG_KEY)
        sql_return(context, value_from_span(cursor->args.key), SQLITE_STATIC);
    else
        sql_return(context, sql_plain(&cursor->args.value, &cursor->room), SQLITE_TRANSIENT);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const struct cursor *cursor = (struct cursor *)base;

    *id = slice_row_id(cursor->row);
    if (is_of_args(cursor))
        *id = *id * ARG_PLACES + cursor->args.place;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
    struct cursor *cursor = xcalloc(1, sizeof *cursor);

    cursor->rows = ((struct table *)base)->rows;
    *opened = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;

    msgpack_zone_free(cursor->args.zone);
    buffer_free(&cursor->key);
    buffer_free(&cursor->room);
    free(cursor);
    return SQLITE_OK;
}

/* The first word is the module's name, which is also its one table's. */
static int connect_table(sqlite3 *database, void *rows, int count, const char *const *words,
                         sqlite3_vtab **connected, char **message)
{
    bool is_args = strcmp(words[0], virtual_tables[1].name) == 0;
    struct buffer text SCOPED(buffer_free) = {0};

    (void)count, (void)message;
    buffer_append_string(&text, "CREATE TABLE x");
    sql_append_columns(&text, virtual_tables[is_args].columns,
                       virtual_tables[is_args].column_count);

    int status = sqlite3_declare_vtab(database, buffer_string(&text));

    if (status == SQLITE_OK) {
        struct table *table = xcalloc(1, sizeof *table);

        *table = (struct table){.rows = rows, .is_args = is_args};
        *connected = &table->base;
    }
    return status;
}

static int disconnect_table(sqlite3_vtab *base)
{
    free(base);
    return SQLITE_OK;
}

bool virtual_tables_create(sqlite3 *database, struct slice_rows *rows, struct error *error)
{
    static const sqlite3_module module = {
        .xCreate = connect_table,
        .xConnect = connect_table,
        .xBestIndex = choose_plan,
        .xDisconnect = disconnect_table,
        .xDestroy = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = begin,
        .xNext = advance,
        .xEof = has_ended,
        .xColumn = give_cell,
        .xRowid = give_row_id,
    };

    for (size_t i = 0; i < COUNT_OF(virtual_tables); i++) {
        if (sqlite3_create_module(database, virtual_tables[i].name, &module, rows) != SQLITE_OK)
            return connection_fail(database, error);
    }
    return connection_run(database,
                          "CREATE VIRTUAL TABLE temp.slices USING slices;"
                          "CREATE VIRTUAL TABLE temp.args USING args",
                          error);
}
