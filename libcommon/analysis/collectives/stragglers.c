/* Table stragglers. */
#include "analysis/collectives/tables.h"

/* A straggler causes twice its share of the waiting, or this much of it. */
#define CLEAR_SHARE 0.75

ROW(straggler_row, (TEXT, host), (ID, rank), (TEXT, device), (COUNT, executions), (COUNT, unpaired),
    (COUNT, arrived_last), (REAL, arrived_last_pct, "%"), (REAL, wait_caused_us, "us"),
    (REAL, wait_caused_pct, "%"), (REAL, waited_us, "us"), (REAL, time_us, "us"), (TEXT, op));

const struct table_spec stragglers_spec = {"stragglers", "Who keeps the other ranks waiting",
                                           TABLE_OF(straggler_row),
                                           .hints = {"bar", "rank", "wait_caused_us"}};

ORDER_POINTERS(compare_ranks, struct rank, FALLING(caused), RISING(number), RISING(source->index),
               RISING(device.kind), RISING(device.ordinal));

static void write_rank(struct table *table, const struct rank *rank, double wait)
{
    double per_us = rank->paired ? 1.0 / PS_PER_US : NAN;
    char name[DEVICE_NAME_SIZE];

    TABLE_ADD(table, (struct straggler_row){
                         .host = rank->source->host,
                         .rank = value_from_unsigned(rank->number),
                         .device = device_name(rank->device, name),
                         .executions = rank->executions,
                         .unpaired = rank->unpaired,
                         .arrived_last = count_if(rank->paired, rank->last_count),
                         .arrived_last_pct = 100 * (double)rank->last_count / (double)rank->paired,
                         .wait_caused_us = rank->caused * per_us,
                         .wait_caused_pct = rank->paired ? 100 * rank->caused / wait : NAN,
                         .waited_us = rank->waited * per_us,
                         .time_us = rank->time / PS_PER_US,
                         .op = rank->worst_row ? rank->worst_row->key.op : NULL,
                     });
}

static void remark_on(const struct study *study, const struct table *table, const struct rank *rank,
                      double wait)
{
    const char *host = rank->source->host;

    if (!rank->worst_row || rank_inherits_lateness(rank) ||
        100 * rank->caused < study->settings->wait_pct * study->collectives->call_time ||
        rank->caused < wait * fmin(CLEAR_SHARE, 2 / (double)study->collectives->ranks.count))
        return;
    add_finding(table, SEVERITY_WARNING, rank->caused / PS_PER_US, 0,
                "%srank %" PRIu64 "%s%s came last to %" PRIu64 " of %" PRIu64
                " collectives, and kept the others waiting for %s in all: %.0f%% of the time in "
                "collectives",
                row_proviso(rank->worst_row), rank->number, host ? " on " : "", host ? host : "",
                rank->last_count, rank->paired, microseconds_phrase(rank->caused / PS_PER_US).text,
                100 * rank->caused / study->collectives->call_time);
}

void stragglers_write(struct study *study)
{
    struct table table = table_open(study->writer, &stragglers_spec);
    bool has_pairs = false;
    double wait = 0;

    VECTOR_SORT(&study->collectives->ranks, compare_ranks);
    for (size_t i = 0; i < study->collectives->ranks.count; i++) {
        wait += study->collectives->ranks.items[i]->waited;
        has_pairs |= study->collectives->ranks.items[i]->paired > 0;
    }
    for (size_t i = 0; i < study->collectives->ranks.count; i++) {
        write_rank(&table, study->collectives->ranks.items[i], wait);
        remark_on(study, &table, study->collectives->ranks.items[i], wait);
    }
    if (study->collectives->ranks.count && !has_pairs)
        stream_note(study->writer, NOTE_DETAIL, stragglers_spec.name,
                    "no execution is seen on two ranks, so nobody can be called late");
    if (study->collectives->ranks.count < study->collectives->world_size)
        stream_note(study->writer, NOTE_WARNING, stragglers_spec.name,
                    "the input lacks %" PRIu64 " of the job's %" PRIu64
                    " ranks; the one that comes last may be among them",
                    study->collectives->world_size - study->collectives->ranks.count,
                    study->collectives->world_size);
    table_close(&table);
}
