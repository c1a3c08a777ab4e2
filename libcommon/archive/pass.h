/* One pass over an archive, and its stages. Most are in the file that their name begins with. */
#pragma once

#include "archive/entry.h"
#include "stream/table.h"

#define TASKS_REPORTS "reports"
#define TASKS_COMPARISONS "comparisons"

/* Reports on what is new, compares, writes the index, and tells the news. */
MUST_CHECK bool pass_run(const struct site *site, enum exit_status *status, struct error *error);

/* All but the reports, once Slurm has made those. */
MUST_CHECK bool pass_finish(const struct site *site, enum exit_status *status, struct error *error);

/* The first findings of the index, from those runs. It reorders them. */
MUST_CHECK bool index_write_opening(const struct site *site, const struct table *table,
                                    const struct entry **latest, size_t count, struct error *error);

/* Fails if there is an index that is not ours. */
MUST_CHECK bool index_check_ours(const struct site *site, struct error *error);

/* It does nothing once the state of 0.1.0 has gone, and may be killed at any moment before. */
MUST_CHECK bool upgrade_site(const struct site *site, const struct history *history,
                             struct error *error);

/* Waits for the tasks, one to a line. One that fails is no failure here: its result is missing. */
MUST_CHECK bool dispatch_spread(const struct site *site, const char *name, struct span tasks,
                                int lock, struct error *error);

/* For a worker: does every `stride`th task from `first` to `last`. They count from 1. */
MUST_CHECK bool dispatch_work(const struct site *site, const char *name, size_t first, size_t last,
                              size_t stride, struct error *error);

/* A task of each kind: a line of scan_archive()'s, and one of compare_all()'s. */
MUST_CHECK bool folder_report(const struct site *site, struct span task, struct error *error);
MUST_CHECK bool compare_task(const struct site *site, struct span task, struct error *error);

/* Sets each entry's `against[CHECK_BASE]`, and what goes with it. */
MUST_CHECK bool lineage_trace(const struct site *site, struct history *history,
                              struct error *error);

/* Sets `against[CHECK_CREEP]`, and all the outcomes: from the disk, or by comparing. */
MUST_CHECK bool compare_all(const struct site *site, struct history *history, int lock,
                            struct error *error);

/* Leaves the index alone if nothing in it would change. */
MUST_CHECK bool index_write(const struct site *site, const struct history *history,
                            struct error *error);

/* Prints it, with the tasks that were not done, and gives the exit status that it calls for. */
MUST_CHECK bool news_tell(const struct site *site, const struct history *history,
                          enum exit_status *status, struct error *error);
