#include "model/tiling.h"

#include "base/text.h"
#include "hlo/config.h"

#define SMALLEST_SIDE 8

/*
 * What comes before "128x256x64" or "128x256_64x3" in a kernel's name: Tensile's mark, cuBLAS's,
 * and last any part of the name, as in "ampere_bf16_s16816gemm_bf16_128x256_..." and
 * "nvjet_tst_...".
 */
static const char *const tile_marks[] = {"_MT", "tilesize", "_"};

static bool take_size(const char **text, uint64_t *size)
{
    struct span digits = {*text, strspn(*text, "0123456789")};

    *text += digits.size;
    return text_to_unsigned(digits, size) && *size && *size <= UINT16_MAX;
}

static bool read_sizes(const char *text, uint64_t sizes[3])
{
    if (!take_size(&text, &sizes[0]) || *text++ != 'x' || !take_size(&text, &sizes[1]))
        return false;

    char separator = *text;

    text += separator != '\0';
    if ((separator != 'x' && separator != '_') || !take_size(&text, &sizes[2]) ||
        (separator == '_' && *text != 'x'))
        sizes[2] = 0;
    return sizes[0] >= SMALLEST_SIDE && sizes[1] >= SMALLEST_SIDE;
}

/* A BLAS library is column-major: its first side runs along the result's fastest dimension. */
struct tile tile_of_kernel(const char *kernel, bool is_n_fastest)
{
    struct tile tile = {0};

    for (size_t i = 0; kernel && i < COUNT_OF(tile_marks); i++) {
        for (const char *at = kernel; (at = strstr(at, tile_marks[i])); at++) {
            if (!read_sizes(at + strlen(tile_marks[i]), tile.sizes))
                continue;
            tile.m = tile.sizes[is_n_fastest];
            tile.n = tile.sizes[!is_n_fastest];
            return tile;
        }
    }
    return (struct tile){0};
}

/* Triton's is in the fusion's config: as blocks, or as a size for each dimension of the result. */
static struct tile read_config(struct span config)
{
    struct tile tile = {.sizes = {config_count(config, "block_m"), config_count(config, "block_n"),
                                  config_count(config, "block_k")}};
    struct config_values sizes = config_find(config, "output_tiles");

    if (!count_is_known(tile.sizes[0]) && sizes.is_found && sizes.count >= 2) {
        tile.sizes[0] = (uint64_t)sizes.numbers[sizes.count - 2];
        tile.sizes[1] = (uint64_t)sizes.numbers[sizes.count - 1];
    }
    tile.m = tile.sizes[0];
    tile.n = tile.sizes[1];
    if (tile.m < SMALLEST_SIDE || tile.n < SMALLEST_SIDE || MAX(tile.m, tile.n) > UINT16_MAX)
        return (struct tile){0};
    if (!count_is_known(tile.sizes[2]))
        tile.sizes[2] = 0;
    return tile;
}

struct tile tile_find(const char *kernel, const struct hlo_instruction *instruction,
                      const struct hlo_instruction *gemm)
{
    const struct hlo_shape *result = hlo_shape_first_array(&gemm->shape);

    if (gemm->kind->rule != RULE_LIBRARY_GEMM)
        return read_config(instruction->config);
    return tile_of_kernel(kernel, !result->layout.count ||
                                      result->layout.items[0] == (int64_t)result->sizes.count - 1);
}

static uint64_t divide_up(uint64_t count, uint64_t divisor)
{
    return count / divisor + (count % divisor != 0);
}

/* Where XLA splits k, it has already made the parts a batch dimension of the dot. */
struct tiling tiling_of(const struct matrix *matrix, uint64_t units)
{
    if (!matrix || matrix->kind != MATRIX_GEMM || !matrix->gemm.tile.m || !matrix->flops ||
        !count_is_known(matrix->flops))
        return (struct tiling){COUNT_UNKNOWN, COUNT_UNKNOWN, NAN, NAN};

    const struct gemm *gemm = &matrix->gemm;
    const struct tile *tile = &gemm->tile;
    uint64_t across = divide_up(gemm->m, tile->m) * divide_up(gemm->n, tile->n);
    struct tiling tiling = {.tiles = across * gemm->batch};

    tiling.tile_efficiency_pct =
        100 * (double)(gemm->m * gemm->n) / ((double)across * (double)(tile->m * tile->n));
    tiling.waves = units ? divide_up(tiling.tiles, units) : COUNT_UNKNOWN;
    tiling.wave_efficiency_pct =
        100 * (double)tiling.tiles / (count_to_real(tiling.waves) * (double)units);
    return tiling;
}
