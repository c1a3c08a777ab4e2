/*
 * The main loop of every writer. It reads the whole stream before anything is printed, keeping what
 * will be needed in a spool, so that a failure leaves no partial table and late facts are in time.
 * Only the rows of a live table are printed as they come.
 */
#pragma once

#include "base/options.h"
#include "base/output.h"
#include "render/readable.h"
#include "stream/reader.h"
#include "stream/table.h"

/* The options that all writers take. */
struct report_options {
    const char *table;
    bool list;
    const char *columns;
    const char *sort;
    bool reverse;
    uint64_t top;
    const char *output;
};

/* Those that only one takes. */
struct report_settings {
    const char *directory; /* report-csv's, for every table */
    bool crlf;
    bool raw;          /* no guard against formulas */
    const char *title; /* report-html's */
    bool all;          /* report-text's: every table */
};

/* A table in the stream. Concatenated streams may each have a part of it. */
struct report_table {
    const char *name;
    const char *program;
    const char *title;
    enum record_type type; /* of its rows */
    struct table_hints hints;
    uint64_t kept_offset; /* where it first opens, among the kept rows */
    uint64_t row_count;
    uint64_t part_count;
    struct row_column *columns;
    size_t column_count;
    bool is_answer;
    bool parts_differ; /* in their columns */
    bool has_warned;   /* that there are several */
};

/* The place of a column; SIZE_MAX if there is none of that name. */
size_t report_find_column(const struct report_table *table, struct span name);

struct report {
    const struct command *command;
    const struct report_settings *settings;
    struct report_options options;
    bool needs_all_records; /* not only tables; `start` may set it */
    bool can_follow;        /* a live table; `start` may set it */
    bool is_following;      /* the chosen table is live, and its rows are yet to be read */

    /* As with ferror(), a failure to read ends all rows, and then nothing more is printed. */
    bool has_failed;
    struct error error;

    struct stream_reader reader;
    struct output output; /* if `write` opens it, the loop finishes and publishes it */
    struct spool rows;    /* kept apart, unless it needs all records, so that a replay is short */
    struct map tables;    /* by name */

    /* Beside the filters' tables, every stream has these, made from its other records. */
    struct report_table events;
    struct report_table notes;
    struct report_table findings;
    struct report_table list; /* of all the others */

    VECTOR(struct row_column) picked; /* by --columns */
    size_t sort_place;
    struct buffer default_table;
    uint64_t unfiltered_count; /* of events in segments that passed through no filter */
    bool is_unfiltered;        /* the current segment */
    bool has_kept_events;
    bool is_incomplete;
    bool gate_tripped;
};

struct renderer {
    /* Checks the settings, before any input is read. May be NULL. */
    bool (*start)(struct report *report, struct error *error);

    /* The stream has ended properly, or the live table has opened. */
    bool (*write)(struct report *report, struct error *error);
};

extern const struct renderer csv_renderer;    /* report-csv(1): tables as RFC 4180 has them */
extern const struct renderer folded_renderer; /* report-folded(1): a tree, for flame graph tools */
extern const struct renderer html_renderer;   /* report-html(1): one page that needs nothing else */
extern const struct renderer json_renderer;   /* msgpack2json(1): JSON Lines */
extern const struct renderer text_renderer;   /* report-text(1): what fits a terminal */
extern const struct renderer trace_renderer;  /* msgpack2trace(1): a Chrome trace */

/* The next record of the stream that is being followed, or else of the gathered one. */
bool report_next(struct report *report, struct record *record);

MUST_CHECK static inline bool report_open_output(struct report *report, struct error *error)
{
    return output_open(&report->output, report->options.output, error);
}

/* Between rows: sends them on, at once if a live table is being followed. */
static inline void report_flush(const struct report *report, struct output *output)
{
    if (report->has_failed)
        output->buffer.size = 0;
    else if (report->is_following)
        output_flush(output);
    else
        output_flush_if_full(output);
}

/* Fails the report if the table's parts differ. False if it has failed, for that or another cause.
 */
bool report_check_parts(struct report *report, const struct report_table *table);

/* The filters' tables, then the events, the notes and the findings, and then NULL. */
struct report_table *report_table_at(struct report *report, size_t place);

/* Whether any option picks one table, or its columns or its order. */
static inline bool report_picks_one(const struct report_options *options)
{
    return options->table || options->list || options->columns || options->sort;
}

/* What --table names; else the last filter's main table; else the events. */
const char *report_chosen_table(struct report *report);

/* `settings` is what the program's own options point into. */
int report_main(const struct program *program, const struct renderer *renderer,
                const struct report_settings *settings, int argc, char **argv);
