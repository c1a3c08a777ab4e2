#include "hlo/donation.h"

/* Of one shape and type. */
struct arrays {
    uint64_t bytes; /* of one */
    uint64_t results;
    uint64_t donated;
    uint64_t kept;
};

static struct arrays *find_arrays(struct map *by_shape, const struct hlo_shape *shape)
{
    struct buffer text SCOPED(buffer_free) = {0};
    struct hlo_shape bare = *shape;

    bare.layout.count = 0;
    hlo_shape_print(&text, &bare);
    buffer_append_span(&text, SPAN_OF(shape->memory_space));

    struct arrays *arrays = map_insert(by_shape, buffer_span(&text), sizeof *arrays, NULL);

    arrays->bytes =
        shape->is_tuple || shape->memory_space || !count_is_known(shape->bytes) ? 0 : shape->bytes;
    return arrays;
}

struct undonated hlo_find_undonated(const struct hlo_module *module)
{
    const struct hlo_computation *entry = module->entry;
    struct map by_shape SCOPED(map_free) = {0};
    struct undonated undonated = {0};

    if (!entry || !entry->root)
        return undonated;

    const struct hlo_shape *result = &entry->root->shape;

    for (size_t i = 0; i < (result->is_tuple ? result->child_count : 1); i++)
        find_arrays(&by_shape, result->is_tuple ? &result->children[i] : result)->results++;
    for (size_t i = 0; i < entry->instruction_count; i++) {
        const struct hlo_instruction *instruction = &entry->instructions[i];

        if (hlo_has_rule(instruction, RULE_PARAMETER)) {
            struct arrays *arrays = find_arrays(&by_shape, &instruction->shape);

            ++*(hlo_is_kept_argument(instruction) ? &arrays->kept : &arrays->donated);
        }
    }
    for (size_t i = 0; i < by_shape.values.count; i++) {
        const struct arrays *arrays = by_shape.values.items[i];
        uint64_t count =
            arrays->bytes
                ? MIN(arrays->kept, arrays->results - MIN(arrays->donated, arrays->results))
                : 0;

        undonated.count += count;
        undonated.bytes = count_add(undonated.bytes, count_multiply(count, arrays->bytes));
    }
    return undonated;
}
