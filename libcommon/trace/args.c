#include "trace/args.h"

void arg_walk_start(struct arg_walk *walk, const struct store *store, const struct slices *track,
                    const struct slice *slice)
{
    struct event *event = &walk->event;

    walk->place = 0;
    *event = store_event(store, slice);
    event->has_correlation_id =
        slice->link && store_small_id(slice->link - track->link_shift, &event->correlation_id);
}

bool arg_walk_next(struct arg_walk *walk)
{
    struct event *event = &walk->event;
    const struct op *op = event->op;
    msgpack_object_map constant = value_pairs(&op->attributes);

    while (walk->place < constant.size + event->value_count) {
        uint32_t place = walk->place++;
        const msgpack_object *key = NULL;

        if (place < constant.size) {
            key = &constant.ptr[place].key;
            walk->value = constant.ptr[place].val;
        } else {
            place -= constant.size;
            if (place < op->fields.size && (place || !op->is_nameless))
                key = &op->fields.ptr[place];
            walk->value = value_unpack_next(&event->values, &walk->zone);
        }
        walk->key = value_text(key);
        if (walk->key.data && walk->value.type != MSGPACK_OBJECT_NIL)
            return true;
    }
    if (!event->has_correlation_id)
        return false;
    event->has_correlation_id = false;
    walk->place++;
    walk->key = span_from("correlation_id");
    walk->value = value_from_unsigned(event->correlation_id);
    return true;
}
