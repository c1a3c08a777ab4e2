#include "analysis/calltree/calltree.h"

#include "analysis/calltree/tree.h"
#include "base/text.h"
#include "model/short_name.h"
#include "model/timeline.h"

/* What lies deeper counts as its ancestor's own. Each row repeats its whole path. */
#define DEEPEST 500

#define NO_CALLER "(no caller)"
#define NO_SCOPE "(no scope)"

/* An event that others may lie within, and where they then go. */
struct frame {
    const struct moment *moment;
    struct node *node;
};

struct launch {
    uint32_t link;
    uint32_t thread; /* its track's id */
    struct node *node;
};

/* Where an op's latest kernel went, which is where the next usually goes. */
struct leaf {
    const char *name;
    struct node *parent;
    struct node *node;
    struct node *scope; /* the innermost node of its scope, once that is entered */
    uint64_t reentries; /* since then, which that and the nodes above it have yet to count */
};

struct calltree {
    struct timeline timeline;
    struct tree tree;
    const struct recording *recording;

    struct moments sorted;
    VECTOR(struct frame) stack;
    VECTOR(struct launch) launches;
    VECTOR(struct leaf) leaves; /* by a moment's op, in the current recording */
    struct map short_names;
    struct node *no_caller;
    struct buffer text;
};

static picoseconds duration_of(const struct calltree *state, const struct moment *moment)
{
    return (picoseconds)moment->duration * state->recording->source->tick_ps;
}

static bool sort_lane(struct calltree *state, size_t index, struct moments *sorted)
{
    state->stack.count = 0;
    return lane_sort(&state->recording->lanes.items[index], sorted);
}

/*
 * The node of the innermost frame that holds the moment, which is no earlier than any before it.
 * Rounding lets a child outlast its parent a little, so it is held if most of it is.
 */
static struct node *unwind(struct calltree *state, const struct moment *moment)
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

/* `name` must be the same for all moments of one op in a recording. */
static void add_kernel(struct calltree *state, struct node *parent, const char *name,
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
    leaf->node->self_device_ps += duration_of(state, work);
}

/* By call. */

static bool nest_thread(struct calltree *state, const struct track *thread)
{
    if (!sort_lane(state, thread->id, &state->sorted))
        return false;
    for (size_t i = 0; i < state->sorted.list.count; i++) {
        const struct moment *moment = state->sorted.list.items[i];
        const char *name = timeline_op(&state->timeline, moment)->name;
        struct node *node = tree_enter(&state->tree, unwind(state, moment), span_from(name),
                                       duration_of(state, moment));

        /* A CPU's op is a host event and device work at once. */
        if (timeline_work(&state->timeline, state->recording, thread, moment))
            node->self_device_ps += duration_of(state, moment);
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
            add_kernel(state, find_caller(state, track, moment->link), work->op->name, moment);
    }
}

static bool add_by_call(struct calltree *state)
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

/* By scope. */

/* "jit(f)/transpose(jvp(a/b))/dot[x=1/2]": a slash within brackets divides nothing. */
static struct node *enter_scope(struct calltree *state, const char *scope)
{
    struct node *node = &state->tree.top;
    struct span part = {scope, 0};
    size_t depth = 0;

    for (const char *c = scope;; c++) {
        depth += *c == '(' || *c == '[';
        depth -= depth && (*c == ')' || *c == ']');
        if (*c && (*c != '/' || depth))
            continue;
        part.size = (size_t)(c - part.data);
        /* The parameters that earlier versions of JAX put after a primitive's name are noise. */
        if (part.size)
            node = tree_enter(&state->tree, node,
                              part.data[0] == '[' ? part : span_split(&part, '['), 0);
        if (!*c)
            return node;
        part = (struct span){c + 1, 0};
    }
}

static struct node *enter_own_scope(struct calltree *state, const char *scope,
                                    const struct moment *work)
{
    struct leaf *leaf = &state->leaves.items[work->op];

    leaf->reentries += leaf->scope != NULL;
    return leaf->scope ? leaf->scope : (leaf->scope = enter_scope(state, scope));
}

static void count_reentries(struct calltree *state)
{
    for (size_t i = 0; i < state->leaves.count; i++) {
        const struct leaf *leaf = &state->leaves.items[i];

        for (struct node *node = leaf->scope; node && node->parent; node = node->parent)
            node->count += leaf->reentries;
    }
}

/* The events of the scope track that hold the work, the outermost first. */
static struct node *enter_track_scopes(struct calltree *state, const struct moments *scopes,
                                       size_t *next, const struct moment *work)
{
    struct node *node = &state->tree.top;

    for (; *next < scopes->list.count && scopes->list.items[*next]->start <= work->start; ++*next) {
        unwind(state, scopes->list.items[*next]);
        state->tree.failed |=
            !VECTOR_PUSH(&state->stack, ((struct frame){scopes->list.items[*next]}));
    }
    unwind(state, work);
    for (size_t i = 0; i < state->stack.count; i++)
        node = tree_enter(
            &state->tree, node,
            span_from(timeline_op(&state->timeline, state->stack.items[i].moment)->name), 0);
    return state->stack.count ? node : tree_enter(&state->tree, node, span_from(NO_SCOPE), 0);
}

static bool add_lane_by_scope(struct calltree *state, const struct track *track,
                              struct moments *scopes)
{
    size_t next_scope = 0;

    scopes->list.count = 0;
    for (const struct track *other = track->process->tracks; other; other = other->next) {
        if (other->id < state->recording->lanes.count &&
            span_ends_with(span_from(other->name), " Name Scope") &&
            !sort_lane(state, other->id, scopes))
            return false;
    }
    if (!sort_lane(state, track->id, &state->sorted))
        return false;
    for (size_t i = 0; i < state->sorted.list.count; i++) {
        const struct moment *moment = state->sorted.list.items[i];
        const struct activity *work =
            timeline_work(&state->timeline, state->recording, track, moment);

        if (!work)
            continue;

        const char *scope = work->work->scope ? work->work->scope : work->op->scope;

        add_kernel(state,
                   scope ? enter_own_scope(state, scope, moment)
                         : enter_track_scopes(state, scopes, &next_scope, moment),
                   work->work->key.name, moment);
    }
    return true;
}

static bool add_by_scope(struct calltree *state)
{
    const struct recording *recording = state->recording;
    struct moments scopes = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < recording->lanes.count; i++) {
        enum track_role role = recording->detection.tracks.items[i].role;

        if (role == ROLE_STREAM || role == ROLE_THREAD)
            ok = add_lane_by_scope(state, recording->source->tracks.items[i], &scopes);
    }
    count_reentries(state);
    VECTOR_FREE(&scopes.list);
    return ok;
}

/* The rows of work serve only to name a kernel's scope. */
static bool is_kernel(const struct op *op)
{
    return op->kind & OP_KERNEL;
}

static bool start(struct filter *filter, struct error *error)
{
    const struct calltree_settings *settings = filter->settings;
    struct calltree *state = filter->state;

    state->timeline.is_sampled = is_kernel;
    state->tree.deepest = settings->depth ? MIN(settings->depth, (uint64_t)DEEPEST) : DEEPEST;
    return !settings->root || pattern_compile(&state->tree.root, "--root", settings->root, error);
}

static bool see_event(struct filter *filter, const struct event *event, struct error *error)
{
    return timeline_add(&((struct calltree *)filter->state)->timeline, event, error);
}

static bool end_source(struct filter *filter, struct source *source, struct error *error)
{
    return timeline_end_source(&((struct calltree *)filter->state)->timeline, source, error);
}

static bool is_mostly_scoped(const struct work_table *table)
{
    size_t count = 0;

    for (size_t i = 0; i < table->rows.count; i++)
        count += table->rows.items[i]->scope != NULL;
    return 3 * count > table->rows.count;
}

static bool finish(struct filter *filter, struct error *error)
{
    const struct calltree_settings *settings = filter->settings;
    struct calltree *state = filter->state;

    if (!timeline_resolve(&state->timeline, filter->profile, error))
        return false;

    bool is_by_scope = strcmp(settings->by, "auto") == 0 ? is_mostly_scoped(&state->timeline.work)
                                                         : strcmp(settings->by, "scope") == 0;

    for (size_t i = 0; i < state->timeline.recordings.count; i++) {
        state->recording = &state->timeline.recordings.items[i];
        state->leaves.count = 0;
        if (!VECTOR_EXTEND(&state->leaves, state->timeline.activities.count) ||
            !(is_by_scope ? add_by_scope : add_by_call)(state))
            return FAIL_MEMORY(error);
    }
    return buffer_check(&state->text, error) && tree_write(&state->tree, filter->writer, error);
}

static void release(void *context)
{
    struct calltree *state = context;

    timeline_free(&state->timeline);
    tree_free(&state->tree);
    VECTOR_FREE(&state->sorted.list);
    VECTOR_FREE(&state->stack);
    VECTOR_FREE(&state->launches);
    VECTOR_FREE(&state->leaves);
    map_free(&state->short_names);
    buffer_free(&state->text);
}

static const struct table_spec *const tables[] = {&tree_spec, NULL};

const struct analysis calltree_analysis = {
    .tables = tables,
    .state_size = sizeof(struct calltree),
    .start = start,
    .event = see_event,
    .source_end = end_source,
    .finish = finish,
    .release = release,
};
