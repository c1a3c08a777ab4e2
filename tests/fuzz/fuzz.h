/*
 * What the fuzz targets share. They run the real programs within the fuzzer's own process, with
 * files in memory for standard input and output. A function aborts when a program breaks a promise.
 */
#pragma once

#include "base/buffer.h"

/* The files of cmd/ are compiled with these names for main(). */
typedef int program_main(int argc, char **argv);
program_main all_analyses_main, counters2msgpack_main, event_filter_main, gpu_pid_detect_main,
    hlo2msgpack_main, hlo_resolve_main, json2msgpack_main, msgpack2json_main, msgpack2trace_main,
    profile_diff_main, report_csv_main, report_folded_main, report_html_main, report_text_main,
    oom2msgpack_main, rocprof2msgpack_main, snapshot2msgpack_main, roofline_main, table_sql_main,
    telemetry2msgpack_main, trace2msgpack_main, xplane2msgpack_main;

typedef void fuzz_target(struct span input);
fuzz_target fuzz_buffers, fuzz_condition, fuzz_csv, fuzz_hlo_proto, fuzz_hlo_text, fuzz_record,
    fuzz_job_log, fuzz_snapshot, fuzz_stream, fuzz_trace, fuzz_vendor, fuzz_xplane;

#define MOST_WORDS 16

/* A command line: a program's name and its arguments, with NULL after the last. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Where the bytes that were last given to fuzz_set_file() are, for a program's second input. */
#define FUZZ_FILE "/dev/fd/100"

void fuzz_set_file(struct span bytes);

void fuzz_require(bool holds, const char *promise);

/* The second frees what has been allocated since the first, and is still there. */
void fuzz_track_memory(void);
void fuzz_reclaim_memory(void);

/* NULL if the fuzzer holds no such program. */
program_main *fuzz_find_program(const char *name);

/* What it writes replaces the contents of `output`, which may be NULL, or hold the input. */
enum exit_status fuzz_run(const char *const *words, struct span input, struct buffer *output);

/* The same for a reader or a filter. Says if it succeeded, and then its stream must be sound. */
bool fuzz_pass(const char *const *words, struct span input, struct buffer *output);

/* Runs a reader or a filter, and then every analysis on its stream. */
void fuzz_analyse(const char *const *words, struct span input);
