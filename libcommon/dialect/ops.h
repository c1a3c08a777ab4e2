/* What the profilers' names and keys mean. It is applied to each op as a stream is read. */
#pragma once

#include "stream/profile.h"

#define STEP_PREFIX "ProfilerStep#"
#define DISPATCH_PREFIX "PjitFunction("
#define RUN_ID_KEY "run_id"
#define COLLECTIVE_CALL_PREFIX "nccl:"
#define CPU_OP_END_PREFIX "end: "

/* The category and the name of Kineto's flows from a launch to what it launched. */
#define LAUNCH_FLOW "ac2g"

/* Ours: the table of a critical path, and the category of the events that mark it in a trace. */
#define PATH_CATEGORY "critical_path"

/* Ours: it keeps the name of the command buffer, once that has been aligned. */
#define COMMAND_BUFFER_KEY "command_buffer"

/* By the "cat" of a trace's event. The kind is 0 if that tells nothing. */
unsigned op_kind_of_category(struct span category);
bool category_is_pytorchs_host(struct span category);

/* Whether the flow's id is a correlation id, in any version of Kineto. */
bool flow_is_launch(struct span category, struct span name);

/* Fills in all that follows from an op's name, attributes and fields; or from a source's. */
void dialect_interpret(struct op *op, struct map *strings);
void dialect_interpret_source(struct source *source, const msgpack_object *attributes);

/* Of an op in a command buffer: the 3 of "command_buffer_3", or 0; and its node's id, if it has
 * one. */
uint64_t op_command_buffer_number(const struct op *op);
bool op_graph_node(const struct op *op, uint64_t *node);

/* The instruction that an op names. A command buffer is many, and so is none. */
const char *op_instruction(const struct op *op);

/* A TPU's compiler's own figures for one call. Any may be COUNT_UNKNOWN. */
struct stated_cost {
    uint64_t flops;
    uint64_t scaled_flops; /* so as to compare with the one peak that its profile gives */
    uint64_t bytes;
};

struct stated_cost op_stated_cost(const struct op *op);

/* What a TPU's op gives of its "file:line", and of its instruction as HLO text. Either may be
 * empty. */
struct span op_source_line(const struct op *op);
struct span op_instruction_text(const struct op *op);

/* By what XLA and JAX call their instructions and scopes. */
bool name_is_of_control_flow(const char *instruction);
bool scope_is_of_dot(const char *scope);

/* What its profiler files it under, such as cpu_op; `data` is NULL if it does not say. */
static inline struct span op_category(const struct op *op)
{
    return op_text(op, "cat");
}
