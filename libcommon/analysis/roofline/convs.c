/* Table convs. */
#include "analysis/roofline/tables.h"
#include "hlo/convolution.h"
#include "model/columns.h"

static const struct column columns[] = {
    WORK_NAME_COLUMNS,
    {"dtype", COLUMN_TEXT},
    {"direction", COLUMN_TEXT},
    {"input", COLUMN_TEXT},
    {"kernel", COLUMN_TEXT},
    {"output", COLUMN_TEXT},
    {"window", COLUMN_TEXT},
    {"stride", COLUMN_TEXT},
    {"padding", COLUMN_TEXT},
    {"input_dilation", COLUMN_TEXT},
    {"kernel_dilation", COLUMN_TEXT},
    {"groups", COLUMN_INTEGER},
    SPEED_COLUMNS,
    PLACE_COLUMNS,
};

const struct table_spec convs_spec = {
    .name = "convs",
    .title = "Convolutions",
    TABLE_COLUMNS(columns),
    .hints = {.brief = "op,time_us,roof_pct,input,kernel,direction,tflops_per_s"},
};

/* In the order of their columns. */
enum window_part {
    PART_SIZE,
    PART_STRIDE,
    PART_PADDING,
    PART_INPUT_DILATION,
    PART_KERNEL_DILATION,
    PART_COUNT,
};

struct conv_detail {
    struct detail detail;
    const char *direction;
    const char *shapes[3];
    const char *window[PART_COUNT];
    uint64_t groups;
    uint64_t flops;
};

/* As HLO text has it: "3x3", or for the padding "1_1x0_1". */
static void print_part(struct buffer *out, const struct hlo_window *window, enum window_part part)
{
    for (size_t i = 0; i < window->count; i++) {
        const struct hlo_window_dimension *dimension = &window->dimensions[i];
        const int64_t figures[PART_COUNT] = {dimension->size, dimension->stride,
                                             dimension->padding_low, dimension->base_dilation,
                                             dimension->window_dilation};

        buffer_printf(out, "%s%" PRId64, i ? "x" : "", figures[part]);
        if (part == PART_PADDING)
            buffer_printf(out, "_%" PRId64, dimension->padding_high);
    }
}

/* A plain convolution that computes a gradient does not say which, but its scope shows it. */
static const char *direction_of(const struct hlo_instruction *matrix)
{
    if (matrix->kind->rule == RULE_CONVOLUTION_INPUT_GRADIENT)
        return "backward_input";
    if (matrix->kind->rule == RULE_CONVOLUTION_FILTER_GRADIENT)
        return "backward_filter";
    return matrix->scope && strstr(matrix->scope, "transpose(jvp(") ? "backward" : "forward";
}

static bool see(struct roofline *roofline, struct work *work,
                const struct hlo_instruction *instruction, const struct hlo_instruction *matrix,
                struct error *error)
{
    (void)instruction;
    if (matrix->kind->category != CATEGORY_CONVOLUTION || !matrix->convolution)
        return true;

    struct hlo_convolution arrays = hlo_convolution_describe(matrix);
    const struct hlo_shape *shapes[] = {arrays.input, arrays.kernel, arrays.output};
    struct conv_detail *kept = roofline_add_detail(roofline, work, &convs_spec, sizeof *kept);

    if (!kept)
        return FAIL_MEMORY(error);
    kept->direction = direction_of(matrix);
    kept->groups = (uint64_t)MAX(matrix->groups, 1);
    kept->flops = arrays.flops;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        hlo_shape_print(&roofline->text, shapes[i]);
        if (!work_keep_string(&roofline->kernels.work, &roofline->text, &kept->shapes[i], error))
            return false;
    }
    for (enum window_part part = 0; part < PART_COUNT; part++) {
        print_part(&roofline->text, &matrix->window, part);
        if (!work_keep_string(&roofline->kernels.work, &roofline->text, &kept->window[part], error))
            return false;
    }
    return true;
}

static void write_detail(struct table *table, const struct roofline *roofline,
                         const struct work *work)
{
    const struct conv_detail *kept = work->extra;

    table_work_name(table, &work->key);
    table_text(table, work->dtype);
    table_text(table, kept->direction);
    for (size_t i = 0; i < COUNT_OF(kept->shapes); i++)
        table_text(table, kept->shapes[i]);
    for (size_t i = 0; i < COUNT_OF(kept->window); i++)
        table_text(table, kept->window[i]);
    table_count(table, kept->groups);
    table_speed(table, roofline, work, kept->flops);
    table_place(table, roofline, work);
}

const struct roofline_table convs_table = {&convs_spec, .write_detail = write_detail, .see = see};
