/* What PyTorch's profiler says of its ops, of their inputs, and of the frames around them. */
#pragma once

#include "dialect/frames.h"
#include "dialect/pass.h"
#include "stream/record.h"

/* Lists with a slot for each argument of the op's schema. Old traces lack the last two. */
enum torch_input {
    INPUT_DIMS,
    INPUT_TYPES,
    INPUT_STRIDES,
    INPUT_VALUES,
    INPUT_COUNT,
};

struct torch_inputs {
    bool has_shapes;
    msgpack_object_array lists[INPUT_COUNT];
};

/* Appends those that are the event's own, and not its op's, as they are packed. */
void torch_append_own_inputs(struct buffer *out, const struct event *event);

/* They point into the event, its op, and the zone. */
struct torch_inputs torch_inputs_of(const struct event *event, msgpack_zone *zone);

/* Ours, for the type of a tensor whose sizes alone are known. */
#define UNTYPED_TENSOR "tensor"

/* Of a slot's type. A tensor may have no dimensions. */
bool torch_type_is_tensor(struct span type);
bool torch_type_is_list(struct span type);
bool torch_type_is_value(struct span type);

/* XLA's name for a type, or else the one given; and for the number of a dtype, or else empty. */
struct span torch_type_name(struct span given);
struct span torch_type_by_code(int64_t code);

/* XLA's name for the type that a kernel over a list works on. Some give only its width. */
struct span torch_kernel_type(const char *kernel, uint64_t *bytes);

/* What a slice on a host's thread means for the launches within it. */
struct torch_frame {
    bool is_op;
    bool recomputes;   /* a node of the backward pass whose own ops do */
    enum pass pass;    /* forward for what autograd records, even within the backward pass */
    struct span scope; /* its part of the path, if it is a module or the user's annotation */
    struct source_line source;
};

struct torch_frame torch_frame_of(const struct op *op);

/* As those are with which gradients are clipped and weights are averaged. */
bool torch_op_is_over_lists(const char *name);

/* In 2021 an op carried its own stack. */
struct source_line torch_stack_source(const struct event *event);

/* Whether a flow leads from a forward op to its node of the backward pass. */
bool torch_flow_is_gradient(const char *name);

/* Of a launch: the kernel, which only ROCm names. Of a kernel: the node of its graph, or 0. */
struct span torch_launched_kernel(const struct op *launch);
uint64_t torch_graph_node(const struct event *kernel);
