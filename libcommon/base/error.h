/*
 * The one error type. A function that can fail takes a `struct error *` and returns false, NULL or
 * NEXT_ERROR after filling it. Callers add context; only a program's main loop prints.
 */
#pragma once

#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>

/* Ends a message about what the input lacks. */
#define SEE_RECORDING " (see docs/recording.md)"

enum error_kind {
    ERROR_FAILED,      /* bad input, or I/O */
    ERROR_USAGE,       /* the command line is wrong */
    ERROR_UPSTREAM,    /* an earlier program in the pipe failed, and has said so */
    ERROR_CLOSED_PIPE, /* nobody reads the output any more, which is no fault */
    ERROR_SYSTEM,      /* memory or disk ran out: the input is not to blame */
};

struct error {
    enum error_kind kind;
    bool may_pass;      /* the same input may be read another time */
    char message[2048]; /* "file: what is wrong (where); what to do" */
};

void error_set(struct error *error, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Puts "context: " before the message, if the input is to blame. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints the error, unless it needs no word from this program, and gives the exit status. */
enum exit_status error_report(const struct error *error, const char *program);

/* Prints "program: text" on standard error as one line, with no control characters. */
void message_print(const char *program, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each is false, so that a failing function can end with `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_set(error, ERROR_FAILED, __VA_ARGS__), false)
#define FAIL_FOR_NOW(error, ...)                                                                   \
    (error_set(error, ERROR_FAILED, __VA_ARGS__), (error)->may_pass = true, false)
#define FAIL_USAGE(error, ...) (error_set(error, ERROR_USAGE, __VA_ARGS__), false)
#define FAIL_SYSTEM(error, ...) (error_set(error, ERROR_SYSTEM, __VA_ARGS__), false)
#define FAIL_UPSTREAM(error, ...) (error_set(error, ERROR_UPSTREAM, __VA_ARGS__), false)
#define FAIL_WITHIN(error, ...) (error_prefix(error, __VA_ARGS__), false)

/* In a function that is like printf(): prints its arguments into an array, as far as they fit. */
#define FORMAT_INTO(array, format)                                                                 \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (void)vsnprintf(array, sizeof(array), format, arguments);                                  \
        va_end(arguments);                                                                         \
    } while (0)
