/* Tables kernels, short_kernels, categories and uncategorized: device work, grouped four ways. */
#include "analysis/summary/tables.h"
#include "base/text.h"
#include "model/short_name.h"

#include <ctype.h>
#include <gsl/gsl_statistics_double.h>

/* clang-format off */
#define SHARE_COLUMNS                                                                              \
    {"count", COLUMN_INTEGER}, {"total_us", COLUMN_REAL, "us"}, {"mean_us", COLUMN_REAL, "us"},    \
    {"time_pct", COLUMN_REAL, "%"}, {"count_pct", COLUMN_REAL, "%"}
/* clang-format on */

static const struct column kernel_columns[] = {
    {"kernel", COLUMN_TEXT},
    {"category", COLUMN_TEXT},
    SHARE_COLUMNS,
    {"median_us", COLUMN_REAL, "us"},
    {"p99_us", COLUMN_REAL, "us"},
    {"min_us", COLUMN_REAL, "us"},
    {"max_us", COLUMN_REAL, "us"},
    {"stddev_us", COLUMN_REAL, "us"},
    {"short_name", COLUMN_TEXT},
};

static const struct column short_columns[] = {
    {"kernel", COLUMN_TEXT}, {"category", COLUMN_TEXT}, SHARE_COLUMNS, {"short_name", COLUMN_TEXT}};
static const struct column category_columns[] = {{"category", COLUMN_TEXT}, SHARE_COLUMNS};
static const struct column uncategorized_columns[] = {{"name", COLUMN_TEXT}, SHARE_COLUMNS};

const struct table_spec kernels_spec = {
    .name = "kernels",
    .title = "Device time by kernel",
    TABLE_COLUMNS(kernel_columns),
    .hints = {.brief = "short_name,total_us,time_pct,count,mean_us,category"}};

const struct table_spec short_kernels_spec = {
    .name = "short_kernels",
    .title = "Launches too short to pay for",
    TABLE_COLUMNS(short_columns),
    .hints = {.brief = "short_name,count,count_pct,total_us,mean_us"},
};

const struct table_spec categories_spec = {
    .name = "categories",
    .title = "Device time by category",
    TABLE_COLUMNS(category_columns),
    .hints = {.chart = "bar", .x = "category", .y = "total_us"},
};

const struct table_spec uncategorized_spec = {
    .name = "uncategorized",
    .title = "Kernels that no rule places",
    TABLE_COLUMNS(uncategorized_columns),
};

struct share {
    uint64_t count;
    picoseconds time_ps;
};

/* A row of any of the tables. Its key is its name, a NUL and its category. */
struct group {
    const char *name;
    const char *category;
    struct share share;
    struct share short_share;
    VECTOR(double) durations_us;
};

struct state {
    struct summary *summary;
    struct map kernels;
    struct share all;
    VECTOR(struct group *) by_op; /* in the current source */
};

static void add_share(struct share *share, struct share part)
{
    share->count += part.count;
    share->time_ps += part.time_ps;
}

static struct group *find_group(struct summary *summary, struct map *groups, struct span name,
                                const char *category)
{
    summary->text.size = 0;
    buffer_append_span(&summary->text, name);
    buffer_append_char(&summary->text, '\0');
    buffer_append_string(&summary->text, category);

    struct group *group = map_insert(groups, buffer_span(&summary->text), sizeof *group, NULL);

    if (group) {
        group->name = map_key(group).data;
        group->category = category;
    }
    return summary->text.failed ? NULL : group;
}

static bool add_lane(struct state *state, const struct recording *recording, size_t index)
{
    struct summary *summary = state->summary;
    const struct lane *lane = &recording->lanes.items[index];

    for (size_t i = 0; i < lane->moments.count; i++) {
        const struct moment *moment = &lane->moments.items[i];
        const struct activity *work = timeline_work(&summary->timeline, recording,
                                                    recording->source->tracks.items[index], moment);
        struct share one = {1, (picoseconds)moment->duration * recording->source->tick_ps};
        struct group **group = &state->by_op.items[moment->op];

        if (!work)
            continue;
        if (!*group)
            *group =
                find_group(summary, &state->kernels, span_from(work->op->name), work->category);
        if (!*group || !VECTOR_PUSH(&(*group)->durations_us, microseconds_from(one.time_ps)))
            return false;
        add_share(&state->all, one);
        add_share(&(*group)->share, one);
        if (work->use != USE_COPY && microseconds_from(one.time_ps) < summary->settings->short_us)
            add_share(&(*group)->short_share, one);
    }
    return true;
}

static bool add_all(struct state *state)
{
    const struct timeline *timeline = &state->summary->timeline;

    for (size_t i = 0; i < timeline->recordings.count && timeline->activities.count; i++) {
        state->by_op.count = 0;
        if (!VECTOR_EXTEND(&state->by_op, timeline->activities.count))
            return false;
        for (size_t j = 0; j < timeline->recordings.items[i].lanes.count; j++) {
            if (!add_lane(state, &timeline->recordings.items[i], j))
                return false;
        }
    }
    return true;
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(const struct group *const *)left;
    const struct group *b = *(const struct group *const *)right;
    int order = COMPARE(b->share.time_ps, a->share.time_ps);

    if (!order)
        order = strcmp(a->name, b->name);
    return order ? order : string_compare(a->category, b->category);
}

/* Between the two nearest, in proportion. Selecting leaves the larger figures after the lower. */
static double quantile(double *figures, size_t count, double fraction)
{
    double place = fraction * (double)(count - 1);
    size_t below = (size_t)place;
    double lower = gsl_stats_select(figures, 1, count, below);
    double upper =
        below + 1 < count ? gsl_stats_min(figures + below + 1, 1, count - below - 1) : lower;

    return lower + (place - (double)below) * (upper - lower);
}

static void write_spread(struct table *table, struct group *group)
{
    size_t count = group->durations_us.count;
    double *figures = group->durations_us.items;
    double mean = microseconds_from(group->share.time_ps) / (double)count;
    double least = INFINITY;
    double most = 0;
    double squares = 0;

    for (size_t i = 0; i < count; i++) {
        least = MIN(least, figures[i]);
        most = MAX(most, figures[i]);
        squares += (figures[i] - mean) * (figures[i] - mean);
    }
    table_real(table, quantile(figures, count, 0.5));
    table_real(table, quantile(figures, count, 0.99));
    table_real(table, least);
    table_real(table, most);
    table_real(table, count > 1 ? sqrt(squares / (double)(count - 1)) : NAN);
}

static bool write_groups(struct state *state, const struct table_spec *spec, struct map *groups,
                         struct error *error)
{
    struct table table = table_open(state->summary->writer, spec);
    struct buffer *text = &state->summary->text;

    VECTOR_SORT(&groups->values, compare_groups);
    for (size_t i = 0; i < groups->values.count; i++) {
        struct group *group = groups->values.items[i];
        struct share share = group->share;

        if (!share.count)
            continue;
        table_text(&table, group->name);
        if (group->category)
            table_text(&table, group->category);
        table_count(&table, share.count);
        table_real(&table, microseconds_from(share.time_ps));
        table_real(&table, microseconds_from(share.time_ps) / (double)share.count);
        table_real(&table, percent_of(share.time_ps, state->all.time_ps));
        table_real(&table, percent_of(share.count, state->all.count));
        if (spec == &kernels_spec)
            write_spread(&table, group);
        text->size = 0;
        short_name_append(text, group->name);
        if (group->category)
            table_text(&table, buffer_string(text));
        if (!table_end_row(&table, error))
            return false;
    }
    return table_close(&table, error);
}

/* "fusion.12.kd" and "fusion_7" are both "fusion". */
static struct span without_number(const char *name)
{
    struct span text = span_without_suffix(span_from(name), ".kd");

    for (size_t end = text.size; end > 1; end--) {
        char c = name[end - 1];

        if ((c == '.' || c == '_') && end < text.size)
            text.size = end - 1;
        else if (!isdigit((unsigned char)c))
            break;
    }
    return text;
}

static bool regroup(struct state *state, struct map *categories, struct map *uncategorized)
{
    for (size_t i = 0; i < state->kernels.values.count; i++) {
        const struct group *kernel = state->kernels.values.items[i];
        struct group *group =
            find_group(state->summary, categories, span_from(kernel->category), NULL);

        if (!group)
            return false;
        add_share(&group->share, kernel->share);
        if (strcmp(kernel->category, category_name(CATEGORY_UNCATEGORIZED)) != 0)
            continue;
        group = find_group(state->summary, uncategorized, without_number(kernel->name), NULL);
        if (!group)
            return false;
        add_share(&group->share, kernel->share);
    }
    return true;
}

bool summary_write_kernels(struct summary *summary, struct error *error)
{
    struct state state = {summary};
    struct map categories = {0};
    struct map uncategorized = {0};
    bool ok =
        ((add_all(&state) && regroup(&state, &categories, &uncategorized)) || FAIL_MEMORY(error)) &&
        write_groups(&state, &categories_spec, &categories, error) &&
        write_groups(&state, &uncategorized_spec, &uncategorized, error) &&
        write_groups(&state, &kernels_spec, &state.kernels, error);

    for (size_t i = 0; i < state.kernels.values.count; i++) {
        struct group *group = state.kernels.values.items[i];

        VECTOR_FREE(&group->durations_us);
        group->share = group->short_share;
    }
    ok = ok && write_groups(&state, &short_kernels_spec, &state.kernels, error);
    map_free(&state.kernels);
    map_free(&categories);
    map_free(&uncategorized);
    VECTOR_FREE(&state.by_op);
    return ok;
}
