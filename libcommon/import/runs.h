/*
 * Which of a directory's profiles make up its newest run. A run is processes of different ranks, or
 * with no rank and at the same time; a process may have written several cycles, a file for each.
 */
#pragma once

#include "import/search.h"

#define SURVEY_NAME_SIZE 128

/* What is learnt of a file before it is read. */
struct survey {
    const char *path;
    bool has_rank;
    uint64_t rank;
    uint64_t world_size;         /* 0 if it is unknown */
    char host[SURVEY_NAME_SIZE]; /* if the file states it; else "" */
    char pid[SURVEY_NAME_SIZE];  /* of the process that was profiled; or "" */
    bool has_other_pids;         /* then it is a merge, since a profiler sees one process */

    bool has_times; /* if not, nothing speaks against it, and it is read */
    picoseconds base_ps;
    picoseconds start_ps; /* from the base */
    picoseconds end_ps;
    uint64_t events;

    bool has_steps;
    uint64_t first_step;
    uint64_t last_step;
};

/*
 * Fills in the survey of its `path`; unless `is_whole`, only the rank. A fault of the file's is no
 * failure, since reading it will tell.
 */
typedef bool surveyor(struct survey *survey, bool is_whole, struct error *error);

surveyor survey_xplane, survey_trace, survey_nsys;

/* Chooses those of `found` that are of the newest run, and passes over the others. */
MUST_CHECK bool runs_choose(const struct search *search, const struct paths *found,
                            surveyor *survey, struct error *error);
