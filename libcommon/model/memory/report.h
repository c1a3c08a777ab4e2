/* What the analyses of memory share: their hooks, their first columns, and their advice. */
#pragma once

#include "model/memory/memory.h"
#include "model/phrase.h"
#include "stream/filter.h"

/* For an analysis whose state begins with a `struct memory`. */
MUST_CHECK bool memory_hook_event(struct filter *filter, const struct event *event,
                                  struct error *error);
MUST_CHECK bool memory_hook_source_end(struct filter *filter, struct source *source,
                                       struct error *error);

/* clang-format off */
#define SERIES_COLUMNS(name) {"host", COLUMN_TEXT}, {"rank", COLUMN_INTEGER}, {name, COLUMN_TEXT}
#define FILE_COLUMN {"file", COLUMN_TEXT}
/* clang-format on */

void table_series(struct table *table, const struct series *series);
void table_level(struct table *table, struct level level);

/* Writes the last cell, which tells apart series that are otherwise alike, and ends the row. */
MUST_CHECK bool table_end_with_file(struct table *table, const struct series *series,
                                    struct error *error);

/* "GPU:0 allocator of rank 12 on node3" */
struct phrase level_phrase(struct level level);

#define memory_finding(table, severity, bytes, ...)                                                \
    add_finding(table, severity, 0, bytes, __VA_ARGS__)

/* A finding that a report marks at that moment on the chart of memory over time. */
void memory_finding_at(const struct table *table, const struct series *series, int64_t time,
                       enum severity severity, double bytes, const char *format, ...)
    PRINTF_LIKE(6, 7);

#define USAGE_TABLE "usage"

#define HOW_TO_RECORD_READINGS                                                                     \
    "log device.memory_stats() as telemetry2msgpack(1) shows, or nvidia-smi, or profile on a GPU " \
    "or a TPU (in PyTorch, with profile_memory=True)"

#define HOW_TO_MARK_SPANS                                                                          \
    "mark them with jax.profiler.TraceAnnotation, PyTorch's record_function or stormlog's phases"

/* Whether any reading has a gap. If none has, a note says what to record. */
bool memory_check_gaps(const struct memory *memory, const struct table *table, bool needs_total);
