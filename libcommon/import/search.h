/* Which of the files below a directory are read. */
#pragma once

#include "import/importer.h"

struct search {
    struct listing *listing;
    struct paths *chosen;         /* empty at first */
    struct stream_writer *writer; /* for notes */
    struct map *runs;             /* if not NULL, every run is chosen, and numbered here */
};

searcher search_xplanes, search_traces, search_dumps, search_counters, search_logs, search_all;
searcher search_nsys, search_rocprof, search_snapshots;

#define SUFFIXES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Adds the files with these suffixes whose contents show that they are for that importer. */
MUST_CHECK bool search_by_contents(const struct search *search, const char *const *suffixes,
                                   const struct importer *wanted, struct paths *paths,
                                   struct error *error);

/* Adds the files that are for the importer. Notes name the others. */
MUST_CHECK bool search_directory(const struct importer *importer, const struct import *import,
                                 const char *directory, struct paths *paths, struct error *error);

/*
 * Sorts the files of one directory as search_all() does, but takes the profiles of every run.
 * `runs` gives a profile's path its run, as a size_t; the newest is 0, and need not be listed.
 */
MUST_CHECK bool search_runs(struct listing *listing, struct paths *profiles, struct map *runs,
                            struct paths *sides, struct error *error);
