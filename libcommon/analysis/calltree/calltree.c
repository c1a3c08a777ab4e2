/* Growing the tree: from the host's calls, or from name scopes. Kernels are its leaves. */
#include "analysis/calltree/calltree.h"

#include "analysis/calltree/tree.h"
#include "dialect/host.h"
#include "model/short_name.h"

/* What lies deeper counts as its ancestor's own. Each row repeats its whole path. */
#define DEEPEST 500

/* Where an op's latest kernel went, which is where the next usually goes. */
struct leaf {
    const char *name;
    const char *short_name;
    struct node *parent;
    struct node *node;
    const char *scope;
    struct node *scope_node;
};

struct calltree {
    struct timeline *timeline;
    struct tree tree;
    VECTOR(struct leaf) leaves;    /* by a slice's op */
    VECTOR(struct node *) calls;   /* of all a recording's threads' slices, in order */
    VECTOR(size_t) first_calls;    /* by track */
    VECTOR(struct node *) callers; /* of a device's launches */
    struct slice_refs scopes;
    struct short_names *short_names;
    struct node *unplaced; /* the parent of kernels that have no other */
};

static struct node *enter_slice(struct calltree *calltree, struct node *parent,
                                const struct slice *slice)
{
    const struct activity *activity = &calltree->timeline->activities.items[slice->op];
    const char *name = activity->op->name;

    return tree_enter(&calltree->tree, parent,
                      span_from(activity->marks_step ? step_name_without_number(name) : name));
}

static struct node *enter_unplaced(struct calltree *calltree, const char *name)
{
    if (!calltree->unplaced)
        calltree->unplaced = tree_enter(&calltree->tree, &calltree->tree.top, span_from(name));
    return calltree->unplaced;
}

static void add_kernel(struct calltree *calltree, struct node *parent, const char *name,
                       const struct recording *recording, const struct slice *kernel)
{
    struct leaf *leaf = &calltree->leaves.items[kernel->op];

    if (leaf->name != name)
        *leaf = (struct leaf){name, short_name_of(calltree->short_names, name)};
    if (leaf->parent != parent)
        leaf->node = tree_enter(&calltree->tree, parent, span_from(leaf->short_name));
    leaf->parent = parent;
    leaf->node->kernels++;
    leaf->node->self_device_ps += (picoseconds)kernel->duration * recording->source->tick_ps;
}

/* By call. */

static void add_thread(struct calltree *calltree, const struct recording *recording,
                       const struct track *thread)
{
    const struct slices *slices = &recording->tracks.items[thread->id];

    for (size_t i = 0; i < slices->list.count; i++) {
        const struct slice *slice = &slices->list.items[i];
        struct node *parent = slice->parent
                                  ? calltree->calls.items[calltree->calls.count - slice->parent]
                                  : &calltree->tree.top;
        struct node *node = enter_slice(calltree, parent, slice);
        picoseconds duration_ps = (picoseconds)slice->duration * recording->source->tick_ps;

        node->calls += node != parent;
        node->host_ps += node != parent ? duration_ps : 0;
        /* A CPU's op is a host event and device work at once. */
        if (timeline_work(calltree->timeline, recording, thread, slice))
            node->self_device_ps += duration_ps;
        VECTOR_PUSH(&calltree->calls, node);
    }
}

static void find_callers(struct calltree *calltree, const struct device_view *view)
{
    calltree->callers.count = 0;
    VECTOR_EXTEND(&calltree->callers, view->host->launches.list.count + 1);
    for (size_t i = 0; i < view->host->threads.count; i++) {
        const struct slices *slices = view_thread(view, i);
        size_t first = calltree->first_calls.items[view->host->threads.items[i]->id];

        for (size_t j = 0; j < slices->list.count; j++) {
            const struct slice *slice = &slices->list.items[j];

            if (slice->link && host_launch(view->host, slice) == slice)
                calltree->callers.items[host_launch_place(view->host, slice)] =
                    calltree->calls.items[first + j];
        }
    }
}

static void add_device(struct calltree *calltree, const struct device_view *view)
{
    if (view == calltree->timeline->devices.items || view->host != view[-1].host)
        find_callers(calltree, view);
    for (size_t i = 0; view->device.kind != KIND_CPU && i < view->work.list.count; i++) {
        const struct slice *kernel = view->work.list.items[i];
        struct node *caller = calltree->callers.items[host_launch_place(view->host, kernel)];

        add_kernel(calltree, caller ? caller : enter_unplaced(calltree, "(no caller)"),
                   timeline_op(calltree->timeline, kernel)->name, view->recording, kernel);
    }
}

/* `device` is the place of the recording's first, and is moved past its last. */
static void add_by_call(struct calltree *calltree, const struct recording *recording,
                        size_t *device)
{
    const struct device_view *views = calltree->timeline->devices.items;

    calltree->calls.count = calltree->first_calls.count = 0;
    for (size_t i = 0; i < recording->tracks.count; i++) {
        VECTOR_PUSH(&calltree->first_calls, calltree->calls.count);
        if (recording_thread(recording, i))
            add_thread(calltree, recording, recording_thread(recording, i));
    }
    while (*device < calltree->timeline->devices.count && views[*device].recording == recording)
        add_device(calltree, &views[(*device)++]);
}

/* By scope. */

static struct node *enter_own_scope(struct calltree *calltree, const char *scope,
                                    const struct slice *kernel)
{
    struct leaf *leaf = &calltree->leaves.items[kernel->op];

    if (leaf->scope != scope)
        leaf->scope_node = tree_enter_scope(&calltree->tree, scope);
    leaf->scope = scope;
    return leaf->scope_node;
}

/* `scope` is the last of its track that starts no later than the kernel; or NULL. */
static struct node *enter_track_scopes(struct calltree *calltree, const struct slice *scope,
                                       const struct slice *kernel)
{
    struct slice_refs *path = &calltree->scopes;
    struct node *node = &calltree->tree.top;

    while (scope && !slice_holds(scope, kernel))
        scope = slice_parent(scope);
    if (!scope)
        return enter_unplaced(calltree, "(no scope)");
    for (; scope; scope = slice_parent(scope))
        VECTOR_PUSH(&path->list, scope);
    while (path->list.count)
        node = enter_slice(calltree, node, path->list.items[--path->list.count]);
    return node;
}

static void add_track_by_scope(struct calltree *calltree, const struct recording *recording,
                               const struct track *track)
{
    const struct slices *slices = &recording->tracks.items[track->id];
    struct slices scopes = {0};
    size_t begun = 0;

    for (const struct track *other = track->process->tracks; other; other = other->next) {
        if (other->id < recording->tracks.count && track_has_name_scopes(other))
            scopes = recording->tracks.items[other->id];
    }
    for (size_t i = 0; i < slices->list.count; i++) {
        const struct slice *kernel = &slices->list.items[i];
        const struct activity *activity =
            timeline_work(calltree->timeline, recording, track, kernel);

        if (!activity)
            continue;
        while (begun < scopes.list.count && scopes.list.items[begun].start <= kernel->start)
            begun++;

        const struct op *op = activity->op;
        const char *scope = op->site                ? op->site->scope
                            : activity->work->scope ? activity->work->scope
                                                    : op->scope;
        const struct slice *last = begun ? &scopes.list.items[begun - 1] : NULL;

        add_kernel(calltree,
                   scope ? enter_own_scope(calltree, scope, kernel)
                         : enter_track_scopes(calltree, last, kernel),
                   activity->work->key.name, recording, kernel);
    }
}

static void add_by_scope(struct calltree *calltree, const struct recording *recording)
{
    for (size_t i = 0; i < recording->tracks.count; i++) {
        if (recording->tracks.items[i].list.count)
            add_track_by_scope(calltree, recording, recording->source->tracks.items[i]);
    }
}

static bool start(struct filter *filter, struct error *error)
{
    const struct calltree_settings *settings = filter->settings;
    struct calltree *calltree = filter->state;

    calltree->timeline = &filter->models->timeline;
    calltree->short_names = &filter->models->short_names;
    if (strcmp(settings->by, "scope") == 0)
        models_want_calls(filter->models, NULL);
    calltree->tree.deepest = settings->depth ? MIN(settings->depth, (uint64_t)DEEPEST) : DEEPEST;
    return !settings->root ||
           pattern_compile(&calltree->tree.root, "--root", settings->root, error);
}

static bool is_mostly_scoped(const struct work_table *table)
{
    size_t count = 0;

    for (size_t i = 0; i < table->rows.count; i++)
        count += table->rows.items[i]->scope && !table->rows.items[i]->key.call;
    return 3 * count > table->rows.count;
}

static bool run(struct filter *filter, struct error *error)
{
    const struct calltree_settings *settings = filter->settings;
    struct calltree *calltree = filter->state;
    const struct timeline *timeline = calltree->timeline;
    bool is_by_scope = strcmp(settings->by, "auto") == 0 ? is_mostly_scoped(timeline->work)
                                                         : strcmp(settings->by, "scope") == 0;

    (void)error;
    VECTOR_EXTEND(&calltree->leaves, timeline->activities.count);
    for (size_t i = 0, device = 0; i < timeline->store.recordings.count; i++) {
        if (is_by_scope)
            add_by_scope(calltree, &timeline->store.recordings.items[i]);
        else
            add_by_call(calltree, &timeline->store.recordings.items[i], &device);
    }
    tree_write(&calltree->tree, filter->writer);
    return true;
}

static const struct table_spec *const tables[] = {&tree_spec, NULL};

const struct analysis calltree_analysis = {
    .tables = tables,
    .needs = NEEDS_TIMELINE,
    .state_size = sizeof(struct calltree),
    .start = start,
    .run = run,
};
