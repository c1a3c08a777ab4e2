/* What the annotations of vLLM and SGLang say of a step, and of the capture of a graph. */
#pragma once

#include "base/count.h"

/* Flags. */
enum batch_phase {
    PHASE_PREFILL = 1,
    PHASE_DECODE,
    PHASE_MIXED,
    PHASE_COUNT,
};

/* NULL for 0. */
const char *phase_name(uint64_t phase);

/* The requests of one step. It has no padding. */
struct batch {
    uint64_t phase;
    uint64_t requests;
    uint64_t tokens;        /* may be unknown */
    uint64_t padded_tokens; /* 0 if it is not given */

    /* Sums over the requests, of their keys, of queries squared and of queries times keys; or 0. */
    uint64_t keys;
    uint64_t query_squares;
    uint64_t query_keys;
};

/* False, with the batch all zeros, unless the name is that of a step with some requests. */
bool batch_read(struct batch *batch, const char *name);

/* The tokens that an annotation's graphs are captured for; 0 if it is no such annotation. */
uint64_t capture_tokens(const char *name);
