/* The FLOPs and bytes of instructions, by the rules in roofline(1). */
#pragma once

#include "cost/cost.h"
#include "cost/overrides.h"
#include "hlo/module.h"

/* Of one execution. It points into the module. */
struct hlo_cost {
    uint64_t flops; /* any of the three may be COUNT_UNKNOWN */
    uint64_t bytes;
    uint64_t spared_bytes;  /* of arrays that a fusion only indexes, which XLA counts whole */
    uint64_t unfused_bytes; /* as if each instruction within a fusion ran by itself */
    uint64_t known_flops;   /* the sum of the parts that are known */
    enum category category;
    enum cost_source source;

    /* The largest piece of matrix work within, if there is any. */
    const struct hlo_instruction *matrix;
    uint64_t matrix_flops;
    bool wants_full_precision;
    const struct hlo_algorithm *algorithm; /* or NULL */

    const struct hlo_instruction *culprit; /* the first within whose cost is unknown */
    bool has_unknown_trips;                /* a loop within counts once, for want of its count */
    const char *caveat;                    /* why a figure is only an upper bound */
};

/* What is known of a fused computation's traffic. */
struct hlo_boundary {
    uint64_t bytes;
    uint64_t *parameter_bytes; /* read of each, by number */
    size_t parameter_count;
    uint64_t spared_bytes;
};

/* Each computation is costed once, however many call it. Set the first two, and zero the rest. */
struct hlo_costs {
    const struct hlo_module *module;
    struct cost_overrides *overrides; /* may be NULL */

    const struct hlo_computation **order; /* callees first */
    struct hlo_cost *computations;
    struct hlo_boundary *boundaries;
    struct arena arena;
};

/* Costs every computation, after which hlo_cost_of() takes time only for the instruction itself. */
void hlo_costs_compute(struct hlo_costs *costs);

struct hlo_cost hlo_cost_of(const struct hlo_costs *costs,
                            const struct hlo_instruction *instruction);

/* Adds a part that runs so many times. */
void hlo_cost_add(struct hlo_cost *whole, const struct hlo_cost *part, uint64_t times);

/* Of a loop: the count that XLA recorded, or that a plain counter shows; else COUNT_UNKNOWN. */
uint64_t hlo_loop_trips(const struct hlo_instruction *loop);

/* Of a conditional that has any: the one with the most known FLOPs, or else bytes. */
size_t hlo_largest_branch(const struct hlo_costs *costs, const struct hlo_instruction *conditional);

/* The type that the work is done in: that of a matrix product's operands, or else the result's. */
const struct hlo_shape *hlo_cost_shape(const struct hlo_cost *cost,
                                       const struct hlo_instruction *instruction);

/* The real operations that the hardware does, where they are more than the FLOPs; else 0. */
uint64_t hlo_cost_real_flops(const struct hlo_cost *cost);

/* Whether it reads or writes the host's memory, or waits for one that does. */
bool hlo_reaches_host(const struct hlo_instruction *instruction);

/* Appends why a cost with a culprit is unknown, and returns whether an opcode or a type is. */
bool hlo_cost_explain(struct buffer *out, const struct hlo_cost *cost);

void hlo_costs_free(struct hlo_costs *costs);

/* Of the bytes that a TPU's instruction accesses, those that its layouts put in on-chip memory. */
uint64_t hlo_bytes_on_chip(const struct hlo_instruction *instruction, uint64_t bytes);
