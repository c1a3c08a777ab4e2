/* "window={size=3x3 stride=2x2 pad=1_1x0_1}" and "dim_labels=b01f_01io->b01f". */
#include "base/text.h"
#include "hlo/text/parser.h"

/* Spatial dimensions are labelled with one digit each. */
#define MOST_SPATIAL 10

static const struct window_part {
    const char *name;
    size_t offset;
    int64_t least;
} window_parts[] = {
    {"size", offsetof(struct window_dimension, size), 0},
    {"stride", offsetof(struct window_dimension, stride), 1},
    {"pad", offsetof(struct window_dimension, padding_low), INT64_MIN},
    {"lhs_dilate", offsetof(struct window_dimension, base_dilation), 1},
    {"rhs_dilate", offsetof(struct window_dimension, window_dilation), 1},
};

/* "3x3", or for the padding "low_high" for each dimension. */
static bool read_part(const struct window_part *part, struct span text,
                      struct window_dimension *dimensions, size_t count)
{
    bool is_padding = part->least < 0;

    for (size_t i = 0; i < count; i++) {
        struct span item = span_split(&text, 'x');
        int64_t number;

        if (!text_to_signed(is_padding ? span_split(&item, '_') : item, &number) ||
            number < part->least ||
            (is_padding && !text_to_signed(item, &dimensions[i].padding_high)))
            return false;
        memcpy((char *)&dimensions[i] + part->offset, &number, sizeof number);
    }
    return !text.data;
}

static struct window_dimension *add_dimensions(struct parser *parser, struct sliding_window *window)
{
    for (struct span rest = parser->lexer.token; rest.data; window->count++)
        span_split(&rest, 'x');

    struct window_dimension *dimensions =
        ARENA_NEW(&parser->module->arena, struct window_dimension, window->count);

    for (size_t i = 0; i < window->count; i++)
        dimensions[i].stride = dimensions[i].window_dilation = dimensions[i].base_dilation = 1;
    window->dimensions = dimensions;
    return dimensions;
}

bool parse_window(struct parser *parser, struct hlo_instruction *instruction, struct error *error)
{
    struct lexer *lexer = &parser->lexer;
    struct window_dimension *dimensions = NULL;
    struct span name;

    instruction->window = (struct sliding_window){0};
    if (!lexer_expect(lexer, '{', error))
        return false;
    while (!lexer_accept(lexer, '}')) {
        if (!lexer_expect_name(lexer, "a part of the window, or '}'", &name, error) ||
            !lexer_expect(lexer, '=', error))
            return false;
        if (!dimensions)
            dimensions = add_dimensions(parser, &instruction->window);
        for (size_t i = 0; i < COUNT_OF(window_parts); i++) {
            if (span_is(name, window_parts[i].name) &&
                !read_part(&window_parts[i], lexer->token, dimensions, instruction->window.count))
                return lexer_expected(lexer, "a figure for each dimension of the window", error);
        }
        if (!lexer_skip_value(lexer, &name, error))
            return false;
    }
    return true;
}

/* One array's labels: the two letters, and a digit for each spatial dimension. */
static bool read_labels(struct parser *parser, struct span labels, const char letters[2],
                        int64_t places[2 + MOST_SPATIAL], struct numbers *spatial)
{
    size_t count = 0;

    for (; labels.size && count < 2 + MOST_SPATIAL; count++) {
        int label = count < 2 ? letters[count] : '0' + (int)count - 2;
        const char *found = memchr(labels.data, label, labels.size);

        if (!found)
            break;
        places[count] = found - labels.data;
    }
    if (count < 2)
        return false;
    *spatial = hlo_module_numbers(parser->module, places + 2, count - 2);
    return true;
}

bool parse_dimension_labels(struct parser *parser, struct hlo_instruction *instruction,
                            struct error *error)
{
    struct hlo_convolution_dimensions *named =
        ARENA_NEW(&parser->module->arena, struct hlo_convolution_dimensions, 1);
    struct lexer before = parser->lexer;
    int64_t places[3][2 + MOST_SPATIAL];
    struct span rest;

    if (!lexer_skip_value(&parser->lexer, &rest, error))
        return false;
    instruction->convolution = named;

    struct span input = span_split(&rest, '_');
    struct span kernel = span_split(&rest, '>');

    if (!read_labels(parser, input, "bf", places[0], &named->input_spatial) ||
        !read_labels(parser, kernel, "io", places[1], &named->kernel_spatial) ||
        !read_labels(parser, rest, "bf", places[2], &named->output_spatial))
        return lexer_expected(&before, "labels such as b01f_01io->b01f", error);
    named->kernel_input_feature = places[1][0];
    named->output_batch = places[2][0];
    named->output_feature = places[2][1];
    return true;
}
