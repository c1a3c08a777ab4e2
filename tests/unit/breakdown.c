/* Holds the interval arithmetic against marking every tick. */
#include "model/breakdown.h"
#include "unit.h"

#define ROUNDS 20000
#define SPAN 400
#define SHIFT 100 /* so that some times are negative */

static void try_intervals(uint64_t *seed)
{
    bool marked[USE_COPY + 1][SPAN] = {0};
    struct breakdown breakdown = {0};
    int64_t totals[USE_COPY + 1] = {0};
    int64_t exposed[USE_COPY + 1] = {0};
    int64_t start = 0;

    for (uint64_t count = random_below(seed, 20); count--;) {
        enum use use = (enum use)random_below(seed, USE_COPY + 1);

        start += (int64_t)random_below(seed, 15);

        int64_t end = start + (int64_t)random_below(seed, 40);

        breakdown_add(&breakdown, start - SHIFT, end - SHIFT, use);
        for (int64_t tick = start; tick < end; tick++)
            marked[use][tick] = true;
    }
    for (size_t tick = 0; tick < SPAN; tick++) {
        bool is_covered = false;

        for (size_t use = 0; use <= USE_COPY; use++) {
            totals[use] += marked[use][tick];
            exposed[use] += marked[use][tick] && !is_covered;
            is_covered |= marked[use][tick];
        }
    }
    for (size_t use = 0; use <= USE_COPY; use++)
        EXPECT(breakdown.by_use[use].length == totals[use]);
    EXPECT(breakdown_exposed(&breakdown, USE_COMMUNICATION) == exposed[USE_COMMUNICATION]);
    EXPECT(breakdown_exposed(&breakdown, USE_COPY) == exposed[USE_COPY]);
    EXPECT(breakdown.busy.length ==
           exposed[USE_COMPUTE] + exposed[USE_COMMUNICATION] + exposed[USE_COPY]);
}

int main(void)
{
    uint64_t seed = 4;

    for (size_t i = 0; i < ROUNDS; i++)
        try_intervals(&seed);
    return 0;
}
