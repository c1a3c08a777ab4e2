#include "analysis/calltree/state.h"

#include "model/short_name.h"

picoseconds calltree_duration(const struct calltree *state, const struct moment *moment)
{
    return (picoseconds)moment->duration * state->recording->source->tick_ps;
}

bool calltree_sort_lane(struct calltree *state, size_t index, struct moments *sorted)
{
    state->stack.count = 0;
    return lane_sort(&state->recording->lanes.items[index], sorted);
}

/* Rounding lets a child outlast its parent a little, so it is held if most of it is. */
struct node *calltree_unwind(struct calltree *state, const struct moment *moment)
{
    while (state->stack.count) {
        const struct frame *frame = &state->stack.items[state->stack.count - 1];
        int64_t end = moment_end(frame->moment);

        if (moment->start < end && moment->start + moment->duration / 2 <= end)
            return frame->node;
        state->stack.count--;
    }
    return &state->tree.top;
}

void calltree_add_kernel(struct calltree *state, struct node *parent, const char *name,
                         const struct moment *work)
{
    struct leaf *leaf = &state->leaves.items[work->op];

    if (leaf->parent == parent && leaf->node != parent) {
        leaf->node->count++;
    } else {
        if (!leaf->name) {
            state->text.size = 0;
            short_name_append(&state->text, name);
            leaf->name = map_intern(&state->short_names, buffer_span(&state->text));
            state->tree.failed |= !leaf->name;
        }
        leaf->parent = parent;
        leaf->node = tree_enter(&state->tree, parent, span_from(leaf->name), 0);
    }
    leaf->node->self_device_ps += calltree_duration(state, work);
}
