#include "base/utf16.h"

#include "base/text.h"

#include <errno.h>
#include <iconv.h>

struct utf16 {
    const char *encoding;
    iconv_t converter;
    struct buffer waiting;
};

static const char *find_encoding(struct span head)
{
    if (head.size < 2)
        return NULL;
    if (span_starts_with(head, "\xff\xfe") || (head.data[0] && !head.data[1]))
        return "UTF-16LE";
    if (span_starts_with(head, "\xfe\xff") || (!head.data[0] && head.data[1]))
        return "UTF-16BE";
    return NULL;
}

bool utf16_recognise(struct span head)
{
    return find_encoding(head) != NULL;
}

struct utf16 *utf16_open(struct span head, struct error *error)
{
    struct utf16 *utf16 = calloc(1, sizeof *utf16);

    if (!utf16) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    utf16->encoding = find_encoding(head);
    utf16->converter = iconv_open("UTF-8", utf16->encoding);
    if ((intptr_t)utf16->converter != -1)
        return utf16;
    /* glibc gives the same errno for both. */
    (void)FAIL_SYSTEM(error, "out of memory, or this system cannot read %s; save the file as UTF-8",
                      utf16->encoding);
    free(utf16);
    return NULL;
}

bool utf16_convert(struct utf16 *utf16, struct span in, struct buffer *out, struct error *error)
{
    struct buffer *waiting = &utf16->waiting;

    buffer_append_span(waiting, in);

    size_t capacity = 2 * waiting->size;
    size_t room = capacity;
    char *from = waiting->data;
    char *to = buffer_reserve(out, capacity);

    if (!to || waiting->failed)
        return FAIL_MEMORY(error);
    if (iconv(utf16->converter, &from, &waiting->size, &to, &room) == SIZE_MAX && errno != EINVAL)
        return FAIL(error, "it is neither UTF-8 nor %s; save it as UTF-8", utf16->encoding);
    memmove(waiting->data, from, waiting->size);
    out->size += capacity - room;
    return true;
}

bool utf16_is_complete(const struct utf16 *utf16)
{
    return !utf16->waiting.size;
}

void utf16_close(struct utf16 *utf16)
{
    if (!utf16)
        return;
    iconv_close(utf16->converter);
    buffer_free(&utf16->waiting);
    free(utf16);
}
