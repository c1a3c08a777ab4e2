#include "stream/record.h"

#include "stream/scan.h"

#include <math.h>

msgpack_object packed_scalar(struct span packed)
{
    uint8_t first = (uint8_t)packed.data[0];
    bool is_container = (first >= 0x80 && first <= 0x9f) || (first >= 0xdc && first <= 0xdf);
    msgpack_zone unused = {0}; /* by a scalar */

    return is_container ? value_from_string(NULL) : value_unpack(&packed, &unused);
}

/* From that value on; empty if there is none. */
static struct span values_from(const struct event *event, int64_t field)
{
    struct span values = event->values;

    if (field < 0 || field >= event->value_count)
        return (struct span){0};
    for (size_t size = 0; field-- && value_measure(values, &size) == SCAN_DONE;)
        values = span_after(values, size);
    return values;
}

struct span event_packed(const struct event *event, int64_t field)
{
    struct span values = values_from(event, field);
    size_t size = 0;

    return (struct span){values.data,
                         values.size && value_measure(values, &size) == SCAN_DONE ? size : 0};
}

msgpack_object event_scalar(const struct event *event, int64_t field)
{
    struct span values = values_from(event, field);

    return values.size ? packed_scalar(values) : value_from_string(NULL);
}

void event_numbers(const struct event *event, double *numbers, size_t count)
{
    uint8_t padded[EVENT_LONGEST_HEAD + 2 * sizeof(uint64_t)] = {0};
    const uint8_t *cursor = padded;
    bool is_plain = true; /* only integers and nil so far */

    if (event->values.size)
        memcpy(padded, event->values.data, MIN(event->values.size, sizeof padded));
    for (size_t i = 0; i < count; i++) {
        uint64_t number = 0;
        enum number_kind kind = NUMBER_NIL;

        if (i < event->value_count)
            kind = is_plain && cursor < padded + EVENT_LONGEST_HEAD ? scan_number(&cursor, &number)
                                                                    : NUMBER_INVALID;
        numbers[i] = kind == NUMBER_UNSIGNED ? (double)number : NAN;
        if (kind == NUMBER_INVALID || kind == NUMBER_NEGATIVE) {
            msgpack_object value = event_scalar(event, (int64_t)i);

            value_to_real(&value, &numbers[i]);
            is_plain = false;
        }
    }
}

msgpack_object event_attribute(const struct event *event, struct span name)
{
    const msgpack_object *constant = value_find(&event->op->attributes, name);

    return constant ? *constant : event_scalar(event, op_field(event->op, name));
}

struct span event_name(const struct event *event)
{
    msgpack_object own = event_scalar(event, event->op->is_nameless ? 0 : -1);

    return value_text(&own).data ? value_text(&own) : span_from(event->op->name);
}
