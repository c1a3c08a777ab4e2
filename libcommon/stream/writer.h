/*
 * Writes a stream to standard output, for readers and filters. A record is packed into
 * stream_buffer() and then committed; if the program fails first, it is left out, so that the
 * failure record that follows can be read.
 */
#pragma once

#include "base/map.h"
#include "base/options.h"
#include "base/output.h"
#include "base/spool.h"
#include "stream/pack.h"

struct stream_writer {
    const struct command *command;
    bool gate_tripped; /* by a table that has been written */

    bool is_quiet;       /* notes go into the stream alone */
    bool omits_findings; /* since a diagnosis stands for them, and gives its own doubts */
    struct map *filled;  /* if not NULL, gets the name of each table that has rows */

    struct spool *spool; /* if not NULL, the stream goes here and `output` is only its buffer */
    struct output output;
    size_t committed; /* bytes of the buffer that are whole records */
    bool has_header;
    struct map printed; /* how many notes there have been of each kind */
    uint64_t unprinted_count;
    int64_t progress_due_ms; /* when its line is next drawn; 0 if nobody is watching */
    bool is_progress_drawn;
    struct last_act failure; /* tells the next program of a fatal exit */
};

enum note_level {
    NOTE_DETAIL, /* goes into the stream alone; the others are also printed */
    NOTE_INFO,
    NOTE_WARNING,
};

/* What became of one source's events. */
struct stream_counts {
    uint64_t events;
    uint64_t skipped; /* read, but unusable */
    uint64_t lost;    /* dropped by the profiler, as far as it says */
    bool incomplete;  /* something is known to be missing, counted or not */
};

/*
 * Parses the command line and opens the output, which must not be a terminal. End the program with
 * stream_writer_finish() whatever the result. The writer may not move until then.
 */
MUST_CHECK bool stream_writer_start(struct stream_writer *writer, struct command *command,
                                    const struct program *program, int argc, char **argv,
                                    struct error *error);

/*
 * Flushes and closes. Given an error, it says so on standard error and in a failure record:
 * `upstream`, if an earlier program wrote one. Returns the exit status.
 */
enum exit_status stream_writer_finish(struct stream_writer *writer, const struct error *error,
                                      struct span upstream);

/* For a writer into a spool, which is set up by hand. */
void stream_writer_free(struct stream_writer *writer);

static inline struct buffer *stream_buffer(struct stream_writer *writer)
{
    return &writer->output.buffer;
}

void stream_flush(struct stream_writer *writer);

static inline void stream_commit(struct stream_writer *writer)
{
    writer->committed = writer->output.buffer.size;
    if (writer->committed >= OUTPUT_CHUNK_SIZE)
        stream_flush(writer);
}

/* Shows how far a long read has come, if standard error is a terminal. A total of 0 is unknown. */
void stream_show_progress(struct stream_writer *writer, const char *file, uint64_t done_bytes,
                          uint64_t total_bytes);

/* The functions below write whole records, which the next commit sends on. */

/* `earlier` is the header that a filter read, or NULL. `table` may be NULL. */
void stream_write_header(struct stream_writer *writer, const msgpack_object *earlier,
                         const char *table);

/* `more` promises another segment, so that a stream cut between two is not taken as whole. */
void stream_write_end(struct stream_writer *writer, const struct stream_counts *counts, bool more);

/*
 * Something that the user should know. With a `table`, the note goes when that table goes. Notes
 * with the same format are of one kind, of which only the first ten are printed.
 */
void stream_note(struct stream_writer *writer, enum note_level level, const char *table,
                 const char *format, ...) PRINTF_LIKE(4, 5);
