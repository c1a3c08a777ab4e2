/* Reading a trace; and surveying it, to tell which run it is of. */
#include "base/text.h"
#include "dialect/ops.h"
#include "import/formats.h"
#include "import/runs.h"
#include "import/trace/document.h"
#include "import/trace/tracker.h"

#define PROGRESS_EVENTS 4096

static bool salvage(struct import *import, const struct document *document, struct error *error)
{
    if (!document->is_malformed)
        return false;
    if (!import->counts.events)
        return FAIL(error, "%s; no event comes before that, so copy or export it again",
                    error->message);
    if (!import->settings->salvage)
        return FAIL(error, "%s; copy it again, or keep the events before that with --salvage",
                    error->message);
    import->counts.incomplete = true;
    IMPORT_NOTE(import, NOTE_WARNING,
                "%s; salvaged %" PRIu64 " event%s, and lost whatever came after", error->message,
                import->counts.events, plural(import->counts.events));
    return true;
}

static bool read_events(struct tracker *tracker, struct document *document, struct error *error)
{
    struct import *import = tracker->import;
    enum next next;

    for (size_t count = 1; (next = document_next(document, error)) == NEXT_ITEM; count++) {
        if (!tracker_add(tracker, &document->event, error))
            return false;
        if (count % PROGRESS_EVENTS == 0)
            stream_show_progress(import->writer, import->input->name, import->input->filled, 0);
    }
    if (next == NEXT_END && !document->has_event && document->broken_count)
        return FAIL(error, "no event of its list is a JSON object; copy or export it again");
    return next == NEXT_END || salvage(import, document, error);
}

static void note_syntax(struct import *import, const struct document *document)
{
    import->counts.skipped += document->broken_count;
    if (document->broken_count)
        IMPORT_NOTE(import, NOTE_WARNING,
                    "it is not valid JSON in %" PRIu64 " place%s: mended %" PRIu64
                    ", and skipped %" PRIu64 " event%s beyond mending; copy it again",
                    document->mended_count + document->broken_count,
                    plural(document->mended_count + document->broken_count), document->mended_count,
                    document->broken_count, plural(document->broken_count));
    else
        import_note_count(import, document->mended_count,
                          "events or values that are not valid JSON, and were mended");
}

static bool read_whole(struct import *import, bool is_capture, struct error *error)
{
    struct tracker tracker SCOPED(tracker_free) = {.import = import, .is_capture = is_capture};
    struct document document SCOPED(document_free) = {import->input};

    if (import->format != FORMAT_JSON)
        return sniff_reject(import->format, "a Chrome trace", error);

    struct draft source = import_open_source(import, "trace", 1);

    pack_boolean(draft_field(&source, "whole_cpu_ops"), true);
    if (is_capture)
        pack_boolean(draft_field(&source, "filtered"), true);
    if (!read_events(&tracker, &document, error))
        return false;

    msgpack_object header = document_header(&document);

    tracker.unclean_strings += document.scanner.unclean_strings;
    tracker_finish(&tracker, &header);
    note_syntax(import, &document);
    return true;
}

static bool read_trace(struct import *import, struct error *error)
{
    return read_whole(import, false, error);
}

static bool read_capture(struct import *import, struct error *error)
{
    return read_whole(import, true, error);
}

const struct importer capture_importer = {
    .search = search_traces,
    .none_found = "no *.json below it is a trace; name the trace of the capture",
    .read = read_capture,
};

const struct importer trace_importer = {
    .search = search_traces,
    .none_found = "no *.json below it is a trace; name the trace",
    .read = read_trace,
};

static void keep_name(char kept[SURVEY_NAME_SIZE], struct span name)
{
    (void)snprintf(kept, SURVEY_NAME_SIZE, "%.*s", SPAN_PRINTF(name));
}

static void survey_event(struct survey *survey, const struct trace_event *event)
{
    struct span pid = event->texts[TRACE_PID];
    struct span name = event->texts[TRACE_NAME];
    picoseconds start_ps = 0;
    picoseconds duration_ps = 0;
    uint64_t step;

    if (!span_is(event->texts[TRACE_PHASE], "X") ||
        !text_to_picoseconds(event->texts[TRACE_START], &start_ps) ||
        !text_to_picoseconds(event->texts[TRACE_DURATION], &duration_ps) ||
        (start_ps <= 0 && survey->has_times))
        return;
    survey->start_ps = survey->has_times ? MIN(survey->start_ps, start_ps) : start_ps;
    survey->end_ps = MAX(survey->end_ps, start_ps + duration_ps);
    survey->has_times = true;
    survey->events++;
    if (!category_is_pytorchs_host(event->texts[TRACE_CATEGORY]))
        return;
    if (!*survey->pid)
        keep_name(survey->pid, pid);
    survey->has_other_pids |= pid.size < SURVEY_NAME_SIZE && !span_is(pid, survey->pid);
    if (span_starts_with(name, STEP_PREFIX) &&
        text_to_unsigned(span_without_prefix(name, STEP_PREFIX), &step)) {
        survey->first_step = survey->has_steps ? MIN(survey->first_step, step) : step;
        survey->last_step = MAX(survey->last_step, step);
        survey->has_steps = true;
    }
}

bool survey_trace(struct survey *survey, bool is_whole, struct error *error)
{
    struct input input SCOPED(input_close) = {0};
    struct document document SCOPED(document_free) = {&input};
    enum next next =
        input_open(&input, survey->path, error) ? document_next(&document, error) : NEXT_ERROR;

    for (; is_whole && next == NEXT_ITEM; next = document_next(&document, error))
        survey_event(survey, &document.event);
    if (next == NEXT_ERROR && error->kind != ERROR_FAILED)
        return false;

    msgpack_object header = document_header(&document);
    uint64_t base_ns = 0;

    survey->has_rank = trace_rank(&header, &survey->rank);
    value_to_id(value_get(value_get(&header, "distributedInfo"), "world_size"),
                &survey->world_size);
    value_to_id(value_get(&header, "baseTimeNanoseconds"), &base_ns);
    survey->base_ps = (picoseconds)base_ns * 1000;
    keep_name(survey->host, value_text(value_get(&header, "host_name")));
    return true;
}
