/* Matrix products. */
#include "aten/appraisal.h"
#include "base/text.h"

static const char *layout_of(const struct tensor *matrix)
{
    if (matrix->rank < 2)
        return NULL;
    if (matrix->strides[matrix->rank - 1] == 1)
        return layout_name(true);
    return matrix->strides[matrix->rank - 2] == 1 ? layout_name(false) : NULL;
}

/* With a beta of 0, the bias is not read. */
static bool read_bias(struct appraisal *appraisal, const struct gemm *gemm)
{
    struct tensor bias = tensor_named(appraisal, "bias");
    double beta = 1;

    if (text_to_real(text_at(appraisal, slot_named(appraisal, "beta")), &beta) && beta == 0) {
        note_argument(appraisal, "beta=0");
        return false;
    }
    fits(appraisal,
         bias.elements <= count_multiply(gemm->batch, count_multiply(gemm->m, gemm->n)) ||
             !gemm->batch || !gemm->m || !gemm->n);
    read_tensor(appraisal, &bias);
    return bias.type;
}

void cost_product(struct appraisal *appraisal)
{
    struct tensor a = tensor_needed(appraisal, "a");
    struct tensor b = tensor_needed(appraisal, "b");
    bool is_vector = has_flag(appraisal, TAKES_VECTOR);
    struct gemm gemm = {.batch = size_from_end(&a, 3),
                        .m = size_from_end(&a, 2),
                        .n = is_vector ? 1 : size_from_end(&b, 1),
                        .k = size_from_end(&a, 1),
                        .lhs_layout = layout_of(&a),
                        .rhs_layout = layout_of(&b)};
    const struct element_type *result = result_type(appraisal, a.type);

    fits(appraisal, a.rank == appraisal->rule->rank && b.rank == (is_vector ? 1 : a.rank) &&
                        gemm.k == size_from_end(&b, is_vector ? 1 : 2) &&
                        gemm.batch == size_from_end(&b, 3));
    gemm.bias = read_bias(appraisal, &gemm) ? "yes" : "no";
    read_tensor(appraisal, &a);
    read_tensor(appraisal, &b);
    read_named(appraisal, "scale_a");
    read_named(appraisal, "scale_b");
    move_elements(appraisal, count_multiply(gemm.batch, count_multiply(gemm.m, gemm.n)), result);
    if (result != a.type)
        note_argument(appraisal, arena_printf(appraisal->arena, "result=%s", result->name));
    set_matrix(
        appraisal,
        (struct matrix){MATRIX_GEMM, gemm_flops(gemm.batch, gemm.m, gemm.n, gemm.k), .gemm = gemm},
        a.type);
}
