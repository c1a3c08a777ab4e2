#include "base/text.h"
#include "device/detect.h"
#include "dialect/ops.h"
#include "render/report.h"
#include "stream/flow.h"
#include "stream/json_value.h"

#include <math.h>

/* Sources and ranks number their flows alike, so each gets a range of ids to itself. */
#define FLOW_ID_BITS 36

/* The sources' pids begin at 1. */
#define PATH_PID 0

/* A viewer's pids and tids must be small and unique, which a profiler's are not. */
struct printer {
    struct buffer *out;
    struct json json;
    struct detection detection;
    struct buffer text;
    msgpack_zone *zone;

    const struct source *source;
    uint64_t first_pid;    /* of the current source */
    uint64_t base_ns;      /* the earliest origin */
    picoseconds offset_ps; /* of the current source's origin from that */
    bool has_many_hosts;
    bool has_events;
    VECTOR(uint64_t) launch_ranges; /* by process */
    uint64_t flow_range;            /* the current source's first */
    uint64_t range_count;
    struct event latest;
    picoseconds path_end_ps;
};

static void begin_event(struct printer *printer, struct span phase, struct span name,
                        const struct process *process, const struct track *track)
{
    struct json *json = &printer->json;

    buffer_append_string(printer->out, printer->has_events ? "," : " ");
    printer->has_events = true;
    json_begin_object(json);
    json_text(json_field(json, "ph"), phase);
    json_text(json_field(json, "name"), name);
    json_unsigned(json_field(json, "pid"), process ? printer->first_pid + process->id : PATH_PID);
    if (track)
        json_unsigned(json_field(json, "tid"), track->id + 1);
}

static void end_event(struct printer *printer)
{
    json_end_object(&printer->json);
    json_end_line(&printer->json);
}

/* The label holds the device's number, which the name alone may not give. */
static void print_process(struct printer *printer, const struct process *process)
{
    struct json *json = &printer->json;
    const struct detected_process *detected = &printer->detection.processes.items[process->id];
    const char *host = printer->has_many_hosts ? process_host(process) : process->host;
    char device[DEVICE_NAME_SIZE];
    uint64_t rank;

    printer->text.size = 0;
    buffer_printf(&printer->text, "%s%s%s", host ? host : "", host ? " " : "",
                  process->name ? process->name : "");
    begin_event(printer, span_from("M"), span_from("process_name"), process, NULL);
    json_begin_object(json_field(json, "args"));
    json_string(json_field(json, "name"), buffer_string(&printer->text));
    json_string(json_field(json, "kind"),
                device_kind_name(detected->kind == KIND_CPU ? KIND_HOST : detected->kind));
    json_string(json_field(json, "reason"), detected->reason);
    if (detect_rank(process, &rank))
        json_unsigned(json_field(json, "rank"), rank);
    end_event(printer);
    if (!device_kind_is_accelerator(detected->kind))
        return;
    begin_event(printer, span_from("M"), span_from("process_labels"), process, NULL);
    json_begin_object(json_field(json, "args"));
    json_string(json_field(json, "labels"),
                device_name((struct device){detected->kind, detected->ordinal}, device));
    end_event(printer);
}

/* A merged trace has ranks with the same correlation ids. That tells only if the hosts have them.
 */
static void assign_ranges(struct printer *printer, const struct source *source)
{
    struct map ranks SCOPED(map_free) = {0};
    bool has_ranked_host = false;
    uint64_t rank;

    for (size_t i = 0; i < source->processes.count; i++)
        has_ranked_host |=
            source->processes.items[i] &&
            !device_kind_is_accelerator(printer->detection.processes.items[i].kind) &&
            detect_rank(source->processes.items[i], &rank);
    printer->flow_range = printer->range_count;
    printer->launch_ranges.count = 0;
    for (size_t i = 0; i < source->processes.count; i++) {
        if (!has_ranked_host || !source->processes.items[i] ||
            !detect_rank(source->processes.items[i], &rank))
            rank = UINT64_MAX;

        bool fresh = false;
        uint64_t *range = map_insert(&ranks, SPAN_OF(rank), sizeof *range, &fresh);

        if (fresh)
            *range = printer->range_count++;
        VECTOR_PUSH(&printer->launch_ranges, *range);
    }
}

static void print_source(struct printer *printer, const struct source *source)
{
    struct json *json = &printer->json;

    printer->first_pid += printer->source ? printer->source->processes.count : 1;
    printer->source = source;
    printer->offset_ps = profile_offset_ps(printer->base_ns, source);
    printer->latest.track = NULL;
    detect(&printer->detection, source);
    assign_ranges(printer, source);
    for (size_t i = 0; i < source->processes.count; i++) {
        if (source->processes.items[i] && source->processes.items[i]->tracks)
            print_process(printer, source->processes.items[i]);
    }
    for (size_t i = 0; i < source->tracks.count; i++) {
        const struct track *track = source->tracks.items[i];

        if (!track || !track->name)
            continue;
        begin_event(printer, span_from("M"), span_from("thread_name"), track->process, track);
        json_begin_object(json_field(json, "args"));
        json_string(json_field(json, "name"), track->name);
        end_event(printer);
    }
}

static void print_arguments(struct printer *printer, const struct event *event)
{
    struct json *json = &printer->json;
    msgpack_object_map pairs = value_pairs(&event->op->attributes);
    struct span packed = event->values;

    if (event->has_correlation_id)
        json_unsigned(json_field(json, "correlation_id"), event->correlation_id);
    for (uint32_t i = 0; i < pairs.size; i++) {
        struct span name = value_text(&pairs.ptr[i].key);

        if (!span_is(name, "cat") && !span_is(name, "ph")) {
            json_key(json, &pairs.ptr[i].key);
            json_value(json, &pairs.ptr[i].val);
        }
    }
    for (uint32_t i = 0; i < MIN(event->value_count, event->op->fields.size); i++) {
        msgpack_object value = value_unpack_next(&packed, &printer->zone);

        if (i > 0 || !event->op->is_nameless) {
            json_key(json, &event->op->fields.ptr[i]);
            json_value(json, &value);
        }
    }
}

static void print_point(struct printer *printer, const struct flow_point *point, uint64_t range)
{
    struct json *json = &printer->json;
    uint64_t id = point->id + (range << FLOW_ID_BITS);
    char phase = (char)point->phase;
    char digits[sizeof "0xffffffffffffffff"];

    begin_event(printer, SPAN_OF(phase), point->name, point->track->process, point->track);
    json_text(json_field(json, "cat"), point->category);
    json_microseconds(json_field(json, "ts"),
                      printer->offset_ps + (picoseconds)point->time * printer->source->tick_ps);
    /* An id in a string is taken for hexadecimal. */
    if (id > LARGEST_EXACT && snprintf(digits, sizeof digits, "0x%" PRIx64, id) > 0)
        json_string(json_field(json, "id"), digits);
    else
        json_unsigned(json_field(json, "id"), id);
    if (point->phase == FLOW_END && !point->binds_next)
        json_string(json_field(json, "bp"), "e");
    json_end_line(json);
}

/* An arrow leaves a host's call, and reaches whatever on a device has its correlation id. */
static void print_launch_point(struct printer *printer, const struct event *event)
{
    size_t process = event->track->process->id;
    bool is_on_device =
        device_kind_is_accelerator(printer->detection.processes.items[process].kind);
    struct flow_point point = {.track = event->track,
                               .time = event->start,
                               .id = event->correlation_id,
                               .phase = is_on_device ? FLOW_END : FLOW_START,
                               .category = span_from(LAUNCH_FLOW),
                               .name = span_from(LAUNCH_FLOW)};

    if (printer->detection.tracks.items[event->track->id].role != ROLE_DERIVED)
        print_point(printer, &point, printer->launch_ranges.items[process]);
}

/* A point follows its slice. If a filter took that away, a viewer would have nothing to bind. */
static bool has_slice(const struct printer *printer, const struct flow_point *point)
{
    const struct event *latest = &printer->latest;

    return !printer->source->is_filtered ||
           (latest->track == point->track && latest->start <= point->time &&
            point->time <= latest->start + latest->duration);
}

static void print_event(struct printer *printer, const struct event *event)
{
    struct json *json = &printer->json;
    struct span phase = value_text(value_get(&event->op->attributes, "ph"));
    struct span category = value_text(value_get(&event->op->attributes, "cat"));
    picoseconds tick_ps = printer->source->tick_ps;

    begin_event(printer, phase.size ? phase : span_from("X"), event_name(event),
                event->track->process, event->track);
    if (category.size)
        json_text(json_field(json, "cat"), category);
    json_microseconds(json_field(json, "ts"), printer->offset_ps + event->start * tick_ps);
    if (!phase.size)
        json_microseconds(json_field(json, "dur"), event->duration * tick_ps);
    json_begin_object(json_field(json, "args"));
    print_arguments(printer, event);
    end_event(printer);
    if (event->has_correlation_id && !phase.size)
        print_launch_point(printer, event);
    printer->latest = *event;
}

/* Table critical_path, as a process of its own with one track. */

static void begin_path_event(struct printer *printer, const char *phase, struct span name)
{
    struct json *json = &printer->json;

    begin_event(printer, span_from(phase), name, NULL, NULL);
    json_unsigned(json_field(json, "tid"), 1);
}

static void name_path(struct printer *printer, const char *what, const char *name)
{
    begin_path_event(printer, "M", span_from(what));
    json_begin_object(json_field(&printer->json, "args"));
    json_string(json_field(&printer->json, "name"), name);
    end_event(printer);
}

static void print_segment(struct printer *printer, const struct report_table *table,
                          msgpack_object_array cells)
{
    static const char *const details[] = {"cause", "rank", "track", "step"};
    struct json *json = &printer->json;
    size_t name = report_find_column(table, span_from("name"));
    size_t start = report_find_column(table, span_from("start_us"));
    size_t length = report_find_column(table, span_from("time_us"));

    if (MAX(name, MAX(start, length)) >= cells.size)
        return;

    double start_us = cell_number(&cells.ptr[start]);
    double end_us = start_us + cell_number(&cells.ptr[length]);

    if (!(fabs(start_us) + fabs(end_us) < (double)INT64_MAX / 2000))
        return;

    /* In whole nanoseconds, so that a viewer never takes one to overlap the next. */
    picoseconds start_ps = MAX((picoseconds)llround(start_us * 1000) * 1000, printer->path_end_ps);

    printer->path_end_ps = MAX((picoseconds)llround(end_us * 1000) * 1000, start_ps);
    begin_path_event(printer, "X", value_text(&cells.ptr[name]));
    json_string(json_field(json, "cat"), PATH_CATEGORY);
    json_microseconds(json_field(json, "ts"), start_ps);
    json_microseconds(json_field(json, "dur"), printer->path_end_ps - start_ps);
    json_begin_object(json_field(json, "args"));
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        size_t place = report_find_column(table, span_from(details[i]));

        if (place < cells.size)
            json_value(json_field(json, details[i]), &cells.ptr[place]);
    }
    end_event(printer);
}

static void print_path(struct printer *printer, const struct report_table *table,
                       const struct record *record)
{
    if (record->type == RECORD_TABLE) {
        printer->path_end_ps = -((picoseconds)1 << 100);
        name_path(printer, "process_name", "Critical path");
        name_path(printer, "thread_name", "what holds the step up");
    } else if (record->type == RECORD_ROW) {
        print_segment(printer, table, value_items(record_get(record, "cells")));
    }
}

static void print_header(struct printer *printer, const struct profile *profile)
{
    struct json *json = &printer->json;
    const char *host = NULL;

    printer->base_ns = profile_first_origin_ns(profile);
    for (size_t i = 0; i < profile->sources.count; i++) {
        const struct source *source = profile->sources.items[i];

        printer->has_many_hosts |= host && source->host && source->host != host;
        host = source->host ? source->host : host;
    }
    json_begin_object(json);
    json_string(json_field(json, "displayTimeUnit"), "ns");
    json_string(json_field(json, "host_name"), printer->has_many_hosts ? NULL : host);
    if (printer->base_ns)
        json_unsigned(json_field(json, "baseTimeNanoseconds"), printer->base_ns);
    /* The list is written by hand, to have an event on each line. */
    yajl_gen_reset(json->generator, NULL);
    buffer_append_string(printer->out, ",\"traceEvents\":[\n");
}

static bool write_report(struct report *report, struct error *error)
{
    struct printer printer = {&report->output.buffer};
    const struct report_table *path = map_find(&report->tables, span_from(PATH_CATEGORY));
    uint64_t untimed_count = 0;
    struct flow_point point;

    if (!report_open_output(report, error))
        return false;
    printer.json = json_open(printer.out, report->output.is_terminal);
    print_header(&printer, &report->reader.profile);
    stream_reader_rewind(&report->reader);
    for (struct record record; report_next(report, &record);) {
        bool is_event = record.type == RECORD_EVENT;

        untimed_count += is_event && !record.event.has_start;
        if (record.type == RECORD_HEADER)
            print_source(&printer, record.source);
        if (is_event && record.event.has_start)
            print_event(&printer, &record.event);
        if (flow_read(&record, &point) && has_slice(&printer, &point))
            print_point(&printer, &point, printer.flow_range);
        if (path && path->row_count && !is_event && span_is(record_table(&record), path->name))
            print_path(&printer, path, &record);
        output_flush_if_full(&report->output);
    }
    if (untimed_count)
        message_print(report->command->program->name,
                      "warning: events left out for having no start: %" PRIu64, untimed_count);
    buffer_append_string(printer.out, "]}\n");
    return true;
}

static bool start(struct report *report, struct error *error)
{
    report->needs_all_records = true;
    return (!report_picks_one(&report->options) && report->options.top == UINT64_MAX) ||
           FAIL_USAGE(error, "a trace has events, not tables; choose among them with event-filter");
}

const struct renderer trace_renderer = {.start = start, .write = write_report};
