#include "stream/profile.h"

#include "dialect/ops.h"
#include "stream/pack.h"

#define ZONE_CHUNK_SIZE (64 * KIB)

/* A second, so that ticks times ticks' length fits in `picoseconds` many times over. */
#define LONGEST_TICK_PS 1000000000000U

void profile_start(struct profile *profile)
{
    *profile = (struct profile){.zone = must_have(msgpack_zone_new(ZONE_CHUNK_SIZE))};
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < profile->sources.count; i++) {
        struct source *source = profile->sources.items[i];

        vector_free(&source->processes);
        vector_free(&source->tracks);
        vector_free(&source->modules);
    }
    vector_free(&profile->sources);
    map_free(&profile->strings);
    map_free(&profile->values);
    map_free(&profile->ops);
    map_free(&profile->contents);
    spool_free(&profile->module_bytes);
    arena_free(&profile->arena);
    msgpack_zone_free(profile->zone);
    buffer_free(&profile->scratch);
}

const char *profile_find_string(const struct profile *profile, const char *string)
{
    const void *found = map_find(&profile->strings, span_from(string));

    return found ? map_key(found).data : NULL;
}

/* Leaves `*string` alone if there is no text. */
static void take_string(struct profile *profile, const msgpack_object *value, const char **string)
{
    struct span text = value_text(value);

    if (text.size)
        *string = map_intern(&profile->strings, text);
}

/* The profile's one copy of a value, which points into its key. */
static const msgpack_object *intern_value(struct profile *profile, const msgpack_object *value)
{
    bool fresh = false;

    profile->scratch.size = 0;
    pack_value(&profile->scratch, value);

    msgpack_object *copy =
        map_insert(&profile->values, buffer_span(&profile->scratch), sizeof *copy, &fresh);
    struct span packed = map_key(copy);

    if (fresh)
        *copy = value_unpack(&packed, profile->zone);
    return copy;
}

static void take_value(struct profile *profile, const msgpack_object *value, msgpack_object *copy)
{
    if (value)
        *copy = *intern_value(profile, value);
}

struct source *profile_add_source(struct profile *profile)
{
    struct source *source = ARENA_NEW(&profile->arena, struct source, 1);

    source->index = profile->sources.count;
    source->tick_ps = 1;
    VECTOR_PUSH(&profile->sources, source);
    return source;
}

bool profile_amend_source(struct profile *profile, struct source *source,
                          const msgpack_object *fields, struct error *error)
{
    const msgpack_object *tick = value_get(fields, "tick_ps");
    uint64_t tick_ps = (uint64_t)source->tick_ps;

    if (tick && (!value_to_unsigned(tick, &tick_ps) || !tick_ps || tick_ps > LONGEST_TICK_PS))
        return FAIL(error, "a source's tick is not between a picosecond and a second");
    source->tick_ps = (int64_t)tick_ps;
    value_to_unsigned(value_get(fields, "origin_ns"), &source->origin_ns);
    dialect_interpret_source(source, value_get(fields, "attributes"));
    source->has_clock |= value_to_unsigned(value_get(fields, "clock_ns"), &source->clock_ns);
    source->has_whole_cpu_ops |= value_is_true(value_get(fields, "whole_cpu_ops"));
    source->is_filtered |= value_is_true(value_get(fields, "filtered"));
    source->is_vendors |= span_is(value_text(value_get(fields, "format")), "nsys") ||
                          span_is(value_text(value_get(fields, "format")), "rocprof");
    source->is_live |= value_is_true(value_get(fields, "live"));
    take_string(profile, value_get(fields, "file"), &source->file);
    take_string(profile, value_get(fields, "host"), &source->host);
    return true;
}

void profile_define_process(struct profile *profile, struct source *source, size_t id,
                            const msgpack_object *fields)
{
    VECTOR_EXTEND(&source->processes, id + 1);
    if (!source->processes.items[id])
        source->processes.items[id] = ARENA_NEW(&profile->arena, struct process, 1);

    struct process *process = source->processes.items[id];

    process->id = id;
    process->source = source;
    process->has_rank |= value_to_unsigned(value_get(fields, "rank"), &process->rank);
    process->has_owner |= value_to_unsigned(value_get(fields, "owner"), &process->owner);
    take_value(profile, value_get(fields, "pid"), &process->pid);
    take_value(profile, value_get(fields, "attributes"), &process->attributes);
    take_string(profile, value_get(fields, "name"), &process->name);
    take_string(profile, value_get(fields, "host"), &process->host);
    take_string(profile, value_get(fields, "label"), &process->label);
    take_string(profile, value_get(fields, "kind"), &process->kind);
    take_string(profile, value_get(fields, "reason"), &process->reason);
}

bool profile_define_track(struct profile *profile, struct source *source, size_t id,
                          const msgpack_object *fields, struct error *error)
{
    VECTOR_EXTEND(&source->tracks, id + 1);

    struct track *track = source->tracks.items[id];
    uint64_t owner = 0;

    if (!track) {
        if (!value_to_unsigned(value_get(fields, "process"), &owner) ||
            owner >= source->processes.count || !source->processes.items[owner])
            return FAIL(error, "track %zu belongs to no process that has been defined", id);

        struct process *process = source->processes.items[owner];

        track = ARENA_NEW(&profile->arena, struct track, 1);
        *track = (struct track){.id = id, .process = process, .next = process->tracks};
        source->tracks.items[id] = process->tracks = track;
    }
    take_value(profile, value_get(fields, "tid"), &track->tid);
    take_string(profile, value_get(fields, "name"), &track->name);
    return true;
}

int64_t op_field(const struct op *op, struct span name)
{
    for (uint32_t i = 0; i < op->fields.size; i++) {
        if (span_equal(value_text(&op->fields.ptr[i]), name))
            return i;
    }
    return -1;
}

const struct op *profile_define_op(struct profile *profile, const msgpack_object *fields)
{
    const msgpack_object *name = value_get(fields, "name");
    bool has_name = name && name->type != MSGPACK_OBJECT_NIL;
    struct {
        const char *name;
        const msgpack_object *attributes;
        const msgpack_object *fields;
    } key = {has_name ? "" : NULL, intern_value(profile, value_get(fields, "attributes")),
             intern_value(profile, value_get(fields, "fields"))};
    bool fresh = false;

    take_string(profile, name, &key.name);

    struct op *op = map_insert(&profile->ops, SPAN_OF(key), sizeof *op, &fresh);

    if (!fresh)
        return op;
    op->index = profile->ops.values.count - 1;
    op->name = has_name ? key.name : "";
    op->attributes = *key.attributes;
    op->fields = value_items(key.fields);
    op->is_nameless = !has_name && op->fields.size;
    dialect_interpret(op, &profile->strings);
    profile->frameworks |= op->framework;
    return op;
}

bool profile_load_module(const struct profile *profile, const struct module_content *content,
                         struct buffer *out, struct error *error)
{
    return spool_read(&profile->module_bytes, content->offset, content->size, out, error);
}

static bool store_content(struct profile *profile, struct span data, const char *format,
                          const char *file, const struct module_content **found,
                          struct error *error)
{
    /* The last number tells apart those whose hashes collide. */
    uint64_t key[] = {hash_bytes(data), data.size, (uintptr_t)format, 0};

    for (; (*found = map_find(&profile->contents, SPAN_OF(key))); key[3]++) {
        if (!profile_load_module(profile, *found, &profile->scratch, error))
            return false;
        if (span_equal(buffer_span(&profile->scratch), data))
            return true;
    }

    struct module_content *content =
        map_insert(&profile->contents, SPAN_OF(key), sizeof *content, NULL);

    *content = (struct module_content){
        profile->content_count++, key[0], profile->module_bytes.size, data.size, format, file};
    *found = content;
    spool_append(&profile->module_bytes, data);
    return true;
}

bool profile_add_module(struct profile *profile, struct source *source,
                        const msgpack_object *fields, struct error *error)
{
    struct module module = {0};
    struct span data = value_bytes(value_get(fields, "data"));
    const char *format = "";

    if (!data.data)
        return FAIL(error, "a module has no data");
    profile->frameworks |= FRAMEWORK_XLA;
    module.is_shared = value_is_true(value_get(fields, "shared"));
    module.has_program_id = value_to_id(value_get(fields, "program_id"), &module.program_id);
    take_string(profile, value_get(fields, "name"), &module.name);
    take_string(profile, value_get(fields, "format"), &format);
    if (!store_content(profile, data, format, source->file, &module.content, error))
        return false;
    VECTOR_PUSH(&source->modules, module);
    return true;
}

uint64_t profile_first_origin_ns(const struct profile *profile)
{
    uint64_t first_ns = 0;

    for (size_t i = 0; i < profile->sources.count; i++) {
        uint64_t origin_ns = profile->sources.items[i]->origin_ns;

        first_ns = origin_ns && (!first_ns || origin_ns < first_ns) ? origin_ns : first_ns;
    }
    return first_ns;
}

bool profile_is_vendors(const struct profile *profile)
{
    for (size_t i = 0; i < profile->sources.count; i++) {
        if (profile->sources.items[i]->is_vendors)
            return true;
    }
    return false;
}
