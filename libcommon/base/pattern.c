#include "base/pattern.h"

#include "base/memory.h"

#include <errno.h>

bool pattern_compile(struct pattern *pattern, const char *taker, const char *text,
                     struct error *error)
{
    /* POSIX would take it for the letter. */
    for (const char *next = text; (next = strchr(next, '\\')) && next[1]; next += 2) {
        if (next[1] == 'd' || next[1] == 'D')
            return FAIL_USAGE(error, "%s has no \\%c; write [0-9] for a digit", taker, next[1]);
    }

    int status = regcomp(&pattern->compiled, text, REG_EXTENDED | REG_NOSUB);
    char why[256];

    pattern->is_set = status == 0;
    if (pattern->is_set)
        return true;
    if (status == REG_ESPACE)
        die_of_memory();
    regerror(status, &pattern->compiled, why, sizeof why);
    return FAIL_USAGE(error, "%s takes an extended regular expression, not '%s': %s", taker, text,
                      why);
}

bool pattern_fits(const struct pattern *pattern, const char *text)
{
    if (!pattern->is_set || !text)
        return false;

    /* glibc's regexec() reports every failure as no match. */
    errno = 0;

    int status = regexec(&pattern->compiled, text, 0, NULL, 0);

    if (status == REG_ESPACE || errno == ENOMEM)
        die_of_memory();
    return status == 0;
}
