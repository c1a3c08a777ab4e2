/* The charts `budget`, one bar of shares, and `timeline`, a lane of spans for each `y`. */
#include "render/html/chart.h"

#include <math.h>

#define MOST_LANES 64
#define MOST_SPANS 10000
#define LANE_HEIGHT 22
#define TICK_COUNT 8

/* Of the width: what is narrower has its name only on hover. */
#define NAMED_SHARE_PCT 8
#define NAMED_SPAN_PCT 4 /* page.js agrees */

/* What is narrower has no name even when it is zoomed. */
#define LEAST_NAMED_PCT 0.25

static size_t colour_of(const struct group *group)
{
    return group ? group->index : COLOUR_COUNT;
}

static double amount_of(const msgpack_object *cells, size_t place)
{
    double amount = cell_number(&cells[place]);

    return axis_can_take(amount) ? fmax(amount, 0) : 0;
}

void draw_budget(struct chart *chart)
{
    struct buffer *out = &chart->drawing;
    double total = 0;

    if (chart->x == NO_COLUMN || chart->y == NO_COLUMN || chart->table->row_count > MOST_LANES)
        return;
    for (const msgpack_object *cells; rows_next(&chart->rows, &cells);)
        total += amount_of(cells, chart->y);
    if (total == 0)
        return;
    buffer_append_string(out, "<div class=\"budget\">");
    for (const msgpack_object *cells; rows_next(&chart->rows, &cells);) {
        size_t colour = MIN(chart->rows.position - 1, COLOUR_COUNT);
        double pct = 100 * amount_of(cells, chart->y) / total;
        struct buffer name SCOPED(buffer_free) = {0};

        markup_cell(&name, chart_column(chart, chart->x), &cells[chart->x], NAME_BYTES);
        buffer_printf(&name, " %.*f%%", pct < 1, pct);

        const char *label = buffer_string(&name);
        struct markup amount =
            markup_amount(amount_of(cells, chart->y), chart_column(chart, chart->y)->unit);

        buffer_printf(out, "<span class=\"c%zu\" style=\"width:%.3f%%\" title=\"%s, %s\">%s</span>",
                      colour, pct, label, amount.text, pct >= NAMED_SHARE_PCT ? label : "");
        buffer_printf(&chart->legend, "<li><i class=\"c%zu\"></i>%s <small>%s</small></li>", colour,
                      label, amount.text);
    }
    buffer_append_string(out, "</div>");
}

/* The groups come in the order of the overlay's rows, so that they have the colours of its bar. */
static void follow_overlay(struct chart *chart)
{
    const char *name = chart->table->hints.overlay;
    struct report_table *table =
        name ? map_find(&chart->rows.report->tables, span_from(name)) : NULL;

    if (!table)
        return;

    struct chart overlay SCOPED(chart_close) = chart_open(chart->rows.report, table);
    struct column_list own = chart->groups.columns;

    chart->groups.columns = chart_list(&overlay, table->hints.x);
    for (const msgpack_object *cells;
         own.count == chart->groups.columns.count && rows_next(&overlay.rows, &cells);)
        groups_find(&chart->groups, &overlay, cells);
    chart->groups.columns = own;
}

static void draw_span(struct chart *chart, struct buffer *out, const msgpack_object *cells,
                      size_t lane, double end)
{
    double left = 100 * amount_of(cells, chart->x) / end;
    double width = 100 * amount_of(cells, chart->size) / end;
    size_t colour = colour_of(groups_find(&chart->groups, chart, cells));
    bool is_marked = !cell_is_empty(chart_cell(cells, chart->mark));
    size_t y = lane * LANE_HEIGHT + 2;

    buffer_printf(out,
                  "<rect class=\"c%zu%s\" x=\"%.3f%%\" y=\"%zu\" width=\"%.3f%%\" height=\"%d\">",
                  colour, is_marked ? " on" : "", left, y, width, LANE_HEIGHT - 4);
    chart_describe(chart, out, cells);
    buffer_append_string(out, "</rect>\n");
    if (width < LEAST_NAMED_PCT || !chart->details.count)
        return;

    /* An <svg> of its own clips the name. */
    buffer_printf(
        out, "<svg%s x=\"%.3f%%\" y=\"%zu\" width=\"%.3f%%\" height=\"%d\"><text x=\"3\" y=\"13\">",
        width < NAMED_SPAN_PCT ? " class=\"narrow\"" : "", left, y, width, LANE_HEIGHT - 4);
    markup_cell(out, chart_column(chart, chart->details.places[0]),
                &cells[chart->details.places[0]], NAME_BYTES);
    buffer_append_string(out, "</text></svg>\n");
}

/* page.js draws them again when it zooms. */
static void draw_ticks(struct chart *chart, double end)
{
    const char *unit = chart_column(chart, chart->x)->unit;
    double step = pow(10, floor(log10(end / TICK_COUNT)));

    step *= end / step > 5 * TICK_COUNT ? 10 : end / step > 2 * TICK_COUNT ? 5 : 2;
    buffer_printf(&chart->drawing, "<div class=\"ticks\" data-end=\"%.6g\">", end);
    for (int i = 0; i < TICK_COUNT && i * step < end; i++)
        buffer_printf(&chart->drawing, "<span style=\"left:%.2f%%\">%s</span>",
                      100 * i * step / end, i ? markup_amount(i * step, unit).text : "0");
    buffer_append_string(&chart->drawing, "</div>");
}

void draw_timeline(struct chart *chart)
{
    struct groups lanes SCOPED(groups_free) = {chart_list(chart, chart->table->hints.y), MOST_LANES,
                                               sizeof(struct group)};
    struct buffer spans SCOPED(buffer_free) = {0};
    struct buffer *out = &chart->drawing;
    double end = 0;

    if (chart->x == NO_COLUMN || chart->size == NO_COLUMN || !lanes.columns.count ||
        chart->table->row_count > MOST_SPANS)
        return;
    for (const msgpack_object *cells; rows_next(&chart->rows, &cells);)
        end = fmax(end, amount_of(cells, chart->x) + amount_of(cells, chart->size));
    if (end == 0)
        return;
    chart_group(chart, COLOUR_COUNT, sizeof(struct group));
    follow_overlay(chart);
    for (const msgpack_object *cells; rows_next(&chart->rows, &cells);) {
        const struct group *lane = groups_find(&lanes, chart, cells);

        if (lane)
            draw_span(chart, &spans, cells, lane->index, end);
    }
    groups_label(&lanes, lanes.map.values.count);
    buffer_append_string(out, "<div class=\"timeline\"><div>");
    for (size_t i = 0; i < lanes.map.values.count; i++) {
        const char *label = ((const struct group *)lanes.map.values.items[i])->label;

        buffer_printf(out, "<span title=\"%s\">%s</span>", label, label);
    }
    buffer_printf(out, "</div><div class=\"pane\"><div><svg height=\"%zu\">\n%s</svg>",
                  lanes.map.values.count * LANE_HEIGHT, buffer_string(&spans));
    draw_ticks(chart, end);
    buffer_append_string(out, "</div></div></div>");
    chart_add_keys(chart);
    if (chart->mark != NO_COLUMN)
        buffer_printf(&chart->caption, "What is not %s is pale. ",
                      chart_heading(chart, chart->mark).text);
}
