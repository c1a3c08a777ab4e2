/* Applying a rule to a call, and adding up what it finds. */
#include "aten/appraisal.h"

#include "base/text.h"
#include "dialect/names.h"

/* Lists of tensors nest one level deeper than a tensor's sizes. */
#define DEEPEST_DIMS 3

static const char *const gap_notes[ATEN_GAP_COUNT] = {
    [ATEN_NO_RULE] = "no rule gives this op's cost",
    [ATEN_NO_SHAPES] = "the trace lacks its shapes",
    [ATEN_NO_VALUES] = "this version of PyTorch did not record the values of its arguments",
    [ATEN_NO_LIST] = "PyTorch records no shapes for a list of more than 30 tensors",
    [ATEN_NO_LENGTHS] = "the trace does not show how much of the cache it reads",
    [ATEN_NO_TYPE] = "the type of its elements is not known",
    [ATEN_MISFIT] = "its shapes or arguments do not fit the op",
};

void note_argument(struct appraisal *appraisal, const char *word)
{
    buffer_append_item(&appraisal->arguments, " ", word);
}

void note_values(struct appraisal *appraisal, const char *word, const struct values *values,
                 int64_t usual)
{
    bool is_usual = true;

    for (size_t i = 0; i < values->count; i++)
        is_usual &= values->items[i] == usual;
    if (is_usual)
        return;
    note_argument(appraisal, word);
    for (size_t i = 0; i < values->count; i++)
        buffer_printf(&appraisal->arguments, "%c%" PRId64, i ? 'x' : '=', values->items[i]);
}

void set_type(struct appraisal *appraisal, const struct element_type *type)
{
    appraisal->result.cost.dtype = type->name;
    appraisal->result.cost.precision = type->precision;
}

void move_elements(struct appraisal *appraisal, uint64_t count, const struct element_type *type)
{
    uint64_t *bytes = &appraisal->result.cost.bytes;

    *bytes = count_add(*bytes, count_multiply(count, type->bits / 8));
}

void read_tensor(struct appraisal *appraisal, const struct tensor *tensor)
{
    if (!tensor->type || !tensor->rank)
        return;
    move_elements(appraisal, tensor->distinct, tensor->type);
    if (tensor->distinct != tensor->elements)
        note_values(appraisal, "expanded", &(struct values){{(int64_t)tensor->slot}, 1}, -1);
}

void read_named(struct appraisal *appraisal, const char *word)
{
    struct tensor tensor = tensor_named(appraisal, word);

    read_tensor(appraisal, &tensor);
}

void compute_elements(struct appraisal *appraisal, uint64_t count)
{
    appraisal->result.cost.flops = count_multiply(count, appraisal->rule->flops);
}

void set_matrix(struct appraisal *appraisal, struct matrix matrix, const struct element_type *type)
{
    struct cost *cost = &appraisal->result.cost;

    set_type(appraisal, type);
    cost->flops = matrix.flops;
    cost->scaled_flops = type->is_complex ? count_multiply(matrix.flops, 4) : 0;
    fits(appraisal, count_is_known(cost->scaled_flops));
    cost->is_matrix_work = true;
    cost->matrix = arena_duplicate(appraisal->arena, &matrix, 1, sizeof matrix);
}

/* What is no list of whole numbers becomes null. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_DIMS bounds it */
static void print_dims(struct buffer *out, msgpack_object_array items, unsigned depth)
{
    buffer_append_char(out, '[');
    for (size_t i = 0; i < items.size; i++) {
        const msgpack_object *item = &items.ptr[i];

        buffer_append_string(out, i ? "," : "");
        if (item->type == MSGPACK_OBJECT_ARRAY && depth < DEEPEST_DIMS)
            print_dims(out, value_items(item), depth + 1);
        else if (item->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
            buffer_printf(out, "%" PRIu64, item->via.u64);
        else if (item->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
            buffer_printf(out, "%" PRId64, item->via.i64);
        else
            buffer_append_string(out, "null");
    }
    buffer_append_char(out, ']');
}

/* Gives the call its first tensor's type if it has none, and notes the types if they differ. */
static void note_types(struct appraisal *appraisal)
{
    msgpack_object_array types = appraisal->call->inputs.lists[INPUT_TYPES];
    struct buffer all SCOPED(buffer_free) = {0};
    struct span first = {0};
    bool differ = false;

    for (size_t i = 0; i < types.size; i++) {
        struct span type = value_text(&types.ptr[i]);

        if (!torch_type_is_tensor(type))
            continue;
        type = torch_type_name(type);
        buffer_append_string(&all, first.size ? "," : "types=");
        buffer_append_span(&all, type);
        first = first.size ? first : type;
        differ |= !span_equal(first, type);
    }
    if (differ)
        note_argument(appraisal, buffer_string(&all));
    if (first.size && !span_is(first, UNTYPED_TENSOR) && !appraisal->result.cost.dtype)
        appraisal->result.cost.dtype = arena_copy(appraisal->arena, first);
}

/*
 * Each vendor has its own ops for convolutions, attention and batch norm, with slots and layouts of
 * their own. Other ops are alike if their tensors are, since later versions add slots.
 */
static void print_identity(struct buffer *out, struct appraisal *appraisal)
{
    const char *name = appraisal->call->name;
    enum category category = appraisal->result.category;
    msgpack_object_array dims = appraisal->call->inputs.lists[INPUT_DIMS];
    bool is_batch_norm = category && strstr(name, "batch_norm");

    if (is_batch_norm || (category_is_matrix_work(category) && category != CATEGORY_GEMM)) {
        struct appraisal trial = *appraisal;

        buffer_printf(out, "%s%s %" PRIu64 " %" PRIu64,
                      is_batch_norm ? "batch_norm" : category_name(category),
                      strstr(name, "backward") ? " backward" : "", tensor_at(&trial, 0).elements,
                      count_is_known(trial.result.cost.flops) && !trial.result.is_of_step
                          ? trial.result.cost.flops
                          : 0);
        return;
    }
    buffer_append_span(out, kernel_stem(name, false));
    for (size_t i = 0; i < dims.size; i++) {
        if (value_items(&dims.ptr[i]).size)
            print_dims(out, value_items(&dims.ptr[i]), 2);
    }
}

/* Empties the buffer. */
static const char *keep(struct arena *arena, struct buffer *text)
{
    const char *kept = text->size ? arena_copy(arena, buffer_span(text)) : NULL;

    text->size = 0;
    return kept;
}

static void apply(struct appraisal *appraisal)
{
    struct aten_cost *result = &appraisal->result;
    const struct aten_rule *rule = appraisal->rule;
    struct cost *cost = &result->cost;

    if (demand(appraisal, appraisal->call->inputs.has_shapes, ATEN_NO_SHAPES) &&
        demand(appraisal, rule && rule->function, ATEN_NO_RULE) &&
        demand(appraisal, appraisal->call->inputs.lists[INPUT_TYPES].size, ATEN_NO_TYPE)) {
        rule->function(appraisal);
        fits(appraisal,
             cost_is_known(cost) || cost->source == SOURCE_ESTIMATE || cost->reaches_host);
    }
    if (result->gap) {
        *cost = COST_UNKNOWN;
        result->note = gap_notes[result->gap];
    } else if (appraisal->is_untyped) {
        *cost = (struct cost){cost->flops, COUNT_UNKNOWN, .source = cost->source,
                              .is_matrix_work = cost->is_matrix_work};
        result->note = gap_notes[ATEN_NO_TYPE];
    }
}

struct aten_cost aten_cost_of(const struct aten_call *call, struct arena *arena)
{
    struct appraisal appraisal = {call, call->rule, arena, {.cost.source = SOURCE_ATEN}};
    struct aten_cost *result = &appraisal.result;
    struct buffer *text = &appraisal.arguments;

    while (appraisal.rule && appraisal.rule->told_by &&
           !has_plain_slot(&appraisal, appraisal.rule->told_by))
        appraisal.rule++;
    result->category = aten_rule_category(call->rule);
    apply(&appraisal);
    note_types(&appraisal);
    result->arguments = keep(arena, text);
    if (call->inputs.has_shapes)
        print_dims(text, call->inputs.lists[INPUT_DIMS], 1);
    result->shapes = keep(arena, text);
    print_identity(text, &appraisal);
    result->identity = keep(arena, text);
    buffer_free(text);
    return *result;
}
