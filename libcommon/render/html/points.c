/* The charts `scatter` and `roofline`: a disc for each row, with its size for an area. */
#include "base/text.h"
#include "render/html/chart.h"

#include <math.h>

#define SCATTER_HEIGHT 320
#define MOST_POINTS ((size_t)1000)
#define MOST_GROUPS 32
#define LEAST_RADIUS 2.5
#define MOST_RADIUS 18
#define PLAIN_RADIUS 4

/* So many of the largest points have labels, in a box of about this size. */
#define MOST_LABELS 6
#define LABEL_BYTES 32
#define LETTER_WIDTH 6.5
#define LABEL_HEIGHT 14

/* A scatter's x is logarithmic if its largest is so many times its smallest. */
#define LOG_RATIO 50

struct point {
    double x;
    double y;
    double size;
    uint64_t row;
    size_t colour;
    const char *variant;
    struct buffer title;
    struct buffer name;
};

struct plot {
    struct chart *chart;
    bool is_roofline;
    VECTOR(struct point) points;
    double least_size; /* that can still be among the largest */
    uint64_t placed_count;
    double total_size;
    double unplaced_size;
};

ORDER(compare_points, struct point, FALLING(size), RISING(row));

static void keep_largest(struct plot *plot, size_t count)
{
    VECTOR_SORT(&plot->points, compare_points);
    while (plot->points.count > count) {
        struct point *last = &plot->points.items[--plot->points.count];

        plot->least_size = last->size;
        buffer_free(&last->title);
        buffer_free(&last->name);
    }
}

static void gather(struct plot *plot, const msgpack_object *cells)
{
    const struct chart *chart = plot->chart;
    double size = cell_number(chart_cell(cells, chart->size));
    struct point point = {cell_number(&cells[chart->x]), cell_number(&cells[chart->y]),
                          axis_can_take(size) ? fmax(size, 0) : 0, plot->placed_count};

    plot->total_size += point.size;
    if (!axis_can_take(point.x) || !axis_can_take(point.y) ||
        (plot->is_roofline && (point.x <= 0 || point.y <= 0))) {
        plot->unplaced_size += point.size;
        return;
    }
    plot->placed_count++;
    if (point.size <= plot->least_size)
        return;

    const struct group *group = groups_find(&plot->chart->groups, chart, cells);

    point.colour = group ? group->index % COLOUR_COUNT : COLOUR_COUNT;
    point.variant = colour_variant(group ? group->index : 0);
    chart_describe(chart, &point.title, cells);
    if (plot->is_roofline && chart->details.count)
        readable_cell(&point.name, chart_column(chart, chart->details.places[0]),
                      &cells[chart->details.places[0]], LABEL_BYTES);
    VECTOR_PUSH(&plot->points, point);
    if (plot->points.count == 2 * MOST_POINTS)
        keep_largest(plot, MOST_POINTS);
}

static double radius_of(const struct plot *plot, const struct point *point)
{
    double largest = plot->points.items[0].size;

    return largest > 0 ? fmax(MOST_RADIUS * sqrt(point->size / largest), LEAST_RADIUS)
                       : PLAIN_RADIUS;
}

struct box {
    double left;
    double right;
    double middle;
};

static bool is_clear(struct box box, const struct box *taken, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (box.left < taken[i].right && taken[i].left < box.right &&
            fabs(box.middle - taken[i].middle) < LABEL_HEIGHT)
            return false;
    }
    return true;
}

/* Below its point, where no roof is; or above, or not at all, if another is in the way. */
static void draw_labels(const struct plot *plot, const struct axis *x, const struct axis *y)
{
    struct box taken[MOST_LABELS];
    size_t count = 0;

    for (size_t i = 0; i < MIN(plot->points.count, MOST_LABELS) && plot->points.items[i].name.size;
         i++) {
        const struct point *point = &plot->points.items[i];
        double width = LETTER_WIDTH * (double)point->name.size;
        double left = fmin(fmax(axis_place(x, point->x) - width / 2, x->from), x->to - width);
        double reach = radius_of(plot, point) + LABEL_HEIGHT / 2.0;
        struct box box = {left, left + width, axis_place(y, point->y) + reach};

        if (!is_clear(box, taken, count) || box.middle > y->from - LABEL_HEIGHT / 2.0)
            box.middle -= 2 * reach;
        if (!is_clear(box, taken, count) || axis_is_below(y, point->y))
            continue;
        taken[count++] = box;
        buffer_printf(&plot->chart->drawing, "<text class=\"label\" x=\"%.1f\" y=\"%.1f\">",
                      left + width / 2, box.middle + 4);
        markup_text(&plot->chart->drawing, buffer_span(&point->name), NAME_BYTES);
        buffer_append_string(&plot->chart->drawing, "</text>\n");
    }
}

/* The largest first, so that none hides a smaller one. */
static void draw_discs(const struct plot *plot, const struct axis *x, const struct axis *y)
{
    struct buffer *out = &plot->chart->drawing;
    double largest = plot->points.items[0].size;
    size_t stray_count = 0;

    if (largest > 0)
        buffer_printf(&plot->chart->caption, "Area shows %s. ",
                      chart_heading(plot->chart, plot->chart->size).text);
    for (size_t i = 0; i < plot->points.count; i++) {
        const struct point *point = &plot->points.items[i];
        bool is_stray = axis_is_below(x, point->x) || axis_is_below(y, point->y);

        stray_count += is_stray;
        buffer_printf(out, "<circle class=\"%s c%zu%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\">",
                      is_stray ? "stray" : "disc", point->colour, point->variant,
                      axis_place(x, point->x), axis_place(y, point->y), radius_of(plot, point));
        buffer_append_span(out, buffer_span(&point->title));
        buffer_append_string(out, "</circle>\n");
    }
    if (stray_count)
        buffer_printf(&plot->chart->caption,
                      "Beyond the axes, and hollow at their edge: %zu point%s. ", stray_count,
                      plural(stray_count));
}

static void explain(const struct plot *plot)
{
    struct chart *chart = plot->chart;
    struct buffer *out = &chart->caption;
    uint64_t unplaced = chart->table->row_count - plot->placed_count;

    if (plot->points.count < plot->placed_count)
        buffer_printf(out, "The top %zu of %" PRIu64 " points are drawn. ", plot->points.count,
                      plot->placed_count);
    if (chart->groups.is_full)
        buffer_printf(out, "Groups after the first %d are grey. ", MOST_GROUPS);
    if (!unplaced)
        return;
    buffer_printf(out, "Not drawn, since a figure is %sunknown: %" PRIu64 " row%s",
                  plot->is_roofline ? "zero or " : "", unplaced, plural(unplaced));
    if (plot->total_size > 0)
        buffer_printf(out, ", with %s of the %s",
                      markup_amount(100 * plot->unplaced_size / plot->total_size, "%").text,
                      chart_heading(chart, chart->size).text);
    buffer_append_string(out, ". ");
}

static void begin_scatter(const struct plot *plot, struct axis *x, struct axis *y)
{
    x->scale = x->low > 0 && x->high >= LOG_RATIO * x->low ? SCALE_LOG : SCALE_LINEAR;
    if (x->scale == SCALE_LINEAR)
        axis_include(x, 0);
    axis_include(y, 0);
    plot_begin(&plot->chart->drawing, x, y, PLOT_RIGHT, SCATTER_HEIGHT);
}

static void draw(struct plot *plot)
{
    struct chart *chart = plot->chart;
    struct axis x = {chart_column(chart, chart->x)};
    struct axis y = {chart_column(chart, chart->y)};

    for (size_t i = 0; i < plot->points.count; i++) {
        axis_include(&x, plot->points.items[i].x);
        axis_include(&y, plot->points.items[i].y);
    }
    if (plot->is_roofline)
        roofline_begin(chart, &x, &y);
    else
        begin_scatter(plot, &x, &y);
    draw_discs(plot, &x, &y);
    draw_labels(plot, &x, &y);
    chart->omits_most = 2 * plot->unplaced_size > plot->total_size;
    buffer_append_string(&chart->drawing, "</svg>");
    explain(plot);
    chart_add_keys(chart);
}

void draw_points(struct chart *chart)
{
    struct plot plot = {chart, strcmp(chart->table->hints.chart, "roofline") == 0,
                        .least_size = -1};

    if (chart->x == NO_COLUMN || chart->y == NO_COLUMN)
        return;
    chart_group(chart, MOST_GROUPS, sizeof(struct group));
    for (const msgpack_object *cells; rows_next(&chart->rows, &cells);)
        gather(&plot, cells);
    keep_largest(&plot, MOST_POINTS);
    if (plot.points.count)
        draw(&plot);
    keep_largest(&plot, 0);
    vector_free(&plot.points);
}
