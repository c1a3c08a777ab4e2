#include "analysis/leaks/teeth.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#define FEWEST_REGULAR 3

/* White noise falls by up to four times its median second difference. */
#define NOISE_MARGIN 5

/* One deep fall may hide the teeth, so shallower ones are tried, down to this share of it. */
#define SHALLOWEST_SHARE (1.0 / 32)

double largest_fall(const double *figures, size_t count)
{
    double peak = -INFINITY;
    double fall = 0;

    for (size_t i = 0; i < count; i++) {
        peak = MAX(peak, figures[i]);
        fall = MAX(fall, peak - figures[i]);
    }
    return fall;
}

/* A trough is the lowest point between a fall of that depth and the next rise of it. */
static void find_troughs(struct teeth *teeth, const double *lows, size_t count, double depth)
{
    bool is_falling = false;
    size_t turn = 0;

    teeth->count = 0;
    teeth->depth = depth;
    for (size_t i = 1; i < count; i++) {
        double onwards = is_falling ? lows[turn] - lows[i] : lows[i] - lows[turn];

        if (onwards < -depth) {
            if (is_falling)
                teeth->troughs[teeth->count++] = turn;
            is_falling = !is_falling;
        }
        if (onwards > 0 || onwards < -depth)
            turn = i;
    }
    if (is_falling)
        teeth->troughs[teeth->count++] = turn;
}

static double roughness(const double *lows, size_t count)
{
    double bends[FLOOR_POINTS];

    for (size_t i = 2; i < count; i++)
        bends[i - 2] = fabs(lows[i] - 2 * lows[i - 1] + lows[i - 2]);
    return gsl_stats_median(bends, 1, count - 2);
}

static size_t spacing(const struct teeth *teeth, size_t i)
{
    return teeth->troughs[i + 1] - teeth->troughs[i];
}

static double usual_spacing(const struct teeth *teeth)
{
    double spacings[FLOOR_POINTS];

    for (size_t i = 0; i + 1 < teeth->count; i++)
        spacings[i] = (double)spacing(teeth, i);
    return gsl_stats_median(spacings, 1, teeth->count - 1);
}

void teeth_find(struct teeth *teeth, const double *lows, size_t count, double least_bytes)
{
    double fall = largest_fall(lows, count);
    double least =
        MAX(MAX(least_bytes, NOISE_MARGIN * roughness(lows, count)), fall * SHALLOWEST_SHARE);
    double depth = fall / 2;

    teeth->count = teeth->length = 0;
    teeth->depth = 0;
    while (depth > least && teeth->count < FEWEST_REGULAR) {
        find_troughs(teeth, lows, count, depth);
        depth /= 2;
    }
    if (teeth->count && teeth->count < FEWEST_REGULAR)
        find_troughs(teeth, lows, count, fall / 2);
    if (teeth->count < 2)
        return;

    double usual = usual_spacing(teeth);

    for (size_t i = 0; i + 1 < teeth->count; i++) {
        if ((double)spacing(teeth, i) <= 2 * usual)
            teeth->length = MAX(teeth->length, spacing(teeth, i));
    }
}

static bool are_regular(const struct teeth *teeth, size_t count)
{
    size_t slack = 2 + teeth->length / 10;

    for (size_t i = 0; i + 1 < teeth->count; i++) {
        if (spacing(teeth, i) > teeth->length || spacing(teeth, i) + slack < teeth->length)
            return false;
    }
    return teeth->count >= FEWEST_REGULAR &&
           count - teeth->troughs[teeth->count - 1] <= teeth->length + slack;
}

/* What every tooth has in common is the least that any has risen, less the least that any keeps. */
bool teeth_remove(const struct teeth *teeth, double *lows, size_t count)
{
    double shape[FLOOR_POINTS];
    double kept = INFINITY; /* for each point */

    if (!are_regular(teeth, count))
        return false;
    for (size_t i = 0; i < FLOOR_POINTS; i++)
        shape[i] = INFINITY;
    for (size_t i = 0; i < teeth->count; i++) {
        const double *tooth = &lows[teeth->troughs[i]];
        size_t length = i + 1 < teeth->count ? spacing(teeth, i) : count - teeth->troughs[i];

        for (size_t j = 0; j < length; j++)
            shape[j] = MIN(shape[j], tooth[j] - tooth[0]);
        if (i + 1 < teeth->count)
            kept = MIN(kept, (tooth[length] - tooth[0]) / (double)length);
    }
    for (size_t i = 0, next = 0; i < count; i++) {
        next += next < teeth->count && teeth->troughs[next] == i;

        size_t ahead = next ? 0 : MIN(teeth->troughs[0] - i, spacing(teeth, 0));
        size_t phase = next ? i - teeth->troughs[next - 1] : spacing(teeth, 0) - ahead;

        lows[i] -= shape[phase] - kept * (double)phase;
    }
    return true;
}
