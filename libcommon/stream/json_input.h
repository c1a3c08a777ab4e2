/* Reading JSON with yajl, as a series of tokens; and packing the values that they make. */
#pragma once

#include "base/input.h"
#include "base/limits.h"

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

struct json_reading {
    bool (*take)(void *context, struct json_token token, struct error *error);
    void (*progress)(void *context); /* after each chunk; may be NULL */
    void *context;
    bool takes_many; /* values, one after another */

    /* After a failure: whether the text is to blame, and what was wrong with it. */
    bool is_malformed;
    bool is_cut;
    char last_byte;
};

/* Shows `take` every token. An error gives the byte. */
MUST_CHECK bool json_read(struct json_reading *reading, struct input *input, struct error *error);

/* Leaves room for the record and the attributes around a value. */
#define JSON_PACKED_NESTING (LIMIT_RECORD_NESTING - 3)

/* Turns the tokens of one value after another into MessagePack. Set `out`, and zero the rest. */
struct json_packer {
    struct buffer *out;
    uint64_t unclean_strings; /* had to be mended */
    size_t depth;             /* 0 between values */
    struct {
        size_t start;
        uint32_t count;
        bool is_map;
    } open[JSON_PACKED_NESTING];
};

MUST_CHECK bool json_pack(struct json_packer *packer, struct json_token token, struct error *error);

/* Packs the text as an integer if it is just what printing one gives, and says whether it was. */
bool json_pack_integer(struct buffer *out, struct span text);
