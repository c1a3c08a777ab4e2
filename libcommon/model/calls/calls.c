/* Tying each kernel to its launch, and the launches of one op to one call. */
#include "dialect/names.h"
#include "model/calls/parts.h"

struct attribution {
    struct calls *calls;
    const struct recording *recording;
    size_t next_index;
    VECTOR(struct tie) owned;
    VECTOR(struct tie) replayed;
    struct map wrappers; /* of matrix work, by slice */
};

/* A kernel's op, as one site launches it. */
struct sited_op {
    const struct call_site *site;
    uint32_t plain; /* its place in the store */
    uint32_t ends_call;
    uint32_t place;
    struct op op;
};

static void settle(struct attribution *attribution, struct slice *work, struct call_site *site,
                   bool ends_call)
{
    struct calls *calls = attribution->calls;
    struct sited_op key = {site, work->op, ends_call};
    bool fresh = false;
    struct sited_op *sited =
        map_adopt(&calls->kernels, SPAN_OF(key), offsetof(struct sited_op, place), &fresh);

    if (fresh) {
        sited->op = *timeline_op(calls->timeline, work);
        sited->op.index = attribution->next_index++;
        sited->op.site = site;
        sited->op.ends_call = ends_call;
        sited->place = timeline_add_op(calls->timeline, &sited->op);
    }
    work->op = sited->place;
    site->time_ps += (picoseconds)work->duration * attribution->recording->source->tick_ps;
}

static void settle_orphan(struct attribution *attribution, const struct tie *tie, enum orphan why)
{
    struct calls *calls = attribution->calls;
    struct call *call = call_of_kernel(calls, timeline_op(calls->timeline, tie->work));

    calls->orphan_ps[why] +=
        (picoseconds)tie->work->duration * attribution->recording->source->tick_ps;
    settle(attribution, tie->work, site_of(calls, call, tie->launch), true);
}

static void find_owner(struct attribution *attribution, struct tie tie)
{
    tie.owner = owner_of(attribution->calls, tie.launch);
    if (tie.owner)
        VECTOR_PUSH(&attribution->owned, tie);
    else
        settle_orphan(attribution, &tie, ORPHAN_NO_OP);
}

static void see_track(struct attribution *attribution, const struct track *track)
{
    struct timeline *timeline = attribution->calls->timeline;
    const struct recording *recording = attribution->recording;
    const struct slices *slices = &recording->tracks.items[track->id];
    const struct host_view *host = timeline_host(timeline, recording, track->process);

    for (size_t i = 0; i < slices->list.count; i++) {
        struct tie tie = {&slices->list.items[i], track};

        if (!op_awaits_call(timeline_op(timeline, tie.work)))
            continue;
        tie.launch = host_launch(host, tie.work);
        if (!tie.launch)
            settle_orphan(attribution, &tie,
                          host_launched_earlier(host, tie.work) && !recording->source->is_filtered
                              ? ORPHAN_EARLIER
                              : ORPHAN_NO_LAUNCH);
        else if (timeline_op(timeline, tie.launch)->launch_role == LAUNCH_GRAPH)
            VECTOR_PUSH(&attribution->replayed, tie);
        else
            find_owner(attribution, tie);
    }
}

/* Slices are told apart by their addresses only where all else is equal. */
ORDER(compare_slices, struct slice, RISING(start), FALLING(duration), RISING(link), RISING(op),
      COMPARE((uintptr_t)a, (uintptr_t)b));

ORDER(compare_work, struct tie, RISING(work->start), RISING(track->id), RISING(work));

ORDER(compare_replays, struct tie, RISING(track->process->id), BY(compare_slices, launch),
      compare_work(a, b));

static void tie_replays(struct attribution *attribution)
{
    struct tie *ties = attribution->replayed.items;
    size_t count = attribution->replayed.count;

    VECTOR_SORT(&attribution->replayed, compare_replays);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && ties[end].launch == ties[first].launch)
            end++;

        bool is_tied = captures_tie(attribution->calls, ties + first, end - first);

        for (size_t i = first; i < end; i++) {
            if (is_tied)
                find_owner(attribution, ties[i]);
            else
                settle_orphan(attribution, &ties[i], ORPHAN_GRAPH);
        }
    }
    vector_free(&attribution->replayed);
}

ORDER(compare_calls, struct tie, COMPARE(a->replay != NULL, b->replay != NULL),
      a->replay ? BY(compare_slices, replay) : 0, BY(compare_slices, owner),
      RISING(track->process->id));

ORDER(compare_owned, struct tie, compare_calls(a, b), compare_work(a, b));

static bool is_matrix_op(struct calls *calls, const struct slice *op)
{
    return aten_rule_is_of_matrices(frame_of(calls, op)->rule);
}

static void note_wrapper(struct attribution *attribution, const struct slice *op)
{
    for (size_t depth = 0; depth < DEEPEST_STACK && (op = slice_parent(op)); depth++) {
        if (is_matrix_op(attribution->calls, op))
            map_insert(&attribution->wrappers, SPAN_OF(op), 0, NULL);
    }
}

/* Backwards, so that an op comes before the one around it. */
static void settle_owned(struct attribution *attribution)
{
    struct calls *calls = attribution->calls;
    const struct tie *ties = attribution->owned.items;

    VECTOR_SORT(&attribution->owned, compare_owned);
    for (size_t end = attribution->owned.count, first = end; end; end = first) {
        while (first && compare_calls(&ties[first - 1], &ties[end - 1]) == 0)
            first--;

        const struct slice *owner = ties[first].owner;
        bool is_wrapper = map_find(&attribution->wrappers, SPAN_OF(owner));
        struct call_site *site =
            site_of(calls, call_of_op(calls, ties + first, end - first, is_wrapper), owner);

        if (is_matrix_op(calls, owner))
            note_wrapper(attribution, owner);
        for (size_t i = first; i < end; i++)
            settle(attribution, ties[i].work, site, i + 1 == end);
        calls->has_ops = true;
    }
    vector_free(&attribution->owned);
    map_free(&attribution->wrappers);
}

/* With create_graph=True, autograd records a backward pass, as it does a checkpoint's. */
static void learn_differentiated(struct calls *calls, const struct flow *flow)
{
    const struct slice *slice = flow->from;

    for (size_t depth = 0; slice && depth < DEEPEST_STACK; depth++, slice = slice_parent(slice)) {
        if (frame_of(calls, slice)->frame.pass == PASS_BACKWARD &&
            slice_end(slice) <= flow->to->start)
            map_remember(&calls->differentiated, (uintptr_t)slice, (void *)slice);
    }
}

/* The engine's own slice around a node adds up its gradients, and so belongs to the same op. */
static void learn_flows(struct calls *calls, const struct recording *recording)
{
    for (size_t i = 0; i < recording->flows.count; i++) {
        const struct flow *flow = &recording->flows.items[i];

        if (!torch_flow_is_gradient(flow->name))
            continue;
        map_remember(&calls->forward_ops, (uintptr_t)flow->to, (void *)flow->from);
        if (flow->to->parent == 1)
            map_remember(&calls->forward_ops, (uintptr_t)slice_parent(flow->to),
                         (void *)flow->from);
        learn_differentiated(calls, flow);
    }
}

static void attribute(struct attribution *attribution, const struct recording *recording)
{
    attribution->recording = recording;
    learn_flows(attribution->calls, recording);
    for (size_t i = 0; i < recording->tracks.count; i++) {
        if (recording_has_torch_work(recording, i))
            see_track(attribution, recording->source->tracks.items[i]);
    }
    tie_replays(attribution);
    settle_owned(attribution);
}

void calls_attribute(struct calls *calls, size_t next_index)
{
    struct store *store = &calls->timeline->store;
    struct attribution attribution = {calls, .next_index = next_index};

    VECTOR_EXTEND(&calls->frames, store->ops.count);
    for (size_t i = 0; i < calls->captures.aside.count; i++)
        learn_flows(calls, &calls->captures.aside.items[i]);
    for (size_t i = 0; i < store->recordings.count; i++)
        attribute(&attribution, &store->recordings.items[i]);
    sites_summarise(calls);
    for (size_t i = 0; i < calls->by_identity.values.count; i++)
        call_take_mean(calls, calls->by_identity.values.items[i]);
    vector_free(&calls->frames);
    map_free(&calls->forward_ops);
    map_free(&calls->differentiated);
    map_free(&calls->by_inputs);
}

void calls_free(struct calls *calls)
{
    captures_free(&calls->captures);
    map_free(&calls->by_identity);
    map_free(&calls->sites);
    map_free(&calls->kernels);
    map_free(&calls->strings);
    buffer_free(&calls->text);
    msgpack_zone_free(calls->zone);
    arena_free(&calls->arena);
}
