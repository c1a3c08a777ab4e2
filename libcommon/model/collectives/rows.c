/* Describing work as rows: by its instruction, or else by its name and a buffer assignment. */
#include "base/text.h"
#include "model/collectives/collectives.h"
#include "model/short_name.h"

const char *intern(struct collectives *collectives, struct span text)
{
    return text.size ? map_intern(&collectives->strings, text) : NULL;
}

struct row *row_find(struct collectives *collectives, const struct row_key *key, enum basis basis)
{
    bool fresh = false;
    struct row *row = map_insert(&collectives->rows, SPAN_OF(*key), sizeof *row, &fresh);

    if (fresh)
        *row = (struct row){*key, collectives->rows.values.count, basis, .bytes = key->bytes};
    return row;
}

/* Hosts may number one program differently, so its id does not tell rows apart. */
static struct row *row_of_work(struct collectives *collectives, const struct work *work,
                               struct row_key key, enum basis basis)
{
    size_t known_count = collectives->rows.values.count;

    key.op =
        intern(collectives, span_from(work->key.is_instruction ? work->key.name
                                                               : name_phrase(work->key.name).text));
    key.module = intern(collectives, span_from(work->key.module));

    struct row *row = row_find(collectives, &key, basis);

    if (row->order > known_count) {
        row->has_program_id = work->key.has_program_id;
        row->program_id = work->key.program_id;
        row->scope = work->scope;
        row->source = work->source;
    }
    row->has_program_id &= row->program_id == work->key.program_id;
    row->has_many_kernels |= work->kernels > work->calls;
    row->remarks[REMARK_SPAN] = row->is_async = work->is_async;
    if (work->match == MATCH_LISTED) {
        row->calls = count_add(row->calls, work->calls);
        row->remarks[REMARK_UNKNOWN_TRIPS] |=
            span_contains(span_from(work->note), UNKNOWN_TRIPS_REMARK);
    }
    return row;
}

static struct row *row_by_name(struct collectives *collectives, const struct work *work)
{
    struct row_key key = {.bytes = COUNT_UNKNOWN,
                          .kind = (uint16_t)collective_named(span_from(work->key.name))};
    struct payload payload;

    if (!key.kind)
        key.kind = (uint16_t)collective_named(
            span_from(work->op->hlo_category ? work->op->hlo_category : work->op->name));
    if (!buffers_find(collectives, &work->key, &payload))
        return row_of_work(collectives, work, key, BASIS_NAME);
    key.bytes = payload.bytes;
    key.dtype = payload.dtype;
    return row_of_work(collectives, work, key, BASIS_BUFFERS);
}

/* With a channel and no global ids, a group of replicas takes in all their partitions. */
static const char *peers_of(const struct hlo_instruction *collective, enum collective kind)
{
    bool spans_partitions =
        collective->has_channel && !collective->has_global_ids && kind <= COLLECTIVE_REDUCE_SCATTER;

    return string_compare(collective->peers, "{}") == 0 ||
                   (spans_partitions && string_compare(collective->peers, "{{0}}") == 0)
               ? NULL
               : collective->peers;
}

static int compare_devices(const void *left, const void *right, void *devices)
{
    const int64_t *ids = ((const struct numbers *)devices)->items;
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;

    return ids[a] != ids[b] ? COMPARE(ids[a], ids[b]) : COMPARE(a, b);
}

/* Their places, in order of their ids. Rows with the same assignment share the list. */
static struct numbers order_devices(struct collectives *collectives, struct numbers devices)
{
    struct span key = {(const char *)devices.items, devices.count * sizeof *devices.items};
    bool fresh = false;
    int64_t *places = map_insert(&collectives->assignments, key, key.size, &fresh);

    if (fresh) {
        for (size_t i = 0; i < devices.count; i++)
            places[i] = (int64_t)i;
        qsort_r(places, devices.count, sizeof *places, compare_devices, &devices);
    }
    return (struct numbers){places, devices.count};
}

static struct row *row_by_instruction(struct collectives *collectives, const struct work *work,
                                      const struct hlo_instruction *collective)
{
    const struct hlo_module *module = collective->parent->module;
    enum collective kind = collective_named(span_from(collective->opcode));
    struct payload payload = hlo_collective_payload(collective);
    struct row_key key = {.dtype = intern(collectives, span_from(payload.dtype)),
                          .peers = intern(collectives, span_from(peers_of(collective, kind))),
                          .bytes = payload.bytes,
                          .kind = (uint16_t)kind};
    struct row *row = row_of_work(collectives, work, key, BASIS_HLO);

    row->device_count = module->device_count;
    row->devices = order_devices(collectives, module->devices);
    return row;
}

/* A fusion may wrap it only to spare a copy of a slice. */
static bool does_other_work(const struct hlo_instruction *instruction, const struct hlo_cost *cost)
{
    return instruction->kind->rule == RULE_FUSION && cost && cost->matrix;
}

void row_see_instruction(void *context, struct work *work,
                         const struct hlo_instruction *instruction, const struct hlo_cost *cost)
{
    struct collectives *collectives = context;

    if (work->category != CATEGORY_COMMUNICATION)
        return;

    const struct hlo_instruction *collective = hlo_collective_within(instruction);
    struct part *part = work->extra = ARENA_NEW(&collectives->arena, struct part, 1);

    if (instruction->is_host_transfer)
        return;
    if (instruction->kind->rule == RULE_DONE) {
        part->is_end = true;
        if (instruction->operand_count)
            part->start_name = intern(collectives, span_from(instruction->operands[0]->name));
        return;
    }
    part->row = collective ? row_by_instruction(collectives, work, collective)
                           : row_by_name(collectives, work);
    part->row->remarks[REMARK_FUSED] |= does_other_work(instruction, cost);
}

/* NULL if no event has that name. */
static const struct part *find_start(const struct collectives *collectives, const struct work *end,
                                     const char *name)
{
    struct work_key key = end->key;

    key.name = name ? profile_find_string(collectives->profile, name) : NULL;

    const struct work *start = map_find(&collectives->timeline->work->by_key, SPAN_OF(key));

    return start ? start->extra : NULL;
}

const struct part *part_of_work(struct collectives *collectives, const struct activity *activity)
{
    /* One of PyTorch's ops may launch anything, so its kernel stands for itself. */
    const struct work alone = {.key.name = activity->op->name, .op = activity->op};
    const struct work *work = activity->work->key.call ? &alone : activity->work;
    const struct part *known = work->extra;

    if (known && !known->is_end)
        return known;

    const struct part *start = known ? find_start(collectives, work, known->start_name) : NULL;
    struct part *part = ARENA_NEW(&collectives->arena, struct part, 1);

    part->is_end = start && start->row;
    part->row = part->is_end ? start->row : row_by_name(collectives, work);
    /* An end whose start is unknown is timed as it stands. */
    if (known && !part->is_end)
        part->row->is_async = part->row->remarks[REMARK_SPAN] = false;
    return part;
}
