#include "base/text.h"

#include <math.h>

/* The length of the character at the start of the text, or 0 if that is a NUL or not UTF-8. */
static size_t character_size(struct span text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text.data;

    if (bytes[0] < 0x80)
        return bytes[0] != 0;

    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t code = bytes[0] & (0x7fU >> size);

    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > text.size)
        return 0;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }

    bool surrogate = code >= 0xd800 && code < 0xe000;

    return code >= smallest[size] && code <= 0x10ffff && !surrogate ? size : 0;
}

static size_t clean_prefix_size(struct span text)
{
    size_t done = 0;

    while (done < text.size) {
        size_t size = character_size(span_after(text, done));

        if (!size)
            break;
        done += size;
    }
    return done;
}

bool text_is_clean(struct span text)
{
    return clean_prefix_size(text) == text.size;
}

void text_append_clean(struct buffer *buffer, struct span text)
{
    for (;;) {
        size_t size = clean_prefix_size(text);

        buffer_append(buffer, text.data, size);
        if (size == text.size)
            return;
        buffer_append_string(buffer, "\xef\xbf\xbd");
        text = span_after(text, size + 1);
    }
}

void text_blank_controls(char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)text[i];

        if (byte == 0xc2 && i + 1 < size && ((uint8_t)text[i + 1] & 0xe0) == 0x80)
            text[i] = text[i + 1] = ' ';
        else if (byte < ' ' || byte == 0x7f)
            text[i] = ' ';
    }
}

bool span_starts_with(struct span text, const char *prefix)
{
    size_t size = strlen(prefix);

    return text.size >= size && span_is((struct span){text.data, size}, prefix);
}

bool span_ends_with(struct span text, const char *suffix)
{
    size_t size = strlen(suffix);

    return text.size >= size && span_is(span_after(text, text.size - size), suffix);
}

bool span_contains(struct span text, const char *part)
{
    return text.size && memmem(text.data, text.size, part, strlen(part));
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

struct span span_trim(struct span text)
{
    while (text.size && is_space(text.data[0]))
        text = span_after(text, 1);
    while (text.size && is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

struct span span_split(struct span *rest, char separator)
{
    struct span part = *rest;
    const char *found = part.size ? memchr(part.data, separator, part.size) : NULL;

    if (!found) {
        *rest = (struct span){0};
        return part;
    }
    part.size = (size_t)(found - part.data);
    *rest = span_after(*rest, part.size + 1);
    return part;
}

bool string_starts_with(const char *string, const char *prefix)
{
    return string && strncmp(string, prefix, strlen(prefix)) == 0;
}

int string_compare(const char *a, const char *b)
{
    if (!a || !b)
        return COMPARE(a != NULL, b != NULL);
    return a == b ? 0 : strcmp(a, b);
}

bool text_to_unsigned(struct span text, uint64_t *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');

        if (digit > 9 || !CHECKED_MULTIPLY(value, 10U, &value) ||
            !CHECKED_ADD(value, digit, &value))
            return false;
    }
    *number = value;
    return text.size > 0;
}

bool text_to_real(struct span text, double *number)
{
    char copy[64];
    char *end;

    if (!text.size || text.size >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    *number = strtod(copy, &end);
    return end == copy + text.size && isfinite(*number);
}
