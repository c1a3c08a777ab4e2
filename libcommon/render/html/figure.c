/* A table's chart, of the kind that its hints ask for, with its legend and its caption. */
#include "render/html/chart.h"

static const struct kind {
    const char *name;
    enum figure_place place;
    void (*draw)(struct chart *chart);
} kinds[] = {
    {"bar", FIGURE_BESIDE, draw_bars},         {"breakdown", FIGURE_LEADING, draw_bars},
    {"flame", FIGURE_LEADING, draw_flame},     {"line", FIGURE_LEADING, draw_lines},
    {"roofline", FIGURE_LEADING, draw_points}, {"scatter", FIGURE_LEADING, draw_points},
    {"budget", FIGURE_LEADING, draw_budget},   {"timeline", FIGURE_LEADING, draw_timeline},
    {"stack", FIGURE_LEADING, draw_stack},
};

static void append_within(struct buffer *out, const char *start, const struct buffer *content,
                          const char *end)
{
    if (!content->size)
        return;
    buffer_append_string(out, start);
    buffer_append_span(out, buffer_span(content));
    buffer_append_string(out, end);
}

void figure_append(struct buffer *out, struct report *report, struct report_table *table,
                   enum figure_place place, const struct remark_list *findings)
{
    const struct kind *kind = NULL;

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (span_is(span_from(table->hints.chart), kinds[i].name))
            kind = &kinds[i];
    }
    if (!kind || !table->row_count || (kind->place != place && kind->draw != draw_points))
        return;

    struct chart chart SCOPED(chart_close) = chart_open(report, table);

    chart.findings = findings;
    kind->draw(&chart);
    if (!chart.drawing.size || place != (chart.omits_most ? FIGURE_BESIDE : kind->place))
        return;
    buffer_append_string(out, "<figure>");
    if (place == FIGURE_LEADING)
        buffer_printf(out, "<h3>%s</h3>\n",
                      markup_name(table->title ? table->title : table->name).text);
    append_within(out, "<div class=\"drawing\">", &chart.drawing, "</div>\n");
    append_within(out, "<ul class=\"legend\">", &chart.legend, "</ul>\n");
    append_within(out, "<figcaption>", &chart.caption, "</figcaption>");
    buffer_append_string(out, "</figure>\n");
}
