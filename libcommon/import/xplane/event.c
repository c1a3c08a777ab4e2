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
