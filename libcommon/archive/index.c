/* OUT/index.csv and OUT/index.html. */
#include "archive/pass.h"

#include "archive/bench.h"
#include "base/text.h"
#include "stream/table.h"

#include <math.h>

#define TITLE "Profiles in "

/* What is known of the runs of one label. */
struct job {
    const struct entry *last;
    double first_figures[METRIC_COUNT]; /* that are not 0 */
};

struct index {
    const struct history *history;
    struct stream_writer writer;
    struct map jobs; /* by label */
};

ROW(run_row, (TEXT, run), (TEXT, date), (TEXT, status), (TEXT, reason), (TEXT, regression),
    (TEXT, report), (TEXT, diff), (WHOLE, steps), (REAL, step_us, "us"), (REAL, device_us, "us"),
    (REAL, exposed_comm_us, "us"), (REAL, idle_us, "us"), (WHOLE, peak_bytes, "B"), (TEXT, job),
    (TEXT, baseline), (TEXT, change), (TEXT, memory));

/* One for each metric, in their order. */
#define FIGURE_COLUMNS (run_row_columns + 8)

static const struct table_spec run_table = {"runs", "Runs", TABLE_OF(run_row),
                                            .hints = {.link = "report,diff"}};

/* Each trend's figure takes the name, kind and unit of its column among the runs. */
ROW(trend_row, (TEXT, run), (TEXT, date), (TEXT, job), (REAL, figure), (TEXT, regressed),
    (REAL, change_pct, "%"));

#define TREND_FIGURE 3

static void find_jobs(struct index *index)
{
    for (size_t i = 0; i < index->history->entries.count; i++) {
        const struct entry *entry = index->history->entries.items[i];
        struct job *job = map_insert(&index->jobs, span_from(entry->label), sizeof *job, NULL);

        job->last = entry;
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
            if (!(job->first_figures[metric] > 0))
                job->first_figures[metric] = entry->figures[metric];
        }
    }
}

static const char *why_not_compared(const struct entry *entry)
{
    if (entry->is_blend)
        return "It blends runs that now have rows of their own, so it is not compared.";
    if (entry->is_unlike)
        return "Its ops are unlike those of the earlier runs beside it, so it is not compared.";
    return NULL;
}

static void write_run(struct table *table, const struct entry *entry)
{
    enum check check = entry_regression(entry) == CHECK_CREEP ? CHECK_CREEP : CHECK_BASE;
    const struct outcome *outcome = &entry->outcomes[check];
    struct path report = path_of("runs/%s/report.html", entry->key);
    struct path diff = path_of("runs/%s/%s.html", entry->key, check_names[check].pages);
    struct run_row row = {
        .run = entry->name,
        .date = entry->date,
        .status = entry->is_ok ? "ok" : "failed",
        .reason = entry->reason,
        .regression = outcome->regressed,
        .report = entry->is_ok ? report.text : NULL,
        .diff = outcome->subject && *outcome->regressed ? diff.text : NULL,
        .steps = entry->steps,
        .step_us = entry->figures[METRIC_STEP],
        .device_us = entry->figures[METRIC_DEVICE],
        .exposed_comm_us = entry->figures[METRIC_EXPOSED_COMM],
        .idle_us = entry->figures[METRIC_IDLE],
        .peak_bytes = entry->figures[METRIC_PEAK],
        .job = entry->label,
        .baseline = outcome->subject ? entry->against[check]->name : NULL,
        .change = outcome->subject ? outcome->change : why_not_compared(entry),
        .memory = entry->memory,
    };

    TABLE_ADD(table, row);
}

static void warn(const struct table *table, const struct entry *entry, const char *what,
                 const char *text)
{
    table_finding(table, &(struct finding){SEVERITY_WARNING,
                                           path_of("%s %s: %s", entry->name, what, text).text});
}

/* A job's earlier troubles are history, and stay in the table. */
static void write_findings(struct index *index, const struct table *table)
{
    size_t run_count = index->history->entries.count;
    size_t job_count = index->jobs.values.count;
    size_t worse = 0;
    size_t failed = 0;

    for (size_t i = 0; i < job_count; i++) {
        const struct entry *last = ((const struct job *)index->jobs.values.items[i])->last;
        enum check check = entry_regression(last);

        if (!last->is_ok)
            warn(table, last, "could not be read", last->reason);
        if (check != CHECK_COUNT)
            warn(table, last, "regressed", last->outcomes[check].change);
        if (*last->leak)
            warn(table, last, "leaks", last->leak);
    }
    for (size_t i = 0; i < run_count; i++) {
        worse += entry_regression(index->history->entries.items[i]) != CHECK_COUNT;
        failed += !index->history->entries.items[i]->is_ok;
    }

    struct path text =
        path_of("%zu run%s of %zu job%s: %zu regressed, and %zu could not be read.", run_count,
                plural(run_count), job_count, plural(job_count), worse, failed);

    table_finding(table, &(struct finding){SEVERITY_INFO, text.text, .is_summary = true});
}

static struct trend_row point_of(struct index *index, const struct entry *entry, enum metric metric)
{
    const struct job *job = map_find(&index->jobs, span_from(entry->label));
    enum check check = entry_regression(entry);

    return (struct trend_row){
        .run = entry->name,
        .date = entry->date,
        .job = entry->label,
        .figure = entry->figures[metric],
        .regressed = check == CHECK_COUNT ? NULL : entry->outcomes[check].change,
        .change_pct = round(1e5 * (entry->figures[metric] / job->first_figures[metric] - 1)) / 1e3,
    };
}

/* On one axis of time, a large job would flatten all the others. */
static void write_trend(struct index *index, const char *name, const char *title,
                        enum metric metric)
{
    struct column columns[COUNT_OF(trend_row_columns)];
    bool is_relative = index->jobs.values.count > 1;
    struct path whole_title =
        path_of("%s%s", title, is_relative ? ", against the first run of each job" : "");
    const struct table_spec spec = {
        name,
        whole_title.text,
        columns,
        COUNT_OF(columns),
        sizeof(struct trend_row),
        .hints = {.chart = "line",
                  .x = "date",
                  .y = is_relative ? "change_pct" : FIGURE_COLUMNS[metric].name,
                  .group = "job",
                  .mark = "regressed"}};
    VECTOR(struct trend_row) points SCOPED(vector_free) = {0};

    memcpy(columns, trend_row_columns, sizeof columns);
    columns[TREND_FIGURE] = FIGURE_COLUMNS[metric];
    columns[TREND_FIGURE].offset = offsetof(struct trend_row, figure);
    for (size_t i = 0; i < index->history->entries.count; i++) {
        if (!isnan(index->history->entries.items[i]->figures[metric]))
            VECTOR_PUSH(&points, point_of(index, index->history->entries.items[i], metric));
    }
    if (points.count)
        TABLE_WRITE(&index->writer, &spec, &points);
}

static bool make_stream(const struct site *site, const struct history *history,
                        struct buffer *stream, struct error *error)
{
    struct spool spool SCOPED(spool_free) = {0};
    struct index index = {history, site_writer(&spool)};
    VECTOR(const struct entry *) latest SCOPED(vector_free) = {0};

    find_jobs(&index);
    stream_write_header(&index.writer, NULL, run_table.name);

    struct table table = table_open(&index.writer, &run_table);

    for (size_t i = 0; i < history->entries.count; i++)
        write_run(&table, history->entries.items[i]);
    for (size_t i = 0; i < index.jobs.values.count; i++)
        VECTOR_PUSH(&latest, ((const struct job *)index.jobs.values.items[i])->last);
    if (!index_write_opening(site, &table, latest.items, latest.count, error))
        return false;
    write_findings(&index, &table);
    table_close(&table);
    write_trend(&index, "step_trend", "Step time", METRIC_STEP);
    write_trend(&index, "device_trend", "Device time for each step", METRIC_DEVICE);
    write_trend(&index, "memory_trend", "Peak memory", METRIC_PEAK);
    stream_write_end(&index.writer, &(struct stream_counts){0}, false);
    stream_flush(&index.writer);
    return spool_read(&spool, 0, spool.size, stream, error);
}

/* The files. */

static struct path index_path(const struct site *site, const char *suffix)
{
    return path_of("%s/index.%s", site->out.text, suffix);
}

static bool publish(const struct site *site, struct span stream, struct error *error)
{
    struct path title = path_of(TITLE "%s", path_base(span_from(site->archive.text)).data);
    struct bench bench SCOPED(bench_close) = {0};

    return bench_open(&bench, site, error) &&
           file_write(bench_path(&bench, "index").text, stream, error) &&
           bench_render(&bench, "index", title.text, error) &&
           file_move(bench_path(&bench, "csv").text, index_path(site, "csv").text, error) &&
           file_move(bench_path(&bench, "html").text, index_path(site, "html").text, error) &&
           file_move(bench_path(&bench, "index").text, site_state(site, "index").text, error);
}

bool index_write(const struct site *site, const struct history *history, struct error *error)
{
    struct buffer stream = {0};
    struct arena arena = {0};
    struct span earlier;

    if (!make_stream(site, history, &stream, error) ||
        !file_read(site_state(site, "index").text, SIZE_MAX, &arena, &earlier, error))
        return false;
    if (span_equal(earlier, buffer_span(&stream)) && file_exists(index_path(site, "csv").text) &&
        file_exists(index_path(site, "html").text))
        return true;
    return publish(site, buffer_span(&stream), error);
}

static bool check_ours(const char *path, const char *sign, struct error *error)
{
    struct arena arena = {0};
    struct span head;

    if (!file_read(path, 4 * KIB, &arena, &head, error))
        return false;
    return !head.data || strstr(head.data, sign) ||
           FAIL(error,
                "%s: it is not " ARCHIVE_PROGRAM
                "'s, and would be lost; move it, or name another directory",
                path);
}

bool index_check_ours(const struct site *site, struct error *error)
{
    return check_ours(index_path(site, "csv").text, "run,date,status,reason,regression,", error) &&
           check_ours(index_path(site, "html").text, "<title>" TITLE, error);
}
