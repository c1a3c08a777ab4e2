/* Writing JSON into a buffer, with yajl. */
#pragma once

#include "base/buffer.h"
#include "stream/value.h"

#include <yajl/yajl_gen.h>

struct json {
    yajl_gen generator;
    bool is_terminal; /* then control characters are blanked, not only escaped */
    struct buffer scratch;
};

/* It appends to `out`. */
struct json json_open(struct buffer *out, bool is_terminal);

void json_begin_object(struct json *json);
void json_end_object(struct json *json);

/* Ends the outermost object, and its line. */
void json_end_line(struct json *json);

/* A key or a value. NULL is null. */
void json_text(struct json *json, struct span text);
void json_string(struct json *json, const char *string);

/* Writes the key, and returns the generator for the value. */
struct json *json_field(struct json *json, const char *key);

/*
 * An integer past 2^53, which a double would damage, becomes a string; so do NaN and the
 * infinities. Bytes become base64.
 */
void json_value(struct json *json, const msgpack_object *value);
void json_key(struct json *json, const msgpack_object *key);
void json_unsigned(struct json *json, uint64_t number);

/* Exactly, with as many decimals as it takes. */
void json_microseconds(struct json *json, picoseconds time_ps);

/* One value by itself, with no generator to set up. */
void json_append(struct buffer *out, const msgpack_object *value);
