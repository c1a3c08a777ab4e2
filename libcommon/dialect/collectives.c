#include "dialect/collectives.h"

#include "base/text.h"
#include "dialect/ops.h"
#include "dialect/torch.h"
#include "stream/log.h"

#include <ctype.h>

#define ZONE_CHUNK_SIZE 512

static const msgpack_object *first_of(const struct op *op, const char *key)
{
    msgpack_object_array items = value_items(value_get(&op->attributes, key));

    return items.size ? items.ptr : NULL;
}

static uint64_t count_input(const struct op *op)
{
    const msgpack_object *shape = first_of(op, "Input Dims");
    msgpack_object_array sizes = value_items(shape);
    uint64_t count = shape ? 1 : COUNT_UNKNOWN;

    for (uint32_t i = 0; i < sizes.size; i++)
        count = count_multiply(count, value_as_count(&sizes.ptr[i]));
    return count;
}

enum collective_detail op_collective_detail(const struct op *op)
{
    if (op_text(op, "Collective name").size)
        return DETAIL_ARGUMENTS;
    return string_starts_with(op->name, COLLECTIVE_CALL_PREFIX) ? DETAIL_INPUT : DETAIL_NONE;
}

struct collective_call op_collective_call(const struct op *op)
{
    const msgpack_object *args = &op->attributes;
    struct collective_call call = {
        .name = value_text(value_get(args, "Collective name")),
        .dtype = torch_type_name(value_text(value_get(args, "dtype"))),
        .peers = value_text(value_get(args, "Process Group Ranks")),
        .in_elements = value_as_count(value_get(args, "In msg nelems")),
        .out_elements = value_as_count(value_get(args, "Out msg nelems")),
        .group_size = value_as_count(value_get(args, "Group size")),
        .source_rank = value_as_count(value_get(args, "Src Rank")),
        .target_rank = value_as_count(value_get(args, "Dst Rank")),
    };

    if (op_collective_detail(op) == DETAIL_INPUT) {
        call.name = span_without_prefix(span_from(op->name), COLLECTIVE_CALL_PREFIX);
        call.dtype = torch_type_name(value_text(first_of(op, "Input type")));
        call.in_elements = count_input(op);
    }
    return call;
}

/* In logs, by stormlog's rules. */

static bool spells(struct span text, const char *word)
{
    for (size_t i = 0; *word && i < text.size; i++) {
        if (tolower((unsigned char)text.data[i]) == *word)
            word++;
        else if (text.data[i] != '-' && text.data[i] != '_')
            break;
    }
    return !*word;
}

static bool names_collective(struct span text)
{
    static const char *const words[] = {"nccl",      "collective",    "communication", "allreduce",
                                        "allgather", "reducescatter", "broadcast",     "barrier"};

    for (; text.size; text = span_after(text, 1)) {
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            if ((text.data[0] | 0x20) == words[i][0] && spells(text, words[i]))
                return true;
        }
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): a record's nesting is limited */
static bool holds_collective(const msgpack_object *value)
{
    msgpack_object_array items = value_items(value);
    msgpack_object_map pairs = value_pairs(value);
    bool holds = names_collective(value_text(value));

    for (uint32_t i = 0; !holds && i < items.size + pairs.size; i++)
        holds = holds_collective(items.size ? &items.ptr[i] : &pairs.ptr[i].val);
    return holds;
}

static bool values_hold_collective(const struct event *event)
{
    msgpack_zone *zone = must_have(msgpack_zone_new(ZONE_CHUNK_SIZE));
    struct span packed = event->values;
    bool holds = false;

    for (uint32_t i = 0; !holds && i <= LOG_METADATA && i < event->value_count; i++) {
        msgpack_object value = value_unpack(&packed, zone);

        holds = holds_collective(&value);
    }
    msgpack_zone_free(zone);
    return holds;
}

bool log_names_collective(const struct event *event)
{
    const char *type = event->op->name;

    return (strcmp(type, LOG_SAMPLE) != 0 && names_collective(span_from(type))) ||
           (event->value_count > LOG_CONTEXT && values_hold_collective(event));
}
