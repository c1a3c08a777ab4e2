/* Giving a device's work to its steps. */
#include "model/steps.h"

/* A first or last step with less than this share of its neighbour's events is cut. */
#define WHOLE_PCT 90

static int compare_to_start(const void *time, const void *step)
{
    return *(const int64_t *)time < ((const struct step *)step)->start ? -1 : 1;
}

/* The last step to begin at that time or before; or NULL. */
static struct step *step_at(const struct steps *steps, int64_t time)
{
    size_t begun = sorted_place(&time, steps->list.items, steps->list.count, sizeof(struct step),
                                compare_to_start);

    return begun ? &steps->list.items[begun - 1] : NULL;
}

/* The same, and quick if it is the guess or the one after. */
static inline struct step *step_near(const struct steps *steps, int64_t time,
                                     const struct step *guess)
{
    struct step *list = steps->list.items;
    size_t first = guess ? (size_t)(guess - list) : 0;

    for (size_t i = first; i < first + 2 && i + 1 < steps->list.count; i++) {
        if (list[i].start <= time && time < list[i + 1].start)
            return &list[i];
    }
    return step_at(steps, time);
}

/* Correlation ids rise, so one below every launch's was given out before the profile began. */
static bool was_launched_earlier(const struct device_view *view, const struct moment *work)
{
    return work->link && view->launches.list.count &&
           work->link < view->launches.list.items[0]->link;
}

/* A device runs behind its host, so work belongs to the step that launched it. */
struct step *steps_owner(const struct steps *steps, const struct device_view *view,
                         const struct moment *work, const struct step *guess)
{
    if (steps->is_by_host && was_launched_earlier(view, work))
        return NULL;

    const struct moment *launch = steps->is_by_host ? view_launch(view, work) : NULL;
    struct step *step = step_near(steps, launch ? launch->start : work->start, guess);

    return step && (!launch || launch->start <= step->end) ? step : NULL;
}

static void assign_work(struct steps *steps, const struct device_view *view)
{
    int64_t busy_until = INT64_MIN;
    struct step *step = NULL;

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct moment *work = view->work.list.items[i];

        step = steps_owner(steps, view, work, step);
        if (step && !step->work.events)
            step->free_at = MIN(MAX(step->start, busy_until), work->start);
        if (step)
            breakdown_add(&step->work, work->start, moment_end(work),
                          view_activity(view, work)->use);
        busy_until = MAX(busy_until, moment_end(work));
    }
}

static void mark_cut(struct step *edge, const struct step *neighbour)
{
    edge->is_cut = edge->work.events * 100 < neighbour->work.events * WHOLE_PCT;
}

uint64_t steps_position(const struct steps *steps, const struct device_view *view,
                        const struct moment *work, bool *is_sure)
{
    const struct moment *launch = steps->is_by_host ? view_launch(view, work) : NULL;
    const struct step *first = steps->list.count ? steps->list.items : NULL;
    bool is_earlier = steps->is_by_host && was_launched_earlier(view, work);
    const struct step *step =
        is_earlier ? NULL : step_at(steps, launch ? launch->start : work->start);

    *is_sure = launch || is_earlier || !steps->is_by_host;
    if (!step)
        return first ? 2 * first->number : 0;
    return 2 * step->number + 1 + (launch && launch->start > step->end);
}

bool steps_find(struct steps *steps, const struct device_view *view, struct error *error)
{
    if (!steps_find_bounds(steps, view, error))
        return false;
    assign_work(steps, view);

    size_t count = steps->list.count;

    if (count > 1) {
        mark_cut(&steps->list.items[0], &steps->list.items[1]);
        mark_cut(&steps->list.items[count - 1], &steps->list.items[count - 2]);
    }
    return true;
}

int64_t step_duration(const struct step *step)
{
    return (step->work.events ? MAX(step->end, step->work.busy.end) : step->end) - step->free_at;
}
