#include "hlo/matrix.h"

/* No real window comes near this, and counting stays quick below it. */
#define MOST_STEPS ((uint64_t)1 << 26)

__extension__ typedef __int128 wide;

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

/*
 * Along one dimension, the pairs of an output and a tap that land on real input. Output o and tap t
 * read place o x stride + t x window dilation - low padding of the dilated input, and real input
 * is at each multiple of the base dilation.
 */
static uint64_t count_hits(const struct window_dimension *window, uint64_t inputs, uint64_t taps,
                           uint64_t outputs)
{
    int64_t stride = window->stride;
    int64_t dilation = window->base_dilation;
    int64_t period = dilation / greatest_common_divisor(dilation, stride);
    uint64_t hits = 0;

    if (period < 1 || !count_is_known(inputs) || !count_is_known(outputs) ||
        count_multiply(taps, MAX(MIN((uint64_t)period, outputs), 1U)) > MOST_STEPS)
        return COUNT_UNKNOWN;
    for (uint64_t tap = 0; tap < taps; tap++) {
        wide shift = (wide)tap * window->window_dilation - window->padding_low;
        wide room = ((wide)inputs - 1) * dilation - shift;
        wide first = shift < 0 ? (stride - 1 - shift) / stride : 0;
        wide last = MIN(room < 0 ? -1 : room / stride, (wide)outputs - 1);
        wide give_up = MIN(first + period - 1, last);

        while (first <= give_up && (first * stride + shift) % dilation)
            first++;
        if (first <= give_up)
            hits = count_add(hits, (uint64_t)((last - first) / period + 1));
    }
    return hits;
}

static uint64_t count_flops(const struct hlo_instruction *instruction,
                            const struct hlo_convolution *arrays)
{
    const struct hlo_convolution_dimensions *named = instruction->convolution;
    size_t rank = instruction->window.count;

    /* An array with a further dimension is vectorised, in a way that the labels do not give. */
    if (!named || named->input_spatial.count != rank || named->kernel_spatial.count != rank ||
        named->output_spatial.count != rank || arrays->kernel->sizes.count != rank + 2)
        return COUNT_UNKNOWN;

    uint64_t flops = count_multiply(2, hlo_shape_size(arrays->output, named->output_batch));

    flops = count_multiply(flops, hlo_shape_size(arrays->output, named->output_feature));
    flops = count_multiply(flops, hlo_shape_size(arrays->kernel, named->kernel_input_feature));
    for (size_t i = 0; i < rank; i++)
        flops = count_multiply(
            flops, count_hits(&instruction->window.dimensions[i],
                              hlo_shape_size(arrays->input, named->input_spatial.items[i]),
                              hlo_shape_size(arrays->kernel, named->kernel_spatial.items[i]),
                              hlo_shape_size(arrays->output, named->output_spatial.items[i])));
    return flops;
}

struct hlo_convolution hlo_convolution_describe(const struct hlo_instruction *instruction)
{
    const struct hlo_shape *first = hlo_operand_shape(instruction, 0);
    const struct hlo_shape *second = hlo_operand_shape(instruction, 1);
    const struct hlo_shape *result = hlo_shape_first_array(&instruction->shape);
    struct hlo_convolution arrays = {.input = first, .kernel = second, .output = result};

    if (instruction->kind->rule == RULE_CONVOLUTION_INPUT_GRADIENT)
        arrays = (struct hlo_convolution){.input = result, .kernel = second, .output = first};
    if (instruction->kind->rule == RULE_CONVOLUTION_FILTER_GRADIENT)
        arrays = (struct hlo_convolution){.input = first, .kernel = result, .output = second};
    arrays.flops = count_flops(instruction, &arrays);
    return arrays;
}
