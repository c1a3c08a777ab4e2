#include "analysis/collectives/clock.h"

/* Guesses are made at so many places in a run, so that a lost event spoils only some. */
#define GUESSES 8

/* A rhythm is judged by at least and at most so many intervals. */
#define FEWEST_INTERVALS 3
#define MOST_INTERVALS 8

/* It must fit so many times better in one place than in any other. */
#define RHYTHM_MARGIN 10

/* Times that differ by less are equal: some traces have whole microseconds. */
#define RESOLUTION (1.0 * PS_PER_US)

static const struct clock unknown = {.offset = NAN};

static size_t count_shorter(const struct couple *couple)
{
    return MIN(couple->run->count, couple->reference->count);
}

static bool is_most(const struct couple *couple, size_t count)
{
    return 2 * count >= count_shorter(couple);
}

static struct matches try_clock(struct couple couple, struct clock clock, uint32_t *places)
{
    couple.clock = clock;
    return align_by_end(&couple, places);
}

/* If the two are one execution. */
static struct clock clock_of_pair(const struct couple *couple, size_t place, size_t their_place)
{
    struct execution ours = couple->run->items[place];
    struct execution theirs = couple->reference->items[their_place];

    return (struct clock){ours.end - theirs.end, MIN(ours.duration, theirs.duration)};
}

/* Different hosts' times are believed only if many ends are exactly together. */
static struct clock as_recorded(const struct couple *couple, uint32_t *places)
{
    const struct source *ours = couple->run->rank->source;
    const struct source *theirs = couple->reference->rank->source;
    bool shares_host = ours == theirs || (ours->host && ours->host == theirs->host);
    struct clock clock = {1000 * (double)(int64_t)(theirs->origin_ns - ours->origin_ns)};
    struct matches matches = try_clock(*couple, clock, places);

    if (!is_most(couple, 2 * matches.exact_count) &&
        !(shares_host && is_most(couple, matches.count)))
        return unknown;
    clock.error = 2 * matches.missed / (double)matches.count;
    return clock;
}

/* The best that some of the pairs in `places` give, if it matches at least so many. */
static struct clock best_of_pairs(const struct couple *couple, size_t least, uint32_t *places)
{
    size_t stride = couple->run->count / GUESSES + 1;
    struct clock guesses[GUESSES];
    struct clock best = unknown;
    size_t count = 0;

    for (size_t i = 0; i < couple->run->count && count < GUESSES; i++) {
        if (places[i] != NO_PLACE && i >= count * stride)
            guesses[count++] = clock_of_pair(couple, i, places[i]);
    }
    for (size_t i = 0; i < count && least <= count_shorter(couple); i++) {
        size_t matched = try_clock(*couple, guesses[i], places).count;

        best = matched >= least ? guesses[i] : best;
        least = MAX(least, matched + 1);
    }
    return best;
}

/* Half of what the steps pair must end together. */
static struct clock by_steps(const struct couple *couple, uint32_t *places)
{
    size_t count = 0;

    align_by_step(couple, places);
    for (size_t i = 0; i < couple->run->count; i++)
        count += places[i] != NO_PLACE;
    return best_of_pairs(couple, (count + 1) / 2, places);
}

static struct clock by_order(const struct couple *couple, uint32_t *places)
{
    for (size_t i = 0; i < couple->run->count; i++)
        places[i] = (uint32_t)i;
    return best_of_pairs(couple, (couple->run->count + 1) / 2, places);
}

/* By how much so many intervals between ends differ; it stops adding at the bound. */
static double misfit(const struct execution *ours, const struct execution *theirs, size_t count,
                     double bound)
{
    double sum = RESOLUTION * (double)count;

    for (size_t i = 0; i < count && sum < bound; i++)
        sum += fabs((ours[i + 1].end - ours[i].end) - (theirs[i + 1].end - theirs[i].end));
    return sum;
}

/* The one place in the reference that has these intervals, or NO_PLACE. */
static size_t find_rhythm(const struct execution *ours, const struct run *reference, size_t count)
{
    double best = INFINITY;
    double second = INFINITY;
    size_t place = NO_PLACE;

    for (size_t i = 0; i + count < reference->count; i++) {
        double figure = misfit(ours, &reference->items[i], count, second);

        second = MIN(second, MAX(figure, best));
        place = figure < best ? i : place;
        best = MIN(best, figure);
    }
    return isfinite(second) && second >= RHYTHM_MARGIN * best ? place : NO_PLACE;
}

/*
 * The intervals between ends are the same on every rank, whatever its clock says. The gaps of two
 * lost events look alike too, so the guess that brings the ends closest is taken.
 */
static struct clock by_rhythm(const struct couple *couple, uint32_t *places)
{
    const struct run *run = couple->run;
    size_t count = MAX(FEWEST_INTERVALS, MIN(count_shorter(couple) / 3, (size_t)MOST_INTERVALS));
    struct clock best = unknown;
    double least_miss = INFINITY;

    for (size_t i = 0; i + count < run->count; i += run->count / GUESSES + 1) {
        size_t place = find_rhythm(&run->items[i], couple->reference, count);

        if (place == NO_PLACE)
            continue;

        struct clock clock = clock_of_pair(couple, i, place);
        struct matches matches = try_clock(*couple, clock, places);

        if (matches.count == count_shorter(couple))
            return clock;
        if (is_most(couple, matches.count) && matches.missed < least_miss * (double)matches.count) {
            best = clock;
            least_miss = matches.missed / (double)matches.count;
        }
    }
    return best;
}

static struct clock find_clock(const struct couple *couple, uint32_t *places)
{
    bool has_steps = couple->run->steps && couple->reference->steps;
    bool is_even = couple->run->count == couple->reference->count;
    struct clock clock = as_recorded(couple, places);

    if (isnan(clock.offset) && has_steps)
        clock = is_even && !align_heeds_steps(couple) ? by_order(couple, places)
                                                      : by_steps(couple, places);
    if (isnan(clock.offset))
        clock = by_rhythm(couple, places);
    if (isnan(clock.offset) && is_even && !has_steps) {
        clock = by_order(couple, places);
        clock.is_assumed = true;
    }
    return clock;
}

static struct clock combine(struct clock a, double sign, struct clock b)
{
    return (struct clock){a.offset + sign * b.offset, a.error + b.error,
                          a.is_assumed || b.is_assumed};
}

/* Ranks whose clocks are known against each other make a tree. This hangs one from its root. */
static struct rank *find_root(struct rank *rank)
{
    while (rank->parent && rank->parent->parent) {
        rank->clock = combine(rank->clock, 1, rank->parent->clock);
        rank->parent = rank->parent->parent;
    }
    return rank->parent ? rank->parent : rank;
}

void clock_settle(struct couple *couple, bool keeps, uint32_t *places)
{
    struct rank *root = find_root(couple->run->rank);
    struct rank *their_root = find_root(couple->reference->rank);
    struct clock known = combine(couple->run->rank->clock, -1, couple->reference->rank->clock);

    couple->clock = root == their_root ? known : find_clock(couple, places);
    if (keeps && root != their_root && !isnan(couple->clock.offset)) {
        root->parent = their_root;
        root->clock = combine(couple->clock, -1, known);
    }
}
