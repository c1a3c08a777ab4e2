#include "import/json_input.h"

#include "base/json_memory.h"
#include "base/text.h"
#include "stream/pack.h"
#include "stream/value.h"

#include <yajl/yajl_parse.h>

#define LONG_TOKEN_BYTES (64 * KIB)

static bool reject_long_string(struct error *error)
{
    return FAIL(error, "a string passes the limit of %zu MiB", LIMIT_STRING_BYTES / MIB);
}

static inline int give(void *context, enum json_token_kind kind, const void *data, size_t size)
{
    struct json_parser *parser = context;

    parser->has_token = true;
    if (size > LIMIT_STRING_BYTES)
        return reject_long_string(parser->error);
    return parser->take(parser->context, (struct json_token){kind, {size ? data : "", size}},
                        parser->error);
}

static int on_null(void *context)
{
    return give(context, JSON_NULL, NULL, 0);
}

static int on_boolean(void *context, int truth)
{
    struct span text = span_from(truth ? "true" : "false");

    return give(context, JSON_BOOLEAN, text.data, text.size);
}

static int on_number(void *context, const char *data, size_t size)
{
    return give(context, JSON_NUMBER, data, size);
}

static int on_string(void *context, const unsigned char *data, size_t size)
{
    return give(context, JSON_STRING, data, size);
}

static int on_key(void *context, const unsigned char *data, size_t size)
{
    return give(context, JSON_KEY, data, size);
}

static int on_object(void *context)
{
    return give(context, JSON_OPEN_OBJECT, NULL, 0);
}

static int on_array(void *context)
{
    return give(context, JSON_OPEN_ARRAY, NULL, 0);
}

static int on_close(void *context)
{
    return give(context, JSON_CLOSE, NULL, 0);
}

void json_parser_open(struct json_parser *parser)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_key,
                                             on_close,  on_array,   on_close};

    json_parser_close(parser);
    *parser = (struct json_parser){parser->take, parser->context, parser->takes_many};
    parser->handle = yajl_alloc(&callbacks, json_memory(), parser);
    yajl_config(parser->handle, yajl_dont_validate_strings, 1);
    yajl_config(parser->handle, yajl_allow_multiple_values, parser->takes_many);
}

bool json_parser_feed(struct json_parser *parser, struct span piece, struct error *error)
{
    parser->error = error;
    parser->has_token = false;

    yajl_status status = yajl_parse(parser->handle, (const unsigned char *)piece.data, piece.size);

    parser->used_bytes = MAX(MIN(yajl_get_bytes_consumed(parser->handle), piece.size), (size_t)1);
    parser->pending_bytes = parser->has_token ? 0 : parser->pending_bytes + piece.size;
    if (status == yajl_status_error) {
        unsigned char *reason = yajl_get_error(parser->handle, false, NULL, 0);
        struct span text = span_trim(span_from((const char *)reason));

        parser->is_malformed = true;
        error_set(error, ERROR_FAILED, "the JSON is broken: %.*s", SPAN_PRINTF(text));
        yajl_free_error(parser->handle, reason);
    }
    return status == yajl_status_ok &&
           (parser->pending_bytes <= LIMIT_STRING_BYTES || reject_long_string(error));
}

bool json_parser_finish(struct json_parser *parser, struct error *error)
{
    parser->error = error;

    yajl_status status = yajl_complete_parse(parser->handle);

    parser->is_malformed = status == yajl_status_error;
    return parser->is_malformed ? FAIL(error, JSON_CUT) : status == yajl_status_ok;
}

bool json_parser_fill(const struct json_parser *parser, struct input *input, struct error *error)
{
    size_t pending = parser->pending_bytes > LONG_TOKEN_BYTES ? parser->pending_bytes : 0;

    return input_peek(input, 1 + MIN(pending, LIMIT_STRING_BYTES / 4), error);
}

void json_parser_close(struct json_parser *parser)
{
    if (parser->handle)
        yajl_free(parser->handle);
}

bool json_fail_at(uint64_t offset, struct error *error)
{
    return FAIL(error, "%s (byte %" PRIu64 ")", error->message, offset);
}

bool json_pack_integer(struct buffer *out, struct span text)
{
    uint64_t natural;
    int64_t whole;

    if (!text_is_integer(text))
        return false;
    if (text_to_unsigned(text, &natural))
        pack_unsigned(out, natural);
    else if (text_to_signed(text, &whole))
        pack_signed(out, whole);
    return true;
}

void json_pack_number(struct buffer *out, struct span text)
{
    double real;

    if (json_pack_integer(out, text))
        return;
    if (text_to_real(text, &real))
        pack_real(out, real);
    else
        pack_clean_text(out, text);
}

bool json_pack(struct json_packer *packer, struct json_token token, struct error *error)
{
    struct buffer *out = packer->out;

    if (token.kind == JSON_CLOSE) {
        size_t depth = --packer->depth;
        bool is_map = packer->open[depth].is_map;

        pack_close(out, packer->open[depth].start, is_map, packer->open[depth].count >> is_map);
        return true;
    }
    if (packer->depth && ++packer->open[packer->depth - 1].count == LIMIT_RECORD_VALUES)
        return FAIL(error, "a value passes the limit of %zu items", LIMIT_RECORD_VALUES);
    if (token.kind == JSON_OPEN_OBJECT || token.kind == JSON_OPEN_ARRAY) {
        if (packer->depth == LIMIT_JSON_NESTING)
            return FAIL(error, "a value is nested past the limit of %d", LIMIT_JSON_NESTING);
        packer->open[packer->depth].start = pack_open(out);
        packer->open[packer->depth].count = 0;
        packer->open[packer->depth++].is_map = token.kind == JSON_OPEN_OBJECT;
    } else if (token.kind == JSON_NULL) {
        pack_nil(out);
    } else if (token.kind == JSON_BOOLEAN) {
        pack_boolean(out, token.text.data[0] == 't');
    } else if (token.kind == JSON_NUMBER) {
        json_pack_number(out, token.text);
    } else {
        pack_text(out, token.text);
    }
    return true;
}

static bool pack_token(void *packer, struct json_token token, struct error *error)
{
    return json_pack(packer, token, error);
}

bool json_pack_text(struct buffer *out, struct span text)
{
    struct json_parser parser SCOPED(json_parser_close) = {pack_token, &(struct json_packer){out}};
    struct error error;
    size_t size;

    out->size = 0;
    json_parser_open(&parser);
    return text.size && json_parser_feed(&parser, text, &error) &&
           json_parser_finish(&parser, &error) &&
           value_measure(buffer_span(out), &size) == SCAN_DONE;
}
