/* Table launches. */
#include "analysis/summary/tables.h"

static const struct column columns[] = {
    DEVICE_COLUMNS,
    {"call", COLUMN_TEXT},
    {"count", COLUMN_INTEGER},
    {"kernels", COLUMN_INTEGER},
    {"call_us", COLUMN_REAL, "us"},
    {"mean_call_us", COLUMN_REAL, "us"},
    {"max_call_us", COLUMN_REAL, "us"},
    {"mean_delay_us", COLUMN_REAL, "us"},
    {"max_delay_us", COLUMN_REAL, "us"},
};

const struct table_spec launches_spec = {
    .name = "launches", .title = "Launch calls, and how long work queued", TABLE_COLUMNS(columns)};

struct call {
    uint64_t count;
    uint64_t kernels;
    double call_us;
    double longest_call_us;
    double delay_us;
    double longest_delay_us;
};

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = *(const struct call *const *)left;
    const struct call *b = *(const struct call *const *)right;

    return a->call_us != b->call_us ? COMPARE(b->call_us, a->call_us)
                                    : strcmp(map_key(a).data, map_key(b).data);
}

/* A launch of a graph has many kernels. It counts once, and its delay is that of its first. */
static bool add_calls(const struct device_view *view, struct map *calls, bool *seen)
{
    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct moment *work = view->work.list.items[i];
        size_t place = view_launch_place(view, work);

        if (place == view->launches.list.count)
            continue;

        const struct moment *launch = view->launches.list.items[place];
        struct call *call = map_insert(calls, span_from(timeline_op(view->timeline, launch)->name),
                                       sizeof *call, NULL);
        double call_us = view_us(view, launch->duration);
        double delay_us = view_us(view, MAX(work->start - moment_end(launch), 0));

        if (!call)
            return false;
        call->kernels++;
        if (seen[place])
            continue;
        seen[place] = true;
        call->count++;
        call->call_us += call_us;
        call->delay_us += delay_us;
        call->longest_call_us = MAX(call->longest_call_us, call_us);
        call->longest_delay_us = MAX(call->longest_delay_us, delay_us);
    }
    return true;
}

static bool see_device(void *table, const struct device_view *view, struct error *error)
{
    bool *seen = calloc(view->launches.list.count + 1, sizeof *seen);
    struct map calls = {0};
    bool ok = (seen && add_calls(view, &calls, seen)) || FAIL_MEMORY(error);

    VECTOR_SORT(&calls.values, compare_calls);
    for (size_t i = 0; ok && i < calls.values.count; i++) {
        const struct call *call = calls.values.items[i];

        table_device(table, label_of(view));
        table_text(table, map_key(call).data);
        table_count(table, call->count);
        table_count(table, call->kernels);
        table_real(table, call->call_us);
        table_real(table, call->call_us / (double)call->count);
        table_real(table, call->longest_call_us);
        table_real(table, call->delay_us / (double)call->count);
        table_real(table, call->longest_delay_us);
        ok = table_end_row(table, error);
    }
    free(seen);
    map_free(&calls);
    return ok;
}

bool summary_write_launches(struct summary *summary, struct error *error)
{
    struct table table = table_open(summary->writer, &launches_spec);

    if (!timeline_each_device(&summary->timeline, see_device, &table, error))
        return false;
    if (!table.row_count)
        stream_note(summary->writer, NOTE_DETAIL, launches_spec.name,
                    "table launches is empty: no host call shares a correlation id with a GPU's "
                    "work; record the host's activity too");
    return table_close(&table, error);
}
