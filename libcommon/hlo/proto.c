/* A module from protobuf. */
#include "base/limits.h"
#include "base/wire.h"
#include "hlo.pb-c.h"
#include "hlo/peers_proto.h"
#include "hlo/read.h"

enum {
    PROTO_MODULE = WIRE_TAG(1, WIRE_BYTES),

    MODULE_NAME = WIRE_TAG(1, WIRE_BYTES),
    MODULE_ENTRY_NAME = WIRE_TAG(2, WIRE_BYTES),
    MODULE_ID = WIRE_TAG(5, WIRE_VARINT),
    MODULE_COMPUTATION = WIRE_TAG(3, WIRE_BYTES),
    MODULE_ENTRY_ID = WIRE_TAG(6, WIRE_VARINT),
    MODULE_SCHEDULE = WIRE_TAG(7, WIRE_BYTES),
    MODULE_ALIASES = WIRE_TAG(8, WIRE_BYTES),
    MODULE_DEVICES = WIRE_TAG(15, WIRE_BYTES),
    MODULE_STACK_FRAMES = WIRE_TAG(17, WIRE_BYTES),
    MODULE_DONORS = WIRE_TAG(18, WIRE_BYTES),
    MODULE_PAYLOAD = WIRE_TAG(22, WIRE_BYTES),

    ALIAS_PARAMETER = WIRE_TAG(2, WIRE_VARINT),
    DONOR_PARAMETER = WIRE_TAG(1, WIRE_VARINT),

    COMPUTATION_NAME = WIRE_TAG(1, WIRE_BYTES),
    COMPUTATION_INSTRUCTION = WIRE_TAG(2, WIRE_BYTES),
    COMPUTATION_ID = WIRE_TAG(5, WIRE_VARINT),
    COMPUTATION_ROOT_ID = WIRE_TAG(6, WIRE_VARINT),

    PRECISION_HIGHEST = 2,
    LONGEST_SCALAR_LITERAL = 64,
};

/* A computation whose instructions are still packed. */
struct pending {
    struct hlo_computation *computation;
    struct span bytes;
    uint64_t root_id;
    uint64_t id;
};

struct decoder {
    struct hlo_module *module;
    VECTOR(struct pending) pending;
    struct map computations; /* by id */
    VECTOR(struct span) payloads;
    const Xla__StackFrameIndex *frames;
    struct map sequences;     /* of the schedule, by computation */
    struct arena frame_arena; /* holds those too */

    struct map instructions; /* of the current computation, by id */
    struct arena scratch;    /* for the current instruction */
};

static void decoder_free(struct decoder *decoder)
{
    vector_free(&decoder->pending);
    vector_free(&decoder->payloads);
    map_free(&decoder->computations);
    map_free(&decoder->instructions);
    map_free(&decoder->sequences);
    arena_free(&decoder->frame_arena);
    arena_free(&decoder->scratch);
}

/* An id is a computation's in its upper half and a place in its lower, which alone may be given. */
static const struct hlo_instruction *recall_instruction(const struct decoder *decoder, uint64_t id)
{
    const struct map *map = &decoder->instructions;
    const struct hlo_instruction *instruction = map_recall(map, id);
    uint64_t first_id;

    if (instruction || !map->values.count || id > UINT32_MAX)
        return instruction;
    memcpy(&first_id, map_key(map->values.items[0]).data, sizeof first_id);
    return map_recall(map, (first_id & ~(uint64_t)UINT32_MAX) | id);
}

static const char *copy_text(struct decoder *decoder, ProtobufCBinaryData text)
{
    return hlo_module_string(decoder->module, wire_span(text));
}

/* protobuf-c gives a repeated field as `field` and `n_field`. */
#define COPY_NUMBERS(decoder, message, field)                                                      \
    hlo_module_numbers((decoder)->module, (message)->field, (message)->n_##field)

static void decode_array(struct decoder *decoder, const Xla__Shape *message,
                         struct hlo_shape *shape)
{
    shape->type = element_type_by_code(message->element_type);
    shape->type_name =
        shape->type ? shape->type->name
                    : hlo_module_string(decoder->module,
                                        span_from(arena_printf(&decoder->scratch, "type%" PRId32,
                                                               message->element_type)));
    shape->sizes = COPY_NUMBERS(decoder, message, dimensions);
    if (!message->layout)
        return;
    shape->layout = COPY_NUMBERS(decoder, message->layout, minor_to_major);
    shape->memory_space = message->layout->memory_space;
    if ((uint64_t)message->layout->element_size_in_bits <= WIDEST_ELEMENT_BITS)
        shape->packed_bits = (unsigned)message->layout->element_size_in_bits;
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static bool decode_shape(struct decoder *decoder, struct span bytes, unsigned depth,
                         struct hlo_shape *shape, struct error *error)
{
    if (depth > LIMIT_HLO_NESTING)
        return FAIL(error, "a shape is nested past the limit of %d", LIMIT_HLO_NESTING);

    const Xla__Shape *message = wire_unpack(&xla__shape__descriptor, bytes, &decoder->scratch);

    if (!message)
        return FAIL(error, "a shape is malformed");
    if (message->element_type != HLO_TUPLE_CODE && message->element_type != HLO_BUFFER_CODE) {
        decode_array(decoder, message, shape);
        return hlo_shape_measure(shape, error);
    }

    size_t count = message->n_tuple_shapes;
    struct hlo_shape *children = ARENA_NEW(&decoder->module->arena, struct hlo_shape, count);

    *shape = (struct hlo_shape){.is_tuple = true, .children = children, .child_count = count};
    for (size_t i = 0; i < count; i++) {
        if (!decode_shape(decoder, wire_span(message->tuple_shapes[i]), depth + 1, &children[i],
                          error))
            return false;
    }
    return hlo_shape_measure(shape, error);
}

static bool is_id(int32_t id, size_t count)
{
    return id > 0 && (size_t)id <= count;
}

static void decode_metadata(struct decoder *decoder, const Xla__OpMetadata *metadata,
                            struct hlo_instruction *instruction)
{
    const Xla__StackFrameIndex *frames = decoder->frames;

    instruction->scope = copy_text(decoder, metadata->op_name);
    instruction->source_file = copy_text(decoder, metadata->source_file);
    instruction->source_line = metadata->source_line;
    if (instruction->source_file || !frames ||
        !is_id(metadata->stack_frame_id, frames->n_stack_frames))
        return;

    int32_t location_id = frames->stack_frames[metadata->stack_frame_id - 1]->file_location_id;

    if (!is_id(location_id, frames->n_file_locations))
        return;

    const Xla__StackFrameIndex__FileLocation *location = frames->file_locations[location_id - 1];

    if (is_id(location->file_name_id, frames->n_file_names)) {
        instruction->source_file =
            copy_text(decoder, frames->file_names[location->file_name_id - 1]);
        instruction->source_line = location->line;
    }
}

static struct sliding_window decode_window(struct decoder *decoder, const Xla__Window *window)
{
    struct window_dimension *dimensions =
        ARENA_NEW(&decoder->module->arena, struct window_dimension, window->n_dimensions);

    for (size_t i = 0; i < window->n_dimensions; i++) {
        const Xla__Window__Dimension *from = window->dimensions[i];

        dimensions[i] = (struct window_dimension){
            .size = from->size,
            .stride = MAX(from->stride, 1),
            .padding_low = from->padding_low,
            .padding_high = from->padding_high,
            .window_dilation = MAX(from->window_dilation, 1),
            .base_dilation = MAX(from->base_dilation, 1),
        };
    }
    return (struct sliding_window){dimensions, window->n_dimensions};
}

static const struct hlo_convolution_dimensions *
decode_convolution(struct decoder *decoder, const Xla__ConvolutionDimensions *from)
{
    struct hlo_convolution_dimensions named = {
        .input_spatial = COPY_NUMBERS(decoder, from, input_spatial),
        .kernel_input_feature = from->kernel_input_feature,
        .kernel_spatial = COPY_NUMBERS(decoder, from, kernel_spatial),
        .output_batch = from->output_batch,
        .output_feature = from->output_feature,
        .output_spatial = COPY_NUMBERS(decoder, from, output_spatial),
    };

    return arena_duplicate(&decoder->module->arena, &named, 1, sizeof named);
}

static const struct hlo_dot_dimensions *decode_dot(struct decoder *decoder,
                                                   const Xla__Instruction *message)
{
    const Xla__RaggedDotDimensions *ragged = message->ragged_dot_dimension_numbers;
    const Xla__DotDimensions *from = ragged ? ragged->dot : message->dot_dimension_numbers;

    if (!from)
        return NULL;

    struct hlo_dot_dimensions dot = {
        .lhs_batch = COPY_NUMBERS(decoder, from, lhs_batch),
        .lhs_contracting = COPY_NUMBERS(decoder, from, lhs_contracting),
        .rhs_batch = COPY_NUMBERS(decoder, from, rhs_batch),
        .rhs_contracting = COPY_NUMBERS(decoder, from, rhs_contracting),
        .rhs_group = ragged ? COPY_NUMBERS(decoder, ragged, rhs_group) : (struct numbers){0},
    };

    return arena_duplicate(&decoder->module->arena, &dot, 1, sizeof dot);
}

static struct span decode_config(struct decoder *decoder, const Xla__Instruction *message)
{
    const Xla__Payload *payload = message->backend_config_payload;
    struct span config = wire_span(message->backend_config);

    if (payload && payload->has_id && (uint64_t)payload->id < decoder->payloads.count)
        return decoder->payloads.items[payload->id];
    if (payload && payload->has_value)
        config = wire_span(payload->value);
    config.data = arena_copy(&decoder->module->arena, config);
    return config;
}

/* Only a scalar is unpacked: another literal may run to gigabytes. */
static void decode_value(struct decoder *decoder, const Xla__Instruction *message,
                         struct hlo_instruction *instruction)
{
    if (!message->literal.len || message->literal.len > LONGEST_SCALAR_LITERAL)
        return;

    const Xla__Literal *literal =
        wire_unpack(&xla__literal__descriptor, wire_span(message->literal), &decoder->scratch);

    if (!literal || literal->n_s32s + literal->n_s64s + literal->n_u32s != 1)
        return;
    instruction->has_value = true;
    if (literal->n_s64s)
        instruction->number = literal->s64s[0];
    else
        instruction->number = literal->n_s32s ? literal->s32s[0] : (int64_t)literal->u32s[0];
}

static void decode_attributes(struct decoder *decoder, const Xla__Instruction *message,
                              struct hlo_instruction *instruction)
{
    const Xla__PrecisionConfig *precision = message->precision_config;

    instruction->target = copy_text(decoder, message->custom_call_target);
    instruction->number = message->tuple_index ? message->tuple_index : message->parameter_number;
    instruction->dimensions = message->n_fft_length ? COPY_NUMBERS(decoder, message, fft_length)
                                                    : COPY_NUMBERS(decoder, message, dimensions);
    instruction->groups = MAX(message->feature_group_count, message->batch_group_count);
    instruction->algorithm = precision ? hlo_algorithm_by_code(precision->algorithm) : NULL;
    instruction->config = decode_config(decoder, message);
    instruction->is_less_than = span_is(wire_span(message->comparison_direction), "LT");
    decode_value(decoder, message, instruction);
    peers_decode(decoder->module, message, instruction);
    if (message->metadata)
        decode_metadata(decoder, message->metadata, instruction);
    if (message->window)
        instruction->window = decode_window(decoder, message->window);
    if (message->convolution_dimension_numbers)
        instruction->convolution =
            decode_convolution(decoder, message->convolution_dimension_numbers);
    instruction->dot = decode_dot(decoder, message);
    for (size_t i = 0; precision && i < precision->n_operand_precision; i++)
        instruction->wants_full_precision |= precision->operand_precision[i] == PRECISION_HIGHEST;
}

static bool link_instruction(struct decoder *decoder, const Xla__Instruction *message,
                             struct hlo_instruction *instruction, struct error *error)
{
    struct arena *arena = &decoder->module->arena;

    instruction->id = (uint64_t)message->id;
    instruction->operand_count = message->n_operand_ids;
    instruction->callee_count = message->n_called_computation_ids;
    instruction->operands =
        ARENA_NEW(arena, const struct hlo_instruction *, instruction->operand_count);
    instruction->callees = ARENA_NEW(arena, struct hlo_computation *, instruction->callee_count);
    for (size_t i = 0; i < instruction->operand_count; i++) {
        instruction->operands[i] = recall_instruction(decoder, (uint64_t)message->operand_ids[i]);
        if (!instruction->operands[i])
            return FAIL(error, "its operand %zu is missing", i);
    }
    for (size_t i = 0; i < instruction->callee_count; i++) {
        instruction->callees[i] =
            map_recall(&decoder->computations, (uint64_t)message->called_computation_ids[i]);
        if (!instruction->callees[i])
            return FAIL(error, "a computation that it calls is missing");
    }
    map_remember(&decoder->instructions, instruction->id, instruction);
    return true;
}

static bool decode_instruction(struct decoder *decoder, struct span bytes,
                               struct hlo_instruction *instruction, struct error *error)
{
    arena_clear(&decoder->scratch);

    const Xla__Instruction *message =
        wire_unpack(&xla__instruction__descriptor, bytes, &decoder->scratch);

    if (!message)
        return FAIL(error, "an instruction is malformed");
    instruction->name = copy_text(decoder, message->name);
    instruction->opcode = copy_text(decoder, message->opcode);
    if (!instruction->name || !instruction->opcode)
        return FAIL(error, "an instruction's name or opcode is malformed");
    decode_attributes(decoder, message, instruction);
    return (decode_shape(decoder, wire_span(message->shape), 0, &instruction->shape, error) &&
            link_instruction(decoder, message, instruction, error)) ||
           FAIL_WITHIN(error, "instruction %s", instruction->name);
}

/* A sequence that does not fit its computation is passed over. */
static void decode_schedule(struct decoder *decoder, const struct pending *pending)
{
    const Xla__Schedule__Sequence *sequence = map_recall(&decoder->sequences, pending->id);
    size_t count = pending->computation->instruction_count;

    if (!sequence || sequence->n_instruction_ids != count)
        return;

    const struct hlo_instruction **order =
        ARENA_NEW(&decoder->module->arena, const struct hlo_instruction *, count);

    for (size_t i = 0; i < count; i++) {
        order[i] = recall_instruction(decoder, (uint64_t)sequence->instruction_ids[i]);
        if (!order[i])
            return;
    }
    pending->computation->schedule = order;
}

static bool decode_computation(struct decoder *decoder, const struct pending *pending,
                               struct error *error)
{
    struct hlo_computation *computation = pending->computation;
    struct hlo_instruction *next = computation->instructions;
    struct span bytes = pending->bytes;
    struct wire_field field;

    map_free(&decoder->instructions);
    while (wire_read_field(&bytes, &field)) {
        if (field.tag == COMPUTATION_INSTRUCTION &&
            !decode_instruction(decoder, field.bytes, next++, error))
            return false;
    }
    computation->root = recall_instruction(decoder, pending->root_id);
    if (!computation->root)
        computation->root = next - 1;
    decode_schedule(decoder, pending);
    return true;
}

/* Makes room for a computation, so that any other can refer to it. */
static bool declare_computation(struct decoder *decoder, struct span bytes, struct error *error)
{
    struct hlo_module *module = decoder->module;
    struct hlo_computation *computation = ARENA_NEW(&module->arena, struct hlo_computation, 1);
    struct pending pending = {computation, bytes, 0};
    struct wire_field field;

    while (bytes.size) {
        if (!wire_read_field(&bytes, &field))
            return FAIL(error, "a computation is malformed");
        if (field.tag == COMPUTATION_NAME)
            computation->name = hlo_module_string(module, field.bytes);
        else if (field.tag == COMPUTATION_ID)
            pending.id = field.value;
        else if (field.tag == COMPUTATION_ROOT_ID)
            pending.root_id = field.value;
        else if (field.tag == COMPUTATION_INSTRUCTION && field.bytes.size)
            computation->instruction_count++;
        else if (field.tag == COMPUTATION_INSTRUCTION)
            return FAIL(error, "an instruction is empty");
    }
    if (!computation->name)
        computation->name = "(unnamed)";
    if (!computation->instruction_count)
        return FAIL(error, "computation %s is empty", computation->name);
    computation->instructions =
        ARENA_NEW(&module->arena, struct hlo_instruction, computation->instruction_count);
    VECTOR_PUSH(&decoder->pending, pending);
    VECTOR_PUSH(&module->computations, computation);
    map_remember(&decoder->computations, pending.id, computation);
    return true;
}

static bool declare_schedule(struct decoder *decoder, struct span bytes, struct error *error)
{
    const Xla__Schedule *schedule =
        wire_unpack(&xla__schedule__descriptor, bytes, &decoder->frame_arena);

    if (!schedule)
        return FAIL(error, "the schedule is malformed");
    for (size_t i = 0; i < schedule->n_sequences; i++) {
        const Xla__Schedule__Entry *entry = schedule->sequences[i];

        if (entry->value)
            map_remember(&decoder->sequences, (uint64_t)entry->key, entry->value);
    }
    return true;
}

/* Each of the list's fields is an entry, which leaves out a parameter's number of 0. */
static void declare_donated(struct hlo_module *module, struct span list, uint64_t parameter_tag)
{
    struct wire_field entry;
    struct wire_field field;

    while (wire_read_field(&list, &entry)) {
        int64_t number = 0;

        while (wire_read_field(&entry.bytes, &field))
            number = field.tag == parameter_tag ? (int64_t)field.value : number;
        VECTOR_PUSH(&module->donated, number);
    }
}

static bool declare_field(struct decoder *decoder, const struct wire_field *field,
                          struct error *error)
{
    struct span copy = field->bytes;

    switch (field->tag) {
    case MODULE_NAME:
        decoder->module->name = hlo_module_string(decoder->module, field->bytes);
        return true;
    case MODULE_ID:
        decoder->module->id = field->value;
        return true;
    case MODULE_COMPUTATION:
        return declare_computation(decoder, field->bytes, error);
    case MODULE_SCHEDULE:
        return declare_schedule(decoder, field->bytes, error);
    case MODULE_ALIASES:
        declare_donated(decoder->module, field->bytes, ALIAS_PARAMETER);
        return true;
    case MODULE_DONORS:
        declare_donated(decoder->module, field->bytes, DONOR_PARAMETER);
        return true;
    case MODULE_DEVICES:
        peers_decode_devices(decoder->module, wire_unpack(&xla__device_assignment__descriptor,
                                                          field->bytes, &decoder->scratch));
        return true;
    case MODULE_PAYLOAD:
        copy.data = arena_copy(&decoder->module->arena, copy);
        VECTOR_PUSH(&decoder->payloads, copy);
        return true;
    case MODULE_STACK_FRAMES:
        decoder->frames =
            wire_unpack(&xla__stack_frame_index__descriptor, field->bytes, &decoder->frame_arena);
        return decoder->frames || FAIL(error, "the table of stack frames is malformed");
    default:
        return true;
    }
}

static bool decode_module(struct decoder *decoder, struct span bytes, struct error *error)
{
    struct hlo_module *module = decoder->module;
    struct wire_field field;
    uint64_t entry_id = 0;

    while (bytes.size) {
        if (!wire_read_field(&bytes, &field))
            return FAIL(error, "the module is malformed");
        if (field.tag == MODULE_ENTRY_ID)
            entry_id = field.value;
        if (!declare_field(decoder, &field, error))
            return false;
    }
    for (size_t i = 0; i < decoder->pending.count; i++) {
        if (!decode_computation(decoder, &decoder->pending.items[i], error))
            return false;
    }
    module->entry = map_recall(&decoder->computations, entry_id);
    if (!module->entry && module->computations.count)
        module->entry = module->computations.items[module->computations.count - 1];
    return hlo_module_seal(module, error);
}

bool hlo_read_proto(struct hlo_module *module, struct span bytes, struct error *error)
{
    struct decoder decoder SCOPED(decoder_free) = {.module = module};
    struct span module_bytes = {0};
    struct wire_field field;

    for (struct span rest = bytes; rest.size && module_bytes.data != bytes.data;) {
        if (!wire_read_field(&rest, &field))
            return FAIL(error, "the protobuf is malformed or cut short");
        if (field.tag == PROTO_MODULE)
            module_bytes = field.bytes;
        /* An HloProto has no such field, so this is the module alone. */
        if (field.tag == MODULE_ENTRY_NAME)
            module_bytes = bytes;
    }
    return decode_module(&decoder, module_bytes, error);
}
