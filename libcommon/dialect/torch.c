#include "dialect/torch.h"

#include "base/text.h"
#include "dialect/names.h"
#include "dialect/ops.h"
#include "dialect/serving.h"

#include <strings.h>

#define MODULE_PREFIX "nn.Module: "

/* Inputs. */

static const char *const input_keys[INPUT_COUNT] = {"Input Dims", "Input type", "Input Strides",
                                                    "Concrete Inputs"};

static struct span own_input(const struct event *event, enum torch_input input)
{
    return event_packed(event, op_field(event->op, span_from(input_keys[input])));
}

void torch_append_own_inputs(struct buffer *out, const struct event *event)
{
    for (enum torch_input input = 0; input < INPUT_COUNT; input++)
        buffer_append_span(out, own_input(event, input));
}

struct torch_inputs torch_inputs_of(const struct event *event, msgpack_zone *zone)
{
    struct torch_inputs inputs = {0};

    for (enum torch_input input = 0; input < INPUT_COUNT; input++) {
        const msgpack_object *list = value_get(&event->op->attributes, input_keys[input]);
        struct span packed = own_input(event, input);
        msgpack_object own;

        if (!list && packed.size) {
            own = value_unpack(&packed, zone);
            list = &own;
        }
        inputs.lists[input] = value_items(list);
        inputs.has_shapes |= input == INPUT_DIMS && list && list->type == MSGPACK_OBJECT_ARRAY;
    }
    return inputs;
}

/* Types. */

/* By the number of the dtype: as c10 calls them, and as C++ does. */
static const struct {
    const char *names;
    const char *type;
} types[] = {
    {"Byte,unsigned char", "u8"},
    {"Char,signed char", "s8"},
    {"Short,short int", "s16"},
    {"Int", "s32"},
    {"Long,long int,long long,long long int,__int64", "s64"},
    {"Half", "f16"},
    {"Float", "f32"},
    {"Double", "f64"},
    [9] = {"ComplexFloat,complex<float>", "c64"},
    {"ComplexDouble,complex<double>", "c128"},
    {"Bool", "pred"},
    [15] = {"BFloat16", "bf16"},
    [23] = {"Float8_e5m2", "f8e5m2"},
    {"Float8_e4m3fn", "f8e4m3fn"},
    {"Float8_e5m2fnuz", "f8e5m2fnuz"},
    {"Float8_e4m3fnuz", "f8e4m3fnuz"},
    {"UInt16,unsigned short,short unsigned int", "u16"},
    {"UInt32,unsigned int", "u32"},
    {"UInt64,unsigned long,long unsigned int", "u64"},
    [44] = {"Float8_e8m0fnu", "f8e8m0fnu"},
};

struct span torch_type_name(struct span given)
{
    struct span name = span_without_prefix(given, "c10::");

    for (size_t i = 0; name.size && i < COUNT_OF(types); i++) {
        for (struct span rest = span_from(types[i].names); rest.data;) {
            struct span known = span_split(&rest, ',');

            if (known.size == name.size && strncasecmp(known.data, name.data, name.size) == 0)
                return span_from(types[i].type);
        }
    }
    return given;
}

struct span torch_type_by_code(int64_t code)
{
    return span_from((uint64_t)code < COUNT_OF(types) ? types[code].type : NULL);
}

/* What is no tensor has a capital: "Scalar", and in 2021 "Int" and "Double". */
bool torch_type_is_tensor(struct span type)
{
    return type.size && (type.data[0] < 'A' || type.data[0] > 'Z');
}

bool torch_type_is_list(struct span type)
{
    return span_is(type, "TensorList");
}

bool torch_type_is_value(struct span type)
{
    return span_starts_with(type, "Scalar");
}

struct span torch_kernel_type(const char *kernel, uint64_t *bytes)
{
    const char *opaque = strstr(kernel, "OpaqueType<");
    const char *functor = strstr(kernel, "Functor<");
    const char *open = strchr(opaque ? opaque : functor ? functor : kernel, '<');

    if (!open || !(functor || strstr(kernel, "CatArray")))
        return (struct span){0};
    if (opaque)
        *bytes = strtoull(open + 1, NULL, 10);
    return torch_type_name((struct span){open + 1, strcspn(open + 1, ",>")});
}

/* Frames. */

struct source_line torch_stack_source(const struct event *event)
{
    msgpack_object stack = event_attribute(event, span_from("Call stack"));
    struct source_line best = {0};

    for (struct span rest = value_text(&stack); rest.data && best.author != AUTHOR_USER;) {
        struct source_line source = frame_read(span_split(&rest, ';'));

        best = source.author > best.author ? source : best;
    }
    return best;
}

static enum pass pass_of_op(const struct op *op)
{
    static const struct name_rule passes[] = {
        {"autograd::engine::evaluate_function*", PASS_BACKWARD},
        {"torch::autograd::*", PASS_BACKWARD},
        {"*Backward", PASS_BACKWARD},
        {"*Backward[0-9]", PASS_BACKWARD},
        {"aten::_fused_ada*", PASS_OPTIMISER},
        {"aten::_fused_sgd*", PASS_OPTIMISER},
        {"aten::_amp_*", PASS_OPTIMISER},
        {NULL, PASS_OTHER},
    };
    enum pass pass = name_look_up(op->name, passes, 0);

    return pass || op_field(op, span_from("Sequence number")) < 0 ? pass : PASS_FORWARD;
}

/* Those of steps and captures, and the compiler's, are no part of the user's program. */
static struct torch_frame read_annotation(const char *name)
{
    struct batch batch;

    if (batch_read(&batch, name) || capture_tokens(name))
        return (struct torch_frame){.pass = PASS_FORWARD};
    if (string_starts_with(name, STEP_PREFIX) ||
        string_starts_with(name, "## Call CompiledFxGraph"))
        return (struct torch_frame){0};
    return (struct torch_frame){.scope = span_from(name),
                                .pass = string_starts_with(name, "Optimizer.") ? PASS_OPTIMISER
                                                                               : PASS_OTHER};
}

static struct torch_frame read_function(const char *name)
{
    static const char *const of_optimiser[] = {"*torch/optim/*", "*torch/nn/utils/clip_grad.py*",
                                               "*/amp/grad_scaler.py*: unscale_", NULL};

    if (string_starts_with(name, MODULE_PREFIX))
        return (struct torch_frame){.scope = span_from(name + strlen(MODULE_PREFIX)),
                                    .pass = PASS_FORWARD};
    return (struct torch_frame){.source = frame_read(span_from(name)),
                                .pass = name_fits_any(name, of_optimiser, 0) ? PASS_OPTIMISER
                                                                             : PASS_OTHER};
}

struct torch_frame torch_frame_of(const struct op *op)
{
    /* Until 2022, annotations were ops too. */
    static const char *const annotations[] = {STEP_PREFIX "*", "Optimizer.*#*", NULL};
    struct span category = op_category(op);
    bool is_op = span_is(category, "cpu_op") || span_is(category, "Operator");

    if (span_is(category, "python_function"))
        return read_function(op->name);
    if (is_op ? name_fits_any(op->name, annotations, 0) : span_is(category, "user_annotation"))
        return read_annotation(op->name);
    return (struct torch_frame){is_op, is_op && strstr(op->name, "CheckpointFunctionBackward"),
                                is_op ? pass_of_op(op) : PASS_OTHER};
}

bool torch_op_is_over_lists(const char *name)
{
    return string_starts_with(name, "aten::_foreach_");
}

bool torch_flow_is_gradient(const char *name)
{
    return strcmp(name, "fwdbwd") == 0 || strcmp(name, "forward_backward") == 0;
}

/* Graphs. */

struct span torch_launched_kernel(const struct op *launch)
{
    return op_text(launch, "kernel");
}

uint64_t torch_graph_node(const struct event *kernel)
{
    msgpack_object id = event_attribute(kernel, span_from("graph node id"));
    uint64_t node = 0;

    value_to_id(&id, &node);
    return node;
}
