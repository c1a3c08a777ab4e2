/*
 * The findings and the notes of a gathered stream, in the order in which to read them. Lost events
 * and a tripped gate become findings. Only the first of very many are held.
 */
#pragma once

#include "render/report.h"

struct remark {
    enum severity severity;
    bool is_summary;
    bool is_verdict; /* on the stream itself, and so first among its equals */
    bool opens;      /* the report, before all others */
    uint64_t number; /* of an entry among those; or 0 */
    double time_us;  /* at stake; NAN if there is none */
    double bytes;
    double x; /* its place on the chart */
    uint64_t place;
    const char *label;   /* "summary", or its severity */
    struct amount stake; /* the time, or else the bytes; empty if there is neither */

    /* Readable, and "" if absent. */
    char *text;
    char *action;
    char *table;
    char *origin; /* its table, or else its program */
    char *chart;
};

struct remark_list {
    VECTOR(struct remark *) held;
    uint64_t count; /* held or not */
    size_t opening_count;
};

struct remarks {
    struct remark_list findings; /* the opening; summaries; then by severity, time and bytes */
    struct remark_list notes;    /* warnings first */
    struct buffer commands;      /* the pipe that made the stream; readable */
};

/* Those of one table and of none, or all if `table` is NULL. */
struct remarks remarks_gather(struct report *report, const char *table);

/* Whether that table is told in full by the findings that open the report. */
bool remarks_open_with(const struct remarks *remarks, const char *table);
