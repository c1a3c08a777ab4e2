/* What a trace's events mean: its processes, tracks and ops. The syntax is in document.h. */
#pragma once

#include "dialect/attributes.h"
#include "import/importer.h"
#include "import/trace/cpu_ops.h"
#include "import/trace/scan.h"

struct recent_rule {
    struct attribute_rule rule;
    size_t size;
    char name[48]; /* of an argument */
};

/* Set the first two, and zero the rest. */
struct tracker {
    struct import *import;
    bool is_capture; /* then only the host's calls are kept */
    bool is_crowded;
    uint64_t unclean_strings;

    struct map processes; /* by pid */
    struct map tracks;    /* by process and tid */
    struct map ops;
    struct recent_rule recent[512];
    size_t op_count; /* declared */
    size_t op_bytes; /* of those that are remembered */
    struct cpu_ops cpu_ops;
    VECTOR(struct waiting_point) waiting_points;
    struct map texts; /* of those */

    /* Of the current event. */
    struct trace_track *track;
    struct buffer key;
    struct buffer field_names;
    struct buffer values;

    bool has_origin;
    picoseconds origin_ps;
    bool has_correlation_ids;
    uint64_t metadata_count;
    uint64_t unmatched_count;
};

MUST_CHECK bool tracker_add(struct tracker *tracker, const struct trace_event *event,
                            struct error *error);

/* `header` is a map of what stood beside traceEvents. */
void tracker_finish(struct tracker *tracker, const msgpack_object *header);

void tracker_free(struct tracker *tracker);

/* For header.c. */

struct trace_process {
    size_t id;
    bool is_gpu;    /* by its label, or by its kernels */
    bool is_device; /* by XLA's name for it */
};

void trace_write_header(struct tracker *tracker, const msgpack_object *header);

/* False if the header gives none. */
bool trace_rank(const msgpack_object *header, uint64_t *rank);
