/* What all charts share: the table's rows and hints, the names of groups, and words on hover. */
#pragma once

#include "render/html/axis.h"
#include "render/remarks.h"
#include "render/rows.h"

#define NO_COLUMN SIZE_MAX
#define COLOUR_COUNT 10
#define MOST_LISTED 8

/* The columns that a hint lists. */
struct column_list {
    size_t places[MOST_LISTED];
    size_t count;
};

/* Rows that agree in some columns are a group. Its struct begins with this. */
struct group {
    size_t index;      /* in the order of appearance */
    const char *label; /* escaped; set by groups_label() */
    double weight;     /* what groups_sort() goes by */
};

/* Set `columns`, `most` and `size`, of a group's struct; zero the rest. */
struct groups {
    struct column_list columns;
    size_t most;
    size_t size;
    struct map map;
    bool is_full; /* a row has found no room */
    struct buffer key;
    struct buffer packed; /* the latest row's cells in those columns */
    void *latest;         /* its group */
    struct buffer spare;  /* for the next row's */
};

/* Set up by chart_open(). A chart that has nothing to show leaves `drawing` empty. */
struct chart {
    const struct report_table *table;
    struct rows rows;
    size_t x;
    size_t y;
    size_t size;
    size_t mark;
    struct groups groups; /* by its hint, after chart_group() */
    struct column_list details;
    const struct remark_list *findings;

    struct buffer drawing;
    struct buffer legend;
    struct buffer caption; /* sentences on what is left out */
    bool omits_most;       /* of what `size` measures, and so does not lead */
};

struct chart chart_open(struct report *report, struct report_table *table);
void chart_close(struct chart *chart);

struct column_list chart_list(const struct chart *chart, const char *hint);

static inline const struct row_column *chart_column(const struct chart *chart, size_t place)
{
    return &chart->table->columns[place];
}

static inline struct markup chart_heading(const struct chart *chart, size_t place)
{
    return markup_name(chart_column(chart, place)->heading);
}

static inline const msgpack_object *chart_cell(const msgpack_object *cells, size_t place)
{
    return place == NO_COLUMN ? NULL : &cells[place];
}

/* Appends a <title> with the row's main cells, which is shown on hover. */
void chart_describe(const struct chart *chart, struct buffer *out, const msgpack_object *cells);

/* The class that tells a group from the earlier one of its colour. */
static inline const char *colour_variant(size_t index)
{
    return index < COLOUR_COUNT ? "" : " dashed";
}

/* `label` is escaped already. */
void chart_add_key(struct chart *chart, size_t colour, const char *label);

static inline void chart_group(struct chart *chart, size_t most, size_t size)
{
    chart->groups = (struct groups){chart_list(chart, chart->table->hints.group), most, size};
}

/* The row's group. NULL if it would be one too many. */
void *groups_find(struct groups *groups, const struct chart *chart, const msgpack_object *cells);

/* The heaviest first. */
void groups_sort(struct groups *groups);

/* Names the first groups by the first column, and by those others that tell them apart. */
void groups_label(struct groups *groups, size_t count);

/* Labels all its groups, and adds them to the legend. */
void chart_add_keys(struct chart *chart);

void groups_free(struct groups *groups);

/* Begins a plot with logarithmic axes, and draws the roofs of the chart's overlay. */
void roofline_begin(struct chart *chart, struct axis *x, struct axis *y);

/* One for each kind of chart. */
void draw_bars(struct chart *chart);
void draw_budget(struct chart *chart);
void draw_flame(struct chart *chart);
void draw_lines(struct chart *chart);
void draw_points(struct chart *chart);
void draw_stack(struct chart *chart);
void draw_timeline(struct chart *chart);

enum figure_place {
    FIGURE_LEADING, /* among the charts that follow the findings */
    FIGURE_BESIDE,  /* its table */
};

/* Appends a table's chart if it belongs in that place, and has anything to show. */
void figure_append(struct buffer *out, struct report *report, struct report_table *table,
                   enum figure_place place, const struct remark_list *findings);
