#include "dialect/ops.h"

#include "base/count.h"
#include "base/text.h"
#include "dialect/names.h"

static const struct {
    const char *attribute;
    enum op_kind kind;
} kind_marks[] = {
    {"kernel_details", OP_KERNEL},
    {"memcpy_details", OP_COPY},
    {"memset_details", OP_MEMSET},
};

static const struct {
    const char *category;
    enum op_kind kind;
} category_kinds[] = {
    {"kernel", OP_KERNEL},
    {"Kernel", OP_KERNEL},
    {"gpu_memcpy", OP_COPY},
    {"Memcpy", OP_COPY},
    {"gpu_memset", OP_MEMSET},
    {"Memset", OP_MEMSET},
    {"cuda_sync", OP_ASIDE},
    {"gpu_user_annotation", OP_ASIDE},
    {"user_annotation", OP_ASIDE},
    {"python_function", OP_ASIDE},
    {"cuda_profiler_range", OP_ASIDE | OP_COUNTERS},
    {COUNTERS_CATEGORY, OP_ASIDE | OP_COUNTERS},
    {"cuda_event", OP_ASIDE},
    {"cpu_op", OP_ASIDE},
    {"overhead", OP_ASIDE},
    {PATH_CATEGORY, OP_ASIDE | OP_MARK},
    {"Trace", OP_ASIDE | OP_MARK},
};

unsigned op_kind_of_category(struct span category)
{
    for (size_t i = 0; category.size && i < COUNT_OF(category_kinds); i++) {
        if (span_is(category, category_kinds[i].category))
            return category_kinds[i].kind;
    }
    return 0;
}

bool category_is_pytorchs_host(struct span category)
{
    static const char *const categories[] = {
        "cpu_op",          "cuda_runtime", "cuda_driver", "user_annotation",
        "python_function", "Operator",     "Runtime",     NULL,
    };

    return span_is_among(category, categories);
}

bool flow_is_launch(struct span category, struct span name)
{
    return span_is(category, LAUNCH_FLOW) || span_is(category, "async_cpu_to_gpu") ||
           (span_starts_with(category, "async") && span_is(name, "launch"));
}

/* The calls of CUDA's and HIP's runtimes and drivers. The first that fits counts. */
static const struct name_rule calls[] = {
    {"*GraphLaunch*", LAUNCH_GRAPH},
    {"*LaunchKernel*", LAUNCH_KERNEL},
    {"*LaunchCooperativeKernel*", LAUNCH_KERNEL},
    {"*StreamBeginCapture*", LAUNCH_CAPTURE_BEGIN},
    {"*StreamEndCapture*", LAUNCH_CAPTURE_END},
    {NULL, LAUNCH_NONE},
};

static enum launch_role call_named(const char *name)
{
    bool is_of_runtime = string_starts_with(name, "cu") || string_starts_with(name, "hip");

    return is_of_runtime ? name_look_up(name, calls, 0) : LAUNCH_NONE;
}

/* XLA gives the scope as "name". TensorFlow's "tf_op" is "scope:type", where JAX has no type. */
static struct span find_scope(const msgpack_object *attributes)
{
    struct span scope = value_text(value_get(attributes, "name"));

    if (scope.size)
        return scope;
    scope = value_text(value_get(attributes, "tf_op"));
    if (span_starts_with(scope, "XlaModule:"))
        return (struct span){0};
    return span_without_suffix(scope, ":");
}

static const char *intern(struct map *strings, struct span text)
{
    return text.size ? map_intern(strings, text) : NULL;
}

static void find_kind(struct op *op)
{
    const msgpack_object *attributes = &op->attributes;

    op->kind =
        value_get(attributes, "ph") ? OP_ASIDE | OP_MARK : op_kind_of_category(op_category(op));
    for (size_t i = 0; i < COUNT_OF(kind_marks); i++) {
        if (value_get(attributes, kind_marks[i].attribute) ||
            op_field(op, span_from(kind_marks[i].attribute)) >= 0)
            op->kind |= kind_marks[i].kind;
    }
    if (op->kind || !op->hlo_op)
        return;
    /* A GPU's launch calls name an instruction too, but no ordinal, and have names of their own. */
    if (value_to_id(value_get(attributes, "device_ordinal"), &op->device_ordinal))
        op->kind = OP_CPU;
    else if (op->name == op->hlo_op)
        op->kind = OP_CPU_OLD;
}

/* Kineto gives every kernel a graph's id, which is 0 outside one. */
static bool has_graph(const struct op *op, const char *key)
{
    uint64_t id = 0;

    return value_to_id(value_get(&op->attributes, key), &id) && id;
}

void dialect_interpret(struct op *op, struct map *strings)
{
    struct span category = op_category(op);

    op->hlo_op = intern(strings, op_text(op, "hlo_op"));
    op->hlo_category = intern(strings, op_text(op, "hlo_category"));
    op->hlo_module = intern(strings, op_text(op, "hlo_module"));
    op->scope = op->hlo_op ? intern(strings, find_scope(&op->attributes)) : NULL;
    op->has_program_id = value_to_id(value_get(&op->attributes, "program_id"), &op->program_id);
    if (!op->has_program_id && op->hlo_category)
        op->program_id = hash_bytes(op_text(op, "long_name"));
    find_kind(op);
    op->launch_role = op->kind ? LAUNCH_NONE : call_named(op->name);
    op->is_in_command_buffer = string_starts_with(op->hlo_op, "command_buffer");
    op->awaits_alignment = op->is_in_command_buffer && !op_text(op, COMMAND_BUFFER_KEY).size;
    op->is_aligned = !op->is_in_command_buffer && op_text(op, COMMAND_BUFFER_KEY).size;
    op->is_in_graph = op->is_in_command_buffer || op->is_aligned ||
                      has_graph(op, "cuda_graph_id") || has_graph(op, "graph id");
    if (op->hlo_op || op->hlo_module || value_get(&op->attributes, "kernel_details"))
        op->framework = FRAMEWORK_XLA;
    else if (op_kind_of_category(category) & OP_GPU_WORK || category_is_pytorchs_host(category))
        op->framework = FRAMEWORK_TORCH;
}

void dialect_interpret_source(struct source *source, const msgpack_object *attributes)
{
    const msgpack_object *job = value_get(attributes, "distributedInfo");

    value_to_unsigned(value_get(job, "world_size"), &source->world_size);
    source->states_host |= value_get(attributes, "host_name") != NULL;
}

uint64_t op_command_buffer_number(const struct op *op)
{
    const char *digits = op->hlo_op + strcspn(op->hlo_op, "0123456789");

    return strtoull(digits, NULL, 10);
}

bool op_graph_node(const struct op *op, uint64_t *node)
{
    return value_to_id(value_get(&op->attributes, "cuda_graph_node_id"), node);
}

const char *op_instruction(const struct op *op)
{
    return op->is_in_command_buffer ? NULL : op->hlo_op;
}

struct stated_cost op_stated_cost(const struct op *op)
{
    struct stated_cost cost = {value_as_count(value_get(&op->attributes, "model_flops")),
                               value_as_count(value_get(&op->attributes, "flops")),
                               value_as_count(value_get(&op->attributes, "bytes_accessed"))};

    if (count_is_known(cost.scaled_flops) && (!cost.flops || !count_is_known(cost.flops)))
        cost.flops = cost.scaled_flops;
    return cost;
}

struct span op_source_line(const struct op *op)
{
    return op_text(op, "source");
}

struct span op_instruction_text(const struct op *op)
{
    struct span text = op_text(op, "long_name");

    if (!text.size)
        text = span_from(op->name);
    return span_contains(text, " = ") ? text : (struct span){0};
}

bool name_is_of_control_flow(const char *instruction)
{
    static const char *const stems[] = {"while", "conditional", "cond",
                                        "call",  "closed_call", NULL};
    struct span rest = span_from(instruction);

    return span_is_among(span_split(&rest, '.'), stems);
}

bool scope_is_of_dot(const char *scope)
{
    return span_contains(span_from(scope), "dot_general");
}
