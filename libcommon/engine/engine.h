/*
 * The main loop of every filter. It passes the stream on, builds the models that its analyses need,
 * once, and then runs each, to add its tables before the last end record.
 */
#pragma once

#include "import/importer.h"
#include "model/models.h"
#include "stream/reader.h"
#include "stream/table.h"

/* A file or a directory to be read first, as if a reader had put it before the input. */
struct prelude {
    const struct importer *importer;
    const char *path; /* NULL for none */
};

/* What an analysis is given. */
struct filter {
    const void *settings; /* the program's, with the options applied */
    void *state;          /* the analysis's own, zeroed at first */
    const struct profile *profile;
    struct models *models;
    struct stream_writer *writer;
    const struct input *input; /* the stream that is being read */

    /* `start` may set these, if the analysis is the program's only one. */
    const struct table_spec *const *tables; /* at first the analysis's */
    const char *main_table; /* what a writer is to print; at first the analysis's first */
    struct prelude prelude;
    bool selects;     /* `keep` is to be asked; the whole input is read before any of it goes on */
    bool makes_stale; /* every earlier table is to be dropped */
    bool absorbs;     /* only the readers' notes and counts go on */
};

/* Any function but `run` may be NULL. */
struct analysis {
    /* The main one first, and NULL last. Earlier tables with these names are replaced. */
    const struct table_spec *const *tables;
    unsigned needs;
    size_t state_size;

    /* Checks the settings, and gives the models theirs, before any input is read. */
    bool (*start)(struct filter *filter, struct error *error);

    /* The stream has ended properly, and the models are resolved: write the tables. */
    bool (*run)(struct filter *filter, struct error *error);

    /* For what no model holds: each event, and each other record, once it has gone on. */
    void (*event)(struct filter *filter, const struct event *event);
    bool (*record)(struct filter *filter, const struct record *record, struct error *error);

    /* For a filter that selects: the first pass's records; and its end, with the models resolved.
     */
    void (*preview)(struct filter *filter, const struct record *record);
    bool (*preview_end)(struct filter *filter, struct error *error);

    /* Whether an event, a process, a track or a row stays in the stream. */
    bool (*keep)(struct filter *filter, const struct record *record);
};

/* `settings` is what the program's options point into. */
int filter_main(const struct program *program, const struct analysis *analysis,
                const void *settings, int argc, char **argv);

/* One of several analyses. */
struct task {
    const char *program; /* whose name its tables and notes bear */
    const struct analysis *analysis;
    const void *settings;

    /* It applies if one of these tables, its own or an earlier task's, has rows: "a b". */
    const char *evidence;

    /* An earlier task's table. If that has rows, this one's findings are left out. May be NULL. */
    const char *superseded_by;
};

/* Keeps the tables and notes of those that apply, and passes on no events. */
int engine_main(const struct program *program, const struct task *tasks, size_t count, int argc,
                char **argv);
