/* Text from a stream reaches the page only through these, and so stays text. */
#pragma once

#include "render/readable.h"

#define NAME_BYTES 200

/* As readable.h has them, but escaped. */
void markup_text(struct buffer *out, struct span text, size_t limit);
void markup_heading(struct buffer *out, const struct row_column *column);
void markup_cell(struct buffer *out, const struct row_column *column, const msgpack_object *cell,
                 size_t limit);
void markup_amount(struct buffer *out, double number, const char *unit);

/* Text that is readable already, and bounded. */
void markup_string(struct buffer *out, const char *text);
