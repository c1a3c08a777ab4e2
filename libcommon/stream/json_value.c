#include "stream/json_value.h"

#include "base/base64.h"
#include "base/digits.h"
#include "base/json_memory.h"
#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#define US_DECIMALS 6

static void append(void *out, const char *data, size_t size)
{
    buffer_append(out, data, size);
}

struct json json_open(struct buffer *out, bool is_terminal)
{
    struct json json = {yajl_gen_alloc(json_memory()), is_terminal};

    yajl_gen_config(json.generator, yajl_gen_print_callback, append, out);
    return json;
}

void json_begin_object(struct json *json)
{
    yajl_gen_map_open(json->generator);
}

void json_end_object(struct json *json)
{
    yajl_gen_map_close(json->generator);
}

void json_end_line(struct json *json)
{
    yajl_gen_map_close(json->generator);
    yajl_gen_reset(json->generator, "\n");
}

static void write_scratch(struct json *json)
{
    yajl_gen_string(json->generator, (const unsigned char *)buffer_string(&json->scratch),
                    json->scratch.size);
}

void json_text(struct json *json, struct span text)
{
    if (!text.data) {
        yajl_gen_null(json->generator);
        return;
    }
    json->scratch.size = 0;
    text_append_clean(&json->scratch, text);
    if (json->is_terminal)
        text_blank_controls(json->scratch.data, json->scratch.size);
    write_scratch(json);
}

void json_string(struct json *json, const char *string)
{
    json_text(json, span_from(string));
}

struct json *json_field(struct json *json, const char *key)
{
    json_string(json, key);
    return json;
}

static void write_decimal(struct json *json, picoseconds number, int decimals, bool as_string)
{
    char room[DIGITS_SIZE];
    struct span text = digits_format(room, number, decimals, false);

    if (as_string)
        json_text(json, text);
    else
        yajl_gen_number(json->generator, text.data, text.size);
}

void json_unsigned(struct json *json, uint64_t number)
{
    write_decimal(json, number, 0, number > LARGEST_EXACT);
}

void json_microseconds(struct json *json, picoseconds time_ps)
{
    picoseconds largest_ps = (picoseconds)LARGEST_EXACT * PS_PER_US;

    write_decimal(json, time_ps, US_DECIMALS, time_ps > largest_ps || time_ps < -largest_ps);
}

static void write_real(struct json *json, double number)
{
    char text[32];

    if (!isfinite(number)) {
        json_string(json, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
        return;
    }
    /* The fewest digits that read back as the same number. */
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    yajl_gen_number(json->generator, text, strlen(text));
}

/* JSON has only strings for keys. */
void json_key(struct json *json, const msgpack_object *key)
{
    if (key->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        write_decimal(json, key->via.u64, 0, true);
    else if (key->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        write_decimal(json, key->via.i64, 0, true);
    else
        json_text(json, value_text(key).data ? value_text(key) : span_from(""));
}

/* NOLINTNEXTLINE(misc-no-recursion): no record is nested past LIMIT_RECORD_NESTING */
void json_value(struct json *json, const msgpack_object *value)
{
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        yajl_gen_bool(json->generator, value->via.boolean);
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        json_unsigned(json, value->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        write_decimal(json, value->via.i64, 0, value->via.i64 < -(int64_t)LARGEST_EXACT);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        write_real(json, value->via.f64);
        break;
    case MSGPACK_OBJECT_BIN:
    case MSGPACK_OBJECT_EXT:
        json->scratch.size = 0;
        base64_encode(&json->scratch, value->type == MSGPACK_OBJECT_BIN
                                          ? value_bytes(value)
                                          : (struct span){value->via.ext.ptr, value->via.ext.size});
        write_scratch(json);
        break;
    case MSGPACK_OBJECT_ARRAY:
        yajl_gen_array_open(json->generator);
        for (uint32_t i = 0; i < value->via.array.size; i++)
            json_value(json, &value->via.array.ptr[i]);
        yajl_gen_array_close(json->generator);
        break;
    case MSGPACK_OBJECT_MAP:
        yajl_gen_map_open(json->generator);
        for (uint32_t i = 0; i < value->via.map.size; i++) {
            json_key(json, &value->via.map.ptr[i].key);
            json_value(json, &value->via.map.ptr[i].val);
        }
        yajl_gen_map_close(json->generator);
        break;
    default:
        json_text(json, value_text(value));
    }
}

void json_append(struct buffer *out, const msgpack_object *value)
{
    struct json json = json_open(out, false);

    json_value(&json, value);
    yajl_gen_free(json.generator);
    buffer_free(&json.scratch);
}
