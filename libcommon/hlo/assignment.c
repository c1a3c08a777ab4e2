#include "hlo/assignment.h"

#include "base/text.h"
#include "base/wire.h"
#include "hlo.pb-c.h"

enum {
    PROTO_ASSIGNMENT = WIRE_TAG(3, WIRE_BYTES),
    MODULE_ENTRY_NAME = WIRE_TAG(2, WIRE_BYTES),
    HEAP_FREE = 1,
};

/* The first that fits counts: a donated parameter is an output too. */
static const struct {
    const char *name;
    const char *in_dump;
} uses[] = {
    {"parameter", "parameter "},        {"constant", "constant"},
    {"thread_local", "thread-local"},   {"output", "maybe-live-out"},
    {"temporary", "preallocated-temp"},
};

/* "color 1, parameter 0, shape |f32[4]| at ShapeIndex {}, maybe-live-out" */
void hlo_buffer_describe(struct hlo_buffer *buffer, struct span description)
{
    for (size_t i = 0; !buffer->use && i < COUNT_OF(uses); i++) {
        if (span_contains(description, uses[i].in_dump))
            buffer->use = uses[i].name;
    }
    buffer->is_output = span_contains(description, "maybe-live-out");
    if (!span_starts_with(description, "color ") ||
        !text_to_unsigned(span_without_prefix(span_split(&description, ','), "color "),
                          &buffer->space))
        buffer->space = 0;
}

static const char *use_of(const Xla__BufferAllocation *allocation)
{
    const protobuf_c_boolean is[COUNT_OF(uses)] = {
        allocation->is_entry_computation_parameter, allocation->is_constant,
        allocation->is_thread_local, allocation->maybe_live_out, true};
    size_t use = 0;

    while (!is[use])
        use++;
    return uses[use].name;
}

/* In a module by itself, which names its entry, field 3 is a computation. */
struct span hlo_find_assignment(struct span proto)
{
    struct span assignment = {0};
    struct wire_field field;

    while (wire_read_field(&proto, &field)) {
        if (field.tag == MODULE_ENTRY_NAME)
            return (struct span){0};
        if (field.tag == PROTO_ASSIGNMENT)
            assignment = field.bytes;
    }
    return assignment;
}

/* Early versions give the instruction's name, and later ones its id. */
static void locate(const struct hlo_module *module, const struct map *instructions,
                   const Xla__LogicalBuffer__Location *location, struct hlo_buffer *buffer)
{
    buffer->instruction = location->instruction_name && *location->instruction_name
                              ? hlo_module_find(module, location->instruction_name)
                              : map_recall(instructions, (uint64_t)location->instruction_id);
    buffer->index = (struct numbers){location->shape_index, location->n_shape_index};
    buffer->shape = buffer->instruction ? &buffer->instruction->shape : NULL;
    for (size_t i = 0; buffer->shape && i < location->n_shape_index; i++) {
        uint64_t child = (uint64_t)location->shape_index[i];

        buffer->shape = child < buffer->shape->child_count ? &buffer->shape->children[child] : NULL;
    }
}

static void index_instructions(struct map *by_id, const struct hlo_module *module)
{
    for (size_t i = 0; i < module->computations.count; i++) {
        const struct hlo_computation *computation = module->computations.items[i];

        for (size_t j = 0; j < computation->instruction_count; j++)
            map_remember(by_id, computation->instructions[j].id, &computation->instructions[j]);
    }
}

/* A value lives from the event that allocates or shares it to the one that frees it. */
static void find_lives(struct map *lives, const Xla__BufferAssignment *assignment)
{
    uint64_t moment = 0;

    for (size_t i = 0; i < assignment->n_heap_traces; i++) {
        const Xla__HeapTrace *trace = assignment->heap_traces[i];
        uint64_t end = moment + trace->n_events;

        for (size_t j = 0; j < trace->n_events; j++, moment++) {
            struct hlo_life *life =
                map_insert(lives, SPAN_OF(trace->events[j]->buffer_id), sizeof *life, NULL);

            if (trace->events[j]->kind == HEAP_FREE)
                life->end = life->end ? moment : 0;
            else
                *life = (struct hlo_life){life->end ? life->start : moment, end};
        }
    }
}

bool hlo_each_buffer(const struct hlo_module *module, struct span bytes, hlo_buffer_visitor *visit,
                     void *context, struct error *error)
{
    struct map instructions SCOPED(map_free) = {0};
    struct map lives SCOPED(map_free) = {0};
    struct map values SCOPED(map_free) = {0};
    const Xla__BufferAssignment *assignment =
        wire_unpack(&xla__buffer_assignment__descriptor, bytes, &values.arena);

    if (!assignment)
        return FAIL(error, "its buffer assignment is malformed");
    if (assignment->n_buffer_allocations)
        index_instructions(&instructions, module);
    find_lives(&lives, assignment);
    for (size_t i = 0; i < assignment->n_logical_buffers; i++)
        map_remember(&values, (uint64_t)assignment->logical_buffers[i]->id,
                     assignment->logical_buffers[i]);
    for (size_t i = 0; i < assignment->n_buffer_allocations; i++) {
        const Xla__BufferAllocation *allocation = assignment->buffer_allocations[i];

        for (size_t j = 0; j < allocation->n_assigned; j++) {
            const Xla__BufferAllocation__Assigned *assigned = allocation->assigned[j];
            const Xla__LogicalBuffer *value =
                map_recall(&values, (uint64_t)assigned->logical_buffer_id);
            const struct hlo_life *life = map_find(&lives, SPAN_OF(assigned->logical_buffer_id));
            struct hlo_buffer buffer = {
                .bytes = (uint64_t)assigned->size,
                .offset = (uint64_t)assigned->offset,
                .allocation = (uint64_t)allocation->index,
                .allocation_bytes = (uint64_t)allocation->size,
                .use = use_of(allocation),
                .space = (uint64_t)allocation->color,
                .is_output = allocation->maybe_live_out,
                .life = life ? *life : (struct hlo_life){0},
            };

            if (assigned->size < 0 || assigned->offset < 0 || allocation->index < 0 ||
                allocation->size < 0)
                return FAIL(error, "a buffer has a negative size or place");
            if (value && value->defined_at)
                locate(module, &instructions, value->defined_at, &buffer);
            visit(context, &buffer);
        }
    }
    return true;
}
