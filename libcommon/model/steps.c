/* Giving a device's work to its steps. */
#include "model/steps.h"

/* A first or last step with less than this share of its neighbour's events is cut. */
#define WHOLE_PCT 90

static int compare_to_start(const void *time, const void *step)
{
    return *(const int64_t *)time < ((const struct step *)step)->start ? -1 : 1;
}

/* The last step to begin at that time or before, or NULL. Quick if it is the guess or the next. */
static inline struct step *step_at(const struct steps *steps, int64_t time,
                                   const struct step *guess)
{
    struct step *list = steps->list.items;
    size_t first = guess ? (size_t)(guess - list) : 0;

    for (size_t i = first; i < first + 2 && i + 1 < steps->list.count; i++) {
        if (list[i].start <= time && time < list[i + 1].start)
            return &list[i];
    }

    size_t begun = sorted_place(&time, list, steps->list.count, sizeof *list, compare_to_start);

    return begun ? &list[begun - 1] : NULL;
}

/* When the host asked for the work, if that is known. */
static bool find_launch(const struct steps *steps, const struct device_view *view,
                        const struct slice *work, int64_t *time)
{
    if (!steps->is_by_host)
        return false;
    if (steps->dispatches.list.count)
        return dispatches_find_call(&steps->dispatches, view, work, time);

    const struct slice *launch = host_launch(view->host, work);

    if (!launch && !host_launched_earlier(view->host, work))
        return false;
    *time = launch ? launch->start : INT64_MIN;
    return true;
}

/* A server samples a step's tokens after its annotation, and so goes on until the next begins. */
static bool step_has_ended(const struct step *step, int64_t time)
{
    return time > step->end && !step->serves;
}

/* A call between two annotations belongs to the later. */
static struct step *step_after_call(const struct steps *steps, struct step *begun, int64_t time)
{
    if (!begun || !step_has_ended(begun, time))
        return begun;
    return begun + 1 < steps->list.items + steps->list.count ? begun + 1 : NULL;
}

struct step *steps_of_call(const struct steps *steps, int64_t time)
{
    return step_after_call(steps, step_at(steps, time, NULL), time);
}

/* Work with no known launch is more likely late than early, and goes with the last step begun. */
struct step *steps_owner(const struct steps *steps, const struct device_view *view,
                         const struct slice *work, const struct step *guess)
{
    int64_t time = work->start;
    bool is_launch = find_launch(steps, view, work, &time);
    struct step *step = step_at(steps, time, guess);

    return is_launch ? step_after_call(steps, step, time) : step;
}

uint64_t steps_position(const struct steps *steps, const struct device_view *view,
                        const struct slice *work, bool *is_sure)
{
    int64_t time = work->start;
    bool is_launch = find_launch(steps, view, work, &time);
    const struct step *step = step_at(steps, time, NULL);

    *is_sure = is_launch || !steps->is_by_host;
    if (!step)
        return steps->list.items && steps->list.count ? 2 * steps->list.items[0].number : 0;
    return 2 * step->number + 1 + (is_launch && step_has_ended(step, time));
}

static bool was_launched_within(const struct steps *steps, const struct device_view *view,
                                const struct slice *work, const struct step *step)
{
    int64_t time = work->start;

    return !find_launch(steps, view, work, &time) || time >= step->start;
}

static void assign_work(struct steps *steps, const struct device_view *view)
{
    int64_t busy_until = INT64_MIN;
    const struct step *begun = NULL; /* the last whose own annotation has had work */
    struct step *step = NULL;

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];

        step = steps_owner(steps, view, work, step);
        if (step && (!begun || step > begun) && was_launched_within(steps, view, work, step)) {
            step->free_at = MIN(MAX(step->start, busy_until), work->start);
            begun = step;
        }
        if (step) {
            step->work_start = step->events ? step->work_start : work->start;
            step->work_end = MAX(step->events ? step->work_end : INT64_MIN, slice_end(work));
            step->events++;
        }
        busy_until = MAX(busy_until, slice_end(work));
    }
}

static void lay_end_to_end(struct steps *steps, const struct recording *recording)
{
    size_t cycle = 0;

    for (size_t i = 0; i < steps->list.count; i++) {
        struct step *step = &steps->list.items[i];
        bool follows_pause = false;

        for (; cycle < recording->cycle_starts.count &&
               recording->cycle_starts.items[cycle] <= step->start;
             cycle++)
            follows_pause = true;
        step->from = !i ? step->free_at : step[-1].to;
        step->from = follows_pause ? MAX(step->from, step->free_at) : step->from;
        step->to = MAX(MAX(step->from, step->end), step->events ? step->work_end : INT64_MIN);
    }
}

static int compare_to_end(const void *time, const void *step)
{
    return *(const int64_t *)time < ((const struct step *)step)->to ? -1 : 1;
}

const struct step *steps_under_way(const struct steps *steps, int64_t time)
{
    const struct step *list = steps->list.items;
    size_t place = sorted_place(&time, list, steps->list.count, sizeof *list, compare_to_end);

    return place < steps->list.count && time >= MIN(list[place].from, list[place].start)
               ? &list[place]
               : NULL;
}

/* What other work of its use has covered is passed over, so that long work crosses a step once. */
static void share_out_time(struct steps *steps, const struct device_view *view)
{
    struct cover covered[USE_COPY + 1] = {0};
    struct step *list = steps->list.items;
    size_t place = 0;

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];
        enum use use = view_activity(view, work)->use;
        int64_t fresh = cover_add(&covered[use], work->start, slice_end(work));
        int64_t end = covered[use].end;
        int64_t start = end - fresh;

        if (start < list[place].from || start >= list[place].to)
            place = sorted_place(&start, list, steps->list.count - 1, sizeof *list, compare_to_end);
        for (size_t j = place; j < steps->list.count && list[j].from < end; j++) {
            if (start < list[j].to)
                breakdown_add(&list[j].work, MAX(start, list[j].from), MIN(end, list[j].to), use);
        }
    }
}

static void mark_cut(struct step *edge, const struct step *neighbour)
{
    edge->is_cut =
        steps_are_alike(edge, neighbour) && edge->events * 100 < neighbour->events * WHOLE_PCT;
}

const struct steps *view_steps(const struct device_view *view)
{
    if (view->steps)
        return view->steps;

    struct steps *steps = xcalloc(1, sizeof *steps);

    ((struct device_view *)view)->steps = steps; /* a cache, and no view is constant */
    steps_find_bounds(steps, view);

    size_t count = steps->list.count;

    if (!count)
        return steps;
    assign_work(steps, view);
    lay_end_to_end(steps, view->recording);
    share_out_time(steps, view);
    if (count > 1 && view->device.kind != KIND_HOST) {
        mark_cut(&steps->list.items[0], &steps->list.items[1]);
        mark_cut(&steps->list.items[count - 1], &steps->list.items[count - 2]);
    }
    steps_find_warm_up(steps, view);
    return steps;
}
