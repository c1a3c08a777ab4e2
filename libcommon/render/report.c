#include "render/report.h"

#include "base/text.h"
#include "device/event_fields.h"

#include <unistd.h>

struct report_table *report_table_at(struct report *report, size_t place)
{
    struct report_table *made_up[] = {&report->events, &report->notes, &report->findings, NULL};
    size_t count = report->tables.values.count;

    return place < count ? report->tables.values.items[place] : made_up[place - count];
}

size_t report_find_column(const struct report_table *table, struct span name)
{
    for (size_t i = 0; name.data && i < table->column_count; i++) {
        if (span_equal(table->columns[i].name, name))
            return i;
    }
    return SIZE_MAX;
}

const char *report_chosen_table(struct report *report)
{
    if (report->options.table)
        return report->options.table;
    return report->default_table.size ? buffer_string(&report->default_table) : EVENTS_TABLE;
}

static const char *copy_text(struct report *report, const msgpack_object *value)
{
    struct span text = value_text(value);

    return text.size ? arena_copy(&report->tables.arena, text) : NULL;
}

static struct report_table make_up(struct arena *arena, const char *name, const char *title,
                                   enum record_type type, const char *const *columns, size_t count)
{
    struct report_table table = {name, .title = title, .type = type, .column_count = count};

    table.columns = ARENA_NEW(arena, struct row_column, count);
    for (size_t i = 0; i < count; i++)
        table.columns[i] = row_column_make(arena, i, span_from(columns[i]), NULL);
    return table;
}

static void make_up_tables(struct report *report)
{
    static const char *const list[] = {"table", "rows", "program", "title"};
    struct arena *arena = &report->tables.arena;

    report->events = make_up(arena, EVENTS_TABLE, "Every event", RECORD_EVENT, event_field_names,
                             EVENT_FIELD_COUNT);
    for (const struct remark_table *table = remark_tables;
         table < remark_tables + COUNT_OF(remark_tables); table++)
        *(table->type == RECORD_NOTE ? &report->notes : &report->findings) = make_up(
            arena, table->name, table->title, table->type, table->columns, table->column_count);
    report->list = make_up(arena, "tables", NULL, RECORD_TABLE, list, COUNT_OF(list));
    while (report_table_at(report, report->list.row_count))
        report->list.row_count++;
}

static bool has_columns(const struct report_table *table, msgpack_object_array names)
{
    for (size_t i = 0; i < MIN(names.size, table->column_count); i++) {
        if (!span_equal(table->columns[i].name, value_text(&names.ptr[i])))
            return false;
    }
    return names.size == table->column_count;
}

static void open_table(struct report *report, const struct record *record)
{
    struct arena *arena = &report->tables.arena;
    msgpack_object_array names = value_items(record_get(record, "columns"));
    msgpack_object_array units = value_items(record_get(record, "units"));
    struct report_table *table =
        map_insert(&report->tables, record_table(record), sizeof *table, NULL);

    if (table->part_count++) {
        table->parts_differ |= !has_columns(table, names);
        return;
    }
    report->list.row_count++;
    table->name = map_key(table).data;
    table->type = RECORD_ROW;
    table->program = copy_text(report, record_get(record, "program"));
    table->title = copy_text(report, record_get(record, "title"));
    table->is_answer = value_is_true(record_get(record, "answer"));
    table->kept_offset = report->rows.size;
    for (size_t i = 0; i < COUNT_OF(hint_fields); i++)
        *(const char **)((char *)&table->hints + hint_fields[i].offset) =
            copy_text(report, record_get(record, hint_fields[i].key));
    table->columns = ARENA_NEW(arena, struct row_column, names.size);
    table->column_count = names.size;
    for (size_t i = 0; i < names.size; i++)
        table->columns[i] =
            row_column_make(arena, i, value_text(&names.ptr[i]),
                            i < units.size ? copy_text(report, &units.ptr[i]) : NULL);
}

bool report_check_parts(struct report *report, const struct report_table *table)
{
    if (table->parts_differ && !report->has_failed)
        error_set(&report->error, ERROR_FAILED,
                  "the streams have different tables called %s; run its filter on them all",
                  table->name);
    report->has_failed |= table->parts_differ;
    return !report->has_failed;
}

static void take_stock(struct report *report, const struct record *record)
{
    struct report_table *table;
    uint64_t count;

    switch (record->type) {
    case RECORD_HEADER:
        if (value_text(record_get(record, "table")).size) {
            report->default_table.size = 0;
            buffer_append_span(&report->default_table, value_text(record_get(record, "table")));
        }
        report->has_kept_events =
            report->needs_all_records ||
            (!report->options.list && strcmp(report_chosen_table(report), EVENTS_TABLE) == 0);
        report->reader.skips_ops = !report->has_kept_events;
        report->is_unfiltered = !record_get(record, "table");
        break;
    case RECORD_EVENT:
        count = 1 + (report->has_kept_events ? 0 : stream_reader_skip_events(&report->reader));
        report->events.row_count += count;
        report->unfiltered_count += report->is_unfiltered ? count : 0;
        break;
    case RECORD_TABLE:
        open_table(report, record);
        if (report->default_table.size && span_equal(value_text(record_get(record, "instead_of")),
                                                     buffer_span(&report->default_table))) {
            report->default_table.size = 0;
            buffer_append_span(&report->default_table, record_table(record));
        }
        break;
    case RECORD_ROW:
        table = map_find(&report->tables, record_table(record));
        table->row_count++;
        break;
    case RECORD_END:
        report->is_incomplete |= value_is_true(record_get(record, "incomplete"));
        report->gate_tripped |= value_is_true(record_get(record, "gate_tripped"));
        break;
    default:
        report->notes.row_count += record->type == RECORD_NOTE;
        report->findings.row_count += record->type == RECORD_FINDING;
    }
}

static void keep(struct report *report, const struct record *record)
{
    enum record_type type = record->type;
    bool is_of_events = type == RECORD_EVENT || type == RECORD_OP;
    bool is_of_profile = type == RECORD_MODULE || type == RECORD_SOURCE || type == RECORD_PROCESS ||
                         type == RECORD_TRACK || type == RECORD_UNKNOWN;

    if (type == RECORD_ROW && !report->needs_all_records)
        spool_append(&report->rows, record->raw);
    else if (is_of_events ? report->has_kept_events : !is_of_profile || report->needs_all_records)
        stream_reader_keep(&report->reader, record);
}

bool report_next(struct report *report, struct record *record)
{
    enum next next = report->has_failed
                         ? NEXT_ERROR
                         : stream_reader_next(&report->reader, record, &report->error);

    if (next == NEXT_ITEM && !report->reader.is_replaying)
        take_stock(report, record);
    report->has_failed = next == NEXT_ERROR;
    return next == NEXT_ITEM;
}

static bool opens_live_table(struct report *report, const struct record *record)
{
    const struct report_options *options = &report->options;

    return record->type == RECORD_TABLE && value_is_true(record_get(record, "live")) &&
           report->can_follow && !options->list && !options->sort && !options->output &&
           span_is(record_table(record), report_chosen_table(report)) &&
           !((struct report_table *)map_find(&report->tables, record_table(record)))->row_count;
}

/* Reads to the end, or until a live table opens. Once one has, nothing more is kept. */
static bool gather(struct report *report)
{
    struct record record;

    while (report_next(report, &record)) {
        if (report->is_following)
            continue;
        report->is_following = opens_live_table(report, &record);
        if (report->is_following)
            return true;
        keep(report, &record);
    }
    return !report->has_failed;
}

static bool run(struct report *report, const struct renderer *renderer, struct error *error)
{
    const struct command *command = report->command;
    struct output *output = &report->output;

    if (report->options.reverse && !report->options.sort)
        return FAIL_USAGE(error, "--reverse needs --sort; see --help");
    if (report->options.list && report->options.table)
        return FAIL_USAGE(error, "--list and --table do not go together; see --help");
    if ((renderer->start && !renderer->start(report, error)) ||
        !command_refuse_terminal(command, error) ||
        !stream_reader_open(&report->reader, command->operands, command->operand_count, error))
        return false;
    report->reader.skips_modules = true;
    make_up_tables(report);

    bool is_written =
        gather(report) && renderer->write(report, error) && !report->has_failed &&
        (!output->owns_fd || (output_finish(output, error) && output_publish(output, error)));

    output_close(output);
    if (!is_written || (report->is_following && report->reader.source && !gather(report)))
        return false;
    if (report->unfiltered_count && report->default_table.size && !report->needs_all_records)
        message_print(command->program->name,
                      "warning: the tables leave out %" PRIu64
                      " event%s that no filter saw; run the filters on the streams together",
                      report->unfiltered_count, plural(report->unfiltered_count));
    if (report->is_incomplete)
        message_print(command->program->name,
                      "warning: part of the input was lost; its table " NOTES_TABLE " says what");
    return true;
}

/* A shell stops its loop only for a death by signal. A closed pipe does not lift a gate. */
static void settle_status(void *context, const struct error *error)
{
    const struct report *report = context;

    interrupts_deliver();
    if (error->kind == ERROR_CLOSED_PIPE && report->gate_tripped)
        _exit(STATUS_GATE_TRIPPED);
}

int report_main(const struct program *program, const struct renderer *renderer,
                const struct report_settings *settings, int argc, char **argv)
{
    struct command command;
    struct report report = {.command = &command, .settings = settings, .options.top = UINT64_MAX};
    struct report_options *chosen = &report.options;
    const struct option_spec options[] = {
        {"table", OPTION_TEXT, &chosen->table, "NAME", "print this table"},
        {"list", OPTION_FLAG, &chosen->list, NULL, "list the tables"},
        {"columns", OPTION_TEXT, &chosen->columns, "A,B", "print these columns, in this order"},
        {"sort", OPTION_TEXT, &chosen->sort, "COLUMN", "largest number first, or text from A to Z"},
        {"reverse", OPTION_FLAG, &chosen->reverse, NULL, "sort the other way"},
        {"top", OPTION_COUNT, &chosen->top, "N", "print only the first N rows"},
        {"output", OPTION_TEXT, &chosen->output, "FILE", "write to FILE, whole or not at all", 'o'},
        {0},
    };
    struct last_act last = {settle_status, &report};

    last_act_add(&last);

    bool ok = command_start(&command, program, options, argc, argv, &report.error) &&
              run(&report, renderer, &report.error);
    enum exit_status status = ok ? STATUS_DONE : error_report(&report.error, program->name);

    last_act_withdraw(&last);
    spool_free(&report.rows);
    stream_reader_close(&report.reader);
    if (!ok && report.error.kind == ERROR_UPSTREAM)
        message_print(program->name, "%s, since %s",
                      report.is_following ? "stopped" : "nothing written", report.error.message);
    if (!ok)
        interrupts_deliver();
    return status == STATUS_DONE && report.gate_tripped ? STATUS_GATE_TRIPPED : (int)status;
}
