/* Attention that runs as a batched product, a softmax and another product, with its scores in
 * memory. */
#include "analysis/diagnosis/cures.h"
#include "base/text.h"
#include "dialect/names.h"

/* Of the ops between the two products: a scale, a mask, casts, dropout. */
#define MOST_BETWEEN 24

/* With larger heads, a pair of batched products is more likely a layer of experts. */
#define LARGEST_HEAD 256

/* The backward pass has two products on each side of the softmax. */
#define MOST_ON_A_SIDE 2

enum part {
    PART_OTHER,
    PART_PRODUCT, /* batched */
    PART_SOFTMAX,
    PART_MATRIX, /* any other such work, or a collective */
};

struct search {
    struct diagnosis *diagnosis;
    VECTOR(uint8_t) parts; /* by subject */
};

static const struct gemm *gemm_of(const struct work *work)
{
    return work->cost.matrix && work->cost.matrix->kind == MATRIX_GEMM ? &work->cost.matrix->gemm
                                                                       : NULL;
}

/* XLA's softmax has no name, but it has a reduction, and its products have shapes. */
static enum part part_of(const struct subject *subject)
{
    const struct work *work = subject->work;

    if (!work)
        return PART_OTHER;

    const struct gemm *gemm = gemm_of(work);

    if (gemm ? gemm->batch > 1 && MIN(gemm->k, MIN(gemm->m, gemm->n)) <= LARGEST_HEAD
             : op_is_batched_product(work->key.name))
        return PART_PRODUCT;
    if (work->category >= CATEGORY_GEMM)
        return PART_MATRIX;
    if (work->key.is_instruction ? work->category == CATEGORY_REDUCTION
                                 : name_is_of_softmax(work->key.name))
        return PART_SOFTMAX;
    return PART_OTHER;
}

static const struct subject *subject_at(const struct search *search, uint32_t node)
{
    return graph_subject(search->diagnosis->graph,
                         search->diagnosis->graph->nodes.items[node].subject);
}

static enum part part_at(const struct search *search, uint32_t node)
{
    return search->parts.items[search->diagnosis->graph->nodes.items[node].subject];
}

/* Whether what the first product gives could be what the second takes. */
static bool scores_fit(const struct work *first, const struct work *second)
{
    const struct gemm *a = gemm_of(first);
    const struct gemm *b = gemm_of(second);

    if (!a || !b)
        return !first->key.is_instruction;

    uint64_t scores = gemm_flops(a->batch, a->m, a->n, 1);

    return scores == gemm_flops(b->batch, b->m, b->k, 1) ||
           scores == gemm_flops(b->batch, b->n, b->k, 1) || !first->key.is_instruction;
}

/* A fused kernel does the products' FLOPs, and moves the smaller arrays that they do. */
static double fused_share(const struct search *search, const struct work *row)
{
    struct work work = work_with_model(search->diagnosis, row);
    const struct gemm *gemm = gemm_of(&work);

    if (!gemm || !work_is_costed(&work) || !work.time_ps)
        return NAN;

    struct roof_time roof = roofs_time(&search->diagnosis->models->roofs, &work);
    double sides[] = {(double)gemm->m * (double)gemm->n, (double)gemm->m * (double)gemm->k,
                      (double)gemm->n * (double)gemm->k};

    roof.memory_us *=
        1 - fmax(sides[0], fmax(sides[1], sides[2])) / (sides[0] + sides[1] + sides[2]);
    return good_call_us(CATEGORY_ATTENTION_BACKWARD, roof) * (double)work.calls /
           work_time_us(&work);
}

static void add_run(struct search *search, uint32_t first, uint32_t last)
{
    struct diagnosis *diagnosis = search->diagnosis;

    diagnosis->attention_count++;
    for (uint32_t i = first; i <= last; i++) {
        const struct node *node = &diagnosis->graph->nodes.items[i];

        if (subject_at(search, i)->cause == CAUSE_COMPUTE)
            diagnosis->in_attention.items[node->subject] += node->end - node->start;
    }
}

/* From a product on: the next one, if a softmax lies between, and nothing that would part them. */
static uint32_t find_partner(const struct search *search, uint32_t first, uint32_t end)
{
    bool has_softmax = false;

    for (uint32_t i = first + 1; i < end && i - first <= MOST_BETWEEN; i++) {
        enum part part = part_at(search, i);

        if (part == PART_PRODUCT || part == PART_MATRIX)
            return part == PART_PRODUCT && has_softmax &&
                           scores_fit(subject_at(search, first)->work, subject_at(search, i)->work)
                       ? i
                       : NO_NODE;
        has_softmax |= part == PART_SOFTMAX;
    }
    return NO_NODE;
}

static void search_lane(struct search *search, const struct lane *lane)
{
    for (uint32_t first = lane->first + 1, taken = lane->first; first < lane->end; first++) {
        uint32_t last = part_at(search, first) == PART_PRODUCT
                            ? find_partner(search, first, lane->end)
                            : NO_NODE;

        if (last == NO_NODE)
            continue;
        for (size_t i = 1;
             i < MOST_ON_A_SIDE && first - 1 > taken && part_at(search, first - 1) == PART_PRODUCT;
             i++)
            first--;
        for (size_t i = 1; i < MOST_ON_A_SIDE && last + 1 < lane->end &&
                           part_at(search, last + 1) == PART_PRODUCT;
             i++)
            last++;
        add_run(search, first, last);
        first = taken = last;
    }
}

static void describe(struct diagnosis *diagnosis, struct cure *cure)
{
    cure->subject = phrase_of("unfused attention");
    cure->time_us = 0;
    for (size_t i = 0; i < cure->claims.count; i++) {
        const struct subject *subject = cure->claims.items[i].subject;

        cure->time_us +=
            time_on_path_us(diagnosis, subject) * diagnosis->in_attention.items[subject->index];
    }
    if (cure->heaviest->work->scope)
        cure->origin.scope = family_of(&diagnosis->families, cure->heaviest->work).scope;
    buffer_printf(&cure->evidence, "attention runs unfused, as %s, %s%s",
                  diagnosis->is_pytorch ? "bmm, softmax and bmm" : "a dot, a softmax and a dot",
                  frequency_phrase(diagnosis, (double)diagnosis->attention_count /
                                                  (double)diagnosis->graph->device_count)
                      .text,
                  place_phrase(&cure->origin, NULL).text);
    cure_advise(diagnosis, cure, "Call torch.nn.functional.scaled_dot_product_attention.",
                cure->heaviest->work->device_kind == KIND_TPU
                    ? "Use a fused kernel, such as Pallas's splash attention."
                    : "Call jax.nn.dot_product_attention with implementation=\"cudnn\", or use a "
                      "Pallas kernel.");
}

void attention_claim(struct diagnosis *diagnosis)
{
    static const struct cure_kind kind = {CAUSE_COMPUTE, false, describe};
    const struct path_graph *graph = diagnosis->graph;
    struct search search = {diagnosis};
    bool has_products = false;

    VECTOR_EXTEND(&diagnosis->in_attention, graph->subjects.values.count);
    for (size_t i = 0; i < graph->subjects.values.count; i++) {
        VECTOR_PUSH(&search.parts, (uint8_t)part_of(graph_subject(graph, i)));
        has_products |= search.parts.items[i] == PART_PRODUCT;
    }
    /* A CPU has no fused kernel that XLA could call. */
    for (size_t i = 0; has_products && i < graph->lanes.count; i++) {
        if (!graph->lanes.items[i].is_thread &&
            device_kind_is_accelerator(graph->lanes.items[i].view->device.kind))
            search_lane(&search, &graph->lanes.items[i]);
    }
    for (size_t i = 0; i < graph->subjects.values.count; i++) {
        const struct subject *subject = graph_subject(graph, i);
        double *share = &diagnosis->in_attention.items[i];

        if (*share == 0)
            continue;
        *share /= subject->total_us;

        /* A product may come out slower: it stands for the whole of the fused kernel. */
        cure_claim(diagnosis, &kind, (struct span){0}, subject,
                   *share * (search.parts.items[i] == PART_PRODUCT
                                 ? 1 - fused_share(&search, subject->work)
                                 : 1));
    }
    vector_free(&search.parts);
}
