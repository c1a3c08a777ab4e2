/* Table functions: the time and the memory of each annotated span. */
#include "analysis/score/tables.h"

#define LARGE_CALL_FACTOR 0.5
#define SLOW_CALL_FACTOR 0.7

static const struct column columns[] = {
    SERIES_COLUMNS("series"),
    {"function", COLUMN_TEXT},
    {"calls", COLUMN_INTEGER},
    {"time_per_call_us", COLUMN_REAL, "us"},
    {"memory_per_call_bytes", COLUMN_REAL, "bytes"},
    {"max_memory_bytes", COLUMN_INTEGER, "bytes"},
    {"correlation", COLUMN_REAL},
    {"score", COLUMN_REAL},
    FILE_COLUMN,
};

const struct table_spec functions_spec = {"functions", "Time and memory of each annotated span",
                                          TABLE_COLUMNS(columns)};

struct function {
    const char *name;
    struct course seconds;
    struct course added; /* bytes */
    struct pairs calls;  /* of both */
};

/* Before an allocator's first event, it held what that event began with. */
static double bytes_before(struct level level, int64_t time)
{
    const struct series *series = level.series;
    const struct allocation *first = series->allocations.items;

    if (series->is_log)
        return level_at(level, time);
    if (time > first->after.time)
        return level_at(level, time - 1);
    return first->after.allocated + (first->is_free ? first->bytes : -first->bytes);
}

/* A log says nothing of a span that it does not cover. */
static double added_bytes(struct level level, const struct phase *call)
{
    const struct series *series = level.series;

    if (!series || !series->is_timed)
        return NAN;
    if (!series->is_log)
        return bytes_before(level, call->end + 1) - bytes_before(level, call->start);

    bool is_own = series->phase_owner == owner_of_process(series->process);

    if (!is_own && call->end > series->readings.list.items[series->readings.list.count - 1].time)
        return NAN;
    return level_at(level, call->end) - bytes_before(level, call->start);
}

static bool gather(struct phases *phases, const struct subject *subject, struct map *functions)
{
    for (size_t i = phases_first(phases, subject->phase_owner);
         i < phases->list.count && phases->list.items[i].owner == subject->phase_owner; i++) {
        const struct phase *call = &phases->list.items[i];

        if (call->start == PHASE_NO_START || call->end == PHASE_NO_END)
            continue;

        const char *name = phases_family(phases, call->name);
        struct function *function =
            name ? map_insert(functions, SPAN_OF(name), sizeof *function, NULL) : NULL;
        double seconds = (double)(call->end - call->start) / NS_PER_SECOND;
        double added = added_bytes(subject->level, call);

        if (!function || (!isnan(added) && !pairs_add(&function->calls, seconds, added)))
            return false;
        function->name = name;
        course_add(&function->seconds, seconds);
        course_add(&function->added, added);
    }
    return true;
}

static int compare_functions(const void *left, const void *right)
{
    const struct function *a = *(const struct function *const *)left;
    const struct function *b = *(const struct function *const *)right;

    return a->seconds.sum != b->seconds.sum ? COMPARE(b->seconds.sum, a->seconds.sum)
                                            : strcmp(a->name, b->name);
}

static void keep_worst(struct worst_function *worst, struct worst_function other)
{
    if (!worst->subject || other.figure > worst->figure)
        *worst = other;
}

static bool write_function(struct scoring *scoring, struct table *table, struct subject *subject,
                           const struct function *function, struct error *error)
{
    const struct score_settings *settings = scoring->settings;
    double seconds = course_mean(&function->seconds);
    double mib = course_mean(&function->added) / MIB;
    uint64_t calls = function->seconds.count;
    double score = (mib > settings->call_mib[0] ? LARGE_CALL_FACTOR : 1) *
                   (seconds > settings->slow_call_s ? SLOW_CALL_FACTOR : 1);

    course_add(&subject->function_scores, score);
    if (mib >= settings->call_mib[1])
        keep_worst(&scoring->largest, (struct worst_function){subject, function->name, mib});
    if (calls > settings->many_calls && seconds > settings->frequent_call_s)
        keep_worst(&scoring->busiest,
                   (struct worst_function){subject, function->name, (double)calls});
    table_subject(table, subject);
    table_text(table, function->name);
    table_count(table, calls);
    table_real(table, seconds * 1e6);
    table_real(table, course_mean(&function->added));
    table_whole(table, course_max(&function->added));
    table_real(table, pairs_correlation(&function->calls));
    table_real(table, score);
    return table_end_subject(table, subject, error);
}

static bool write_subject(struct scoring *scoring, struct table *table, struct subject *subject,
                          struct error *error)
{
    struct map functions = {0};
    bool ok = gather(&scoring->memory.phases, subject, &functions) || FAIL_MEMORY(error);

    if (ok)
        VECTOR_SORT(&functions.values, compare_functions);
    for (size_t i = 0; i < functions.values.count; i++) {
        struct function *function = functions.values.items[i];

        ok = ok && write_function(scoring, table, subject, function, error);
        pairs_free(&function->calls);
    }
    map_free(&functions);
    return ok;
}

bool functions_write(struct scoring *scoring, struct error *error)
{
    struct table table = table_open(scoring->writer, &functions_spec);

    for (size_t i = 0; i < scoring->subjects.count; i++) {
        if (!write_subject(scoring, &table, &scoring->subjects.items[i], error))
            return false;
    }
    if (!table.row_count)
        stream_note(scoring->writer, NOTE_DETAIL, functions_spec.name,
                    "the input has no annotated spans; " HOW_TO_MARK_SPANS);
    return table_close(&table, error);
}
