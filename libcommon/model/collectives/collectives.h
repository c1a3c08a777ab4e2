/*
 * Which collective on one rank is which on another. Work is described as rows; each device's
 * executions are gathered into runs; and the runs of a group are paired. From there on, times are
 * picoseconds.
 */
#pragma once

#include "model/collectives/ring.h"
#include "model/columns.h"
#include "model/models.h"
#include "model/spread.h"
#include "model/steps.h"

#define RANGE_COUNT 6

extern const double range_floors[RANGE_COUNT];

/* Runs are short and lie far apart, which defeats the processor's own fetching. */
#define FETCHED_AHEAD 64

/* By how much one rank's times are ahead of another's, give or take the error. */
struct clock {
    double offset;
    double error;
    bool is_assumed; /* from equal counts alone */
};

/* The event that completes an execution. */
struct attendance {
    const struct slice *slice;
    const struct row *row;
    uint64_t call; /* equal on the ranks that meet in it; 0 if it is not paired */
};

struct rank {
    const struct device_view *view;
    VECTOR(struct attendance) attendances; /* in order, if the calls are kept */
    const struct source *source;
    struct device device;
    uint64_t number;
    bool is_given; /* by the input */

    bool has_steps;
    bool has_loose_steps; /* some work could belong to an earlier one */
    uint64_t first_step;
    uint64_t last_step;

    double start;        /* of its work */
    struct rank *parent; /* against which its clock is known; or NULL */
    struct clock clock;

    uint64_t executions;
    uint64_t paired;
    uint64_t unpaired; /* in no call, as a row has them */
    uint64_t last_count;
    double time;
    double waited;
    double waited_apart; /* in groups of only some of the ranks */
    double caused;       /* of the others' waiting */
    double lateness;     /* the same, as a mean over each group's others */
    const struct row *worst_row;
    double worst_caused;
};

struct execution {
    double end;
    double duration;
};

/* Of an execution in a family: the row of its rank's own size, and its exposed time. */
struct piece {
    struct row *row;
    double exposed;
};

/* What one rank did of one row, in order. */
struct run {
    struct rank *rank;
    struct execution *items;
    uint32_t *steps;      /* as steps_position() has them; or NULL */
    struct piece *pieces; /* in a family; else NULL */
    uint32_t *events;     /* the places among its rank's attendances; or NULL */
    size_t count;

    size_t place;  /* among the row's, by host and device */
    size_t source; /* plus 1, if its group is taken to lie within one file; else 0 */
    uint32_t group;
};

/* Its strings are interned, and it has no padding. */
struct row_key {
    const char *module;
    const char *op;
    const char *dtype;
    const char *peers;
    uint64_t bytes;
    uint32_t group_size; /* if PyTorch gives it */
    uint16_t kind;
    uint16_t is_family; /* it has the runs of rows that differ in size alone, and is not shown */
};

enum basis {
    BASIS_NAME, /* nothing else is known */
    BASIS_BUFFERS,
    BASIS_PYTORCH,
    BASIS_HLO,
};

enum remark {
    REMARK_NO_SIZE,
    REMARK_NO_GROUP,
    REMARK_GROUP_ASSUMED,
    REMARK_WORLD_ASSUMED,
    REMARK_ALONE,
    REMARK_MISSING,
    REMARK_LEFT_OUT,
    REMARK_REPEATED,
    REMARK_UNEVEN,
    REMARK_ORDER_ASSUMED,
    REMARK_HOSTS_ASSUMED,
    REMARK_SIZES_DIFFER,
    REMARK_SPAN,
    REMARK_FUSED,
    REMARK_NO_TIME,
    REMARK_OFF_MESH,
    REMARK_UNKNOWN_TRIPS,
    REMARK_COUNT,
};

struct share {
    uint64_t count;
    double time;
};

struct row {
    struct row_key key;
    size_t order;
    enum basis basis;
    const char *scope;
    const char *source;
    bool has_program_id;
    uint64_t program_id;
    uint64_t device_count;  /* of its program; or 0 */
    struct numbers devices; /* the program's number of each, in order of the runtime's ids */
    bool is_async;          /* it lasts from its event to that of its end */
    bool has_many_kernels;
    bool remarks[REMARK_COUNT];
    VECTOR(struct run) runs;
    struct row *family; /* that has them instead; or NULL */

    /* While a device is gathered. */
    struct run run;
    size_t event_count;
    const char *last_kernel;
    double open; /* the time of the kernels so far, or the start of an async one; or NAN */

    uint64_t bytes;
    uint64_t group_size; /* 0 if it is unknown */
    bool is_split;       /* into several groups */
    struct ring ring;
    uint64_t calls;
    uint64_t paired_calls;
    uint64_t unpaired; /* executions of single ranks, which are in no call */
    double time;       /* of all its events */
    double call_time;  /* of its ranks in its calls, which leaves out the unpaired */
    double exposed;
    double transfer;
    double quickest; /* of the calls that have a rate */
    double wait;
    struct spread rates; /* the algorithm's GB/s in each call */
    struct share ranges[RANGE_COUNT];
    const struct rank *culprit; /* whose run is being settled */
    double culprit_caused;
    const struct rank *last_rank;
    double last_rank_caused;
    bool is_small;
};

/* What an event is to a row. */
struct part {
    struct row *row;   /* NULL if it is no collective after all */
    struct row *sized; /* if that is a family */
    bool is_end;
    const char *start_name;  /* of an end, until its row is found */
    const struct rank *rank; /* if it holds for no other */
};

struct collectives {
    const struct profile *profile;
    struct timeline *timeline;
    struct mesh mesh;
    bool keeps_calls; /* of each rank, as its attendances */
    bool is_measured;
    uint64_t call_count;

    struct map rows;
    VECTOR(struct rank *) ranks;
    struct map buffers;
    struct map strings;
    struct map assignments; /* of devices */
    struct peers peers;     /* of the row that is being measured */
    struct arena arena;
    uint64_t world_size; /* the largest that a source gives; or 0 */
    double run_time;     /* from the first work to the last, summed over the ranks */
    double call_time;    /* of all rows */
    double transfer;
};

/* Its lateness is taken for another's if it has waited for this much of it. */
#define INHERITED_SHARE 0.75

/* Whether it is late because it was kept waiting in another group. */
static inline bool rank_inherits_lateness(const struct rank *rank)
{
    return rank->waited_apart >= INHERITED_SHARE * rank->lateness;
}

static inline struct row *row_at(const struct collectives *collectives, size_t place)
{
    return collectives->rows.values.items[place];
}

static inline bool row_has_rates(const struct row *row)
{
    return count_is_known(row->bytes) && row->group_size && row->key.kind != COLLECTIVE_UNKNOWN;
}

/* If so, its bandwidth is a lower bound: the last rank to come may not have been compared. */
static inline bool row_may_hide_waiting(const struct row *row)
{
    return row->remarks[REMARK_ALONE] || row->remarks[REMARK_MISSING] ||
           row->remarks[REMARK_LEFT_OUT];
}

/* For a finding that names one of its ranks. */
static inline const char *row_proviso(const struct row *row)
{
    return row->remarks[REMARK_HOSTS_ASSUMED] ? "if hosts are ranked in the order of their names, "
                                              : "";
}

static inline double row_bus_factor(const struct row *row)
{
    return collective_bus_factor(row->key.kind, row->group_size);
}

/* The models' own, which is made when it is first asked for. */
struct collectives *collectives_of(struct models *models);

/* Once the models are resolved. It uses the rows' extras, and does its work only once. */
void collectives_measure(struct collectives *collectives);

/* The rank against which its clock is then given; itself if that is known against no other. */
struct rank *rank_find_root(struct rank *rank);

/* rows.c */

/* NULL if the text is empty. */
const char *intern(struct collectives *collectives, struct span text);

struct row *row_find(struct collectives *collectives, const struct row_key *key, enum basis basis);
const struct part *part_of_work(struct collectives *collectives, const struct activity *activity);

/* The hook that describes a row of work by its instruction. */
void row_see_instruction(void *context, struct work *work,
                         const struct hlo_instruction *instruction, const struct hlo_cost *cost);

/* buffers.c */

void buffers_add(struct collectives *collectives, const struct record *record);

/* What a buffer assignment says of the instruction's result, if one leaves no doubt. */
bool buffers_find(const struct collectives *collectives, const struct work_key *key,
                  struct payload *payload);

/* Makes a row for each collective that they name. */
void buffers_list(struct collectives *collectives);

/* pytorch.c */

/* The kernel itself, or a call around its launch, if one describes it; else NULL. */
const struct slice *description_of(const struct device_view *view, const struct slice *kernel);

const struct part *part_of_description(struct collectives *collectives, const struct op *op,
                                       const struct rank *rank);

/* gather.c */

void gather_runs(struct collectives *collectives);

/* pairing.c */

/* Takes each execution for a whole call, with its waiting. */
void pairing_add_alone(struct row *row, const struct run *run);

/* The runs are those of one group. */
void pairing_add_group(struct collectives *collectives, struct row *row, const struct run *runs,
                       size_t count);

/* groups.c */

/* Settles each row's group, its ring model and its times. */
void groups_measure(struct collectives *collectives);
