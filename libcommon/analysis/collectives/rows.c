/* Describing work as rows: by its instruction, or else by its name and a buffer assignment. */
#include "analysis/collectives/state.h"
#include "base/text.h"
#include "model/short_name.h"

const char *intern(struct state *state, struct span text)
{
    const char *string = text.size ? map_intern(&state->strings, text) : NULL;

    state->text.failed |= text.size && !string;
    return string;
}

struct row *row_find(struct state *state, const struct row_key *key, enum basis basis)
{
    bool fresh = false;
    struct row *row = map_insert(&state->rows, SPAN_OF(*key), sizeof *row, &fresh);

    if (row && fresh)
        *row = (struct row){*key, state->rows.values.count, basis, .bytes = key->bytes};
    return row;
}

/* Hosts may number one program differently, so its id does not tell rows apart. */
static struct row *row_of_work(struct state *state, const struct work *work, struct row_key key,
                               enum basis basis)
{
    size_t known_count = state->rows.values.count;

    state->text.size = 0;
    if (work->key.is_instruction)
        buffer_append_string(&state->text, work->key.name);
    else
        short_name_append(&state->text, work->key.name);
    key.op = intern(state, buffer_span(&state->text));
    key.module = intern(state, span_from(work->key.module));

    struct row *row = row_find(state, &key, basis);

    if (!row)
        return NULL;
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

static struct row *row_by_name(struct state *state, const struct work *work)
{
    struct row_key key = {.bytes = COUNT_UNKNOWN,
                          .kind = (uint16_t)collective_named(span_from(work->key.name))};
    struct payload payload;

    if (!key.kind)
        key.kind = (uint16_t)collective_named(
            span_from(work->op->hlo_category ? work->op->hlo_category : work->op->name));
    if (!buffers_find(state, &work->key, &payload))
        return row_of_work(state, work, key, BASIS_NAME);
    key.bytes = payload.bytes;
    key.dtype = payload.dtype;
    return row_of_work(state, work, key, BASIS_BUFFERS);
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

/* The rows of one module come together, and share a copy. NULL if there are none, or no memory. */
static const int64_t *keep_devices(struct state *state, struct numbers devices)
{
    struct numbers *last = &state->last_devices;

    if (!devices.count)
        return NULL;
    if (last->count != devices.count ||
        memcmp(last->items, devices.items, devices.count * sizeof *devices.items) != 0) {
        last->items =
            arena_duplicate(&state->arena, devices.items, devices.count, sizeof *devices.items);
        last->count = last->items ? devices.count : 0;
        state->text.failed |= !last->items;
    }
    return last->items;
}

static struct row *row_by_instruction(struct state *state, const struct work *work,
                                      const struct hlo_instruction *collective)
{
    const struct hlo_module *module = collective->parent->module;
    enum collective kind = collective_named(span_from(collective->opcode));
    struct payload payload = hlo_collective_payload(collective);
    struct row_key key = {.dtype = intern(state, span_from(payload.dtype)),
                          .peers = intern(state, span_from(peers_of(collective, kind))),
                          .bytes = payload.bytes,
                          .kind = (uint16_t)kind};
    struct row *row = row_of_work(state, work, key, BASIS_HLO);

    if (row) {
        row->device_count = module->device_count;
        row->devices = keep_devices(state, module->devices);
    }
    return row;
}

/* A fusion may wrap it only to spare a copy of a slice. */
static bool does_other_work(const struct hlo_instruction *instruction, const struct hlo_cost *cost)
{
    return instruction->kind->rule == RULE_FUSION && cost && cost->matrix;
}

bool row_see_instruction(void *context, struct work *work,
                         const struct hlo_instruction *instruction, const struct hlo_cost *cost,
                         struct error *error)
{
    struct state *state = context;

    if (work->category != CATEGORY_COMMUNICATION)
        return true;

    const struct hlo_instruction *collective = hlo_collective_within(instruction);
    struct part *part = work->extra = ARENA_NEW(&state->arena, struct part, 1);

    if (!part)
        return FAIL_MEMORY(error);
    if (instruction->is_host_transfer)
        return true;
    if (instruction->kind->rule == RULE_DONE) {
        *part = (struct part){.is_end = true,
                              .start_name =
                                  instruction->operand_count
                                      ? intern(state, span_from(instruction->operands[0]->name))
                                      : NULL};
        return true;
    }
    part->row = collective ? row_by_instruction(state, work, collective) : row_by_name(state, work);
    if (part->row)
        part->row->remarks[REMARK_FUSED] |= does_other_work(instruction, cost);
    return part->row || FAIL_MEMORY(error);
}

/* NULL if no event has that name. */
static const struct part *find_start(const struct state *state, const struct work *end,
                                     const char *name)
{
    struct work_key key = end->key;

    key.name = name ? profile_find_string(state->profile, name) : NULL;

    const struct work *start = map_find(&state->timeline.work.by_key, SPAN_OF(key));

    return start ? start->extra : NULL;
}

const struct part *part_of_work(struct state *state, const struct work *work)
{
    const struct part *known = work->extra;

    if (known && !known->is_end)
        return known;

    const struct part *start = known ? find_start(state, work, known->start_name) : NULL;
    struct part *part = ARENA_NEW(&state->arena, struct part, 1);

    if (!part)
        return NULL;
    part->is_end = start && start->row;
    part->row = part->is_end ? start->row : row_by_name(state, work);
    /* An end whose start is unknown is timed as it stands. */
    if (part->row && known && !part->is_end)
        part->row->is_async = part->row->remarks[REMARK_SPAN] = false;
    return part->row ? part : NULL;
}
