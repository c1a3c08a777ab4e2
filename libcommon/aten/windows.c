/* What slides a window over a tensor: convolutions, pooling and resizing. */
#include "aten/appraisal.h"

/* With larger figures in a window, its arithmetic could overflow. */
#define LARGEST_WINDOW_FIGURE INT32_MAX

static int64_t window_figure(struct appraisal *appraisal, int64_t figure, int64_t least)
{
    return fits(appraisal, figure >= least && figure <= LARGEST_WINDOW_FIGURE) ? figure : least;
}

/* Fills `dimensions`, as HLO would: a transposed convolution is one over a dilated input. */
static void read_window(struct appraisal *appraisal, const struct values *sizes,
                        struct window_dimension *dimensions, bool is_transposed)
{
    enum {
        STRIDE,
        PADDING,
        DILATION,
        OUTPUT_PADDING,
        COUNT
    };
    static const char *const words[COUNT] = {"stride", "padding", "dilation", "output_padding"};
    static const int64_t least[COUNT] = {[STRIDE] = 1, [DILATION] = 1};
    struct values lists[COUNT];

    for (size_t i = 0; i < COUNT; i++) {
        lists[i] = values_named(appraisal, words[i]);
        note_values(appraisal, words[i], &lists[i], least[i]);
    }
    for (size_t i = 0; i < sizes->count; i++) {
        int64_t size = window_figure(appraisal, sizes->items[i], 1);
        int64_t of[COUNT];

        for (size_t j = 0; j < COUNT; j++)
            of[j] = window_figure(appraisal, value_at(appraisal, &lists[j], i, least[j]), least[j]);

        int64_t low = of[DILATION] * (size - 1) - of[PADDING];

        dimensions[i] =
            is_transposed
                ? (struct window_dimension){size,         1,         low, low + of[OUTPUT_PADDING],
                                            of[DILATION], of[STRIDE]}
                : (struct window_dimension){size,        of[STRIDE],   of[PADDING],
                                            of[PADDING], of[DILATION], 1};
    }
}

static uint64_t count_outputs(struct appraisal *appraisal, const struct window_dimension *window,
                              uint64_t inputs, bool rounds_up)
{
    __extension__ __int128 room = ((__int128)inputs - 1) * window->base_dilation +
                                  window->padding_low + window->padding_high -
                                  (__int128)window->window_dilation * (window->size - 1);

    if (!fits(appraisal, room >= 0 && room < INT64_MAX / 2))
        return 1;

    uint64_t stride = (uint64_t)window->stride;
    uint64_t last = ((uint64_t)room + (rounds_up ? stride - 1 : 0)) / stride;

    /* A window may not begin in the padding at the end. */
    return last + !(rounds_up && last * stride >= inputs + (uint64_t)window->padding_low);
}

/* The result of sliding the window over the last dimensions of the tensor. */
static struct tensor slide(struct appraisal *appraisal, struct tensor tensor,
                           struct sliding_window window, bool rounds_up)
{
    tensor.elements = 1;
    for (size_t i = 0; i < tensor.rank; i++) {
        if (i + window.count >= tensor.rank)
            tensor.sizes[i] =
                count_outputs(appraisal, &window.dimensions[i + window.count - tensor.rank],
                              tensor.sizes[i], rounds_up);
        tensor.elements = count_multiply(tensor.elements, tensor.sizes[i]);
    }
    return tensor;
}

static const char *shape_text(struct appraisal *appraisal, const struct tensor *tensor)
{
    struct buffer text SCOPED(buffer_free) = {0};

    buffer_printf(&text, "%s[", tensor->type->name);
    for (size_t i = 0; i < tensor->rank; i++)
        buffer_printf(&text, "%s%" PRIu64, i ? "," : "", tensor->sizes[i]);
    buffer_append_char(&text, ']');
    return arena_copy(appraisal->arena, buffer_span(&text));
}

struct arrays {
    struct tensor input;
    struct tensor weight;
    struct tensor output;
};

/* Each of the first two gradients costs one forward pass, and needs the other's array. */
static uint64_t move_gradients(struct appraisal *appraisal, const struct arrays *arrays,
                               struct convolution *convolution)
{
    struct tensor gradient = tensor_needed(appraisal, "gradient");
    struct values mask = values_named(appraisal, "mask");
    bool of_input = mask.items[0];
    bool of_weight = mask.items[1];

    fits(appraisal, mask.count == 3 && gradient.rank == arrays->output.rank &&
                        memcmp(gradient.sizes, arrays->output.sizes, sizeof gradient.sizes) == 0);
    note_values(appraisal, "mask", &mask, -1);
    read_tensor(appraisal, &gradient);
    if (of_input) {
        read_tensor(appraisal, &arrays->weight);
        write_like(appraisal, &arrays->input);
    }
    if (of_weight) {
        read_tensor(appraisal, &arrays->input);
        write_like(appraisal, &arrays->weight);
    }
    if (mask.items[2])
        move_elements(appraisal, arrays->output.sizes[1], arrays->weight.type);
    convolution->direction = of_input == of_weight ? "backward"
                             : of_input            ? "backward_input"
                                                   : "backward_filter";
    return (uint64_t)of_input + of_weight;
}

static void move_forward(struct appraisal *appraisal, const struct arrays *arrays)
{
    read_tensor(appraisal, &arrays->input);
    read_tensor(appraisal, &arrays->weight);
    read_named(appraisal, "bias");
    read_named(appraisal, "addend");
    write_like(appraisal, &arrays->output);
}

/* A weight is [out, in / groups, ...]; a transposed convolution's is [in, out / groups, ...]. */
void cost_convolution(struct appraisal *appraisal)
{
    struct arrays arrays = {tensor_needed(appraisal, "input"), tensor_needed(appraisal, "weight")};
    const struct tensor *input = &arrays.input;
    const struct tensor *weight = &arrays.weight;

    if (!fits(appraisal, input->rank > 2 && weight->rank == input->rank && weight->elements))
        return;

    bool is_transposed = value_named(appraisal, "transposed", has_flag(appraisal, IS_TRANSPOSED));
    int64_t groups =
        value_named(appraisal, "groups", (int64_t)(input->sizes[1] / weight->sizes[1]));
    struct values sizes = {.count = weight->rank - 2};
    struct window_dimension *window =
        ARENA_NEW(appraisal->arena, struct window_dimension, sizes.count);
    struct convolution convolution = {"forward", .window = {window, sizes.count},
                                      .groups = (uint64_t)window_figure(appraisal, groups, 1)};
    uint64_t channels[] = {weight->sizes[0], count_multiply(weight->sizes[1], convolution.groups)};
    uint64_t passes = 1;

    memcpy(sizes.items, &weight->sizes[2], sizes.count * sizeof *sizes.items);
    read_window(appraisal, &sizes, window, is_transposed);
    note_values(appraisal, "groups", &(struct values){{groups}, 1}, 1);
    if (is_transposed)
        note_argument(appraisal, "transposed");
    fits(appraisal,
         input->sizes[1] == channels[!is_transposed] && !(channels[0] % convolution.groups));
    arrays.output = *input;
    arrays.output.sizes[1] = channels[is_transposed];
    arrays.output = slide(appraisal, arrays.output, convolution.window, false);
    if (slot_named(appraisal, "gradient") == NO_SLOT)
        move_forward(appraisal, &arrays);
    else
        passes = move_gradients(appraisal, &arrays, &convolution);
    convolution.input = shape_text(appraisal, input);
    convolution.kernel = shape_text(appraisal, weight);
    convolution.output = shape_text(appraisal, &arrays.output);

    uint64_t flops = gemm_flops(passes, is_transposed ? input->elements : arrays.output.elements, 1,
                                weight->elements / weight->sizes[0]);

    set_matrix(appraisal, (struct matrix){MATRIX_CONVOLUTION, flops, .convolution = convolution},
               input->type);
}

static void write_pooled(struct appraisal *appraisal, const struct tensor *output)
{
    set_type(appraisal, output->type);
    write_like(appraisal, output);
    if (has_flag(appraisal, ADDS_INDEX))
        move_elements(appraisal, output->elements, type_named("s64"));
}

/* The window's stride is its size, unless one is given. */
void cost_pooling(struct appraisal *appraisal)
{
    struct tensor input = tensor_needed(appraisal, "input");
    struct values given = values_named(appraisal, "kernel");
    struct values sizes = {.count = appraisal->rule->rank};
    struct window_dimension window[MOST_RANK] = {0};
    uint64_t taps = 1;

    for (size_t i = 0; i < sizes.count; i++)
        sizes.items[i] = value_at(appraisal, &given, i, 0);
    note_values(appraisal, "kernel", &sizes, 0);
    read_window(appraisal, &sizes, window, false);
    for (size_t i = 0; i < sizes.count; i++) {
        window[i].stride =
            values_named(appraisal, "stride").count ? window[i].stride : window[i].size;
        taps = count_multiply(taps, (uint64_t)window[i].size);
    }
    fits(appraisal, input.rank > sizes.count);

    struct tensor output = slide(appraisal, input, (struct sliding_window){window, sizes.count},
                                 value_named(appraisal, "ceil_mode", 0));

    compute_elements(appraisal, count_multiply(output.elements, taps));
    read_tensor(appraisal, &input);
    write_pooled(appraisal, &output);
}

/* The last sizes of the result are given. One that is much smaller may skip some of the input. */
void cost_resize(struct appraisal *appraisal)
{
    struct tensor input = tensor_needed(appraisal, "input");
    struct values sizes = values_named(appraisal, "size");
    struct tensor output = {input.type, .elements = 1};

    fits(appraisal, sizes.count && sizes.count <= input.rank);
    note_values(appraisal, "size", &sizes, -1);
    for (size_t place = 1; place <= input.rank; place++) {
        uint64_t size = size_from_end(&input, place);

        if (place <= sizes.count)
            size = (uint64_t)window_figure(appraisal, sizes.items[sizes.count - place], 0);
        output.elements = count_multiply(output.elements, size);
    }
    if (appraisal->rule->taps)
        input.distinct = input.elements =
            MIN(input.distinct, count_multiply(output.elements, appraisal->rule->taps));
    compute_elements(appraisal, MAX(input.elements, output.elements));
    read_tensor(appraisal, &input);
    write_pooled(appraisal, &output);
}
