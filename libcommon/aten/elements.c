/* Ops that do a little with each element: elementwise ones, reductions and norms. */
#include "aten/appraisal.h"
#include "base/text.h"

/* Truths, integers, reals and complex numbers: a result is of the highest kind among its operands.
 */
static unsigned kind_of(const struct element_type *type)
{
    if (type_is_float(type))
        return type->is_complex ? 4 : 3;
    return type == type_named("pred") ? 1 : 2;
}

static const struct element_type *promote(const struct element_type *a,
                                          const struct element_type *b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    if (kind_of(a) != kind_of(b))
        return kind_of(a) > kind_of(b) ? a : b;
    if (a->bits == b->bits)
        return type_named(type_is_float(a) ? "f32" : "s16");
    return a->bits > b->bits ? a : b;
}

/* A Python number is in the trace as a double or a long, but counts as a float or a long. */
static const struct element_type *type_of_scalar(struct appraisal *appraisal, size_t slot)
{
    const struct element_type *type = tensor_at(appraisal, slot).type;

    return type == type_named("f64") || span_contains(text_at(appraisal, slot), ".")
               ? type_named("f32")
               : type;
}

static void broadcast(struct appraisal *appraisal, struct tensor *result,
                      const struct tensor *operand)
{
    struct tensor joint = {.rank = MAX(result->rank, operand->rank), .elements = 1};

    for (size_t place = 1; place <= joint.rank; place++) {
        uint64_t a = size_from_end(result, place);
        uint64_t b = size_from_end(operand, place);

        fits(appraisal, a == b || a == 1 || b == 1);
        joint.sizes[joint.rank - place] = a == 1 ? b : a;
        joint.elements = count_multiply(joint.elements, a == 1 ? b : a);
    }
    joint.type = promote(result->type, operand->type);
    *result = joint;
}

static bool is_in_place(const struct appraisal *appraisal)
{
    struct span name = span_from(appraisal->call->name);

    return span_ends_with(name, "_") && !span_ends_with(name, "__");
}

/* Each named slot is an operand. The _foreach_ ops are these too, over lists. */
void cost_elementwise(struct appraisal *appraisal)
{
    struct tensor first = tensor_at(appraisal, 0);
    struct tensor result = {.elements = 1};
    const struct element_type *of_scalars = NULL;
    struct span rest = span_from(appraisal->rule->schema);

    for (size_t slot = 0; rest.data; slot++) {
        if (span_is(span_split(&rest, ' '), "-"))
            continue;

        struct tensor operand = tensor_at(appraisal, slot);

        if (operand.rank)
            broadcast(appraisal, &result, &operand);
        else
            of_scalars = promote(of_scalars, type_of_scalar(appraisal, slot));
        read_tensor(appraisal, &operand);
    }
    if (is_in_place(appraisal)) {
        fits(appraisal, result.elements == first.elements);
        result.type = first.type;
    } else if (!result.type) {
        result.type = first.type ? first.type : of_scalars;
    } else if (of_scalars && kind_of(of_scalars) > kind_of(result.type)) {
        result.type = of_scalars;
    }
    if (!result.type) {
        fits(appraisal, false);
        return;
    }
    set_type(appraisal, result.type);
    if (!is_in_place(appraisal))
        result.type = result_type(appraisal, result.type);
    compute_elements(appraisal, result.elements);
    write_like(appraisal, &result);
    if (has_flag(appraisal, ADDS_MASK))
        move_elements(appraisal, result.elements, type_named("pred"));
}

/* An overload over all dimensions has no slot for them, nor the one for keepdim after it. */
void cost_reduction(struct appraisal *appraisal)
{
    struct tensor input = tensor_needed(appraisal, "self");
    bool has_dims = slot_named(appraisal, "dim") < slot_count(appraisal) - 1 &&
                    !tensor_named(appraisal, "dim").type;
    struct values dims = has_dims ? values_named(appraisal, "dim") : (struct values){{0}};
    int64_t rank = (int64_t)MAX(input.rank, 1U);
    uint64_t results = 1;
    unsigned reduced = dims.count ? 0 : ~0U;

    for (size_t i = 0; i < dims.count; i++) {
        if (fits(appraisal, dims.items[i] >= -rank && dims.items[i] < rank))
            reduced |= 1U << (dims.items[i] + rank) % rank;
    }
    dims.count = 0;
    for (size_t i = 0; i < input.rank; i++) {
        if (reduced >> i & 1)
            dims.items[dims.count++] = (int64_t)i;
        else
            results = count_multiply(results, input.sizes[i]);
    }
    if (dims.count < input.rank)
        note_values(appraisal, "dim", &dims, -1);
    set_type(appraisal, input.type);
    compute_elements(appraisal, input.elements);
    read_tensor(appraisal, &input);
    if (has_dims && has_flag(appraisal, ADDS_INDEX)) {
        move_elements(appraisal, results, input.type);
        move_elements(appraisal, results, type_named("s64"));
    } else {
        move_elements(appraisal, results, result_type(appraisal, input.type));
    }
}

/*
 * By the marks in the schema. It reads a plain word's tensor, writes one like that of ">word", and
 * does both for "+word". The first tensor has the elements that it works on. A "cache" only lends
 * its type to what is written.
 */
void cost_passes(struct appraisal *appraisal)
{
    struct span rest = span_from(appraisal->rule->schema);
    const struct element_type *cached = tensor_named(appraisal, "cache").type;
    bool is_first = true;

    for (size_t slot = 0; rest.data; slot++) {
        struct span word = span_split(&rest, ' ');
        bool is_skipped = span_is(word, "-") || span_is(word, "cache");
        struct tensor tensor = tensor_at(appraisal, is_skipped ? NO_SLOT : slot);

        if (is_skipped || !fits(appraisal, tensor.type || !is_first) || !tensor.type)
            continue;
        if (word.data[0] != '>')
            read_tensor(appraisal, &tensor);
        if (is_first) {
            set_type(appraisal, tensor.type);
            compute_elements(appraisal, tensor.elements);
        }
        if (is_first && word.data[0] == '+' && slot_named(appraisal, "dtype") != NO_SLOT)
            tensor.type = result_type(appraisal, tensor.type);
        if (is_first && span_is(text_at(appraisal, slot_named(appraisal, "half_to_float")), "True"))
            tensor.type = type_named("f32");
        if (cached)
            tensor.type = cached;
        if (word.data[0] == '>' || word.data[0] == '+')
            write_like(appraisal, &tensor);
        is_first = false;
    }
}

/* The mask says which of the input, the weight and the bias get a gradient. With none, all do. */
void cost_norm_gradient(struct appraisal *appraisal)
{
    struct tensor input = tensor_needed(appraisal, "input");
    struct tensor weight = tensor_named(appraisal, "weight");
    struct values mask = {{1, 1, 1}, 3};

    if (text_at(appraisal, slot_named(appraisal, "mask")).size) {
        mask = values_named(appraisal, "mask");
        note_values(appraisal, "mask", &mask, 1);
    }
    fits(appraisal, tensor_needed(appraisal, "gradient").elements == input.elements);
    cost_passes(appraisal);
    for (size_t i = 0; i < mask.count; i++) {
        if (mask.items[i])
            write_like(appraisal, i ? &weight : &input);
    }
}

/*
 * Its slots are its inputs and its outputs, unmarked, and then the sizes of its loops. It touches a
 * tensor that is far larger than those, such as a table of embeddings, once for each of their
 * turns.
 */
void cost_triton(struct appraisal *appraisal)
{
    struct cost *cost = &appraisal->result.cost;
    uint64_t turns = 1;
    uint64_t size = 0;

    for (size_t i = 1; i <= appraisal->rule->rank; i++)
        turns = count_multiply(
            turns, text_to_unsigned(text_at(appraisal, slot_count(appraisal) - i), &size)
                       ? size
                       : COUNT_UNKNOWN);
    /* A pointwise kernel may be tiled, and so have more loops. */
    if (!appraisal->rule->rank ||
        text_at(appraisal, slot_count(appraisal) - appraisal->rule->rank - 1).size)
        turns = COUNT_UNKNOWN;
    for (size_t slot = 0; slot < slot_count(appraisal); slot++) {
        struct tensor tensor = tensor_at(appraisal, slot);

        if (tensor.distinct > count_multiply(turns, 2))
            tensor.distinct = turns;
        if (tensor.type && tensor.rank)
            move_elements(appraisal, tensor.distinct, tensor.type);
        if (tensor.type && type_is_float(tensor.type) && !cost->dtype)
            set_type(appraisal, tensor.type);
    }
    fits(appraisal, cost->bytes && count_is_known(cost->bytes));
    cost->flops = COUNT_UNKNOWN;
    cost->source = SOURCE_ESTIMATE;
    cost->is_below_ridge = appraisal->rule->category != CATEGORY_NONE;
    appraisal->result.note = "its bytes are an estimate, from the sizes of its tensors";
}
