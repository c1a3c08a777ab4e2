/* Fused attention, from cuDNN or from Transformer Engine. */
#pragma once

#include "hlo/module.h"

/* Any count may be unknown. */
struct hlo_attention {
    uint64_t batch;
    uint64_t heads;
    uint64_t kv_heads;
    uint64_t q_length;
    uint64_t kv_length;
    uint64_t head_size; /* of the queries and the keys */
    uint64_t v_head_size;
    bool is_causal;
    bool is_backward;
    bool may_skip_more; /* by padding or a sliding window, so that `flops` is an upper bound */
    uint64_t flops;
};

struct hlo_attention hlo_attention_describe(const struct hlo_instruction *instruction);
