#include "device/condition.h"

#include "base/text.h"

#define OPERATOR_STARTS "=!<>~"

/* Whether it holds if the field is less than, equal to or more than the text; or fits, or not. */
struct relation {
    const char *sign;
    bool is_pattern;
    bool holds[3];
};

/* The longer of two that start alike comes first. */
static const struct relation relations[] = {
    {"==", false, {false, true, false}}, {"=~", true, {false, true, false}},
    {"=", false, {false, true, false}},  {"!=", false, {true, false, true}},
    {"!~", true, {true, false, true}},   {"~", true, {false, true, false}},
    {"<=", false, {true, true, false}},  {"<", false, {true, false, false}},
    {">=", false, {false, true, true}},  {">", false, {false, false, true}},
};

static bool is_ordering(const struct relation *relation)
{
    return relation->holds[0] != relation->holds[2];
}

bool condition_is_meant(const char *word)
{
    size_t size = strcspn(word, OPERATOR_STARTS);

    return word[size] && !string_starts_with(word, "/") && !string_starts_with(word, "./");
}

static msgpack_object read_number(struct span text)
{
    msgpack_object number = {.type = MSGPACK_OBJECT_POSITIVE_INTEGER};
    double real;

    if (text_to_unsigned(text, &number.via.u64))
        return number;
    number.type = MSGPACK_OBJECT_NEGATIVE_INTEGER;
    if (text_to_signed(text, &number.via.i64) && number.via.i64)
        return number;
    return text_to_real(text, &real) ? value_from_real(real) : value_from_string(NULL);
}

bool condition_parse(struct condition *condition, const char *word, struct error *error)
{
    const char *sign = word + strcspn(word, OPERATOR_STARTS);

    *condition = (struct condition){.field = span_trim((struct span){word, (size_t)(sign - word)})};
    for (size_t i = 0; i < COUNT_OF(relations) && !condition->relation; i++) {
        if (string_starts_with(sign, relations[i].sign))
            condition->relation = &relations[i];
    }
    if (!condition->relation || !condition->field.size)
        return FAIL_USAGE(error,
                          "'%s' is no condition; write a field, one of = != < <= > >= ~ !~, "
                          "and a value",
                          word);
    condition->text = sign + strlen(condition->relation->sign);
    condition->text += strspn(condition->text, " ");
    if (condition->relation->is_pattern)
        return pattern_compile(&condition->pattern, "~", condition->text, error);
    condition->number = read_number(span_from(condition->text));
    return !is_ordering(condition->relation) || condition->number.type != MSGPACK_OBJECT_NIL ||
           FAIL_USAGE(error, "'%s' compares with what is not a number; write it with no unit",
                      word);
}

static const char *as_text(struct condition *condition, const msgpack_object *value)
{
    struct buffer *text = &condition->scratch;

    text->size = 0;
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        buffer_printf(text, "%" PRIu64, value->via.u64);
    else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        buffer_printf(text, "%" PRId64, value->via.i64);
    else if (value->type == MSGPACK_OBJECT_FLOAT64)
        buffer_printf(text, "%.15g", value->via.f64);
    else if (value->type == MSGPACK_OBJECT_BOOLEAN)
        buffer_append_string(text, value->via.boolean ? "true" : "false");
    else
        buffer_append_span(text, value_text(value));
    return buffer_string(text);
}

bool condition_holds(struct condition *condition, const msgpack_object *value)
{
    const struct relation *relation = condition->relation;
    msgpack_object number =
        value->type == MSGPACK_OBJECT_STR ? read_number(value_text(value)) : *value;
    double unused;

    if (relation->is_pattern)
        return relation->holds[pattern_fits(&condition->pattern, as_text(condition, value))];
    if (condition->number.type != MSGPACK_OBJECT_NIL && value_to_real(&number, &unused))
        return relation->holds[1 + value_compare(&number, &condition->number)];
    return !is_ordering(relation) &&
           relation->holds[strcmp(as_text(condition, value), condition->text) == 0];
}
