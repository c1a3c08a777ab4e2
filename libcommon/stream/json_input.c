#include "stream/json_input.h"

#include "base/text.h"
#include "stream/pack.h"

#include <yajl/yajl_parse.h>

/* A container's header is written at its longest, and shortened once its count is known. */
#define LONGEST_HEADER 5

struct session {
    struct json_reading *reading;
    struct error *error;
    bool has_token; /* in the current chunk */
};

static inline int give(void *context, enum json_token_kind kind, const void *data, size_t size)
{
    struct session *session = context;

    session->has_token = true;
    return session->reading->take(session->reading->context,
                                  (struct json_token){kind, {size ? data : "", size}},
                                  session->error);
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

static bool reject(struct session *session, yajl_handle parser, yajl_status status, uint64_t offset)
{
    struct error *error = session->error;

    if (status == yajl_status_client_canceled) {
        if (error->kind == ERROR_FAILED)
            error_set(error, ERROR_FAILED, "%s (byte %" PRIu64 ")", error->message, offset);
        return false;
    }
    session->reading->is_malformed = true;
    if (session->reading->is_cut)
        return FAIL(error, "the JSON is cut short (byte %" PRIu64 ")", offset);

    unsigned char *reason = yajl_get_error(parser, false, NULL, 0);
    struct span text = span_trim(span_from((const char *)reason));

    error_set(error, ERROR_FAILED, "the JSON is broken: %.*s (byte %" PRIu64 ")", SPAN_PRINTF(text),
              offset);
    yajl_free_error(parser, reason);
    return false;
}

static bool feed(struct session *session, yajl_handle parser, struct input *input)
{
    struct json_reading *reading = session->reading;
    size_t pending = 0; /* bytes of a token that has not ended */

    while (input->unread.size) {
        struct span chunk = input->unread;

        session->has_token = false;

        yajl_status status = yajl_parse(parser, (const unsigned char *)chunk.data, chunk.size);
        size_t used = MAX(MIN(yajl_get_bytes_consumed(parser), chunk.size), (size_t)1);

        reading->last_byte = chunk.data[used - 1];
        if (status != yajl_status_ok)
            return reject(session, parser, status, input_offset(input) + used - 1);
        pending = session->has_token ? 0 : pending + chunk.size;
        if (pending > LIMIT_STRING_BYTES)
            return FAIL(session->error, "a string passes the limit of %zu MiB (byte %" PRIu64 ")",
                        LIMIT_STRING_BYTES / MIB, input_offset(input));
        if (reading->progress)
            reading->progress(reading->context);
        input->unread.size = 0;
        /* yajl scans an unfinished token anew with each chunk, so the chunks must grow with it. */
        if (!input_peek(input, 1 + MIN(pending, LIMIT_STRING_BYTES / 4), session->error))
            return false;
    }

    yajl_status status = input->gzip_cut ? yajl_status_error : yajl_complete_parse(parser);

    reading->is_cut = status == yajl_status_error;
    return status == yajl_status_ok || reject(session, parser, status, input->filled);
}

bool json_read(struct json_reading *reading, struct input *input, struct error *error)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_key,
                                             on_close,  on_array,   on_close};
    struct session session = {reading, error};

    if (!input_peek(input, strlen(BYTE_ORDER_MARK) + 1, error))
        return false;
    input->unread = span_without_prefix(input->unread, BYTE_ORDER_MARK);

    yajl_handle parser = yajl_alloc(&callbacks, NULL, &session);

    if (!parser)
        return FAIL_MEMORY(error);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    yajl_config(parser, yajl_allow_multiple_values, reading->takes_many);

    bool ok = feed(&session, parser, input);

    yajl_free(parser);
    return ok;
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
    else
        return false;
    return true;
}

static void close_container(struct json_packer *packer)
{
    struct buffer *out = packer->out;
    size_t start = packer->open[--packer->depth].start;
    size_t count = packer->open[packer->depth].count;
    size_t size = out->size - start - LONGEST_HEADER;
    char room[2 * LONGEST_HEADER];
    struct buffer header = {room, 0, sizeof room};

    if (out->failed)
        return;
    if (packer->open[packer->depth].is_map)
        pack_map(&header, count / 2);
    else
        pack_array(&header, count);
    memcpy(out->data + start, room, header.size);
    memmove(out->data + start + header.size, out->data + start + LONGEST_HEADER, size);
    out->size = start + header.size + size;
}

bool json_pack(struct json_packer *packer, struct json_token token, struct error *error)
{
    struct buffer *out = packer->out;
    double real;

    if (token.kind == JSON_CLOSE) {
        close_container(packer);
        return buffer_check(out, error);
    }
    if (packer->depth && ++packer->open[packer->depth - 1].count == LIMIT_RECORD_VALUES)
        return FAIL(error, "a value passes the limit of %zu items", LIMIT_RECORD_VALUES);
    if (token.kind == JSON_OPEN_OBJECT || token.kind == JSON_OPEN_ARRAY) {
        if (packer->depth == JSON_PACKED_NESTING)
            return FAIL(error, "a value is nested past the limit of %d", JSON_PACKED_NESTING);
        packer->open[packer->depth].start = out->size;
        packer->open[packer->depth].count = 0;
        packer->open[packer->depth++].is_map = token.kind == JSON_OPEN_OBJECT;
        buffer_append(out, (char[LONGEST_HEADER]){0}, LONGEST_HEADER);
    } else if (token.kind == JSON_NULL) {
        pack_nil(out);
    } else if (token.kind == JSON_BOOLEAN) {
        pack_boolean(out, token.text.data[0] == 't');
    } else if (token.kind != JSON_NUMBER || !json_pack_integer(out, token.text)) {
        if (token.kind == JSON_NUMBER && text_to_real(token.text, &real))
            pack_real(out, real);
        else
            packer->unclean_strings += !pack_text(out, token.text);
    }
    return true;
}
