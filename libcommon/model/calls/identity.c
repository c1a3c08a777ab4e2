/* Which calls are one row, and what that row costs. */
#include "base/text.h"
#include "dialect/copies.h"
#include "dialect/names.h"
#include "model/calls/parts.h"
#include "stream/pack.h"

#define ZONE_CHUNK_SIZE (8 * KIB)

/* Leaves out a layout, or a number of requests, in which a row's calls differ. */
static void merge_matrices(struct calls *calls, struct cost *row, const struct matrix *other)
{
    if (!row->matrix || !other || row->matrix->kind == MATRIX_CONVOLUTION)
        return;

    struct matrix matrix = *row->matrix;

    if (matrix.kind == MATRIX_ATTENTION) {
        if (matrix.attention.batch != other->attention.batch)
            matrix.attention.batch = COUNT_UNKNOWN;
    } else {
        if (string_compare(matrix.gemm.lhs_layout, other->gemm.lhs_layout) != 0)
            matrix.gemm.lhs_layout = NULL;
        if (string_compare(matrix.gemm.rhs_layout, other->gemm.rhs_layout) != 0)
            matrix.gemm.rhs_layout = NULL;
    }
    row->matrix = arena_duplicate(&calls->arena, &matrix, 1, sizeof matrix);
}

static struct call *intern_call(struct calls *calls, struct call given)
{
    const struct aten_cost *described = &given.described;
    const char *const texts[] = {given.name, described->shapes, described->arguments,
                                 described->cost.dtype, described->note};
    bool has_own_figures = !described->is_of_step || described->gap;
    const uint64_t figures[] = {given.is_op, has_own_figures ? described->cost.flops : 0,
                                has_own_figures ? described->cost.bytes : 0};
    bool fresh = false;

    calls->text.size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        pack_string(&calls->text, texts[i]);
    buffer_append_span(&calls->text, SPAN_OF(figures));

    struct call *call =
        map_insert(&calls->by_identity, buffer_span(&calls->text), sizeof *call, &fresh);

    given.index = calls->by_identity.values.count;
    if (fresh)
        *call = given;
    else
        merge_matrices(calls, &call->described.cost, described->cost.matrix);
    return call;
}

struct call *call_of_kernel(struct calls *calls, const struct op *kernel)
{
    struct call **known =
        map_insert(&calls->by_inputs, SPAN_OF(kernel->name), sizeof(void *), NULL);

    if (!*known)
        *known = intern_call(calls,
                             (struct call){.name = short_name_of(calls->short_names, kernel->name),
                                           .described.cost = COST_UNKNOWN});
    return *known;
}

/* What else sets a cost, besides the op's inputs. It has no padding. */
struct circumstances {
    const struct op *op;
    const char *kernel;
    const char *link;
    struct batch batch;
    uint32_t is_replayed;
    uint32_t is_wrapper;
};

static void see_work(struct circumstances *seen, const struct op *work)
{
    static const char *const links[] = {[DIRECTION_H2D] = "H2D",
                                        [DIRECTION_D2H] = "D2H",
                                        [DIRECTION_P2P] = "P2P",
                                        [DIRECTION_H2H] = "H2H",
                                        [DIRECTION_MEMSET] = NULL};

    if (!seen->link && op_is_transfer(work))
        seen->link = links[transfer_of_op(work, false).direction];
    if (!seen->kernel && work->kind & OP_KERNEL)
        seen->kernel = work->name;
}

/* Copies in two directions, and two kinds of collective, have the same shapes. */
static const char *distinction_of(const struct circumstances *seen, struct phrase *room)
{
    if (!seen->kernel || classify_name(seen->kernel) != CATEGORY_COMMUNICATION)
        return seen->link;
    *room = function_phrase(seen->kernel);
    return room->text;
}

/* What some inputs have been found to be. */
struct known_call {
    struct call *call;
    struct cost cost; /* which, in a server's step, is not the same for all its calls */
};

static struct known_call describe(struct calls *calls, const struct slice *owner,
                                  const struct circumstances *seen)
{
    struct event event = store_event(&calls->timeline->store, owner);
    struct phrase room;

    if (!calls->zone)
        calls->zone = must_have(msgpack_zone_new(ZONE_CHUNK_SIZE));
    msgpack_zone_clear(calls->zone);

    struct aten_call call = {seen->op->name,
                             frame_of(calls, owner)->rule,
                             torch_inputs_of(&event, calls->zone),
                             seen->kernel ? seen->kernel : "",
                             seen->link,
                             seen->batch,
                             seen->is_replayed};
    struct aten_cost described = aten_cost_of(&call, &calls->arena);
    const char *distinction = distinction_of(seen, &room);

    if (distinction)
        described.arguments =
            arena_printf(&calls->arena, "%s%s%s", distinction, described.arguments ? " " : "",
                         described.arguments ? described.arguments : "");
    if (seen->is_wrapper) {
        described.cost = COST_UNKNOWN;
        described.note = "an op within it does the work, and has the cost";
    }
    return (struct known_call){
        intern_call(calls, (struct call){.name = call.name, .is_op = true, .described = described}),
        described.cost};
}

struct call *call_of_op(struct calls *calls, const struct tie *ties, size_t count, bool is_wrapper)
{
    const struct slice *owner = ties->owner;
    struct event event = store_event(&calls->timeline->store, owner);
    struct circumstances seen = {event.op, .is_replayed = ties->replay != NULL,
                                 .is_wrapper = is_wrapper};

    for (size_t i = 0; i < count; i++)
        see_work(&seen, timeline_op(calls->timeline, ties[i].work));
    if (aten_rule_reads_batch(frame_of(calls, owner)->rule))
        step_around(calls, ties->replay ? ties->replay : owner, &seen.batch);
    calls->text.size = 0;
    buffer_append_span(&calls->text, SPAN_OF(seen));
    torch_append_own_inputs(&calls->text, &event);

    struct known_call *known =
        map_insert(&calls->by_inputs, buffer_span(&calls->text), sizeof *known, NULL);

    if (!known->call)
        *known = describe(calls, owner, &seen);
    known->call->count++;
    known->call->total_flops += count_to_real(known->cost.flops);
    known->call->total_bytes += count_to_real(known->cost.bytes);
    return known->call;
}

void call_take_mean(struct calls *calls, struct call *call)
{
    struct cost *cost = &call->described.cost;

    if (!call->described.is_of_step || !cost->matrix)
        return;

    struct matrix matrix = *cost->matrix;

    count_take_mean(&cost->flops, call->total_flops, call->count);
    count_take_mean(&cost->bytes, call->total_bytes, call->count);
    matrix.flops = matrix.attention.flops = cost->flops;
    cost->matrix = arena_duplicate(&calls->arena, &matrix, 1, sizeof matrix);
}
