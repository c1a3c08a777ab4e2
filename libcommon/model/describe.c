#include "model/describe.h"

#include "base/text.h"
#include "dialect/ops.h"
#include "model/classify.h"
#include "model/modules.h"
#include "model/tiling.h"

/* About how many times as fast as its main memory a TPU reads what is on the chip. */
#define ON_CHIP_SPEED_UP 16

/* A copy that outlasts its module; NULL if it is empty. */
static const char *keep(struct work_table *table, struct span text)
{
    return text.size ? map_intern(&table->strings, text) : NULL;
}

static void add_remark(struct buffer *note, bool holds, const char *remark)
{
    if (holds && remark)
        buffer_append_item(note, "; ", remark);
}

/* A TPU's compiler knows its memories and fusions. For a custom call, its 0 is unknown. */
static bool take_stated_cost(struct work *work)
{
    struct stated_cost cost = op_stated_cost(work->op);
    bool is_custom = work->target || work->category == CATEGORY_CUSTOM_KERNEL;

    if (work->device_kind != KIND_TPU || !count_is_known(cost.flops) ||
        !count_is_known(cost.bytes) || (is_custom && !cost.flops))
        return false;
    work->cost.flops = cost.flops;
    work->cost.bytes = cost.bytes;
    work->cost.spared_bytes = 0;
    work->cost.scaled_flops = count_is_known(cost.scaled_flops) ? cost.scaled_flops : 0;
    work->cost.source = SOURCE_PROFILE;
    return true;
}

/* The user may know a kernel by its own name, which no instruction has. */
static bool take_users_cost(struct work_table *table, struct work *work)
{
    const struct call *call = work->key.call;
    struct cost_subject subject = {{work->key.name, call && call->is_op ? NULL : work->op->name},
                                   work->key.module,
                                   call ? call->described.shapes : NULL};

    if (!cost_overrides_apply(&table->modules->overrides, &subject, &work->cost.flops,
                              &work->cost.bytes))
        return false;
    cost_mark_users(&work->cost);
    return true;
}

static void describe_name(struct work_table *table, struct work *work,
                          const struct hlo_instruction *instruction)
{
    const struct hlo_instruction *origin = hlo_instruction_origin(instruction);
    struct buffer source SCOPED(buffer_free) = {0};

    if (origin->source_file)
        buffer_printf(&source, "%s:%" PRId64, origin->source_file, origin->source_line);
    work->source = keep(table, source.size ? buffer_span(&source) : op_source_line(work->op));
    work->scope = keep(table, span_from(origin->scope ? origin->scope : work->op->scope));
    work->opcode = keep(table, span_from(instruction->opcode));
    work->target = keep(table, span_from(instruction->target));
}

static enum category choose_category(const struct work *work, const struct hlo_cost *cost)
{
    enum category category = cost->category;

    /* The name of a TPU's event does not show what is inside a fusion. */
    if (work->match == MATCH_EVENT_NAME && category == CATEGORY_NONE)
        category = classify_kernel(work->op);
    /* A TPU's compiler turns every dot into a convolution. */
    if (category == CATEGORY_CONVOLUTION && scope_is_of_dot(work->scope))
        return CATEGORY_GEMM;
    return category;
}

static void spare_on_chip(struct work *work, const struct hlo_instruction *instruction)
{
    struct cost *cost = &work->cost;
    uint64_t on_chip = hlo_bytes_on_chip(instruction, cost_moved_bytes(cost));

    cost->spared_bytes += on_chip;
    cost->stays_on_chip = on_chip && !category_is_matrix_work(work->category) &&
                          cost_moved_bytes(cost) < on_chip / ON_CHIP_SPEED_UP;
}

void describe_costed(struct work_table *table, struct work *work,
                     const struct hlo_instruction *instruction, const struct hlo_cost *cost,
                     const char *remark)
{
    const struct hlo_shape *shape = hlo_cost_shape(cost, instruction);
    bool is_done = instruction->kind->rule == RULE_DONE;
    struct buffer note SCOPED(buffer_free) = {0};

    describe_name(table, work, instruction);
    work->cost.dtype = keep(table, span_from(shape->type_name));
    work->category = choose_category(work, cost);
    work->cost.flops = cost->flops;
    work->cost.bytes = cost->bytes;
    work->cost.spared_bytes = cost->source == SOURCE_USER ? 0 : cost->spared_bytes;
    work->cost.precision = shape->type ? shape->type->precision : PRECISION_NONE;
    if (cost->algorithm && work->device_kind != KIND_CPU)
        work->cost.precision = cost->algorithm->precision;
    work->cost.scaled_flops = hlo_cost_real_flops(cost);
    work->touches_host = work->device_kind != KIND_CPU && hlo_reaches_host(instruction);
    work->cost.reaches_host = work->touches_host && cost->bytes;
    work->cost.is_matrix_work = cost->matrix != NULL;
    work->cost.wants_full_precision = cost->wants_full_precision;
    work->is_async = is_done || (work->device_kind == KIND_TPU &&
                                 span_ends_with(span_from(instruction->opcode), "-start"));
    if (count_is_known(cost->flops) || count_is_known(cost->bytes))
        work->cost.source = cost->source ? cost->source : SOURCE_HLO;
    if (cost->source == SOURCE_USER || (!take_users_cost(table, work) && !take_stated_cost(work))) {
        /* A name that is new to us is remembered, for one warning. */
        if (cost->culprit && hlo_cost_explain(&note, cost))
            map_intern(&table->novelties, buffer_span(&note));
        add_remark(&note, true, cost->caveat);
    }
    add_remark(&note, work->cost.spared_bytes, "it moves only a part of an array that it indexes");
    if (work->device_kind == KIND_TPU && work->cost.source != SOURCE_USER)
        spare_on_chip(work, instruction);
    add_remark(&note, work->cost.stays_on_chip, "its data stay on the chip, so it has no roof");
    add_remark(&note, work->is_async, "its event does not span the work, which is asynchronous");
    add_remark(&note, work->cost.reaches_host,
               "the link to the host limits it, not the device's memory");
    add_remark(&note, work->cost.scaled_flops && work->cost.source == SOURCE_HLO,
               "its roof is that of the several real products that make one of its own");
    add_remark(&note, cost->has_unknown_trips, UNKNOWN_TRIPS_REMARK);
    add_remark(&note, work->match == MATCH_KERNEL_NAME, "inferred from the kernel's name");
    add_remark(&note, work->match == MATCH_SCHEDULE,
               "inferred from the kernel's place in the schedule");
    add_remark(&note, true, remark);
    work->note = work_keep_string(table, &note);
    if (cost->matrix)
        describe_matrix(table, work, instruction, cost->matrix);
}

void describe_helper(struct work_table *table, struct work *work,
                     const struct hlo_instruction *instruction)
{
    struct buffer note SCOPED(buffer_free) = {0};

    describe_name(table, work, instruction);
    if (hlo_kind_is_control_flow(instruction->kind)) {
        work->category = MAX(classify_kernel(work->op), CATEGORY_CONTROL);
        work->note = "the control flow's own kernels, which do not have its body's cost";
        return;
    }
    work->category = instruction->kind->category;
    buffer_printf(&note, "a helper kernel of %s, which has the cost",
                  instruction->parent->fusion->name);
    work->note = work_keep_string(table, &note);
}

enum category call_category(const struct call *call, const struct op *kernel)
{
    enum category own = classify_kernel(kernel);
    enum category of_op = call->described.category;

    if (own == CATEGORY_COMMUNICATION || (!of_op && own != CATEGORY_UNCATEGORIZED))
        return own;
    /* A kernel that copies changes a type or a layout. */
    if (of_op == CATEGORY_COPY && !op_is_transfer(kernel))
        return CATEGORY_DATA_MOVEMENT;
    return of_op ? of_op : classify_name(call->name);
}

/* Only the kernel's name shows a GEMM's tile, and whether PyTorch was allowed to use tf32. */
static void read_matrix_kernel(struct work_table *table, struct work *work)
{
    struct matrix matrix = *work->cost.matrix;
    enum ceiling mode = classify_matrix_mode(work->op);

    work->cost.wants_full_precision = mode == CEILING_FP32_VECTOR || mode == CEILING_FP32_MATRIX;
    if (matrix.kind != MATRIX_GEMM)
        return;
    matrix.gemm.tile = tile_of_kernel(work->op->name, true);
    work->cost.matrix = arena_duplicate(&table->strings.arena, &matrix, 1, sizeof matrix);
}

void describe_call(struct work_table *table, struct work *work)
{
    const struct call *call = work->key.call;

    work->category = call_category(call, work->op);
    work->scope = call->scope;
    work->source = call->source;
    work->cost = call->described.cost;
    if (work->cost.matrix)
        read_matrix_kernel(table, work);
    if (!take_users_cost(table, work) && work->category != CATEGORY_COMMUNICATION)
        work->note = call->described.note;
}

void describe_unresolved(struct work_table *table, struct work *work)
{
    work->match = MATCH_NONE;
    work->category = classify_kernel(work->op);
    if (work->key.is_instruction)
        work->scope = work->op->scope;
    if (take_users_cost(table, work) || take_stated_cost(work))
        return;
    if (work->key.is_instruction)
        work->note = work->key.content ? "its module has no instruction of that name"
                                       : "the profile lacks its module's HLO";
    else if (work->op->hlo_op)
        work->note =
            "it ran in a command buffer, and neither its name nor its place tells its instruction";
}
