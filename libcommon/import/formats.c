#include "import/formats.h"

#include "base/text.h"
#include "stream/value.h"

/* Passes on the whole records that are unread, and keeps the last of them. */
static bool copy_records(struct import *import, struct buffer *last, struct error *error)
{
    struct input *input = import->input;
    struct span rest = input->unread;
    struct span record = {0};
    size_t size = 0;
    enum scan scan;

    while ((scan = value_measure(rest, &size)) == SCAN_DONE) {
        record = (struct span){rest.data, size};
        rest = span_after(rest, size);
    }
    if (record.size) {
        last->size = 0;
        buffer_append_span(last, record);
    }
    buffer_append(stream_buffer(import->writer), input->unread.data,
                  input->unread.size - rest.size);
    input->unread = rest;
    if (scan != SCAN_SHORT)
        return FAIL(error, "%s (byte %" PRIu64 "); write the stream again",
                    "a record is not MessagePack, or passes a limit", input_offset(input));
    stream_commit(import->writer);
    return true;
}

/* A failure is left for the next program to pass on. */
static bool check_ending(const struct input *input, struct span last, struct error *error)
{
    msgpack_zone *zone = must_have(msgpack_zone_new(4 * KIB));
    msgpack_object record = last.size ? value_unpack(&last, zone) : (msgpack_object){0};
    struct span type = value_text(value_get(&record, "type"));
    bool has_ended = span_is(type, "failure") ||
                     (span_is(type, "end") && !value_is_true(value_get(&record, "more")));

    msgpack_zone_free(zone);
    if (!has_ended || input->unread.size || input->gzip_cut)
        return FAIL(error, "the stream is cut short (byte %" PRIu64 "); write it again",
                    input->filled);
    return true;
}

/* A stream has segments of its own, so it goes between two empty ones, which would hide a cut. */
static bool copy_stream(struct import *import, struct error *error)
{
    struct buffer last SCOPED(buffer_free) = {0};
    enum next next = NEXT_ITEM;

    stream_write_end(import->writer, &import->counts, true);
    while (next == NEXT_ITEM)
        next = copy_records(import, &last, error) ? input_fill(import->input, error) : NEXT_ERROR;
    if (next == NEXT_ERROR || !check_ending(import->input, buffer_span(&last), error))
        return false;
    stream_write_header(import->writer, NULL, NULL);
    return true;
}

/* The formats. */

bool trace_recognise(struct span head)
{
    head.size = MIN(head.size, HEAD_SIZE);
    return span_contains(head, "\"traceEvents\"") ||
           (span_starts_with(span_trim(head), "[") && span_contains(head, "\"ph\"") &&
            span_contains(head, "\"pid\""));
}

/*
 * A file is told by its signature, or else by its text. Failing both, its suffix and then its
 * syntax choose the importer that says best what is wrong. Of rows that fit alike, the first
 * counts.
 */
static const struct kind {
    const struct importer *importer;
    enum format signature;
    bool (*recognise)(struct span head);
    const char *suffix;
    enum format syntax;
} kinds[] = {
    {&(const struct importer){.read = copy_stream}, FORMAT_STREAM},
    {&xplane_importer, FORMAT_XPLANE, .suffix = XPLANE_SUFFIX},
    {&dump_importer, FORMAT_HLO_PROTO},
    {&dump_importer, FORMAT_HLO_TEXT},
    {&nsys_importer, FORMAT_SQLITE},
    {&nsys_importer, FORMAT_NSYS_REPORT, .suffix = NSYS_REPORT_SUFFIX},
    {&snapshot_importer, FORMAT_PICKLE},
    {&snapshot_importer, FORMAT_PPROF},
    {&rocprof_importer, .recognise = rocprof_recognise},
    {&trace_importer, .recognise = trace_recognise, .syntax = FORMAT_JSON},
    {&counters_importer, .recognise = counters_recognise},
    {&telemetry_importer, .recognise = telemetry_recognise, ".jsonl", FORMAT_TEXT},
    {&oom_importer, .recognise = oom_recognise},
};

/* Only a file can be read twice. */
static bool has_failures(const struct input *input)
{
    return input->owns_fd && !input_is_live(input) && oom_is_in_file(input->name);
}

bool importer_find(struct input *input, const struct importer **importer, struct error *error)
{
    *importer = NULL;
    for (const struct kind *kind = kinds; !*importer && kind < kinds + COUNT_OF(kinds); kind++) {
        if (!input_peek(input, kind->recognise ? HEAD_SIZE : SNIFF_SIZE, error))
            return false;

        struct span head = {input->unread.data, MIN(input->unread.size, HEAD_SIZE)};

        if (kind->recognise ? kind->recognise(head) : kind->signature == sniff_format(input))
            *importer = kind->importer;
    }
    if (!*importer && input->unread.size >= HEAD_SIZE && has_failures(input))
        *importer = &oom_importer;
    return true;
}

static const struct importer *guess_importer(const struct import *import)
{
    const struct importer *guess = NULL;

    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (kind->suffix && path_has_suffix(span_from(import->path), kind->suffix))
            return kind->importer;
        if (import->format && kind->syntax == import->format)
            guess = kind->importer;
    }
    return guess;
}

/* A job may print its readings of memory, and then run out of it. */
static bool read_failures_too(struct import *import, struct error *error)
{
    stream_write_end(import->writer, &import->counts, true);
    stream_write_header(import->writer, NULL, NULL);
    import->counts = (struct stream_counts){0};
    input_close(import->input);
    return input_open(import->input, import->path, error) && oom_importer.read(import, error);
}

static bool read_file(struct import *import, struct error *error)
{
    const struct importer *importer;

    if (!importer_find(import->input, &importer, error))
        return false;
    if (!importer && !(importer = guess_importer(import)))
        return sniff_reject(import->format, "anything that profpipe reads", error);
    if (!importer->read(import, error))
        return false;
    return importer != &telemetry_importer || import->format != FORMAT_TEXT ||
           !has_failures(import->input) || read_failures_too(import, error);
}

const struct importer any_importer = {
    .start = telemetry_start,
    .search = search_all,
    .none_found =
        "it holds no profile, trace, dump, snapshot, memory log or counters; name the directory "
        "that the profiler wrote, or the file",
    .read = read_file,
};
