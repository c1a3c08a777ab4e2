/* What each opcode, and each custom call that we know, is: its category and its cost rule. */
#pragma once

#include "base/common.h"
#include "cost/category.h"

enum rule {
    RULE_UNKNOWN,   /* neither FLOPs nor bytes are known */
    RULE_OPAQUE,    /* unknown FLOPs; it reads its operands and writes its result */
    RULE_FREE,      /* nothing moves */
    RULE_PARAMETER, /* free too, but fusions look for these four */
    RULE_CONSTANT,
    RULE_BITCAST,
    RULE_TUPLE_ELEMENT,
    RULE_TUPLE,
    RULE_MOVE, /* no FLOPs; it reads its operands and writes its result */
    RULE_TRANSPOSE,
    RULE_SLICE,
    RULE_UPDATE_SLICE,
    RULE_GATHER,
    RULE_SCATTER,
    RULE_ELEMENTWISE,
    RULE_MAP,
    RULE_REDUCE,
    RULE_REDUCE_WINDOW,
    RULE_SELECT_AND_SCATTER,
    RULE_SORT,
    RULE_FFT,
    RULE_DOT,
    RULE_LIBRARY_GEMM,
    RULE_BLOCK_SCALED_GEMM,
    RULE_CONVOLUTION,
    RULE_CONVOLUTION_INPUT_GRADIENT,
    RULE_CONVOLUTION_FILTER_GRADIENT,
    RULE_CUDNN_ATTENTION,
    RULE_TRANSFORMER_ENGINE_ATTENTION,
    RULE_CHOLESKY,
    RULE_TRIANGULAR_SOLVE,
    RULE_DONE,          /* it only waits for its start, which has the cost */
    RULE_START_OF_MOVE, /* its result is a tuple of its operands, its true result and context */
    RULE_START_OF_COPY,
    RULE_FUSION, /* from here on, the cost is that of the callees */
    RULE_ASYNC_START,
    RULE_CALL,
    RULE_CONDITIONAL,
    RULE_WHILE,
};

struct hlo_kind {
    const char *name;
    enum rule rule;
    enum category category;
};

/* Never NULL. `target` is a custom call's. */
const struct hlo_kind *hlo_kind_find(const char *opcode, const char *target);

/* Whether it is "X-start", which is how text writes an async-start that wraps an X. */
bool hlo_opcode_is_wrapped_start(const char *opcode);

/* Whether it runs other instructions, which a profile may show within its time. */
static inline bool hlo_kind_is_control_flow(const struct hlo_kind *kind)
{
    return kind->rule == RULE_CALL || kind->rule == RULE_CONDITIONAL || kind->rule == RULE_WHILE;
}
