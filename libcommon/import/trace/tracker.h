/* What a trace's events mean: its processes, tracks and ops. The syntax is in trace.c. */
#pragma once

#include "stream/importer.h"

enum trace_field {
    TRACE_PHASE,
    TRACE_CATEGORY,
    TRACE_NAME,
    TRACE_PID,
    TRACE_TID,
    TRACE_START,
    TRACE_DURATION,
    TRACE_FIELD_COUNT,
};

/* One element of traceEvents. Its arguments are packed, and sorted by where they will go. */
struct trace_event {
    struct buffer texts[TRACE_FIELD_COUNT];
    struct buffer constants; /* names and values in turn */
    struct buffer field_names;
    struct buffer values;
    size_t constant_count;
    size_t value_count;
    bool has_correlation_id;
    uint64_t correlation_id;
    bool has_hlo_op;
    bool has_hlo_category;
};

void trace_event_clear(struct trace_event *event);
void trace_event_free(struct trace_event *event);

/* Set `import`, and zero the rest. */
struct tracker {
    struct import *import;
    bool is_crowded;
    uint64_t unclean_strings;

    struct map processes; /* by pid */
    struct map tracks;    /* by process and tid */
    struct map ops;
    size_t op_bytes;
    struct buffer key;
    msgpack_zone *zone;

    bool has_origin;
    picoseconds origin_ps;
    uint64_t flow_count;
    uint64_t metadata_count;
    uint64_t unmatched_count;
};

/* It may take the event's buffers, and leave others. */
MUST_CHECK bool tracker_add(struct tracker *tracker, struct trace_event *event,
                            struct error *error);

/* `header` is a map of what stood beside traceEvents. */
MUST_CHECK bool tracker_finish(struct tracker *tracker, const msgpack_object *header,
                               struct error *error);

void tracker_free(struct tracker *tracker);

/* For header.c. */

struct trace_process {
    size_t id;
    bool is_gpu; /* by its label, or by its kernels */
};

MUST_CHECK bool trace_write_header(struct tracker *tracker, const msgpack_object *header,
                                   struct error *error);
