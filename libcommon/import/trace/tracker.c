#include "import/trace/tracker.h"

#include "base/limits.h"
#include "base/text.h"
#include "stream/attributes.h"
#include "stream/json_input.h"
#include "stream/record.h"

/* A trace whose first time is later than this, about three hours, counts from that time. */
#define NEAR_PS ((picoseconds)10000000000 * PS_PER_US)

#define CROWDED_OP_BYTES (8 * MIB)
#define DEEPEST_OPEN_EVENTS 10000

/* Where XLA's exporter stops, without a word. */
#define EXPORTERS_CAP 1000000

struct trace_track {
    size_t id;
    struct trace_process *process;
    VECTOR(struct trace_event) open; /* begun, and not ended */
};

void trace_event_clear(struct trace_event *event)
{
    for (size_t i = 0; i < TRACE_FIELD_COUNT; i++)
        event->texts[i].size = 0;
    event->constants.size = event->field_names.size = event->values.size = 0;
    event->constant_count = event->value_count = 0;
    event->has_correlation_id = event->has_hlo_op = event->has_hlo_category = false;
}

void trace_event_free(struct trace_event *event)
{
    for (size_t i = 0; i < TRACE_FIELD_COUNT; i++)
        buffer_free(&event->texts[i]);
    buffer_free(&event->constants);
    buffer_free(&event->field_names);
    buffer_free(&event->values);
}

static struct span text_of(const struct trace_event *event, enum trace_field field)
{
    return event->texts[field].size ? buffer_span(&event->texts[field]) : span_from("");
}

static struct draft open_definition(struct tracker *tracker, const char *type, size_t id)
{
    struct draft draft = draft_open(stream_buffer(tracker->import->writer), type);

    pack_unsigned(draft_field(&draft, "id"), id);
    return draft;
}

/* A pid or a tid is the same whether it is written as a number or as a string. */
static void pack_id(struct buffer *out, struct span text)
{
    if (!json_pack_integer(out, text))
        pack_text(out, text);
}

static bool check_count(const struct map *map, const char *what, struct error *error)
{
    return map->values.count <= LIMIT_DEFINITIONS ||
           FAIL(error, "it passes the limit of %zu %s", LIMIT_DEFINITIONS, what);
}

static struct trace_process *find_process(struct tracker *tracker, struct span pid)
{
    bool fresh = false;
    struct trace_process *process = map_insert(&tracker->processes, pid, sizeof *process, &fresh);

    if (process && fresh) {
        process->id = tracker->processes.values.count - 1;

        struct draft draft = open_definition(tracker, "process", process->id);

        pack_id(draft_field(&draft, "pid"), pid);
    }
    return process;
}

static struct trace_track *find_track(struct tracker *tracker, const struct trace_event *event)
{
    struct span tid = text_of(event, TRACE_TID);
    struct trace_process *process = find_process(tracker, text_of(event, TRACE_PID));
    bool fresh = false;
    int64_t number;

    if (!process)
        return NULL;
    tracker->key.size = 0;
    buffer_append(&tracker->key, &process->id, sizeof process->id);
    buffer_append_span(&tracker->key, tid);

    struct trace_track *track =
        map_insert(&tracker->tracks, buffer_span(&tracker->key), sizeof *track, &fresh);

    if (track && fresh) {
        *track = (struct trace_track){tracker->tracks.values.count - 1, process};

        struct draft draft = open_definition(tracker, "track", track->id);

        pack_unsigned(draft_field(&draft, "process"), process->id);
        pack_id(draft_field(&draft, "tid"), tid);
        /* Kineto once named a stream by its tid alone. */
        if (!text_to_signed(tid, &number))
            pack_text(draft_field(&draft, "name"), tid);
    }
    return tracker->key.failed ? NULL : track;
}

/* Metadata. Its arguments are all among the constants. */

static const struct {
    const char *event;
    const char *argument;
    const char *field;
} process_fields[] = {
    {"process_name", "name", "name"},     {"process_labels", "labels", "label"},
    {"process_name", "rank", "rank"},     {"process_name", "kind", "kind"},
    {"process_name", "reason", "reason"},
};

static bool amend(struct tracker *tracker, const struct trace_event *event,
                  const msgpack_object *arguments, struct error *error)
{
    struct span name = text_of(event, TRACE_NAME);

    if (span_is(name, "thread_name")) {
        const struct trace_track *track = find_track(tracker, event);

        if (!track)
            return FAIL_MEMORY(error);

        struct draft draft = open_definition(tracker, "track", track->id);

        pack_text(draft_field(&draft, "name"), span_trim(value_text(value_get(arguments, "name"))));
    }
    for (size_t i = 0; i < COUNT_OF(process_fields); i++) {
        const msgpack_object *value = value_get(arguments, process_fields[i].argument);

        if (!value || !span_is(name, process_fields[i].event))
            continue;

        struct trace_process *process = find_process(tracker, text_of(event, TRACE_PID));

        if (!process)
            return FAIL_MEMORY(error);

        struct draft draft = open_definition(tracker, "process", process->id);

        process->is_gpu |= span_starts_with(value_text(value), "GPU ");
        pack_value(draft_field(&draft, process_fields[i].field), value);
    }
    return true;
}

/* Joins an event's two kinds of argument into one map. */
static bool add_metadata(struct tracker *tracker, const struct trace_event *event,
                         struct error *error)
{
    size_t count = event->constant_count + event->value_count;
    struct span constants = buffer_span(&event->constants);
    struct span names = buffer_span(&event->field_names);
    struct span values = buffer_span(&event->values);

    tracker->metadata_count++;
    if (!tracker->zone)
        tracker->zone = msgpack_zone_new(4 * KIB);
    if (tracker->zone)
        msgpack_zone_clear(tracker->zone);

    msgpack_object_kv *pairs =
        tracker->zone ? msgpack_zone_malloc(tracker->zone, (count + 1) * sizeof *pairs) : NULL;

    if (!pairs)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        bool is_constant = i < event->constant_count;

        if (!value_unpack(is_constant ? &constants : &names, tracker->zone, &pairs[i].key, error) ||
            !value_unpack(is_constant ? &constants : &values, tracker->zone, &pairs[i].val, error))
            return false;
    }
    return amend(tracker, event,
                 &(msgpack_object){.type = MSGPACK_OBJECT_MAP, .via.map = {(uint32_t)count, pairs}},
                 error);
}

/* Events. */

static void add_constant(struct tracker *tracker, struct trace_event *event, const char *name,
                         struct span text)
{
    event->constant_count++;
    pack_string(&event->constants, name);
    tracker->unclean_strings += !pack_text(&event->constants, text);
}

static bool is_device_category(struct span category)
{
    return op_kind_of_category(category) & OP_GPU_WORK;
}

/* The fields of an op's record, packed, which are also its key. */
static void pack_op(struct tracker *tracker, struct trace_event *event, bool is_nameless)
{
    struct buffer *key = &tracker->key;

    key->size = 0;
    pack_string(key, "name");
    tracker->unclean_strings +=
        !pack_text(key, is_nameless ? (struct span){0} : text_of(event, TRACE_NAME));
    pack_string(key, "attributes");
    pack_map(key, event->constant_count);
    buffer_append_span(key, buffer_span(&event->constants));
    pack_string(key, "fields");
    pack_array(key, event->value_count + is_nameless);
    if (is_nameless)
        pack_string(key, "name");
    buffer_append_span(key, buffer_span(&event->field_names));
}

static const size_t *find_op(struct tracker *tracker, struct trace_event *event, bool *is_nameless)
{
    struct buffer *out = stream_buffer(tracker->import->writer);
    bool fresh = false;

    pack_op(tracker, event, false);
    *is_nameless = tracker->is_crowded && !event->has_hlo_op &&
                   !is_device_category(text_of(event, TRACE_CATEGORY)) &&
                   event->constant_count <= 1 &&
                   !map_find(&tracker->ops, buffer_span(&tracker->key));
    if (*is_nameless)
        pack_op(tracker, event, true);

    size_t *id = map_insert(&tracker->ops, buffer_span(&tracker->key), sizeof *id, &fresh);

    if (id && fresh) {
        *id = tracker->ops.values.count - 1;
        tracker->op_bytes += tracker->key.size;
        tracker->is_crowded = *id >= CROWDED_OP_COUNT || tracker->op_bytes > CROWDED_OP_BYTES;
        pack_map(out, 5);
        pack_string(out, "type");
        pack_string(out, "op");
        pack_string(out, "id");
        pack_unsigned(out, *id);
        buffer_append_span(out, buffer_span(&tracker->key));
    }
    return tracker->key.failed ? NULL : id;
}

static bool write_event(struct tracker *tracker, struct trace_track *track,
                        struct trace_event *event, picoseconds start_ps, picoseconds duration_ps,
                        struct error *error)
{
    struct buffer *out = stream_buffer(tracker->import->writer);
    struct span category = text_of(event, TRACE_CATEGORY);
    bool is_nameless = false;

    if (!tracker->has_origin)
        tracker->origin_ps = start_ps > NEAR_PS ? start_ps - start_ps % PS_PER_US : 0;
    /* A profiler that failed to time an event gives it 0, which says nothing of the others. */
    tracker->has_origin |= start_ps != 0;
    start_ps -= tracker->origin_ps;
    if (duration_ps < 0 || duration_ps > INT64_MAX || start_ps < INT64_MIN ||
        start_ps + duration_ps > INT64_MAX) {
        tracker->import->counts.skipped++;
        return true;
    }
    if (category.size)
        add_constant(tracker, event, "cat", category);
    if (event->has_hlo_category && !event->has_hlo_op)
        add_constant(tracker, event, "hlo_op", text_of(event, TRACE_NAME));
    track->process->is_gpu |= is_device_category(category);

    const size_t *op = find_op(tracker, event, &is_nameless);
    size_t value_count = event->value_count + is_nameless;

    if (!op || event->constants.failed || event->values.failed || event->field_names.failed)
        return FAIL_MEMORY(error);
    tracker->import->counts.events++;
    event_pack(out, &(struct event){.track_id = track->id,
                                    .op_id = *op,
                                    .start = (int64_t)start_ps,
                                    .has_start = true,
                                    .duration = (int64_t)duration_ps,
                                    .correlation_id = event->correlation_id,
                                    .has_correlation_id = event->has_correlation_id,
                                    .value_count = (uint32_t)value_count});
    if (is_nameless)
        pack_text(out, text_of(event, TRACE_NAME));
    buffer_append_span(out, buffer_span(&event->values));
    return check_count(&tracker->ops, "distinct ops", error);
}

static bool begin(struct trace_track *track, struct trace_event *event, struct error *error)
{
    if (track->open.count == DEEPEST_OPEN_EVENTS)
        return FAIL(error, "B events are nested past the limit of %d", DEEPEST_OPEN_EVENTS);
    if (!VECTOR_PUSH(&track->open, *event))
        return FAIL_MEMORY(error);
    *event = (struct trace_event){0};
    return true;
}

static bool end(struct tracker *tracker, struct trace_track *track, const struct trace_event *last,
                picoseconds end_ps, struct error *error)
{
    picoseconds start_ps = 0;

    if (!track->open.count) {
        tracker->unmatched_count++;
        return true;
    }

    struct trace_event *first = &track->open.items[--track->open.count];

    buffer_append_span(&first->constants, buffer_span(&last->constants));
    buffer_append_span(&first->field_names, buffer_span(&last->field_names));
    buffer_append_span(&first->values, buffer_span(&last->values));
    first->constant_count += last->constant_count;
    first->value_count += last->value_count;

    bool ok = (text_to_picoseconds(text_of(first, TRACE_START), &start_ps) || FAIL_MEMORY(error)) &&
              write_event(tracker, track, first, start_ps, end_ps - start_ps, error);

    trace_event_free(first);
    return ok;
}

static bool add_timed(struct tracker *tracker, struct trace_event *event, struct error *error)
{
    struct span phase = text_of(event, TRACE_PHASE);
    bool is_complete = span_is(phase, "X");
    picoseconds start_ps = 0;
    picoseconds duration_ps = 0;

    if (!phase.size || !text_to_picoseconds(text_of(event, TRACE_START), &start_ps) ||
        (is_complete && event->texts[TRACE_DURATION].size &&
         !text_to_picoseconds(text_of(event, TRACE_DURATION), &duration_ps))) {
        tracker->import->counts.skipped++;
        return true;
    }

    struct trace_track *track = find_track(tracker, event);

    if (!track)
        return FAIL_MEMORY(error);
    if (span_is(phase, "B"))
        return begin(track, event, error);
    if (span_is(phase, "E"))
        return end(tracker, track, event, start_ps, error);
    if (!is_complete)
        add_constant(tracker, event, "ph", phase);
    return write_event(tracker, track, event, start_ps, duration_ps, error);
}

bool tracker_add(struct tracker *tracker, struct trace_event *event, struct error *error)
{
    struct span phase = text_of(event, TRACE_PHASE);

    /* XLA ends its list with an empty object. */
    if (!phase.size && !event->texts[TRACE_START].size)
        return true;
    if (phase.size == 1 && strchr("stf", phase.data[0])) {
        tracker->flow_count++;
        return true;
    }
    return (span_is(phase, "M") ? add_metadata(tracker, event, error)
                                : add_timed(tracker, event, error)) &&
           check_count(&tracker->tracks, "threads", error) &&
           check_count(&tracker->processes, "processes", error) &&
           stream_commit(tracker->import->writer, error);
}

bool tracker_finish(struct tracker *tracker, const msgpack_object *header, struct error *error)
{
    struct import *import = tracker->import;
    uint64_t count = import->counts.events + import->counts.skipped;

    import_note_count(import, import->counts.skipped,
                      "events skipped for a negative duration, or a missing or impossible time");
    for (size_t i = 0; i < tracker->tracks.values.count; i++)
        tracker->unmatched_count +=
            ((struct trace_track *)tracker->tracks.values.items[i])->open.count;
    import->counts.skipped += tracker->unmatched_count;
    import_note_count(import, tracker->unmatched_count,
                      "B or E events skipped for want of a match");
    import_note_count(import, tracker->unclean_strings, UNCLEAN_STRINGS_REMARK);
    if (tracker->flow_count)
        stream_note(import->writer, NOTE_DETAIL, NULL,
                    "%s: flow arrows left out, since correlation ids link the kernels: %" PRIu64,
                    import->input->name, tracker->flow_count);
    if (count <= EXPORTERS_CAP && count + tracker->metadata_count + 1 >= EXPORTERS_CAP) {
        import->counts.incomplete = true;
        stream_note(import->writer, NOTE_WARNING, NULL,
                    "%s: it has a million events, the cap at which XLA's exporter stops, so it is "
                    "probably cut; read the .xplane.pb beside it",
                    import->input->name);
    }
    return trace_write_header(tracker, header, error);
}

void tracker_free(struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->tracks.values.count; i++) {
        struct trace_track *track = tracker->tracks.values.items[i];

        while (track->open.count)
            trace_event_free(&track->open.items[--track->open.count]);
        VECTOR_FREE(&track->open);
    }
    map_free(&tracker->processes);
    map_free(&tracker->tracks);
    map_free(&tracker->ops);
    buffer_free(&tracker->key);
    if (tracker->zone)
        msgpack_zone_free(tracker->zone);
}
