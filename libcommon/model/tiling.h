/* How well a GEMM's tiles fit its result, and its tiles fill the device. */
#pragma once

#include "hlo/matrix.h"

/* By the name of a library's kernel, which may be NULL, and the layout of the result. */
struct tile tile_of_kernel(const char *kernel, bool is_n_fastest);

/* From the kernel's name, which may be NULL, or else from the config of the fusion. */
struct tile tile_find(const char *kernel, const struct hlo_instruction *instruction,
                      const struct hlo_instruction *gemm);

/* Any figure may be unknown. */
struct tiling {
    uint64_t tiles;
    uint64_t waves; /* of one tile on each unit */
    double tile_efficiency_pct;
    double wave_efficiency_pct;
};

/* `matrix` may be NULL, or no GEMM. `units` is 0 if it is unknown. */
struct tiling tiling_of(const struct matrix *matrix, uint64_t units);
