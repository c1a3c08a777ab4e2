/*
 * What a rule works with. A rule reads its arguments by the names in its schema, and need not check
 * them: whatever is missing or does not fit sets the gap, which empties the figures in the end.
 */
#pragma once

#include "aten/aten.h"
#include "base/buffer.h"

#define MOST_RANK 16

enum aten_flag {
    GIVES_BOOL = 1 << 0,
    GIVES_FLOAT = 1 << 1, /* from integers too */
    GIVES_LONG = 1 << 2,  /* from integers */
    GIVES_INT = 1 << 3,
    GIVES_INDEX = 1 << 4,
    ADDS_INDEX = 1 << 5, /* as a second result */
    ADDS_MASK = 1 << 6,
    IS_TRANSPOSED = 1 << 7,
    HEADS_FIRST = 1 << 8, /* before the sequence */
    IS_PAGED = 1 << 9,
    TAKES_STEP = 1 << 10,   /* it attends for all the step's requests, from a cache that it hides */
    TAKES_VECTOR = 1 << 11, /* as the right operand of a product */
};

struct appraisal;
typedef void aten_function(struct appraisal *appraisal);

struct aten_rule {
    const char *names; /* without "aten::", or the "_" of in place; a final "*" is any end */
    enum category category;
    aten_function *function; /* NULL if the trace cannot show its cost */
    const char *schema;      /* a word for each slot; "-" for one that does not matter */
    unsigned flops;          /* for each element */
    unsigned flags;
    unsigned rank; /* of a product's left operand, or of a window */
    unsigned taps; /* the most elements that one result reads; 0 if there is no such limit */

    /*
     * Overloads share a name. Unless the call has this word's slot, and no tensor in it, the next
     * row applies, which has no names.
     */
    const char *told_by;
};

struct appraisal {
    const struct aten_call *call;
    const struct aten_rule *rule;
    struct arena *arena;
    struct aten_cost result; /* whose FLOPs and bytes begin at 0 */
    struct buffer arguments;
    bool is_untyped; /* a tensor has only its sizes, and is taken for f32 until the end */
};

/* A list of tensors is one, of rank 1. */
struct tensor {
    const struct element_type *type; /* NULL if the slot has no tensor */
    size_t slot;
    size_t rank;
    uint64_t sizes[MOST_RANK];
    uint64_t strides[MOST_RANK]; /* unknown in old traces */
    uint64_t elements;
    uint64_t distinct; /* less the repeats of a stride of 0 */
};

/* Keeps the first gap. Returns whether it holds. */
static inline bool demand(struct appraisal *appraisal, bool holds, enum aten_gap gap)
{
    if (!holds && !appraisal->result.gap)
        appraisal->result.gap = gap;
    return holds;
}

static inline bool fits(struct appraisal *appraisal, bool holds)
{
    return demand(appraisal, holds, ATEN_MISFIT);
}

static inline bool has_flag(const struct appraisal *appraisal, enum aten_flag flag)
{
    return appraisal->rule->flags & flag;
}

#define NO_SLOT SIZE_MAX

size_t slot_count(const struct appraisal *appraisal);
size_t schema_size(const struct appraisal *appraisal);
size_t slot_named(const struct appraisal *appraisal, const char *word);

/* Whether the call has that slot, with something other than a tensor in it. */
bool has_plain_slot(const struct appraisal *appraisal, const char *word);

struct tensor tensor_at(struct appraisal *appraisal, size_t slot);
struct tensor tensor_named(struct appraisal *appraisal, const char *word);

/* The same for one that must be there. If it is not, it still has a type. */
struct tensor tensor_needed(struct appraisal *appraisal, const char *word);

/* That of an out= argument; with no type if there is none. */
struct tensor tensor_given_for_result(struct appraisal *appraisal);

/* The size of a dimension, counted from the last, which is 1; 1 beyond the first. */
static inline uint64_t size_from_end(const struct tensor *tensor, size_t place)
{
    return place <= tensor->rank ? tensor->sizes[tensor->rank - place] : 1;
}

/* Whole numbers, or truths as 0 and 1. A scalar is a list of one, and None one of none. */
struct values {
    int64_t items[MOST_RANK];
    size_t count;
};

/* None if the schema has no such word. If the trace has no values, that is a gap. */
struct values values_named(struct appraisal *appraisal, const char *word);

/* One of a list, where a list of one stands for all; or the default. */
int64_t value_at(struct appraisal *appraisal, const struct values *values, size_t place,
                 int64_t otherwise);
int64_t value_named(struct appraisal *appraisal, const char *word, int64_t otherwise);

/* As the trace has it; empty if it does not. */
struct span text_at(const struct appraisal *appraisal, size_t slot);

/* Adds "word=1x2" to the arguments, unless the values are all the usual one. */
void note_values(struct appraisal *appraisal, const char *word, const struct values *values,
                 int64_t usual);
void note_argument(struct appraisal *appraisal, const char *word);

const struct element_type *type_named(const char *name);

static inline bool type_is_float(const struct element_type *type)
{
    return type->precision > PRECISION_INT8;
}

/* By out=, a "dtype" argument or the rule's flags; or else that one. */
const struct element_type *result_type(struct appraisal *appraisal,
                                       const struct element_type *usual);

/* The type that the work is done in. */
void set_type(struct appraisal *appraisal, const struct element_type *type);

/* These add to the figures. A tensor that is absent, or has no dimensions, is not read. */
void move_elements(struct appraisal *appraisal, uint64_t count, const struct element_type *type);
void read_tensor(struct appraisal *appraisal, const struct tensor *tensor);
void read_named(struct appraisal *appraisal, const char *word);
void compute_elements(struct appraisal *appraisal, uint64_t count);

static inline void write_like(struct appraisal *appraisal, const struct tensor *tensor)
{
    if (tensor->type)
        move_elements(appraisal, tensor->elements, tensor->type);
}

/* Gives it that matrix work, in that type. */
void set_matrix(struct appraisal *appraisal, struct matrix matrix, const struct element_type *type);

/* The rules. */
aten_function cost_product, cost_convolution, cost_attention, cost_resize;
aten_function cost_elementwise, cost_reduction, cost_pooling, cost_passes, cost_norm_gradient;
aten_function cost_copy, cost_gather, cost_scatter, cost_lookup, cost_lookup_gradient, cost_triton;
