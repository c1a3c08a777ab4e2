/* Tables kernels, short_kernels, categories and uncategorized: device work, grouped four ways. */
#include "analysis/summary/parts.h"
#include "base/statistics.h"
#include "base/text.h"
#include "dialect/names.h"
#include "model/short_name.h"

#define SHARE_COLUMNS                                                                              \
    (COUNT, count), (REAL, total_us, "us"), (REAL, mean_us, "us"), (REAL, time_pct, "%"),          \
        (REAL, count_pct, "%")

#define SHARE_CELLS(share, all)                                                                    \
    .count = (share).count, .total_us = microseconds_from((share).time_ps),                        \
    .mean_us = mean_us(share), .time_pct = percent_of((share).time_ps, (all).time_ps),             \
    .count_pct = percent_of((share).count, (all).count)

ROW(kernel_row, (TEXT, kernel), (TEXT, category), SHARE_COLUMNS, (REAL, median_us, "us"),
    (REAL, p99_us, "us"), (REAL, min_us, "us"), (REAL, max_us, "us"), (REAL, stddev_us, "us"),
    (TEXT, short_name));
ROW(short_kernel_row, (TEXT, kernel), (TEXT, category), SHARE_COLUMNS, (TEXT, short_name));
ROW(category_row, (TEXT, category), SHARE_COLUMNS);
ROW(uncategorized_row, (TEXT, name), SHARE_COLUMNS);

const struct table_spec kernels_spec = {
    .name = "kernels",
    .title = "Device time by kernel",
    TABLE_OF(kernel_row),
    .hints = {.brief = "short_name,total_us,time_pct,count,mean_us,category"}};

const struct table_spec short_kernels_spec = {
    .name = "short_kernels",
    .title = "Launches too short to pay for",
    TABLE_OF(short_kernel_row),
    .hints = {.brief = "short_name,count,count_pct,total_us,mean_us"},
};

const struct table_spec categories_spec = {
    .name = "categories",
    .title = "Device time by category",
    TABLE_OF(category_row),
    .hints = {.chart = "bar", .x = "category", .y = "total_us"},
};

const struct table_spec uncategorized_spec = {
    .name = "uncategorized",
    .title = "Kernels that no rule places",
    TABLE_OF(uncategorized_row),
};

struct share {
    uint64_t count;
    picoseconds time_ps;
};

/* A row of any of the tables. Its key is its name, a NUL and its category. */
struct group {
    const char *name;
    const char *category;
    const char *short_name;
    struct share share;
    struct share short_share;
    struct figures durations_us;
};

struct groups {
    struct group *kernel;
    struct group *category; /* that of its op */
    struct group *family;   /* if no rule places it */
};

struct grouping {
    const struct filter *filter;
    struct map kernels;
    struct map categories;
    struct map uncategorized;
    struct share all;
    VECTOR(struct groups) by_op; /* in the current source */
};

static void add_share(struct share *share, struct share part)
{
    share->count += part.count;
    share->time_ps += part.time_ps;
}

static double mean_us(struct share share)
{
    return microseconds_from(share.time_ps) / (double)share.count;
}

static struct group *find_group(struct map *groups, struct span name, const char *category)
{
    struct buffer key SCOPED(buffer_free) = {0};

    buffer_append_span(&key, name);
    buffer_append_char(&key, '\0');
    buffer_append_string(&key, category);

    struct group *group = map_insert(groups, buffer_span(&key), sizeof *group, NULL);

    group->name = map_key(group).data;
    group->category = category;
    return group;
}

static void add_track(struct grouping *grouping, const struct recording *recording, size_t index)
{
    const struct summary_settings *settings = grouping->filter->settings;
    const struct slices *slices = &recording->tracks.items[index];

    for (size_t i = 0; i < slices->list.count; i++) {
        const struct slice *slice = &slices->list.items[i];
        const struct activity *work = timeline_work(&grouping->filter->models->timeline, recording,
                                                    recording->source->tracks.items[index], slice);
        struct share one = {1, (picoseconds)slice->duration * recording->source->tick_ps};
        struct groups *groups = &grouping->by_op.items[slice->op];

        if (!work)
            continue;
        if (!groups->kernel) {
            struct span name = span_from(work->op->name);

            groups->kernel = find_group(&grouping->kernels, name, work->own_category);
            groups->kernel->short_name =
                short_name_of(&grouping->filter->models->short_names, work->op->name);
            groups->category = find_group(&grouping->categories, span_from(work->category), NULL);
            if (strcmp(work->category, category_name(CATEGORY_UNCATEGORIZED)) == 0)
                groups->family =
                    find_group(&grouping->uncategorized, kernel_family(name.data), NULL);
        }
        add_share(&groups->category->share, one);
        if (groups->family)
            add_share(&groups->family->share, one);
        VECTOR_PUSH(&groups->kernel->durations_us.list, microseconds_from(one.time_ps));
        add_share(&grouping->all, one);
        add_share(&groups->kernel->share, one);
        if (work->use != USE_COPY && microseconds_from(one.time_ps) < settings->short_us)
            add_share(&groups->kernel->short_share, one);
    }
}

static void add_all(struct grouping *grouping)
{
    const struct timeline *timeline = &grouping->filter->models->timeline;

    for (size_t i = 0; timeline->activities.count && i < timeline->store.recordings.count; i++) {
        grouping->by_op.count = 0;
        VECTOR_EXTEND(&grouping->by_op, timeline->activities.count);
        for (size_t j = 0; j < timeline->store.recordings.items[i].tracks.count; j++)
            add_track(grouping, &timeline->store.recordings.items[i], j);
    }
}

ORDER_POINTERS(compare_groups, struct group, FALLING(share.time_ps), BY(strcmp, name),
               BY(string_compare, category));

static void write_kernel(struct table *table, const struct group *group, struct share all)
{
    struct figures durations = group->durations_us;
    size_t count = durations.list.count;
    const double *figures = durations.list.items;
    double mean = mean_us(group->share);
    double least = INFINITY;
    double most = 0;
    double squares = 0;

    for (size_t i = 0; i < count; i++) {
        least = MIN(least, figures[i]);
        most = MAX(most, figures[i]);
        squares += (figures[i] - mean) * (figures[i] - mean);
    }
    TABLE_ADD(table, (struct kernel_row){
                         .kernel = group->name,
                         .category = group->category,
                         SHARE_CELLS(group->share, all),
                         .median_us = figures_quantile(&durations, 0.5, false),
                         .p99_us = figures_quantile(&durations, 0.99, false),
                         .min_us = least,
                         .max_us = most,
                         .stddev_us = count > 1 ? sqrt(squares / (double)(count - 1)) : NAN,
                         .short_name = group->short_name,
                     });
}

static void write_short_kernel(struct table *table, const struct group *group, struct share all)
{
    TABLE_ADD(table, (struct short_kernel_row){
                         .kernel = group->name,
                         .category = group->category,
                         SHARE_CELLS(group->share, all),
                         .short_name = group->short_name,
                     });
}

static void write_category(struct table *table, const struct group *group, struct share all)
{
    TABLE_ADD(table, (struct category_row){group->name, SHARE_CELLS(group->share, all)});
}

static void write_uncategorized(struct table *table, const struct group *group, struct share all)
{
    TABLE_ADD(table, (struct uncategorized_row){group->name, SHARE_CELLS(group->share, all)});
}

static void write_groups(const struct grouping *grouping, const struct table_spec *spec,
                         struct map *groups,
                         void (*write_row)(struct table *, const struct group *, struct share all))
{
    struct table table = table_open(grouping->filter->writer, spec);

    VECTOR_SORT(&groups->values, compare_groups);
    for (size_t i = 0; i < groups->values.count; i++) {
        struct group *group = groups->values.items[i];

        if (group->share.count)
            write_row(&table, group, grouping->all);
    }
    table_close(&table);
}

void summary_write_kernels(const struct filter *filter)
{
    struct grouping grouping = {filter};

    add_all(&grouping);
    write_groups(&grouping, &categories_spec, &grouping.categories, write_category);
    write_groups(&grouping, &uncategorized_spec, &grouping.uncategorized, write_uncategorized);
    map_free(&grouping.categories);
    map_free(&grouping.uncategorized);
    write_groups(&grouping, &kernels_spec, &grouping.kernels, write_kernel);
    for (size_t i = 0; i < grouping.kernels.values.count; i++) {
        struct group *group = grouping.kernels.values.items[i];

        vector_free(&group->durations_us.list);
        group->share = group->short_share;
    }
    write_groups(&grouping, &short_kernels_spec, &grouping.kernels, write_short_kernel);
    map_free(&grouping.kernels);
}
