/* Matrix work, whether an opcode or a library's call does it. Any count may be unknown. */
#pragma once

#include "hlo/module.h"

/* batch x (m x k) times batch x (k x n). */
struct hlo_gemm {
    uint64_t batch;
    uint64_t m;
    uint64_t n;
    uint64_t k;
    uint64_t flops;
    bool wants_full_precision;
    const struct hlo_algorithm *algorithm; /* or NULL */

    /* Whether k, and for the right operand n, is the dimension that varies fastest in memory. */
    bool is_lhs_row_major;
    bool is_rhs_row_major;
};

bool hlo_is_gemm(const struct hlo_instruction *instruction);
struct hlo_gemm hlo_gemm_describe(const struct hlo_instruction *instruction);

/* The arrays of the forward convolution, whichever of them the instruction computes. */
struct hlo_convolution {
    const struct hlo_shape *input;
    const struct hlo_shape *kernel;
    const struct hlo_shape *output;
    uint64_t flops;
};

struct hlo_convolution hlo_convolution_describe(const struct hlo_instruction *instruction);

/* Fused, by cuDNN or by Transformer Engine. */
struct attention hlo_attention_describe(const struct hlo_instruction *instruction);
