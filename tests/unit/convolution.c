/* Holds the count of a convolution's FLOPs against visiting every output and tap. */
#include "hlo/matrix.h"
#include "unit.h"

#define WINDOW_COUNT 100000

static uint64_t visit_all(const struct window_dimension *window, int64_t inputs, int64_t outputs)
{
    uint64_t hits = 0;

    for (int64_t output = 0; output < outputs; output++) {
        for (int64_t tap = 0; tap < window->size; tap++) {
            int64_t place =
                output * window->stride + tap * window->window_dilation - window->padding_low;

            hits += place >= 0 && place % window->base_dilation == 0 &&
                    place / window->base_dilation < inputs;
        }
    }
    return hits;
}

static int64_t pick(uint64_t *seed, int64_t least, int64_t most)
{
    return least + (int64_t)random_below(seed, (uint64_t)(most - least + 1));
}

static void try_window(uint64_t *seed)
{
    static const int64_t spatial[] = {2};
    static const struct hlo_convolution_dimensions named = {
        {spatial, 1}, {spatial, 1}, {spatial, 1}, 0, 0, 1};
    struct window_dimension window = {0};

    window.size = pick(seed, 1, 7);
    window.stride = pick(seed, 1, 6);
    window.padding_low = pick(seed, -5, 9);
    window.window_dilation = pick(seed, 1, 4);
    window.base_dilation = pick(seed, 1, 6);

    const int64_t input_sizes[] = {2, 3, pick(seed, 0, 20)};
    const int64_t kernel_sizes[] = {3, 5, window.size};
    const int64_t output_sizes[] = {2, 5, pick(seed, 0, 40)};
    const struct hlo_instruction input = {.shape.sizes = {input_sizes, 3}};
    const struct hlo_instruction kernel = {.shape.sizes = {kernel_sizes, 3}};
    const struct hlo_instruction *operands[] = {&input, &kernel};
    const struct hlo_instruction convolution = {.kind = hlo_kind_find("convolution", NULL),
                                                .shape.sizes = {output_sizes, 3},
                                                .operands = operands,
                                                .operand_count = 2,
                                                .window = {&window, 1},
                                                .convolution = &named};

    EXPECT(hlo_convolution_describe(&convolution).flops ==
           visit_all(&window, input_sizes[2], output_sizes[2]) * 2 * 2 * 3 * 5);
}

int main(void)
{
    uint64_t seed = 3;

    for (size_t i = 0; i < WINDOW_COUNT; i++)
        try_window(&seed);
    return 0;
}
