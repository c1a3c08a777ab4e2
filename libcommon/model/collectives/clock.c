/* How one rank's clock stands to another's. collective-bw(1) gives the method. */
#include "model/collectives/align.h"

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

static size_t count_shorter(const struct run_pair *pair)
{
    return MIN(pair->run->count, pair->reference->count);
}

static bool is_most(const struct run_pair *pair, size_t count)
{
    return 2 * count >= count_shorter(pair);
}

static struct matches try_clock(struct run_pair pair, struct clock clock, uint32_t *places)
{
    pair.clock = clock;
    return align_by_end(&pair, places);
}

/* If the two are one execution. */
static struct clock clock_of_match(const struct run_pair *pair, size_t place, size_t their_place)
{
    struct execution ours = pair->run->items[place];
    struct execution theirs = pair->reference->items[their_place];

    return (struct clock){ours.end - theirs.end, MIN(ours.duration, theirs.duration)};
}

/* Different hosts' times are believed only if many ends are exactly together. */
static struct clock as_recorded(const struct run_pair *pair, uint32_t *places)
{
    const struct source *ours = pair->run->rank->source;
    const struct source *theirs = pair->reference->rank->source;
    bool shares_host = ours == theirs || (ours->host && ours->host == theirs->host);
    struct clock clock = {1000 * (double)(int64_t)(theirs->origin_ns - ours->origin_ns)};
    struct matches matches = try_clock(*pair, clock, places);

    if (!is_most(pair, 2 * matches.exact_count) && !(shares_host && is_most(pair, matches.count)))
        return unknown;
    clock.error = 2 * matches.missed / (double)matches.count;
    return clock;
}

/* The best that some of the matches in `places` give, if it matches at least so many. */
static struct clock best_of_matches(const struct run_pair *pair, size_t least, uint32_t *places)
{
    size_t stride = pair->run->count / GUESSES + 1;
    struct clock guesses[GUESSES];
    struct clock best = unknown;
    size_t count = 0;

    for (size_t i = 0; i < pair->run->count && count < GUESSES; i++) {
        if (places[i] != NO_PLACE && i >= count * stride)
            guesses[count++] = clock_of_match(pair, i, places[i]);
    }
    for (size_t i = 0; i < count && least <= count_shorter(pair); i++) {
        size_t matched = try_clock(*pair, guesses[i], places).count;

        best = matched >= least ? guesses[i] : best;
        least = MAX(least, matched + 1);
    }
    return best;
}

static size_t count_equal(const struct run *run, size_t first)
{
    size_t end = first + 1;

    while (end < run->count && run->steps[end] == run->steps[first])
        end++;
    return end - first;
}

/* In order, within each step that holds as many on both ranks. Half of those must end together. */
static struct clock by_steps(const struct run_pair *pair, uint32_t *places)
{
    const struct run *run = pair->run;
    const struct run *reference = pair->reference;
    size_t paired = 0;

    for (size_t i = 0, j = 0; i < run->count;) {
        size_t count = count_equal(run, i);

        while (j < reference->count && reference->steps[j] < run->steps[i])
            j++;

        bool fits = j < reference->count && reference->steps[j] == run->steps[i] &&
                    count_equal(reference, j) == count;

        paired += fits ? count : 0;
        for (; count; count--)
            places[i++] = fits ? (uint32_t)j++ : NO_PLACE;
    }
    return best_of_matches(pair, (paired + 1) / 2, places);
}

static struct clock by_order(const struct run_pair *pair, uint32_t *places)
{
    for (size_t i = 0; i < pair->run->count; i++)
        places[i] = (uint32_t)i;
    return best_of_matches(pair, (pair->run->count + 1) / 2, places);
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
static struct clock by_rhythm(const struct run_pair *pair, uint32_t *places)
{
    const struct run *run = pair->run;
    size_t count = MAX(FEWEST_INTERVALS, MIN(count_shorter(pair) / 3, (size_t)MOST_INTERVALS));
    struct clock best = unknown;
    double least_miss = INFINITY;

    for (size_t i = 0; i + count < run->count; i += run->count / GUESSES + 1) {
        size_t place = find_rhythm(&run->items[i], pair->reference, count);

        if (place == NO_PLACE)
            continue;

        struct clock clock = clock_of_match(pair, i, place);
        struct matches matches = try_clock(*pair, clock, places);

        if (matches.count == count_shorter(pair))
            return clock;
        if (is_most(pair, matches.count) && matches.missed < least_miss * (double)matches.count) {
            best = clock;
            least_miss = matches.missed / (double)matches.count;
        }
    }
    return best;
}

static struct clock find_clock(const struct run_pair *pair, uint32_t *places)
{
    bool has_steps = pair->run->steps && pair->reference->steps;
    bool is_even = pair->run->count == pair->reference->count;
    struct clock clock = as_recorded(pair, places);

    if (isnan(clock.offset) && has_steps)
        clock =
            is_even && !align_heeds_steps(pair) ? by_order(pair, places) : by_steps(pair, places);
    if (isnan(clock.offset))
        clock = by_rhythm(pair, places);
    if (isnan(clock.offset) && is_even && !has_steps) {
        clock = by_order(pair, places);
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
struct rank *rank_find_root(struct rank *rank)
{
    while (rank->parent && rank->parent->parent) {
        rank->clock = combine(rank->clock, 1, rank->parent->clock);
        rank->parent = rank->parent->parent;
    }
    return rank->parent ? rank->parent : rank;
}

void clock_settle(struct run_pair *pair, bool keeps, uint32_t *places)
{
    struct rank *root = rank_find_root(pair->run->rank);
    struct rank *their_root = rank_find_root(pair->reference->rank);
    struct clock known = combine(pair->run->rank->clock, -1, pair->reference->rank->clock);

    pair->clock = root == their_root ? known : find_clock(pair, places);
    if (keeps && root != their_root && !isnan(pair->clock.offset)) {
        root->parent = their_root;
        root->clock = combine(pair->clock, -1, known);
    }
}
