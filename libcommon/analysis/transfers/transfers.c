/* The filter, and tables transfers and sustained. */
#include "analysis/transfers/bounces.h"
#include "analysis/transfers/tables.h"

static const struct column transfer_columns[] = {
    LINK_COLUMNS,
    {"count", COLUMN_INTEGER},
    {"bytes", COLUMN_INTEGER, "bytes"},
    {"time_us", COLUMN_REAL, "us"},
    {"busy_us", COLUMN_REAL, "us"},
    {"gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"peak_gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"variability", COLUMN_REAL},
    {"efficiency_pct", COLUMN_REAL, "%"},
    {"limit_gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"unsized_count", COLUMN_INTEGER},
    {"note", COLUMN_TEXT},
};

static const struct table_spec transfers_spec = {"transfers", "Copies between memories",
                                                 TABLE_COLUMNS(transfer_columns),
                                                 .hints = {"bar", "direction", "time_us"}};

static const struct column sustained_columns[] = {
    LINK_COLUMNS,
    {"start_us", COLUMN_REAL, "us"},
    {"window_us", COLUMN_REAL, "us"},
    {"count", COLUMN_INTEGER},
    {"bytes", COLUMN_INTEGER, "bytes"},
    {"busy_pct", COLUMN_REAL, "%"},
    {"gbytes_per_s", COLUMN_REAL, "GB/s"},
};

static const struct table_spec sustained_spec = {
    "sustained", "Bandwidth of copies over time", TABLE_COLUMNS(sustained_columns),
    .hints = {"line", "start_us", "gbytes_per_s", .group = "direction,src,dst,memory_kind,host"}};

/* Of one track's events. */
struct extent {
    bool is_set;
    int64_t start;
    int64_t end;
};

struct state {
    struct copies copies;
    VECTOR(struct extent) extents; /* by track id */
    struct detection detection;
    struct links links;
    struct buffer text;
};

const char *place_name(const struct link_key *key, uint32_t place, char name[DEVICE_NAME_SIZE])
{
    if (place >= HOST_PLACE)
        return place == HOST_PLACE ? "host" : NULL;
    return device_name((struct device){key->device_kind, place}, name);
}

void table_link(struct table *table, const struct link_key *key)
{
    static const char *const directions[] = {NULL, "h2d", "d2h", "d2d", "p2p", "h2h", "memset"};
    static const char *const memories[] = {NULL, "pinned", "pageable", "managed"};
    char name[DEVICE_NAME_SIZE];

    table_text(table, key->source->host);
    table_text(table, directions[key->direction]);
    table_text(table, place_name(key, key->from, name));
    table_text(table, place_name(key, key->to, name));
    table_text(table, memories[key->memory]);
}

/* Copies that share a link are together faster than any one of them. */
static double peak_of(const struct link *link)
{
    return link->has_false_spans ? link->peak_gbytes_per_s
                                 : fmax(link->peak_gbytes_per_s, traffic_gbytes_per_s(link->all));
}

static void explain(struct buffer *note, const struct link *link)
{
    note->size = 0;
    if (link->key.direction == DIRECTION_UNKNOWN)
        buffer_append_item(
            note, "; ", "the profile gives no direction, so src is only the device that ran them");
    if (link->all.sized_count < link->all.count)
        buffer_append_item(note, "; ",
                           "copies of unknown size count in its time, and not in its bandwidth");
    if (link->has_spans)
        buffer_append_item(note, "; ",
                           "timed from each start to its done, so its bandwidth is a lower bound");
    if (link->has_false_spans)
        buffer_append_item(
            note, "; ",
            "copies that seem faster than the device's memory are left out of its peak");
    if (peak_of(link) > link->limit_gbytes_per_s)
        buffer_append_item(note, "; ",
                           "its peak is above its limit: the data fit in a cache, times are "
                           "rounded, or the limit is wrong");
}

static bool write_transfer(struct table *table, struct buffer *note, const struct link *link,
                           struct error *error)
{
    double gbytes_per_s = traffic_gbytes_per_s(link->all);

    explain(note, link);
    table_link(table, &link->key);
    table_count(table, link->all.count);
    table_whole(table, link->all.sized_count ? link->all.bytes : NAN);
    table_real(table, link->all.time_us);
    table_real(table, link->all.busy.time_us);
    table_real(table, gbytes_per_s);
    table_real(table, peak_of(link));
    table_real(table, spread_deviation(link->rates) / spread_mean(link->rates));
    table_real(table, 100 * gbytes_per_s / link->limit_gbytes_per_s);
    table_real(table, link->limit_gbytes_per_s);
    table_count(table, link->all.count - link->all.sized_count);
    table_text(table, buffer_string(note));
    return buffer_check(note, error) && table_end_row(table, error);
}

static bool write_transfers(struct state *state, struct stream_writer *writer, struct error *error)
{
    struct table table = table_open(writer, &transfers_spec);
    uint64_t unsized = 0;

    for (size_t i = 0; i < state->links.by_key.values.count; i++) {
        const struct link *link = link_at(&state->links, i);

        unsized += link->all.count - link->all.sized_count;
        if (link->all.count && !write_transfer(&table, &state->text, link, error))
            return false;
    }
    if (!table.row_count)
        stream_note(writer, NOTE_INFO, transfers_spec.name,
                    "the input has no copies between memories");
    if (state->copies.unmatched_count)
        stream_note(writer, NOTE_WARNING, transfers_spec.name,
                    "copies left out, since the profile lacks their start or their done: %" PRIu64,
                    state->copies.unmatched_count);
    if (unsized)
        stream_note(
            writer, NOTE_INFO, transfers_spec.name,
            "copies whose size the profiler does not give, and which count only in time: %" PRIu64,
            unsized);
    return table_close(&table, error);
}

static bool write_windows(struct table *table, const struct link *link, struct error *error)
{
    for (size_t i = 0; i < link->windows.count; i++) {
        const struct period *window = &link->windows.items[i];
        double bytes = window->has_unsized && window->bytes == 0 ? NAN : window->bytes;

        if (!window->count && window->busy_us == 0)
            continue;
        table_link(table, &link->key);
        table_real(table, link->first_us + (double)i * link->window_us);
        table_real(table, link->window_us);
        table_count(table, window->count);
        table_whole(table, bytes);
        table_real(table, 100 * window->busy_us / link->window_us);
        table_real(table, bytes / link->window_us / 1000);
        if (!table_end_row(table, error))
            return false;
    }
    return true;
}

static bool write_sustained(const struct links *links, struct stream_writer *writer,
                            struct error *error)
{
    struct table table = table_open(writer, &sustained_spec);

    for (size_t i = 0; i < links->by_key.values.count; i++) {
        if (!write_windows(&table, link_at(links, i), error))
            return false;
    }
    return table_close(&table, error);
}

static bool start(struct filter *filter, struct error *error)
{
    struct links *links = &((struct state *)filter->state)->links;

    links->settings = filter->settings;
    return catalog_load(&links->catalog, links->settings->devices, error);
}

static bool see_event(struct filter *filter, const struct event *event, struct error *error)
{
    struct state *state = filter->state;

    if (!VECTOR_EXTEND(&state->extents, event->track->id + 1))
        return FAIL_MEMORY(error);

    struct extent *extent = &state->extents.items[event->track->id];
    struct extent own = {true, event->start, event->start + event->duration};

    if (event->has_start && !(event->op->kind & OP_ASIDE))
        *extent = extent->is_set ? (struct extent){true, MIN(extent->start, own.start),
                                                   MAX(extent->end, own.end)}
                                 : own;
    return copies_add(&state->copies, event, error);
}

static double measure_work_us(const struct state *state, const struct source *source)
{
    double start = INFINITY;
    double end = -INFINITY;

    for (size_t i = 0; i < state->extents.count; i++) {
        const struct extent *extent = &state->extents.items[i];

        if (extent->is_set && state->detection.tracks.items[i].role == ROLE_STREAM) {
            start = fmin(start, (double)extent->start);
            end = fmax(end, (double)extent->end);
        }
    }
    return (end - start) * (double)source->tick_ps / PS_PER_US;
}

static bool end_source(struct filter *filter, struct source *source, struct error *error)
{
    struct state *state = filter->state;
    bool ok = detect(&state->detection, source, error) &&
              copies_resolve(&state->copies, &state->detection, error) &&
              bounces_find(&state->copies, state->links.settings->bounce_us, error) &&
              links_add(&state->links, &state->copies, &state->detection,
                        measure_work_us(state, source), error);

    copies_clear(&state->copies);
    state->extents.count = 0;
    return ok;
}

static int compare_links(const void *left, const void *right)
{
    const struct link *a = *(const struct link *const *)left;
    const struct link *b = *(const struct link *const *)right;

    return a->all.time_us != b->all.time_us ? COMPARE(b->all.time_us, a->all.time_us)
                                            : COMPARE(a->order, b->order);
}

static bool finish(struct filter *filter, struct error *error)
{
    struct state *state = filter->state;

    VECTOR_SORT(&state->links.by_key.values, compare_links);
    return write_transfers(state, filter->writer, error) &&
           write_sustained(&state->links, filter->writer, error) &&
           slow_links_write(&state->links, filter->writer, error);
}

static void release(void *context)
{
    struct state *state = context;

    copies_free(&state->copies);
    VECTOR_FREE(&state->extents);
    detection_free(&state->detection);
    links_free(&state->links);
    buffer_free(&state->text);
}

static const struct table_spec *const tables[] = {&transfers_spec, &sustained_spec,
                                                  &slow_links_spec, NULL};

const struct analysis transfer_analysis = {
    .tables = tables,
    .state_size = sizeof(struct state),
    .start = start,
    .event = see_event,
    .source_end = end_source,
    .finish = finish,
    .release = release,
};
