/* Finding the module that a kernel belongs to, and decoding it. */
#pragma once

#include "cost/overrides.h"
#include "model/work.h"

/* What a kernel says of its program. Its name may be NULL. */
struct program_name {
    const char *module;
    bool has_id;
    uint64_t id;
};

static inline struct program_name op_program(const struct op *op)
{
    return (struct program_name){op->hlo_module, op->has_program_id, op->program_id};
}

bool program_is_same(struct program_name a, struct program_name b);

/* Among the source's own modules; NULL if none fits, or several that differ. */
const struct module *module_find(const struct source *source, struct program_name program);

/* The same among the dumps that have been read so far. */
const struct module *module_find_shared(const struct profile *profile, struct program_name program);

enum work_match module_match(const struct module *module, struct program_name program);

/* Gives the rows whose source lacks their module one from a dump, where one fits. */
void module_bind_shared(struct work_table *table);

/* Says in the error whose HLO is at fault, if the input is to blame. Always false. */
bool module_blame(const struct module_content *content, const char *name, struct error *error);

/* All zeros is none. */
struct decoded_module {
    struct hlo_module module;
    struct hlo_costs costs;
};

/* Keeps modules decoded, as many as fit. Set `profile` and any overrides, and zero the rest. */
struct module_cache {
    const struct profile *profile;
    struct cost_overrides overrides;
    VECTOR(struct decoded_module *) decoded; /* by their contents' index; or NULL */
    size_t encoded_bytes;
    struct decoded_module none;
};

/* It lasts until the next is opened, and is empty if the key has no content. NULL after an error.
 */
MUST_CHECK struct decoded_module *module_open(struct module_cache *cache,
                                              const struct work_key *key, struct error *error);

/* It can still be used. */
void module_cache_clear(struct module_cache *cache);
