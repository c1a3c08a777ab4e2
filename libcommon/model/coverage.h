/* How much of the device time has been resolved to HLO, and why the rest has not. */
#pragma once

#include "model/work.h"
#include "stream/writer.h"

#define NO_WORK "there is no device work in the input"

bool work_has_costs(const struct work_table *table);

/* Why that may be, and how to record it. */
const char *no_work_remedy(const struct work_table *table);

/* Says what launches have no kernels, if any. It is false if they are too few to matter. */
bool work_describe_missing(const struct work_table *table, struct buffer *text);

/* A note of either. */
void work_note_missing(const struct work_table *table, struct stream_writer *writer,
                       const char *table_name);

/*
 * Makes the notes for the table of that name, once the work is resolved. The share that is not is
 * printed if `is_asked`, or if it is large.
 */
void work_note_coverage(const struct work_table *table, struct stream_writer *writer,
                        const char *table_name, bool is_asked);

/* Warns once of each unknown opcode or type, and of much time in custom calls with no cost. */
void work_note_unknown_costs(const struct work_table *table, struct stream_writer *writer,
                             const char *table_name);

struct calls;

/* Says how much of PyTorch's work has no op or no cost, and why. */
void calls_note_coverage(const struct calls *calls, const struct work_table *table,
                         struct stream_writer *writer, const char *table_name);
