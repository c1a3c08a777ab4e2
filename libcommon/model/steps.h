/*
 * A device's steps, of training or of serving: by annotation, or else by the runs of its busiest
 * module. A step owns the work that was launched in it, and lasts from the end of the one before
 * until its annotation and its work have both ended. So no time falls between steps, but for the
 * profiler's pauses.
 */
#pragma once

#include "dialect/serving.h"
#include "model/breakdown.h"

#define NO_STEPS_REMARK                                                                            \
    "the input has no steps; mark them with the profiler's step() in PyTorch, or "                 \
    "its StepTraceAnnotation in JAX" SEE_RECORDING

#define WARM_UP_RATIO 1.5

/* In ticks. */
struct step {
    uint64_t number;
    int64_t start; /* of the annotation, or of the run */
    int64_t end;
    int64_t free_at; /* its start, or later if the device was still busy with earlier work */

    const char *serves; /* the name of a server's annotation, which gives its batch; or NULL */

    uint64_t events; /* that it owns, and when they ran */
    int64_t work_start;
    int64_t work_end;

    int64_t from; /* the time that it takes */
    int64_t to;
    struct breakdown work; /* all that the device did in that time */
    int64_t input;         /* the host's time in loading data */

    bool has_compile;
    bool is_cut; /* by the edge of the profile */
    bool is_warm_up;
};

/* A run of a module. */
struct dispatch {
    uint64_t function; /* a hash of its name */
    int64_t start;
    int64_t key;              /* the link of its ops on a CPU; on a TPU, its start */
    const struct slice *call; /* NULL if that was before the profile began */
    bool has_call;
};

struct dispatches {
    VECTOR(struct dispatch) list;
};

struct steps {
    VECTOR(struct step) list;
    const char *basis; /* "device_annotation", "host_annotation" or "module" */
    bool are_numbered; /* by annotations, and so mean the same on every host */
    bool is_by_host;
    struct dispatches dispatches; /* the runs of modules, on a CPU or a TPU */
};

/* There may be none. They are found once, and last as long as the timeline. */
const struct steps *view_steps(const struct device_view *view);

/* The first part of that: only their numbers, starts and ends. */
void steps_find_bounds(struct steps *steps, const struct device_view *view);

/* The same for a host, from its own annotations. */
void steps_find_on_host(struct steps *steps, const struct recording *recording,
                        const struct host_view *host);

/* The step that owns what a host calls at that time; and the one that a device is in. Or NULL. */
struct step *steps_of_call(const struct steps *steps, int64_t time);
const struct step *steps_under_way(const struct steps *steps, int64_t time);

void dispatches_find(struct dispatches *runs, const struct device_view *view);

/* The run that the work is in, or NULL. */
const struct dispatch *dispatches_find_run(const struct dispatches *runs,
                                           const struct device_view *view,
                                           const struct slice *work);

/*
 * Whether the work's dispatch is known, and when it was. If not, the time may still be moved to the
 * start of its run, so that a run stays together.
 */
bool dispatches_find_call(const struct dispatches *runs, const struct device_view *view,
                          const struct slice *work, int64_t *time);

/* Whether its host compiles anything. */
bool view_has_compiled(const struct device_view *view);

/* Once their times are known: their input, their compilations, and which are warm-up. */
void steps_find_warm_up(struct steps *steps, const struct device_view *view);

/*
 * Among one step or more: 2n + 1 in step n, and 2n between it and the step before. It is not sure
 * if the step is the host's, and the work's launch is unknown.
 */
uint64_t steps_position(const struct steps *steps, const struct device_view *view,
                        const struct slice *work, bool *is_sure);

/* The step that owns the work, or NULL. `guess` may be NULL; a near one saves a search. */
struct step *steps_owner(const struct steps *steps, const struct device_view *view,
                         const struct slice *work, const struct step *guess);

/* All zeros unless it is a server's. */
static inline struct batch step_batch(const struct step *step)
{
    struct batch batch;

    batch_read(&batch, step->serves);
    return batch;
}

/* A server's steps should do the same work only if they have the same phase and tokens. */
static inline bool steps_are_alike(const struct step *a, const struct step *b)
{
    struct batch batches[] = {step_batch(a), step_batch(b)};

    return batches[0].phase == batches[1].phase && batches[0].tokens == batches[1].tokens;
}

static inline int64_t step_duration(const struct step *step)
{
    return step->to - step->from;
}

/* One that headlines and comparisons count. */
static inline bool step_is_steady(const struct step *step)
{
    return step->events && !step->is_cut && !step->is_warm_up;
}
