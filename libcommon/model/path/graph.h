/*
 * What waited for what in a profile's steady steps, as critical-path(1) has it. Each thread and
 * each stream is a lane of nodes. A node follows the one before it, and any that it has an edge
 * from.
 *
 * An edge keeps only its slack: how much later it could have come without delaying its node. So
 * a replay works out how much earlier each node would end, and no change gives the measured time.
 * Times are microseconds since the start of a worker's window.
 */
#pragma once

#include "model/models.h"
#include "model/steps.h"

#define NO_NODE UINT32_MAX

/* The names of what the profile gives none. */
#define BETWEEN_OPS "(between ops)"
#define UNNAMED_WORK "(outside any span)"
#define UNNAMED_WAIT "block_until_ready() or the like"

enum cause {
    CAUSE_COMPUTE,
    CAUSE_COMMUNICATION,
    CAUSE_STRAGGLER,
    CAUSE_TRANSFER,
    CAUSE_INPUT,
    CAUSE_COMPILE,
    CAUSE_ALLOCATOR,
    CAUSE_SYNC, /* no subject has it: it is part of the time of `launch` */
    CAUSE_LAUNCH,
    CAUSE_HOST,
    CAUSE_UNSEEN,
    CAUSE_COUNT,
};

extern const char *const cause_names[CAUSE_COUNT];

/* Where in the user's program. Any may be NULL. */
struct origin {
    const char *scope;
    const char *source;
    const char *function;
    uint64_t author; /* of that */
};

enum blocking {
    BLOCKS_NOT,
    BLOCKS_BY_CHOICE, /* the user asked for a result, or for memory to be freed */
    BLOCKS_PERFORCE,  /* for another thread, or for room in a queue */
};

/* What a node's time goes to. All before `index` is its key, and its texts are interned. */
struct subject {
    const char *name;
    struct origin origin;
    const struct work *work;           /* NULL on the host */
    const struct op *op;               /* likewise */
    const struct device_view *laggard; /* of a straggler's */
    const struct row *row;             /* of a collective, if it is known */
    double speed_up;                   /* that the graph's maker was asked for; else 1 */
    uint32_t cause;
    uint16_t blocking;
    bool is_outer_named; /* its name is of a span around its origin's function */
    bool is_in_op;       /* of the host's work */

    uint32_t index;
    uint64_t count; /* of its nodes that last, or block */
    double total_us;
};

static inline struct span subject_key(const struct subject *subject)
{
    return (struct span){(const char *)subject, offsetof(struct subject, index)};
}

/* The first subjects, which are those of the time before a node. */
enum gap {
    GAP_NONE,
    GAP_QUEUED,
    GAP_LAUNCH,
    GAP_UNSEEN,
    GAP_COUNT,
};

struct node {
    double start;
    double end;
    float slack;     /* of the node before it */
    uint32_t holder; /* that held it up; NO_NODE for the first of a lane */
    uint32_t edges;  /* the first; or 0 */
    uint32_t subject : 30;
    uint32_t gap : 2; /* the subject of the time since its holder's end */
};

struct edge {
    uint32_t from;
    uint32_t next;
    float slack;
};

/* Its first node is the start of the window, and lasts no time. */
struct lane {
    uint32_t first;
    uint32_t end;
    const struct worker *worker;
    const struct device_view *view; /* for a thread, its worker's first */
    const char *name;               /* NULL for the lane that only ends the window */
    bool is_thread;
};

/* A device, and its part of the window. */
struct member {
    const struct device_view *view;
    const struct step *steps;
    size_t step_count;       /* 0 if it has none */
    const struct rank *rank; /* if it has collectives */

    /* If it is a straggler: by the name of an op, the share of its time that the others need. */
    struct map paces;
    double excess_pct;
    size_t slow_steps;
};

struct pause {
    double start;
    double end;
};

/* A process on a host, and the devices that it drives. They have one clock. */
struct worker {
    VECTOR(struct member) members; /* the busiest first */
    int64_t start;                 /* ticks */
    int64_t end;
    double tick_us;
    VECTOR(struct pause) pauses; /* between the profiler's cycles */
    VECTOR(double) compilations; /* their lengths */

    const void *clock; /* equal for those whose clocks are known against each other */
    double ahead_us;   /* where its window starts on that clock */
    uint32_t finish;   /* the node at its end */
    double slack;      /* of that, against the last worker's; INFINITY if it is left out */
};

/* Nodes that can be replayed one after another. */
struct stretch {
    uint32_t first;
    uint32_t end;
};

/*
 * How many times as fast a slice is to be, on that track. `work` is NULL for the host's. `name` is
 * what the tables call it; NULL for the host's side of an op, since that name means its kernels.
 */
typedef double speed_rule(void *context, const struct device_view *view, const struct track *track,
                          const struct slice *slice, const struct work *work, const char *name);

/* Set `models`, and any rule with its context; zero the rest. */
struct path_graph {
    struct models *models;
    speed_rule *rule;
    void *context;

    VECTOR(struct worker) workers;
    const struct worker *last; /* to finish; NULL if there is nothing to build a graph of */
    size_t step_count;         /* 1 if there are no steps */
    size_t warm_up_count;
    size_t device_count; /* 0 if the host's ops are the work */

    VECTOR(struct node) nodes;
    VECTOR(struct edge) edges;
    VECTOR(struct lane) lanes;
    VECTOR(struct stretch) order;
    struct map subjects;
    struct map strings;

    /* What had to be mended. */
    uint64_t early_count; /* of work that starts before its launch */
    double shifted_us;    /* the most that a device's clock was moved for that */
    uint64_t cycle_count;
};

/* Once the models are resolved. */
void graph_build(struct path_graph *graph);

static inline struct subject *graph_subject(const struct path_graph *graph, size_t index)
{
    return graph->subjects.values.items[index];
}

const struct lane *graph_lane(const struct path_graph *graph, uint32_t node);

static inline double worker_time(const struct worker *worker, int64_t ticks)
{
    return (double)(ticks - worker->start) * worker->tick_us;
}

/* How much of that time the profiler was not recording. */
double worker_paused(const struct worker *worker, double start, double end);
