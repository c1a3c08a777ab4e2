/* Table collectives. */
#include "analysis/collectives/tables.h"
#include "base/text.h"

/* Of a longer list of groups, only the start is shown. */
#define LONGEST_GROUP 60

ROW(collective_row, (TEXT, module), (TEXT, op), (TEXT, collective), (TEXT, dtype),
    (COUNT, group_size), (COUNT, size_bytes, "bytes"), (COUNT, calls), (REAL, transfer_us, "us"),
    (REAL, wait_us, "us"), (REAL, alg_gbytes_per_s, "GB/s"), (REAL, bus_gbytes_per_s, "GB/s"),
    (REAL, exposed_us, "us"), (COUNT, ring_bytes, "bytes"), (COUNT, ring_hops), (TEXT, scope),
    (TEXT, bound), (REAL, wait_pct, "%"), (ID, last_rank), (REAL, time_us, "us"),
    (REAL, predicted_us, "us"), (REAL, efficiency_pct, "%"), (COUNT, ranks), (COUNT, unpaired),
    (TEXT, group), (ID, program_id), (TEXT, source), (TEXT, note));

const struct table_spec collectives_spec = {
    "collectives", "Transfer, waiting and bandwidth of each collective", TABLE_OF(collective_row),
    .hints = {"bar", "op", "time_us",
              .brief = "op,size_bytes,calls,transfer_us,bus_gbytes_per_s,wait_pct,collective"}};

/* Each has its words in a row, and some have more for a note about the whole table. */
static const struct {
    const char *text;
    const char *remedy;
    enum note_level level;
    const char *pytorchs_remedy; /* if it differs */
} remarks[REMARK_COUNT] = {
    [REMARK_NO_SIZE] = {"its size, type or kind is unknown",
                        "read the .xplane.pb, or add a dump with hlo-resolve --dump", NOTE_INFO,
                        "record with record_shapes=True, or with a later PyTorch" SEE_RECORDING},
    [REMARK_NO_GROUP] = {"its group is unknown", "so it has no bandwidth", NOTE_INFO},
    [REMARK_GROUP_ASSUMED] = {"the ranks that ran it are taken for one group", "its HLO would tell",
                              NOTE_DETAIL, "a later PyTorch records the group"},
    [REMARK_WORLD_ASSUMED] = {"its group is taken to be the whole job",
                              "a later PyTorch records the group", NOTE_INFO},
    [REMARK_ALONE] = {"no other rank can be compared, so its transfer includes waiting",
                      "its bandwidth is a lower bound", NOTE_DETAIL},
    [REMARK_MISSING] = {"some of its ranks are missing from the input",
                        "its bandwidth is a lower bound; give the profiles of all hosts",
                        NOTE_WARNING},
    [REMARK_LEFT_OUT] =
        {"a rank has no execution that matches the others', and is left out",
         "its bandwidth is a lower bound; profile the same annotated steps on every host",
         NOTE_WARNING},
    [REMARK_REPEATED] = {"more ranks ran it than its group has, or one is in several files",
                         "give one profile of each rank", NOTE_WARNING},
    [REMARK_UNEVEN] = {"the ranks' executions differ in count or in step, or do not end together, "
                       "and those with no match are left out",
                       "profile the same annotated steps on every host", NOTE_WARNING},
    [REMARK_ORDER_ASSUMED] = {"its ranks' profiles are taken to start at the same execution",
                              "annotate steps to be sure", NOTE_INFO},
    [REMARK_HOSTS_ASSUMED] = {"its groups take hosts to be ranked in the order of their names",
                              "if they are not, the wrong ranks are compared", NOTE_INFO},
    [REMARK_SIZES_DIFFER] = {"its ranks' sizes differ, and the largest is given"},
    [REMARK_SPAN] = {"timed from its start to its done, which may be longer than it took"},
    [REMARK_FUSED] = {"its time includes the work that it is fused with"},
    [REMARK_NO_TIME] = {"calls that last no time are left out of its bandwidth"},
    [REMARK_OFF_MESH] = {"its devices do not fit --mesh, and are modelled as one ring",
                         "check --mesh", NOTE_WARNING},
    [REMARK_UNKNOWN_TRIPS] = {UNKNOWN_TRIPS_REMARK},
};

static const char *row_name(const struct row *row)
{
    return row->key.op ? row->key.op : "a collective";
}

static double wait_pct(const struct row *row)
{
    return row->paired_calls ? 100 * row->wait / row->call_time : NAN;
}

static const char *bound_of(const struct row *row)
{
    if (wait_pct(row) > 50)
        return "waiting";
    if (row->rates.count == 0 || row_may_hide_waiting(row))
        return NULL;
    return row->is_small ? "latency" : "bandwidth";
}

/* An option that is not given costs nothing, unless neither is. */
static double predicted_us(const struct collective_settings *settings, const struct row *row)
{
    double wire_us = isnan(settings->link_gbytes)
                         ? 0
                         : count_to_real(row->ring.bytes) / settings->link_gbytes / 1000;
    double hops_us = isnan(settings->hop_us) ? 0 : count_to_real(row->ring.hops) * settings->hop_us;

    return isnan(settings->link_gbytes) && isnan(settings->hop_us)
               ? NAN
               : (wire_us + hops_us) * count_to_real(row->calls);
}

static struct phrase group_phrase(const char *peers)
{
    struct span whole = span_from(peers);
    struct span shown = {peers ? peers : "", MIN(whole.size, (size_t)LONGEST_GROUP)};

    while (shown.size && !text_is_clean(shown))
        shown.size--;
    return phrase_of("%.*s%s", (int)shown.size, shown.data, shown.size < whole.size ? "..." : "");
}

static const char *list_remarks(struct buffer *text, const struct row *row)
{
    for (enum remark remark = 0; remark < REMARK_COUNT; remark++) {
        if (row->remarks[remark])
            buffer_append_item(text, "; ", remarks[remark].text);
    }
    return buffer_string(text);
}

static void write_row(const struct study *study, struct table *table, const struct row *row)
{
    struct buffer note SCOPED(buffer_free) = {0};
    bool has_events = study->collectives->ranks.count > 0;
    double per_us = has_events ? 1.0 / PS_PER_US : NAN;
    double transfer_us = row->calls ? row->transfer * per_us : NAN;
    double gbytes_per_s =
        row->rates.count > 0 ? 1000 * (double)row->bytes * row->rates.count / row->transfer : NAN;

    TABLE_ADD(table,
              (struct collective_row){
                  .module = row->key.module,
                  .op = row->key.op,
                  .collective = collective_name(row->key.kind),
                  .dtype = row->key.dtype,
                  .group_size = count_if(row->group_size, row->group_size),
                  .size_bytes = row->bytes,
                  .calls = row->calls,
                  .transfer_us = transfer_us,
                  .wait_us = row->paired_calls || row->group_size == 1 ? row->wait * per_us : NAN,
                  .alg_gbytes_per_s = gbytes_per_s,
                  .bus_gbytes_per_s = gbytes_per_s * row_bus_factor(row),
                  .exposed_us = row->exposed * per_us,
                  .ring_bytes = row->ring.bytes,
                  .ring_hops = row->ring.hops,
                  .scope = row->scope,
                  .bound = bound_of(row),
                  .wait_pct = wait_pct(row),
                  .last_rank = id_if(row->last_rank, row->last_rank ? row->last_rank->number : 0),
                  .time_us = row->time * per_us,
                  .predicted_us = predicted_us(study->settings, row),
                  .efficiency_pct = 100 * predicted_us(study->settings, row) / transfer_us,
                  .ranks = count_if(has_events, (row->family ? row->family : row)->runs.count),
                  .unpaired = count_if(has_events, row->unpaired),
                  .group = group_phrase(row->key.peers).text,
                  .program_id = id_if(row->has_program_id, row->program_id),
                  .source = row->source,
                  .note = list_remarks(&note, row),
              });
}

/* Of the rows that are mostly waiting, the one with the most. */
static void remark_on_wait(const struct study *study, const struct table *table)
{
    const struct row *worst = NULL;

    for (size_t i = 0; i < study->collectives->rows.values.count; i++) {
        const struct row *row = row_at(study->collectives, i);

        if (row->last_rank && wait_pct(row) > 50 && (!worst || row->wait > worst->wait))
            worst = row;
    }
    if (!worst || 100 * worst->wait < study->settings->wait_pct * study->collectives->call_time)
        return;

    struct phrase size = bytes_phrase(count_to_real(worst->bytes));

    add_finding(
        table, SEVERITY_WARNING, worst->wait / PS_PER_US, 0,
        "%s%s%s%s moves data for %s, and its ranks wait in it for %s, %.0f%% of that caused by "
        "rank %" PRIu64 "%s; look at what comes before it, not at the wire",
        row_proviso(worst), row_name(worst), count_is_known(worst->bytes) ? " of " : "",
        count_is_known(worst->bytes) ? size.text : "",
        microseconds_phrase(worst->transfer / PS_PER_US).text,
        microseconds_phrase(worst->wait / PS_PER_US).text,
        100 * worst->last_rank_caused / worst->wait, worst->last_rank->number,
        rank_inherits_lateness(worst->last_rank) ? ", which is itself kept waiting" : "");
}

static void note_remarks(const struct study *study)
{
    for (enum remark remark = 0; remark < REMARK_COUNT; remark++) {
        const struct row *first = NULL;
        size_t count = 0;

        for (size_t i = 0; remarks[remark].remedy && i < study->collectives->rows.values.count;
             i++) {
            if (row_at(study->collectives, i)->remarks[remark] && !count++)
                first = row_at(study->collectives, i);
        }
        if (first)
            stream_note(study->writer, remarks[remark].level, collectives_spec.name, "%s%s: %s; %s",
                        row_name(first),
                        count > 1 ? phrase_of(" and %zu more", count - 1).text : "",
                        remarks[remark].text,
                        is_only_pytorch(study->collectives->profile->frameworks) &&
                                remarks[remark].pytorchs_remedy
                            ? remarks[remark].pytorchs_remedy
                            : remarks[remark].remedy);
    }
}

static double volume(const struct row *row)
{
    return fmax(count_to_real(row->bytes), 0) * fmax(count_to_real(row->calls), 1);
}

ORDER_POINTERS(compare_rows, struct row, FALLING(time), COMPARE(volume(b), volume(a)),
               BY(string_compare, key.module), BY(string_compare_naturally, key.op), RISING(order));

void collectives_write(struct study *study)
{
    struct table table = table_open(study->writer, &collectives_spec);

    VECTOR_SORT(&study->collectives->rows.values, compare_rows);
    for (size_t i = 0; i < study->collectives->rows.values.count; i++)
        write_row(study, &table, row_at(study->collectives, i));
    remark_on_wait(study, &table);
    note_remarks(study);
    if (!table.row_count)
        stream_note(study->writer, NOTE_INFO, collectives_spec.name,
                    "the input has no collectives");
    table_close(&table);
}
