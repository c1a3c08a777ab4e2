/* Describing work as rows, by what PyTorch says on its kernel or on the host's calls. */
#include "dialect/collectives.h"
#include "model/collectives/collectives.h"

static uint64_t count_elements(const struct collective_call *call, const struct row_key *key)
{
    uint64_t in = call->in_elements;
    uint64_t out = call->out_elements;

    if (key->kind == COLLECTIVE_ALL_GATHER || key->kind == COLLECTIVE_GATHER)
        return count_is_known(out) && out > in
                   ? out
                   : count_multiply(in, key->group_size ? key->group_size : COUNT_UNKNOWN);
    /* A rank that only receives has no input. */
    return !in && count_is_known(out) ? out : in;
}

/* Among the ranks of one execution, which must then be paired before it is given a size. */
static bool sizes_may_differ(enum collective kind)
{
    return kind == COLLECTIVE_ALL_TO_ALL || kind == COLLECTIVE_SCATTER || kind == COLLECTIVE_GATHER;
}

/* A send and its receive are one call, of a group of two: the source, and then the target. */
static void join_ends(struct collectives *collectives, struct row_key *key,
                      const struct collective_call *call, const struct rank *rank)
{
    bool is_send = key->kind == COLLECTIVE_SEND;
    uint64_t peer = is_send ? call->target_rank : call->source_rank;
    struct phrase pair = phrase_of("[%" PRIu64 ", %" PRIu64 "]", is_send ? rank->number : peer,
                                   is_send ? peer : rank->number);

    if (!rank->is_given || !count_is_known(peer) || peer == rank->number)
        return;
    key->op = intern(collectives, span_from("send/recv"));
    key->peers = intern(collectives, span_from(pair.text));
    key->group_size = 2;
    key->kind = COLLECTIVE_SEND_RECV;
}

const struct part *part_of_description(struct collectives *collectives, const struct op *op,
                                       const struct rank *rank)
{
    struct collective_call call = op_collective_call(op);
    const struct element_type *type = element_type_by_name(call.dtype);
    struct row_key key = {.op = intern(collectives, call.name),
                          .dtype = intern(collectives, call.dtype),
                          .peers = intern(collectives, call.peers),
                          .group_size =
                              call.group_size <= UINT32_MAX ? (uint32_t)call.group_size : 0,
                          .kind = (uint16_t)collective_named(call.name)};
    struct part *part = ARENA_NEW(&collectives->arena, struct part, 1);

    key.bytes = count_multiply(count_elements(&call, &key), type ? type->bits / 8 : COUNT_UNKNOWN);
    if (collective_is_one_way(key.kind)) {
        join_ends(collectives, &key, &call, rank);
        part->rank = rank;
    }
    part->row = row_find(collectives, &key, BASIS_PYTORCH);
    if (sizes_may_differ(key.kind)) {
        key.is_family = true;
        key.bytes = 0;
        part->sized = part->row;
        part->row = part->sized->family = row_find(collectives, &key, BASIS_PYTORCH);
    }
    return part;
}

/* The arguments of an outer call say more than the name of an inner one. */
const struct slice *description_of(const struct device_view *view, const struct slice *kernel)
{
    const struct activity *activity = view_activity(view, kernel);
    const struct slice *found = NULL;

    if (op_collective_detail(activity->op))
        return kernel;
    if (activity->work->key.is_instruction || activity->op->hlo_op)
        return NULL;
    for (const struct slice *call = host_launch(view->host, kernel); call;
         call = slice_parent(call)) {
        enum collective_detail detail = op_collective_detail(timeline_op(view->timeline, call));

        if (detail == DETAIL_ARGUMENTS)
            return call;
        found = detail ? call : found;
    }
    return found;
}
