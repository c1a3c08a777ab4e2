/* Which devices compute for longer than the others, step after step, and in which ops. */
#include "base/statistics.h"
#include "model/path/builder.h"
#include "model/spread.h"

/* Its mean excess must be so much of the others' time, and so many times its standard error. */
#define LEAST_EXCESS_PCT 2
#define LEAST_ERRORS 4

/* It must be the slower in so many of the steps. */
#define LEAST_STEPS_PCT 80

/* So many of the others show what each op should take. */
#define MOST_PEERS 9

struct runner {
    struct member *member;
    struct spread excess;
    double usual_us; /* of the others, over all steps */
    size_t slow_steps;
};

struct race {
    VECTOR(struct runner) runners;
    size_t step_count;
    struct figures figures;
};

static double compute_us(const struct runner *runner, size_t step)
{
    return view_us(runner->member->view,
                   runner->member->steps[step].work.by_use[USE_COMPUTE].length);
}

/* Of all the sorted figures but one that has that value. */
static double median_of_others(const struct figures *sorted, double own)
{
    const double *items = sorted->list.items;
    size_t lower = (sorted->list.count - 2) / 2;
    size_t upper = (sorted->list.count - 1) / 2;

    return (items[lower + (items[lower] >= own)] + items[upper + (items[upper] >= own)]) / 2;
}

static void run_step(struct race *race, size_t step)
{
    race->figures.list.count = 0;
    for (size_t i = 0; i < race->runners.count; i++)
        VECTOR_PUSH(&race->figures.list, compute_us(&race->runners.items[i], step));
    figures_sort(&race->figures);
    for (size_t i = 0; i < race->runners.count; i++) {
        struct runner *runner = &race->runners.items[i];
        double own = compute_us(runner, step);
        double usual = median_of_others(&race->figures, own);

        spread_add(&runner->excess, own - usual);
        runner->usual_us += usual;
        runner->slow_steps += own > usual;
    }
}

static bool is_slow(const struct runner *runner)
{
    double count = runner->excess.count;

    return 100 * (double)runner->slow_steps >= LEAST_STEPS_PCT * count &&
           100 * runner->excess.mean * count >= LEAST_EXCESS_PCT * runner->usual_us &&
           runner->excess.mean * sqrt(count) >= LEAST_ERRORS * spread_deviation(runner->excess);
}

/* By the op's name, since ranks may differ in their shapes. */
static void add_up(struct map *times, const struct member *member)
{
    const struct device_view *view = member->view;

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *slice = view->work.list.items[i];
        const struct activity *activity = view_activity(view, slice);

        if (activity->use == USE_COMPUTE && slice->start >= member->steps->from &&
            slice->start < member->steps[member->step_count - 1].to)
            *(double *)map_insert(times, SPAN_OF(activity->work->key.name), sizeof(double), NULL) +=
                view_us(view, slice->duration);
    }
}

/* An op that most of the others do not run is not the same work. */
static void find_paces(struct race *race, struct member *member, const struct map *peers,
                       size_t count)
{
    add_up(&member->paces, member);
    for (size_t i = 0; i < member->paces.values.count; i++) {
        double *own = member->paces.values.items[i];

        race->figures.list.count = 0;
        for (size_t j = 0; j < count; j++) {
            const double *theirs = map_find(&peers[j], map_key(own));

            if (theirs)
                VECTOR_PUSH(&race->figures.list, *theirs);
        }
        *own = 2 * race->figures.list.count > count ? fmin(figures_median(&race->figures) / *own, 1)
                                                    : 1;
    }
}

static void judge(struct race *race)
{
    struct map peers[MOST_PEERS] = {0};
    size_t slow_count = 0;
    size_t count = 0;

    for (size_t i = 0; i < race->runners.count; i++)
        slow_count += is_slow(&race->runners.items[i]);
    for (size_t i = 0; slow_count && i < race->runners.count && count < MOST_PEERS; i++) {
        if (!is_slow(&race->runners.items[i]))
            add_up(&peers[count++], race->runners.items[i].member);
    }
    for (size_t i = 0; count && i < race->runners.count; i++) {
        const struct runner *runner = &race->runners.items[i];

        if (!is_slow(runner))
            continue;
        find_paces(race, runner->member, peers, count);
        runner->member->slow_steps = runner->slow_steps;
        runner->member->excess_pct =
            100 * runner->excess.mean * runner->excess.count / runner->usual_us;
    }
    for (size_t i = 0; i < count; i++)
        map_free(&peers[i]);
}

/* Only devices that meet in collectives can hold each other up. */
void stragglers_find(struct path_graph *graph)
{
    struct race race = {0};

    for (size_t i = 0; i < graph->workers.count; i++) {
        const struct worker *worker = &graph->workers.items[i];

        for (struct member *member = worker->members.items; member < VECTOR_END(&worker->members);
             member++) {
            race.step_count = race.runners.count ? race.step_count : member->step_count;
            if (member->rank && member->step_count > 1 && member->step_count == race.step_count)
                VECTOR_PUSH(&race.runners, (struct runner){member});
        }
    }
    for (size_t i = 0; race.runners.count > 1 && i < race.step_count; i++)
        run_step(&race, i);
    if (race.runners.count > 1)
        judge(&race);
    vector_free(&race.runners);
    vector_free(&race.figures.list);
}
