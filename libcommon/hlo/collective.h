/* The kinds of collective, and how much each moves. */
#pragma once

#include "hlo/module.h"

enum collective {
    COLLECTIVE_UNKNOWN,
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_ALL_TO_ALL,
    COLLECTIVE_PERMUTE,
    COLLECTIVE_BROADCAST,
    COLLECTIVE_SEND_RECV,
    COLLECTIVE_SEND,
    COLLECTIVE_RECV,
    COLLECTIVE_REDUCE,
    COLLECTIVE_GATHER,
    COLLECTIVE_SCATTER,
    COLLECTIVE_BARRIER,
};

/* NULL if it is unknown. */
const char *collective_name(enum collective kind);

/* From an opcode, or from what JAX, PyTorch or NCCL call it. */
enum collective collective_named(struct span name);

static inline bool collective_is_one_way(enum collective kind)
{
    return kind == COLLECTIVE_SEND || kind == COLLECTIVE_RECV;
}

/* Whether no rank can finish before all have begun. */
static inline bool collective_holds_all(enum collective kind)
{
    return (kind != COLLECTIVE_UNKNOWN && kind <= COLLECTIVE_ALL_TO_ALL) ||
           kind == COLLECTIVE_BARRIER;
}

/* Bus bandwidth over algorithm bandwidth, as nccl-tests has it. */
double collective_bus_factor(enum collective kind, uint64_t group_size);

/* The instruction itself, or the one that it wraps or has fused; NULL for none, or several. */
const struct hlo_instruction *hlo_collective_within(const struct hlo_instruction *instruction);

struct payload {
    uint64_t bytes;    /* one rank's buffer; what is gathered; or what is to be scattered */
    const char *dtype; /* of its largest part; NULL if that is unknown */
};

struct payload hlo_collective_payload(const struct hlo_instruction *collective);
