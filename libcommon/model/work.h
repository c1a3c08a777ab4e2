/*
 * A stream's device work, one row for each instruction of each program, for each of PyTorch's ops
 * with its shapes, or for each kernel that has neither. Together the rows hold all device time,
 * once. Memory grows with the rows, not with the events, nor with the hosts that run the same
 * program.
 *
 * Give it each source's totals, and then call work_resolve().
 */
#pragma once

#include "device/catalog.h"
#include "device/detect.h"
#include "hlo/cost.h"

#define UNKNOWN_TRIPS_REMARK "a loop of unknown trip count is counted once"

enum work_grouping {
    WORK_BY_INSTRUCTION, /* over all devices */
    WORK_BY_MODEL,
    WORK_BY_DEVICE,
};

/* It has no padding. What the grouping does not split by is zero. */
struct work_key {
    const struct module_content *content; /* NULL if the source lacks the module */
    const char *module;
    uint64_t program_id;
    const char *name;        /* of the instruction, or else of the kernel */
    const struct call *call; /* PyTorch's, whose name it then has */
    const struct device_model *model;
    const char *host;
    uint64_t device_ordinal;
    uint64_t place; /* of a listed instruction in its module */
    uint32_t device_kind;
    uint16_t has_program_id;
    uint16_t is_instruction;
};

/* In order of confidence. */
enum work_match {
    MATCH_NONE,
    MATCH_SCHEDULE, /* inferred, as is the next: the profile names only a command buffer */
    MATCH_KERNEL_NAME,
    MATCH_EVENT_NAME, /* which is the instruction's text */
    MATCH_MODULE_NAME,
    MATCH_PROGRAM_ID,
    MATCH_LISTED, /* from a module, with no event */
};

struct work {
    struct work_key key;
    picoseconds time_ps;
    uint64_t kernels;
    uint64_t calls;
    uint64_t runs;       /* of its kernels, that no other instruction's broke */
    const struct op *op; /* of its longest kernel */
    picoseconds longest_ps;
    enum device_kind device_kind;
    bool encloses;        /* one of its events held the next, or the one before */
    bool has_rough_calls; /* its kernels differ, and were not in order */
    bool has_gaps;        /* events beside its own may have been left out */
    bool is_untimed;      /* it is known only from counters that give no time */
    bool is_stray;        /* or from counters that fit nothing in the profile */
    enum work_match match;

    /* Set by work_resolve(). Strings are NULL, and counts unknown, where nothing gives them. */
    bool has_instruction;
    size_t place_in_entry; /* from 1, in the schedule; 0 if it is not of the entry computation */
    bool is_helper;        /* it names that, but is not the work of it */
    bool is_dropped;       /* its time is in other rows */
    struct work *moved_to; /* the one that it is in, if it is one */
    enum category category;
    const char *opcode;
    const char *target;
    const char *scope;
    const char *source; /* "file:line" */
    bool touches_host;  /* its memory, though it may only wait for a copy */
    bool is_async;      /* its event only starts the work, or waits for it */
    struct cost cost;
    const char *note;

    struct kernel *first_kernel; /* set by kernels_resolve() */

    void *extra;   /* the running analysis's own, and NULL when it begins */
    double weight; /* orders the rows of equal time, heaviest first */
};

/* Totals come by process and then by module, so the last look-up usually serves the next. */
struct work_cache {
    const struct source *source;
    const struct process *process;
    const struct device_model *model;
    const struct op *op;
    const struct module *module;
};

/* The rows of one module, as they were resolved. Some may have been dropped. */
struct module_rows {
    struct work_key key; /* with only its module, program id and content */
    VECTOR(struct work *) list;
};

/* Set `totals`, `grouping`, and `catalog` if that needs models; zero the rest. */
struct work_table {
    const struct totals *totals;
    enum work_grouping grouping;
    struct catalog *catalog;

    VECTOR(struct work *) rows; /* after work_resolve(): longest first, none dropped */
    picoseconds total_ps;
    bool is_listing;      /* the rows are from modules alone, and have no time */
    bool is_of_counters;  /* or from hardware counters alone */
    struct map novelties; /* its keys say which opcodes and types are unknown */
    unsigned frameworks;  /* of the stream, once it is resolved */

    struct module_cache *modules;
    VECTOR(struct module_rows) by_module;
    struct work_cache cache;
    struct map by_key;
    struct map strings;
};

/* Once a source has ended, and until the next does: the key of the row for an op on a track. */
struct work_key work_place(struct work_table *table, const struct track *track,
                           const struct op *op);

/* Likewise: adds the amounts of `part`, whose op ran on that track, to their row. */
void work_add_on_track(struct work_table *table, const struct track *track, struct work part);

/* Adds the amounts of `part` to the row with the key, which is made if need be. */
struct work *work_add(struct work_table *table, const struct work_key *key,
                      const struct work *part);

/* The same, and drops the row that the amounts came from. */
struct work *work_move(struct work_table *table, struct work *work, const struct work_key *key);

/* Whether an instruction may have several rows, as it does on several models of device. */
bool work_is_split(const struct work_table *table);

/* Adds the rows of a table that is not yet resolved to one that is by instruction. */
void work_fold(struct work_table *table, const struct work_table *split);

/* Empties the buffer into a string that lasts as long as the table; NULL if it was empty. */
const char *work_keep_string(struct work_table *table, struct buffer *text);

/* Fills `rows` and `total_ps`. */
void work_list_rows(struct work_table *table);

/* The row that has its time. */
static inline struct work *work_final(struct work *work)
{
    while (work->moved_to)
        work = work->moved_to;
    return work;
}

/* NAN if it is unknown. */
static inline double work_time_us(const struct work *work)
{
    return work->is_untimed || work->match == MATCH_LISTED ? NAN : microseconds_from(work->time_ps);
}

static inline bool work_is_costed(const struct work *work)
{
    return cost_is_known(&work->cost);
}

/* Once rows that are not split are resolved: the one that holds an op's time; NULL for a parent. */
const struct work *work_find(const struct work_table *table, const struct source *source,
                             const struct op *op);

bool work_is_on_same_devices(const struct work *a, const struct work *b);

/* The key with all but its module, program id and content zeroed. */
struct work_key work_program_key(const struct work_key *key);

int work_compare_keys(const struct work_key *a, const struct work_key *b);

void work_table_free(struct work_table *table);
