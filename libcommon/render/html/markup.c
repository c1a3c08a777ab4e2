#include "render/html/markup.h"

static const char *entity_for(char c)
{
    switch (c) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    default:
        return NULL;
    }
}

/* Escapes what has been appended from `start` on, for an element or a double-quoted attribute. */
static void markup_escape(struct buffer *out, size_t start)
{
    size_t extra = 0;

    for (size_t i = start; i < out->size; i++) {
        const char *entity = entity_for(out->data[i]);

        extra += entity ? strlen(entity) - 1 : 0;
    }
    if (!extra || !buffer_reserve(out, extra))
        return;

    size_t from = out->size;

    out->size += extra;
    for (size_t to = out->size; to > from;) {
        char c = out->data[--from];
        struct span text = entity_for(c) ? span_from(entity_for(c)) : SPAN_OF(c);

        to -= text.size;
        memcpy(out->data + to, text.data, text.size);
    }
}

void markup_text(struct buffer *out, struct span text, size_t limit)
{
    size_t start = out->size;

    readable_text(out, text, limit);
    markup_escape(out, start);
}

void markup_heading(struct buffer *out, const struct row_column *column)
{
    size_t start = out->size;

    readable_heading(out, column);
    markup_escape(out, start);
}

void markup_cell(struct buffer *out, const struct row_column *column, const msgpack_object *cell,
                 size_t limit)
{
    size_t start = out->size;

    readable_cell(out, column, cell, limit);
    markup_escape(out, start);
}

void markup_amount(struct buffer *out, double number, const char *unit)
{
    markup_string(out, readable_amount(number, unit).text);
}

void markup_string(struct buffer *out, const char *text)
{
    size_t start = out->size;

    buffer_append_string(out, text);
    markup_escape(out, start);
}
