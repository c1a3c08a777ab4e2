/* Reading a call's slots: its tensors, their types, and the values of the rest. */
#include "aten/appraisal.h"
#include "base/text.h"

size_t slot_count(const struct appraisal *appraisal)
{
    return appraisal->call->inputs.lists[INPUT_DIMS].size;
}

size_t schema_size(const struct appraisal *appraisal)
{
    size_t count = 0;

    for (struct span rest = span_from(appraisal->rule->schema); rest.data; count++)
        span_split(&rest, ' ');
    return count;
}

size_t slot_named(const struct appraisal *appraisal, const char *word)
{
    size_t slot = 0;

    for (struct span rest = span_from(appraisal->rule->schema); rest.data; slot++) {
        if (span_is(span_without_prefix(span_split(&rest, ' '), "+"), word))
            return slot;
    }
    return NO_SLOT;
}

static const msgpack_object *item_at(const struct appraisal *appraisal, enum torch_input list,
                                     size_t slot)
{
    msgpack_object_array items = appraisal->call->inputs.lists[list];

    return slot < items.size ? &items.ptr[slot] : NULL;
}

struct span text_at(const struct appraisal *appraisal, size_t slot)
{
    return value_text(item_at(appraisal, INPUT_VALUES, slot));
}

bool has_plain_slot(const struct appraisal *appraisal, const char *word)
{
    const msgpack_object *type = item_at(appraisal, INPUT_TYPES, slot_named(appraisal, word));

    return type && !torch_type_is_tensor(value_text(type));
}

/* Tensors. */

const struct element_type *type_named(const char *name)
{
    return element_type_by_name(span_from(name));
}

static void read_sizes(struct appraisal *appraisal, struct tensor *tensor,
                       const msgpack_object *dims, const msgpack_object *strides)
{
    msgpack_object_array sizes = value_items(dims);
    msgpack_object_array steps = value_items(strides);

    fits(appraisal, dims->type == MSGPACK_OBJECT_ARRAY && sizes.size <= MOST_RANK);
    tensor->rank = MIN(sizes.size, (size_t)MOST_RANK);
    tensor->elements = tensor->distinct = 1;
    for (size_t i = 0; i < tensor->rank; i++) {
        uint64_t *size = &tensor->sizes[i];

        if (!fits(appraisal, value_to_unsigned(&sizes.ptr[i], size) && *size <= INT64_MAX))
            *size = 1;
        tensor->strides[i] =
            steps.size == sizes.size ? value_as_count(&steps.ptr[i]) : COUNT_UNKNOWN;
        tensor->elements = count_multiply(tensor->elements, *size);
        tensor->distinct = count_multiply(tensor->distinct, tensor->strides[i] ? *size : *size > 0);
    }
    fits(appraisal, count_is_known(tensor->elements));
}

/* A list has no type, but its kernel's name does; or at least a width. */
static const struct element_type *type_of_list(const char *kernel)
{
    static const struct element_type widths[] = {
        {.bits = 8}, {.bits = 16}, {.bits = 32}, {.bits = 64}, {.bits = 128}};
    uint64_t bytes = 0;
    const struct element_type *type = element_type_by_name(torch_kernel_type(kernel, &bytes));

    for (size_t i = 0; i < COUNT_OF(widths); i++)
        type = widths[i].bits / 8 == bytes ? &widths[i] : type;
    return type;
}

/* The lists of one call are equally long or empty, so only the first can show that it was cut. */
static void read_list(struct appraisal *appraisal, struct tensor *list)
{
    msgpack_object_array items = value_items(item_at(appraisal, INPUT_DIMS, list->slot));
    msgpack_object_array strides = value_items(item_at(appraisal, INPUT_STRIDES, list->slot));

    demand(appraisal, items.size || list->slot, ATEN_NO_LIST);
    for (size_t i = 0; i < items.size; i++) {
        struct tensor item;

        read_sizes(appraisal, &item, &items.ptr[i], i < strides.size ? &strides.ptr[i] : NULL);
        list->distinct = count_add(list->distinct, item.distinct);
        list->elements = count_add(list->elements, item.elements);
    }
    list->type = type_of_list(appraisal->call->kernel);
    list->rank = 1;
    list->sizes[0] = list->elements;
}

struct tensor tensor_at(struct appraisal *appraisal, size_t slot)
{
    const msgpack_object *dims = item_at(appraisal, INPUT_DIMS, slot);
    struct span type = value_text(item_at(appraisal, INPUT_TYPES, slot));
    struct tensor tensor = {.slot = slot};

    if (dims && torch_type_is_list(type)) {
        read_list(appraisal, &tensor);
    } else if (dims && (value_items(dims).size || torch_type_is_tensor(type))) {
        appraisal->is_untyped |= span_is(type, UNTYPED_TENSOR);
        tensor.type = span_is(type, UNTYPED_TENSOR) ? type_named("f32")
                                                    : element_type_by_name(torch_type_name(type));
        read_sizes(appraisal, &tensor, dims, item_at(appraisal, INPUT_STRIDES, slot));
    }
    demand(appraisal, tensor.type || !tensor.rank, ATEN_NO_TYPE);
    return tensor;
}

struct tensor tensor_named(struct appraisal *appraisal, const char *word)
{
    return tensor_at(appraisal, slot_named(appraisal, word));
}

struct tensor tensor_needed(struct appraisal *appraisal, const char *word)
{
    struct tensor tensor = tensor_named(appraisal, word);

    if (!fits(appraisal, tensor.type))
        tensor.type = type_named("opaque");
    return tensor;
}

struct tensor tensor_given_for_result(struct appraisal *appraisal)
{
    size_t last = slot_count(appraisal) - 1;

    if (last < schema_size(appraisal) && last != slot_named(appraisal, "dtype"))
        last = slot_named(appraisal, "out");
    return tensor_at(appraisal, last);
}

/* Values. */

static bool read_value(struct span text, int64_t *value)
{
    *value = span_is(text, "True");
    return *value || span_is(text, "False") || text_to_signed(text, value);
}

struct values values_named(struct appraisal *appraisal, const char *word)
{
    size_t slot = slot_named(appraisal, word);
    struct span text = span_without_suffix(span_without_prefix(text_at(appraisal, slot), "["), "]");
    struct values values = {{0}};

    /* A blank is None only if the slot has no type: a value may have been left unrecorded. */
    if (slot < slot_count(appraisal))
        demand(appraisal,
               item_at(appraisal, INPUT_VALUES, slot) &&
                   (text_at(appraisal, slot).size ||
                    !torch_type_is_value(value_text(item_at(appraisal, INPUT_TYPES, slot)))),
               ATEN_NO_VALUES);
    while (text.size && fits(appraisal, values.count < MOST_RANK))
        fits(appraisal,
             read_value(span_trim(span_split(&text, ',')), &values.items[values.count++]));
    return values;
}

int64_t value_at(struct appraisal *appraisal, const struct values *values, size_t place,
                 int64_t otherwise)
{
    if (values->count == 1)
        return values->items[0];
    return values->count && fits(appraisal, place < values->count) ? values->items[place]
                                                                   : otherwise;
}

int64_t value_named(struct appraisal *appraisal, const char *word, int64_t otherwise)
{
    struct values values = values_named(appraisal, word);

    return value_at(appraisal, &values, 0, otherwise);
}

const struct element_type *result_type(struct appraisal *appraisal,
                                       const struct element_type *usual)
{
    const struct element_type *given = tensor_given_for_result(appraisal).type;
    int64_t code;

    if (given)
        return given;
    if (text_to_signed(text_at(appraisal, slot_named(appraisal, "dtype")), &code)) {
        given = element_type_by_name(torch_type_by_code(code));
        return demand(appraisal, given, ATEN_NO_TYPE) ? given : usual;
    }
    if (has_flag(appraisal, GIVES_BOOL))
        return type_named("pred");
    if (has_flag(appraisal, GIVES_INT))
        return type_named("s32");
    if (has_flag(appraisal, GIVES_INDEX) ||
        (has_flag(appraisal, GIVES_LONG) && !type_is_float(usual)))
        return type_named("s64");
    return has_flag(appraisal, GIVES_FLOAT) && !type_is_float(usual) ? type_named("f32") : usual;
}
