/* Table slow_links. */
#include "analysis/transfers/tables.h"
#include "model/phrase.h"

static const struct column columns[] = {
    LINK_COLUMNS,
    {"cause", COLUMN_TEXT},
    {"time_us", COLUMN_REAL, "us"},
    {"time_pct", COLUMN_REAL, "%"},
    {"count", COLUMN_INTEGER},
    {"bytes", COLUMN_INTEGER, "bytes"},
    {"gbytes_per_s", COLUMN_REAL, "GB/s"},
    {"evidence", COLUMN_TEXT},
    {"advice", COLUMN_TEXT},
};

const struct table_spec slow_links_spec = {"slow_links", "What slows the copies",
                                           TABLE_COLUMNS(columns)};

static const struct {
    const char *name;
    const char *copies;
    const char *advice;
} causes[CAUSE_COUNT] = {
    [CAUSE_BANDWIDTH] = {"bandwidth", "large",
                         "Move less, in a narrower type, or overlap the copies with compute."},
    [CAUSE_LATENCY] = {"latency", "small",
                       "Combine them into a few larger copies, or keep the data on the device."},
    [CAUSE_PAGEABLE] =
        {"pageable", "pageable",
         "Use pinned memory, as with pin_memory=True or the memory kind pinned_host."},
    [CAUSE_SYNCHRONOUS] = {"synchronous", "synchronous",
                           "Copy asynchronously, so that the host need not wait."},
    [CAUSE_BOUNCED] = {"bounced", "bounced",
                       "Copy from device to device, and check that peer access is on."},
};

struct slowness {
    const struct link *link;
    enum cause cause;
};

static struct traffic traffic_of(struct slowness slowness)
{
    return slowness.link->by_cause[slowness.cause];
}

static double time_pct(struct slowness slowness)
{
    return 100 * traffic_of(slowness).busy.time_us / slowness.link->work_us;
}

/* Large copies are what a link is for, and count only if they keep it busy. */
static bool is_slow(const struct transfer_settings *settings, struct slowness slowness)
{
    if (slowness.link->key.direction == DIRECTION_MEMSET || !traffic_of(slowness).count)
        return false;
    if (slowness.cause == CAUSE_BANDWIDTH)
        return time_pct(slowness) >= settings->busy_pct;
    return slowness.cause != CAUSE_LATENCY || traffic_of(slowness).count >= settings->many_copies;
}

static int compare_slowness(const void *left, const void *right)
{
    const struct slowness *a = left;
    const struct slowness *b = right;
    int order = COMPARE(traffic_of(*b).busy.time_us, traffic_of(*a).busy.time_us);

    order = order ? order : COMPARE(a->link->order, b->link->order);
    return order ? order : COMPARE(b->cause, a->cause);
}

static void explain(struct buffer *text, struct slowness slowness)
{
    struct traffic traffic = traffic_of(slowness);
    double gbytes_per_s = traffic_gbytes_per_s(traffic);
    double limit = slowness.link->limit_gbytes_per_s;

    text->size = 0;
    buffer_printf(text, "%" PRIu64 " %s cop%s", traffic.count, causes[slowness.cause].copies,
                  traffic.count == 1 ? "y" : "ies");
    if (traffic.sized_count)
        buffer_printf(text, " of %s",
                      bytes_phrase(traffic.bytes / (double)traffic.sized_count).text);
    buffer_printf(text, " in %s%s",
                  microseconds_phrase(traffic.time_us / (double)traffic.count).text,
                  traffic.count == 1 ? "" : " on average");
    if (slowness.cause != CAUSE_LATENCY && isfinite(gbytes_per_s))
        buffer_printf(text, ": %.4g GB/s", gbytes_per_s);
    if (slowness.cause == CAUSE_BANDWIDTH && isfinite(gbytes_per_s / limit))
        buffer_printf(text, " of %.4g", limit);
}

static bool write_row(struct table *table, struct slowness slowness, const char *evidence,
                      struct error *error)
{
    struct traffic traffic = traffic_of(slowness);

    table_link(table, &slowness.link->key);
    table_text(table, causes[slowness.cause].name);
    table_real(table, traffic.busy.time_us);
    table_real(table, time_pct(slowness));
    table_count(table, traffic.count);
    table_whole(table, traffic.sized_count ? traffic.bytes : NAN);
    table_real(table, traffic_gbytes_per_s(traffic));
    table_text(table, evidence);
    table_text(table, causes[slowness.cause].advice);
    return table_end_row(table, error);
}

/* A cause is a finding once, where it costs most. */
static void remark_on(const struct table *table, struct slowness slowness, const char *evidence)
{
    const struct link_key *key = &slowness.link->key;
    char names[2][DEVICE_NAME_SIZE];
    const char *from = place_name(key, key->from, names[0]);
    const char *to = place_name(key, key->to, names[1]);

    add_finding(table, slowness.cause == CAUSE_BANDWIDTH ? SEVERITY_INFO : SEVERITY_WARNING,
                traffic_of(slowness).busy.time_us, 0,
                "copies from %s to %s%s%s last for %.0f%% of the time: %s",
                from ? from : "a device", to ? to : "a device", key->source->host ? " on " : "",
                key->source->host ? key->source->host : "", time_pct(slowness), evidence);
}

bool slow_links_write(const struct links *links, struct stream_writer *writer, struct error *error)
{
    struct table table = table_open(writer, &slow_links_spec);
    VECTOR(struct slowness) list = {0};
    struct buffer text = {0};
    bool is_told[CAUSE_COUNT] = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < links->by_key.values.count * CAUSE_COUNT; i++) {
        struct slowness slowness = {link_at(links, i / CAUSE_COUNT), (enum cause)(i % CAUSE_COUNT)};

        ok = !is_slow(links->settings, slowness) || VECTOR_PUSH(&list, slowness) ||
             FAIL_MEMORY(error);
    }
    VECTOR_SORT(&list, compare_slowness);
    for (size_t i = 0; ok && i < list.count; i++) {
        struct slowness slowness = list.items[i];

        explain(&text, slowness);
        ok = write_row(&table, slowness, buffer_string(&text), error) && buffer_check(&text, error);
        if (!ok || is_told[slowness.cause] || !(time_pct(slowness) >= links->settings->busy_pct))
            continue;
        is_told[slowness.cause] = true;
        remark_on(&table, slowness, buffer_string(&text));
    }
    VECTOR_FREE(&list);
    buffer_free(&text);
    return ok && table_close(&table, error);
}
