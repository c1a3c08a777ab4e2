/* What the parts of kernel-advise share. Throughout, NAN is unknown. */
#pragma once

#include "analysis/advise/advise.h"
#include "device/occupancy.h"
#include "model/columns.h"
#include "model/kernels.h"
#include "model/short_name.h"
#include "model/tiling.h"

/* What is kept of an instruction, as its row's `extra`. */
struct instruction_facts {
    const char *moves;            /* from which shape to which, if it only transposes or copies */
    bool keeps_layout;            /* then: it is a plain copy */
    bool copies_argument;         /* that is not donated */
    const struct work *neighbour; /* the longest op that feeds it, or that it feeds; or NULL */
    bool follows_neighbour;
    uint64_t needed_bytes; /* by the HLO, whatever was measured */
};

/* Time that one piece of advice might take off one row of work. */
struct claim {
    const struct work *work;
    double time_us;
};

enum advice_kind {
    ADVICE_LAYOUT,
    ADVICE_FUSION,
    ADVICE_PRECISION,
    ADVICE_TILE_WASTE,
    ADVICE_WAVE_WASTE,
    ADVICE_BLOCK_SIZE,
    ADVICE_GRID_TOO_SMALL,
    ADVICE_REGISTERS,
    ADVICE_SHARED_MEMORY,
    ADVICE_COALESCING,
    ADVICE_BANK_CONFLICTS,
    ADVICE_DIVERGENCE,
    ADVICE_LAUNCH_OVERHEAD,
    ADVICE_BELOW_ROOF,
    ADVICE_COUNT,
};

struct advice {
    enum advice_kind kind;
    const struct work *work; /* NULL if it is about many */
    const struct op *kernel; /* the one with most at stake; or NULL */
    double saving_us;
    double time_us; /* of the rows that it has claims on */
    size_t first_claim;
    size_t claim_count;
    struct phrase evidence;
    const char *action;
};

/* Two ops that might be one, or the eager programs that might. */
struct fusion {
    const struct work *producer; /* both NULL for eager programs */
    const struct work *consumer;
    double written_bytes; /* in each call, that need not be */
    double read_bytes;
    uint64_t calls;
    struct advice advice;
};

/* One-op programs, and which followed which. */
struct eager {
    VECTOR(struct eager_track) tracks; /* of the current source, by id */
    struct map changes;                /* likewise, by track and ops */
    struct map pairs;                  /* by rows of work */
};

struct advise {
    const struct advise_settings *settings;
    struct stream_writer *writer;
    struct roofs *roofs;
    const struct architecture *chosen; /* by --arch */
    struct kernel_table *kernels;
    struct eager eager;

    struct arena facts;
    VECTOR(struct fusion) fusions;
    VECTOR(struct advice) advice;
    VECTOR(struct advice) crumbs; /* too small to tell, and with no claims */
    VECTOR(struct claim) claims;
};

extern const struct table_spec advice_spec, kernel_summary_spec, occupancy_spec, access_spec,
    bottlenecks_spec, fusions_spec;

#define KERNEL_COLUMNS (TEXT, kernel), (TEXT, grid), (TEXT, block)
#define KERNEL_CELLS(of)                                                                           \
    .kernel = (of)->op->name,                                                                      \
    .grid = launch_shape_name((of)->launch.grid, (char[SHAPE_NAME_SIZE]){0}),                      \
    .block = launch_shape_name((of)->launch.block, (char[SHAPE_NAME_SIZE]){0})

#define OWNER_COLUMNS (TEXT, module), (TEXT, op), (TEXT, model)
#define OWNER_CELLS(advise, work)                                                                  \
    .module = (work)->key.module, .op = work_is_of_op(work) ? (work)->key.name : NULL,             \
    .model = roofs_model((advise)->roofs, work)->name

/* figures.c */

/* The evidence of divergence. */
struct phrase lanes_phrase(const struct metrics *counters);

double device_time_us(const struct advise *advise);
double work_roof_pct(const struct advise *advise, const struct work *work);

/* How busy the busier of memory and arithmetic is: by its counters, or else by its op's roof. */
double kernel_busy_pct(const struct advise *advise, const struct kernel *kernel);

bool kernel_is_short(const struct advise *advise, const struct kernel *kernel);
bool is_limited_by_arithmetic(const struct advise *advise, const struct kernel *kernel);

/* Neither a collective nor a transfer, which other programs explain. */
bool work_is_advisable(const struct work *work);

/* occupancy.c */

/* How a kernel's launch fits its device. */
struct fit {
    const struct architecture *architecture; /* may be NULL */
    struct launch launch;                    /* vetted */
    struct occupancy occupancy;              /* all zeros if there is no architecture or block */
    double pct;                              /* if that is exact */
    bool is_tied; /* registers limit it, and shared memory allows no more */
    double best_pct;
    uint64_t best_threads;
    double units;
    double waves;
    double lanes_pct;  /* of its warps' lanes, that its blocks have threads for */
    double filled_pct; /* of the units, by one block each */
};

struct fit fit_of(const struct advise *advise, const struct kernel *kernel);

/* Whether its grid is too small, or its occupancy too low; and the evidence for each. */
bool fit_leaves_units_idle(const struct advise *advise, const struct fit *fit);
bool fit_is_cramped(const struct advise *advise, const struct kernel *kernel,
                    const struct fit *fit);
struct phrase grid_phrase(const struct fit *fit);
struct phrase occupancy_phrase(const struct fit *fit);

void advise_write_occupancy(const struct advise *advise);

/* graph.c: what visits a module. */
void advise_see_row(void *advise, struct work *work, const struct hlo_instruction *instruction,
                    const struct hlo_cost *cost);
void advise_see_rows(void *context, const struct hlo_costs *costs, const struct module_rows *rows);

/* eager.c: two hooks, and what then adds to the fusions. */
void eager_see_event(struct filter *filter, const struct event *event);
bool eager_see_record(struct filter *filter, const struct record *record, struct error *error);
void eager_find_runs(struct advise *advise);

/* fusions.c: keeps a pair if it would save something; then adds the eager runs, and sorts. */
void fusions_weigh(struct advise *advise, struct fusion *fusion);
void fusions_finish(struct advise *advise);
void advise_write_fusions(const struct advise *advise);

/* A rule looks at one row of work, or at one of its kernels, and may have a hint. */
struct hint {
    enum advice_kind kind;
    double share; /* of the time of what it looked at, that might be saved; 0 for no hint */
    struct phrase evidence;
    const char *action;
};

#define NO_HINT ((struct hint){0})

static inline const char *precision_action(const struct op *op)
{
    return op->framework == FRAMEWORK_TORCH
               ? "multiply in bfloat16 or float16, and accumulate in f32 (torch.autocast)"
               : "multiply in bfloat16 or float16, and accumulate in f32 (preferred_element_type)";
}

typedef struct hint op_rule(const struct advise *advise, const struct work *work);
typedef struct hint kernel_rule(const struct advise *advise, const struct kernel *kernel);

/* Each list ends in NULL. */
extern op_rule *const op_rules[];
extern kernel_rule *const kernel_rules[];

/* One change cures these in all kernels, so they share a row. Their evidence follows a subject. */
extern kernel_rule *const pooled_rules[];

/* access.c */
kernel_rule coalescing_rule, bank_conflicts_rule;
void advise_write_access(const struct advise *advise);

/* rules.c. The claims of one piece of advice are made together. */
void advice_claim(struct advise *advise, struct advice *advice, const struct work *work,
                  double saving_us);

/* Fills `advice`, once the fusions are found. */
void advise_apply_rules(struct advise *advise);

void advise_write_bottlenecks(const struct advise *advise);

/* Tables advice and kernel_summary. */
void advise_write_advice(struct advise *advise);
