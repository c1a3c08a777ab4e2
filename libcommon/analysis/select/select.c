#include "analysis/select/select.h"

#include "analysis/select/windows.h"
#include "base/text.h"
#include "device/condition.h"
#include "device/event_fields.h"
#include "model/steps.h"
#include "stream/flat.h"

struct test {
    struct condition condition;
    size_t place; /* the column, or the event's own field; past the last for an attribute */
};

struct selection {
    VECTOR(struct test) tests;
    const char *table; /* whose rows are tested; NULL for the events */
    bool has_table;
    picoseconds from_ps;
    picoseconds to_ps;
    struct step_windows windows;
    bool wants_scope;
    VECTOR(const char *) scopes; /* by op, in the current source; NULL until it is asked for */

    struct map names; /* of the fields that there are, each with its place */
    struct detection detection;
    uint64_t seen_count;
    uint64_t kept_count;
};

static bool read_time(const char *option, const char *text, picoseconds *time_ps,
                      struct error *error)
{
    return !text || text_to_picoseconds(span_from(text), time_ps) ||
           FAIL_USAGE(error, "%s takes microseconds, not '%s'", option, text);
}

static bool start(struct filter *filter, struct error *error)
{
    const struct select_settings *settings = filter->settings;
    const struct command *command = filter->writer->command;
    struct selection *state = filter->state;

    if (settings->table && strcmp(settings->table, "events") != 0)
        state->table = settings->table;
    VECTOR_EXTEND(&state->tests, command->argument_count);
    for (size_t i = 0; i < command->argument_count; i++) {
        if (!condition_parse(&state->tests.items[i].condition, command->arguments[i], error))
            return false;
        state->wants_scope |= span_is(state->tests.items[i].condition.field, "scope");
    }
    if (state->table && (settings->from_us || settings->to_us || settings->steps))
        return FAIL_USAGE(error, "--from, --to and --steps are for events, not for --table");
    if (!state->table)
        filter->models->needs |= settings->steps      ? NEEDS_TIMELINE
                                 : state->wants_scope ? NEEDS_WORK
                                                      : 0;
    filter->models->keeps_cycles_apart = true;
    filter->selects = true;
    filter->makes_stale = !state->table;
    filter->main_table = state->table;
    state->to_ps = (picoseconds)1 << 120;
    state->from_ps = -state->to_ps;
    return read_time("--from", settings->from_us, &state->from_ps, error) &&
           read_time("--to", settings->to_us, &state->to_ps, error) &&
           (!settings->steps || step_windows_parse(&state->windows, settings->steps, error));
}

/* The first pass. */

static void add_names(struct selection *state, const msgpack_object *list)
{
    msgpack_object_array items = value_items(list);
    msgpack_object_map pairs = value_pairs(list);

    for (uint32_t i = 0; i < items.size + pairs.size; i++) {
        struct span name = value_text(items.size ? &items.ptr[i] : &pairs.ptr[i].key);
        size_t place = state->names.values.count;

        if (!map_find(&state->names, name))
            *(size_t *)map_insert(&state->names, name, sizeof place, NULL) = place;
    }
}

static void preview(struct filter *filter, const struct record *record)
{
    struct selection *state = filter->state;

    if (state->table) {
        if (record->type == RECORD_TABLE && span_is(record_table(record), state->table)) {
            state->has_table = true;
            add_names(state, record_get(record, "columns"));
        }
    } else if (record->type == RECORD_OP) {
        add_names(state, record_get(record, "attributes"));
        add_names(state, record_get(record, "fields"));
    }
}

static bool reject_field(const struct selection *state, struct span field, struct error *error)
{
    struct buffer list = {0};

    for (size_t i = 0; !state->table && i < EVENT_FIELD_COUNT; i++)
        buffer_append_item(&list, ", ", event_field_names[i]);
    for (size_t i = 0; i < state->names.values.count; i++) {
        struct span name = map_key(state->names.values.items[i]);

        if (state->table || event_field_find(name) == EVENT_FIELD_COUNT)
            buffer_append_item(&list, ", ", name.data);
    }
    return FAIL_USAGE(error, "there is no field '%.*s'; choose one of %s", SPAN_PRINTF(field),
                      buffer_string(&list));
}

static bool place_test(struct selection *state, struct test *test, struct error *error)
{
    struct span *field = &test->condition.field;

    if (!state->table) {
        test->place = event_field_find(*field);
        if (test->place < EVENT_FIELD_COUNT)
            return true;
        *field = span_without_prefix(*field, ATTRIBUTE_PREFIX);
    }

    const size_t *place = map_find(&state->names, *field);

    if (place && state->table)
        test->place = *place;
    return place || reject_field(state, *field, error);
}

static bool end_preview(struct filter *filter, struct error *error)
{
    const struct select_settings *settings = filter->settings;
    struct selection *state = filter->state;

    if (state->table && !state->has_table)
        return FAIL_USAGE(error,
                          "the stream has no table %s; report-csv --list shows those that it has",
                          settings->table);
    for (size_t i = 0; i < state->tests.count; i++) {
        if (!place_test(state, &state->tests.items[i], error))
            return false;
    }
    if (!settings->steps)
        return true;
    step_windows_find(&state->windows, &filter->models->timeline, &filter->models->calls.captures);
    return state->windows.step_count || FAIL(error, NO_STEPS_REMARK);
}

/* The second. */

static bool see_record(struct filter *filter, const struct record *record, struct error *error)
{
    struct selection *state = filter->state;

    (void)error;
    if (record->type != RECORD_HEADER)
        return true;
    if (!state->table) {
        struct draft draft = draft_open(stream_buffer(filter->writer), "source");

        pack_boolean(draft_field(&draft, "filtered"), true);
    }
    state->scopes.count = 0;
    detect(&state->detection, record->source);
    return true;
}

/* The one that the tables show, which the HLO gives where the event does not. */
static const char *scope_of(struct filter *filter, const struct event *event)
{
    struct selection *state = filter->state;
    const struct op *op = event->op;

    VECTOR_EXTEND(&state->scopes, op->index + 1);

    const char **scope = &state->scopes.items[op->index];

    if (!*scope && op->hlo_op) {
        const struct work *work =
            work_find(filter->models->timeline.work, event->track->process->source, op);

        *scope = work && work->scope ? work->scope : "";
    }
    return *scope && **scope ? *scope : op->scope;
}

static msgpack_object tested_value(struct filter *filter, const struct test *test,
                                   const struct record *record, char device[DEVICE_NAME_SIZE])
{
    struct selection *state = filter->state;

    if (state->table) {
        msgpack_object_array cells = value_items(record_get(record, "cells"));

        return test->place < cells.size ? cells.ptr[test->place] : (msgpack_object){0};
    }
    if (test->place >= EVENT_FIELD_COUNT)
        return event_attribute(&record->event, test->condition.field);
    if (state->wants_scope && span_is(test->condition.field, "scope"))
        return value_from_string(scope_of(filter, &record->event));
    return event_field(&record->event, test->place, &state->detection, device);
}

static bool is_in_time(const struct selection *state, const struct select_settings *settings,
                       const struct event *event)
{
    picoseconds tick_ps = event->track->process->source->tick_ps;

    if ((settings->from_us || settings->to_us || settings->steps) && !event->has_start)
        return false;
    if (event->start * tick_ps >= state->to_ps ||
        (event->start * tick_ps < state->from_ps &&
         (event->start + event->duration) * tick_ps <= state->from_ps))
        return false;
    return !settings->steps ||
           step_windows_hold(&state->windows, event,
                             detect_device(&state->detection, event->track, event->op));
}

static bool keep(struct filter *filter, const struct record *record)
{
    struct selection *state = filter->state;
    char device[DEVICE_NAME_SIZE];

    if (state->table ? record->type != RECORD_ROW || !span_is(record_table(record), state->table)
                     : record->type != RECORD_EVENT)
        return true;
    state->seen_count++;
    if (!state->table && !is_in_time(state, filter->settings, &record->event))
        return false;
    for (size_t i = 0; i < state->tests.count; i++) {
        struct test *test = &state->tests.items[i];
        msgpack_object value = tested_value(filter, test, record, device);

        if (!condition_holds(&test->condition, &value))
            return false;
    }
    state->kept_count++;
    return true;
}

static bool run(struct filter *filter, struct error *error)
{
    struct selection *state = filter->state;

    (void)error;
    stream_note(filter->writer, state->kept_count ? NOTE_DETAIL : NOTE_WARNING, filter->main_table,
                "kept %" PRIu64 " of %" PRIu64 " %s", state->kept_count, state->seen_count,
                filter->main_table ? "rows" : "events");
    return true;
}

static const struct table_spec *const no_tables[] = {NULL};

const struct analysis select_analysis = {
    .tables = no_tables,
    .needs = NEEDS_INSTRUCTIONS,
    .state_size = sizeof(struct selection),
    .start = start,
    .preview = preview,
    .preview_end = end_preview,
    .record = see_record,
    .keep = keep,
    .run = run,
};
