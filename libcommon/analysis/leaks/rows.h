/* The row of one level, for a whole stream or for one that is being followed. */
#pragma once

#include "analysis/leaks/leaks.h"
#include "analysis/leaks/verdict.h"
#include "model/memory/report.h"

/*
 * What is known of a level. All zeros is nothing. An allocator's events come in bursts, alike in
 * each step, so its times here are the numbers of those events.
 */
struct watch {
    struct floor floor;
    double total_bytes; /* the last that was given, or 0 */
    int64_t last_time;
    bool has_row;
    enum verdict verdict; /* of the last row */
    uint64_t dissent;     /* the reading since which it has been judged otherwise, or 0 */
};

struct leaks {
    struct memory memory;
    const struct leak_settings *settings;
    struct table_spec spec;
    struct table table;
    struct floor even;
    struct pairs pairs;
    bool has_rows;
    size_t open_phases; /* when they were last pruned */
};

extern const struct table_spec leaks_spec;

MUST_CHECK bool watch_add(struct watch *watch, struct level level, const struct reading *reading,
                          bool *is_new);

struct outcome {
    struct judgement judgement;
    const char *remark; /* or NULL */
    bool is_preallocated;
    bool is_final;         /* the series has ended */
    double released_bytes; /* that had leaked until they were given back at the end; or 0 */
};

/* By the floor alone. */
MUST_CHECK bool leaks_judge(struct leaks *leaks, struct level level, const struct watch *watch,
                            struct outcome *outcome);

/* Adds what the series' readings say, and writes a row if the verdict is new. A final one has
 * findings too. */
MUST_CHECK bool leaks_write(struct leaks *leaks, struct level level, struct watch *watch,
                            struct outcome *outcome, struct error *error);
