#include "import/recorder.h"

#include "base/text.h"
#include "stream/record.h"

#define TICK_PS 1000

static const char thread_noun[] = "thread";

/* The first processes' ids stay below 2^31, which a store keeps without a table. */
#define SMALL_LINK_BITS 26
#define SMALL_LINK_OWNERS 31

static struct buffer *out_of(const struct recorder *recorder)
{
    return stream_buffer(recorder->import->writer);
}

static struct draft open_process(struct recorder *recorder, uint64_t id, const struct owner *owner)
{
    struct draft draft = import_define(recorder->import, "process", id);

    pack_unsigned(draft_field(&draft, "owner"), owner->pid);
    return draft;
}

struct owner *recorder_owner(struct recorder *recorder, uint64_t pid)
{
    bool fresh = false;
    struct owner *owner = map_insert(&recorder->owners, SPAN_OF(pid), sizeof *owner, &fresh);

    if (fresh)
        *owner =
            (struct owner){pid, recorder->owners.values.count - 1, COUNT_UNKNOWN, COUNT_UNKNOWN};
    return owner;
}

/* Tracks. */

static uint64_t find_track(struct recorder *recorder, uint64_t process, uint64_t number,
                           const char *noun, bool is_numbered)
{
    const uint64_t key[] = {process, number, (uintptr_t)noun};
    bool fresh = false;
    uint64_t *id = map_insert(&recorder->tracks, SPAN_OF(key), sizeof *id, &fresh);

    if (!fresh)
        return *id;
    *id = recorder->tracks.values.count - 1;

    struct draft track = import_define(recorder->import, "track", *id);
    struct buffer name SCOPED(buffer_free) = {0};

    buffer_printf(&name, "%s %" PRIu64, noun, number);
    pack_unsigned(draft_field(&track, "process"), process);
    draft_string(&track, "name", buffer_string(&name));
    if (is_numbered)
        pack_unsigned(draft_field(&track, "tid"), number);
    else
        draft_string(&track, "tid", buffer_string(&name));
    return *id;
}

uint64_t recorder_thread(struct recorder *recorder, struct owner *owner, uint64_t tid)
{
    if (!count_is_known(owner->id)) {
        struct draft process = open_process(recorder, owner->id = recorder->process_count++, owner);

        pack_unsigned(draft_field(&process, "pid"), owner->pid);
        draft_string(&process, "label", "CPU");
    }
    return find_track(recorder, owner->id, tid, thread_noun, true);
}

void recorder_name_thread(struct recorder *recorder, struct owner *owner, uint64_t tid,
                          struct span name)
{
    const uint64_t key[] = {owner->id, tid, (uintptr_t)thread_noun};
    const uint64_t *id = map_find(&recorder->tracks, SPAN_OF(key));
    struct buffer whole SCOPED(buffer_free) = {0};

    if (!id || !name.size)
        return;

    struct draft track = import_define(recorder->import, "track", *id);

    buffer_printf(&whole, "%s %" PRIu64 " (%.*s)", thread_noun, tid, SPAN_PRINTF(name));
    pack_text(draft_field(&track, "name"), buffer_span(&whole));
}

uint64_t recorder_lane(struct recorder *recorder, struct owner *owner, uint64_t gpu,
                       enum lane_kind kind, uint64_t number)
{
    static const char *const nouns[] = {"stream", "queue", "copies", "waits"};
    const uint64_t key[] = {owner->pid, gpu};
    bool fresh = false;
    struct owned_gpu *owned = map_insert(&recorder->gpus, SPAN_OF(key), sizeof *owned, &fresh);

    if (fresh) {
        *owned = (struct owned_gpu){owner, gpu, recorder->process_count++};
        owner->gpu_count++;
        open_process(recorder, owned->id, owner);
    }
    return find_track(recorder, owned->id, number, nouns[kind], kind == LANE_STREAM);
}

/* Ops. Until one is closed, `op` has its name, and then its attributes. */

void recorder_open_op(struct recorder *recorder, struct span name, const char *category)
{
    recorder->op.size = 0;
    pack_text(&recorder->op, name.size ? name : span_from("(no name)"));
    recorder->attributes_start = pack_open(&recorder->op);
    recorder->attribute_count = 0;
    pack_string(recorder_attribute(recorder, "cat"), category);
}

struct buffer *recorder_attribute(struct recorder *recorder, const char *key)
{
    recorder->attribute_count++;
    pack_string(&recorder->op, key);
    return &recorder->op;
}

uint64_t recorder_close_op(struct recorder *recorder, const char *const *fields)
{
    struct buffer *op = &recorder->op;
    size_t count = 0;
    bool fresh = false;

    pack_close(op, recorder->attributes_start, true, recorder->attribute_count);

    size_t fields_start = pack_open(op);

    for (; fields && fields[count]; count++)
        pack_string(op, fields[count]);
    pack_close(op, fields_start, false, count);

    uint64_t *id = map_insert(&recorder->ops, buffer_span(op), sizeof *id, &fresh);

    if (!fresh)
        return *id;
    *id = recorder->ops.values.count - 1;

    struct draft draft = import_define(recorder->import, "op", *id);

    buffer_append(draft_field(&draft, "name"), op->data, recorder->attributes_start);
    buffer_append(draft_field(&draft, "attributes"), op->data + recorder->attributes_start,
                  fields_start - recorder->attributes_start);
    buffer_append_span(draft_field(&draft, "fields"), span_after(buffer_span(op), fields_start));
    return *id;
}

static void add_count(struct recorder *recorder, const char *key, uint64_t count)
{
    if (count)
        pack_unsigned(recorder_attribute(recorder, key), count);
}

static void add_shape(struct recorder *recorder, const char *key, struct launch_shape shape)
{
    if (!launch_shape_product(shape))
        return;
    pack_array(recorder_attribute(recorder, key), COUNT_OF(shape.sizes));
    for (size_t i = 0; i < COUNT_OF(shape.sizes); i++)
        pack_unsigned(&recorder->op, shape.sizes[i]);
}

static void add_instruction(struct recorder *recorder, const struct instruction_name *instruction)
{
    struct buffer scope SCOPED(buffer_free) = {0};
    uint64_t id;

    if (!instruction)
        return;
    buffer_append_span(&scope, instruction->prefix);
    buffer_append_string(&scope, scope.size && instruction->scope.size &&
                                         !span_ends_with(instruction->prefix, "/")
                                     ? "/"
                                     : "");
    buffer_append_span(&scope, instruction->scope);
    if (instruction->op.size)
        pack_text(recorder_attribute(recorder, "hlo_op"), instruction->op);
    if (instruction->module.size)
        pack_text(recorder_attribute(recorder, "hlo_module"), instruction->module);
    if (text_to_unsigned(instruction->program_id, &id))
        pack_unsigned(recorder_attribute(recorder, "program_id"), id);
    if (instruction->scope.size)
        pack_text(recorder_attribute(recorder, "name"), buffer_span(&scope));
}

uint64_t recorder_kernel(struct recorder *recorder, const struct kernel_facts *facts)
{
    recorder_open_op(recorder, facts->name, "kernel");
    add_shape(recorder, "grid", facts->launch.grid);
    add_shape(recorder, "block", facts->launch.block);
    add_count(recorder, "registers per thread", facts->launch.registers);
    if (facts->launch.has_shared_bytes)
        pack_unsigned(recorder_attribute(recorder, "shared memory"), facts->launch.shared_bytes);
    add_count(recorder, "graph id", facts->graph);
    add_count(recorder, facts->instruction ? "cuda_graph_node_id" : "graph node id",
              facts->graph_node);
    add_instruction(recorder, facts->instruction);
    return recorder_close_op(recorder, NULL);
}

uint64_t recorder_copy(struct recorder *recorder, enum direction direction, const char *memories,
                       const struct instruction_name *instruction)
{
    static const char *const names[] = {
        [DIRECTION_UNKNOWN] = "Memcpy",  [DIRECTION_H2D] = "Memcpy HtoD",
        [DIRECTION_D2H] = "Memcpy DtoH", [DIRECTION_D2D] = "Memcpy DtoD",
        [DIRECTION_P2P] = "Memcpy PtoP", [DIRECTION_H2H] = "Memcpy HtoH",
        [DIRECTION_MEMSET] = "Memset"};
    struct buffer name SCOPED(buffer_free) = {0};

    buffer_append_string(&name, names[direction]);
    if (memories)
        buffer_printf(&name, " (%s)", memories);
    recorder_open_op(recorder, buffer_span(&name),
                     direction == DIRECTION_MEMSET ? "gpu_memset" : "gpu_memcpy");
    add_instruction(recorder, instruction);
    return recorder_close_op(recorder,
                             direction == DIRECTION_P2P
                                 ? (const char *const[]){"bytes", "fromDevice", "toDevice", NULL}
                                 : (const char *const[]){"bytes", NULL});
}

uint64_t recorder_call(struct recorder *recorder, struct span name)
{
    recorder_open_op(recorder, name, "cuda_runtime");
    return recorder_close_op(recorder, NULL);
}

/* Events. */

void recorder_value(struct recorder *recorder, uint64_t count)
{
    if (count_is_known(count))
        pack_unsigned(&recorder->values, count);
    else
        pack_nil(&recorder->values);
    recorder->value_count++;
}

uint64_t recorder_link(const struct owner *owner, uint64_t correlation_id)
{
    if (!correlation_id || correlation_id == NO_LINK)
        return NO_LINK;
    if (owner->index < SMALL_LINK_OWNERS && !(correlation_id >> SMALL_LINK_BITS))
        return (uint64_t)owner->index << SMALL_LINK_BITS | correlation_id;
    return ((uint64_t)owner->index + 1) << 44 ^ correlation_id;
}

HOT void recorder_add(struct recorder *recorder, uint64_t track, uint64_t op, int64_t start,
                      int64_t end, uint64_t link)
{
    struct stream_counts *counts = &recorder->import->counts;
    struct event event = {.track_id = track,
                          .op_id = op,
                          .correlation_id = link,
                          .has_start = true,
                          .has_correlation_id = link != NO_LINK,
                          .value_count = recorder->value_count};

    if (recorder->counts_from_first && !counts->events && start > 0)
        recorder->origin = start;
    if (end < start || start < INT64_MIN / 4 || end > INT64_MAX / 4 ||
        (recorder->counts_from_first && start <= 0)) {
        counts->skipped++;
    } else {
        event.start = start - recorder->origin;
        event.duration = end - start;
        event_pack(out_of(recorder), &event);
        buffer_append_span(out_of(recorder), buffer_span(&recorder->values));
        recorder->last_end = MAX(recorder->last_end, end);
        counts->events++;
    }
    recorder->values.size = recorder->value_count = 0;
    stream_commit(recorder->import->writer);
}

/* The end. */

void recorder_describe_gpu(struct recorder *recorder, const struct owned_gpu *gpu,
                           const struct gpu_facts *facts)
{
    const struct {
        const char *key;
        uint64_t figure;
    } figures[] = {{"compute_cap_major", facts->major},
                   {"compute_cap_minor", facts->minor},
                   {"core_count", facts->units},
                   {"memory_size", facts->memory_bytes},
                   {"memory_bandwidth", facts->bytes_per_s},
                   {"clock_rate", facts->clock_hz / 1000}};
    struct draft process = import_define(recorder->import, "process", gpu->id);
    char label[sizeof "GPU 18446744073709551615"];
    size_t count = 0;

    (void)snprintf(label, sizeof label, "GPU %" PRIu64, facts->ordinal);
    pack_unsigned(draft_field(&process, "pid"), facts->ordinal);
    draft_string(&process, "label", label);
    if (count_is_known(gpu->owner->rank))
        pack_unsigned(draft_field(&process, "rank"), gpu->owner->rank);

    struct buffer *out = draft_field(&process, "attributes");
    size_t start = pack_open(out);

    if (facts->name.size) {
        pack_string(out, "gpu_device_name");
        pack_text(out, facts->name);
        count++;
    }
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (figures[i].figure && count_is_known(figures[i].figure)) {
            pack_string(out, figures[i].key);
            pack_unsigned(out, figures[i].figure);
            count++;
        }
    }
    pack_close(out, start, true, count);
}

void recorder_finish(struct recorder *recorder, const char *format, struct span host,
                     uint64_t origin_ns, uint64_t world_size, const char *remedy)
{
    struct import *import = recorder->import;

    import->start_ns = recorder->origin;
    import->end_ns = recorder->last_end;
    recorder_find_steps(recorder);
    for (size_t i = 0; i < recorder->owners.values.count; i++) {
        const struct owner *owner = recorder->owners.values.items[i];

        if (count_is_known(owner->id) && count_is_known(owner->rank)) {
            struct draft process = import_define(import, "process", owner->id);

            pack_unsigned(draft_field(&process, "rank"), owner->rank);
        }
    }

    struct draft source = import_open_source(import, format, TICK_PS);

    if (host.size)
        pack_text(draft_field(&source, "host"), host);
    if (origin_ns)
        pack_unsigned(draft_field(&source, "origin_ns"), origin_ns);
    else if (recorder->origin)
        pack_unsigned(draft_field(&source, "clock_ns"), (uint64_t)recorder->origin);
    if (world_size) {
        pack_map(draft_field(&source, "attributes"), 1);
        pack_string(source.buffer, "distributedInfo");
        pack_map(source.buffer, 1);
        pack_string(source.buffer, "world_size");
        pack_unsigned(source.buffer, world_size);
    }
    import_note_count(import, import->counts.skipped,
                      "events skipped, since they have no time or end before they start");
    if (!recorder->work_count && remedy)
        IMPORT_NOTE(import, NOTE_WARNING, "it holds no GPU work; %s", remedy);
}

void recorder_free(struct recorder *recorder)
{
    map_free(&recorder->owners);
    map_free(&recorder->gpus);
    map_free(&recorder->tracks);
    map_free(&recorder->ops);
    map_free(&recorder->families);
    buffer_free(&recorder->op);
    buffer_free(&recorder->values);
    vector_free(&recorder->annotations);
}
