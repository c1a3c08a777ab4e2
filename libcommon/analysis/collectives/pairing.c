#include "analysis/collectives/pairing.h"

#include "analysis/collectives/align.h"

/* Runs are short and lie far apart, which defeats the processor's own fetching. */
#define FETCHED_AHEAD 64

const double range_floors[RANGE_COUNT] = {0, 50, 100, 200, 300, 400};

static void add_call(struct row *row, double transfer)
{
    size_t range = RANGE_COUNT - 1;

    row->calls++;
    row->transfer += transfer;
    row->remarks[REMARK_NO_TIME] |= transfer <= 0;
    if (transfer <= 0 || !row_has_rates(row))
        return;

    double gbytes_per_s = 1000 * (double)row->bytes / transfer;

    row->quickest = row->rates.count ? MIN(row->quickest, transfer) : transfer;
    spread_add(&row->rates, gbytes_per_s);
    while (range && gbytes_per_s * row_bus_factor(row) < range_floors[range])
        range--;
    row->ranges[range].count++;
    row->ranges[range].time += transfer;
}

void pairing_add_alone(struct row *row, const struct run *run)
{
    for (size_t i = 0; i < run->count; i++)
        add_call(row, run->items[i].duration);
}

/* One that has as many executions as most, if most agree: Boyer and Moore's vote. */
static const struct run *choose_reference(const struct run *const *runs, size_t count)
{
    const struct run *choice = runs[0];
    size_t lead = 0;

    for (size_t i = 0; i < count; i++) {
        choice = lead ? choice : runs[i];
        lead = runs[i]->count == choice->count ? lead + 1 : lead - 1;
    }
    for (size_t i = 0; i < count; i++) {
        if (runs[i]->count == choice->count)
            return runs[i];
    }
    return choice;
}

/* NULL for executions that are in order. */
static const uint32_t *places_of(const struct pairing *pairing, enum alignment alignment)
{
    return alignment == ALIGNED_IN_ORDER ? NULL : pairing->places.items;
}

HOT static void fill_slots(struct slot *restrict slots, struct run run, const uint32_t *places)
{
    for (size_t i = 0; i < run.count; i++) {
        double duration = run.items[i].duration;

        __builtin_prefetch(&run.items[MIN(i + FETCHED_AHEAD, run.count)]);
        if (places && places[i] == NO_PLACE)
            continue;

        struct slot *slot = &slots[places ? places[i] : i];

        if (duration <= slot->shortest) {
            slot->ties = duration < slot->shortest ? 1 : slot->ties + 1;
            slot->shortest = duration;
        }
        slot->count++;
        slot->sum += duration;
    }
}

/* The rank that waits least came last, and the others' waiting is its doing. */
HOT static void settle(struct row *row, const struct slot *slots, const struct run *run,
                       const uint32_t *places, size_t rank_count)
{
    struct rank *rank = run->rank;
    uint64_t paired = 0;
    uint64_t last_count = 0;
    double waited = 0;
    double caused = 0;

    for (size_t i = 0; i < run->count; i++) {
        size_t place = places ? places[i] : i;

        if (place == NO_PLACE || slots[place].count < rank_count)
            continue;

        const struct slot *slot = &slots[place];
        double wait = run->items[i].duration - slot->shortest;

        paired++;
        waited += wait;
        if (wait <= 0 && slot->ties < slot->count) {
            last_count++;
            caused += (slot->sum - slot->shortest * slot->count) / slot->ties;
        }
    }
    rank->last_count += last_count;
    row->unpaired += run->count - paired;
    row->wait += waited;
    rank->paired += paired;
    rank->waited += waited;
    rank->caused += caused;
    if (caused > rank->worst_caused) {
        rank->worst_caused = caused;
        rank->worst_row = row;
    }
    if (caused > row->last_rank_caused) {
        row->last_rank_caused = caused;
        row->last_rank = rank;
    }
}

static double mean_duration(const struct run *run)
{
    double sum = 0;

    for (size_t i = 0; i < run->count; i++)
        sum += run->items[i].duration;
    return sum / (double)run->count;
}

/* With nothing paired, the quickest rank gives the best bound on the transfer. */
static void add_quickest(struct row *row, const struct run *const *runs, size_t count)
{
    const struct run *quickest = runs[0];
    double least = INFINITY;

    for (size_t i = 0; i < count; i++) {
        double mean = mean_duration(runs[i]);

        row->unpaired += runs[i]->count;
        quickest = mean < least ? runs[i] : quickest;
        least = MIN(least, mean);
    }
    row->unpaired -= quickest->count;
    row->remarks[REMARK_ALONE] = true;
    pairing_add_alone(row, quickest);
}

/* Moves the runs that can be aligned to the front, and counts them. */
static bool fill_all(struct pairing *pairing, const struct run **runs, size_t count,
                     const struct run *reference, size_t *aligned_count)
{
    pairing->slots.count = 0;
    if (!VECTOR_EXTEND(&pairing->slots, reference->count))
        return false;
    for (size_t i = 0; i < reference->count; i++)
        pairing->slots.items[i].shortest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const struct run *run = runs[i];

        if (run->count >= NO_PLACE || !VECTOR_RESERVE(&pairing->places, run->count))
            return false;

        enum alignment alignment = align(run, reference, pairing->places.items);

        if (alignment == ALIGNED_NOT)
            continue;
        pairing->state->is_paired_by_order |= alignment == ALIGNED_IN_ORDER && !run->steps &&
                                              run->rank->source != reference->rank->source;
        fill_slots(pairing->slots.items, *run, places_of(pairing, alignment));
        runs[i] = runs[*aligned_count];
        runs[(*aligned_count)++] = run;
    }
    return true;
}

bool pairing_add_group(struct pairing *pairing, struct row *row, const struct run **runs,
                       size_t count)
{
    const struct run *reference = choose_reference(runs, count);
    uint64_t earlier_calls = row->calls;
    size_t aligned_count = 0;

    if (count > 1 && !fill_all(pairing, runs, count, reference, &aligned_count))
        return false;
    for (size_t i = 0; aligned_count > 1 && i < reference->count; i++) {
        if (pairing->slots.items[i].count == aligned_count)
            add_call(row, pairing->slots.items[i].shortest);
    }
    if (row->calls == earlier_calls) {
        add_quickest(row, runs, count);
        return true;
    }
    row->paired_calls += row->calls - earlier_calls;
    for (size_t i = 0; i < count; i++) {
        if (i < aligned_count)
            settle(row, pairing->slots.items, runs[i],
                   places_of(pairing, align(runs[i], reference, pairing->places.items)),
                   aligned_count);
        else
            row->unpaired += runs[i]->count;
    }
    return true;
}

void pairing_free(struct pairing *pairing)
{
    VECTOR_FREE(&pairing->slots);
    VECTOR_FREE(&pairing->places);
}
