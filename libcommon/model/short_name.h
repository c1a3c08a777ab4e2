/* Kernels' names, fit to be read. */
#pragma once

#include "model/phrase.h"
#include "stream/profile.h"

/* Without return type, template arguments, parameters or mangling. */
struct phrase function_phrase(const char *kernel);

/* The same; but a function that only wraps others has the telling words of its arguments too. */
struct phrase name_phrase(const char *kernel);

/* Set `profile`, and zero the rest. */
struct short_names {
    const struct profile *profile;
    struct map by_name;
    struct map strings;
    bool is_made;
};

/* For an op's own name, once the stream has ended: as much as tells it from the other kernels. */
const char *short_name_of(struct short_names *names, const char *kernel);

void short_names_free(struct short_names *names);
