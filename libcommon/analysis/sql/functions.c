/* The functions that we add to SQL. */
#include "analysis/sql/connection.h"
#include "base/fatal.h"
#include "base/map.h"
#include "base/pattern.h"
#include "base/statistics.h"
#include "trace/intervals.h"

/* Of a union, in the units in which it is added up. */
#define LONGEST_SPAN 4e18

static void *state_of(sqlite3_context *context, size_t size)
{
    void *state = sqlite3_aggregate_context(context, (int)size);

    if (!state)
        die_of_memory();
    return state;
}

/* NAN for NULL; and for any other thing that is no number, which fails the query. */
static double number_of(sqlite3_context *context, sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    struct error error;

    if ((type == SQLITE_INTEGER || type == SQLITE_FLOAT) && isfinite(sqlite3_value_double(value)))
        return sqlite3_value_double(value);
    if (type != SQLITE_NULL) {
        error_set(&error, ERROR_USAGE, "%s() takes numbers, not '%.60s'",
                  (const char *)sqlite3_user_data(context), sqlite3_value_text(value));
        sqlite3_result_error(context, error.message, -1);
    }
    return NAN;
}

/* Percentiles. */

struct sample {
    struct figures figures;
    double percent;
    bool is_sorted; /* and kept so, once a window has asked for a value */
};

static void sample_add(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct sample *sample = state_of(context, sizeof *sample);
    double figure = number_of(context, arguments[0]);
    double percent = count > 1 ? number_of(context, arguments[1]) : 50;

    if (!(percent >= 0 && percent <= 100) ||
        (sample->figures.list.count && percent != sample->percent))
        sqlite3_result_error(context, "percentile() takes one percentage, from 0 to 100", -1);
    else
        sample->percent = percent;
    if (!isnan(figure) && sample->is_sorted)
        figures_insert(&sample->figures, figure);
    else if (!isnan(figure))
        VECTOR_PUSH(&sample->figures.list, figure);
}

static struct sample *sorted_sample(sqlite3_context *context)
{
    struct sample *sample = state_of(context, sizeof *sample);

    if (!sample->is_sorted)
        figures_sort(&sample->figures);
    sample->is_sorted = true;
    return sample;
}

static void sample_remove(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct sample *sample = sorted_sample(context);
    double figure = number_of(context, arguments[0]);

    (void)count;
    figures_remove(&sample->figures, figure);
}

static void sample_value(sqlite3_context *context)
{
    struct sample *sample = sorted_sample(context);

    sqlite3_result_double(context, figures_quantile(&sample->figures, sample->percent / 100, true));
}

static void sample_end(sqlite3_context *context)
{
    sample_value(context);
    vector_free(&sorted_sample(context)->figures.list);
}

/* The length of a union. */

struct stretch {
    double start;
    double duration;
};

struct stretches {
    VECTOR(struct stretch) list;
};

ORDER(compare_stretches, struct stretch, RISING(start));

static void busy_add(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct stretches *stretches = state_of(context, sizeof *stretches);
    struct stretch stretch = {number_of(context, arguments[0]), number_of(context, arguments[1])};

    (void)count;
    if (stretch.duration < 0)
        sqlite3_result_error(context, "busy() takes a start and a duration, 0 or more", -1);
    else if (!isnan(stretch.start + stretch.duration))
        VECTOR_PUSH(&stretches->list, stretch);
}

/* In whole picoseconds where those fit, so that the sum does not drift. */
static double length_of(const struct stretch *list, size_t count)
{
    struct cover cover = {0};
    double span = 0;

    for (size_t i = 0; i < count; i++)
        span = MAX(span, list[i].start - list->start + list[i].duration);
    if (!count || !isfinite(span))
        return NAN;

    double scale = MIN(PS_PER_US, LONGEST_SPAN / MAX(span, 1));

    for (size_t i = 0; i < count; i++) {
        int64_t start = llround((list[i].start - list->start) * scale);

        cover_add(&cover, start, start + llround(list[i].duration * scale));
    }
    return (double)cover.length / scale;
}

static void busy_end(sqlite3_context *context)
{
    struct stretches *stretches = state_of(context, sizeof *stretches);

    VECTOR_SORT(&stretches->list, compare_stretches);
    sqlite3_result_double(context, length_of(stretches->list.items, stretches->list.count));
    vector_free(&stretches->list);
}

/* Regular expressions. */

/* A profile has few names, and has each many times. */
struct matcher {
    struct pattern pattern;
    struct map answers;
    size_t kept_bytes;
};

#define MOST_ANSWER_BYTES (4 * MIB)
#define ANSWER_BYTES 64

static void free_matcher(void *context)
{
    struct matcher *matcher = context;

    if (matcher->pattern.is_set)
        regfree(&matcher->pattern.compiled);
    map_free(&matcher->answers);
    free(matcher);
}

static bool matches(struct matcher *matcher, const char *text)
{
    struct span key = span_from(text);
    bool *known = map_find(&matcher->answers, key);
    bool answer = known ? *known : pattern_fits(&matcher->pattern, text);

    if (!known && matcher->kept_bytes < MOST_ANSWER_BYTES) {
        *(bool *)map_insert(&matcher->answers, key, sizeof answer, NULL) = answer;
        matcher->kept_bytes += key.size + ANSWER_BYTES;
    }
    return answer;
}

static void regexp(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct matcher *kept = sqlite3_get_auxdata(context, 0);
    struct error error;

    (void)count;
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL ||
        sqlite3_value_type(arguments[1]) == SQLITE_NULL)
        return;

    const char *pattern = (const char *)sqlite3_value_text(arguments[0]);
    const char *text = (const char *)sqlite3_value_text(arguments[1]);
    struct matcher *matcher = kept ? kept : xcalloc(1, sizeof *matcher);

    if (!pattern || !text)
        die_of_memory();
    if (kept || pattern_compile(&matcher->pattern, "regexp", pattern, &error))
        sqlite3_result_int(context, matches(matcher, text));
    else
        sqlite3_result_error(context, error.message, -1);
    if (!kept)
        sqlite3_set_auxdata(context, 0, matcher, free_matcher);
}

static bool add_percentile(sqlite3 *database, char *name, int argument_count)
{
    return sqlite3_create_window_function(database, name, argument_count, SQLITE_UTF8, name,
                                          sample_add, sample_end, sample_value, sample_remove,
                                          NULL) == SQLITE_OK;
}

bool functions_register(sqlite3 *database, struct error *error)
{
    return (add_percentile(database, "median", 1) && add_percentile(database, "percentile", 2) &&
            sqlite3_create_function(database, "busy", 2, SQLITE_UTF8, "busy", NULL, busy_add,
                                    busy_end) == SQLITE_OK &&
            sqlite3_create_function(database, "regexp", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                    regexp, NULL, NULL) == SQLITE_OK) ||
           connection_fail(database, error);
}
