#include "model/collectives/ring.h"

#include "base/limits.h"
#include "base/text.h"

bool mesh_parse(struct mesh *mesh, const char *text, struct error *error)
{
    *mesh = (struct mesh){.device_count = text != NULL};
    for (struct span rest = span_from(text); rest.data;) {
        uint64_t size = 0;

        if (mesh->count == MESH_AXES || !text_to_unsigned(span_split(&rest, 'x'), &size) || !size ||
            size > LIMIT_DEVICES / mesh->device_count)
            return FAIL_USAGE(error,
                              "--mesh: '%s' is not like 4x2, with at most %d axes and %zu devices",
                              text, MESH_AXES, LIMIT_DEVICES);
        mesh->sizes[mesh->count++] = (uint32_t)size;
        mesh->device_count *= size;
    }
    return true;
}

/* The axes along which a group lies, and how many of its devices along each. */
struct extent {
    uint64_t count;
    uint64_t longest;
    uint64_t shortest;
    uint64_t sum;
};

/* Counts the group's devices that are in line with one of them. An irregular group is one ring. */
static struct extent find_extent(const struct peers *peers, const struct mesh *mesh)
{
    const struct ids *groups = &peers->group_of;
    struct extent extent = {.shortest = UINT64_MAX};
    size_t stride = mesh->device_count;
    uint64_t product = 1;
    size_t member = 0;

    while (peers->sizes.list.items[member] != peers->size)
        member++;
    for (size_t axis = 0; axis < mesh->count; axis++) {
        uint64_t length = 0;

        stride /= mesh->sizes[axis];

        size_t first = member - member / stride % mesh->sizes[axis] * stride;

        for (size_t i = 0, id = first; i < mesh->sizes[axis] && id < groups->list.count;
             i++, id += stride)
            length += groups->list.items[id] == member;
        product *= length;
        if (length > 1)
            extent = (struct extent){extent.count + 1, MAX(extent.longest, length),
                                     MIN(extent.shortest, length), extent.sum + length};
    }
    return product == peers->size ? extent
                                  : (struct extent){1, peers->size, peers->size, peers->size};
}

/* Each link is known by its lower end. `changes` holds how its load differs from the last one's. */
static void add_load(int64_t *changes, size_t stride, size_t size, size_t from, size_t count)
{
    changes[from * stride]++;
    if (from + count < size) {
        changes[(from + count) * stride]--;
    } else if (from + count > size) {
        changes[0]++;
        changes[(from + count - size) * stride]--;
    }
}

/* The load on the busiest link along one axis. Adds the length of each route to its `hops`. */
static int64_t route_along(const struct peers *peers, size_t stride, size_t size, int64_t *changes,
                           size_t device_count, int64_t *hops)
{
    const uint32_t *ends = peers->listed.list.items;
    int64_t busiest = 0;

    memset(changes, 0, device_count * sizeof *changes);
    for (size_t i = 0; i < peers->listed.list.count / 2; i++) {
        size_t from = ends[2 * i] / stride % size;
        size_t to = ends[2 * i + 1] / stride % size;
        size_t ahead = (to + size - from) % size;
        size_t distance = MIN(ahead, size - ahead);

        hops[i] += (int64_t)distance;
        /* Two devices have one link, and no way round. */
        add_load(changes + ends[2 * i] - from * stride, stride, size,
                 size == 2           ? 0
                 : ahead == distance ? from
                                     : to,
                 distance);
    }
    for (size_t id = 0; id < device_count; id++) {
        changes[id] += id / stride % size ? changes[id - stride] : 0;
        busiest = MAX(busiest, changes[id]);
    }
    return busiest;
}

static struct ring route_pairs(uint64_t bytes, const struct peers *peers, const struct mesh *mesh)
{
    size_t pair_count = peers->listed.list.count / 2;
    int64_t *hops = xcalloc(pair_count + mesh->device_count, sizeof *hops);
    size_t stride = mesh->device_count;
    int64_t load = 0;
    int64_t most_hops = 0;

    for (size_t axis = 0; axis < mesh->count; axis++) {
        stride /= mesh->sizes[axis];

        int64_t busiest = route_along(peers, stride, mesh->sizes[axis], hops + pair_count,
                                      mesh->device_count, hops);

        load = MAX(load, busiest);
    }
    for (size_t i = 0; i < pair_count; i++)
        most_hops = MAX(most_hops, hops[i]);
    free(hops);
    return (struct ring){count_multiply(bytes, (uint64_t)load), (uint64_t)most_hops};
}

static struct ring exchange_all(uint64_t bytes, uint64_t size, struct extent extent)
{
    uint64_t bisection = extent.shortest > 2 ? 2 : 1;

    for (uint64_t i = 1; i < extent.count; i++)
        bisection *= extent.shortest;
    return (struct ring){count_divide(count_multiply(bytes, size), 2 * bisection), extent.sum / 2};
}

struct ring ring_model(enum collective kind, uint64_t bytes, const struct peers *peers,
                       const struct mesh *mesh)
{
    if (!peers->size || kind == COLLECTIVE_UNKNOWN || kind > COLLECTIVE_PERMUTE)
        return RING_UNKNOWN;
    if (kind == COLLECTIVE_PERMUTE)
        return route_pairs(bytes, peers, mesh);
    if (peers->size == 1)
        return (struct ring){0, 0};

    struct extent extent = find_extent(peers, mesh);
    uint64_t passes = kind == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    /* The size of an all-gather is its result, which is n times its operand. */
    uint64_t pass =
        count_divide(count_multiply(bytes, peers->size - 1), extent.count * peers->size);

    if (kind == COLLECTIVE_ALL_TO_ALL)
        return exchange_all(bytes, peers->size, extent);
    return (struct ring){count_multiply(pass, passes), passes * extent.count * extent.longest};
}
