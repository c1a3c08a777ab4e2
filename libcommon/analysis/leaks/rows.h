/* The row of one level, for a whole stream or for one that is being followed. */
#pragma once

#include "analysis/leaks/watch.h"
#include "model/memory/report.h"

struct leaks {
    struct memory *memory;
    const struct leak_settings *settings;
    struct table_spec spec;
    struct table table;
    struct map histories; /* of allocators that have snapshots */
    bool has_rows;
    size_t open_phases; /* when they were last pruned */
};

extern const struct table_spec leaks_spec, growth_spec;

/* Adds what the readings say, and writes a row if the verdict is new. A final one has findings. */
void leaks_write(struct leaks *leaks, struct watch *watch, struct outcome *outcome, bool is_final);

/* What the snapshots of one allocator show together. */
struct compared {
    const struct series *last;
    uint64_t count;
    enum verdict verdict;
    double duration_s;
    double first_bytes;
    double last_bytes;
    double most_bytes;
    const char *source;
};

void leaks_write_compared(struct leaks *leaks, const struct compared *compared);

/* snapshots.c. This gathers them, and the next says whether the series is one of several. */
void snapshots_gather(struct leaks *leaks);
bool snapshots_include(struct leaks *leaks, const struct series *series);

/* For the first of several, writes their row and gives it; else NULL. */
const struct compared *snapshots_judge(struct leaks *leaks, const struct series *series);

/* Table growth. It forgets them. */
void snapshots_write(struct leaks *leaks, struct stream_writer *writer);
