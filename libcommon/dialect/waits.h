/* The calls by which a host, or a stream, waits; and the others that hold a step up. */
#pragma once

#include "stream/record.h"

enum host_deed {
    DEED_OTHER,
    DEED_WAIT,     /* for the device */
    DEED_LOCK,     /* it waits for another thread, which may be waiting for the device */
    DEED_ALLOCATE, /* or frees, without waiting */
    DEED_FREE,     /* which waits for the device first */
    DEED_UPLOAD,   /* JAX's, whose copy has no correlation id */
    DEED_JOIN,     /* it makes a stream wait for another */
    DEED_GRADIENT, /* a node of the backward pass */
    DEED_EXCHANGE, /* a collective on the host */
};

/* By the name of a runtime's call, or of a library's function. */
enum host_deed deed_of_call(const char *name);
enum host_deed deed_of_function(const char *function);

/* What the name of a user's function or annotation suggests that it does. */
enum purpose {
    PURPOSE_UNKNOWN,
    PURPOSE_OUTPUT,
    PURPOSE_MAYBE_INPUT,
    PURPOSE_INPUT,
};

enum purpose purpose_of_name(const char *name);

/* Of a whole frame: whether it waits for an item of one of Python's queues. */
bool frame_waits_for_queue(const char *frame);

/* What a user writes to get the op or the function that blocks: ".item()". Else the name itself. */
const char *blocking_call_spelling(const char *name);

#define STREAM_WAIT_NAME "Stream Wait Event"
#define STREAM_WAIT_FIELDS "wait_on_stream", "wait_on_cuda_event_record_corr_id"

/* What Kineto records, if it is asked to, of a stream's wait for an event of another. */
struct stream_wait {
    uint64_t stream;      /* that is waited for */
    uint64_t recorded_by; /* the correlation id of the call that recorded the event */
};

bool op_is_stream_wait(const struct op *op);
bool stream_wait_read(struct stream_wait *wait, const struct event *event);
