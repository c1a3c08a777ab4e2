/* The records of a stream, as profpipe-stream(5) specifies them. */
#pragma once

#include "stream/pack.h"
#include "stream/profile.h"

#define STREAM_FORMAT "profpipe"

/* A reader refuses a later version. Adding a record or a field needs no new one. */
#define STREAM_VERSION 1

enum record_type {
    RECORD_EVENT,
    RECORD_HEADER,
    RECORD_SOURCE,
    RECORD_PROCESS,
    RECORD_TRACK,
    RECORD_OP,
    RECORD_MODULE,
    RECORD_NOTE,
    RECORD_FINDING,
    RECORD_TABLE,
    RECORD_ROW,
    RECORD_TABLE_END,
    RECORD_END,
    RECORD_FAILURE,
    RECORD_UNKNOWN,
};

/* On the wire: [track, op, start, duration, correlation_id, values...], the last two optional. */
enum {
    EVENT_SHORTEST = 4,
    EVENT_BEFORE_VALUES = 5,
    EVENT_LONGEST_HEAD = 5 + EVENT_BEFORE_VALUES * 9, /* an array's header, and numbers */
};

struct event {
    struct track *track;
    const struct op *op;
    uint64_t track_id; /* as the segment numbers them */
    uint64_t op_id;
    int64_t start;    /* ticks from the source's origin */
    int64_t duration; /* ticks; never negative, and start + duration fits */
    uint64_t correlation_id;
    bool has_start; /* false for a total over many occurrences */
    bool has_correlation_id;
    uint32_t value_count;
    struct span values; /* still packed; op->fields names them */
};

/* Writes all of an event but its values, which the caller appends. It goes by the ids. */
PACK_INLINE void event_pack(struct buffer *out, const struct event *event)
{
    bool is_shortest = !event->has_correlation_id && !event->value_count;
    char *cursor = buffer_reserve(out, EVENT_LONGEST_HEAD);
    msgpack_packer packer = {&cursor, pack_at_cursor};

    msgpack_pack_array(&packer, is_shortest ? EVENT_SHORTEST
                                            : EVENT_BEFORE_VALUES + (size_t)event->value_count);
    msgpack_pack_uint64(&packer, event->track_id);
    msgpack_pack_uint64(&packer, event->op_id);
    if (event->has_start)
        msgpack_pack_int64(&packer, event->start);
    else
        msgpack_pack_nil(&packer);
    msgpack_pack_uint64(&packer, (uint64_t)event->duration);
    if (event->has_correlation_id)
        msgpack_pack_uint64(&packer, event->correlation_id);
    else if (!is_shortest)
        msgpack_pack_nil(&packer);
    out->size = (size_t)(cursor - out->data);
}

/* An event's values, read where they are packed. */

/* The whole value that the bytes open with; nil if it is an array or a map. */
msgpack_object packed_scalar(struct span packed);

/* The bytes of one of its values, by its place; empty if there is none. */
struct span event_packed(const struct event *event, int64_t field);

/* One of its values, by its place; nil if there is none, or it is an array or a map. */
msgpack_object event_scalar(const struct event *event, int64_t field);

/* Its first values as numbers, all at once; NAN for each that is missing or is none. */
void event_numbers(const struct event *event, double *numbers, size_t count);

/* Its op's attribute of that name, or else its own scalar. */
msgpack_object event_attribute(const struct event *event, struct span name);

/* Its op's name, or its own if the op has none. */
struct span event_name(const struct event *event);

/* Valid until the next record is read. What it points to in the profile lasts. */
struct record {
    enum record_type type;
    struct span raw;
    struct source *source; /* of the segment that it is in */

    struct event event;      /* if it is an event */
    msgpack_object fields;   /* if it is not */
    struct process *process; /* what a process or a track record is about */
};

static inline const msgpack_object *record_get(const struct record *record, const char *key)
{
    return value_get(&record->fields, key);
}

/* 0 if it has no such count. */
static inline uint64_t record_count(const struct record *record, const char *key)
{
    uint64_t count = 0;

    value_to_unsigned(record_get(record, key), &count);
    return count;
}

/* The table that the record is part of, or belongs with; `data` is NULL if there is none. */
static inline struct span record_table(const struct record *record)
{
    if (record->type == RECORD_EVENT || record->type == RECORD_HEADER)
        return (struct span){0};
    return value_text(record_get(record, "table"));
}
