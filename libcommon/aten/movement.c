/* Ops that only move elements: copies, and look-ups by index. */
#include "aten/appraisal.h"

void cost_copy(struct appraisal *appraisal)
{
    struct tensor target = tensor_needed(appraisal, "target");
    struct tensor source = tensor_needed(appraisal, "source");
    struct cost *cost = &appraisal->result.cost;

    fits(appraisal, source.elements <= target.elements || !target.elements);
    set_type(appraisal, target.type);
    read_tensor(appraisal, &source);
    write_like(appraisal, &target);
    if (appraisal->call->link) {
        cost->bytes = COUNT_UNKNOWN;
        cost->reaches_host = true;
        appraisal->result.note = "a link limits it, not the device's memory; see transfer-bw";
    }
}

/* The elements at one index of that dimension. */
static uint64_t count_across(struct appraisal *appraisal, const struct tensor *tensor, int64_t dim)
{
    int64_t rank = (int64_t)tensor->rank;

    if (!fits(appraisal, dim >= -rank && dim < rank))
        return 0;
    return tensor->elements / MAX(tensor->sizes[(dim + rank) % rank], 1U);
}

/* Each index picks one element. A loss may reduce them to one. */
void cost_gather(struct appraisal *appraisal)
{
    struct tensor table = tensor_needed(appraisal, "table");
    struct tensor indices = tensor_needed(appraisal, "indices");
    bool is_reduced = value_named(appraisal, "reduction", 0);

    if (is_reduced)
        note_argument(appraisal, "reduced");
    set_type(appraisal, table.type);
    read_tensor(appraisal, &indices);
    read_named(appraisal, "weight");
    move_elements(appraisal, count_add(indices.elements, is_reduced ? 1 : indices.elements),
                  table.type);
}

/* Each index picks a row. Bags add up their rows, and write one for each bag. */
void cost_lookup(struct appraisal *appraisal)
{
    struct tensor table = tensor_needed(appraisal, "table");
    struct tensor indices = tensor_needed(appraisal, "indices");
    struct tensor offsets = tensor_named(appraisal, "offsets");
    struct values dim = values_named(appraisal, "dim");
    uint64_t row = count_across(appraisal, &table, dim.items[0]);
    uint64_t picked = count_multiply(indices.elements, row);
    uint64_t bags = offsets.elements;

    if (bags && span_is(text_at(appraisal, slot_named(appraisal, "ends_with_offset")), "True")) {
        note_argument(appraisal, "ends_with_offset");
        bags--;
    }
    note_values(appraisal, "dim", &dim, 0);
    set_type(appraisal, table.type);
    compute_elements(appraisal, picked);
    read_tensor(appraisal, &indices);
    read_tensor(appraisal, &offsets);
    read_named(appraisal, "weight");
    move_elements(appraisal, picked, table.type);
    move_elements(appraisal, offsets.type ? count_multiply(bags, row) : picked, table.type);
}

/* An op within it zeroes the table, so this writes only the rows that were used. */
void cost_lookup_gradient(struct appraisal *appraisal)
{
    struct tensor gradient = tensor_needed(appraisal, "gradient");
    struct tensor indices = tensor_needed(appraisal, "indices");
    uint64_t rows = (uint64_t)value_named(appraisal, "rows", INT64_MAX);
    uint64_t row = size_from_end(&gradient, 1);

    fits(appraisal, count_multiply(indices.elements, row) == gradient.elements);
    set_type(appraisal, gradient.type);
    compute_elements(appraisal, gradient.elements);
    read_tensor(appraisal, &gradient);
    read_tensor(appraisal, &indices);
    move_elements(appraisal, count_multiply(MIN(rows, indices.elements), row), gradient.type);
}

/* An update is read and written; and if it is added, what it is added to is read. */
void cost_scatter(struct appraisal *appraisal)
{
    struct tensor table = tensor_needed(appraisal, "table");
    struct tensor indices = tensor_needed(appraisal, "indices");
    struct tensor rows = tensor_named(appraisal, "rows");
    uint64_t updates = rows.type ? rows.elements : indices.elements;
    bool is_constant = !rows.type && !tensor_named(appraisal, "updates").rank;

    set_type(appraisal, table.type);
    compute_elements(appraisal, updates);
    read_tensor(appraisal, &indices);
    read_named(appraisal, "weight");
    move_elements(appraisal,
                  count_multiply(updates, (is_constant ? 1U : 2U) + appraisal->rule->flops),
                  table.type);
}
