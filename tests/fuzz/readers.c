/* Snapshots of memory, jobs' logs, and the vendors' profiles. */
#include "fuzz.h"

void fuzz_snapshot(struct span input)
{
    fuzz_analyse(WORDS("snapshot2msgpack"), input);
}

void fuzz_job_log(struct span input)
{
    fuzz_analyse(WORDS("oom2msgpack"), input);
}

/* This reader takes a database of either vendor. */
void fuzz_vendor(struct span input)
{
    fuzz_analyse(WORDS("rocprof2msgpack"), input);
}
