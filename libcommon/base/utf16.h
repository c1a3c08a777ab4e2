/* Turning UTF-16, as Windows saves text, into UTF-8, a piece at a time. */
#pragma once

#include "base/buffer.h"

struct utf16;

/* By its byte order mark, or by a NUL in its first two bytes. */
bool utf16_recognise(struct span head);

MUST_CHECK struct utf16 *utf16_open(struct span head, struct error *error);

/* Appends the characters that are whole, and keeps the rest for the next call. */
MUST_CHECK bool utf16_convert(struct utf16 *utf16, struct span in, struct buffer *out,
                              struct error *error);

/* Whether the text may end here. */
bool utf16_is_complete(const struct utf16 *utf16);

void utf16_close(struct utf16 *utf16);
