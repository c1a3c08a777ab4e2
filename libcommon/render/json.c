#include "base/text.h"
#include "render/view.h"
#include "stream/flat.h"
#include "stream/json_value.h"

/* A time of more picoseconds than this is also given in ticks, since a double may damage it. */
#define LARGEST_SAFE_PS 100000000000000

struct printer {
    struct json json;
    struct buffer key;
    struct detection detection;
    msgpack_zone *zone;
};

static void print_inner_key(struct printer *printer, struct span name, const char *const *taken)
{
    printer->key.size = 0;
    buffer_append_string(&printer->key, flat_prefix(name, taken));
    buffer_append_span(&printer->key, name);
    json_string(&printer->json, buffer_string(&printer->key));
}

static void print_attributes(struct printer *printer, const msgpack_object *attributes,
                             const char *const *taken)
{
    msgpack_object_map pairs = value_pairs(attributes);

    for (uint32_t i = 0; i < pairs.size; i++) {
        print_inner_key(printer, value_text(&pairs.ptr[i].key), taken);
        json_value(&printer->json, &pairs.ptr[i].val);
    }
}

static void print_values(struct printer *printer, const struct event *event)
{
    struct span packed = event->values;

    for (uint32_t i = 0; i < MIN(event->value_count, event->op->fields.size); i++) {
        msgpack_object value = value_unpack_next(&packed, &printer->zone);

        if (i == 0 && event->op->is_nameless)
            continue;
        print_inner_key(printer, value_text(&event->op->fields.ptr[i]), flat_event_keys);
        json_value(&printer->json, &value);
    }
}

static void print_time(struct printer *printer, const char *name, const char *exact_name,
                       int64_t ticks, picoseconds tick_ps)
{
    msgpack_object exact = value_from_signed(ticks);

    json_microseconds(json_field(&printer->json, name), ticks * tick_ps);
    if (ticks * tick_ps > LARGEST_SAFE_PS || ticks * tick_ps < -LARGEST_SAFE_PS)
        json_value(json_field(&printer->json, exact_name), &exact);
}

static void print_event(struct printer *printer, const struct event *event)
{
    struct json *json = &printer->json;
    const struct track *track = event->track;
    const struct source *source = track->process->source;
    char device[DEVICE_NAME_SIZE];

    json_string(json_field(json, "type"), "event");
    json_text(json_field(json, "name"), event_name(event));
    if (event->has_start)
        print_time(printer, "start_us", "start_ticks", event->start, source->tick_ps);
    else
        json_string(json_field(json, "start_us"), NULL);
    print_time(printer, "dur_us", "dur_ticks", event->duration, source->tick_ps);
    json_string(json_field(json, "host"), process_host(track->process));
    json_string(json_field(json, "device"),
                device_name(detect_device(&printer->detection, track, event->op), device));
    json_value(json_field(json, "pid"), &track->process->pid);
    json_string(json_field(json, "process"), track->process->name);
    json_value(json_field(json, "tid"), &track->tid);
    json_string(json_field(json, "track"), track->name);
    json_unsigned(json_field(json, "track_id"), track->id);
    json_unsigned(json_field(json, "op_id"), event->op_id);
    if (event->has_correlation_id)
        json_unsigned(json_field(json, "correlation_id"), event->correlation_id);
    print_attributes(printer, &event->op->attributes, flat_event_keys);
    print_values(printer, event);
}

static void print_row(struct printer *printer, struct span table, const struct row_column *columns,
                      const msgpack_object *cells, size_t count)
{
    json_string(json_field(&printer->json, "type"), "row");
    json_text(json_field(&printer->json, "table"), table);
    for (size_t i = 0; i < count; i++) {
        print_inner_key(printer, columns[i].name, flat_row_keys);
        json_value(&printer->json, &cells[i]);
    }
}

static void print_fields(struct printer *printer, const struct record *record)
{
    struct json *json = &printer->json;
    msgpack_object_map pairs = value_pairs(&record->fields);
    bool has_attributes = record->type == RECORD_SOURCE || record->type == RECORD_PROCESS ||
                          record->type == RECORD_OP;

    if (!pairs.size) {
        json_string(json_field(json, "type"), "array");
        json_value(json_field(json, "items"), &record->fields);
    }
    for (uint32_t i = 0; i < pairs.size; i++) {
        if (has_attributes && span_is(value_text(&pairs.ptr[i].key), "attributes")) {
            print_attributes(printer, &pairs.ptr[i].val, flat_definition_keys);
        } else {
            json_key(json, &pairs.ptr[i].key);
            json_value(json, &pairs.ptr[i].val);
        }
    }
}

static void print_stream(struct printer *printer, struct report *report)
{
    stream_reader_rewind(&report->reader);
    for (struct record record; report_next(report, &record);) {
        const struct report_table *table =
            record.type == RECORD_ROW ? map_find(&report->tables, record_table(&record)) : NULL;

        json_begin_object(&printer->json);
        if (record.type == RECORD_HEADER)
            detect(&printer->detection, record.source);
        if (record.type == RECORD_EVENT)
            print_event(printer, &record.event);
        else if (!table)
            print_fields(printer, &record);
        else if (report_check_parts(report, table))
            print_row(printer, record_table(&record), table->columns,
                      value_items(record_get(&record, "cells")).ptr, table->column_count);
        json_end_line(&printer->json);
        report_flush(report, &report->output);
    }
}

static void print_table(struct printer *printer, struct report *report, struct report_table *table)
{
    struct view view SCOPED(view_close) = view_open(report, table);

    for (const msgpack_object *cells; view_next(&view, &cells);) {
        json_begin_object(&printer->json);
        print_row(printer, span_from(table->name), view.columns, cells, view.column_count);
        json_end_line(&printer->json);
        report_flush(report, &report->output);
    }
}

static bool start(struct report *report, struct error *error)
{
    (void)error;
    report->needs_all_records =
        !report_picks_one(&report->options) && report->options.top == UINT64_MAX;
    report->can_follow = !report->needs_all_records;
    return true;
}

static bool write_report(struct report *report, struct error *error)
{
    struct report_table *table = NULL;

    if ((!report->needs_all_records &&
         !(table = view_choose(report, report_chosen_table(report), error))) ||
        !report_open_output(report, error))
        return false;

    struct printer printer = {json_open(&report->output.buffer, report->output.is_terminal)};

    if (table)
        print_table(&printer, report, table);
    else
        print_stream(&printer, report);
    return true;
}

const struct renderer json_renderer = {.start = start, .write = write_report};
