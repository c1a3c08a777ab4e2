/*
 * Lines for a terminal: how wide text is there, and how to cut, wrap and stress it. All text that
 * comes here has been made readable, and so is valid UTF-8 with no control characters.
 */
#pragma once

#include "base/output.h"

#include <locale.h>

/* Set up by screen_open(). */
struct screen {
    struct buffer *out;
    size_t width;
    bool has_colour;
    locale_t unicode; /* in use while the screen is open; 0 if the system has none */
    locale_t previous;
};

#define STYLE_PLAIN ""
#define STYLE_BOLD "1"
#define STYLE_FAINT "2"
#define STYLE_RED "1;31"
#define STYLE_YELLOW "33"
#define STYLE_CYAN "36"

struct screen screen_open(struct output *output);
void screen_close(struct screen *screen);

void screen_print(struct screen *screen, const char *style, struct span text);
void screen_pad(struct screen *screen, size_t width);

/* Drops the spaces before it. */
void screen_end_line(struct screen *screen);

/* Goes on from column `indent`, where the line must stand, and ends the last line. */
void screen_wrap(struct screen *screen, const char *style, struct span text, size_t indent);

size_t width_of(struct span text);

/* Cuts off as many whole words as fit, or else as much of one. It always takes something. */
struct span take_line(struct span *rest, size_t width);

/* Appends the text, with an ellipsis in place of its least telling part if it is too wide. */
void append_clipped(struct buffer *out, struct span text, size_t width);
