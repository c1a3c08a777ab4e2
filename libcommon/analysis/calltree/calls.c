/* The tree of the host's calls, with each kernel below the call that launched it. */
#include "analysis/calltree/state.h"

#define NO_CALLER "(no caller)"

static bool nest_thread(struct calltree *state, const struct track *thread)
{
    if (!calltree_sort_lane(state, thread->id, &state->sorted))
        return false;
    for (size_t i = 0; i < state->sorted.list.count; i++) {
        const struct moment *moment = state->sorted.list.items[i];
        const char *name = timeline_op(&state->timeline, moment)->name;
        struct node *node = tree_enter(&state->tree, calltree_unwind(state, moment),
                                       span_from(name), calltree_duration(state, moment));

        /* A CPU's op is a host event and device work at once. */
        if (timeline_work(&state->timeline, state->recording, thread, moment))
            node->self_device_ps += calltree_duration(state, moment);
        else if (moment->link &&
                 !VECTOR_PUSH(&state->launches,
                              ((struct launch){moment->link, (uint32_t)thread->id, node})))
            return false;
        if (!VECTOR_PUSH(&state->stack, ((struct frame){moment, node})))
            return false;
    }
    return true;
}

static int compare_launches(const void *left, const void *right)
{
    return COMPARE(((const struct launch *)left)->link, ((const struct launch *)right)->link);
}

/* Each rank of a merged trace numbers its launches for itself. */
static struct node *find_caller(struct calltree *state, const struct track *stream, uint32_t link)
{
    const struct launch *launches = state->launches.items;
    size_t first = sorted_place(&(struct launch){link}, launches, state->launches.count,
                                sizeof *launches, compare_launches);

    for (size_t i = first; i < state->launches.count && launches[i].link == link; i++) {
        if (processes_share_rank(stream->process,
                                 recording_thread(state->recording, launches[i].thread)->process))
            return launches[i].node;
    }
    if (state->no_caller && state->no_caller != &state->tree.top)
        state->no_caller->count++;
    else
        state->no_caller = tree_enter(&state->tree, &state->tree.top, span_from(NO_CALLER), 0);
    return state->no_caller;
}

static void hang_kernels(struct calltree *state, size_t index)
{
    const struct lane *lane = &state->recording->lanes.items[index];
    const struct track *track = state->recording->source->tracks.items[index];

    for (size_t i = 0; i < lane->moments.count; i++) {
        const struct moment *moment = &lane->moments.items[i];
        const struct activity *work =
            timeline_work(&state->timeline, state->recording, track, moment);

        if (work)
            calltree_add_kernel(state, find_caller(state, track, moment->link), work->op->name,
                                moment);
    }
}

bool calltree_add_by_call(struct calltree *state)
{
    const struct recording *recording = state->recording;

    state->launches.count = 0;
    for (size_t i = 0; i < recording->lanes.count; i++) {
        const struct track *thread = recording_thread(recording, i);

        if (thread && !nest_thread(state, thread))
            return false;
    }
    VECTOR_SORT(&state->launches, compare_launches);
    for (size_t i = 0; i < recording->lanes.count; i++) {
        if (!recording_thread(recording, i))
            hang_kernels(state, i);
    }
    return true;
}
