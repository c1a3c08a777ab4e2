/*
 * Bytes that can be read in any order without being held in memory. A spool is a regular file, or
 * what has been appended to it: that stays in memory while it is small, and then moves to an
 * unlinked file in $TMPDIR. All zeros is an empty spool.
 *
 * Files are read, not mapped: mapped pages count as resident, and kill the process if the file
 * shrinks.
 */
#pragma once

#include "base/input.h"

const char *temporary_directory(void);

/* A new file in $TMPDIR that has no name. */
int temporary_file_open(void);

/* After a failure to write one, with errno. */
_Noreturn void die_of_temporary_file(void);

struct spool {
    uint64_t size;

    bool owns_file;
    int fd;
    uint64_t file_start; /* where in the file the spool's first byte is */
    struct buffer tail;  /* the last bytes, which are not in the file */
};

/* A full disk is fatal. */
void spool_append(struct spool *spool, struct span bytes);

/* Makes an empty spool hold the rest of the input, which must stay open while the spool is used. */
MUST_CHECK bool spool_from_input(struct spool *spool, struct input *input, struct error *error);

/*
 * Replaces the contents of `out` with `size` bytes from `offset`, which must be in the spool, and
 * pads them. It allocates nothing if `out` has reserved that much.
 */
MUST_CHECK bool spool_read(const struct spool *spool, uint64_t offset, size_t size,
                           struct buffer *out, struct error *error);

void spool_free(struct spool *spool);

/* A buffered view of a spool, for reading mostly forwards. Set `spool`; free `bytes`. */
struct window {
    const struct spool *spool;
    uint64_t offset;
    struct buffer bytes;
};

MUST_CHECK bool window_move(struct window *window, uint64_t offset, size_t size,
                            struct error *error);

/* Sets `view` to the bytes from `offset`: at least `size` of them, or all that there are. */
MUST_CHECK static inline bool window_view(struct window *window, uint64_t offset, size_t size,
                                          struct span *view, struct error *error)
{
    uint64_t end = MIN(offset + size, window->spool->size);

    if ((offset < window->offset || end > window->offset + window->bytes.size) &&
        !window_move(window, offset, size, error))
        return false;
    *view = span_after(buffer_span(&window->bytes), offset - window->offset);
    return true;
}
