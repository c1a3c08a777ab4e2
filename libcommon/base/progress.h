/* A line on standard error that shows how far a long read has come, if that is a terminal. */
#pragma once

#include "base/common.h"

struct progress {
    const char *program; /* NULL if nobody is watching */
    int64_t due_ms;      /* when the line is next drawn */
    bool drawn;
};

/* From some fixed moment. */
int64_t monotonic_ms(void);

void progress_start(struct progress *progress, const char *program);

/* Cheap enough to call for every chunk that is read. The total is 0 if it is unknown. */
void progress_show(struct progress *progress, const char *file, uint64_t done_bytes,
                   uint64_t total_bytes);

/* Wipes the line, as must be done before anything else is printed. */
void progress_clear(struct progress *progress);
