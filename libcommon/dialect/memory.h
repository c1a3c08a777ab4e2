/* The events that XLA's and PyTorch's allocators leave in a profile, and those of a log. A
 * snapshot's are in Kineto's words, with more. */
#pragma once

#include "dialect/tracks.h"
#include "stream/record.h"

#define SNAPSHOT_CATEGORY "memory_snapshot"
#define OOM_CATEGORY "memory_failure"

/* The names of events. */
#define MEMORY_CHANGE "[memory]"
#define MEMORY_REFUSAL "[OutOfMemory]"
#define MEMORY_HELD "[held]" /* a block that was live before the first change */
#define MEMORY_POOL "[pool]" /* the allocator's state at the end */

/* The attributes of their ops, and of their process. */
#define MEMORY_ALLOCATOR "allocator"
#define MEMORY_OP "op"
#define MEMORY_SOURCE "source"
#define MEMORY_FUNCTION "function"
#define MEMORY_STACK "stack"
#define MEMORY_REFUSER "refuser" /* absent for PyTorch's allocator */
#define MEMORY_SPACE "space"
#define MEMORY_UNTIMED "untimed" /* times only give the order */

#define MEMORY_EXECUTABLES "executables" /* an allocator */
#define REFUSER_XLA "xla"
#define REFUSER_COMPILER "compiler"

#define MEMORY_BLOCK_FIELDS                                                                        \
    ((const char *const[]){"Bytes", "Addr", "Total Allocated", "Total Reserved", NULL})
#define MEMORY_SAMPLE_FIELDS ((const char *const[]){"Bytes", "Blocks", "Total Allocated", NULL})

enum pool_figure {
    POOL_SEGMENTS,
    POOL_RESERVED,
    POOL_ALLOCATED, /* rounded up, and without the blocks that wait to be freed */
    POOL_FREE,
    POOL_LARGEST_FREE,
    POOL_FIGURE_COUNT,
};

enum refusal_figure {
    REFUSAL_REQUESTED,
    REFUSAL_ALLOCATED,
    REFUSAL_RESERVED,
    REFUSAL_FREE, /* of the device */
    REFUSAL_CAPACITY,
    REFUSAL_ALLOWED,
    REFUSAL_OWN, /* all that the process holds */
    REFUSAL_POOLS,
    REFUSAL_FREE_PCT,
    REFUSAL_PARAMETERS,
    REFUSAL_OUTPUTS,
    REFUSAL_TEMPORARIES,
    REFUSAL_LARGEST, /* buffer */
    REFUSAL_UNPADDED,
    REFUSAL_MESSAGES, /* that told of it */
    REFUSAL_FIGURE_COUNT,
};

/* Their names as fields, with NULL after them. */
extern const char *const pool_fields[], *const refusal_fields[];

/* None is 0, which is free to mean that nobody has asked yet. */
enum memory_event {
    EVENT_OF_NO_MEMORY = 1,
    EVENT_XLA_ALLOCATION,
    EVENT_XLA_FREE,
    EVENT_KINETO_CHANGE,
    EVENT_KINETO_REFUSAL, /* out of memory */
    EVENT_SNAPSHOT_HELD,
    EVENT_SNAPSHOT_POOL,
    EVENT_LOG_SAMPLE,
    EVENT_LOG_ENTER,
    EVENT_LOG_EXIT,
    EVENT_LOG_ASIDE,
};

/* The name is the op's, or the event's own. */
enum memory_event memory_event_of(const struct op *op, struct span name);

#define NO_PARTNER SIZE_MAX

/* Bytes are NAN where they are unknown. A double holds any real amount exactly. */
struct reading {
    int64_t time;
    double used; /* of the device, by anyone */
    double total;
    double allocated; /* in the allocator's live blocks */
    double reserved;  /* that the allocator holds, live or not */
};

/* Where in the user's code a block was allocated. Any may be NULL. */
struct code_site {
    const char *source;
    const char *function;
    const char *stack; /* from the outermost frame, with semicolons between */
    const char *op;
};

/* A profile's record of one allocation or free. */
struct allocation {
    struct reading after;
    size_t order; /* in the input */
    bool is_free;
    bool has_address;
    bool is_earlier; /* than the profile */
    uint32_t blocks; /* that it stands for */
    uint64_t address;
    double bytes; /* granted; a free that does not say has its partner's */
    double requested_bytes;
    double fragmentation; /* external, by the allocator's own figure */
    const char *op;
    const char *shape;
    const struct code_site *site; /* or NULL */
    const struct track *track;
    size_t partner; /* the free of an allocation, and the reverse */
};

/* The allocator that an event is of. */
struct allocator {
    struct buffer name;
    const char *kind;
    enum device_kind device_kind;
    uint64_t ordinal;
    bool has_ordinal;
};

/* The op and the shape are interned in `strings`. It has no site. */
struct allocation allocation_read(struct allocator *allocator, const struct event *event,
                                  enum memory_event kind, struct map *strings);

struct code_site site_read(const struct event *event, struct map *strings);

/* A request that could not be met. */
struct refusal {
    int64_t time; /* in its source's ticks */
    double figures[REFUSAL_FIGURE_COUNT];
    const char *refuser;
    const char *space;
    const char *source;
    const char *shape;
};

struct refusal refusal_read(const struct event *event, struct map *strings);

/* One for each of the fields. */
void figures_read(double *figures, const struct event *event, const char *const *fields);

/* All the memory of a device; or NAN. */
double process_memory_bytes(const struct process *device);
