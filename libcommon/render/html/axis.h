/* The frame of a plot: from numbers to places, with round ticks and their labels. */
#pragma once

#include "render/html/markup.h"

/* In the units of the drawing, which is scaled to the page. */
#define PLOT_WIDTH 1100
#define PLOT_LEFT 76
#define PLOT_RIGHT (PLOT_WIDTH - 40)
#define PLOT_TOP 30
#define PLOT_BELOW 46

enum scale {
    SCALE_LINEAR,
    SCALE_LOG,
    SCALE_DATE, /* seconds since 1970 */
};

/* Set `column` and zero the rest; include the values; then let plot_begin() settle it. */
struct axis {
    const struct row_column *column;
    enum scale scale;
    int decades; /* the most that a log axis spans; 0 for the usual */
    bool has_values;
    bool has_fractions;
    double low;
    double high;

    double origin; /* that the labels count from */
    double step;
    double from; /* the places of `low` and `high` */
    double to;
};

/* Whether the number is of a size that an axis can take, which NAN is not. */
bool axis_can_take(double value);

void axis_include(struct axis *axis, double value);

/* A log axis spans only so many powers of ten, so that strays do not crowd the rest together. */
bool axis_is_below(const struct axis *axis, double value);

/* What is below a log axis is at its start. */
double axis_place(const struct axis *axis, double value);

/* Opens an <svg>, and draws the grid and the labels. */
void plot_begin(struct buffer *out, struct axis *x, struct axis *y, int right, int height);

/* "2026-12-25", with or without a time as in "T10:00:00Z", in seconds since 1970; else NAN. */
double date_seconds(struct span text);
