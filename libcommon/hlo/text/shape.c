/* Shapes: "f32[8,<=16]{1,0:T(8,128)E(4)S(1)}" and "(f32[], s8[4]{0})". */
#include "base/text.h"
#include "hlo/text/parser.h"

bool parser_at_shape(const struct parser *parser)
{
    const struct lexer *lexer = &parser->lexer;

    return lexer_at(lexer, '(') || (lexer->kind == TOKEN_WORD && lexer_touches(lexer, '[')) ||
           (lexer_at_word(lexer, "b") && lexer_touches(lexer, '('));
}

/* A size may be dynamic: "<=8" has a bound, and "?" has none. */
static bool parse_size(struct lexer *lexer, int64_t *size, struct error *error)
{
    *size = INT64_MIN;
    if (lexer_accept(lexer, '?'))
        return true;
    if (lexer_accept(lexer, '<') && !lexer_expect(lexer, '=', error))
        return false;
    return lexer_expect_size(lexer, size, error);
}

/* Numbers with commas between, as long as there are any. */
static bool parse_list(struct parser *parser,
                       bool (*parse_one)(struct lexer *, int64_t *, struct error *),
                       struct numbers *numbers, struct error *error)
{
    struct lexer *lexer = &parser->lexer;

    parser->numbers.count = 0;
    if (lexer_at(lexer, ']') || lexer_at(lexer, '}') || lexer_at(lexer, ':')) {
        *numbers = (struct numbers){0};
        return true;
    }
    do {
        int64_t number = 0;

        if (!parse_one(lexer, &number, error))
            return false;
        VECTOR_PUSH(&parser->numbers, number);
    } while (lexer_accept(lexer, ','));
    *numbers = hlo_module_numbers(parser->module, parser->numbers.items, parser->numbers.count);
    return true;
}

bool parse_numbers(struct parser *parser, struct numbers *numbers, struct error *error)
{
    return lexer_expect(&parser->lexer, '{', error) &&
           parse_list(parser, lexer_expect_integer, numbers, error) &&
           lexer_expect(&parser->lexer, '}', error);
}

/* A brace after a shape may also open a computation's body. */
static bool at_layout(const struct lexer *lexer)
{
    struct lexer ahead = *lexer;
    int64_t number;

    return lexer_accept(&ahead, '{') &&
           (text_to_signed(ahead.token, &number) || lexer_at(&ahead, ':') ||
            (lexer_at(&ahead, '}') && !lexer->follows_space));
}

/* After the colon, each part is a tag and groups. Only E, an element's width, and S matter. */
static bool parse_layout_part(struct lexer *lexer, struct hlo_shape *shape, struct error *error)
{
    struct span group;
    int64_t bits = 0;

    if (lexer_at(lexer, '('))
        return lexer_skip_group(lexer, &group, error);
    if (lexer_accept_word(lexer, "E")) {
        if (!lexer_expect(lexer, '(', error) || !lexer_expect_integer(lexer, &bits, error))
            return false;
        shape->packed_bits = (uint64_t)bits <= WIDEST_ELEMENT_BITS ? (unsigned)bits : 0;
        return lexer_expect(lexer, ')', error);
    }
    if (lexer_accept_word(lexer, "S"))
        return lexer_expect(lexer, '(', error) &&
               lexer_expect_integer(lexer, &shape->memory_space, error) &&
               lexer_expect(lexer, ')', error);
    if (lexer->kind != TOKEN_WORD && !lexer_at(lexer, '#') && !lexer_at(lexer, '*'))
        return lexer_expected(lexer, "'}' to end the layout", error);
    lexer_next(lexer);
    return true;
}

static bool parse_layout(struct parser *parser, struct hlo_shape *shape, struct error *error)
{
    struct lexer *lexer = &parser->lexer;

    if (!lexer_expect(lexer, '{', error) ||
        !parse_list(parser, lexer_expect_integer, &shape->layout, error))
        return false;
    for (bool has_parts = lexer_accept(lexer, ':'); has_parts && !lexer_at(lexer, '}');) {
        if (!parse_layout_part(lexer, shape, error))
            return false;
    }
    return lexer_expect(lexer, '}', error);
}

static bool parse_array(struct parser *parser, struct hlo_shape *shape, struct error *error)
{
    struct lexer *lexer = &parser->lexer;

    shape->type = element_type_by_name(lexer->token);
    shape->type_name =
        shape->type ? shape->type->name : hlo_module_string(parser->module, lexer->token);
    lexer_next(lexer);
    return lexer_expect(lexer, '[', error) &&
           parse_list(parser, parse_size, &shape->sizes, error) &&
           lexer_expect(lexer, ']', error) &&
           (!at_layout(lexer) || parse_layout(parser, shape, error));
}

/* NOLINTNEXTLINE(misc-no-recursion): parser_descend() bounds it */
static bool parse_tuple(struct parser *parser, struct hlo_shape *shape, struct error *error)
{
    struct lexer *lexer = &parser->lexer;
    VECTOR(struct hlo_shape) children SCOPED(vector_free) = {0};

    if (!parser_descend(parser, error) || !lexer_expect(lexer, '(', error))
        return false;
    for (bool more = !lexer_at(lexer, ')'); more; more = lexer_accept(lexer, ',')) {
        struct hlo_shape child;

        if (!parse_shape(parser, &child, error))
            return false;
        VECTOR_PUSH(&children, child);
    }
    shape->is_tuple = true;
    shape->child_count = children.count;
    shape->children =
        arena_duplicate(&parser->module->arena, children.items, children.count, sizeof *shape);
    parser->depth--;
    return lexer_accept(lexer, ')') || lexer_expected(lexer, "',' or ')'", error);
}

/* NOLINTNEXTLINE(misc-no-recursion): parser_descend() bounds it */
bool parse_shape(struct parser *parser, struct hlo_shape *shape, struct error *error)
{
    struct lexer *lexer = &parser->lexer;
    const char *start = lexer->token.data;

    *shape = (struct hlo_shape){0};
    if (!parser_at_shape(parser))
        return lexer_expected(lexer, "a shape", error);
    /* "b(f32[8])" is a buffer, which holds one array as a tuple would. */
    if (lexer_touches(lexer, '('))
        lexer_accept_word(lexer, "b");
    if (!(lexer_at(lexer, '(') ? parse_tuple : parse_array)(parser, shape, error))
        return false;
    return hlo_shape_measure(shape, error) || lexer_blame(lexer, start, error);
}
