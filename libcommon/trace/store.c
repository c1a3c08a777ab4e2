#include "trace/store.h"

#include "base/text.h"
#include "dialect/ops.h"

/* A correlation id below this is its own link, less one. Larger ones are numbered from here. */
#define FIRST_LARGE_LINK ((uint32_t)1 << 31)

/* Two times that are each a nanosecond out. */
#define JITTER_PS 2000

uint32_t store_add_op(struct store *store, const struct op *op)
{
    if (store->ops.count == UINT32_MAX)
        die_of_memory();
    VECTOR_PUSH(&store->ops, op);
    return (uint32_t)store->ops.count;
}

static uint32_t find_own_name(struct store *store, const struct event *event)
{
    const void *key[] = {event->op, map_intern(&store->names, event_name(event))};
    struct named {
        struct op op;
        uint32_t place;
    } *named = map_insert(&store->own_names, SPAN_OF(key), sizeof *named, NULL);

    if (!named->place) {
        named->op = *event->op;
        named->op.name = key[1];
        named->place = store_add_op(store, &named->op);
    }
    return named->place - 1;
}

static uint32_t find_op(struct store *store, const struct event *event)
{
    if (event->op->is_nameless)
        return find_own_name(store, event);
    VECTOR_EXTEND(&store->by_op_index, event->op->index + 1);

    uint32_t *place = &store->by_op_index.items[event->op->index];

    if (!*place)
        *place = store_add_op(store, event->op);
    return *place - 1;
}

static uint32_t number_link(struct store *store, struct span key)
{
    uint32_t *link = map_insert(&store->large_links, key, sizeof *link, NULL);

    if (!*link)
        *link = FIRST_LARGE_LINK + (uint32_t)store->large_links.values.count;
    return *link;
}

/* The key is longer than a correlation id's, and so is none. */
RARE static uint32_t find_run_link(struct store *store, const struct event *event)
{
    msgpack_object id = event_attribute(event, span_from(RUN_ID_KEY));
    int64_t key[2] = {0};

    if (!text_to_signed(value_text(&id), key) && !value_to_id(&id, (uint64_t *)key))
        return 0;
    return number_link(store, SPAN_OF(key));
}

uint32_t store_small_link(uint64_t correlation_id)
{
    return correlation_id < FIRST_LARGE_LINK - 1 ? (uint32_t)correlation_id + 1 : 0;
}

bool store_small_id(uint32_t link, uint64_t *correlation_id)
{
    *correlation_id = link - (uint64_t)1;
    return link && link < FIRST_LARGE_LINK;
}

static uint32_t find_link(struct store *store, const struct event *event)
{
    if (!event->has_correlation_id && event->op->kind & OP_CPU)
        return find_run_link(store, event);
    if (event->correlation_id >= FIRST_LARGE_LINK - 1)
        return number_link(store, SPAN_OF(event->correlation_id));
    return event->has_correlation_id ? (uint32_t)event->correlation_id + 1 : 0;
}

/* They are a count of values, a count of bytes, and those bytes. */
static uint32_t keep_args(struct store *store, const struct event *event)
{
    size_t place = store->args.count;
    size_t end = place + 2 + (event->values.size + 3) / 4;

    if (end >= UINT32_MAX)
        die_of_memory();
    VECTOR_RESERVE(&store->args, end);
    store->args.items[place] = event->value_count;
    store->args.items[place + 1] = (uint32_t)event->values.size;
    memcpy(&store->args.items[place + 2], event->values.data, event->values.size);
    store->args.count = end;
    return (uint32_t)place + 1;
}

struct event store_event(const struct store *store, const struct slice *slice)
{
    struct event event = {.op = store->ops.items[slice->op]};

    if (slice->args) {
        const uint32_t *args = &store->args.items[slice->args - 1];

        event.value_count = args[0];
        event.values = (struct span){(const char *)&args[2], args[1]};
    }
    return event;
}

HOT const struct slice *store_add(struct store *store, const struct event *event,
                                  struct error *error)
{
    /* Two slices' times must be safe to subtract. */
    if (event->start < INT64_MIN / 2 || event->start + event->duration > INT64_MAX / 2) {
        error_set(error, ERROR_FAILED,
                  "an event lies too far from its file's origin to be placed in time; "
                  "leave it out with event-filter --from and --to");
        return NULL;
    }
    VECTOR_EXTEND(&store->current.tracks, event->track->id + 1);

    struct slices *slices = &store->current.tracks.items[event->track->id];

    if (slices->list.count == UINT32_MAX)
        die_of_memory();

    /* Until the track is nested, `parent` keeps the order of the input. */
    VECTOR_PUSH(&slices->list, (struct slice){event->start, event->duration, find_op(store, event),
                                              find_link(store, event), (uint32_t)slices->list.count,
                                              event->value_count ? keep_args(store, event) : 0});
    return &slices->list.items[slices->list.count - 1];
}

/* Order and nesting. */

ORDER(compare_times, struct slice, RISING(start), FALLING(duration));

ORDER(compare_on_track, struct slice, compare_times(a, b), RISING(parent));

ORDER_POINTERS(compare_refs, struct slice, compare_times(a, b), RISING(op));

ORDER_POINTERS(compare_refs_by_link, struct slice, RISING(link), compare_times(a, b), RISING(op));

void slice_refs_sort(struct slice_refs *refs)
{
    VECTOR_SORT(&refs->list, compare_refs);
}

void slice_refs_sort_by_link(struct slice_refs *refs)
{
    VECTOR_SORT(&refs->list, compare_refs_by_link);
}

/* The host's clocks may put a call just before its caller. Returns whether any was moved. */
static bool align_starts(struct slices *slices, int64_t slack)
{
    bool has_moved = false;

    for (size_t i = slices->list.count; i-- > 1;) {
        const struct slice *next = &slices->list.items[i];
        struct slice *early = &slices->list.items[i - 1];
        int64_t lead = next->start - early->start;

        if (lead > 0 && lead <= slack && 2 * lead < early->duration &&
            early->duration < next->duration) {
            early->start = next->start;
            has_moved = true;
        }
    }
    return has_moved;
}

static void nest(struct slices *slices, int64_t slack)
{
    VECTOR_SORT(&slices->list, compare_on_track);
    if (slack && align_starts(slices, slack))
        VECTOR_SORT(&slices->list, compare_on_track);
    for (size_t i = 0; i < slices->list.count; i++) {
        struct slice *slice = &slices->list.items[i];
        const struct slice *parent = i ? slice - 1 : NULL;

        while (parent && !slice_holds(parent, slice))
            parent = slice_parent(parent);
        slice->parent = parent ? (uint32_t)(slice - parent) : 0;
    }
}

static int compare_to_start(const void *time, const void *slice)
{
    return COMPARE(*(const int64_t *)time, ((const struct slice *)slice)->start);
}

static size_t count_before(const struct slices *slices, int64_t time)
{
    return sorted_place(&time, slices->list.items, slices->list.count, sizeof(struct slice),
                        compare_to_start);
}

const struct slice *slices_from(const struct slices *slices, int64_t time)
{
    size_t place = count_before(slices, time);

    return place < slices->list.count ? &slices->list.items[place] : NULL;
}

const struct slice *slices_around(const struct slices *slices, int64_t time)
{
    size_t begun = time < INT64_MAX ? count_before(slices, time + 1) : 0;
    const struct slice *slice = begun ? &slices->list.items[begun - 1] : NULL;

    while (slice && slice_end(slice) < time)
        slice = slice_parent(slice);
    return slice;
}

/* Flows. */

void store_add_flow_point(struct store *store, struct flow_point point)
{
    point.category.data = map_intern(&store->names, point.category);
    point.name.data = map_intern(&store->names, point.name);
    VECTOR_PUSH(&store->flow_points, point);
}

ORDER(compare_flows, struct flow_point, RISING(id), BY(strcmp, category.data),
      BY(strcmp, name.data));

ORDER(compare_points, struct flow_point, compare_flows(a, b), RISING(time),
      COMPARE(b->phase == FLOW_START, a->phase == FLOW_START));

static void bind_flows(struct store *store, struct recording *recording)
{
    const struct slice *from = NULL;

    VECTOR_SORT(&store->flow_points, compare_points);
    for (size_t i = 0; i < store->flow_points.count; i++) {
        const struct flow_point *point = &store->flow_points.items[i];
        const struct slice *slice = NULL;

        if (point->phase == FLOW_START || (i && compare_flows(point - 1, point) != 0))
            from = NULL;
        if (point->track->id < recording->tracks.count)
            slice = (point->binds_next ? slices_from : slices_around)(
                &recording->tracks.items[point->track->id], point->time);
        if (from && slice)
            VECTOR_PUSH(&recording->flows, (struct flow){point->name.data, from, slice});
        from = point->phase == FLOW_END ? NULL : slice ? slice : from;
    }
    vector_free(&store->flow_points);
}

/* Recordings. */

ORDER(compare_links, uint32_t, COMPARE(*a, *b));

static void keep_missing(const struct store *store, struct recording *recording,
                         const struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->missing.count; i++) {
        uint64_t id = ledger->missing.items[i];
        const uint32_t *large = map_find(&store->large_links, SPAN_OF(id));

        if (large || id < FIRST_LARGE_LINK - 1)
            VECTOR_PUSH(&recording->missing_links, large ? *large : (uint32_t)id + 1);
    }
    VECTOR_SORT(&recording->missing_links, compare_links);
}

void store_end_source(struct store *store, const struct source *source, const struct ledger *ledger)
{
    struct recording *recording = &store->current;

    recording->source = source;
    detect(&recording->detection, source);
    for (size_t i = 0; i < recording->tracks.count; i++)
        nest(&recording->tracks.items[i],
             recording_thread(recording, i) ? JITTER_PS / source->tick_ps : 0);
    bind_flows(store, recording);
    keep_missing(store, recording, ledger);
    map_free(&store->large_links);
    VECTOR_PUSH(&store->recordings, *recording);
    *recording = (struct recording){0};
}

ORDER(compare_recordings, struct recording, BY(string_compare_naturally, source->host),
      RISING(source->index));

void store_order(struct store *store)
{
    VECTOR_SORT(&store->recordings, compare_recordings);
}

const struct track *recording_thread(const struct recording *recording, size_t id)
{
    const struct track *track = recording->source->tracks.items[id];

    return track && recording->detection.tracks.items[id].role == ROLE_THREAD ? track : NULL;
}

bool recording_has_torch_work(const struct recording *recording, size_t id)
{
    const struct track *track = recording->source->tracks.items[id];

    return track && track->frameworks & FRAMEWORK_TORCH &&
           recording->detection.tracks.items[id].role == ROLE_STREAM;
}

void recording_free(struct recording *recording)
{
    for (size_t i = 0; i < recording->tracks.count; i++)
        vector_free(&recording->tracks.items[i].list);
    if (recording->joint) {
        vector_free(&recording->joint->processes);
        vector_free(&recording->joint->tracks);
    }
    vector_free(&recording->tracks);
    vector_free(&recording->flows);
    vector_free(&recording->step_marks);
    vector_free(&recording->missing_links);
    vector_free(&recording->cycle_starts);
    detection_free(&recording->detection);
    *recording = (struct recording){0};
}

void store_free(struct store *store)
{
    for (size_t i = 0; i < store->recordings.count; i++)
        recording_free(&store->recordings.items[i]);
    vector_free(&store->recordings);
    vector_free(&store->ops);
    vector_free(&store->args);
    vector_free(&store->by_op_index);
    map_free(&store->names);
    map_free(&store->own_names);
    arena_free(&store->arena);
}
