/* Tables idle and idle_gaps. */
#include "analysis/summary/parts.h"
#include "model/short_name.h"

enum cause {
    CAUSE_HOST,
    CAUSE_KERNEL,
    CAUSE_OTHER,
    CAUSE_COUNT,
};

static const char *const cause_names[CAUSE_COUNT] = {"host", "kernel", "other"};

ROW(idle_row, DEVICE_COLUMNS, (TEXT, cause), (COUNT, gaps), (REAL, idle_us, "us"),
    (REAL, idle_pct, "%"), (REAL, longest_us, "us"), (TEXT, host_activity));

ROW(gap_row, DEVICE_COLUMNS, (REAL, start_us, "us"), (REAL, idle_us, "us"), (TEXT, cause),
    (TEXT, host_activity), (TEXT, next_kernel));

const struct table_spec idle_spec = {
    .name = "idle",
    .title = "Idle time by cause",
    TABLE_OF(idle_row),
    .hints = {.chart = "bar", .x = "device,rank,host", .y = "idle_us", .group = "cause"},
};

const struct table_spec idle_gaps_spec = {
    .name = "idle_gaps", .title = "The longest idle gaps", TABLE_OF(gap_row)};

struct gap {
    const struct device_view *view; /* NULL for none */
    int64_t start;                  /* ticks */
    int64_t end;
    double idle_us;
    enum cause cause;
    const struct slice *next;
};

struct idleness {
    const struct summary_settings *settings;
    VECTOR(struct gap) longest;
    double least_us; /* a gap must be longer to be among them */
};

/* A host's slice, and how much of a gap it covers, up to a half. */
struct match {
    const struct slice *slice;
    int64_t overlap;
};

static bool is_better(struct match a, struct match b)
{
    if (a.overlap != b.overlap)
        return a.overlap > b.overlap;
    return a.slice && b.slice && a.slice->duration < b.slice->duration;
}

static int compare_to_start(const void *time, const void *slice)
{
    return *(const int64_t *)time < ((const struct slice *)slice)->start ? -1 : 1;
}

/* Of the slices that begin after `from` and by `to`, and those that were open at `from`. */
static struct match search_thread(const struct slices *slices, const struct gap *gap, int64_t from,
                                  int64_t to)
{
    const struct slice *first = slices->list.items;
    size_t begun = sorted_place(&to, first, slices->list.count, sizeof *first, compare_to_start);
    int64_t half = (gap->end - gap->start + 1) / 2;
    struct match best = {0};

    for (const struct slice *slice = begun ? &first[begun - 1] : NULL; slice;
         slice = slice->start > from && slice > first ? slice - 1 : slice_parent(slice)) {
        int64_t overlap = MIN(slice_end(slice), gap->end) - MAX(slice->start, gap->start);
        struct match match = {slice, MIN(overlap, half)};

        if (overlap > 0 && !is_better(best, match))
            best = match;
    }
    return best;
}

static struct match search_host(const struct gap *gap, int64_t from, int64_t to)
{
    struct match best = {0};

    for (size_t i = 0; i < gap->view->host->threads.count; i++) {
        struct match match = search_thread(view_thread(gap->view, i), gap, from, to);

        best = is_better(match, best) ? match : best;
    }
    return best;
}

/* The innermost slice that covers half the gap, and so its middle; else the one that covers most.
 */
static const char *host_activity(const struct gap *gap)
{
    int64_t half = (gap->end - gap->start + 1) / 2;
    struct match best = search_host(gap, gap->start + half - 1, gap->end - half);

    if (best.overlap < half)
        best = search_host(gap, gap->start, gap->end);
    return best.slice ? timeline_op(gap->view->timeline, best.slice)->name : NULL;
}

ORDER(compare_gaps, struct gap, FALLING(idle_us), RISING(view), RISING(start));

static void keep_longest(struct idleness *idleness)
{
    VECTOR_SORT(&idleness->longest, compare_gaps);
    if (idleness->longest.count > idleness->settings->gap_count) {
        idleness->longest.count = idleness->settings->gap_count;
        idleness->least_us = idleness->longest.items[idleness->longest.count].idle_us;
    }
}

/* A device's gaps of one cause. */
struct total {
    int64_t ticks;
    uint64_t count;
    struct gap longest;
};

static void add_gap(struct idleness *idleness, struct total *totals, struct gap gap)
{
    struct total *total = &totals[gap.cause];

    if (gap.end == gap.start)
        return;
    total->ticks += gap.end - gap.start;
    total->count++;
    if (gap.idle_us > total->longest.idle_us)
        total->longest = gap;
    if (gap.idle_us <= idleness->least_us)
        return;
    VECTOR_PUSH(&idleness->longest, gap);
    if (idleness->longest.count / 2 > idleness->settings->gap_count)
        keep_longest(idleness);
}

/* The host is to blame until its launch call returns. From then on, the work is in the queue. */
static void split_gap(struct idleness *idleness, struct total *totals,
                      const struct device_view *view, int64_t start, const struct slice *next)
{
    const struct slice *launch = host_launch(view->host, next);
    int64_t queued = launch ? MAX(MIN(slice_end(launch), next->start), start) : start;
    double queued_us = view_us(view, next->start - queued);
    enum cause cause =
        launch && queued_us < idleness->settings->queued_us ? CAUSE_KERNEL : CAUSE_OTHER;

    add_gap(idleness, totals,
            (struct gap){view, start, queued, view_us(view, queued - start), CAUSE_HOST, next});
    add_gap(idleness, totals, (struct gap){view, queued, next->start, queued_us, cause, next});
}

static void write_device(struct table *table, struct idleness *idleness,
                         const struct device_view *view)
{
    struct total totals[CAUSE_COUNT] = {0};
    int64_t end = INT64_MIN;

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];

        if (i && work->start > end && !absences_have(view, work->start))
            split_gap(idleness, totals, view, end, work);
        end = MAX(end, slice_end(work));
    }

    int64_t all = totals[CAUSE_HOST].ticks + totals[CAUSE_KERNEL].ticks + totals[CAUSE_OTHER].ticks;

    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        const struct gap *longest = &totals[i].longest;

        TABLE_ADD(table, (struct idle_row){
                             DEVICE_CELLS(view),
                             .cause = cause_names[i],
                             .gaps = totals[i].count,
                             .idle_us = view_us(view, totals[i].ticks),
                             .idle_pct = percent_of(totals[i].ticks, all),
                             .longest_us = longest->view ? longest->idle_us : NAN,
                             .host_activity = longest->view ? host_activity(longest) : NULL,
                         });
    }
}

void summary_write_idle(const struct filter *filter)
{
    const struct timeline *timeline = &filter->models->timeline;
    struct idleness idleness = {filter->settings};
    struct table table = table_open(filter->writer, &idle_spec);

    for (size_t i = 0; i < timeline->devices.count; i++)
        write_device(&table, &idleness, &timeline->devices.items[i]);
    table_close(&table);
    keep_longest(&idleness);
    table = table_open(filter->writer, &idle_gaps_spec);
    for (size_t i = 0; i < idleness.longest.count; i++) {
        const struct gap *gap = &idleness.longest.items[i];

        TABLE_ADD(&table,
                  (struct gap_row){
                      DEVICE_CELLS(gap->view),
                      .start_us = view_us(gap->view, gap->start),
                      .idle_us = gap->idle_us,
                      .cause = cause_names[gap->cause],
                      .host_activity = host_activity(gap),
                      .next_kernel = name_phrase(timeline_op(timeline, gap->next)->name).text,
                  });
    }
    table_close(&table);
}
