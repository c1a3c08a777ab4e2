/* Reading JSON with yajl, as a series of tokens; and packing the values that they make. */
#pragma once

#include "base/input.h"
#include "base/limits.h"

#define JSON_CUT "the JSON is cut short"

enum json_token_kind {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER, /* as its exact text */
    JSON_STRING,
    JSON_KEY,
    JSON_OPEN_OBJECT,
    JSON_OPEN_ARRAY,
    JSON_CLOSE,
};

struct json_token {
    enum json_token_kind kind;
    struct span text; /* it may not be UTF-8; "true" or "false" for a boolean */
};

/*
 * Takes text a piece at a time, and shows `take` every token. Errors give no place. Set the first
 * three, and zero the rest.
 */
struct json_parser {
    bool (*take)(void *context, struct json_token token, struct error *error);
    void *context;
    bool takes_many; /* values, one after another */

    bool is_malformed;    /* after a failure: the text is to blame */
    size_t used_bytes;    /* of the last piece, up to and with a fault */
    size_t pending_bytes; /* of a token that has not ended */

    struct yajl_handle_t *handle;
    struct error *error;
    bool has_token; /* in the current piece */
};

/* Starts it, or starts it afresh. The parser may not move until it is closed. */
void json_parser_open(struct json_parser *parser);
MUST_CHECK bool json_parser_feed(struct json_parser *parser, struct span piece,
                                 struct error *error);
MUST_CHECK bool json_parser_finish(struct json_parser *parser, struct error *error);

/* Reads on. yajl scans an unfinished token anew with each piece, so pieces must grow with it. */
MUST_CHECK bool json_parser_fill(const struct json_parser *parser, struct input *input,
                                 struct error *error);
void json_parser_close(struct json_parser *parser);

/* Adds the place to the error. Always false. */
bool json_fail_at(uint64_t offset, struct error *error);

/* Turns the tokens of one value after another into MessagePack. Set `out`, and zero the rest. */
struct json_packer {
    struct buffer *out;
    size_t depth; /* 0 between values */
    struct {
        size_t start;
        uint32_t count;
        bool is_map;
    } open[LIMIT_JSON_NESTING];
};

MUST_CHECK bool json_pack(struct json_packer *packer, struct json_token token, struct error *error);

/* Replaces the contents of `out` with the value that the text is, which is then within the limits.
 */
bool json_pack_text(struct buffer *out, struct span text);

/* Packs the text as an integer if it is just what printing one gives, and says whether it was. */
bool json_pack_integer(struct buffer *out, struct span text);

/* Digits that are no exact integer and no finite real stay as they are, as text. */
void json_pack_number(struct buffer *out, struct span text);
