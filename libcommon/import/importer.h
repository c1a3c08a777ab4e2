/* The main loop of every reader: one segment of the stream for each file. */
#pragma once

#include "base/csv.h"
#include "base/input.h"
#include "base/search.h"
#include "stream/sniff.h"
#include "stream/writer.h"

/* A clock that reads more than this (2001) counts from 1970; one that reads less, from a boot. */
#define WALL_CLOCK_NS 1000000000000000000

/* A program's output, or its devices' properties, may come before what tells a text's format. */
#define HEAD_SIZE (256 * KIB)

#define PACKED_NIL "\xc0"

#define UNCLEAN_STRINGS_REMARK "strings mended because they were not UTF-8"

/* All zeros is the default. */
struct import_settings {
    bool is_shallow; /* a directory's subdirectories are not searched */
    bool salvage;    /* read what there is of a profile that is cut short */

    /* Of memory logs. */
    const char *columns;
    const char *unit;
    const char *decimal; /* "comma" or "point" */
    const char *timezone;
    double interval_s; /* between readings that have no time; 0 if it is unknown */
};

/* What the hooks are given. */
struct import {
    const struct import_settings *settings;
    struct stream_writer *writer;
    const struct log_options *log_options; /* from telemetry_start() */

    /* For `read`. */
    const char *path;
    struct input *input;
    enum format format;       /* by its first bytes */
    const char **later_paths; /* it may read some with its own, and then sets them to NULL */
    size_t later_count;
    struct stream_counts counts;
    int64_t start_ns; /* of its events, on their own clock, if a recorder wrote them */
    int64_t end_ns;
    struct error first_fault; /* of the rows that were skipped */
};

/* As FAIL(), for a function with more than two results. */
#define FAIL_AS(result, error, ...) (error_set(error, ERROR_FAILED, __VA_ARGS__), result)

/* A note that opens with the file's name. */
#define IMPORT_NOTE(import, level, format, ...)                                                    \
    stream_note((import)->writer, level, NULL, "%s: " format, (import)->input->name, ##__VA_ARGS__)

/* Opens the record of a process, a track or an op; or one that amends it. */
struct draft import_define(const struct import *import, const char *type, uint64_t id);

/* Opens the file's source record. `tick_ps` is 0 if it has no times. */
struct draft import_open_source(const struct import *import, const char *format, uint64_t tick_ps);

/* Warns of so many of something in the file, unless there are none. */
void import_note_count(const struct import *import, uint64_t count, const char *what);

/* Counts a bad row of text, and names the first few. */
void import_skip_row(struct import *import, size_t line, const char *why);

/* Shows the progress, and sends on what has been written. */
void import_before_read(struct import *import);

/* Gives `csv` the input, some whole lines at a time. `take_rows` calls csv_next() to the end. */
MUST_CHECK bool import_read_csv(struct import *import, struct csv *csv,
                                bool (*take_rows)(void *context, struct error *error),
                                void *context, struct error *error);

/* The digits that end the text, as in "card12". They are taken off it. */
struct span take_final_digits(struct span *text);

struct search;
typedef bool searcher(const struct search *search, struct error *error);

struct importer {
    /* Checks the settings, before any input is read. May be NULL. */
    bool (*start)(struct import *import, struct error *error);

    searcher *search;       /* chooses a directory's files */
    const char *none_found; /* what is wrong then, and what to do */

    /* Writes all that lies between a header and an end record. Errors need not name the file. */
    bool (*read)(struct import *import, struct error *error);

    bool follows_pipes;   /* it reads what has come, and so cannot wait for a whole head */
    bool writes_segments; /* `read` writes the headers and the ends too; there is no `search` */
};

/* Appends the stream of one file or directory to a spool. For an importer with no settings. */
MUST_CHECK bool importer_spool(const struct importer *importer, const struct command *command,
                               const char *path, struct spool *spool, struct error *error);

/* `settings` is what the program's options point into. */
int importer_main(const struct program *program, const struct importer *importer,
                  const struct import_settings *settings, int argc, char **argv);
