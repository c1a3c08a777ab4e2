/* Which ranks of a row take part in one execution. */
#include "base/limits.h"
#include "model/collectives/collectives.h"

/* Early versions record no group. Most collectives are of the whole job. */
static void find_pytorch_peers(struct peers *peers, struct row *row, uint64_t world_size)
{
    row->group_size = row->key.group_size;
    if (row->key.peers) {
        peers_parse(peers, row->key.peers, false);
        row->group_size = row->group_size ? row->group_size : peers->size;
    } else if (!row->group_size && world_size && world_size <= LIMIT_DEVICES) {
        row->group_size = world_size;
        row->remarks[REMARK_WORLD_ASSUMED] = true;
    }
    /* A long list of ranks is cut short. */
    if (!row->key.peers || peers->size != row->group_size)
        peers_of_all(peers, row->group_size);
}

static void find_peers(struct collectives *collectives, struct row *row)
{
    struct peers *peers = &collectives->peers;
    enum collective kind = row->key.kind;
    bool is_of_all = row->basis == BASIS_HLO && kind != COLLECTIVE_PERMUTE;
    uint64_t count = is_of_all ? row->device_count : 0;

    if (collective_is_one_way(kind)) {
        row->group_size = 2;
        peers_of_all(peers, 0);
        return;
    }
    if (row->basis == BASIS_PYTORCH) {
        find_pytorch_peers(peers, row, collectives->world_size);
        return;
    }
    if (!row->key.peers && !count && row->runs.count > 1 &&
        (is_of_all || row->basis == BASIS_BUFFERS)) {
        count = row->runs.count;
        row->remarks[REMARK_GROUP_ASSUMED] = true;
    }
    if (row->key.peers)
        peers_parse(peers, row->key.peers, kind == COLLECTIVE_PERMUTE);
    else
        peers_of_all(peers, count);
    row->group_size = peers->size;
}

static size_t count_devices(const struct collectives *collectives, const struct row *row)
{
    return MAX(collectives->peers.group_of.list.count, MIN(row->device_count, LIMIT_DEVICES));
}

/* Without a mesh that fits them, the devices make one ring. */
static struct ring model_ring(const struct collectives *collectives, struct row *row)
{
    const struct mesh *mesh = &collectives->mesh;
    size_t count = count_devices(collectives, row);
    struct mesh ring = {{(uint32_t)count}, 1, count};

    row->remarks[REMARK_OFF_MESH] = mesh->count && (row->device_count ? mesh->device_count != count
                                                                      : mesh->device_count < count);
    if (row->key.kind == COLLECTIVE_PERMUTE && !row->key.peers)
        return RING_UNKNOWN;
    return ring_model(row->key.kind, row->bytes, &collectives->peers,
                      mesh->count && !row->remarks[REMARK_OFF_MESH] ? mesh : &ring);
}

/* Ranks go by the runtime's ids, and groups by the program's own numbers. */
static uint32_t group_at(const struct collectives *collectives, const struct row *row,
                         uint64_t place)
{
    const struct ids *groups = &collectives->peers.group_of;
    uint64_t id =
        row->is_split && place < row->devices.count ? (uint64_t)row->devices.items[place] : place;

    return id < groups->list.count ? groups->list.items[id] : NO_GROUP;
}

/* With hosts missing, or several jobs, a device's place in its job is unknown. */
static void place_run(const struct collectives *collectives, const struct row *row, struct run *run)
{
    const struct rank *rank = run->rank;
    size_t count = count_devices(collectives, row);

    run->place = (size_t)(run - row->runs.items);
    if (row->basis == BASIS_PYTORCH || !collectives->peers.size ||
        (collectives->peers.size == count && row->runs.count <= count))
        return;
    if (rank->is_given && rank->number < count) {
        run->group = group_at(collectives, row, rank->number);
    } else if (row->runs.count == count) {
        run->group = group_at(collectives, row, run->place);
    } else {
        run->group = group_at(collectives, row, rank->device.ordinal % count);
        run->source = rank->source->index + 1;
    }
}

ORDER(compare_groups, struct run, RISING(source), RISING(group));

ORDER(compare_runs, struct run, compare_groups(a, b), RISING(rank->number), RISING(place));

static void add_group(struct collectives *collectives, struct row *row, const struct run *runs,
                      size_t count)
{
    uint64_t size = row->is_split && runs->group != NO_GROUP
                        ? collectives->peers.sizes.list.items[runs->group]
                        : row->group_size;
    bool is_repeated = size && count > size;

    for (size_t i = 0; i < count; i++) {
        row->remarks[REMARK_HOSTS_ASSUMED] |=
            row->is_split && !runs[i].rank->is_given && runs[i].rank->source != runs->rank->source;
        is_repeated |= i && runs[i].rank->number == runs[i - 1].rank->number;
    }
    /* A device in no pair of a permutation moves nothing. */
    if (runs->group == NO_GROUP && row->key.kind == COLLECTIVE_PERMUTE)
        return;
    if (size == 1 || is_repeated || runs->group == NO_GROUP ||
        collective_is_one_way(row->key.kind)) {
        row->remarks[REMARK_ALONE] |= size != 1;
        row->remarks[REMARK_REPEATED] |=
            is_repeated && size != 1 && !collective_is_one_way(row->key.kind);
        for (size_t i = 0; i < count; i++)
            pairing_add_alone(row, &runs[i]);
        return;
    }
    row->remarks[REMARK_MISSING] |= count < size;
    pairing_add_group(collectives, row, runs, count);
}

static void measure(struct collectives *collectives, struct row *row)
{
    find_peers(collectives, row);
    for (size_t i = 0; i < row->runs.count; i++)
        place_run(collectives, row, &row->runs.items[i]);
    VECTOR_SORT(&row->runs, compare_runs);
    for (size_t first = 0, end = 0; first < row->runs.count; first = end) {
        const struct run *runs = row->runs.items;

        while (end < row->runs.count && !compare_groups(&runs[first], &runs[end]))
            end++;
        add_group(collectives, row, runs + first, end - first);
    }
}

static void describe(struct collectives *collectives, struct row *row)
{
    find_peers(collectives, row);
    /* A buffer assignment has the result. */
    if (row->basis == BASIS_BUFFERS && row->key.kind == COLLECTIVE_REDUCE_SCATTER)
        row->bytes = count_multiply(row->bytes, row->group_size ? row->group_size : COUNT_UNKNOWN);
    row->is_split = collectives->peers.group_count > 1;
    row->remarks[REMARK_NO_SIZE] = !count_is_known(row->bytes) || !row->key.kind;
    row->remarks[REMARK_NO_GROUP] = !row->group_size;
    row->remarks[REMARK_MISSING] =
        row->group_size ? row->runs.count && row->runs.count < collectives->peers.member_count
                        : collectives->ranks.count < collectives->world_size;
    row->ring = model_ring(collectives, row);
}

static void conclude(struct collectives *collectives, struct row *row)
{
    for (enum remark remark = 0; row->family && remark < REMARK_COUNT; remark++)
        row->remarks[remark] |= row->family->remarks[remark];
    row->remarks[REMARK_GROUP_ASSUMED] |= !row->group_size && row->paired_calls;
    row->remarks[REMARK_UNEVEN] = row->unpaired > 0;
    collectives->call_time += row->call_time;
    collectives->transfer += row->transfer;
}

/* A family is not shown, nor a size that no call came to have. */
static void keep_shown(struct collectives *collectives)
{
    size_t count = 0;

    for (size_t i = 0; i < collectives->rows.values.count; i++) {
        struct row *row = row_at(collectives, i);

        if (row->key.is_family || (row->family && !row->calls && !row->unpaired))
            continue;
        collectives->rows.values.items[count++] = row;
        conclude(collectives, row);
    }
    collectives->rows.values.count = count;
}

/* Clocks are learnt from rows that hold all their ranks, leave no doubt which, and ran most. */
ORDER_POINTERS(compare_evidence, struct row,
               COMPARE(collective_holds_all(b->key.kind), collective_holds_all(a->key.kind)),
               RISING(is_split),
               COMPARE(b->runs.count ? b->runs.items[0].count : 0,
                       a->runs.count ? a->runs.items[0].count : 0),
               RISING(order));

void groups_measure(struct collectives *collectives)
{
    for (size_t i = 0; i < collectives->rows.values.count; i++)
        describe(collectives, row_at(collectives, i));
    VECTOR_SORT(&collectives->rows.values, compare_evidence);
    for (size_t i = 0; i < collectives->rows.values.count; i++) {
        if (row_at(collectives, i)->runs.count)
            measure(collectives, row_at(collectives, i));
    }
    keep_shown(collectives);
}
