/* The chart `stack`: a layer for each group, the first at the bottom. Rows come in order of x. */
#include "render/html/chart.h"

#define HEIGHT 340
#define MOST_ROWS 20000

struct corner {
    float x;
    float y;
};

struct layer {
    struct group group;
    struct buffer top;
    VECTOR(struct corner) bottom;
};

struct pile {
    struct chart *chart;
    struct axis x;
    struct axis y;
    size_t count;
    size_t next_layer; /* a row of an earlier one begins a new column */
    double height;
};

/* Puts the row on the pile. NULL if it has no place. */
static struct layer *pile_up(struct pile *pile, const msgpack_object *cells, double *x,
                             double *below)
{
    struct chart *chart = pile->chart;
    double y = cell_number(&cells[chart->y]);

    *x = cell_number(&cells[chart->x]);

    struct layer *layer =
        axis_can_take(*x) && axis_can_take(y) && y >= 0 && pile->count++ < MOST_ROWS
            ? groups_find(&chart->groups, chart, cells)
            : NULL;

    if (!layer)
        return NULL;
    *below = layer->group.index < pile->next_layer ? 0 : pile->height;
    pile->height = *below + y;
    pile->next_layer = layer->group.index + 1;
    return axis_can_take(pile->height) ? layer : NULL;
}

static void draw_layer(struct buffer *out, struct layer *layer)
{
    buffer_printf(out, "<polygon class=\"layer c%zu\" points=\"%s", layer->group.index,
                  buffer_string(&layer->top));
    for (size_t i = layer->bottom.count; i--;)
        buffer_printf(out, "%.1f,%.1f ", layer->bottom.items[i].x, layer->bottom.items[i].y);
    buffer_printf(out, "\"><title>%s</title></polygon>\n", layer->group.label);
    buffer_free(&layer->top);
    vector_free(&layer->bottom);
}

void draw_stack(struct chart *chart)
{
    if (chart->x == NO_COLUMN || chart->y == NO_COLUMN)
        return;

    struct pile pile = {chart, {chart_column(chart, chart->x)}, {chart_column(chart, chart->y)}};
    double x;
    double below;

    chart_group(chart, COLOUR_COUNT, sizeof(struct layer));
    for (const msgpack_object *cells; rows_next(&chart->rows, &cells);) {
        if (pile_up(&pile, cells, &x, &below)) {
            axis_include(&pile.x, x);
            axis_include(&pile.y, pile.height);
        }
    }
    if (pile.x.low == pile.x.high)
        return;
    if (pile.count > MOST_ROWS || chart->groups.is_full)
        buffer_printf(&chart->caption, "The first %d layers of the first %d rows are drawn. ",
                      COLOUR_COUNT, MOST_ROWS);
    axis_include(&pile.y, 0);
    plot_begin(&chart->drawing, &pile.x, &pile.y, PLOT_RIGHT, HEIGHT);
    pile = (struct pile){chart, pile.x, pile.y};
    for (const msgpack_object *cells; rows_next(&chart->rows, &cells);) {
        struct layer *layer = pile_up(&pile, cells, &x, &below);

        if (!layer)
            continue;
        buffer_printf(&layer->top, "%.1f,%.1f ", axis_place(&pile.x, x),
                      axis_place(&pile.y, pile.height));
        VECTOR_PUSH(&layer->bottom, (struct corner){(float)axis_place(&pile.x, x),
                                                    (float)axis_place(&pile.y, below)});
    }
    chart_add_keys(chart);
    for (size_t i = 0; i < chart->groups.map.values.count; i++)
        draw_layer(&chart->drawing, chart->groups.map.values.items[i]);
    buffer_append_string(&chart->drawing, "</svg>");
}
