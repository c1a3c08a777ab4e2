/*
 * What a file's first bytes show it to be. Every program uses this to say what to do with a wrong
 * file; import/formats.c says who reads which.
 */
#pragma once

#include "base/input.h"

/* How many bytes a guess may need. */
#define SNIFF_SIZE (4 * KIB)

enum format {
    FORMAT_UNKNOWN,
    FORMAT_EMPTY,
    FORMAT_MANGLED, /* a binary file that some tool took for text */
    FORMAT_STREAM,
    FORMAT_XPLANE,
    FORMAT_HLO_PROTO,
    FORMAT_HLO_TEXT,
    FORMAT_SQLITE,
    FORMAT_NSYS_REPORT,
    FORMAT_PICKLE,
    FORMAT_PPROF,
    FORMAT_JSON,
    FORMAT_ARCHIVE,
    FORMAT_TEXT,
};

enum format sniff_format(const struct input *input);

static inline bool format_is_text(enum format format)
{
    return format == FORMAT_TEXT || format == FORMAT_JSON || format == FORMAT_HLO_TEXT;
}

/* Says what the file is, and what to do, where `wanted` ("an XSpace") was expected. Always false.
 */
bool sniff_reject(enum format format, const char *wanted, struct error *error);
