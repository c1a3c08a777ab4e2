#include "hlo/config.h"

#include "base/text.h"
#include "hlo/text/lexer.h"

#include <stdio.h>
#include <yajl/yajl_parse.h>

/* The callbacks return 0 to stop the parser, once the key's value has ended. */
struct search {
    const char *key;
    struct config_values *values;
    bool is_inside;
    bool is_complete;
    size_t depth; /* within the key's value */
};

static int go_on(struct search *search)
{
    search->is_complete = search->is_inside && !search->depth;
    return !search->is_complete;
}

static int on_scalar(void *context, const char *data, size_t size)
{
    struct search *search = context;
    struct config_values *values = search->values;
    struct span text = {data, size};
    uint64_t number = 0;

    if (!search->is_inside)
        return 1;
    if (values->count == CONFIG_MAX_VALUES)
        return 0;
    if (!values->count)
        (void)snprintf(values->first, sizeof values->first, "%.*s", SPAN_PRINTF(text));
    values->numbers[values->count++] =
        text_to_unsigned(text, &number) && number <= INT64_MAX ? (int64_t)number : -1;
    return go_on(search);
}

static int on_string(void *context, const unsigned char *data, size_t size)
{
    return on_scalar(context, (const char *)data, size);
}

static int on_boolean(void *context, int truth)
{
    struct span text = span_from(truth ? "true" : "false");

    return on_scalar(context, text.data, text.size);
}

static int on_null(void *context)
{
    return go_on(context);
}

static int on_key(void *context, const unsigned char *data, size_t size)
{
    struct search *search = context;

    search->is_inside |= span_is((struct span){(const char *)data, size}, search->key);
    return 1;
}

static int on_open(void *context)
{
    struct search *search = context;

    search->depth += search->is_inside;
    return 1;
}

static int on_close(void *context)
{
    struct search *search = context;

    search->depth -= search->is_inside;
    return go_on(search);
}

/* "{heads = 16 : i64, is_training = true}". Only a scalar is found. */
static bool find_in_dictionary(struct span config, struct search *search)
{
    struct lexer lexer = lexer_start(config);

    while (lexer.kind != TOKEN_END && !search->is_inside) {
        bool is_key = lexer_at_word(&lexer, search->key);

        lexer_next(&lexer);
        search->is_inside = is_key && lexer_accept(&lexer, '=');
    }
    if (search->is_inside && lexer.kind == TOKEN_WORD)
        on_scalar(search, lexer.token.data, lexer.token.size);
    return search->is_complete;
}

bool config_find(struct span config, const char *key, struct config_values *values)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_scalar,
        .yajl_string = on_string,
        .yajl_start_map = on_open,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_open,
        .yajl_end_array = on_close,
    };
    struct search search = {.key = key, .values = values};

    *values = (struct config_values){0};
    if (!span_contains(config, key))
        return false;

    yajl_handle parser = yajl_alloc(&callbacks, NULL, &search);

    if (!parser)
        return false;

    yajl_status status = yajl_parse(parser, (const unsigned char *)config.data, config.size);

    yajl_free(parser);
    if (status == yajl_status_error && !search.is_inside)
        return find_in_dictionary(config, &search);
    return search.is_complete;
}

uint64_t config_count(struct span config, const char *key)
{
    struct config_values values;

    return config_find(config, key, &values) && values.count == 1 ? (uint64_t)values.numbers[0]
                                                                  : COUNT_UNKNOWN;
}
