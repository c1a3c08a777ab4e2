/* What the analyses of memory share: their first columns, and their advice. */
#pragma once

#include "model/columns.h"
#include "model/memory/memory.h"
#include "model/memory/trends.h"

/* A last column, `file`, tells apart series that are otherwise alike. */
#define SERIES_COLUMNS(name) (TEXT, host), (ID, rank), (TEXT, name)

/* For all four. The text of the `name` cell lasts until the enclosing block ends. */
#define SERIES_CELLS(name, series) LEVEL_CELLS(name, ((struct level){series, false}))
/* clang-format off */
#define LEVEL_CELLS(name, level)                                                                   \
    .host = process_host((level).series->process),                                                 \
    .rank = id_if((level).series->has_rank, (level).series->rank),                                 \
    .name = (struct phrase[]){level_name(level)}->text,                                            \
    .file = (level).series->process->source->file
/* clang-format on */

/* "GPU:0 allocator" */
struct phrase level_name(struct level level);

/* "GPU:0 allocator of rank 12 on node3" */
struct phrase level_phrase(struct level level);

/* A finding that a report marks at that moment on the chart of memory over time. */
void memory_finding_at(const struct table *table, const struct series *series, int64_t time,
                       enum severity severity, double bytes, const char *format, ...)
    PRINTF_LIKE(6, 7);

#define USAGE_TABLE "usage"

#define HOW_TO_RECORD_READINGS                                                                     \
    "log it, or profile on a GPU or a TPU (in PyTorch, with profile_memory=True)" SEE_RECORDING

#define HOW_TO_MARK_SPANS                                                                          \
    "mark them with jax.profiler.TraceAnnotation, PyTorch's record_function or stormlog's phases"

/* Whether any reading has a gap. If none has, a note says what to record. */
bool memory_check_gaps(const struct memory *memory, const struct table *table, bool needs_total);

/* "train.py:16 (remember)" */
struct phrase site_phrase(const struct code_site *site);
