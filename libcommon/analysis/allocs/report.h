/* The tables of alloc-stats, and what they are made from. */
#pragma once

#include "analysis/allocs/allocs.h"
#include "hlo/peak.h"
#include "model/memory/report.h"

ROW(buffer_row, WORK_NAME_COLUMNS, (TEXT, index), (TEXT, shape), (ID, bytes, "bytes"), (TEXT, use),
    (ID, allocation), (ID, offset_bytes, "bytes"), (ID, allocation_bytes, "bytes"), (TEXT, opcode),
    (TEXT, scope), (TEXT, source));

/* What the compiler plans for one module's memory. */
struct memory_plan {
    const char *module;
    msgpack_object program_id;
    bool is_embedded; /* in a protobuf, which has all that a dump's text has */
    VECTOR(struct hlo_buffer) buffers;
    VECTOR(struct buffer_row) rows; /* the same, in words; later only those at the peak */
    struct hlo_peak peak;
    uint64_t undonated_bytes;
};

struct allocs {
    struct memory *memory;
    const struct alloc_settings *settings;
    const struct profile *profile;
    struct stream_writer *writer;
    struct map buffers;
    struct map programs; /* by name and id */
    struct map lives;    /* of dumped buffers */
    struct buffer text;
};

extern const struct table_spec allocators_spec, sizes_spec, hotspots_spec, unfreed_spec,
    at_peak_spec, pressure_spec, usage_spec, buffers_spec, peak_tree_spec, usage_by_site_spec,
    oom_spec, program_memory_spec, program_buffers_spec;

#define EARLIER_OP "(before the profile)"

/* Writes the rows of one series. */
typedef void series_rows(struct allocs *allocs, struct table *table, const struct series *series);

series_rows allocators_rows, sizes_rows, hotspots_rows, live_rows, pressure_rows, usage_rows;

/* Tables peak_tree and usage_by_site, of snapshots. */
void stacks_write(struct allocs *allocs);

void oom_write(struct allocs *allocs);

/* Tables program_memory and program_buffers. */
void programs_write(struct allocs *allocs);

/* Takes the records of a dumped buffer assignment. */
bool buffers_see_record(struct filter *filter, const struct record *record, struct error *error);

/* Adds those that are embedded in modules, and writes the table. */
MUST_CHECK bool buffers_write(struct allocs *allocs, struct error *error);
