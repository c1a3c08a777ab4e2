/* What the host did in each step besides launching it, and which steps are warm-up. */
#include "model/steps.h"

static enum chore chore_of(const struct device_view *view, const struct slice *slice)
{
    struct activity *activity = &view->timeline->activities.items[slice->op];

    if (!activity->chore)
        activity->chore = op_chore(activity->op);
    return activity->chore;
}

static void list_chores(const struct device_view *view)
{
    struct host_view *host = view->host;

    for (size_t i = 0; !host->has_chores && i < host->threads.count; i++) {
        const struct slices *slices = view_thread(view, i);

        for (size_t j = 0; j < slices->list.count; j++) {
            if (chore_of(view, &slices->list.items[j]) != CHORE_NONE)
                VECTOR_PUSH(&host->chores.list, &slices->list.items[j]);
        }
    }
    slice_refs_sort(&host->chores);
    host->has_chores = true;
}

bool view_has_compiled(const struct device_view *view)
{
    list_chores(view);
    for (size_t i = 0; i < view->host->chores.list.count; i++) {
        if (chore_of(view, view->host->chores.list.items[i]) == CHORE_COMPILE)
            return true;
    }
    return false;
}

/* A step has those that begin before it ends, unless they were over before the first began. */
static void assign_chores(struct steps *steps, const struct device_view *view)
{
    const struct slice_refs *found = &view->host->chores;
    size_t next = 0;

    for (size_t i = 0; i < steps->list.count; i++) {
        struct step *step = &steps->list.items[i];
        int64_t until = steps->is_by_host ? step->end : step->to;
        struct cover input = {0};

        for (; next < found->list.count && found->list.items[next]->start < until; next++) {
            const struct slice *slice = found->list.items[next];

            if (chore_of(view, slice) == CHORE_INPUT)
                cover_add(&input, slice->start, slice_end(slice));
            else
                step->has_compile |= i || slice_end(slice) > step->start;
        }
        step->input = input.length;
    }
}

ORDER(compare_durations, int64_t, COMPARE(*a, *b));

/*
 * Marks the slow steps from that one on, and returns the first that is not. Each is above the
 * median, so the rest are in effect the shortest, and one sort serves for all.
 */
static size_t mark_slow(struct steps *steps, size_t first, double ratio)
{
    VECTOR(int64_t) sorted SCOPED(vector_free) = {0};
    struct step *list = steps->list.items;
    const struct step *leader = &list[first];

    for (size_t i = first; i < steps->list.count; i++) {
        if (i == first || (step_is_steady(&list[i]) && steps_are_alike(leader, &list[i])))
            VECTOR_PUSH(&sorted, step_duration(&list[i]));
    }
    VECTOR_SORT(&sorted, compare_durations);
    for (size_t count = sorted.count; count > 1; count--, first++) {
        int64_t lower = sorted.items[(count - 2) / 2];
        int64_t upper = sorted.items[(count - 1) / 2];
        double median = ((double)lower + (double)upper) / 2;

        list[first].is_warm_up = steps_are_alike(&list[first], leader) &&
                                 (double)step_duration(&list[first]) > ratio * median;
        if (!list[first].is_warm_up)
            break;
    }
    return first;
}

static bool has_steady_after(const struct steps *steps, size_t place)
{
    while (++place < steps->list.count && !step_is_steady(&steps->list.items[place]))
        ;
    return place < steps->list.count;
}

void steps_find_warm_up(struct steps *steps, const struct device_view *view)
{
    list_chores(view);
    assign_chores(steps, view);

    double ratio =
        view->timeline->warm_up_ratio > 0 ? view->timeline->warm_up_ratio : WARM_UP_RATIO;
    struct step *list = steps->list.items;
    size_t first = mark_slow(steps, 0, ratio);
    size_t compiling = steps->list.count;

    /* A step that the profile's start has cut hides none after it. */
    if (!first && !step_is_steady(&list[0]))
        first = mark_slow(steps, 1, ratio);
    while (compiling && !list[compiling - 1].has_compile)
        compiling--;
    if (compiling == first + 1 && has_steady_after(steps, first)) {
        list[first].is_warm_up = true;
        mark_slow(steps, first + 1, ratio);
    }
}
