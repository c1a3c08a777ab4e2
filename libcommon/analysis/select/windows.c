#include "analysis/select/windows.h"

#include "base/text.h"
#include "model/steps.h"

/* In ticks. */
struct period {
    int64_t start;
    int64_t end;
};

/* A device of a process, or the host's side of some devices of a source. It has no padding. */
struct owner {
    const void *within;
    uint64_t kind;
    uint64_t number; /* the ordinal, or the rank */
};

enum {
    OWNER_RANK = KIND_COUNT,
    OWNER_NO_RANK,
    OWNER_ANY_RANK,
    OWNER_CAPTURE,
};

bool step_windows_parse(struct step_windows *windows, const char *range, struct error *error)
{
    struct span last = span_from(range);
    struct span first = span_split(&last, '-');

    *windows = (struct step_windows){.last = UINT64_MAX};
    if (!last.data)
        last = first;
    return ((first.size || last.size) &&
            (!first.size || text_to_unsigned(first, &windows->first)) &&
            (!last.size || text_to_unsigned(last, &windows->last)) &&
            windows->first <= windows->last) ||
           FAIL_USAGE(error, "--steps takes 3, 3-, -5 or 3-5, not '%s'", range);
}

static void widen(struct period *window, int64_t start, int64_t end)
{
    window->start = MIN(window->start, start);
    window->end = MAX(window->end, end);
}

static void add_window(struct step_windows *windows, struct owner owner, struct period part)
{
    bool fresh = false;
    struct period *window = map_insert(&windows->by_owner, SPAN_OF(owner), sizeof *window, &fresh);

    if (fresh)
        *window = part;
    widen(window, part.start, part.end);
}

static void see_device(struct step_windows *windows, const struct device_view *view)
{
    struct period device = {INT64_MAX, INT64_MIN};
    struct period host = device;
    const struct source *source = view->process->source;
    uint64_t rank;
    const struct steps *steps = view_steps(view);

    for (size_t i = 0; i < steps->list.count; i++) {
        const struct step *step = &steps->list.items[i];

        if (step->number < windows->first || step->number > windows->last)
            continue;
        widen(&host, step->start, MAX(step->end, step->start + 1));
        if (step->serves)
            widen(&host, step->start, i + 1 < steps->list.count ? step[1].start : INT64_MAX);
        else if (i && steps->is_by_host)
            widen(&host, step[-1].end, step[-1].end);
        if (step->events)
            widen(&device, step->work_start, MAX(step->work_end, step->work_start + 1));
    }
    /* The device runs behind, so the launches of its first work may come before any annotation. */
    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];
        const struct slice *launch = work->start >= device.start && work->start < device.end
                                         ? host_launch(view->host, work)
                                         : NULL;

        if (launch)
            widen(&host, launch->start, launch->start + 1);
    }
    windows->step_count += steps->list.count;
    add_window(windows, (struct owner){view->process, view->device.kind, view->device.ordinal},
               device);
    add_window(windows, (struct owner){source, OWNER_ANY_RANK}, host);
    if (detect_rank(view->process, &rank))
        add_window(windows, (struct owner){source, OWNER_RANK, rank}, host);
    else
        add_window(windows, (struct owner){source, OWNER_NO_RANK}, host);
}

void step_windows_find(struct step_windows *windows, struct timeline *timeline,
                       const struct captures *captures)
{
    for (size_t i = 0; i < timeline->devices.count; i++)
        see_device(windows, &timeline->devices.items[i]);
    /* A capture is in no step, but says what the graphs of any step hold. */
    for (size_t i = 0; i < captures->aside.count; i++)
        add_window(windows, (struct owner){captures->aside.items[i].source, OWNER_CAPTURE},
                   (struct period){INT64_MIN, INT64_MAX});
}

static bool holds(const struct step_windows *windows, struct owner owner, int64_t time)
{
    const struct period *window = map_find(&windows->by_owner, SPAN_OF(owner));

    return window && time >= window->start && time < window->end;
}

bool step_windows_hold(const struct step_windows *windows, const struct event *event,
                       struct device device)
{
    const struct process *process = event->track->process;
    uint64_t rank;

    if (device.kind != KIND_OTHER)
        return holds(windows, (struct owner){process, device.kind, device.ordinal}, event->start);
    if (holds(windows, (struct owner){process->source, OWNER_CAPTURE}, event->start))
        return true;
    if (!detect_rank(process, &rank))
        return holds(windows, (struct owner){process->source, OWNER_ANY_RANK}, event->start);
    return holds(windows, (struct owner){process->source, OWNER_RANK, rank}, event->start) ||
           holds(windows, (struct owner){process->source, OWNER_NO_RANK}, event->start);
}
