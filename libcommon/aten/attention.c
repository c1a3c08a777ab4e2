/* Fused attention: over a batch of equal sequences, over packed ones, or from a paged cache. */
#include "aten/appraisal.h"
#include "base/text.h"

#define UPPER_BOUND_REMARK "its cost is an upper bound, as "

struct operands {
    struct tensor query;
    struct tensor key;
    struct tensor value;
    struct attention attention;
    uint64_t window; /* the keys that a query may see; unknown if there is no such limit */
};

/* Over the whole batch. */
struct extent {
    uint64_t queries;
    uint64_t keys;
    uint64_t half_pairs;
};

static void mark_upper_bound(struct appraisal *appraisal, const char *note)
{
    appraisal->result.cost.source = SOURCE_ESTIMATE;
    appraisal->result.note = note;
}

static uint64_t square(uint64_t count)
{
    return count_multiply(count, count);
}

static uint64_t length_named(struct appraisal *appraisal, const char *word)
{
    int64_t length = value_named(appraisal, word, -1);

    return length < 0 ? COUNT_UNKNOWN : (uint64_t)length;
}

/* [batch, heads, length, size], or with the middle two the other way round. */
static struct extent measure_dense(struct appraisal *appraisal, struct operands *operands)
{
    struct attention *attention = &operands->attention;
    size_t place = has_flag(appraisal, HEADS_FIRST) ? 2 : 3;

    /* With a table of pages or of lengths, the keys are a cache. */
    demand(appraisal,
           !tensor_named(appraisal, "pages").type && !tensor_named(appraisal, "used").type,
           ATEN_NO_LENGTHS);
    attention->batch = size_from_end(&operands->query, 4);
    attention->q_length = size_from_end(&operands->query, place);
    attention->kv_length = size_from_end(&operands->key, place);
    fits(appraisal, operands->key.rank == operands->query.rank && operands->query.rank <= 4 &&
                        size_from_end(&operands->key, 4) == attention->batch &&
                        size_from_end(&operands->value, place) == attention->kv_length);

    uint64_t pairs =
        attention_half_pairs(attention, (struct attention_window){operands->window, COUNT_UNKNOWN});

    /* For the libraries' own ops, a few queries are the last of the keys, and see nearly all. */
    if (attention->is_causal && attention->q_length < attention->kv_length &&
        !string_starts_with(appraisal->call->name, "aten::"))
        pairs = count_subtract(count_multiply(pairs, 2), square(attention->q_length));
    if (attention->may_skip_more ||
        (operands->window < attention->kv_length && !attention->is_causal))
        mark_upper_bound(appraisal, UPPER_BOUND_REMARK "its sliding window skips more");
    return (struct extent){count_multiply(attention->batch, attention->q_length),
                           count_multiply(attention->batch, attention->kv_length),
                           count_multiply(attention->batch, pairs)};
}

/* The queries of a request are the last of its keys, so a causal mask takes half of their square.
 */
static struct extent measure_step(struct appraisal *appraisal, struct operands *operands)
{
    const struct batch *batch = &appraisal->call->batch;
    struct attention *attention = &operands->attention;

    attention->batch = batch->requests;
    attention->q_length = attention->kv_length = COUNT_UNKNOWN;
    appraisal->result.is_of_step = true;
    note_argument(appraisal, phase_name(batch->phase));
    if (has_flag(appraisal, TAKES_STEP))
        mark_upper_bound(appraisal, UPPER_BOUND_REMARK "a sliding window or a narrower cache would "
                                                       "not show");
    return (struct extent){batch->tokens, batch->keys,
                           count_subtract(count_multiply(batch->query_keys, 2),
                                          attention->is_causal ? batch->query_squares : 0)};
}

/* Only the longest sequence is known, so the figures are exact where all are that long. */
static struct extent measure_packed(struct appraisal *appraisal, struct operands *operands,
                                    bool is_paged)
{
    struct attention *attention = &operands->attention;
    uint64_t queries = operands->query.sizes[0];
    uint64_t bounds = tensor_needed(appraisal, "cu_q").elements;

    if (!fits(appraisal, bounds > 1))
        return (struct extent){0};
    attention->batch = bounds - 1;
    attention->q_length = length_named(appraisal, "max_q");
    attention->kv_length = length_named(appraisal, "max_k");
    note_values(appraisal, "longest",
                &(struct values){{(int64_t)attention->q_length, (int64_t)attention->kv_length}, 2},
                -1);

    bool is_square = attention->q_length == attention->kv_length;
    uint64_t most_keys = count_multiply(attention->batch, attention->kv_length);
    uint64_t keys = is_paged ? most_keys : operands->key.sizes[0];
    uint64_t pairs = count_multiply(queries, attention->kv_length);
    uint64_t masked = is_square ? pairs : count_divide(square(queries), attention->batch);

    demand(appraisal, !is_paged || count_is_known(attention->kv_length), ATEN_NO_LENGTHS);
    fits(appraisal, count_is_known(attention->q_length) && count_is_known(most_keys));
    if (queries != count_multiply(attention->batch, attention->q_length) || keys != most_keys ||
        (is_paged && !is_square && attention->batch > 1))
        mark_upper_bound(appraisal, UPPER_BOUND_REMARK "only its longest sequence is known");
    return (struct extent){
        queries, keys, count_subtract(count_multiply(pairs, 2), attention->is_causal ? masked : 0)};
}

/* [tokens, heads, size]. A cache may have another dimension first, for its pages. */
static struct extent measure_ragged(struct appraisal *appraisal, struct operands *operands)
{
    const struct aten_call *call = appraisal->call;
    bool is_paged = has_flag(appraisal, IS_PAGED) || operands->key.rank > 3;
    bool is_padded = has_flag(appraisal, TAKES_STEP) || call->is_replayed;
    uint64_t room = operands->query.sizes[0];
    struct extent extent = {0};

    if (is_paged && call->batch.keys &&
        (is_padded ? call->batch.tokens <= room : call->batch.tokens == room))
        extent = measure_step(appraisal, operands);
    else if (demand(appraisal, !is_padded, ATEN_NO_LENGTHS))
        extent = measure_packed(appraisal, operands, is_paged);

    uint64_t most_pairs = count_multiply(count_multiply(extent.queries, operands->window), 2);
    uint64_t seen = count_multiply(operands->attention.batch, operands->window);

    if (most_pairs < extent.half_pairs) {
        extent.half_pairs = most_pairs;
        extent.keys = MIN(extent.keys, count_add(seen, extent.queries));
        mark_upper_bound(appraisal, UPPER_BOUND_REMARK "each query is given a whole window");
    }
    return extent;
}

static void move_tensors(struct appraisal *appraisal, const struct operands *operands,
                         struct extent extent)
{
    const struct attention *attention = &operands->attention;
    const struct element_type *type = operands->query.type;
    uint64_t sizes = count_add(attention->head_size, attention->v_head_size);
    uint64_t passes = attention->is_backward ? 2 : 1;
    uint64_t q_rows = count_multiply(count_multiply(extent.queries, attention->heads), passes);
    uint64_t k_rows = count_multiply(count_multiply(extent.keys, attention->kv_heads), passes);
    struct tensor mask = tensor_named(appraisal, "mask");
    struct values wanted = values_named(appraisal, "mask_gradient");

    /* Forward, the queries and the result; backward, their gradients too. So for keys and values.
     */
    move_elements(appraisal, count_multiply(q_rows, attention->head_size), type);
    /* The kernels that take 8 bits give 16. */
    move_elements(appraisal, count_multiply(q_rows, attention->v_head_size),
                  type->bits == 8 ? type_named("bf16") : type);
    move_elements(appraisal, count_multiply(k_rows, sizes), operands->key.type);
    read_tensor(appraisal, &mask);
    read_named(appraisal, "lse");
    if (mask.type && wanted.count && wanted.items[wanted.count - 1]) {
        note_argument(appraisal, "mask_gradient");
        write_like(appraisal, &mask);
    }
}

/*
 * The efficient kernels have a number for the kind of their mask, and the rest a truth. Anything
 * else there shows a version whose slots have moved.
 */
static bool is_causal(struct appraisal *appraisal)
{
    struct span kind = text_at(appraisal, slot_named(appraisal, "mask_type"));
    size_t slot = slot_named(appraisal, "causal");
    struct span truth = text_at(appraisal, slot);
    bool is_set = value_named(appraisal, "causal", 0) || value_named(appraisal, "mask_type", 0);

    fits(appraisal, kind.size <= 1);
    fits(appraisal, slot == NO_SLOT || span_is(truth, "True") || span_is(truth, "False"));
    return is_set || has_flag(appraisal, TAKES_STEP);
}

/* The efficient kernels take packed sequences as a batch of one. */
static struct tensor operand_named(struct appraisal *appraisal, const char *word, bool is_packed)
{
    struct tensor tensor = tensor_needed(appraisal, word);

    if (is_packed && slot_named(appraisal, "mask_type") != NO_SLOT &&
        fits(appraisal, tensor.rank == 4 && tensor.sizes[0] == 1))
        memmove(tensor.sizes, tensor.sizes + 1, --tensor.rank * sizeof *tensor.sizes);
    return tensor;
}

void cost_attention(struct appraisal *appraisal)
{
    bool is_packed = tensor_named(appraisal, "cu_q").elements > 1;
    bool has_heads_first = has_flag(appraisal, HEADS_FIRST) && !is_packed;
    struct operands operands = {operand_named(appraisal, "query", is_packed),
                                operand_named(appraisal, "key", is_packed),
                                operand_named(appraisal, "value", is_packed)};
    struct attention *attention = &operands.attention;
    size_t place = has_heads_first ? 3 : 2;
    uint64_t left = length_named(appraisal, "window");

    *attention = (struct attention){
        .heads = size_from_end(&operands.query, place),
        .kv_heads = size_from_end(&operands.key, place),
        .head_size = size_from_end(&operands.query, 1),
        .v_head_size = size_from_end(&operands.value, 1),
        .is_causal = is_causal(appraisal),
        .is_backward = appraisal->rule->category == CATEGORY_ATTENTION_BACKWARD,
    };
    operands.window = count_add(left, 1);
    if (attention->is_causal)
        note_argument(appraisal, "causal");
    note_values(appraisal, "window", &(struct values){{(int64_t)left}, 1}, -1);
    /* Latent attention has a second query, which it multiplies by the values. */
    demand(appraisal, !tensor_named(appraisal, "latent").type, ATEN_NO_RULE);
    fits(appraisal, !is_packed || operands.query.rank == 3);
    if (!fits(appraisal, operands.query.rank >= 3 && operands.key.rank == operands.value.rank &&
                             attention->kv_heads && attention->heads % attention->kv_heads == 0 &&
                             size_from_end(&operands.value, place) == attention->kv_heads &&
                             size_from_end(&operands.key, 1) == attention->head_size))
        return;

    struct extent extent = operands.query.rank == 3 && !has_heads_first
                               ? measure_ragged(appraisal, &operands)
                               : measure_dense(appraisal, &operands);

    attention->flops = attention_flops(attention, extent.half_pairs);
    move_tensors(appraisal, &operands, extent);
    set_matrix(appraisal,
               (struct matrix){MATRIX_ATTENTION, attention->flops, .attention = *attention},
               operands.query.type);
    fits(appraisal, cost_is_known(&appraisal->result.cost));
}
