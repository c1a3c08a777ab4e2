/* Describing the matrix work of an instruction. */
#include "base/text.h"
#include "dialect/names.h"
#include "hlo/config.h"
#include "hlo/matrix.h"
#include "model/describe.h"
#include "model/tiling.h"

/* A third operand is a bias only if the config says so: an FP8 GEMM's are its scales. */
static const char *read_epilogue(struct config_values *epilogue, struct span config)
{
    struct config_values beta = config_find(config, "beta");

    *epilogue = config_find(config, "epilogue");
    text_lower(epilogue->first, strlen(epilogue->first));
    if (strcmp(epilogue->first, "default") == 0)
        epilogue->first[0] = '\0';
    if (beta.is_found && strtod(beta.first, NULL) != 0)
        return "yes";
    return strstr(epilogue->first, "bias") ? "yes" : "no";
}

static struct matrix describe_gemm(struct work_table *table, const struct work *work,
                                   const struct hlo_instruction *instruction,
                                   const struct hlo_instruction *dot)
{
    struct hlo_gemm sizes = hlo_gemm_describe(dot);
    struct gemm gemm = {sizes.batch, sizes.m, sizes.n, sizes.k,
                        .tile = tile_find(work->op->name, instruction, dot)};
    struct config_values epilogue;

    if (count_is_known(sizes.flops)) {
        gemm.lhs_layout = layout_name(sizes.is_lhs_row_major);
        gemm.rhs_layout = layout_name(sizes.is_rhs_row_major);
    }
    if (dot->kind->rule == RULE_LIBRARY_GEMM) {
        gemm.bias = read_epilogue(&epilogue, dot->config);
        gemm.epilogue = map_intern(&table->strings, span_from(epilogue.first));
    } else if (work->cost.flops == sizes.flops) {
        gemm.bias = "no";
    } else { /* whatever else a fusion computes may or may not be a bias */
        gemm.epilogue = "fused";
    }
    return (struct matrix){MATRIX_GEMM, sizes.flops, .gemm = gemm};
}

/* A plain convolution that computes a gradient does not say which, but its scope shows it. */
static const char *direction_of(const struct hlo_instruction *matrix)
{
    if (matrix->kind->rule == RULE_CONVOLUTION_INPUT_GRADIENT)
        return "backward_input";
    if (matrix->kind->rule == RULE_CONVOLUTION_FILTER_GRADIENT)
        return "backward_filter";
    return scope_is_backward(matrix->scope) ? "backward" : "forward";
}

static const char *shape_text(struct work_table *table, const struct hlo_shape *shape)
{
    struct buffer text SCOPED(buffer_free) = {0};

    hlo_shape_print(&text, shape);
    return work_keep_string(table, &text);
}

static struct matrix describe_convolution(struct work_table *table,
                                          const struct hlo_instruction *instruction)
{
    struct hlo_convolution arrays = hlo_convolution_describe(instruction);
    struct sliding_window window = instruction->window;

    window.dimensions = arena_duplicate(&table->strings.arena, window.dimensions, window.count,
                                        sizeof *window.dimensions);
    return (struct matrix){MATRIX_CONVOLUTION, arrays.flops,
                           .convolution = {
                               .direction = direction_of(instruction),
                               .input = shape_text(table, arrays.input),
                               .kernel = shape_text(table, arrays.kernel),
                               .output = shape_text(table, arrays.output),
                               .window = window,
                               .groups = (uint64_t)MAX(instruction->groups, 1),
                           }};
}

void describe_matrix(struct work_table *table, struct work *work,
                     const struct hlo_instruction *instruction, const struct hlo_instruction *part)
{
    struct matrix matrix = {MATRIX_ATTENTION};

    if (hlo_is_gemm(part)) {
        matrix = describe_gemm(table, work, instruction, part);
    } else if (part->kind->category == CATEGORY_CONVOLUTION && part->convolution) {
        matrix = describe_convolution(table, part);
    } else if (part->kind->rule == RULE_CUDNN_ATTENTION ||
               part->kind->rule == RULE_TRANSFORMER_ENGINE_ATTENTION) {
        matrix.attention = hlo_attention_describe(part);
        matrix.flops = matrix.attention.flops;
    } else {
        return;
    }
    work->cost.matrix = arena_duplicate(&table->strings.arena, &matrix, 1, sizeof matrix);
}
