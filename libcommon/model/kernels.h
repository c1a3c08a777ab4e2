/*
 * A stream's GPU work by kernel and launch shape, joined with its hardware counters. With no
 * profile in the stream, the counters are the work. Memory grows with the distinct kernels.
 *
 * It wraps a work table: give it any counters and the end of each source, and then resolve it.
 */
#pragma once

#include "model/counters.h"
#include "model/resolve.h"
#include "stream/writer.h"

/* Its first three members are its key. */
struct kernel {
    struct work *work; /* for counters that fit no kernel of the profile, a row of no table */
    const char *name;
    struct launch launch;
    const struct op *op; /* one of those with its name */
    uint64_t count;
    picoseconds time_ps;            /* 0 if `work->is_untimed` */
    const struct metrics *counters; /* of a mean launch; or NULL */
    struct kernel *next;            /* of the same row of work, longest first */
    uint64_t graph_count;           /* of its launches, those in a graph */
};

/* Part of a row of PyTorch's, from one place in the program. */
struct share_of_row {
    const struct work *work;
    const struct call_site *site;
    uint64_t calls;
    picoseconds time_ps;
};

/* Set up `work`, and zero the rest. */
struct kernel_table {
    struct work_table work;

    /* After kernels_resolve(). */
    VECTOR(struct kernel *) rows; /* longest first, and last those that are in no profile */
    size_t stray_count;           /* of those */
    VECTOR(struct share_of_row) shares;

    struct counters counters;
    struct map parts; /* by row of work and op */
    struct map kernels;
    struct arena arena;
};

/* Takes the totals of a source that has ended. */
void kernels_end_source(struct kernel_table *table);

/* Resolves the work too, and gives it the FLOPs and the bytes that were measured. */
MUST_CHECK bool kernels_resolve(struct kernel_table *table, struct module_cache *modules,
                                struct error *error);

/* Parts of that. The first gives the rows the counters with their name, launch shape and device. */
void kernels_join_counters(struct kernel_table *table);

/* Replaces the FLOPs and the bytes of a row with those that were measured for all its kernels. */
void measured_cost(struct work *work);

/* Warns of counters that found no kernel. */
void kernels_note_strays(const struct kernel_table *table, struct stream_writer *writer,
                         const char *table_name);

/* Not a copy or a memset that the driver does. */
bool kernel_is_launched(const struct kernel *kernel);

/* NAN if it is unknown. */
double kernel_time_us(const struct kernel *kernel);
