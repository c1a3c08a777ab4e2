/* Command lines. One table per program drives both the parsing and --help. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

enum option_type {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_LIST,     /* struct option_list: it may be given many times */
    OPTION_CHOICE,   /* const char *, one of the argument's words, as in "model|device" */
    OPTION_COUNT,    /* uint64_t */
    OPTION_POSITIVE, /* double, above 0 */
    OPTION_NUMBER,   /* double, 0 or above */
    OPTION_PERCENT,  /* the same, with or without a % after it */
};

struct option_list {
    VECTOR(const char *) list;
};

struct option_spec {
    const char *name; /* "top" for --top; NULL ends a table */
    enum option_type type;
    void *value;          /* holds the default until the option is given */
    const char *argument; /* what the help calls it; NULL for a flag */
    const char *help;
    char letter; /* the short form, if any */
};

struct program {
    const char *name;
    const char *operands; /* as in the usage line; if NULL, it reads streams */
    const char *purpose;
    const char *example;
    const struct option_spec *options; /* may be NULL */

    /* Whether a word that is no option is for the program itself, and no input. May be NULL. */
    bool (*is_argument)(const char *word);

    /* An option that names a file to write. If it is given, nobody need read the stream. */
    const char *const *other_result;
};

struct command {
    const struct program *program;
    const char *const *operands; /* never empty: "-" if none was given */
    size_t operand_count;
    struct buffer line; /* the program, its options and its arguments */
    const char *const *arguments;
    size_t argument_count;
};

/*
 * Starts a program: parses its own options and `shared` ones (may be NULL), and makes a closed
 * pipe or a file size limit an error of write() rather than a signal. Exits after --help or
 * --version.
 */
MUST_CHECK bool command_start(struct command *command, const struct program *program,
                              const struct option_spec *shared, int argc, char **argv,
                              struct error *error);

/* Fails if the command would wait for someone to type its input. */
MUST_CHECK bool command_refuse_terminal(const struct command *command, struct error *error);
