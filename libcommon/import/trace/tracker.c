#include "import/trace/tracker.h"

#include "base/text.h"
#include "dialect/ops.h"
#include "import/json_input.h"
#include "stream/flow.h"

/* A trace whose first time is later than this, about three hours, counts from that time. */
#define NEAR_PS ((picoseconds)10000000000 * PS_PER_US)

#define CROWDED_OP_BYTES (8 * MIB)
#define REMEMBERED_OP_BYTES (2 * CROWDED_OP_BYTES)
#define DEEPEST_OPEN_EVENTS 10000

/* Where XLA's exporter stops, without a word. */
#define EXPORTERS_CAP 1000000

/* PyTorch's profiler before Kineto put the device's time for each op here, with no category. */
#define LEGACY_GPU_PID "CUDA functions"

struct trace_track {
    size_t id;
    struct trace_process *process;
    VECTOR(struct trace_event) open; /* begun, and not ended */
    bool is_legacy;
    picoseconds legacy_end_ps;
};

/* A pid or a tid is the same whether it is written as a number or as a string. */
static void pack_id(struct buffer *out, struct span text)
{
    if (!json_pack_integer(out, text))
        pack_text(out, text);
}

static bool check_count(size_t count, const char *what, struct error *error)
{
    return count <= LIMIT_DEFINITIONS ||
           FAIL(error, "it passes the limit of %zu %s", LIMIT_DEFINITIONS, what);
}

static struct trace_process *find_process(struct tracker *tracker, struct span pid)
{
    bool fresh = false;
    struct trace_process *process = map_insert(&tracker->processes, pid, sizeof *process, &fresh);

    if (fresh) {
        process->id = tracker->processes.values.count - 1;

        struct draft draft = import_define(tracker->import, "process", process->id);

        pack_id(draft_field(&draft, "pid"), pid);
    }
    return process;
}

static struct span track_key(struct tracker *tracker, const struct trace_process *process,
                             struct span tid)
{
    tracker->key.size = 0;
    buffer_append(&tracker->key, &process->id, sizeof process->id);
    buffer_append_span(&tracker->key, tid);
    return buffer_span(&tracker->key);
}

static struct trace_track *find_track(struct tracker *tracker, const struct trace_event *event)
{
    struct span pid = event->texts[TRACE_PID];
    struct span tid = event->texts[TRACE_TID];
    struct trace_track *track = tracker->track;

    if (track && span_equal(span_after(map_key(track), sizeof track->process->id), tid) &&
        span_equal(map_key(track->process), pid))
        return track;

    struct trace_process *process = find_process(tracker, pid);
    bool fresh = false;
    int64_t number;

    track = map_insert(&tracker->tracks, track_key(tracker, process, tid), sizeof *track, &fresh);
    if (fresh) {
        *track = (struct trace_track){tracker->tracks.values.count - 1, process,
                                      .is_legacy = span_is(pid, LEGACY_GPU_PID)};

        struct draft draft = import_define(tracker->import, "track", track->id);

        pack_unsigned(draft_field(&draft, "process"), process->id);
        pack_id(draft_field(&draft, "tid"), tid);
        /* Kineto once named a stream by its tid alone. */
        if (!text_to_signed(tid, &number))
            pack_text(draft_field(&draft, "name"), tid);
    }
    return tracker->track = track;
}

/* Metadata. */

static const struct {
    const char *event;
    const char *argument;
    const char *field;
} process_fields[] = {
    {"process_name", "name", "name"},     {"process_labels", "labels", "label"},
    {"process_name", "rank", "rank"},     {"process_name", "kind", "kind"},
    {"process_name", "reason", "reason"},
};

/* Its packed value; nil if there is none. */
static struct span find_argument(const struct trace_event *event, const char *name)
{
    for (size_t i = 0; i < event->arguments.count; i++) {
        if (span_is(argument_name(event, &event->arguments.items[i]), name))
            return argument_value(event, &event->arguments.items[i]);
    }
    return span_from(PACKED_NIL);
}

static void add_metadata(struct tracker *tracker, const struct trace_event *event)
{
    struct span name = event->texts[TRACE_NAME];

    tracker->metadata_count++;
    if (span_is(name, "thread_name")) {
        const struct trace_track *track = find_track(tracker, event);
        struct draft draft = import_define(tracker->import, "track", track->id);
        msgpack_object value = packed_scalar(find_argument(event, "name"));

        pack_text(draft_field(&draft, "name"), span_trim(value_text(&value)));
    }
    for (size_t i = 0; i < COUNT_OF(process_fields); i++) {
        struct span packed = find_argument(event, process_fields[i].argument);
        msgpack_object value = packed_scalar(packed);

        if (span_is(packed, PACKED_NIL) || !span_is(name, process_fields[i].event))
            continue;

        struct trace_process *process = find_process(tracker, event->texts[TRACE_PID]);
        struct draft draft = import_define(tracker->import, "process", process->id);

        process->is_gpu |= span_starts_with(value_text(&value), "GPU ");
        process->is_device |= span_contains(value_text(&value), "/device:");
        buffer_append_span(draft_field(&draft, process_fields[i].field), packed);
    }
}

/* Flows. They define no track and set no origin, so a point may have to wait for an event to. */

struct waiting_point {
    struct flow_point point;
    struct span pid;
    struct span tid;
    picoseconds time_ps;
};

/* False if it has to wait. */
static bool write_point(struct tracker *tracker, struct waiting_point *waiting)
{
    const struct trace_process *process = map_find(&tracker->processes, waiting->pid);
    const struct trace_track *track =
        process ? map_find(&tracker->tracks, track_key(tracker, process, waiting->tid)) : NULL;
    picoseconds time_ps = waiting->time_ps - tracker->origin_ps;

    if (!track || !tracker->has_origin)
        return false;
    waiting->point.track_id = track->id;
    waiting->point.time = (int64_t)time_ps;
    if (time_ps == waiting->point.time)
        flow_pack(stream_buffer(tracker->import->writer), &waiting->point);
    return true;
}

static void keep_text(struct tracker *tracker, struct span *text)
{
    text->data = map_intern(&tracker->texts, *text);
}

static void add_point(struct tracker *tracker, const struct trace_event *event,
                      struct flow_point point, struct span id)
{
    struct waiting_point waiting = {point, event->texts[TRACE_PID], event->texts[TRACE_TID]};
    bool is_launch = flow_is_launch(point.category, point.name);

    if (!id.size || (is_launch && tracker->has_correlation_ids) ||
        !text_to_picoseconds(event->texts[TRACE_START], &waiting.time_ps))
        return;
    /* An id is a number, or any string. */
    if (!text_to_unsigned(id, &waiting.point.id))
        waiting.point.id = hash_bytes(id);
    if (!is_launch && write_point(tracker, &waiting))
        return;
    keep_text(tracker, &waiting.pid);
    keep_text(tracker, &waiting.tid);
    keep_text(tracker, &waiting.point.category);
    keep_text(tracker, &waiting.point.name);
    VECTOR_PUSH(&tracker->waiting_points, waiting);
}

static void add_flow_event(struct tracker *tracker, const struct trace_event *event)
{
    struct flow_point point = {.phase = (enum flow_phase)event->texts[TRACE_PHASE].data[0],
                               .category = event->texts[TRACE_CATEGORY],
                               .name = event->texts[TRACE_NAME]};

    point.binds_next = point.phase == FLOW_END && !span_is(event->texts[TRACE_BINDING_POINT], "e");
    add_point(tracker, event, point, event->texts[TRACE_ID]);
}

/* A slice may itself say that a flow passes through it. */
RARE static void add_bound_point(struct tracker *tracker, const struct trace_event *event)
{
    bool enters = event->texts[TRACE_FLOW_IN].size;
    bool leaves = event->texts[TRACE_FLOW_OUT].size;
    struct flow_point point = {.phase = leaves ? FLOW_START : FLOW_END,
                               .category = span_from("bind_id"),
                               .name = span_from("bind_id")};

    if (enters && leaves)
        point.phase = FLOW_STEP;
    if (enters || leaves)
        add_point(tracker, event, point, event->texts[TRACE_BIND_ID]);
}

/* A point whose thread never came has no slice to bind to, and is left out. */
static void write_waiting_points(struct tracker *tracker)
{
    tracker->has_origin = true;
    for (size_t i = 0; i < tracker->waiting_points.count; i++) {
        struct waiting_point *waiting = &tracker->waiting_points.items[i];

        if (!tracker->has_correlation_ids ||
            !flow_is_launch(waiting->point.category, waiting->point.name))
            write_point(tracker, waiting);
        stream_commit(tracker->import->writer);
    }
}

/* Events. */

/* An event being split into its op, whose record is the tracker's key, and its own values. */
struct split {
    const struct trace_event *event;
    struct span category;
    struct span mark; /* its phase, if it is no span */
    struct event out;
    size_t constant_count;
    unsigned clues; /* of its arguments */
};

/* The few names that a trace has are nearly always among the recent. */
static struct attribute_rule find_rule(struct tracker *tracker, struct span name)
{
    if (!name.size || name.size > sizeof tracker->recent[0].name)
        return attribute_rule(name);

    size_t hash =
        name.size * 7 + (size_t)(uint8_t)name.data[0] * 3 + (uint8_t)name.data[name.size - 1];
    struct recent_rule *recent = &tracker->recent[hash % COUNT_OF(tracker->recent)];

    if (!span_equal((struct span){recent->name, recent->size}, name)) {
        *recent = (struct recent_rule){attribute_rule(name), name.size};
        memcpy(recent->name, name.data, name.size);
    }
    return recent->rule;
}

static bool is_packed_number(struct span packed)
{
    uint8_t first = (uint8_t)packed.data[0];

    return first < 0x80 || first >= 0xe0 || (first >= 0xca && first <= 0xd3);
}

/* A negative id stands for none. */
static bool take_correlation(struct event *out, struct span packed)
{
    msgpack_object value = packed_scalar(packed);

    out->has_correlation_id = value_to_unsigned(&value, &out->correlation_id);
    return out->has_correlation_id || value.type == MSGPACK_OBJECT_NEGATIVE_INTEGER;
}

/* Analyses read a collective's arguments from its op, so they stay there however crowded it is. */
RARE static bool is_collective(struct tracker *tracker, const struct trace_event *event)
{
    unsigned clues = 0;

    for (size_t i = 0; i < event->arguments.count; i++)
        clues |= find_rule(tracker, argument_name(event, &event->arguments.items[i])).clue;
    return clues & CLUE_COLLECTIVE ||
           span_starts_with(event->texts[TRACE_NAME], COLLECTIVE_CALL_PREFIX);
}

static void split_arguments(struct tracker *tracker, struct split *split, bool is_crowded)
{
    const struct trace_event *event = split->event;

    for (size_t i = 0; i < event->arguments.count; i++) {
        const struct trace_argument *argument = &event->arguments.items[i];
        struct attribute_rule rule = find_rule(tracker, argument_name(event, argument));
        struct span value = argument_value(event, argument);
        const char *start = event->packed.data + argument->start;
        bool repeats = rule.place == PLACE_UNTIL_CROWDED ||
                       (rule.place == PLACE_BY_VALUE && !is_packed_number(value));

        split->clues |= rule.clue;
        if (rule.place == PLACE_CORRELATION && !split->out.has_correlation_id &&
            take_correlation(&split->out, value))
            continue;
        if (rule.place == PLACE_OP || (repeats && !is_crowded)) {
            buffer_append_padded(&tracker->key, start, argument->end - argument->start);
            split->constant_count++;
        } else {
            buffer_append_padded(&tracker->field_names, start, argument->value - argument->start);
            buffer_append_padded(&tracker->values, value.data, value.size);
            split->out.value_count++;
        }
    }
}

static void add_constant(struct tracker *tracker, struct split *split, const char *name,
                         struct span text)
{
    split->constant_count++;
    pack_clean_text(&tracker->key, span_from(name));
    tracker->unclean_strings += !pack_text(&tracker->key, text);
}

/* The fields of the op's record, packed. */
HOT FLATTEN static void pack_op(struct tracker *tracker, struct split *split, bool is_nameless)
{
    struct span name = split->event->texts[TRACE_NAME];
    struct buffer *key = &tracker->key;

    key->size = tracker->field_names.size = tracker->values.size = 0;
    split->constant_count = 0;
    split->out.has_correlation_id = false;
    split->out.value_count = is_nameless;
    pack_clean_text(key, span_from("name"));
    tracker->unclean_strings += !pack_text(is_nameless ? &tracker->values : key, name);
    if (is_nameless) {
        pack_nil(key);
        pack_string(&tracker->field_names, "name");
    }
    pack_clean_text(key, span_from("attributes"));

    size_t attributes = pack_open(key);

    split_arguments(tracker, split, tracker->is_crowded && !is_collective(tracker, split->event));
    if (split->mark.size)
        add_constant(tracker, split, "ph", split->mark);
    if (split->category.size)
        add_constant(tracker, split, "cat", split->category);
    if (split->clues & CLUE_HLO_CATEGORY && !(split->clues & CLUE_HLO_OP))
        add_constant(tracker, split, "hlo_op", name);
    pack_close(key, attributes, true, split->constant_count);
    pack_clean_text(key, span_from("fields"));
    pack_array(key, split->out.value_count);
    buffer_append_span(key, buffer_span(&tracker->field_names));
}

struct trace_op {
    size_t id;
    bool is_gpu_work;
};

/*
 * A host's event with nothing to it but a new name, such as "request 4711", needs no op. A call of
 * the runtime, a device's work and a kernel's counters do, since their names say what they are.
 */
static bool keeps_name(struct tracker *tracker, const struct split *split)
{
    const struct trace_process *process = tracker->track->process;

    return tracker->is_crowded && split->constant_count <= 1 && !split->out.has_correlation_id &&
           !process->is_gpu && !process->is_device &&
           !(split->clues & (CLUE_HLO_OP | CLUE_HLO_CATEGORY)) &&
           !(op_kind_of_category(split->category) & (OP_GPU_WORK | OP_COUNTERS)) &&
           !map_find(&tracker->ops, buffer_span(&tracker->key));
}

static const struct trace_op *find_op(struct tracker *tracker, struct split *split)
{
    struct buffer *out = stream_buffer(tracker->import->writer);
    uint64_t unclean_strings = tracker->unclean_strings;
    bool fresh = false;

    /* An op that is declared again is still the same one to whoever reads the stream. */
    if (tracker->op_bytes > REMEMBERED_OP_BYTES) {
        map_free(&tracker->ops);
        tracker->op_bytes = 0;
    }
    pack_op(tracker, split, false);
    if (keeps_name(tracker, split)) {
        tracker->unclean_strings = unclean_strings;
        pack_op(tracker, split, true);
    }

    struct trace_op *op = map_insert(&tracker->ops, buffer_span(&tracker->key), sizeof *op, &fresh);

    if (fresh) {
        *op = (struct trace_op){tracker->op_count++,
                                op_kind_of_category(split->category) & OP_GPU_WORK};
        tracker->op_bytes += tracker->key.size;
        tracker->is_crowded |= op->id >= CROWDED_OP_COUNT || tracker->op_bytes > CROWDED_OP_BYTES;
        pack_map(out, 5);
        pack_string(out, "type");
        pack_string(out, "op");
        pack_string(out, "id");
        pack_unsigned(out, op->id);
        buffer_append_span(out, buffer_span(&tracker->key));
    }
    return op;
}

/* That profiler timed an op's children too, after it. Only the outermost may count as work. */
static struct span legacy_category(struct trace_track *track, picoseconds end_ps)
{
    bool is_inner = end_ps <= track->legacy_end_ps;

    track->legacy_end_ps = MAX(track->legacy_end_ps, end_ps);
    return span_from(is_inner ? "gpu_user_annotation" : "kernel");
}

/* Whether the event has a time that the stream can hold. If not, it is counted. */
static bool place_in_time(struct tracker *tracker, struct split *split, picoseconds start_ps,
                          picoseconds duration_ps)
{
    /* A profiler that failed to time an event gives it 0, which says nothing of the others. */
    if (!start_ps && (tracker->origin_ps ||
                      (!duration_ps && op_kind_of_category(split->category) & OP_GPU_WORK))) {
        tracker->import->counts.lost++;
        return false;
    }
    if (!tracker->has_origin && start_ps > NEAR_PS)
        tracker->origin_ps = start_ps - start_ps % PS_PER_US;
    tracker->has_origin |= start_ps > 0;
    start_ps -= tracker->origin_ps;
    if (duration_ps < 0 || duration_ps > INT64_MAX || start_ps < INT64_MIN ||
        start_ps + duration_ps > INT64_MAX) {
        tracker->import->counts.skipped++;
        return false;
    }
    split->out.start = (int64_t)start_ps;
    split->out.duration = (int64_t)duration_ps;
    return true;
}

static void write_event(struct tracker *tracker, struct trace_track *track, struct split *split,
                        picoseconds start_ps, picoseconds duration_ps)
{
    struct buffer *out = stream_buffer(tracker->import->writer);
    struct span name = split->event->texts[TRACE_NAME];
    struct event *event = &split->out;

    split->category = split->event->texts[TRACE_CATEGORY];
    if (track->is_legacy && !split->category.size)
        split->category = legacy_category(track, start_ps + duration_ps);
    if ((tracker->is_capture && !category_is_pytorchs_host(split->category)) ||
        !place_in_time(tracker, split, start_ps, duration_ps))
        return;

    const struct trace_op *op = find_op(tracker, split);

    track->process->is_gpu |= op->is_gpu_work;
    tracker->has_correlation_ids |= event->has_correlation_id;
    tracker->import->counts.events++;
    event->track_id = track->id;
    event->op_id = op->id;
    event->has_start = true;
    event->values = buffer_span(&tracker->values);
    if (split->clues & CLUE_HLO_OP && split->clues & CLUE_CPU && !event->has_correlation_id) {
        cpu_ops_hold(&tracker->cpu_ops, name, event);
        return;
    }
    event_pack(out, event);
    buffer_append_span(out, event->values);
    if (span_starts_with(name, CPU_OP_END_PREFIX))
        cpu_ops_see_end(&tracker->cpu_ops, span_without_prefix(name, CPU_OP_END_PREFIX), event);
}

static void add_arguments(struct trace_event *kept, const struct trace_event *event)
{
    uint32_t shift = (uint32_t)kept->packed.size;

    buffer_append_span(&kept->packed, buffer_span(&event->packed));
    for (size_t i = 0; i < event->arguments.count; i++) {
        struct trace_argument argument = event->arguments.items[i];

        argument.start += shift;
        argument.value += shift;
        argument.end += shift;
        VECTOR_PUSH(&kept->arguments, argument);
    }
    buffer_pad(&kept->packed);
}

/* Its texts go before its arguments, in the same buffer, and are found again when it ends. */
static bool begin(struct trace_track *track, const struct trace_event *event, struct error *error)
{
    if (track->open.count == DEEPEST_OPEN_EVENTS)
        return FAIL(error, "B events are nested past the limit of %d", DEEPEST_OPEN_EVENTS);
    VECTOR_PUSH(&track->open, (struct trace_event){0});

    struct trace_event *kept = &track->open.items[track->open.count - 1];

    for (size_t i = 0; i < TRACE_FIELD_COUNT; i++) {
        buffer_append_span(&kept->packed, event->texts[i]);
        kept->texts[i].size = event->texts[i].size;
    }
    add_arguments(kept, event);
    return true;
}

static void end(struct tracker *tracker, struct trace_track *track, const struct trace_event *last,
                picoseconds end_ps)
{
    if (!track->open.count) {
        tracker->unmatched_count++;
        return;
    }

    struct trace_event *first = &track->open.items[--track->open.count];
    picoseconds start_ps = 0;

    add_arguments(first, last);
    for (size_t i = 0, offset = 0; i < TRACE_FIELD_COUNT; offset += first->texts[i++].size)
        first->texts[i].data = first->packed.data + offset;
    if (text_to_picoseconds(first->texts[TRACE_START], &start_ps))
        write_event(tracker, track, &(struct split){first}, start_ps, end_ps - start_ps);
    trace_event_free(first);
}

static bool add_timed(struct tracker *tracker, const struct trace_event *event, struct error *error)
{
    struct span phase = event->texts[TRACE_PHASE];
    bool is_complete = span_is(phase, "X");
    picoseconds start_ps = 0;
    picoseconds duration_ps = 0;

    if (!phase.size || !text_to_picoseconds(event->texts[TRACE_START], &start_ps) ||
        (is_complete && event->texts[TRACE_DURATION].size &&
         !text_to_picoseconds(event->texts[TRACE_DURATION], &duration_ps))) {
        tracker->import->counts.skipped++;
        return true;
    }

    struct trace_track *track = find_track(tracker, event);

    if (span_is(phase, "B"))
        return begin(track, event, error);
    if (span_is(phase, "E"))
        end(tracker, track, event, start_ps);
    else
        write_event(tracker, track,
                    &(struct split){event, .mark = is_complete ? (struct span){0} : phase},
                    start_ps, duration_ps);
    return true;
}

HOT bool tracker_add(struct tracker *tracker, const struct trace_event *event, struct error *error)
{
    struct span phase = event->texts[TRACE_PHASE];

    /* XLA ends its list with an empty object. */
    if (!phase.size && !event->texts[TRACE_START].size)
        return true;
    if (span_is(phase, "s") || span_is(phase, "t") || span_is(phase, "f"))
        add_flow_event(tracker, event);
    else if (span_is(phase, "M"))
        add_metadata(tracker, event);
    else if (!add_timed(tracker, event, error))
        return false;
    if (event->texts[TRACE_BIND_ID].size)
        add_bound_point(tracker, event);
    if (!check_count(tracker->op_count, "distinct ops", error) ||
        !check_count(tracker->tracks.values.count, "threads", error) ||
        !check_count(tracker->processes.values.count, "processes", error))
        return false;
    stream_commit(tracker->import->writer);
    return true;
}

void tracker_finish(struct tracker *tracker, const msgpack_object *header)
{
    struct import *import = tracker->import;
    uint64_t count = import->counts.events + import->counts.skipped;

    if (import->counts.lost)
        IMPORT_NOTE(import, NOTE_WARNING,
                    "the profiler gave no time to %" PRIu64
                    " event%s, so totals are too low; record again, with another version of "
                    "PyTorch or CUDA if it recurs",
                    import->counts.lost, plural(import->counts.lost));
    import_note_count(import, import->counts.skipped,
                      "events skipped for a negative duration, or a missing or impossible time");
    for (size_t i = 0; i < tracker->tracks.values.count; i++)
        tracker->unmatched_count +=
            ((struct trace_track *)tracker->tracks.values.items[i])->open.count;
    import->counts.skipped += tracker->unmatched_count;
    import_note_count(import, tracker->unmatched_count,
                      "B or E events skipped for want of a match");
    import_note_count(import, tracker->unclean_strings, UNCLEAN_STRINGS_REMARK);
    if (count <= EXPORTERS_CAP && count + tracker->metadata_count + 1 >= EXPORTERS_CAP) {
        import->counts.incomplete = true;
        IMPORT_NOTE(import, NOTE_WARNING,
                    "it has a million events, the cap at which XLA's exporter stops, so it is "
                    "probably cut; read the .xplane.pb beside it");
    }
    cpu_ops_write(&tracker->cpu_ops, import->writer);
    trace_write_header(tracker, header);
    write_waiting_points(tracker);
}

void tracker_free(struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->tracks.values.count; i++) {
        struct trace_track *track = tracker->tracks.values.items[i];

        while (track->open.count)
            trace_event_free(&track->open.items[--track->open.count]);
        vector_free(&track->open);
    }
    map_free(&tracker->processes);
    map_free(&tracker->tracks);
    map_free(&tracker->ops);
    cpu_ops_free(&tracker->cpu_ops);
    vector_free(&tracker->waiting_points);
    map_free(&tracker->texts);
    buffer_free(&tracker->key);
    buffer_free(&tracker->field_names);
    buffer_free(&tracker->values);
}
