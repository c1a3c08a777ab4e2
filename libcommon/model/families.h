/* The same op of every layer is one family: its name and its scope, with their numbers folded out.
 */
#pragma once

#include "model/phrase.h"
#include "model/work.h"

/* Its texts are interned, and it has no padding. */
struct family_key {
    const char *name;
    const char *scope;
    const char *module;
    uint64_t category;
    uint64_t flops; /* of an instruction that nothing else tells from others */
    uint64_t bytes;
};

/* All zeros is ready for use. It keeps the keys' texts. */
struct families {
    struct map strings;
    struct buffer text;
};

struct family_key family_of(struct families *families, const struct work *work);

void families_free(struct families *families);

/* PyTorch has one op for all collectives, so the kernel says more. */
static inline bool work_is_collective_op(const struct work *work)
{
    return work->key.call && work->category == CATEGORY_COMMUNICATION;
}

/* As much of a scope as a sentence has room for. Empty for NULL. */
struct phrase scope_phrase(const char *scope);
