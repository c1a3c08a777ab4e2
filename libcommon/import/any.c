#include "import/any.h"

#include "base/sniff.h"
#include "base/text.h"
#include "import/counters/counters.h"
#include "import/dump/dump.h"
#include "import/telemetry/telemetry.h"
#include "import/trace/trace.h"
#include "import/xplane/xplane.h"
#include "stream/logdir.h"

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

static enum kind kind_of_text(struct span head)
{
    if (span_contains(head, "\"traceEvents\"") || span_contains(head, "\"ph\""))
        return KIND_TRACE;
    if (counters_recognise(head))
        return KIND_COUNTERS;
    return telemetry_recognise(head) ? KIND_LOG : KIND_UNKNOWN;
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
    *kind = kind_of_text((struct span){input->unread.data, MIN(input->unread.size, HEAD_SIZE)});
    return true;
}

/* A stream has segments of its own, so it goes between two empty ones. */
static bool copy_stream(struct import *import, struct error *error)
{
    struct input *input = import->input;
    enum next next;

    stream_write_end(import->writer, &import->counts, true);
    do {
        buffer_append_span(stream_buffer(import->writer), input->unread);
        input->unread = span_after(input->unread, input->unread.size);
        if (!stream_commit(import->writer, error))
            return false;
    } while ((next = input_fill(input, error)) == NEXT_ITEM);
    stream_write_header(import->writer, NULL, NULL);
    return next == NEXT_END;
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

static const char *path_beside(struct buffer *out, const char *path, const char *name)
{
    out->size = 0;
    buffer_append_span(out, path_parent(span_from(path)));
    buffer_printf(out, "/%s", name);
    return buffer_string(out);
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
    struct buffer other = {0};

    if (!span_ends_with(name, ".csv"))
        return false;

    FILE *list = fopen(path_beside(&other, path, ".tables"), "re");
    bool is_table = list ? has_line(list, span_without_suffix(name, ".csv"))
                         : access(path_beside(&other, path, "findings.csv"), F_OK) == 0;

    if (list)
        (void)fclose(list);
    buffer_free(&other);
    return is_table;
}

/* A file that cannot be opened is taken, so that reading it says why. */
static bool is_of_kind(const char *path, enum kind wanted)
{
    struct input input;
    struct error ignored;
    enum kind kind = wanted;

    if (!input_open(&input, path, &ignored) || !find_kind(&input, &kind, &ignored))
        kind = wanted == KIND_LOG ? wanted : KIND_UNKNOWN;
    input_close(&input);
    return kind == wanted;
}

/* Takes those found that are of the kind, or all if that is unknown; and frees the list. */
static bool choose(const struct search *search, struct paths *found, enum kind kind,
                   struct error *error)
{
    bool ok = true;

    for (size_t i = 0; ok && i < found->list.count; i++) {
        const char *path = found->list.items[i];

        if (is_in_reach(search, path) && (!kind || (!is_in_report(path) && is_of_kind(path, kind))))
            ok = paths_add(search->chosen, span_from(path), error);
    }
    paths_free(found);
    *found = (struct paths){0};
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

        ok = logdir_search(search->import, search->directory, wanted[i].suffixes, &found, error);
        ok = choose(search, &found, wanted[i].kind, error) && ok;
    }
    return ok;
}

static bool search_dumps(const struct search *search, struct error *error)
{
    struct paths found = {0};
    bool ok = dump_importer.search(search->import, search->directory, &found, error) ||
              error->kind == ERROR_FAILED;

    return choose(search, &found, KIND_UNKNOWN, error) && ok;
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
