/*
 * Which run each is compared with. A job's directory may hold several models, so that is the latest
 * earlier run which has much the same ops; or the baseline of such runs.
 */
#include "archive/pass.h"

#include "analysis/diff/intake.h"
#include "analysis/diff/match.h"
#include "archive/bench.h"
#include "archive/naming.h"
#include "base/text.h"

#define ALIKE 0.75
#define ALIKE_IN_SERIES 0.25 /* a new compiler renames many ops */
#define MOST_CANDIDATES 50

static bool is_of_series(const struct entry *a, const struct entry *b)
{
    return strcmp(a->series, b->series) == 0;
}

/* A folder that gathers runs is a series, unless its name gives one. */
static void name_series(struct history *history)
{
    struct map counts SCOPED(map_free) = {0};

    for (size_t i = 0; i < history->entries.count; i++) {
        size_t *count =
            map_insert(&counts, span_from(history->entries.items[i]->folder), sizeof *count, NULL);

        ++*count;
    }
    for (size_t i = 0; i < history->entries.count; i++) {
        struct entry *entry = history->entries.items[i];
        struct span folder = span_from(entry->folder);
        struct date date;
        struct span before;

        if (*(size_t *)map_find(&counts, folder) == 1)
            continue;
        entry->is_blend = entry->is_ok && !*entry->options;
        if (!name_to_date(path_base(folder), &date, &before))
            entry->series = path_base(folder).data;
    }
}

static bool is_comparable(const struct entry *entry)
{
    return entry->is_ok && !entry->is_blend;
}

/* The previous run. */

/* How far two runs are of one program. Results are kept on the disk, since each pass needs them. */
struct likeness {
    const struct site *site;
    struct map known;   /* by the two runs' keys and signatures */
    struct buffer used; /* the lines of those that have been asked for */
    bool has_grown;
};

static bool likeness_load(struct likeness *likeness, struct error *error)
{
    struct arena arena SCOPED(arena_free) = {0};
    struct span rest;

    if (!file_read(site_state(likeness->site, "likeness").text, SIZE_MAX, &arena, &rest, error))
        return false;
    while (rest.size) {
        struct span line = span_split(&rest, '\n');
        struct span pair = span_split(&line, '\t');
        double share;

        if (line.data && text_to_real(line, &share))
            *(double *)map_insert(&likeness->known, pair, sizeof share, NULL) = share;
    }
    return true;
}

static double shared_time(const struct matches *matches, size_t run)
{
    double shared = 0;
    double total = 0;

    for (size_t i = 0; i < matches->list.count; i++) {
        const struct run_op *const *ops = matches->list.items[i].ops;
        double time_us = ops[run] && ops[run]->per_step_us > 0 ? ops[run]->per_step_us : 0;

        total += time_us;
        shared += ops[!run] ? time_us : 0;
    }
    return total > 0 ? shared / total : 0;
}

static bool measure(const struct site *site, const struct entry *a, const struct entry *b,
                    double *share, struct error *error)
{
    struct run runs[] = {run_named(a->name), run_named(b->name)};
    struct matches matches = {0};
    bool ok = intake_file(&runs[0], site_run(site, a->key, "summary.mp").text, error) &&
              intake_file(&runs[1], site_run(site, b->key, "summary.mp").text, error);

    if (ok) {
        runs_agree_on_rows(runs, COUNT_OF(runs), false);
        matches_find(&matches, runs, COUNT_OF(runs));
        *share = matches.list.count ? MAX(shared_time(&matches, 0), shared_time(&matches, 1)) : 1;
    }
    matches_free(&matches);
    run_free(&runs[0]);
    run_free(&runs[1]);
    return ok;
}

/* The share of time in ops that both have, of the run in which that is larger: 0 to 1. */
static bool likeness_of(struct likeness *likeness, const struct entry *a, const struct entry *b,
                        double *share, struct error *error)
{
    struct path pair = path_of("%s-%s-%s-%s", a->key, a->signature, b->key, b->signature);
    const double *known = map_find(&likeness->known, span_from(pair.text));

    /* If a summary is damaged, the comparison will say so. */
    *share = known ? *known : 1;
    if (!known && !measure(likeness->site, a, b, share, error))
        return error->kind == ERROR_FAILED;
    likeness->has_grown |= !known;
    buffer_printf(&likeness->used, "%s\t%.17g\n", pair.text, *share);
    return true;
}

static bool is_behind(const struct entry *run, const struct entry *const *later, size_t count)
{
    while (count && later[count - 1]->kind != run->kind)
        count--;
    return count;
}

/* Of the `count` runs of its job before it. Another series will do only for a series' first run. */
static bool find_previous(struct likeness *likeness, struct entry *const *runs, size_t count,
                          bool opens_series, struct error *error)
{
    struct entry *entry = runs[count];
    const struct entry *tried[MOST_CANDIDATES];
    size_t tried_count = 0;
    double best_share = 0;

    entry->kind = entry;
    while (count-- && tried_count < MOST_CANDIDATES && best_share < ALIKE) {
        struct entry *run = runs[count];
        double share;

        if (!is_comparable(run) || !(opens_series || is_of_series(run, entry)) ||
            is_behind(run, tried, tried_count))
            continue;
        if (!likeness_of(likeness, entry, run, &share, error))
            return false;
        tried[tried_count++] = run;
        if (share < (opens_series ? ALIKE : ALIKE_IN_SERIES) || share <= best_share)
            continue;
        best_share = share;
        entry->against[CHECK_BASE] = run;
        if (share >= ALIKE) {
            entry->kind = run->kind;
            run->is_continued |= !opens_series;
        }
    }
    entry->is_unlike = tried_count;
    return true;
}

/* A new compiler ends the old kind of run. If that goes on, the new kind is another job. */
static void settle_previous(struct entry *entry)
{
    const struct entry *previous = entry->against[CHECK_BASE];

    if (previous && previous->kind != entry->kind && previous->is_continued)
        previous = entry->against[CHECK_BASE] = NULL;
    entry->first = previous ? previous->first : entry;
    entry->is_unlike &= !previous;
}

static bool link_job(struct likeness *likeness, struct entry *const *runs, size_t count,
                     struct error *error)
{
    struct map series SCOPED(map_free) = {0};

    for (size_t i = 0; i < count; i++) {
        bool opens_series;

        if (!is_comparable(runs[i]))
            continue;
        map_insert(&series, span_from(runs[i]->series), 0, &opens_series);
        if (!find_previous(likeness, runs, i, opens_series, error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (is_comparable(runs[i]))
            settle_previous(runs[i]);
    }
    return true;
}

/* Labels. */

static void label_first(struct history *history, struct entry *first, bool is_alone,
                        struct map *taken)
{
    struct path label = is_alone || !*first->series ? path_of("%s", first->job)
                                                    : path_of("%s/%s", first->job, first->series);
    struct span text = span_without_prefix(span_from(label.text), "./");
    bool is_fresh;

    map_insert(taken, text, 0, &is_fresh);
    first->label = is_fresh ? arena_copy(&history->arena, text)
                            : arena_printf(&history->arena, "%s from %s", text.data, first->name);
}

/* Nothing shows what a failure is like, so it goes with the latest run of its series. */
static void label_job(struct history *history, struct entry *const *runs, size_t count)
{
    struct map taken SCOPED(map_free) = {0};
    struct map latest SCOPED(map_free) = {0};
    size_t first_count = 0;

    for (size_t i = 0; i < count; i++)
        first_count += runs[i]->first == runs[i];
    for (size_t i = 0; i < count; i++) {
        struct entry *run = runs[i];
        const char **label = map_insert(&latest, span_from(run->series), sizeof *label, NULL);

        if (run->first == run)
            label_first(history, run, first_count == 1, &taken);
        *label = run->label = run->first ? run->first->label : *label ? *label : run->job;
    }
}

/* Baselines. */

/* Failing a run of that name, the newest in the folder of that name. */
static const struct entry *find_named(const struct history *history, const char *name)
{
    const struct entry *newest = NULL;

    for (size_t i = 0; i < history->entries.count; i++) {
        const struct entry *entry = history->entries.items[i];

        if (is_comparable(entry) && strcmp(entry->name, name) == 0)
            return entry;
        if (is_comparable(entry) && strcmp(entry->folder, name) == 0)
            newest = entry;
    }
    return newest;
}

static bool apply_baseline(struct history *history, const char *name, struct error *error)
{
    const struct entry *baseline = find_named(history, name);
    bool is_used = false;

    if (!baseline)
        return FAIL_USAGE(error, "--baseline: no run that could be read is called %s", name);
    for (size_t i = 0; i < history->entries.count; i++) {
        struct entry *entry = history->entries.items[i];
        const struct entry *earlier =
            entry->against[CHECK_BASE] ? entry->against[CHECK_BASE] : entry;

        if (entry->first != baseline->first ||
            (entry->has_baseline && !is_of_series(entry, baseline)))
            continue;
        if (entry->has_baseline && earlier != baseline && is_of_series(earlier, baseline))
            return FAIL_USAGE(error, "--baseline: %s and %s are runs of one job; name one of them",
                              earlier->name, name);
        entry->against[CHECK_BASE] = entry == baseline ? NULL : baseline;
        entry->has_baseline = true;
        is_used |= entry != baseline;
    }
    if (!is_used)
        message_print(ARCHIVE_PROGRAM,
                      "warning: --baseline: nothing is compared with %s, since its job, %s, has no "
                      "other run like it",
                      name, baseline->job);
    return true;
}

bool lineage_trace(const struct site *site, struct history *history, struct error *error)
{
    struct entry *const *entries = history->entries.items;
    struct likeness likeness = {site};

    if (!likeness_load(&likeness, error))
        return false;
    name_series(history);
    for (size_t start = 0, end = 1; end <= history->entries.count; end++) {
        if (end < history->entries.count && strcmp(entries[start]->job, entries[end]->job) == 0)
            continue;
        if (!link_job(&likeness, entries + start, end - start, error))
            return false;
        label_job(history, entries + start, end - start);
        start = end;
    }

    bool ok =
        !likeness.has_grown || state_write(site, "likeness", buffer_span(&likeness.used), error);

    for (size_t i = 0; ok && i < site->baselines.list.count; i++)
        ok = apply_baseline(history, site->baselines.list.items[i], error);
    return ok;
}
