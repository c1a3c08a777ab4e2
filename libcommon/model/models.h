/*
 * All that is derived from a stream's events, once, for whichever analyses need it. Say what is
 * needed, give it the records, and then resolve it.
 */
#pragma once

#include "model/calls/calls.h"
#include "model/kernels.h"
#include "model/memory/memory.h"
#include "model/roof.h"

/* Flags. Only the slices and the readings of memory grow with the events. */
enum need {
    NEEDS_INSTRUCTIONS = 1 << 0,              /* on the events of command buffers */
    NEEDS_WORK = 1 << 1 | NEEDS_INSTRUCTIONS, /* the timeline's rows, by instruction */
    NEEDS_KERNELS = 1 << 2 | NEEDS_INSTRUCTIONS,
    NEEDS_HOST_SLICES = 1 << 3,
    NEEDS_TIMELINE = 1 << 4 | NEEDS_HOST_SLICES | NEEDS_WORK,
    NEEDS_MEMORY = 1 << 5 | NEEDS_HOST_SLICES,
};

/* Set up by models_start(). It may not move. */
struct models {
    unsigned needs;
    bool keeps_cycles_apart;
    bool keeps_kernel_rows;
    void (*attribute)(struct models *models); /* set by models_want_calls() */

    struct timeline timeline;
    struct kernel_table kernels; /* by model of device, unless its grouping is changed */
    struct roofs roofs;          /* whoever needs the kernels starts them */
    struct memory memory;
    struct calls calls;
    struct short_names short_names;
    struct collectives *collectives; /* once collectives_of() has been called */
    struct critical_path *path;      /* once path_want() has */

    struct module_cache modules;
    struct totals totals;
    struct work_table instructions; /* the timeline's work, unless that of the kernels will do */
};

/* For a program's options, which point to strings. */
/* clang-format off */
#define ROWS_OPTION(rows)                                                                          \
    {"rows", OPTION_CHOICE, &(rows), "op|kernel",                                                  \
     "give PyTorch's work a row for each op (default), or kernel"}

#define COSTS_OPTION(costs)                                                                        \
    {"costs", OPTION_TEXT, &(costs), "FILE",                                                       \
     "read the FLOPs and bytes of custom ops or kernels from a table"}
/* clang-format on */

void models_start(struct models *models, const struct profile *profile, unsigned needs);

static inline bool models_need(const struct models *models, enum need need)
{
    return (models->needs & need) == need;
}

static inline bool rows_are_kernels(const char *rows)
{
    return rows && strcmp(rows, "kernel") == 0;
}

/*
 * Asks for PyTorch's work in rows by op, for which its slices are stored; unless that option, which
 * may be NULL, says otherwise. It is no flag, so that other programs need not link the rules.
 */
void models_want_calls(struct models *models, const char *rows);

MUST_CHECK bool models_add(struct models *models, const struct record *record, struct error *error);
MUST_CHECK bool models_resolve(struct models *models, struct error *error);

/* Clears what an analysis has hung on the rows and the series, for the next. */
void models_forget_extras(struct models *models);

/* For models that have no kernels. They are then as if just started. */
void models_clear(struct models *models);
