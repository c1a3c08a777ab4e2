/* Tables gemms, convs and attention. */
#include "analysis/roofline/figures.h"
#include "model/tiling.h"

ROW(gemm_row, WORK_NAME_COLUMNS, (TEXT, dtype), (COUNT, batch), (COUNT, m), (COUNT, n), (COUNT, k),
    (TEXT, lhs_layout), (TEXT, rhs_layout), (TEXT, bias), (TEXT, epilogue), SPEED_COLUMNS,
    (TEXT, tile), (COUNT, waves), (REAL, tile_efficiency_pct, "%"),
    (REAL, wave_efficiency_pct, "%"), (COUNT, tiles), PLACE_COLUMNS);

const struct table_spec gemms_spec = {
    .name = "gemms",
    .title = "Matrix products",
    TABLE_OF(gemm_row),
    .hints = {.brief = "op,time_us,roof_pct,m,n,k,batch,dtype,tflops_per_s"},
};

ROW(conv_row, WORK_NAME_COLUMNS, (TEXT, dtype), (TEXT, direction), (TEXT, input), (TEXT, kernel),
    (TEXT, output), (TEXT, window), (TEXT, stride), (TEXT, padding), (TEXT, input_dilation),
    (TEXT, kernel_dilation), (COUNT, groups), SPEED_COLUMNS, PLACE_COLUMNS);

const struct table_spec convs_spec = {
    .name = "convs",
    .title = "Convolutions",
    TABLE_OF(conv_row),
    .hints = {.brief = "op,time_us,roof_pct,input,kernel,direction,tflops_per_s"},
};

ROW(attention_row, WORK_NAME_COLUMNS, (TEXT, dtype), (TEXT, direction), (COUNT, batch),
    (COUNT, heads), (COUNT, kv_heads), (COUNT, q_length), (COUNT, kv_length), (COUNT, head_size),
    (COUNT, v_head_size), (TEXT, causal), SPEED_COLUMNS, PLACE_COLUMNS);

const struct table_spec attention_spec = {
    .name = "attention",
    .title = "Fused attention",
    TABLE_OF(attention_row),
    .hints = {.brief = "op,time_us,roof_pct,direction,q_length,heads,tflops_per_s"},
};

static void write_gemm(struct table *table, const struct roofline *roofline,
                       const struct work *work, struct figures figures)
{
    const struct matrix *matrix = work->cost.matrix;
    const struct gemm *gemm = &matrix->gemm;
    uint64_t units = roofline->settings->units;
    struct tiling tiling = tiling_of(matrix, units ? units : figures.model->units);
    struct buffer tile SCOPED(buffer_free) = {0};

    for (size_t i = 0; i < COUNT_OF(gemm->tile.sizes) && gemm->tile.sizes[i]; i++)
        buffer_printf(&tile, "%s%" PRIu64, i ? "x" : "", gemm->tile.sizes[i]);
    TABLE_ADD(table, (struct gemm_row){
                         WORK_NAME_CELLS(&work->key),
                         .dtype = work->cost.dtype,
                         .batch = gemm->batch,
                         .m = gemm->m,
                         .n = gemm->n,
                         .k = gemm->k,
                         .lhs_layout = gemm->lhs_layout,
                         .rhs_layout = gemm->rhs_layout,
                         .bias = gemm->bias,
                         .epilogue = gemm->epilogue,
                         SPEED_CELLS(work, figures, matrix->flops),
                         .tile = buffer_string(&tile),
                         .waves = tiling.waves,
                         .tile_efficiency_pct = tiling.tile_efficiency_pct,
                         .wave_efficiency_pct = tiling.wave_efficiency_pct,
                         .tiles = tiling.tiles,
                         PLACE_CELLS(work, figures),
                     });
}

enum window_part {
    PART_SIZE,
    PART_STRIDE,
    PART_PADDING,
    PART_INPUT_DILATION,
    PART_KERNEL_DILATION,
    PART_COUNT,
};

/* As HLO text has it: "3x3", or for the padding "1_1x0_1". */
static const char *window_text(const struct roofline *roofline, const struct sliding_window *window,
                               enum window_part part)
{
    struct buffer text SCOPED(buffer_free) = {0};

    for (size_t i = 0; i < window->count; i++) {
        const struct window_dimension *dimension = &window->dimensions[i];
        const int64_t figures[PART_COUNT] = {dimension->size, dimension->stride,
                                             dimension->padding_low, dimension->base_dilation,
                                             dimension->window_dilation};

        buffer_printf(&text, "%s%" PRId64, i ? "x" : "", figures[part]);
        if (part == PART_PADDING)
            buffer_printf(&text, "_%" PRId64, dimension->padding_high);
    }
    return work_keep_string(roofline->work, &text);
}

static void write_conv(struct table *table, const struct roofline *roofline,
                       const struct work *work, struct figures figures)
{
    const struct convolution *convolution = &work->cost.matrix->convolution;
    const struct sliding_window *window = &convolution->window;

    TABLE_ADD(table, (struct conv_row){
                         WORK_NAME_CELLS(&work->key),
                         .dtype = work->cost.dtype,
                         .direction = convolution->direction,
                         .input = convolution->input,
                         .kernel = convolution->kernel,
                         .output = convolution->output,
                         .window = window_text(roofline, window, PART_SIZE),
                         .stride = window_text(roofline, window, PART_STRIDE),
                         .padding = window_text(roofline, window, PART_PADDING),
                         .input_dilation = window_text(roofline, window, PART_INPUT_DILATION),
                         .kernel_dilation = window_text(roofline, window, PART_KERNEL_DILATION),
                         .groups = convolution->groups,
                         SPEED_CELLS(work, figures, work->cost.matrix->flops),
                         PLACE_CELLS(work, figures),
                     });
}

static void write_attention(struct table *table, const struct roofline *roofline,
                            const struct work *work, struct figures figures)
{
    const struct attention *attention = &work->cost.matrix->attention;
    const char *causal = attention->is_causal ? "yes" : "no";

    (void)roofline;
    TABLE_ADD(table, (struct attention_row){
                         WORK_NAME_CELLS(&work->key),
                         .dtype = work->cost.dtype,
                         .direction = attention->is_backward ? "backward" : "forward",
                         .batch = attention->batch,
                         .heads = attention->heads,
                         .kv_heads = attention->kv_heads,
                         .q_length = attention->q_length,
                         .kv_length = attention->kv_length,
                         .head_size = attention->head_size,
                         .v_head_size = attention->v_head_size,
                         .causal = count_is_known(attention->flops) ? causal : NULL,
                         SPEED_CELLS(work, figures, attention->flops),
                         PLACE_CELLS(work, figures),
                     });
}

static const struct {
    const struct table_spec *spec;
    void (*write)(struct table *, const struct roofline *, const struct work *, struct figures);
} kinds[] = {
    [MATRIX_GEMM] = {&gemms_spec, write_gemm},
    [MATRIX_CONVOLUTION] = {&convs_spec, write_conv},
    [MATRIX_ATTENTION] = {&attention_spec, write_attention},
};

void roofline_write_matrices(const struct roofline *roofline, enum matrix_kind kind)
{
    struct table table = table_open(roofline->writer, kinds[kind].spec);
    const char *name = table.spec->name;

    for (size_t i = 0; i < roofline->work->rows.count; i++) {
        const struct work *work = roofline->work->rows.items[i];

        if (work->cost.matrix && work->cost.matrix->kind == kind)
            kinds[kind].write(&table, roofline, work, roofline_figures(roofline, work));
    }
    if (!table.row_count)
        stream_note(roofline->writer, NOTE_DETAIL, name, "table %s is empty: %s", name,
                    is_only_pytorch(roofline->work->frameworks)
                        ? "the input has no such op, or lacks its shapes"
                        : "the input has no such instruction, or lacks its HLO");
    table_close(&table);
}
