/* Gathering series from the events. */
#include "model/memory/memory.h"

#include "base/text.h"
#include "dialect/collectives.h"
#include "dialect/ops.h"
#include "stream/log.h"

#define FURTHEST_NS (INT64_MAX / 2)

bool source_ns(const struct source *source, int64_t *time, struct error *error)
{
    picoseconds time_ns =
        source->tick_ps == 1000 ? *time : (picoseconds)*time * source->tick_ps / 1000;

    time_ns += source->origin_ns;
    *time = (int64_t)time_ns;
    return (time_ns > -FURTHEST_NS && time_ns < FURTHEST_NS) ||
           FAIL(error, "an event lies too far from 1970 to be placed in time; leave it out with "
                       "event-filter --from and --to");
}

static struct series *add_series(struct memory *memory, const struct process *process)
{
    struct series *series = ARENA_NEW(&memory->arena, struct series, 1);

    VECTOR_PUSH(&memory->series, series);
    series->process = process;
    series->is_timed = !value_is_true(value_get(&process->attributes, MEMORY_UNTIMED));
    for (size_t i = 0; i < POOL_FIGURE_COUNT; i++)
        series->pool[i] = NAN;
    series->phase_owner = owner_of_process(process);
    return series;
}

static struct series *find_log_series(struct memory *memory, const struct track *track)
{
    VECTOR_EXTEND(&memory->by_track, track->id + 1);

    struct series **series = &memory->by_track.items[track->id];

    if (!*series) {
        *series = add_series(memory, track->process);
        (*series)->is_log = true;
        (*series)->name = track->name;
    }
    return *series;
}

static uint64_t hash_value(msgpack_object value)
{
    uint64_t number = 0;

    return value_to_id(&value, &number) ? number : hash_bytes(value_text(&value));
}

static void add_phase_mark(struct memory *memory, const struct event *event, bool is_start)
{
    msgpack_object name = event_scalar(event, LOG_PHASE);
    msgpack_object id = event_scalar(event, LOG_PHASE_ID);
    bool has_id = id.type != MSGPACK_OBJECT_NIL;
    struct phase half = {
        .owner = owner_of_process(event->track->process),
        .thread = hash_value(event_scalar(event, LOG_THREAD)),
        .start = is_start ? event->start : PHASE_NO_START,
        .end = is_start ? PHASE_NO_END : event->start,
        .pairing = hash_value(has_id ? id : name),
        .is_unique = has_id,
    };

    if (event->has_start && value_text(&name).size)
        phases_add(&memory->phases, half, value_text(&name));
}

static void add_marker(struct memory *memory, struct series *series, const struct event *event)
{
    msgpack_object context = event_scalar(event, LOG_CONTEXT);
    struct span name = value_text(&context).size ? value_text(&context) : event_name(event);

    VECTOR_PUSH(&series->markers,
                (struct log_marker){event->start, map_intern(&memory->strings, name)});
}

static void add_reading(struct memory *memory, const struct event *event, enum memory_event kind)
{
    struct series *series = find_log_series(memory, event->track);
    double bytes[LOG_FIGURE_COUNT];

    event_numbers(event, bytes, LOG_FIGURE_COUNT);
    for (size_t i = 0; i < LOG_FIGURE_COUNT; i++)
        bytes[i] = bytes[i] >= 0 && bytes[i] <= (double)LARGEST_EXACT ? bytes[i] : NAN;

    struct readings *readings = kind == EVENT_LOG_SAMPLE ? &series->readings : &series->asides;
    struct reading reading = {event->start, bytes[LOG_USED],
                              bytes[LOG_TOTAL] > 0 ? bytes[LOG_TOTAL] : NAN, bytes[LOG_ALLOCATED],
                              bytes[LOG_RESERVED]};

    series->is_timed &= event->has_start;
    if (!series->is_timed)
        reading.time =
            readings->list.count ? readings->list.items[readings->list.count - 1].time + 1 : 0;
    memory->touched = series;
    memory->was_sample = kind == EVENT_LOG_SAMPLE;
    VECTOR_PUSH(&readings->list, reading);
    if (kind == EVENT_LOG_ENTER || kind == EVENT_LOG_EXIT)
        add_phase_mark(memory, event, kind == EVENT_LOG_ENTER);
    if (memory->keeps_markers && event->has_start && log_names_collective(event))
        add_marker(memory, series, event);
}

static const struct code_site *find_site(struct memory *memory, const struct event *event)
{
    VECTOR_EXTEND(&memory->sites, event->op->index + 1);

    struct code_site **site = &memory->sites.items[event->op->index];

    if (!*site) {
        *site = ARENA_NEW(&memory->arena, struct code_site, 1);
        **site = site_read(event, &memory->strings);
    }
    return *site;
}

/* An allocator is a process's: a merged trace has one of each name for each rank. */
static void add_allocation(struct memory *memory, const struct event *event, enum memory_event kind)
{
    struct allocator *allocator = &memory->allocator;
    struct allocation allocation = allocation_read(allocator, event, kind, &memory->strings);
    const char *name = map_intern(&memory->strings, buffer_span(&allocator->name));
    const void *key[] = {event->track->process, name};
    struct series **series = map_insert(&memory->by_allocator, SPAN_OF(key), sizeof *series, NULL);

    if (!*series) {
        *series = add_series(memory, event->track->process);
        (*series)->name = name;
        (*series)->kind = allocator->kind;
        (*series)->device = (struct device){allocator->device_kind, allocator->ordinal};
        (*series)->has_ordinal = allocator->has_ordinal;
        (*series)->is_pytorch = kind >= EVENT_KINETO_CHANGE;
        (*series)->is_snapshot = span_is(op_category(event->op), SNAPSHOT_CATEGORY);
    }
    if ((*series)->is_snapshot) {
        allocation.site = find_site(memory, event);
        allocation.op = allocation.site->op;
    }
    allocation.order = (*series)->allocations.count;
    if (kind == EVENT_KINETO_REFUSAL)
        VECTOR_PUSH(&(*series)->refusals, refusal_read(event, &memory->strings));
    else if (kind == EVENT_SNAPSHOT_POOL)
        figures_read((*series)->pool, event, pool_fields);
    else
        VECTOR_PUSH(&(*series)->allocations, allocation);
}

void memory_add(struct memory *memory, const struct event *event)
{
    const struct op *op = event->op;

    VECTOR_EXTEND(&memory->op_events, op->index + 1);

    uint8_t *kind = &memory->op_events.items[op->index];

    if (!*kind || op->is_nameless)
        *kind = (uint8_t)memory_event_of(op, event_name(event));
    memory->touched = NULL;
    if (*kind >= EVENT_LOG_SAMPLE)
        add_reading(memory, event, *kind);
    else if (*kind != EVENT_OF_NO_MEMORY && event->has_start)
        add_allocation(memory, event, *kind);
}

static bool place_readings(const struct source *source, struct readings *readings,
                           struct error *error)
{
    for (size_t i = 0; i < readings->list.count; i++) {
        if (!source_ns(source, &readings->list.items[i].time, error))
            return false;
    }
    return true;
}

static bool place_series(struct series *series, struct error *error)
{
    const struct source *source = series->process->source;
    struct span framework = value_text(value_get(&series->process->attributes, "framework"));

    series->is_pytorch |= span_is(framework, FRAMEWORK_PYTORCH);
    series->is_wall_clock = series->is_timed && source->origin_ns;
    series->has_rank = detect_rank(series->process, &series->rank);
    for (size_t i = 0; i < series->allocations.count; i++) {
        if (!source_ns(source, &series->allocations.items[i].after.time, error))
            return false;
    }
    for (size_t i = 0; i < series->markers.count; i++) {
        if (!source_ns(source, &series->markers.items[i].time, error))
            return false;
    }
    return place_readings(source, &series->readings, error) &&
           place_readings(source, &series->asides, error);
}

bool memory_end_source(struct memory *memory, const struct source *source, struct error *error)
{
    for (size_t i = 0; i < memory->by_track.count; i++) {
        if (memory->by_track.items[i])
            memory->by_track.items[i]->name = source->tracks.items[i]->name;
    }
    memory->by_track.count = 0;
    for (; memory->source_series < memory->series.count; memory->source_series++) {
        if (!place_series(memory->series.items[memory->source_series], error))
            return false;
    }
    for (; memory->source_phases < memory->phases.list.count; memory->source_phases++) {
        struct phase *phase = &memory->phases.list.items[memory->source_phases];

        if ((phase->start != PHASE_NO_START && !source_ns(source, &phase->start, error)) ||
            (phase->end != PHASE_NO_END && !source_ns(source, &phase->end, error)))
            return false;
    }
    return true;
}

void memory_free(struct memory *memory)
{
    for (size_t i = 0; i < memory->series.count; i++)
        series_free(memory->series.items[i]);
    vector_free(&memory->series);
    phases_free(&memory->phases);
    phases_free(&memory->callers);
    vector_free(&memory->op_events);
    vector_free(&memory->host_roles);
    vector_free(&memory->by_track);
    vector_free(&memory->sites);
    map_free(&memory->by_allocator);
    buffer_free(&memory->allocator.name);
    map_free(&memory->strings);
    arena_free(&memory->arena);
    *memory = (struct memory){0};
}
