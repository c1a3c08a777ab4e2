/*
 * What a stream has defined so far: sources, their processes and tracks, ops and HLO modules.
 * Everything here lasts, at one address, until profile_free(). A later record may amend a source,
 * a process or a track, so nothing should be concluded from them before their source ends.
 *
 * Strings are interned: equal strings are equal pointers. NULL is unknown.
 */
#pragma once

#include "base/map.h"
#include "base/spool.h"
#include "stream/value.h"

/* What an op's attributes show it to be. Flags, so that a track can sum up its events. */
enum op_kind {
    OP_KERNEL = 1 << 0,
    OP_COPY = 1 << 1,
    OP_MEMSET = 1 << 2,
    OP_CPU = 1 << 3,      /* an instruction that ran on a numbered CPU device */
    OP_CPU_OLD = 1 << 4,  /* named after its instruction, with no device and no launch */
    OP_ASIDE = 1 << 5,    /* no work, even on a stream: an annotation, a wait, a mark */
    OP_MARK = 1 << 6,     /* a moment or a counter's reading, not a span */
    OP_COUNTERS = 1 << 7, /* its values are the hardware counters of one launch of a kernel */
    OP_GPU_WORK = OP_KERNEL | OP_COPY | OP_MEMSET,
};

#define COUNTERS_CATEGORY "counters"

/* The host's calls that tell what work there should be. */
enum launch_role {
    LAUNCH_NONE,
    LAUNCH_KERNEL,
    LAUNCH_GRAPH,
    LAUNCH_CAPTURE_BEGIN, /* launches from here to the end only build a graph */
    LAUNCH_CAPTURE_END,
};

/* Whose words an op shows. Flags, since a stream may hold both. */
enum framework {
    FRAMEWORK_XLA = 1 << 0,
    FRAMEWORK_TORCH = 1 << 1,
};

/* Then nothing should be said in JAX's or XLA's words. */
static inline bool is_only_pytorch(unsigned frameworks)
{
    return frameworks == FRAMEWORK_TORCH;
}

/* A name and the attributes that stay constant. All sources share the ops that are equal. */
struct op {
    size_t index;     /* counts from 0 over the whole stream, for an analysis's own vectors */
    const char *name; /* "" if it has none */
    bool is_nameless; /* then each event's first value is its name */
    msgpack_object attributes;   /* a map */
    msgpack_object_array fields; /* the names of its events' values */

    /* From the attributes. */
    unsigned kind;
    enum launch_role launch_role;
    unsigned framework;
    bool is_in_graph;          /* as far as it says so */
    bool is_in_command_buffer; /* XLA's graph, whose name it has in place of its instruction's */
    bool awaits_alignment;     /* and nothing has tried to find that instruction yet */
    bool is_aligned;           /* its instruction was found so */
    const char *hlo_op;
    const char *hlo_module;
    const char *hlo_category; /* a TPU's */
    const char *scope;
    bool has_program_id;
    uint64_t program_id;     /* with none, still a number that tells a TPU's namesakes apart */
    uint64_t device_ordinal; /* of OP_CPU */

    /* Only on the copy that a kernel of PyTorch's is given once its launch is known. */
    const struct call_site *site;
    bool ends_call;
};

static inline struct span op_text(const struct op *op, const char *key)
{
    return value_text(value_get(&op->attributes, key));
}

/* The place of a value among those of the op's events, or -1. */
int64_t op_field(const struct op *op, struct span name);

/* A module's bytes, stored once however many sources carry them. */
struct module_content {
    size_t index;
    uint64_t hash;
    uint64_t offset; /* in the profile's spool */
    size_t size;
    const char *format;
    const char *file; /* the first that had it, for messages */
};

struct module {
    const char *name;
    bool has_program_id;
    uint64_t program_id;
    bool is_shared; /* it is from a dump, and serves any source that lacks its own */
    const struct module_content *content;
};

struct track {
    size_t id; /* within its source */
    struct process *process;
    msgpack_object tid; /* the profiler's own id: a number or a string */
    const char *name;
    uint64_t event_count;
    unsigned op_kinds;   /* of all its events */
    unsigned frameworks; /* likewise */
    bool is_held;        /* by the stream reader's rewriter */
    struct track *next;  /* of the same process */
};

struct process {
    size_t id; /* within its source */
    struct source *source;
    msgpack_object pid; /* the profiler's own id: a number or a string */
    const char *name;
    const char *host;  /* if it is not its source's */
    const char *label; /* Kineto names a process after its program, and labels it "GPU 0" */
    bool has_rank;
    uint64_t rank;
    bool has_owner;
    uint64_t owner; /* the system's pid, equal for a host and the devices that it drives */
    msgpack_object attributes;
    const char *kind; /* the user's override of detection, and why */
    const char *reason;
    struct track *tracks;
};

/* One file. Each segment of a stream has one. */
struct source {
    size_t index;
    const char *file;
    const char *host;
    int64_t tick_ps;
    uint64_t origin_ns; /* since 1970; 0 if it is unknown */
    uint64_t clock_ns;  /* if so, the origin on the profiler's own clock */
    bool has_clock;
    bool states_host;       /* and its file's name does not just stand for that */
    bool has_whole_cpu_ops; /* they last until their last thread ends */
    uint64_t world_size;    /* the ranks of its job; 0 if that is unknown */
    bool is_vendors;
    bool is_filtered;                   /* some of its events were left out on purpose */
    bool is_live;                       /* it is read as it is written, until an interrupt */
    VECTOR(struct process *) processes; /* by id, with NULL in the gaps */
    VECTOR(struct track *) tracks;      /* likewise */
    VECTOR(struct module) modules;
};

static inline const char *process_host(const struct process *process)
{
    return process->host ? process->host : process->source->host;
}

/* Set up by profile_start(). */
struct profile {
    VECTOR(struct source *) sources;
    unsigned frameworks; /* of all ops and modules */

    struct map strings;
    struct map values;
    struct map ops;
    struct map contents;
    size_t content_count;
    struct spool module_bytes;
    struct arena arena;
    msgpack_zone *zone;
    struct buffer scratch;
};

void profile_start(struct profile *profile);
void profile_free(struct profile *profile);

/* The earliest of its sources' origins; 0 if none is known. */
uint64_t profile_first_origin_ns(const struct profile *profile);

/* Where a source's times begin, on a clock that begins then. */
static inline picoseconds profile_offset_ps(uint64_t first_origin_ns, const struct source *source)
{
    return source->origin_ns ? (picoseconds)(source->origin_ns - first_origin_ns) * 1000 : 0;
}

/* The interned copy of a string, or NULL if the stream has not had it. */
const char *profile_find_string(const struct profile *profile, const char *string);

/* Replaces the contents of `out` with a module's bytes. */
MUST_CHECK bool profile_load_module(const struct profile *profile,
                                    const struct module_content *content, struct buffer *out,
                                    struct error *error);

/* For the stream reader: each applies a record, given by its fields, which need not last. */

struct source *profile_add_source(struct profile *profile);
MUST_CHECK bool profile_amend_source(struct profile *profile, struct source *source,
                                     const msgpack_object *fields, struct error *error);
void profile_define_process(struct profile *profile, struct source *source, size_t id,
                            const msgpack_object *fields);
MUST_CHECK bool profile_define_track(struct profile *profile, struct source *source, size_t id,
                                     const msgpack_object *fields, struct error *error);
const struct op *profile_define_op(struct profile *profile, const msgpack_object *fields);
MUST_CHECK bool profile_add_module(struct profile *profile, struct source *source,
                                   const msgpack_object *fields, struct error *error);

/* Whether any source is of Nsight Systems or rocprofv3. */
bool profile_is_vendors(const struct profile *profile);
