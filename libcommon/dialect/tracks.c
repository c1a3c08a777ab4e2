#include "dialect/tracks.h"

#include "base/text.h"
#include "dialect/names.h"
#include "stream/log.h"

#include <ctype.h>

/* The first that matches counts. A host's name may come before a plane's. */
static const struct {
    const char *pattern;
    enum device_kind kind;
    const char *reason;
} process_names[] = {
    {"*/host:metadata*", KIND_OTHER, "it holds the profile's metadata"},
    {"*Task Environment*", KIND_OTHER, "it holds the profile's metadata"},
    {LOG_PROCESS_NAME, KIND_OTHER, "it holds readings of memory"},
    {"*/host:*", KIND_HOST, "named as a host"},
    {"*/device:GPU:[0-9]*", KIND_GPU, "named as a GPU"},
    {"*/device:TPU:*SparseCore*", KIND_OTHER, "a TPU's sparse core, whose work overlaps the TPU's"},
    {"*/device:TPU:[0-9]*", KIND_TPU, "named as a TPU"},
    {"*/device:CPU:[0-9]*", KIND_HOST, "named as a host"},
    {"*/device:*", KIND_OTHER, "named as a device that is neither a GPU nor a TPU"},
    {"GPU[ :][0-9]*", KIND_GPU, "named as a GPU"},
    {"CPU", KIND_HOST, "named as a host"},
    {"* - GPU", KIND_GPU, "named as a GPU"},
};

static const struct name_rule track_names[] = {
    {"[Ss]tream [#0-9]*", TRACK_STREAM},
    {"XLA Ops", TRACK_OPS},
    {"Async XLA Ops", TRACK_ASYNC_OPS},
    {"XLA Modules", TRACK_MODULES},
    {"Steps", TRACK_STEPS},
    {"XLA TraceMe", TRACK_DERIVED},
    {"TensorFlow Ops", TRACK_DERIVED},
    {"Framework Ops", TRACK_DERIVED},
    {"* Name Scope", TRACK_DERIVED},
    {"Source code", TRACK_DERIVED},
    {"Launch Stats*", TRACK_DERIVED},
    {"_counters_", TRACK_DERIVED},
    {NULL, TRACK_UNKNOWN},
};

static bool matches(const char *pattern, const char *name)
{
    return name && fnmatch(pattern, name, 0) == 0;
}

const char *process_named_kind(const struct process *process, enum device_kind *kind)
{
    for (size_t i = 0; i < COUNT_OF(process_names); i++) {
        if (matches(process_names[i].pattern, process->name) ||
            matches(process_names[i].pattern, process->label)) {
            *kind = process_names[i].kind;
            return process_names[i].reason;
        }
    }
    return NULL;
}

static uint64_t find_ordinal(const char *name)
{
    uint64_t ordinal = NO_ORDINAL;

    for (const char *at = name; at && (at = strstr(at, "PU")); at++) {
        if ((at[2] == ':' || at[2] == ' ') && isdigit((unsigned char)at[3]))
            ordinal = strtoull(at + 3, NULL, 10);
    }
    return ordinal;
}

uint64_t process_named_ordinal(const struct process *process)
{
    return MIN(find_ordinal(process->label), find_ordinal(process->name));
}

bool process_named_rank(const struct process *process, uint64_t *rank)
{
    struct span rest = span_from(process->name);

    return span_is(span_split(&rest, ' '), "RANK") &&
           text_to_unsigned(span_split(&rest, ' '), rank);
}

struct span process_merge_label(const struct process *process)
{
    struct span rest = value_text(&process->pid);

    return span_starts_with(rest, "[") ? span_split(&rest, ']') : (struct span){0};
}

enum track_kind track_named_kind(const struct track *track)
{
    return name_look_up(track->name, track_names, 0);
}
