/* Whether a floor keeps rising after warm-up. leakdetect(1) gives the method. */
#pragma once

#include "analysis/leaks/floor.h"

#define FEWEST_POINTS 4

enum verdict {
    VERDICT_TOO_SHORT,
    VERDICT_NO_LEAK,
    VERDICT_INCONCLUSIVE, /* it rose, but over too few teeth to tell how */
    VERDICT_LEAK,
};

struct judgement {
    enum verdict verdict;
    double growth;      /* bytes for each unit of time: since the onset, or else lately */
    double risen_bytes; /* since the onset */
    int64_t onset;
    double recent_peak; /* of the last tooth */
    bool is_still;      /* it has not moved since warm-up */
    double settled_low;
};

struct tolerances {
    double growth_bytes; /* less is no leak */
    double still_bytes;  /* less is no movement */
};

/* Judges the first `count` points. */
struct judgement floor_judge(const struct floor *floor, size_t count, struct tolerances tolerances);

/* The points before a last fall to below the usual level, as when a job ends; all if there is none.
 */
size_t floor_before_release(const struct floor *floor);
