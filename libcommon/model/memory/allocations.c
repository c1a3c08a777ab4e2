/* Pairing an allocator's events, and making its readings from them. */
#include "model/memory/series.h"

ORDER(compare_allocations, struct allocation, RISING(after.time), RISING(order));

/*
 * A free belongs to the last live block at its address; without addresses, to the last of its size.
 * Until it is paired, a block's `order` links to the one that it hides.
 */
static void pair(struct series *series)
{
    struct allocation *list = series->allocations.items;
    struct map live SCOPED(map_free) = {0};

    for (size_t i = 0; i < series->allocations.count; i++) {
        struct allocation *event = &list[i];
        uint64_t key[] = {event->has_address,
                          event->has_address ? event->address : (uint64_t)fmax(event->bytes, 0)};
        size_t *top = map_insert(&live, SPAN_OF(key), sizeof *top, NULL); /* a place, plus 1 */

        if (!event->is_free) {
            event->order = *top;
            *top = i + 1;
        } else if (*top) {
            event->partner = *top - 1;
            list[event->partner].partner = i;
            *top = list[event->partner].order;
            if (isnan(event->bytes))
                event->bytes = list[event->partner].bytes;
        }
    }
}

/* Early PyTorch gave only the changes. At least as much was there before as they ever take away. */
static void sum_changes(struct series *series)
{
    double sum = 0;
    double lowest = 0;

    series->is_relative = true;
    for (size_t i = 0; i < series->allocations.count; i++) {
        struct allocation *event = &series->allocations.items[i];

        sum += fmax(event->bytes, 0) * (event->is_free ? -1 : 1);
        lowest = MIN(lowest, sum);
        event->after.allocated = sum;
    }
    for (size_t i = 0; i < series->allocations.count; i++)
        series->allocations.items[i].after.allocated -= lowest;
}

void allocations_resolve(struct series *series, double total_bytes)
{
    size_t count = series->allocations.count;
    bool has_levels = false;

    VECTOR_SORT(&series->allocations, compare_allocations);
    pair(series);
    while (series->earlier_count < count &&
           series->allocations.items[series->earlier_count].is_earlier)
        series->earlier_count++;
    VECTOR_EXTEND(&series->readings.list, count);
    for (size_t i = 0; i < count; i++)
        has_levels |= !isnan(series->allocations.items[i].after.allocated);
    if (!has_levels)
        sum_changes(series);
    for (size_t i = 0; i < count; i++) {
        struct reading *after = &series->allocations.items[i].after;

        if (!(after->total > 0))
            after->total = has_levels ? total_bytes : NAN;
        series->readings.list.items[i] = *after;
    }
}
