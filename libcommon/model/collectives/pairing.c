/* Splitting the durations of a group's ranks into transfer and waiting. */
#include "model/collectives/align.h"

#include <assert.h>

/* One execution, over all the ranks that have it. */
struct slot {
    double shortest;
    double sum;
    struct row *row; /* in a family, that of the largest size */
    uint32_t count;
    uint32_t ties; /* for the shortest */
    bool is_call;
};

struct pairing {
    bool is_apart;                    /* the group has only some of the ranks */
    uint64_t first_call;              /* the number of its first slot */
    VECTOR(struct run_pair) partners; /* the runs that could be aligned */
    VECTOR(struct slot) slots;
    VECTOR(uint32_t) places;
};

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

    row->quickest = row->rates.count > 0 ? MIN(row->quickest, transfer) : transfer;
    spread_add(&row->rates, gbytes_per_s);
    while (range && gbytes_per_s * row_bus_factor(row) < range_floors[range])
        range--;
    row->ranges[range].count++;
    row->ranges[range].time += transfer;
}

static struct row *own_row(struct row *row, const struct run *run, size_t index)
{
    return run->pieces ? run->pieces[index].row : row;
}

void pairing_add_alone(struct row *row, const struct run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        add_call(own_row(row, run, i), run->items[i].duration);
        own_row(row, run, i)->call_time += run->items[i].duration;
    }
}

static void leave_out(struct row *row, const struct run *run)
{
    run->rank->unpaired += run->count;
    for (size_t i = 0; i < run->count; i++)
        own_row(row, run, i)->unpaired++;
}

/* One that has as many executions as most, if most agree: Boyer and Moore's vote. */
static const struct run *choose_reference(const struct run *runs, size_t count)
{
    const struct run *choice = runs;
    size_t lead = 0;

    for (size_t i = 0; i < count; i++) {
        choice = lead ? choice : &runs[i];
        lead = runs[i].count == choice->count ? lead + 1 : lead - 1;
    }
    while (runs->count != choice->count)
        runs++;
    return runs;
}

HOT static void fill_slots(struct slot *restrict slots, struct run run, const uint32_t *places)
{
    for (size_t i = 0; i < run.count; i++) {
        double duration = run.items[i].duration;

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

static void size_slots(struct slot *slots, const struct run *run, const uint32_t *places)
{
    for (size_t i = 0; run->pieces && i < run->count; i++) {
        size_t place = places ? places[i] : i;
        struct row *row = run->pieces[i].row;

        if (place != NO_PLACE && (!slots[place].row || row->bytes > slots[place].row->bytes))
            slots[place].row = row;
    }
}

static void blame(struct row *row, struct rank *rank, double caused)
{
    row->culprit_caused = (row->culprit == rank ? row->culprit_caused : 0) + caused;
    row->culprit = rank;
    rank->caused += caused;
    if (row->culprit_caused > rank->worst_caused) {
        rank->worst_caused = row->culprit_caused;
        rank->worst_row = row;
    }
    if (row->culprit_caused > row->last_rank_caused) {
        row->last_rank_caused = row->culprit_caused;
        row->last_rank = rank;
    }
}

/* The rank that waits least came last, and the others' waiting is its doing. */
HOT static void settle(const struct pairing *pairing, struct row *row, const struct run *run,
                       const uint32_t *places)
{
    const struct slot *slots = pairing->slots.items;
    struct rank *rank = run->rank;
    uint64_t paired = 0;
    uint64_t last_count = 0;
    double time = 0;
    double waited = 0;
    double caused = 0;

    for (size_t i = 0; i < run->count; i++) {
        size_t place = places ? places[i] : i;

        if (place == NO_PLACE || !slots[place].is_call)
            continue;

        const struct slot *slot = &slots[place];
        double wait = run->items[i].duration - slot->shortest;

        paired++;
        time += run->items[i].duration;
        waited += wait;
        if (wait <= 0 && slot->ties < slot->count) {
            last_count++;
            caused += (slot->sum - slot->shortest * slot->count) / slot->ties;
        }
    }
    row->unpaired += run->count - paired;
    row->call_time += time;
    row->wait += waited;
    rank->unpaired += run->count - paired;
    rank->paired += paired;
    rank->last_count += last_count;
    rank->waited += waited;
    rank->waited_apart += pairing->is_apart ? waited : 0;
    rank->lateness += caused / (double)(pairing->partners.count - 1);
    blame(row, rank, caused);
}

/* Each execution moves from the row of its own size to that of its call. */
static void settle_pieces(const struct pairing *pairing, const struct run *run,
                          const uint32_t *places)
{
    for (size_t i = 0; i < run->count; i++) {
        struct piece piece = run->pieces[i];
        uint32_t place = places ? places[i] : (uint32_t)i;
        bool is_call = place != NO_PLACE && pairing->slots.items[place].is_call;
        struct row *row = is_call ? pairing->slots.items[place].row : piece.row;

        piece.row->time -= run->items[i].duration;
        piece.row->exposed -= piece.exposed;
        row->time += run->items[i].duration;
        row->exposed += piece.exposed;
        row->remarks[REMARK_SIZES_DIFFER] |= row != piece.row;
        settle(pairing, row, &(struct run){run->rank, &run->items[i], .count = 1}, &place);
    }
}

static void keep_calls(const struct pairing *pairing, const struct run *run, const uint32_t *places)
{
    for (size_t i = 0; run->events && i < run->count; i++) {
        size_t place = places ? places[i] : i;

        if (place != NO_PLACE && pairing->slots.items[place].is_call)
            run->rank->attendances.items[run->events[i]].call = pairing->first_call + place;
    }
}

static void settle_partner(const struct pairing *pairing, struct row *row,
                           const struct run_pair *partner)
{
    uint32_t *places = partner->is_in_order ? NULL : pairing->places.items;

    if (places)
        align_by_end(partner, places);
    keep_calls(pairing, partner->run, places);
    if (row->key.is_family)
        settle_pieces(pairing, partner->run, places);
    else
        settle(pairing, row, partner->run, places);
}

static double mean_duration(const struct run *run)
{
    double sum = 0;

    for (size_t i = 0; i < run->count; i++)
        sum += run->items[i].duration;
    return sum / (double)run->count;
}

/* With nothing paired, the quickest rank gives the best bound on the transfer. */
static void add_quickest(struct row *row, const struct run *runs, size_t count)
{
    const struct run *quickest = runs;
    double least = INFINITY;

    for (size_t i = 0; i < count; i++) {
        double mean = mean_duration(&runs[i]);

        quickest = mean < least ? &runs[i] : quickest;
        least = MIN(least, mean);
    }
    for (size_t i = 0; i < count; i++) {
        if (&runs[i] != quickest)
            leave_out(row, &runs[i]);
    }
    row->remarks[REMARK_ALONE] = true;
    pairing_add_alone(row, quickest);
}

/*
 * False if no execution has a place. Unless they are in order, `places` is filled.
 * Where ranks need not end together, the order stands unless the ends show a better match.
 */
static bool find_places(struct run_pair *pair, bool holds_all, uint32_t *places)
{
    const struct run *run = pair->run;
    const struct run *reference = pair->reference;
    bool is_even = run->count == reference->count;
    size_t in_order = is_even ? align_count_in_order(pair) : 0;

    pair->is_in_order = in_order == run->count;
    if (pair->is_in_order)
        return true;

    size_t by_end = align_by_end(pair, places).count;

    pair->is_in_order = is_even && !holds_all && by_end <= MAX(in_order, run->count / 2) &&
                        (!align_heeds_steps(pair) || memcmp(run->steps, reference->steps,
                                                            run->count * sizeof *run->steps) == 0);
    return pair->is_in_order || by_end;
}

/* Makes it a partner if it can be aligned. */
static void add_run(struct pairing *pairing, struct row *row, struct run_pair pair)
{
    const struct run *run = pair.run;
    bool holds_all = collective_holds_all(row->key.kind);

    if (run->count >= NO_PLACE)
        die_of_memory();
    VECTOR_RESERVE(&pairing->places, run->count);

    uint32_t *places = pairing->places.items;

    if (run != pair.reference)
        clock_settle(&pair, holds_all, places);
    if (!find_places(&pair, holds_all, places))
        return;
    row->remarks[REMARK_ORDER_ASSUMED] |=
        pair.clock.is_assumed || (isnan(pair.clock.offset) && !run->steps);
    fill_slots(pairing->slots.items, *run, pair.is_in_order ? NULL : places);
    size_slots(pairing->slots.items, run, pair.is_in_order ? NULL : places);
    VECTOR_PUSH(&pairing->partners, pair);
}

/* Of the slots that every partner has. False if there is none. */
static bool add_calls(const struct pairing *pairing, struct row *row)
{
    bool has_any = false;

    for (size_t i = 0; pairing->partners.count > 1 && i < pairing->slots.count; i++) {
        struct slot *slot = &pairing->slots.items[i];
        struct row *shown = slot->row ? slot->row : row;

        /* An event of no length, where other ranks took time, was not recorded properly. */
        if (slot->shortest <= 0 && slot->sum > 0)
            shown->remarks[REMARK_NO_TIME] = true;
        else
            slot->is_call = slot->count == pairing->partners.count;
        if (!slot->is_call)
            continue;
        add_call(shown, slot->shortest);
        shown->paired_calls++;
        has_any = true;
    }
    return has_any;
}

static void settle_all(const struct pairing *pairing, struct row *row, const struct run *runs,
                       size_t count)
{
    row->remarks[REMARK_LEFT_OUT] |= pairing->partners.count < count;
    for (size_t i = 0, next = 0; i < count; i++) {
        if (next < pairing->partners.count && pairing->partners.items[next].run == &runs[i])
            settle_partner(pairing, row, &pairing->partners.items[next++]);
        else
            leave_out(row, &runs[i]);
    }
}

void pairing_add_group(struct collectives *collectives, struct row *row, const struct run *runs,
                       size_t count)
{
    struct pairing pairing = {count < collectives->ranks.count, collectives->call_count + 1};
    const struct run *reference = choose_reference(runs, count);

    assert(reference->count); /* no run is empty */
    collectives->call_count += reference->count;
    VECTOR_EXTEND(&pairing.slots, reference->count);
    for (size_t i = 0; i < reference->count; i++)
        pairing.slots.items[i].shortest = INFINITY;
    for (size_t i = 0; i < count; i++)
        add_run(&pairing, row, (struct run_pair){&runs[i], reference});
    if (add_calls(&pairing, row))
        settle_all(&pairing, row, runs, count);
    else
        add_quickest(row, runs, count);
    vector_free(&pairing.partners);
    vector_free(&pairing.slots);
    vector_free(&pairing.places);
}
