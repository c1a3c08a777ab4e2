/* Table stragglers. */
#include "analysis/collectives/state.h"

/* A straggler causes twice its share of the waiting, or this much of it. */
#define CLEAR_SHARE 0.75

static const struct column columns[] = {
    {"host", COLUMN_TEXT},
    {"rank", COLUMN_INTEGER},
    {"device", COLUMN_TEXT},
    {"executions", COLUMN_INTEGER},
    {"unpaired", COLUMN_INTEGER},
    {"arrived_last", COLUMN_INTEGER},
    {"arrived_last_pct", COLUMN_REAL, "%"},
    {"wait_caused_us", COLUMN_REAL, "us"},
    {"wait_caused_pct", COLUMN_REAL, "%"},
    {"waited_us", COLUMN_REAL, "us"},
    {"time_us", COLUMN_REAL, "us"},
    {"op", COLUMN_TEXT},
};

const struct table_spec stragglers_spec = {"stragglers", "Who keeps the other ranks waiting",
                                           TABLE_COLUMNS(columns),
                                           .hints = {"bar", "rank", "wait_caused_us"}};

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = *(const struct rank *const *)left;
    const struct rank *b = *(const struct rank *const *)right;
    int order = COMPARE(b->caused, a->caused);

    order = order ? order : COMPARE(a->number, b->number);
    order = order ? order : COMPARE(a->source->index, b->source->index);
    order = order ? order : COMPARE(a->device.kind, b->device.kind);
    return order ? order : COMPARE(a->device.ordinal, b->device.ordinal);
}

static bool write_rank(struct table *table, const struct rank *rank, double wait,
                       struct error *error)
{
    double per_us = rank->paired ? 1.0 / PS_PER_US : NAN;
    char name[DEVICE_NAME_SIZE];

    table_text(table, rank->source->host);
    table_count(table, rank->number);
    table_text(table, device_name(rank->device, name));
    table_count(table, rank->executions);
    table_count(table, rank->unpaired);
    table_count_if(table, rank->paired, rank->last_count);
    table_real(table, 100 * (double)rank->last_count / (double)rank->paired);
    table_real(table, rank->caused * per_us);
    table_real(table, rank->paired ? 100 * rank->caused / wait : NAN);
    table_real(table, rank->waited * per_us);
    table_real(table, rank->time / PS_PER_US);
    table_text(table, rank->worst_row ? rank->worst_row->key.op : NULL);
    return table_end_row(table, error);
}

static void remark_on(const struct state *state, const struct table *table, const struct rank *rank,
                      double wait)
{
    const char *host = rank->source->host;

    if (!rank->worst_row || rank_inherits_lateness(rank) ||
        100 * rank->caused < state->settings->wait_pct * state->call_time ||
        rank->caused < wait * fmin(CLEAR_SHARE, 2 / (double)state->ranks.count))
        return;
    add_finding(table, SEVERITY_WARNING, rank->caused / PS_PER_US, 0,
                "%srank %" PRIu64 "%s%s came last to %" PRIu64 " of %" PRIu64
                " collectives, and kept the others waiting for %s in all: %.0f%% of the time in "
                "collectives",
                row_proviso(rank->worst_row), rank->number, host ? " on " : "", host ? host : "",
                rank->last_count, rank->paired, microseconds_phrase(rank->caused / PS_PER_US).text,
                100 * rank->caused / state->call_time);
}

bool stragglers_write(struct state *state, struct error *error)
{
    struct table table = table_open(state->writer, &stragglers_spec);
    bool has_pairs = false;
    double wait = 0;

    VECTOR_SORT(&state->ranks, compare_ranks);
    for (size_t i = 0; i < state->ranks.count; i++) {
        wait += state->ranks.items[i]->waited;
        has_pairs |= state->ranks.items[i]->paired > 0;
    }
    for (size_t i = 0; i < state->ranks.count; i++) {
        if (!write_rank(&table, state->ranks.items[i], wait, error))
            return false;
        remark_on(state, &table, state->ranks.items[i], wait);
    }
    if (state->ranks.count && !has_pairs)
        stream_note(state->writer, NOTE_DETAIL, stragglers_spec.name,
                    "no execution is seen on two ranks, so nobody can be called late");
    if (state->ranks.count < state->world_size)
        stream_note(state->writer, NOTE_WARNING, stragglers_spec.name,
                    "the input lacks %" PRIu64 " of the job's %" PRIu64
                    " ranks; the one that comes last may be among them",
                    state->world_size - state->ranks.count, state->world_size);
    return table_close(&table, error);
}
