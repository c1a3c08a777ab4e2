/* What a program's ranges are: PyTorch's ops, annotations, and steps. */
#include "base/text.h"
#include "dialect/host.h"
#include "dialect/names.h"
#include "dialect/ops.h"
#include "dialect/torch.h"
#include "import/json_input.h"
#include "import/recorder.h"

/* Steps are ranges that come so often, and span half of their level. One range may be around them,
 * or two. */
#define FEWEST_TOP_STEPS 2
#define FEWEST_INNER_STEPS 3
#define DEEPEST_STEPS 2

struct annotation {
    uint64_t track;
    int64_t start;
    int64_t end;
    uint32_t family;
    uint32_t owner;
};

/* emit_nvtx() writes "aten::mm, seq = 4, op_id = 9, sizes = [[2, 3], [3, 4]], input_op_ids =
 * [...]". */

static struct span after(struct span text, const char *mark)
{
    const char *at = text.size ? memmem(text.data, text.size, mark, strlen(mark)) : NULL;

    return at ? span_after(text, (size_t)(at - text.data) + strlen(mark)) : (struct span){0};
}

static struct span before(struct span text, const char *mark)
{
    struct span rest = after(text, mark);

    return rest.data ? (struct span){text.data, text.size - rest.size - strlen(mark)} : text;
}

/* It gives no types, but a slot that has sizes holds a tensor, or a list of them. */
static void add_sizes(struct recorder *recorder, struct span sizes)
{
    struct buffer packed SCOPED(buffer_free) = {0};

    if (!json_pack_text(&packed, sizes))
        return;

    msgpack_zone *zone = NULL;
    struct span bytes = buffer_span(&packed);
    msgpack_object list = value_unpack_next(&bytes, &zone);
    msgpack_object_array slots = value_items(&list);

    buffer_append_span(recorder_attribute(recorder, "Input Dims"), buffer_span(&packed));
    pack_array(recorder_attribute(recorder, "Input type"), slots.size);
    for (size_t i = 0; i < slots.size; i++) {
        msgpack_object_array slot = value_items(&slots.ptr[i]);

        pack_string(&recorder->op, !slot.size                               ? ""
                                   : slot.ptr->type == MSGPACK_OBJECT_ARRAY ? "TensorList"
                                                                            : UNTYPED_TENSOR);
    }
    msgpack_zone_free(zone);
}

static bool is_pytorchs_op(struct span name, struct span text)
{
    static const char *const marks[] = {"::", "Backward", "record_param_comms"};
    bool is_op = span_contains(text, ", seq = ");

    for (size_t i = 0; name.size < text.size && i < COUNT_OF(marks); i++)
        is_op |= span_contains(name, marks[i]);
    return is_op;
}

static void remember(struct recorder *recorder, const struct range *range, uint64_t track,
                     struct span name)
{
    struct buffer text SCOPED(buffer_free) = {0};
    bool fresh = false;

    buffer_append(&text, name.data, MIN(name.size, KIB));
    recorder->has_steps |= name_marks_step(buffer_string(&text));
    text.size = 0;
    name_append_folded(&text, name);

    uint32_t *family = map_insert(&recorder->families, buffer_span(&text), sizeof *family, &fresh);

    *family = fresh ? (uint32_t)recorder->families.values.count - 1 : *family;

    /* A process's first thread runs its loop, if that thread has any ranges. */
    VECTOR_PUSH(&recorder->annotations,
                (struct annotation){
                    track, range->start, range->end, *family,
                    (uint32_t)(2 * range->owner->index + (range->tid != range->owner->pid))});
}

void recorder_add_range(struct recorder *recorder, const struct range *range)
{
    struct span name = before(before(before(range->text, ", seq = "), ", op_id = "), ", sizes = ");
    struct span sizes = before(after(range->text, ", sizes = "), ", input_op_ids");
    uint64_t track = recorder_thread(recorder, range->owner, range->tid);
    bool is_op = is_pytorchs_op(name, range->text);
    uint64_t sequence;
    bool has_sequence = text_to_unsigned(before(after(range->text, ", seq = "), ","), &sequence);

    recorder_open_op(recorder, name, is_op ? "cpu_op" : "user_annotation");
    if (sizes.size)
        add_sizes(recorder, before(sizes, ", op_id = "));
    if (has_sequence)
        recorder_value(recorder, sequence);
    recorder_add(recorder, track,
                 recorder_close_op(recorder, has_sequence
                                                 ? (const char *const[]){"Sequence number", NULL}
                                                 : NULL),
                 range->start, range->end, NO_LINK);
    if (!is_op && !range->is_of_library && range->end > range->start &&
        range->start > INT64_MIN / 4 && range->end < INT64_MAX / 4)
        remember(recorder, range, track, name);
}

/* Steps. */

struct level {
    VECTOR(const struct annotation *) list; /* none within another */
};

struct tally {
    uint64_t count;
    double time;
    size_t first;
    size_t last;
};

static void list_level(struct level *level, const struct annotation *first,
                       const struct annotation *end, int64_t until)
{
    level->list.count = 0;
    for (; first < end && first->start < until; first++) {
        if (!level->list.count || first->start >= level->list.items[level->list.count - 1]->end)
            VECTOR_PUSH(&level->list, first);
    }
}

/* The first to come of those that repeat as often as the longest does; or SIZE_MAX. */
static size_t find_leader(const struct level *level, uint64_t fewest)
{
    const struct annotation *const *list = level->list.items;
    struct map tallies SCOPED(map_free) = {0};
    const struct tally *best = NULL;

    for (size_t i = 0; i < level->list.count; i++) {
        struct tally *tally = map_insert(&tallies, SPAN_OF(list[i]->family), sizeof *tally, NULL);

        *tally =
            (struct tally){tally->count + 1, tally->time + (double)(list[i]->end - list[i]->start),
                           tally->count ? tally->first : i, i};
        best = tally->count >= fewest && (!best || tally->time > best->time) ? tally : best;
    }
    if (!best || 2 * (double)(list[best->last]->end - list[best->first]->start) <
                     (double)(list[level->list.count - 1]->end - list[0]->start))
        return SIZE_MAX;
    for (size_t i = 0;; i++) {
        const struct tally *tally = tallies.values.items[i];

        if (tally->count == best->count)
            return tally->first;
    }
}

/* A step lasts until the last range before the next that is of the loop. */
static void mark_steps(struct recorder *recorder, const struct level *level, size_t leader)
{
    const struct annotation *const *list = level->list.items;
    struct map seen SCOPED(map_free) = {0};
    char name[sizeof STEP_PREFIX "18446744073709551615"];

    for (size_t first = leader, next = leader, number = 0; first < level->list.count;
         first = next, number++) {
        int64_t end = list[first]->end;

        for (next = first + 1;
             next < level->list.count && list[next]->family != list[leader]->family; next++) {
            if (!number)
                map_insert(&seen, SPAN_OF(list[next]->family), 0, NULL);
            end = map_find(&seen, SPAN_OF(list[next]->family)) ? list[next]->end : end;
        }
        (void)snprintf(name, sizeof name, STEP_PREFIX "%zu", number);
        recorder_open_op(recorder, span_from(name), "user_annotation");
        recorder_add(recorder, list[first]->track, recorder_close_op(recorder, NULL),
                     list[first]->start, end, NO_LINK);
    }
}

static bool find_on_thread(struct recorder *recorder, const struct annotation *first,
                           const struct annotation *end)
{
    struct level level = {0};
    size_t leader = SIZE_MAX;

    list_level(&level, first, end, INT64_MAX);
    for (size_t depth = 0; level.list.count && depth <= DEEPEST_STEPS; depth++) {
        const struct annotation *longest = level.list.items[0];
        double span = (double)(level.list.items[level.list.count - 1]->end - longest->start);

        leader = find_leader(&level, depth ? FEWEST_INNER_STEPS : FEWEST_TOP_STEPS);
        for (size_t i = 0; i < level.list.count; i++) {
            if (level.list.items[i]->end - level.list.items[i]->start >
                longest->end - longest->start)
                longest = level.list.items[i];
        }
        if (leader != SIZE_MAX || 2 * (double)(longest->end - longest->start) < span)
            break;
        list_level(&level, longest + 1, end, longest->end);
    }
    if (leader != SIZE_MAX)
        mark_steps(recorder, &level, leader);
    vector_free(&level.list);
    return leader != SIZE_MAX;
}

ORDER(compare_annotations, struct annotation, RISING(owner), RISING(track), RISING(start),
      FALLING(end), RISING(family));

void recorder_find_steps(struct recorder *recorder)
{
    const struct annotation *list = recorder->annotations.items;
    uint32_t settled = UINT32_MAX;

    VECTOR_SORT(&recorder->annotations, compare_annotations);
    for (size_t first = 0, end = 0; !recorder->has_steps && first < recorder->annotations.count;
         first = end) {
        while (end < recorder->annotations.count && list[end].track == list[first].track)
            end++;
        if (list[first].owner / 2 != settled &&
            (find_on_thread(recorder, list + first, list + end) || list[first].owner % 2 == 0))
            settled = list[first].owner / 2;
    }
}
