/* The cures for ops: a family that is far from its roof, and f32 where 16 bits would do. */
#include "analysis/diagnosis/cures.h"
#include "base/text.h"

/* However little a kernel does, it takes about so long. */
#define LEAST_KERNEL_US 4

/* Matrix units want the sides of their operands to be multiples of so many elements. */
#define GPU_ALIGNMENT 8
#define TPU_ALIGNMENT 128

/* The shares of the compute and the memory roof that good kernels reach. 0 is unknown. */
static const struct {
    double compute;
    double memory;
} good_shares[CATEGORY_COUNT] = {
    [CATEGORY_MEMSET] = {0.5, 0.7},
    [CATEGORY_COPY] = {0.5, 0.7},
    [CATEGORY_DATA_MOVEMENT] = {0.5, 0.7},
    [CATEGORY_ELEMENTWISE] = {0.5, 0.7},
    [CATEGORY_GATHER_SCATTER] = {0.5, 0.3},
    [CATEGORY_REDUCTION] = {0.5, 0.6},
    [CATEGORY_GEMM] = {0.5, 0.6},
    [CATEGORY_CONVOLUTION] = {0.4, 0.6},
    [CATEGORY_ATTENTION_FORWARD] = {0.35, 0.6},
    [CATEGORY_ATTENTION_BACKWARD] = {0.3, 0.6},
};

double good_call_us(enum category category, struct roof_time roof)
{
    if (good_shares[category].memory == 0 || isnan(roof.call_us))
        return NAN;
    return MAX(roof.compute_us / good_shares[category].compute,
               roof.memory_us / good_shares[category].memory);
}

struct work work_with_model(const struct diagnosis *diagnosis, const struct work *work)
{
    struct work copy = *work;

    if (!copy.key.model) {
        copy.key.model = diagnosis->overview.model;
        roofs_test_estimate(&diagnosis->models->roofs, &copy);
    }
    return copy;
}

/* Families. */

static bool is_misaligned(const struct work *work)
{
    const struct matrix *matrix = work->cost.matrix;
    uint64_t unit = work->device_kind == KIND_TPU ? TPU_ALIGNMENT : GPU_ALIGNMENT;

    return matrix && matrix->kind == MATRIX_GEMM && device_kind_is_accelerator(work->device_kind) &&
           ((count_is_known(matrix->gemm.n) && matrix->gemm.n % unit) ||
            (count_is_known(matrix->gemm.k) && matrix->gemm.k % unit));
}

static void advise_on_family(const struct diagnosis *diagnosis, struct cure *cure,
                             const struct work *work)
{
    /* In PyTorch's words, and in JAX's. The first serves the kinds that have none. */
    static const char *const actions[CATEGORY_COUNT][2] = {
        {"Let torch.compile fuse it with its neighbours, and keep its tensors contiguous.",
         "Keep its arrays in the order in which they are used, or write it as one Pallas kernel."},
        [CATEGORY_GATHER_SCATTER] =
            {"Rows that collide take turns: sort the indices, or let torch.compile fuse it with "
             "its neighbours.",
             "Updates that collide take turns: accumulate in f32, promise unique_indices or "
             "indices_are_sorted where true, or multiply by a one-hot matrix."},
        [CATEGORY_GEMM] = {"Give it larger matrices (a larger batch, merged projections), or tune "
                           "it: torch.compile(mode=\"max-autotune\"), or TunableOp.",
                           "Give it larger matrices: a larger batch on each device, or projections "
                           "merged into one einsum."},
        [CATEGORY_CONVOLUTION] =
            {"Use memory_format=torch.channels_last, and set torch.backends.cudnn.benchmark = "
             "True.",
             "Keep its arrays as NHWC, with channels in multiples of 8, or use a larger batch."},
        [CATEGORY_ATTENTION_FORWARD] =
            {"Try another backend (torch.nn.attention.sdpa_kernel, or the server's option), and a "
             "head size of 64 or 128.",
             "Try another implementation (jax.nn.dot_product_attention, or a Pallas kernel with "
             "other block sizes), and a head size of 64 or 128."},
    };
    enum category category =
        work->category == CATEGORY_ATTENTION_BACKWARD ? CATEGORY_ATTENTION_FORWARD : work->category;
    const char *const *action = actions[actions[category][0] ? category : 0];

    if (is_misaligned(work))
        buffer_printf(&cure->action,
                      "Pad its sizes (n is %" PRIu64 ", k is %" PRIu64 ") to multiples of %d.",
                      work->cost.matrix->gemm.n, work->cost.matrix->gemm.k,
                      work->device_kind == KIND_TPU ? TPU_ALIGNMENT : GPU_ALIGNMENT);
    else if (work->key.call && !work->key.call->is_op)
        buffer_append_string(
            &cure->action,
            "Record its counters (ncu, rocprofv3) and give them to kernel-advise, to see why.");
    else
        cure_advise(diagnosis, cure, action[0], action[1]);
}

static void describe_family(struct diagnosis *diagnosis, struct cure *cure)
{
    struct work work = work_with_model(diagnosis, cure->heaviest->work);
    struct family_key key = family_of(&diagnosis->families, &work);
    struct map rows SCOPED(map_free) = {0};
    double roof_us = 0;
    double time_us = 0;

    for (size_t i = 0; i < cure->claims.count; i++) {
        const struct work *row = cure->claims.items[i].subject->work;
        struct work member = work_with_model(diagnosis, row);
        bool fresh = false;

        map_insert(&rows, SPAN_OF(row), 0, &fresh);
        roof_us +=
            fresh ? roofs_time(&diagnosis->models->roofs, &member).call_us * (double)row->calls : 0;
        time_us += fresh ? work_time_us(row) : 0;
    }

    bool is_alone = rows.values.count == 1;
    const char *category = category_name(work.category);

    cure->origin.function = NULL;
    cure->origin.scope = is_alone ? work.scope : key.scope;
    cure->subject =
        phrase_of("%.120s%s%s", is_alone ? work.key.name : key.name,
                  cure->origin.scope ? " in " : "", scope_phrase(cure->origin.scope).text);
    buffer_printf(&cure->evidence, "%.120s (%s%s) runs at %.2g%% of its %s roof%s",
                  is_alone ? work.key.name : key.name, category,
                  is_alone ? "" : phrase_of(", %zu ops", rows.values.count).text,
                  100 * roof_us / time_us,
                  bound_name(roofs_time(&diagnosis->models->roofs, &work).side),
                  place_phrase(&cure->origin, NULL).text);
    advise_on_family(diagnosis, cure, &work);
}

/* Precision. */

static void describe_precision(struct diagnosis *diagnosis, struct cure *cure)
{
    cure->subject = phrase_of("f32 matrix products");
    buffer_printf(&cure->evidence, "matrices are multiplied in f32, for longest by %.100s%s",
                  cure->heaviest->name, place_phrase(&cure->origin, NULL).text);
    cure_advise(diagnosis, cure,
                "If the result allows, run the model under torch.autocast with bfloat16.",
                "If the result allows, multiply in bfloat16, and accumulate in f32 "
                "(preferred_element_type).");
}

void ops_claim(struct diagnosis *diagnosis, const struct subject *subject)
{
    static const struct cure_kind family = {CAUSE_COMPUTE, false, describe_family};
    static const struct cure_kind precision = {CAUSE_COMPUTE, false, describe_precision};
    const struct roofs *roofs = &diagnosis->models->roofs;

    if (!subject->work || subject->cause != CAUSE_COMPUTE || !subject->work->time_ps ||
        !count_is_known(subject->work->calls))
        return;

    struct work work = work_with_model(diagnosis, subject->work);
    double good_us = good_call_us(work.category, roofs_time(roofs, &work)) * (double)work.calls;
    double least_us = LEAST_KERNEL_US * (double)work.calls;
    double saved = 1 - MAX(least_us, good_us) / work_time_us(&work);
    double ratio = roofs_half_precision_ratio(roofs, &work);

    if (ratio < 1)
        cure_claim(diagnosis, &precision, (struct span){0}, subject,
                   MIN(1 - ratio, fdim(1, least_us / work_time_us(&work))));
    if (!isnan(good_us) && saved > 0 && diagnosis->in_attention.items[subject->index] == 0) {
        struct family_key key = family_of(&diagnosis->families, &work);

        cure_claim(diagnosis, &family, SPAN_OF(key), subject, saved);
    }
}
