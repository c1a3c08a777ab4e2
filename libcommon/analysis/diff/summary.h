/* A run as tables, which profpipe-stream(5) specifies, and back. */
#pragma once

#include "analysis/diff/run.h"
#include "stream/record.h"
#include "stream/table.h"

#define SUMMARY_MAIN_TABLE "run_totals"
#define SUMMARY_MOST_COLUMNS 20

void summary_write(const struct run *run, struct stream_writer *writer);

enum summary_table {
    SUMMARY_TOTALS,
    SUMMARY_FIGURES,
    SUMMARY_OPS,
    SUMMARY_KERNELS, /* which it may lack */
    SUMMARY_TABLE_COUNT,
};

/* Set `run`, and zero the rest. */
struct summary_loader {
    struct run *run;
    bool has_table[SUMMARY_TABLE_COUNT];
    uint32_t places[SUMMARY_TABLE_COUNT][SUMMARY_MOST_COLUMNS]; /* of our columns among theirs */
    uint64_t totals_count;
    double totals[METRIC_COUNT];
    bool has_annotated;
};

/* Adds to the run what the record holds, if it is part of a summary or ends a source. */
MUST_CHECK bool summary_load(struct summary_loader *loader, const struct record *record,
                             struct error *error);

/* Completes the run. Fails unless all of the summary has come. */
MUST_CHECK bool summary_finish(const struct summary_loader *loader, struct error *error);
