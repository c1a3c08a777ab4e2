/* The store's slices as the work of devices: what each is, where it ran, and what launched it. */
#pragma once

#include "dialect/host.h"
#include "model/classify.h"
#include "model/resolve.h"
#include "trace/store.h"

enum use {
    USE_COMPUTE,
    USE_COMMUNICATION,
    USE_COPY,
};

/* As far as the op alone shows, before its track is known. */
static inline bool op_is_device_work(const struct op *op)
{
    return !op->is_nameless && (op->kind & (OP_GPU_WORK | OP_CPU) || op->hlo_category);
}

/* An op, and what it is as device work in the current source. */
struct activity {
    const struct op *op;
    const struct work *work; /* NULL for a parent, whose time is its children's */
    const char *category;
    const char *own_category; /* the same, but for one that PyTorch's op has given it */
    enum use use;

    enum chore chore; /* once the steps have asked */
    const struct source *known_for;
    bool marks_step;
};

/* The host's side of a rank's devices. In a trace of several ranks, each has only its own threads.
 */
struct host_view {
    VECTOR(const struct track *) threads; /* by id */
    struct slice_refs launches;           /* by link */
    size_t latest_launch;                 /* where the latest search ended */
    struct slice_refs chores;             /* compiling and loading data, once steps have asked */
    bool has_chores;
};

/* Why the profile cannot show the device to be idle in a gap between its work. */
enum absence_kind {
    ABSENCE_UNSEEN, /* work was launched that is missing, or has no duration */
    ABSENCE_PAUSE,  /* the profiler was between two cycles */
};

/* A whole gap, in ticks. It may be the endless one before or after all work. */
struct absence {
    int64_t start;
    int64_t end;
    enum absence_kind kind;
};

/* A device that did some work. */
struct device_view {
    struct timeline *timeline;
    const struct recording *recording;
    const struct process *process;
    struct device device;
    uint64_t rank;
    struct slice_refs work; /* in order */
    uint64_t overruns;      /* events that began before the last on their stream had ended */
    VECTOR(struct absence) absences; /* in order */
    struct host_view *host;
    struct steps *steps; /* once view_steps() has found them */
};

/* All zeros is empty. */
struct timeline {
    struct classifier classifier;
    double warm_up_ratio; /* 0 for the usual */
    struct store store;
    struct work_table *work;              /* with one row for an instruction */
    VECTOR(struct activity) activities;   /* by a slice's op */
    VECTOR(struct device_view) devices;   /* by host and device, after timeline_find_devices() */
    struct map hosts;                     /* by recording and rank */
    VECTOR(struct ranked_thread) threads; /* of one recording, by rank */
    const struct recording *threads_of;
};

MUST_CHECK bool timeline_add(struct timeline *timeline, const struct event *event,
                             struct error *error);

/* Gives slices one more op to choose from, and returns its place. */
uint32_t timeline_add_op(struct timeline *timeline, const struct op *op);

/* Equal for the processes of one rank, even where its number is not known; or COUNT_UNKNOWN. */
uint64_t process_group(const struct process *process);

/* Once the recordings are in their places: that of a device's process. */
struct host_view *timeline_host(struct timeline *timeline, const struct recording *recording,
                                const struct process *process);

/* Once the work is resolved. */
void timeline_find_devices(struct timeline *timeline);

void timeline_free(struct timeline *timeline);

/* Its op's attribute of that name, or else its own scalar; nil if it has neither. */
static inline msgpack_object timeline_arg(const struct timeline *timeline,
                                          const struct slice *slice, const char *key)
{
    struct event event = store_event(&timeline->store, slice);

    return event_attribute(&event, span_from(key));
}

static inline const struct op *timeline_op(const struct timeline *timeline,
                                           const struct slice *slice)
{
    return timeline->activities.items[slice->op].op;
}

void activity_resolve(struct activity *activity, const struct timeline *timeline,
                      const struct source *source);

/* One op may be another instruction in another source. */
ALWAYS_INLINE const struct activity *timeline_activity(struct timeline *timeline,
                                                       const struct recording *recording,
                                                       const struct slice *slice)
{
    struct activity *activity = &timeline->activities.items[slice->op];

    if (activity->known_for != recording->source)
        activity_resolve(activity, timeline, recording->source);
    return activity;
}

/* NULL unless the slice, which is on that track, is device work. */
ALWAYS_INLINE const struct activity *timeline_work(struct timeline *timeline,
                                                   const struct recording *recording,
                                                   const struct track *track,
                                                   const struct slice *slice)
{
    if (!detect_is_work(&recording->detection, track, timeline_op(timeline, slice)))
        return NULL;

    const struct activity *activity = timeline_activity(timeline, recording, slice);

    return activity->work ? activity : NULL;
}

static inline picoseconds view_picoseconds(const struct device_view *view, int64_t ticks)
{
    return (picoseconds)ticks * view->recording->source->tick_ps;
}

static inline double view_us(const struct device_view *view, int64_t ticks)
{
    return microseconds_from(view_picoseconds(view, ticks));
}

static inline const struct activity *view_activity(const struct device_view *view,
                                                   const struct slice *work)
{
    return timeline_activity(view->timeline, view->recording, work);
}

void absences_find(struct device_view *view);

/* How much of that time is absent. */
int64_t absences_within(const struct device_view *view, int64_t start, int64_t end,
                        enum absence_kind kind);

/* Whether the gap that ends at that time is one. */
bool absences_have(const struct device_view *view, int64_t gap_end);

/* The ticks between two times, less those between the profiler's cycles. */
static inline int64_t view_recorded(const struct device_view *view, int64_t start, int64_t end)
{
    return end - start - absences_within(view, start, end, ABSENCE_PAUSE);
}

/* The host's call that launched the work: its place among the launches, past them if none. */
size_t host_launch_place(const struct host_view *host, const struct slice *work);

/* The call itself, or NULL. */
const struct slice *host_launch(const struct host_view *host, const struct slice *work);

/* Correlation ids rise, so one below every launch's was given out before the profile began. */
bool host_launched_earlier(const struct host_view *host, const struct slice *work);

/* The device's track of that kind; empty if it has none. */
struct slices view_track(const struct device_view *view, enum track_kind kind);

/* The slices of one of its host's threads, by its place among them. */
static inline const struct slices *view_thread(const struct device_view *view, size_t place)
{
    return &view->recording->tracks.items[view->host->threads.items[place]->id];
}
