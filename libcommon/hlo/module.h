/*
 * An HLO module, whatever it was read from. It owns all that it points to. Strings are NULL where
 * the module does not give them.
 */
#pragma once

#include "base/map.h"
#include "cost/matrix.h"
#include "hlo/opcode.h"
#include "hlo/shape.h"

/* Which dimension of each array is which. A library's gradient calls name the forward ones. */
struct hlo_convolution_dimensions {
    struct numbers input_spatial;
    struct numbers kernel_spatial;
    struct numbers output_spatial;
    int64_t kernel_input_feature;
    int64_t output_batch;
    int64_t output_feature;
};

struct hlo_dot_dimensions {
    struct numbers lhs_batch;
    struct numbers lhs_contracting;
    struct numbers rhs_batch;
    struct numbers rhs_contracting;
    struct numbers rhs_group; /* of a ragged dot, where each row meets one group */
};

struct hlo_instruction {
    const char *name;
    uint64_t id; /* from a protobuf only */
    const char *opcode;
    const char *target; /* of a custom call */
    const struct hlo_kind *kind;
    struct hlo_shape shape;

    struct hlo_computation *parent;
    size_t index; /* in the parent */
    const struct hlo_instruction **operands;
    size_t operand_count;
    struct hlo_computation **callees; /* a loop's are its body and then its condition */
    size_t callee_count;

    const char *scope;
    const char *source_file;
    int64_t source_line;

    int64_t number;            /* of a parameter, or of a tuple's element; or a constant's value */
    bool has_value;            /* it is a constant, and one whole number */
    bool is_less_than;         /* it compares so */
    struct numbers dimensions; /* or the lengths of an FFT */
    struct sliding_window window;
    const struct hlo_convolution_dimensions *convolution;
    const struct hlo_dot_dimensions *dot;
    int64_t groups;                        /* of a convolution's features, or of its batch */
    bool wants_full_precision;             /* so that f32 may not run as tf32 */
    const struct hlo_algorithm *algorithm; /* or NULL */
    struct span config;                    /* the backend's */

    const char *peers; /* its replica groups, or its sources and targets, as text spells them */
    bool has_channel;
    bool has_global_ids;
    bool is_host_transfer;
};

struct hlo_computation {
    const char *name;
    const struct hlo_module *module;
    size_t index; /* in that */
    struct hlo_instruction *instructions;
    size_t instruction_count;
    const struct hlo_instruction **schedule; /* all, as they run; NULL if they are in that order */
    const struct hlo_instruction *root;
    const struct hlo_instruction *fusion; /* that it is the body of, if any */
    unsigned height;                      /* of the calls below it, plus 1 */
};

/* All zeros is an empty module. */
struct hlo_module {
    const char *name;
    uint64_t id; /* 0 if it is not given */
    VECTOR(struct hlo_computation *) computations;
    const struct hlo_computation *entry;
    uint64_t device_count;   /* replicas times partitions; 0 if it is not given */
    struct numbers devices;  /* the runtime's id of each; from a protobuf only */
    VECTOR(int64_t) donated; /* the entry's parameters that the caller gives up */

    struct arena arena;
    struct map strings;
    struct map by_name;
};

/* The module's own clean copy of a text: NULL if it is empty. */
const char *hlo_module_string(struct hlo_module *module, struct span text);

/* The module's own copy of the numbers. */
struct numbers hlo_module_numbers(struct hlo_module *module, const int64_t *items, size_t count);

/* For a reader, once all is filled in: classifies and indexes, and checks the calls. */
MUST_CHECK bool hlo_module_seal(struct hlo_module *module, struct error *error);

static inline bool hlo_has_rule(const struct hlo_instruction *instruction, enum rule rule)
{
    return instruction->kind->rule == rule;
}

/* NULL unless it is a fusion, and has one. */
static inline struct hlo_computation *hlo_fusion_body(const struct hlo_instruction *instruction)
{
    return hlo_has_rule(instruction, RULE_FUSION) && instruction->callee_count
               ? instruction->callees[0]
               : NULL;
}

/* In any computation, or NULL. */
const struct hlo_instruction *hlo_module_find(const struct hlo_module *module, const char *name);

/* The instruction, or one that it wraps, that says where in the user's program it comes from. */
const struct hlo_instruction *hlo_instruction_origin(const struct hlo_instruction *instruction);

/* Whether it is an argument of the program, which the caller keeps. */
bool hlo_is_kept_argument(const struct hlo_instruction *instruction);

/* The shape of an operand. If there is none, a shape of which nothing is known. */
const struct hlo_shape *hlo_operand_shape(const struct hlo_instruction *instruction, size_t index);

void hlo_module_free(struct hlo_module *module);
