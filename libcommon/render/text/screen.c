#include "render/text/screen.h"

#include "base/text.h"
#include "dialect/names.h"
#include "render/readable.h"

#include <sys/ioctl.h>
#include <wchar.h>

#define DEFAULT_WIDTH 100
#define NARROWEST 40
#define WIDEST 10000

static size_t choose_width(const struct output *output)
{
    struct winsize window = {0};
    uint64_t width = 0;

    if (!text_to_unsigned(span_from(getenv("COLUMNS")), &width) || !width)
        width = output->is_terminal && !ioctl(output->fd, TIOCGWINSZ, &window) ? window.ws_col : 0;
    return width ? MAX(NARROWEST, MIN(width, WIDEST)) : DEFAULT_WIDTH;
}

struct screen screen_open(struct output *output)
{
    struct screen screen = {&output->buffer, choose_width(output)};

    screen.has_colour = output->is_terminal && !span_from(getenv("NO_COLOR")).size &&
                        !span_is(span_from(getenv("TERM")), "dumb");

    /* Always this one, so that the user's locale changes nothing. */
    screen.unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

    /* errno does not tell a system without it from a lack of the third of a MiB that it takes. */
    if (!screen.unicode)
        buffer_reserve(screen.out, MIB);
    else
        screen.previous = uselocale(screen.unicode);
    return screen;
}

void screen_close(struct screen *screen)
{
    if (screen->unicode) {
        uselocale(screen->previous);
        freelocale(screen->unicode);
    }
}

void screen_print(struct screen *screen, const char *style, struct span text)
{
    bool is_styled = screen->has_colour && *style && text.size;

    if (is_styled)
        buffer_printf(screen->out, "\033[%sm", style);
    buffer_append_span(screen->out, text);
    if (is_styled)
        buffer_append_string(screen->out, "\033[m");
}

void screen_pad(struct screen *screen, size_t width)
{
    while (width--)
        buffer_append_char(screen->out, ' ');
}

void screen_end_line(struct screen *screen)
{
    struct buffer *out = screen->out;

    while (out->size && out->data[out->size - 1] == ' ')
        out->size--;
    buffer_append_char(out, '\n');
}

void screen_wrap(struct screen *screen, const char *style, struct span text, size_t indent)
{
    do {
        screen_print(screen, style, take_line(&text, screen->width - indent));
        screen_end_line(screen);
        screen_pad(screen, text.size ? indent : 0);
    } while (text.size);
}

/* Takes one character off the text, and gives its width. */
static size_t take_character(struct span *text)
{
    const uint8_t *bytes = (const uint8_t *)text->data;
    size_t size = 1;

    while (size < text->size && size < 4 && (bytes[size] & 0xc0) == 0x80)
        size++;
    *text = span_after(*text, size);
    if (size == 1)
        return 1;

    uint32_t code = bytes[0] & (0x7fU >> size);

    for (size_t i = 1; i < size; i++)
        code = code << 6 | (bytes[i] & 0x3fU);

    int width = wcwidth((wchar_t)code);

    return width < 0 ? 1 : (size_t)width;
}

size_t width_of(struct span text)
{
    size_t width = 0;

    while (text.size)
        width += take_character(&text);
    return width;
}

/* The bytes that fit. A combining mark stays with its letter. */
static size_t size_within(struct span text, size_t width)
{
    struct span rest = text;
    size_t size = 0;

    for (size_t used = 0; rest.size && (used += take_character(&rest)) <= width;)
        size = text.size - rest.size;
    return size;
}

struct span take_line(struct span *rest, size_t width)
{
    struct span line = {rest->data, size_within(*rest, MAX(width, 2))};

    if (line.size < rest->size) {
        const char *space = memrchr(line.data, ' ', line.size + 1);

        if (space && space > line.data)
            line.size = (size_t)(space - line.data);
    }
    *rest = span_trim(span_after(*rest, line.size));
    return line;
}

/* A scope, a file or a source line. */
static bool is_path(struct span text)
{
    return (span_contains(text, "/") || span_contains(text, ".py:")) && !text_is_prose(text) &&
           !span_starts_with(text, "%");
}

/* A path is known by its end, a numbered op by both, and a signature or shapes by their start. */
void append_clipped(struct buffer *out, struct span text, size_t width)
{
    if (width_of(text) > width)
        text = scope_without_parameters(text);

    size_t whole = width_of(text);

    if (whole <= width) {
        buffer_append_span(out, text);
        return;
    }

    size_t tail_width =
        span_ends_with(text, ")") || span_ends_with(text, "]]") || text_is_prose(text) ? 0
                                                                                       : width / 3;

    if (width && is_path(text))
        tail_width = width - 1;

    struct span tail = span_after(text, size_within(text, whole - tail_width));

    if (width_of(tail) > tail_width)
        tail = span_after(text, size_within(text, whole - tail_width + 1));
    buffer_append(out, text.data, size_within(text, width ? width - tail_width - 1 : 0));
    buffer_append_string(out, ELLIPSIS);
    buffer_append_span(out, tail);
}
