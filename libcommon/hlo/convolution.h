/* Convolutions: the opcode, or a library's call for one or for either of its gradients. */
#pragma once

#include "hlo/module.h"

/* The arrays of the forward convolution, whichever of them the instruction computes. */
struct hlo_convolution {
    const struct hlo_shape *input;
    const struct hlo_shape *kernel;
    const struct hlo_shape *output;
    uint64_t flops;
};

struct hlo_convolution hlo_convolution_describe(const struct hlo_instruction *instruction);
