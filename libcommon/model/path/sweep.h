/* Going through a host's thread in order of time, and making nodes of it. */
#pragma once

#include "dialect/frames.h"
#include "dialect/waits.h"
#include "model/path/builder.h"

enum span_kind {
    SPAN_OTHER = 1,
    SPAN_STEP,
    SPAN_ANNOTATION,
    SPAN_CANDIDATE, /* an annotation, unless it is within an op */
    SPAN_FRAME,
    SPAN_OP, /* or a call of the runtime */
};

/* Of a slice's op, on a thread. */
struct span_facts {
    enum span_kind kind; /* 0 until it is asked for */
    enum chore chore;
    enum host_deed deed;
    enum author author;
    enum purpose purpose;
    bool is_dispatch;
    bool is_built_in;
    bool is_synchronous; /* a call for a copy */
    const char *name;
    const char *source;
    const char *scope; /* if it is a module of PyTorch's */
    uint32_t subject;  /* that it had last */
};

/* What a slice is, or has within it. Flags. */
enum holding {
    HOLDS_REQUEST = 1 << 0,
    HOLDS_WORK = 1 << 1, /* a request for more than a copy; with no device, an op */
    HOLDS_UPLOAD = 1 << 2,
    HOLDS_BULK = 1 << 3,
    HOLDS_COMPILE = 1 << 4,
    HOLDS_WAIT = 1 << 5,
    HOLDS_ALLOCATION = 1 << 6,
};

/* What the time in a slice goes to, where no slice within it says otherwise. */
struct context {
    struct subject key;
    uint32_t subject; /* 0 until it is needed */
    double end;
    const struct slice *slice;
    const struct span_facts *entry; /* the user's call that leads here; or NULL */
    bool is_in_op;
    bool is_launching; /* the op launches work */
    bool is_settled;   /* its cause holds for the ops within it */
    bool is_opaque;    /* a call that is known not to wait for the device */
    bool lacks_name;   /* it is settled, but not yet by a span of the user's */
    bool ends_window;
};

/* A time in which a thread works for the main one. */
struct errand {
    size_t thread; /* among the host's */
    double start;
    double end;
    bool is_gradient;
    uint32_t fork; /* the main thread's node that sets it off */
    uint32_t join; /* and the one that waits for it; or NO_NODE */
};

struct sweep {
    struct builder *builder;
    const struct device_view *view;
    double end;          /* of the window */
    double held_up_us;   /* a launch that takes longer may have waited for room in the queue */
    uint32_t upload_kib; /* the largest */
    VECTOR(struct errand) errands; /* by start for the main thread, and then by thread */
    size_t next_errand;

    /* Of the current thread. */
    size_t thread;
    bool is_main;
    bool is_on_errand;
    bool has_loader;
    bool has_input;        /* since work was last launched */
    VECTOR(uint8_t) holds; /* by slice */
    VECTOR(struct context) stack;
    double now;
    uint32_t sealed;         /* the last node that may not grow */
    uint32_t unlaunched;     /* the first since work was launched, or a step ended */
    struct request *pending; /* whose point is yet to come */
    double pending_at;
};

static inline struct context *sweep_context(const struct sweep *sweep)
{
    return &sweep->stack.items[sweep->stack.count - 1];
}

/* Within the window. */
static inline double sweep_time(const struct sweep *sweep, int64_t ticks)
{
    return MIN(MAX(worker_time(sweep->builder->worker, ticks), 0), sweep->end);
}

/* The last node, which then ends now for good. */
static inline uint32_t sweep_seal(struct sweep *sweep)
{
    return sweep->sealed = (uint32_t)sweep->builder->graph->nodes.count - 1;
}

/* spans.c */

void spans_learn(struct builder *builder, struct span_facts *facts, const struct op *op);

static inline struct span_facts *span_of(struct builder *builder, const struct slice *slice)
{
    struct span_facts *facts = &builder->spans.items[slice->op];

    if (!facts->kind)
        spans_learn(builder, facts, timeline_op(builder->timeline, slice));
    return facts;
}

/* Fills `holds` and `has_loader`. */
void spans_survey(struct sweep *sweep, const struct slices *slices);

/* Makes the context of a slice from that around it. False if the slice changes nothing. */
bool spans_enter(struct sweep *sweep, struct context *context, const struct slice *slice,
                 unsigned holds);

uint32_t context_subject(struct sweep *sweep, struct context *context);

/* At an upload that no function makes: the host's work before it was the input. */
void spans_blame_input(struct sweep *sweep);

/* blocking.c */

/* Gives the time until then to the current context, or to a wait that its end shows. */
void sweep_spend(struct sweep *sweep, double to);

/* The current context is a call that waits for the device, until then. */
void sweep_wait(struct sweep *sweep, double to, enum host_deed deed);

/* The current context is the launch of that request, and has no slice within it. */
void sweep_launch(struct sweep *sweep, double to, struct request *request);

/* errands.c */

/* Lists those of all threads but the current one. */
void errands_find(struct sweep *sweep);

/* After the main thread. */
void errands_sort_by_thread(struct sweep *sweep);

/* As sweep_spend(), with the forks and joins on the way. */
void errands_pass(struct sweep *sweep, double to);

/* The main thread is about to wait until then: it has set off those that start meanwhile. */
void errands_release(struct sweep *sweep, double to);
