#include "model/collectives/align.h"

/* Any two devices' times may be off by so much, and drift apart at this rate. */
#define SLACK (20.0 * PS_PER_US)
#define DRIFT 2e-4

/* Ends are exactly together within this share of the transfer. */
#define EXACT_SHARE 0.01

/* Where the steps are the same, a label can only be wrong: it may be that of a later launch. */
bool align_heeds_steps(const struct run_pair *pair)
{
    const struct rank *rank = pair->run->rank;
    const struct rank *other = pair->reference->rank;

    if (!rank->has_steps || !other->has_steps)
        return false;
    return rank->first_step != other->first_step || rank->last_step != other->last_step ||
           (rank->source != other->source && !rank->has_loose_steps && !other->has_loose_steps);
}

HOT size_t align_count_in_order(const struct run_pair *pair)
{
    const struct execution *ours = pair->run->items;
    const struct execution *theirs = pair->reference->items;
    size_t total = pair->run->count;
    double offset = pair->clock.offset;
    double slack = pair->clock.error + SLACK;
    size_t count = 0;

    for (size_t i = 0; i < total; i++) {
        double miss = ours[i].end - offset - theirs[i].end;

        __builtin_prefetch(&ours[MIN(i + FETCHED_AHEAD, total)]);
        count += miss - ours[i].duration <= slack && -miss - theirs[i].duration <= slack;
    }
    return count;
}

static bool next_is_nearer(const struct run *run, size_t place, double end)
{
    return place + 1 < run->count &&
           fabs(run->items[place + 1].end - end) < fabs(run->items[place].end - end);
}

/* From `place` on. Ends may be equal, or out of order if two streams run the same row. */
static size_t find_nearest(const struct run *run, size_t place, double end)
{
    while (place + 1 < run->count && run->items[place + 1].end < end)
        place++;
    return place + next_is_nearer(run, place, end);
}

/* Two match if each is the other's nearest, and they end within a transfer of each other. */
struct matches align_by_end(const struct run_pair *pair, uint32_t *places)
{
    const struct run *run = pair->run;
    const struct run *reference = pair->reference;
    bool heeds_steps = align_heeds_steps(pair);
    double offset = pair->clock.offset;
    double matched_at = run->rank->start;
    struct matches matches = {0};

    for (size_t i = 0, j = 0; i < run->count; i++) {
        struct execution ours = run->items[i];

        places[i] = NO_PLACE;
        j = find_nearest(reference, j, ours.end - offset);
        if (j == reference->count || (heeds_steps && run->steps[i] != reference->steps[j]))
            continue;

        struct execution theirs = reference->items[j];
        double miss = ours.end - offset - theirs.end;
        double transfer = MIN(ours.duration, theirs.duration);
        double drift = DRIFT * fabs(ours.end - matched_at);

        if (!(fabs(miss) <= transfer + pair->clock.error + SLACK + drift) ||
            next_is_nearer(run, i, theirs.end + offset))
            continue;
        places[i] = (uint32_t)j++;
        offset += MAX(-drift, MIN(miss, drift));
        matched_at = ours.end;
        matches.count++;
        matches.exact_count += fabs(miss) <= EXACT_SHARE * transfer;
        matches.missed += fabs(miss);
    }
    return matches;
}
