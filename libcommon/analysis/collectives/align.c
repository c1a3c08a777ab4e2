#include "analysis/collectives/align.h"

/* A shift is judged by at least and at most so many intervals. */
#define FEWEST_INTERVALS 3
#define MOST_INTERVALS 32

/* It must fit so many times better than any other. */
#define SHIFT_MARGIN 10

/* Times that differ by less are equal: some traces have whole microseconds. */
#define RESOLUTION (1.0 * PS_PER_US)

static size_t count_equal(const struct run *run, size_t first)
{
    size_t end = first + 1;

    while (end < run->count && run->steps[end] == run->steps[first])
        end++;
    return end - first;
}

/* Within a step that holds as many on both ranks, they are in order. */
static enum alignment by_step(const struct run *run, const struct run *reference, uint32_t *places)
{
    bool has_any = false;

    for (size_t i = 0, j = 0; i < run->count;) {
        size_t count = count_equal(run, i);

        while (j < reference->count && reference->steps[j] < run->steps[i])
            j++;

        bool fits = j < reference->count && reference->steps[j] == run->steps[i] &&
                    count_equal(reference, j) == count;

        for (; count; count--)
            places[i++] = fits ? (uint32_t)j++ : NO_PLACE;
        has_any |= fits;
    }
    return has_any ? ALIGNED_BY_PLACES : ALIGNED_NOT;
}

/* A collective ends at about the same time on all its ranks. Clocks of different hosts may drift.
 */
static enum alignment by_end(const struct run *run, const struct run *reference, double offset,
                             uint32_t *places)
{
    const struct execution *theirs = reference->items;
    bool drifts = run->rank->source != reference->rank->source;
    bool has_any = false;
    size_t j = 0;

    for (size_t i = 0; i < run->count; i++) {
        double end = run->items[i].end - offset;

        while (j + 1 < reference->count &&
               fabs(theirs[j + 1].end - end) < fabs(theirs[j].end - end))
            j++;

        double miss = j < reference->count ? end - theirs[j].end : NAN;
        bool fits = j < reference->count &&
                    fabs(miss) <= (miss > 0 ? run->items[i].duration : theirs[j].duration) &&
                    !(i + 1 < run->count &&
                      fabs(run->items[i + 1].end - offset - theirs[j].end) < fabs(miss));

        places[i] = fits ? (uint32_t)j++ : NO_PLACE;
        offset += fits && drifts ? miss : 0;
        has_any |= fits;
    }
    return has_any ? ALIGNED_BY_PLACES : ALIGNED_NOT;
}

/* Two runs, with the first `shift` executions of the reference left out; or of the run, if
 * negative. */
struct overlap {
    const struct execution *ours;
    const struct execution *theirs;
    size_t count;
};

static struct overlap overlap_at(const struct run *run, const struct run *reference,
                                 ptrdiff_t shift)
{
    size_t ours = (size_t)MAX(-shift, 0);
    size_t theirs = (size_t)MAX(shift, 0);

    return (struct overlap){run->items + ours, reference->items + theirs,
                            MIN(run->count - ours, reference->count - theirs)};
}

/* By how much the intervals between ends differ, on average; infinite once that passes the bound.
 */
static double misfit(struct overlap overlap, double bound)
{
    size_t count = MIN(overlap.count - 1, (size_t)MOST_INTERVALS);
    double sum = RESOLUTION * (double)count;

    for (size_t i = 0; i < count && sum < bound * (double)count; i++)
        sum += fabs((overlap.ours[i + 1].end - overlap.ours[i].end) -
                    (overlap.theirs[i + 1].end - overlap.theirs[i].end));
    return sum < bound * (double)count ? sum / (double)count : INFINITY;
}

/* The intervals between ends are the same on every rank, whatever its clock says. */
static void find_offset(const struct run *run, const struct run *reference)
{
    ptrdiff_t least = (ptrdiff_t)MAX(FEWEST_INTERVALS + 1, MIN(run->count, reference->count) / 2);
    ptrdiff_t first = least - (ptrdiff_t)run->count;
    ptrdiff_t last = (ptrdiff_t)reference->count - least;
    ptrdiff_t best = last + 1;
    struct rank *rank = run->rank;

    rank->aligned_to = reference->rank;
    rank->offset = NAN;
    if (first > 0 || last < 0)
        return;

    /* Runs of one length are in order unless a shift is far better. */
    double bound = run->count == reference->count
                       ? misfit(overlap_at(run, reference, 0), INFINITY) / SHIFT_MARGIN
                       : INFINITY;

    for (ptrdiff_t shift = first; shift <= last && bound > RESOLUTION; shift++) {
        double figure = misfit(overlap_at(run, reference, shift), bound);

        best = figure < bound ? shift : best;
        bound = MIN(bound, figure);
    }
    for (ptrdiff_t shift = first; shift <= last && best <= last; shift++) {
        if (shift != best &&
            isfinite(misfit(overlap_at(run, reference, shift), SHIFT_MARGIN * bound)))
            return;
    }
    if (best > last)
        return;

    struct overlap overlap = overlap_at(run, reference, best);

    rank->offset = overlap.ours[0].end - overlap.theirs[0].end;
    rank->is_shifted |= best != 0;
}

enum alignment align(const struct run *run, const struct run *reference, uint32_t *places)
{
    const struct rank *rank = run->rank;
    const struct rank *other = reference->rank;
    bool is_even = run->count == reference->count;
    bool shares_clock = rank->source == other->source;

    if (run == reference)
        return ALIGNED_IN_ORDER;
    if (run->steps && reference->steps) {
        bool is_alike =
            is_even && rank->first_step == other->first_step && rank->last_step == other->last_step;

        return is_alike && (shares_clock || rank->has_loose_steps || other->has_loose_steps)
                   ? ALIGNED_IN_ORDER
                   : by_step(run, reference, places);
    }
    if (shares_clock)
        return is_even ? ALIGNED_IN_ORDER : by_end(run, reference, 0, places);
    if (rank->aligned_to != other || (!is_even && isnan(rank->offset)))
        find_offset(run, reference);
    if (is_even && !rank->is_shifted && !other->is_shifted)
        return ALIGNED_IN_ORDER;
    return isnan(rank->offset) ? ALIGNED_NOT : by_end(run, reference, rank->offset, places);
}
