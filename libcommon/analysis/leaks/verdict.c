#include "analysis/leaks/verdict.h"

#include "analysis/leaks/teeth.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The log is cut into at least so many windows, unless its teeth are too long; and under twice. */
#define WINDOWS ((size_t)24)
#define FEWEST_WINDOWS 4

/* A rise must be so many times the largest fall, and this share of the whole rise. */
#define FALL_MARGIN 2
#define LEAST_SHARE 0.02

/* It is levelling off if it rises by less than this in the last third, against the third before. */
#define SUSTAINED_SHARE 0.3

/* A dip is a stray reading if it is so many times deeper than all but a few others. */
#define STRAY_MARGIN 4
#define MOST_STRAYS 2

/* The last part of a log is judged again by itself. */
#define TAIL_PART 5

/* A device that holds under this part of what it will, has no job yet. */
#define IDLE_PART 10

struct windows {
    size_t count;
    size_t length; /* in points */
    int64_t times[2 * WINDOWS];
    double lows[2 * WINDOWS];
    double kept[2 * WINDOWS]; /* what is never given back after each */
    double fall;              /* the largest after warm-up: the measure of noise */
};

static double dip_at(const double *lows, size_t i)
{
    return MIN(lows[i - 1], lows[i + 1]) - lows[i];
}

/* Otherwise one reading of 0, near the end, would pass for memory that was given back. */
static void lift_strays(double *lows, size_t count)
{
    double dips[FLOOR_POINTS];

    if (count < WINDOWS)
        return;
    for (size_t i = 1; i + 1 < count; i++)
        dips[i - 1] = fmax(dip_at(lows, i), 0);

    double usual = gsl_stats_select(dips, 1, count - 2, count - 3 - MOST_STRAYS);

    for (size_t i = 1; i + 1 < count; i++) {
        if (dip_at(lows, i) > STRAY_MARGIN * usual)
            lows[i] += dip_at(lows, i);
    }
}

/* They end with the log, and the first takes in what is left over. */
static void cut_windows(struct windows *windows, const struct floor_point *points,
                        const double *lows, size_t count)
{
    windows->count = count / windows->length;
    for (size_t i = 0, from = 0; i < windows->count; i++) {
        size_t to = count - (windows->count - 1 - i) * windows->length;
        size_t lowest = from + gsl_stats_min_index(lows + from, 1, to - from);

        windows->times[i] = points[lowest].time;
        windows->lows[i] = lows[lowest];
        from = to;
    }
}

/* The two largest changes that way (1 or -1) between neighbours. One step or dip can make both. */
static void find_top_changes(const double *figures, size_t count, double way, double top[2])
{
    top[0] = top[1] = 0;
    for (size_t i = 1; i < count; i++) {
        double change = way * (figures[i] - figures[i - 1]);

        top[1] = MAX(top[1], MIN(top[0], change));
        top[0] = MAX(top[0], change);
    }
}

/* A median of three passes over a dip that lasts for one window. */
static void find_kept(struct windows *windows)
{
    size_t count = windows->count;
    double *kept = windows->kept;
    double drops[2];

    for (size_t i = 0; i < count; i++) {
        double three[] = {windows->lows[i ? i - 1 : i], windows->lows[i],
                          windows->lows[MIN(i + 1, count - 1)]};

        kept[i] = gsl_stats_median(three, 1, COUNT_OF(three));
    }
    find_top_changes(windows->lows + count / 3, count - count / 3, -1, drops);
    windows->fall = fmax(drops[1], largest_fall(kept + count / 3, count - count / 3));
    for (size_t i = count - 1; i--;)
        kept[i] = MIN(kept[i], kept[i + 1]);
}

static size_t first_fifth(size_t count)
{
    return (count + 2) / 5;
}

static double capped_rise(const struct windows *windows, size_t from, size_t to, double cap)
{
    double sum = 0;

    for (size_t i = from; i < to; i++)
        sum += MIN(windows->kept[i + 1] - windows->kept[i], cap);
    return sum;
}

/* Warm-up takes the first fifth; or, if the floor is rising then, up to the first half. */
static size_t warm_up_end(const struct windows *windows, double small)
{
    const double *kept = windows->kept;
    size_t end = first_fifth(windows->count);

    while (end && 2 * (end + 1) < windows->count && windows->count - end > WINDOWS / 3 &&
           kept[end] - kept[end - 1] > small && kept[end + 1] - kept[end] > small)
        end++;
    return end;
}

/* Whether it has now been level for much longer than it ever was between two rises. */
static bool has_stopped(const struct windows *windows, size_t from, double small)
{
    size_t last = from;
    size_t longest = 0;

    for (size_t i = from + 1; i < windows->count; i++) {
        if (windows->kept[i] - windows->kept[last] > small) {
            longest = last > from ? MAX(longest, i - last) : 0;
            last = i;
        }
    }
    return windows->count - 1 - last > longest + longest / 2 + 2;
}

static bool keeps_rising(const struct windows *windows, double least_bytes)
{
    size_t last = windows->count - 1;
    size_t third = (last + 2) / 3;
    size_t from = warm_up_end(windows, MAX(windows->fall, least_bytes / WINDOWS));
    double rise = windows->kept[last] - windows->kept[from];
    double small = MAX(FALL_MARGIN * windows->fall, LEAST_SHARE * rise);
    double top[2];

    find_top_changes(windows->kept + from, windows->count - from, 1, top);

    double late = capped_rise(windows, last - third, last, top[1]);
    double earlier = capped_rise(windows, last - 2 * third, last - third, top[1]);

    return rise - top[0] - top[1] > small && late > fmax(small / 2, least_bytes / 3) &&
           late >= SUSTAINED_SHARE * earlier && !has_stopped(windows, from, small);
}

/* Theil and Sen's: the median of the slopes between all pairs. */
static double robust_slope(const struct windows *windows, size_t from)
{
    double slopes[2 * WINDOWS * WINDOWS];
    size_t count = 0;

    for (size_t i = from; i < windows->count; i++) {
        for (size_t j = from; j < i; j++) {
            if (windows->times[i] > windows->times[j])
                slopes[count++] = (windows->lows[i] - windows->lows[j]) /
                                  ((double)windows->times[i] - (double)windows->times[j]);
        }
    }
    return count ? gsl_stats_median(slopes, 1, count) : NAN;
}

static void describe_end(struct judgement *judgement, const struct floor_point *points,
                         size_t count, size_t tooth, double still_bytes)
{
    double high = 0;
    size_t idle = 0; /* before the job starts */

    while (idle < count - count / TAIL_PART - 1 &&
           points[idle].low < points[count - 1].low / IDLE_PART)
        idle++;
    judgement->settled_low = INFINITY;
    for (size_t i = count; i-- > idle + first_fifth(count - idle);) {
        high = MAX(high, points[i].high);
        judgement->settled_low = MIN(judgement->settled_low, points[i].low);
        if (i + tooth >= count)
            judgement->recent_peak = high;
    }
    judgement->is_still = high - judgement->settled_low <= still_bytes;
}

static enum verdict decide(const struct windows *windows, double least_bytes)
{
    double rise = windows->kept[windows->count - 1] - windows->kept[first_fifth(windows->count)];

    if (rise <= least_bytes && windows->count > 1)
        return VERDICT_NO_LEAK;
    if (windows->count < FEWEST_WINDOWS)
        return VERDICT_INCONCLUSIVE;
    return keeps_rising(windows, least_bytes) ? VERDICT_LEAK : VERDICT_NO_LEAK;
}

static struct judgement judge(const struct floor_point *points, size_t count,
                              struct tolerances tolerances)
{
    struct judgement judgement = {VERDICT_TOO_SHORT, NAN};
    struct windows windows = {.length = MAX(count / WINDOWS, (size_t)1)};
    struct teeth teeth;
    double lows[FLOOR_POINTS];

    if (count < FEWEST_POINTS)
        return judgement;
    for (size_t i = 0; i < count; i++)
        lows[i] = points[i].low;
    lift_strays(lows, count);
    teeth_find(&teeth, lows, count, tolerances.growth_bytes);
    judgement.tooth = teeth.length;
    describe_end(&judgement, points, count, MAX(teeth.length, windows.length),
                 tolerances.still_bytes);
    if (teeth.length > windows.length && teeth_remove(&teeth, lows, count))
        teeth_find(&teeth, lows, count, MAX(tolerances.growth_bytes, teeth.depth / 2));
    cut_windows(&windows, points, lows, count);
    if (teeth.length > windows.length &&
        largest_fall(windows.lows, windows.count) > teeth.depth / 2) {
        windows.length = teeth.length;
        cut_windows(&windows, points, lows, count);
    }
    find_kept(&windows);
    judgement.verdict = decide(&windows, MAX(tolerances.growth_bytes, tolerances.blur_bytes));

    size_t last = windows.count - 1;
    size_t onset = first_fifth(windows.count);
    double base = windows.kept[onset];

    /* A level floor wavers, and what it keeps creeps up from its lowest dip. */
    double waver = MAX(windows.fall, LEAST_SHARE * (windows.kept[last] - base));

    while (onset + 1 < last && windows.kept[onset + 1] <= base + waver)
        onset++;
    judgement.onset = windows.times[onset];
    judgement.risen_bytes = windows.kept[last] - windows.kept[onset];
    judgement.growth = robust_slope(
        &windows, judgement.verdict == VERDICT_NO_LEAK ? last - (last + 2) / 3 : onset);
    return judgement;
}

static double highest(const struct floor_point *points, size_t count)
{
    double high = 0;

    for (size_t i = 0; i < count; i++)
        high = MAX(high, points[i].high);
    return high;
}

/* A ramp that spans two windows is like a step. Seen from nearer, it is not. */
struct judgement floor_judge(const struct floor *floor, size_t count, struct tolerances tolerances)
{
    const struct floor_point *points = floor->points.items;
    struct judgement whole = judge(points, count, tolerances);
    size_t tail = count / TAIL_PART;

    if (whole.verdict != VERDICT_NO_LEAK || tail < MAX(WINDOWS, FEWEST_WINDOWS * whole.tooth))
        return whole;

    struct judgement late = judge(points + count - tail, tail, tolerances);
    double before = highest(points, count - tail);

    return late.verdict == VERDICT_LEAK && points[count - 1].low > before &&
                   late.risen_bytes > before / WINDOWS
               ? late
               : whole;
}

size_t floor_before_release(const struct floor *floor)
{
    const struct floor_point *points = floor->points.items;
    size_t count = floor->points.count;
    double lows[FLOOR_POINTS] = {0};

    for (size_t i = 0; i < count; i++)
        lows[i] = points[i].low;

    double least = fmax(gsl_stats_median(lows, 1, count), gsl_stats_max(lows, 1, count) / 2);

    while (count && points[count - 1].low < least)
        count--;
    return count;
}

size_t floor_before_level(const struct floor *floor, double bytes)
{
    size_t count = floor->points.count;

    while (count && floor->points.items[count - 1].low >= bytes)
        count--;
    return count;
}
