/*
 * Writes what another profiler has recorded in the words of Kineto, which every analysis knows:
 * a process for each of the system's, and one for each GPU that it uses. Times are nanoseconds.
 */
#pragma once

#include "dialect/copies.h"
#include "dialect/launch.h"
#include "import/importer.h"

#define NO_LINK UINT64_MAX

/* A process of the system. */
struct owner {
    uint64_t pid;
    size_t index;
    uint64_t id;   /* of its host's record */
    uint64_t rank; /* or COUNT_UNKNOWN */
    size_t gpu_count;
};

struct owned_gpu {
    struct owner *owner;
    uint64_t number; /* as the profiler has it */
    uint64_t id;
};

/* Set `import`, and zero the rest. */
struct recorder {
    struct import *import;
    bool counts_from_first; /* its clock has no origin, so the first event gives one */
    int64_t origin;
    int64_t last_end;
    uint64_t work_count;

    struct map owners;
    struct map gpus;
    struct map tracks;
    struct map ops;
    struct buffer op;
    size_t attributes_start;
    size_t attribute_count;
    struct buffer values; /* of the next event */
    uint32_t value_count;
    uint64_t process_count;

    VECTOR(struct annotation) annotations;
    struct map families; /* of their names */
    bool has_steps;      /* that are marked as such */
};

struct owner *recorder_owner(struct recorder *recorder, uint64_t pid);

/* Tracks. */
uint64_t recorder_thread(struct recorder *recorder, struct owner *owner, uint64_t tid);
void recorder_name_thread(struct recorder *recorder, struct owner *owner, uint64_t tid,
                          struct span name);

enum lane_kind {
    LANE_STREAM,
    LANE_QUEUE,
    LANE_COPIES,
    LANE_WAITS
};

uint64_t recorder_lane(struct recorder *recorder, struct owner *owner, uint64_t gpu,
                       enum lane_kind kind, uint64_t number);

/* What XLA's ranges say of the work that is launched in them. Any may be empty. */
struct instruction_name {
    struct span op;
    struct span module;
    struct span program_id;
    struct span prefix; /* of the scope */
    struct span scope;
};

/* Of a kernel, or of a whole graph. */
struct kernel_facts {
    struct span name;
    struct launch launch;
    uint64_t graph;                             /* 0 outside one */
    uint64_t graph_node;                        /* likewise */
    const struct instruction_name *instruction; /* or NULL */
};

/* Ops. That of a copy or a memset has one value, its bytes. */
uint64_t recorder_kernel(struct recorder *recorder, const struct kernel_facts *facts);
uint64_t recorder_copy(struct recorder *recorder, enum direction direction, const char *memories,
                       const struct instruction_name *instruction);
uint64_t recorder_call(struct recorder *recorder, struct span name);

/* Any other: open it, add any attributes, and close it with the names of its values, or NULL. */
void recorder_open_op(struct recorder *recorder, struct span name, const char *category);
struct buffer *recorder_attribute(struct recorder *recorder, const char *key);
uint64_t recorder_close_op(struct recorder *recorder, const char *const *fields);

/* For the next event. */
void recorder_value(struct recorder *recorder, uint64_t count);

/* Processes number their calls alike, so each gets a range of ids. */
uint64_t recorder_link(const struct owner *owner, uint64_t correlation_id);

void recorder_add(struct recorder *recorder, uint64_t track, uint64_t op, int64_t start,
                  int64_t end, uint64_t link);

/* A range that a program marks, by NVTX or ROCTx. */
struct range {
    struct owner *owner;
    uint64_t tid;
    int64_t start;
    int64_t end;
    struct span text;
    bool is_of_library; /* and so no step */
};

/* ranges.c: PyTorch's ops become ops, with their shapes; the rest are annotations. */
void recorder_add_range(struct recorder *recorder, const struct range *range);

/* After the last: marks the steps that repeated ranges show, unless some are marked already. */
void recorder_find_steps(struct recorder *recorder);

/* What a profiler says of a GPU. 0 and empty are unknown. */
struct gpu_facts {
    uint64_t ordinal;
    struct span name;
    uint64_t major;
    uint64_t minor;
    uint64_t units;
    uint64_t memory_bytes;
    uint64_t bytes_per_s;
    uint64_t clock_hz;
};

/* Once for each of `gpus`, after the last event. */
void recorder_describe_gpu(struct recorder *recorder, const struct owned_gpu *gpu,
                           const struct gpu_facts *facts);

/* Writes the source, and warns if there is no work: `remedy`, if there is one, says how to record
 * some. */
void recorder_finish(struct recorder *recorder, const char *format, struct span host,
                     uint64_t origin_ns, uint64_t world_size, const char *remedy);

void recorder_free(struct recorder *recorder);
