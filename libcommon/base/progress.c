#include "base/progress.h"

#include "base/text.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_DELAY_MS = 1000,
    REDRAW_MS = 200,
    LINE_WIDTH = 72,
};

int64_t monotonic_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void progress_start(struct progress *progress, const char *program)
{
    *progress = (struct progress){.program = isatty(STDERR_FILENO) ? program : NULL,
                                  .due_ms = monotonic_ms() + FIRST_DELAY_MS};
}

void progress_show(struct progress *progress, const char *file, uint64_t done_bytes,
                   uint64_t total_bytes)
{
    if (!progress->program || monotonic_ms() < progress->due_ms)
        return;

    const char *slash = strrchr(file, '/');
    char line[LINE_WIDTH + 1];

    char total[32] = "";

    if (total_bytes)
        (void)snprintf(total, sizeof total, " of %" PRIu64, total_bytes / 1000000);
    (void)snprintf(line, sizeof line, "%s: %" PRIu64 "%s MB of %s", progress->program,
                   done_bytes / 1000000, total, slash ? slash + 1 : file);
    text_blank_controls(line, strlen(line));
    (void)fprintf(stderr, "%-*s\r", LINE_WIDTH, line);
    progress->due_ms = monotonic_ms() + REDRAW_MS;
    progress->drawn = true;
}

void progress_clear(struct progress *progress)
{
    if (progress->drawn)
        (void)fprintf(stderr, "%*s\r", LINE_WIDTH, "");
    progress->drawn = false;
}
