/* The overlay of a roofline: each row is a roof that rises to its x and y, and is level after. */
#pragma once

#include "render/html/axis.h"
#include "render/html/chart.h"

/* Where the frame ends, to leave room for the roofs' names. */
#define ROOFS_RIGHT (PLOT_WIDTH - 210)

/* All zeros is none. */
struct roof_lines {
    struct chart table;
    struct groups roofs;
    bool has_too_many;
};

/* Reads the chart's overlay, if the stream has it, and makes the axes include it. */
MUST_CHECK bool roof_lines_read(struct roof_lines *lines, struct chart *chart, struct axis *x,
                                struct axis *y, struct error *error);

void roof_lines_draw(const struct roof_lines *lines, struct buffer *out, const struct axis *x,
                     const struct axis *y);

void roof_lines_free(struct roof_lines *lines);
