/* The mean and the deviation of figures that are not kept. Unlike GSL's, these can be merged. */
#pragma once

#include <math.h>

/* All zeros is none. */
struct spread {
    double count;
    double mean;
    double squares; /* of the deviations */
};

/* `other` is multiplied by `scale` first. */
static inline void spread_merge(struct spread *spread, struct spread other, double scale)
{
    double step = other.mean * scale - spread->mean;
    double count = spread->count + other.count;

    if (other.count == 0)
        return;
    spread->squares +=
        other.squares * scale * scale + step * step * spread->count * other.count / count;
    spread->mean += step * other.count / count;
    spread->count = count;
}

static inline void spread_add(struct spread *spread, double figure)
{
    spread_merge(spread, (struct spread){1, figure}, 1);
}

/* Each is NAN if there are too few. The deviation is a sample's. */

static inline double spread_mean(struct spread spread)
{
    return spread.count > 0 ? spread.mean : NAN;
}

static inline double spread_deviation(struct spread spread)
{
    return spread.count > 1 ? sqrt(spread.squares / (spread.count - 1)) : NAN;
}
