/* An extended regular expression from the command line. All zeros is none. */
#pragma once

#include "base/error.h"

#include <regex.h>

struct pattern {
    bool is_set;
    bool failed; /* memory ran out in some match */
    regex_t compiled;
};

/* `taker` is the option that it was given to. */
MUST_CHECK bool pattern_compile(struct pattern *pattern, const char *taker, const char *text,
                                struct error *error);

/* Whether it is found in the text, which may be NULL. Call pattern_check() after the last. */
bool pattern_fits(struct pattern *pattern, const char *text);

MUST_CHECK static inline bool pattern_check(const struct pattern *pattern, struct error *error)
{
    return !pattern->failed || FAIL_MEMORY(error);
}

void pattern_free(struct pattern *pattern);
