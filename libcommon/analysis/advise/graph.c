/* What only a decoded module shows: what an instruction does, and who reads its result. */
#include "analysis/advise/evidence.h"

/* Working out an index is not computing. */
#define BYTES_PER_INDEX_FLOP 1000

static bool has_opcode(const struct hlo_instruction *instruction, const char *opcode)
{
    const struct hlo_computation *body = hlo_fusion_body(instruction);

    for (size_t i = 0; body && i < body->instruction_count; i++) {
        if (strcmp(body->instructions[i].opcode, opcode) == 0)
            return true;
    }
    return strcmp(instruction->opcode, opcode) == 0;
}

static bool is_same_layout(const struct hlo_shape *a, const struct hlo_shape *b)
{
    return a->layout.count == b->layout.count &&
           (!a->layout.count || memcmp(a->layout.items, b->layout.items,
                                       a->layout.count * sizeof *a->layout.items) == 0);
}

static bool is_view(const struct hlo_instruction *instruction)
{
    return instruction->operand_count && (instruction->kind->rule == RULE_BITCAST ||
                                          instruction->kind->rule == RULE_TUPLE_ELEMENT);
}

static const struct hlo_instruction *producer_of(const struct hlo_instruction *operand)
{
    while (is_view(operand))
        operand = operand->operands[0];
    return operand;
}

static void see_move(struct advise *advise, struct instruction_facts *facts,
                     const struct hlo_instruction *instruction, const struct hlo_cost *cost)
{
    const struct hlo_shape *from = hlo_shape_first_array(hlo_operand_shape(instruction, 0));
    const struct hlo_shape *to = hlo_shape_first_array(&instruction->shape);
    bool transposes = has_opcode(instruction, "transpose");
    struct buffer text SCOPED(buffer_free) = {0};

    if (!(transposes || has_opcode(instruction, "copy")) || cost->category > CATEGORY_ELEMENTWISE ||
        !count_is_known(cost->bytes) || cost->flops > cost->bytes / BYTES_PER_INDEX_FLOP ||
        hlo_reaches_host(instruction))
        return;
    facts->keeps_layout = !transposes && is_same_layout(from, to);
    facts->copies_argument =
        instruction->operand_count && hlo_is_kept_argument(producer_of(instruction->operands[0]));
    if (!facts->keeps_layout && instruction->operand_count == 1) {
        hlo_shape_print(&text, from);
        buffer_append_string(&text, " to ");
    }
    hlo_shape_print(&text, to);
    facts->moves = work_keep_string(&advise->kernels->work, &text);
}

void advise_see_row(void *context, struct work *work, const struct hlo_instruction *instruction,
                    const struct hlo_cost *cost)
{
    struct advise *advise = context;

    if (!cost)
        return;

    struct instruction_facts *facts = ARENA_NEW(&advise->facts, struct instruction_facts, 1);

    work->extra = facts;
    facts->needed_bytes = cost->bytes;
    see_move(advise, facts, instruction, cost);
}

/* The rows of one module on one model of device. */
struct graph {
    struct advise *advise;
    const struct hlo_costs *costs;
    struct map rows; /* by instruction */
};

/* Of an instruction, within its computation. */
struct node {
    struct work *work;
    const struct hlo_instruction *first_reader;
    const struct hlo_instruction *last_reader;
};

/* What a consumer reads of a producer, over all the operands that are views of it. */
static double bytes_read(const struct graph *graph, const struct hlo_instruction *consumer,
                         const struct hlo_instruction *producer)
{
    const struct hlo_boundary *boundary =
        consumer->kind->rule == RULE_FUSION && consumer->callee_count
            ? &graph->costs->boundaries[consumer->callees[0]->index]
            : NULL;
    double bytes = 0;

    for (size_t i = 0; i < consumer->operand_count; i++) {
        if (producer_of(consumer->operands[i]) != producer)
            continue;
        if (boundary && i < boundary->parameter_count)
            bytes += count_to_real(boundary->parameter_bytes[i]);
        else
            bytes += count_to_real(consumer->kind->rule == RULE_SLICE
                                       ? consumer->shape.bytes
                                       : consumer->operands[i]->shape.bytes);
    }
    return bytes > count_to_real(producer->shape.bytes) ? (double)producer->shape.bytes : bytes;
}

static void note_neighbour(const struct work *work, const struct work *neighbour, bool follows)
{
    struct instruction_facts *facts = work ? work->extra : NULL;

    if (facts && neighbour &&
        (!facts->neighbour || neighbour->time_ps > facts->neighbour->time_ps)) {
        facts->neighbour = neighbour;
        facts->follows_neighbour = follows;
    }
}

static void note_readers(struct node *nodes, const struct hlo_instruction *reader)
{
    for (size_t i = 0; !is_view(reader) && i < reader->operand_count; i++) {
        struct node *node = &nodes[producer_of(reader->operands[i])->index];

        node->first_reader = node->first_reader ? node->first_reader : reader;
        node->last_reader = reader;
        note_neighbour(node->work, nodes[reader->index].work, false);
        note_neighbour(nodes[reader->index].work, node->work, true);
    }
}

/* Only the first reader can take a producer in: a later one might depend on an earlier. */
static void add_pair(struct graph *graph, const struct node *nodes,
                     const struct hlo_instruction *producer)
{
    const struct node *node = &nodes[producer->index];
    const struct hlo_instruction *consumer = node->first_reader;

    if (!node->work || !consumer || !nodes[consumer->index].work)
        return;

    struct fusion fusion = {node->work, nodes[consumer->index].work,
                            .read_bytes = bytes_read(graph, consumer, producer)};

    if (node->last_reader == consumer && producer != producer->parent->root)
        fusion.written_bytes = count_to_real(producer->shape.bytes);
    fusions_weigh(graph->advise, &fusion);
}

static void see_computation(struct graph *graph, const struct hlo_computation *computation)
{
    struct node *nodes = xcalloc(computation->instruction_count, sizeof *nodes);

    for (size_t i = 0; i < computation->instruction_count; i++) {
        nodes[i].work = map_recall(&graph->rows, (uintptr_t)&computation->instructions[i]);
        note_readers(nodes, &computation->instructions[i]);
    }
    for (size_t i = 0; i < computation->instruction_count; i++)
        add_pair(graph, nodes, &computation->instructions[i]);
    free(nodes);
}

/* The same module may have run under several ids, or on several models. */
static bool is_same_run(const struct work *a, const struct work *b)
{
    return work_is_on_same_devices(a, b) && a->key.program_id == b->key.program_id &&
           a->key.module == b->key.module;
}

/* Takes the rows of the first one's run out of the list, and returns how many are left. */
static size_t see_run(struct graph *graph, struct work **rows, size_t count)
{
    const struct hlo_module *module = graph->costs->module;
    const struct work *first = rows[0];
    size_t left = 0;

    for (size_t i = 0; i < count; i++) {
        const struct hlo_instruction *instruction = hlo_module_find(module, rows[i]->key.name);

        if (!is_same_run(rows[i], first))
            rows[left++] = rows[i];
        else if (instruction && rows[i]->extra && !rows[i]->is_dropped)
            map_remember(&graph->rows, (uintptr_t)instruction, rows[i]);
    }
    for (size_t i = 0; i < module->computations.count; i++) {
        if (!module->computations.items[i]->fusion)
            see_computation(graph, module->computations.items[i]);
    }
    map_free(&graph->rows);
    return left;
}

void advise_see_rows(void *context, const struct hlo_costs *costs, const struct module_rows *rows)
{
    struct advise *advise = context;
    struct graph graph = {advise, costs};
    size_t count = rows->list.count;
    struct work **left = arena_duplicate(&advise->facts, rows->list.items, count, sizeof *left);

    while (count && costs->module->entry)
        count = see_run(&graph, left, count);
}
