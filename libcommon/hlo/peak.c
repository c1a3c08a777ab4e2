/*
 * Parameters, outputs and constants have allocations to themselves, which are always live. The
 * temporaries share one, and values that are live in the same bytes of it are aliases.
 */
#include "hlo/peak.h"

#include "base/count.h"
#include "base/text.h"

/* A value's life begins or ends. */
struct change {
    uint64_t moment;
    bool is_start;
    size_t place; /* the first of its aliases, among the allocation's values */
};

ORDER(compare_changes, struct change, RISING(moment), RISING(is_start));
ORDER_POINTERS(compare_places, struct hlo_buffer, RISING(allocation), RISING(offset),
               FALLING(bytes), COMPARE(a, b));

static bool are_aliases(const struct hlo_buffer *a, const struct hlo_buffer *b)
{
    return a->offset == b->offset && a->bytes == b->bytes;
}

static bool has_life(const struct hlo_buffer *buffer)
{
    return buffer->life.start < buffer->life.end && buffer->bytes <= LARGEST_EXACT;
}

static uint64_t find_fullest_moment(struct hlo_buffer *const *values, size_t count)
{
    VECTOR(struct change) changes SCOPED(vector_free) = {0};
    VECTOR(size_t) holders SCOPED(vector_free) = {0};
    uint64_t level = 0;
    uint64_t peak = 0;
    uint64_t moment = 0;

    VECTOR_EXTEND(&holders, count);
    for (size_t i = 0, place = 0; i < count; i++) {
        place = are_aliases(values[i], values[place]) ? place : i;
        if (has_life(values[i])) {
            VECTOR_PUSH(&changes, (struct change){values[i]->life.start, true, place});
            VECTOR_PUSH(&changes, (struct change){values[i]->life.end, false, place});
        }
    }
    VECTOR_SORT(&changes, compare_changes);
    for (size_t i = 0; i < changes.count; i++) {
        const struct change *change = &changes.items[i];

        if (change->is_start && !holders.items[change->place]++)
            level += values[change->place]->bytes;
        if (!change->is_start && !--holders.items[change->place])
            level -= values[change->place]->bytes;
        moment = level > peak ? change->moment : moment;
        peak = MAX(peak, level);
    }
    return moment;
}

static uint64_t keep_live(struct hlo_buffer *const *values, size_t count)
{
    uint64_t moment = find_fullest_moment(values, count);
    const struct hlo_buffer *kept = NULL;
    uint64_t sum = 0;

    for (size_t i = 0; i < count; i++) {
        struct hlo_buffer *value = values[i];

        if (has_life(value) && value->life.start <= moment && moment < value->life.end &&
            !(kept && are_aliases(kept, value)))
            kept = value;
        else
            value->bytes = 0;
        sum = count_add(sum, value->bytes);
    }
    return sum;
}

/* Of equals, a parameter's own value says most, and else the one that is made last. */
static uint64_t keep_largest(struct hlo_buffer *const *values, size_t count, bool is_parameter)
{
    struct hlo_buffer *best = values[0];

    for (size_t i = 1; i < count; i++) {
        bool is_better = is_parameter ? values[i]->instruction &&
                                            hlo_has_rule(values[i]->instruction, RULE_PARAMETER) &&
                                            values[i]->instruction->parent ==
                                                values[i]->instruction->parent->module->entry
                                      : values[i] > best;

        if (values[i]->bytes > best->bytes || (values[i]->bytes == best->bytes && is_better))
            best = values[i];
    }
    for (size_t i = 0; i < count; i++)
        values[i]->bytes = values[i] == best ? best->allocation_bytes : 0;
    return best->bytes;
}

static void add_allocation(struct hlo_peak *peak, struct hlo_buffer *const *values, size_t count)
{
    const struct hlo_buffer *first = values[0];
    bool is_parameter = span_is(span_from(first->use), "parameter");
    bool is_temporary = !first->use || span_is(span_from(first->use), "temporary");
    bool has_lives = false;

    for (size_t i = 0; i < count; i++)
        has_lives |= has_life(values[i]);

    uint64_t bytes = is_temporary && has_lives ? keep_live(values, count)
                                               : keep_largest(values, count, is_parameter);

    peak->bytes = count_add(peak->bytes, bytes);
    peak->parameter_bytes = count_add(peak->parameter_bytes, is_parameter ? bytes : 0);
    peak->output_bytes = count_add(peak->output_bytes, first->is_output ? bytes : 0);
    peak->aliased_bytes =
        count_add(peak->aliased_bytes, is_parameter && first->is_output ? bytes : 0);
    peak->temporary_bytes = count_add(peak->temporary_bytes, is_temporary ? bytes : 0);
    peak->allocation_bytes = count_add(peak->allocation_bytes, first->allocation_bytes);
    peak->lacks_lives |= is_temporary && !has_lives && count > 1;
}

struct hlo_peak hlo_find_peak(struct hlo_buffer *buffers, size_t count)
{
    VECTOR(struct hlo_buffer *) values SCOPED(vector_free) = {0};
    struct hlo_peak peak = {0};

    for (size_t i = 0; i < count; i++) {
        if (buffers[i].space)
            buffers[i].bytes = 0;
        else
            VECTOR_PUSH(&values, &buffers[i]);
    }
    VECTOR_SORT(&values, compare_places);
    for (size_t first = 0, end = 0; first < values.count; first = end) {
        while (end < values.count &&
               values.items[end]->allocation == values.items[first]->allocation)
            end++;
        add_allocation(&peak, values.items + first, end - first);
    }
    return peak;
}
