/*
 * Where a program's result goes: standard output, or a file that appears whole or not at all.
 * The caller appends to `buffer` and calls output_flush_if_full() between items.
 */
#pragma once

#include "base/buffer.h"
#include "base/fatal.h"

#define OUTPUT_CHUNK_SIZE (128 * KIB)

/* It may not move while it is open. */
struct output {
    struct buffer buffer;
    bool is_terminal;
    bool may_go_unread; /* a closed pipe does not end the program */

    int fd;
    bool owns_fd;
    struct buffer name;      /* as the user gave it */
    struct buffer target;    /* what the temporary file will be renamed to */
    struct buffer temporary; /* empty unless that file exists */
    bool is_swapped;         /* the result has its name, and the old file has the temporary one */
    bool is_new;             /* it may replace nothing */
    struct last_act removal;
};

/* Writes all the bytes. On failure, errno says why. */
MUST_CHECK bool write_all(int fd, struct span bytes);

/*
 * NULL and "-" are standard output. Call output_close() whatever the result. While a temporary
 * file exists, an interrupt is held back until the next flush. A fatal exit removes the file.
 */
MUST_CHECK bool output_open(struct output *output, const char *path, struct error *error);

/* Fails if anything has that name. */
MUST_CHECK bool output_is_new(const char *path, struct error *error);

/* As output_open(), for a file that is published only if its name is still free. */
MUST_CHECK bool output_open_new(struct output *output, const char *path, struct error *error);

/* A failure to write is fatal. */
void output_flush(struct output *output);

static inline void output_flush_if_full(struct output *output)
{
    if (output->buffer.size >= OUTPUT_CHUNK_SIZE)
        output_flush(output);
}

/* Writes the rest and closes the descriptor, which is when some file systems report a fault. */
MUST_CHECK bool output_finish(struct output *output, struct error *error);

/* Gives a finished file its name. */
MUST_CHECK bool output_publish(struct output *output, struct error *error);

/* Gives all of them their names, or none. An output that is all zeros is passed over. */
MUST_CHECK bool output_publish_all(struct output *outputs, size_t count, struct error *error);

/* Removes a file that was not published. */
void output_close(struct output *output);

/* A fatal exit removes it, until it is settled. It may not move before that. */
struct new_directory {
    const char *path;
    size_t made; /* the length of the outermost path that was made, or 0 */
    struct last_act removal;
};

/*
 * Makes the directory and its parents, where they are missing, and holds interrupts back. The path
 * must last. Call output_settle_directory() whatever the result.
 */
MUST_CHECK bool output_make_directory(struct new_directory *directory, const char *path,
                                      struct error *error);

/* Unless it is kept, removes what was made, if that is empty. */
void output_settle_directory(struct new_directory *directory, bool is_kept);
