/* Table launches. */
#include "analysis/summary/parts.h"

ROW(launch_row, DEVICE_COLUMNS, (TEXT, call), (COUNT, count), (COUNT, kernels),
    (REAL, call_us, "us"), (REAL, mean_call_us, "us"), (REAL, max_call_us, "us"),
    (REAL, mean_delay_us, "us"), (REAL, max_delay_us, "us"));

ORDER(compare_rows, struct launch_row, FALLING(call_us), COMPARE(!*a->call, !*b->call),
      BY(strcmp, call));

const struct table_spec launches_spec = {"launches", "Launch calls, and how long work queued",
                                         TABLE_OF(launch_row), .order = compare_rows};

/* A launch of a graph has many kernels. It counts once, and its delay is that of its first. */
static void add_calls(const struct device_view *view, struct map *rows)
{
    bool *seen = xcalloc(view->host->launches.list.count, sizeof *seen);

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];
        size_t place = host_launch_place(view->host, work);

        if (place == view->host->launches.list.count)
            continue;

        const struct slice *launch = view->host->launches.list.items[place];
        struct launch_row *row = map_insert(
            rows, span_from(timeline_op(view->timeline, launch)->name), sizeof *row, NULL);
        double call_us = view_us(view, launch->duration);
        double delay_us = view_us(view, MAX(work->start - slice_end(launch), 0));

        row->kernels++;
        if (seen[place])
            continue;
        seen[place] = true;
        row->count++;
        row->call_us += call_us;
        row->mean_delay_us += delay_us; /* a sum, until all have come */
        row->max_call_us = MAX(row->max_call_us, call_us);
        row->max_delay_us = MAX(row->max_delay_us, delay_us);
    }
    free(seen);
}

static void see_device(struct table *table, const struct device_view *view)
{
    struct map calls SCOPED(map_free) = {0};
    VECTOR(struct launch_row) rows SCOPED(vector_free) = {0};
    char device[DEVICE_NAME_SIZE];

    add_calls(view, &calls);
    for (size_t i = 0; i < calls.values.count; i++) {
        struct launch_row *row = calls.values.items[i];

        row->host = view->recording->source->host;
        row->rank = value_from_unsigned(view->rank);
        row->device = device_name(view->device, device);
        row->call = map_key(row).data;
        row->mean_call_us = row->call_us / (double)row->count;
        row->mean_delay_us /= (double)row->count;
        VECTOR_PUSH(&rows, *row);
    }
    TABLE_ADD_ALL(table, &rows);
}

void summary_write_launches(const struct filter *filter)
{
    struct table table = table_open(filter->writer, &launches_spec);

    for (size_t i = 0; i < filter->models->timeline.devices.count; i++)
        see_device(&table, &filter->models->timeline.devices.items[i]);
    if (!table.row_count)
        stream_note(filter->writer, NOTE_DETAIL, launches_spec.name,
                    "table launches is empty: no host call shares a correlation id with a GPU's "
                    "work; record the host's activity too" SEE_RECORDING);
    table_close(&table);
}
