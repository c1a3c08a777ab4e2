#include "import/xplane/event.h"

#include "base/wire.h"

enum {
    STAT_METADATA_ID = WIRE_TAG(1, WIRE_VARINT),
    STAT_LAST_FIELD = XPLANE_REFERENCE,

    EVENT_METADATA_ID = WIRE_TAG(1, WIRE_VARINT),
    EVENT_OFFSET_PS = WIRE_TAG(2, WIRE_VARINT),
    EVENT_DURATION_PS = WIRE_TAG(3, WIRE_VARINT),
    EVENT_STATS = WIRE_TAG(4, WIRE_BYTES),
    EVENT_OCCURRENCES = WIRE_TAG(5, WIRE_VARINT),
    EVENT_LAST_FIELD = 5,
};

/* In both decoders, an unknown field is passed over; a known one of the wrong type is malformed. */

ALWAYS_INLINE bool decode_stat(struct span bytes, struct xplane_stat *stat)
{
    struct wire_field field;

    stat->id = stat->bits = 0;
    stat->kind = XPLANE_NO_VALUE;
    stat->bytes = (struct span){0};
    while (bytes.size) {
        if (!wire_read_field(&bytes, &field))
            return false;
        switch (field.tag) {
        case STAT_METADATA_ID:
            stat->id = field.value;
            break;
        case WIRE_TAG(XPLANE_DOUBLE, WIRE_FIXED64):
        case WIRE_TAG(XPLANE_UNSIGNED, WIRE_VARINT):
        case WIRE_TAG(XPLANE_SIGNED, WIRE_VARINT):
        case WIRE_TAG(XPLANE_STRING, WIRE_BYTES):
        case WIRE_TAG(XPLANE_BYTES, WIRE_BYTES):
        case WIRE_TAG(XPLANE_REFERENCE, WIRE_VARINT):
            stat->kind = WIRE_NUMBER(field.tag);
            stat->bits = field.value;
            stat->bytes = field.bytes;
            break;
        default:
            if (WIRE_NUMBER(field.tag) <= STAT_LAST_FIELD)
                return false;
        }
    }
    return true;
}

bool xplane_decode_stat(struct span bytes, struct xplane_stat *stat)
{
    return decode_stat(bytes, stat);
}

/*
 * A short cut for most of a profile's bytes: a stat that is a small id and then an integer or a
 * reference. It takes nothing, and returns false, if the next field is anything else.
 */
ALWAYS_INLINE bool take_plain_stat(struct span *bytes, struct xplane_stat *stat)
{
    enum {
        FIELD_TAG,
        SIZE,
        ID_TAG,
        ID,
        VALUE_TAG,
        VALUE
    };
    const uint8_t *head = (const uint8_t *)bytes->data;

    if (bytes->size <= VALUE || head[FIELD_TAG] != EVENT_STATS ||
        head[ID_TAG] != STAT_METADATA_ID || (head[SIZE] | head[ID]) >= 0x80)
        return false;

    size_t size = ID_TAG + (size_t)head[SIZE];
    unsigned tag = head[VALUE_TAG];

    if (size <= VALUE || size > bytes->size ||
        (tag != WIRE_TAG(XPLANE_REFERENCE, WIRE_VARINT) &&
         tag != WIRE_TAG(XPLANE_UNSIGNED, WIRE_VARINT) &&
         tag != WIRE_TAG(XPLANE_SIGNED, WIRE_VARINT)))
        return false;

    struct span value = {bytes->data + VALUE, size - VALUE};
    uint64_t bits;

    if (!wire_read_varint(&value, &bits) || value.size)
        return false;
    *stat = (struct xplane_stat){head[ID], WIRE_NUMBER(tag), bits};
    *bytes = (struct span){value.data, bytes->size - size};
    return true;
}

/* As many as come in a row, and fit. */
ALWAYS_INLINE void take_plain_stats(struct span *bytes, struct xplane_event *event)
{
    struct xplane_stat *stats = event->stats.items;
    size_t capacity = event->stats.capacity;
    size_t count = event->stats.count;

    while (count < capacity && take_plain_stat(bytes, &stats[count]))
        count++;
    event->stats.count = count;
}

HOT enum xplane_decoded xplane_decode_event(struct span bytes, struct xplane_event *event)
{
    struct wire_field field;

    *event = (struct xplane_event){.stats = {event->stats.items, 0, event->stats.capacity}};
    while (bytes.size) {
        if (!wire_read_field(&bytes, &field))
            return XPLANE_MALFORMED;
        switch (field.tag) {
        case EVENT_STATS:
            if (!VECTOR_RESERVE(&event->stats, event->stats.count + 1))
                return XPLANE_NO_MEMORY;
            if (!decode_stat(field.bytes, &event->stats.items[event->stats.count++]))
                return XPLANE_MALFORMED;
            take_plain_stats(&bytes, event);
            break;
        case EVENT_METADATA_ID:
            event->metadata_id = field.value;
            break;
        case EVENT_OFFSET_PS:
            event->offset_ps = (int64_t)field.value;
            event->is_total = false;
            break;
        case EVENT_DURATION_PS:
            event->duration_ps = (int64_t)field.value;
            take_plain_stats(&bytes, event);
            break;
        case EVENT_OCCURRENCES:
            event->occurrences = (int64_t)field.value;
            event->is_total = true;
            break;
        default:
            if (WIRE_NUMBER(field.tag) <= EVENT_LAST_FIELD)
                return XPLANE_MALFORMED;
        }
    }
    return XPLANE_DECODED;
}
