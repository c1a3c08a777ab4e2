#include "import/any.h"

#include "base/sniff.h"
#include "base/text.h"
#include "import/counters/counters.h"
#include "import/dump/dump.h"
#include "import/telemetry/telemetry.h"
#include "import/trace/trace.h"
#include "import/xplane/xplane.h"
#include "stream/logdir.h"
#include "stream/value.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* A program's output, or the properties of its devices, may come before what tells. */
#define HEAD_SIZE (256 * KIB)

enum kind {
    KIND_UNKNOWN,
    KIND_STREAM,
    KIND_XPLANE,
    KIND_TRACE,
    KIND_DUMP,
    KIND_LOG,
    KIND_COUNTERS,
};

static bool find_kind_of_text(struct span head, enum kind *kind, struct error *error)
{
    bool is_trace = span_contains(head, "\"traceEvents\"") || span_contains(head, "\"ph\"");
    bool is_counters = false;
    bool is_log = false;

    if (!is_trace && (!counters_recognise(head, &is_counters, error) ||
                      (!is_counters && !telemetry_recognise(head, &is_log, error))))
        return false;
    *kind = is_trace ? KIND_TRACE : is_counters ? KIND_COUNTERS : is_log ? KIND_LOG : KIND_UNKNOWN;
    return true;
}

static bool find_kind(struct input *input, enum kind *kind, struct error *error)
{
    if (!input_peek(input, SNIFF_SIZE, error))
        return false;
    switch (sniff_format(input->unread)) {
    case FORMAT_STREAM:
        *kind = KIND_STREAM;
        return true;
    case FORMAT_XPLANE:
        *kind = KIND_XPLANE;
        return true;
    case FORMAT_HLO_PROTO:
    case FORMAT_HLO_TEXT:
        *kind = KIND_DUMP;
        return true;
    default:
        break;
    }
    if (!input_as_text(input, error) || !input_peek(input, HEAD_SIZE, error))
        return false;
    return find_kind_of_text((struct span){input->unread.data, MIN(input->unread.size, HEAD_SIZE)},
                             kind, error);
}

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
    return buffer_check(last, error) && stream_commit(import->writer, error);
}

/* A failure is left for the next program to pass on. */
static bool check_ending(const struct input *input, struct span last, struct error *error)
{
    msgpack_zone *zone = msgpack_zone_new(4 * KIB);
    msgpack_object record = {0};
    bool ok =
        (zone || FAIL_MEMORY(error)) && (!last.size || value_unpack(&last, zone, &record, error));
    struct span type = value_text(value_get(&record, "type"));
    bool has_ended = span_is(type, "failure") ||
                     (span_is(type, "end") && !value_is_true(value_get(&record, "more")));

    if (zone)
        msgpack_zone_free(zone);
    if (ok && (!has_ended || input->unread.size || input->gzip_cut))
        return FAIL(error, "the stream is cut short (byte %" PRIu64 "); write it again",
                    input->filled);
    return ok;
}

/* A stream has segments of its own, so it goes between two empty ones, which would hide a cut. */
static bool copy_stream(struct import *import, struct error *error)
{
    struct buffer last = {0};
    enum next next = NEXT_ITEM;

    stream_write_end(import->writer, &import->counts, true);
    while (next == NEXT_ITEM)
        next = copy_records(import, &last, error) ? input_fill(import->input, error) : NEXT_ERROR;

    bool ok = next == NEXT_END && check_ending(import->input, buffer_span(&last), error);

    if (ok)
        stream_write_header(import->writer, NULL, NULL);
    buffer_free(&last);
    return ok;
}

/* Where the contents do not tell, the importer that the name suggests says best what is wrong. */
static enum kind guess_kind(const char *path, enum format format)
{
    struct span name = path_without_gz(span_from(path));

    if (span_ends_with(name, XPLANE_SUFFIX))
        return KIND_XPLANE;
    if (format == FORMAT_JSON)
        return span_ends_with(name, ".jsonl") ? KIND_LOG : KIND_TRACE;
    return format == FORMAT_TEXT ? KIND_LOG : KIND_UNKNOWN;
}

static bool read_file(struct import *import, struct error *error)
{
    static const struct xplane_settings xplane = {0};
    static const struct trace_settings trace = {0};
    static const struct telemetry_settings telemetry = {0};
    const struct {
        bool (*read)(struct import *import, struct error *error);
        const void *settings;
    } readers[] = {
        [KIND_STREAM] = {copy_stream},
        [KIND_XPLANE] = {xplane_read, &xplane},
        [KIND_TRACE] = {trace_importer.read, &trace},
        [KIND_DUMP] = {dump_importer.read},
        [KIND_LOG] = {telemetry_importer.read, &telemetry},
        [KIND_COUNTERS] = {counters_importer.read},
    };
    const void *own_settings = import->settings;
    enum kind kind;

    if (!find_kind(import->input, &kind, error))
        return false;
    if (!kind)
        kind = guess_kind(import->path, sniff_format(import->input->unread));
    if (!readers[kind].read) {
        sniff_reject(sniff_format(import->input->unread), "anything that profpipe reads", error);
        return false;
    }
    import->settings = readers[kind].settings;

    bool ok = readers[kind].read(import, error);

    import->settings = own_settings;
    return ok;
}

/* Searching. */

struct search {
    struct import *import;
    const char *directory;
    struct paths *chosen;
};

static bool is_in_reach(const struct search *search, const char *path)
{
    const struct any_settings *settings = search->import->settings;
    const char *below = path + strnlen(path, strlen(search->directory));

    return !settings->is_shallow || !strchr(below + strspn(below, "/"), '/');
}

/* "" if it would be too long to open. */
static const char *path_beside(char out[PATH_MAX], const char *path, const char *name)
{
    int parent_size = (int)path_parent(span_from(path)).size;

    return snprintf(out, PATH_MAX, "%.*s/%s", parent_size, path, name) < PATH_MAX ? out : "";
}

static bool has_line(FILE *file, struct span wanted)
{
    char line[NAME_MAX + 2];

    while (fgets(line, sizeof line, file)) {
        if (span_equal(span_without_suffix(span_from(line), "\n"), wanted))
            return true;
    }
    return false;
}

/*
 * The tables of a report are no logs, although some would pass for one. profile-report lists its
 * own; of report-csv's, the findings are the only sign.
 */
static bool is_in_report(const char *path)
{
    struct span name = path_base(span_from(path));
    char other[PATH_MAX];

    if (!span_ends_with(name, ".csv"))
        return false;

    FILE *list = fopen(path_beside(other, path, ".tables"), "re");
    bool is_table = list ? has_line(list, span_without_suffix(name, ".csv"))
                         : access(path_beside(other, path, "findings.csv"), F_OK) == 0;

    if (list)
        (void)fclose(list);
    return is_table;
}

/* A file that cannot be opened is taken for a log, so that reading it says why. */
static bool add_if_of_kind(struct paths *paths, const char *path, enum kind wanted,
                           struct error *error)
{
    struct input input;
    enum kind kind = KIND_LOG;
    bool ok = (input_open(&input, path, error) && find_kind(&input, &kind, error)) ||
              error->kind == ERROR_FAILED;

    input_close(&input);
    return ok && (kind != wanted || paths_add(paths, span_from(path), error));
}

/* Takes those found that are of the kind, or all if that is unknown. */
static bool choose(const struct search *search, const struct paths *found, enum kind kind,
                   struct error *error)
{
    bool ok = true;

    for (size_t i = 0; ok && i < found->list.count; i++) {
        const char *path = found->list.items[i];

        if (!is_in_reach(search, path))
            continue;
        ok = kind ? is_in_report(path) || add_if_of_kind(search->chosen, path, kind, error)
                  : paths_add(search->chosen, span_from(path), error);
    }
    return ok;
}

struct wanted {
    const char *suffixes[5];
    enum kind kind; /* that its contents must show; or unknown, if the name is enough */
};

/* Takes the first of these that there is any of. */
static bool search_first(const struct search *search, const struct wanted *wanted, size_t count,
                         struct error *error)
{
    size_t count_before = search->chosen->list.count;
    bool ok = true;

    for (size_t i = 0; ok && i < count && search->chosen->list.count == count_before; i++) {
        struct paths found = {0};

        ok = logdir_search(search->import, search->directory, wanted[i].suffixes, &found, error) &&
             choose(search, &found, wanted[i].kind, error);
        paths_free(&found);
    }
    return ok;
}

static bool search_dumps(const struct search *search, struct error *error)
{
    struct paths found = {0};
    bool ok = dump_importer.search(search->import, search->directory, &found, error) ||
              error->kind == ERROR_FAILED;

    ok = ok && choose(search, &found, KIND_UNKNOWN, error);
    paths_free(&found);
    return ok;
}

/* JAX writes a trace beside each profile, with the same events; a stream may be made of either. */
static bool search_all(struct import *import, const char *directory, struct paths *paths,
                       struct error *error)
{
    static const struct wanted profiles[] = {
        {{XPLANE_SUFFIX}},
        {{".trace.json", ".kineto.json"}},
        {{".json"}, KIND_TRACE},
        {{".mp"}},
    };
    static const struct wanted counters[] = {
        {{"counter_collection.csv"}},
        {{".csv"}, KIND_COUNTERS},
    };
    static const struct wanted logs = {{".jsonl", ".json", ".csv", ".tsv"}, KIND_LOG};
    struct search search = {import, directory, paths};
    size_t count_before = paths->list.count;

    return search_first(&search, profiles, COUNT_OF(profiles), error) &&
           search_dumps(&search, error) &&
           search_first(&search, counters, COUNT_OF(counters), error) &&
           search_first(&search, &logs, 1, error) &&
           (paths->list.count > count_before ||
            FAIL(error,
                 "%s: it holds no profile, trace, dump, memory log or counters; name the directory "
                 "that the profiler wrote, or the file",
                 directory));
}

const struct importer any_importer = {.search = search_all, .read = read_file};
