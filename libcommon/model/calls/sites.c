/* Where a call is made: its scope, the user's line and its pass, by the slices around it. */
#include "base/text.h"
#include "dialect/names.h"
#include "model/calls/parts.h"

/* Of a scope. Those nearest the op are kept. */
#define MOST_PARTS 32

const struct known_frame *frame_of(struct calls *calls, const struct slice *slice)
{
    struct known_frame *known = &calls->frames.items[slice->op];

    if (!known->is_known) {
        const struct op *op = timeline_op(calls->timeline, slice);

        *known = (struct known_frame){true, torch_frame_of(op)};
        known->rule = known->frame.is_op ? aten_rule_find(op->name) : NULL;
    }
    return known;
}

const struct slice *owner_of(struct calls *calls, const struct slice *slice)
{
    for (size_t depth = 0; depth < DEEPEST_STACK && (slice = slice_parent(slice)); depth++) {
        if (frame_of(calls, slice)->frame.is_op)
            return slice;
    }
    return NULL;
}

/* The outermost says the most. */
const struct slice *step_around(const struct calls *calls, const struct slice *slice,
                                struct batch *batch)
{
    const struct slice *step = NULL;

    *batch = (struct batch){0};
    for (size_t depth = 0; slice && depth < DEEPEST_STACK; depth++, slice = slice_parent(slice)) {
        const struct activity *activity = &calls->timeline->activities.items[slice->op];
        struct batch outer;

        if (activity->marks_step && batch_read(&outer, activity->op->name)) {
            *batch = outer;
            step = slice;
        }
    }
    return step;
}

/* What has been seen on the way out from a call. */
struct walk {
    struct span parts[MOST_PARTS]; /* the innermost first */
    size_t part_count;
    struct source_line source;
    enum pass pass;
    bool is_recorded; /* by autograd */
};

static void see_frame(struct calls *calls, struct walk *walk, const struct slice *slice)
{
    const struct torch_frame *frame = &frame_of(calls, slice)->frame;
    struct source_line source = frame->source;

    if (frame->is_op && walk->source.author != AUTHOR_USER) {
        struct event event = store_event(&calls->timeline->store, slice);

        source = torch_stack_source(&event);
    }
    if (source.author > walk->source.author)
        walk->source = source;
    if (frame->scope.size && walk->part_count < MOST_PARTS)
        walk->parts[walk->part_count++] = frame->scope;
    walk->is_recorded |= frame->pass == PASS_FORWARD || frame->recomputes;
    if (!walk->pass && frame->pass > PASS_FORWARD)
        walk->pass = frame->pass == PASS_BACKWARD && walk->is_recorded &&
                             !map_recall(&calls->differentiated, (uintptr_t)slice)
                         ? PASS_RECOMPUTATION
                         : frame->pass;
}

/* From a node of the backward pass, the way leads on through the op that it is the gradient of. */
static const struct slice *way_out(struct calls *calls, const struct walk *walk,
                                   const struct slice *slice)
{
    bool has_own_place = walk->pass == PASS_RECOMPUTATION && walk->part_count;
    const struct slice *forward =
        frame_of(calls, slice)->frame.pass == PASS_BACKWARD && !has_own_place
            ? map_recall(&calls->forward_ops, (uintptr_t)slice)
            : NULL;

    return forward ? forward : slice_parent(slice);
}

static const char *keep(struct calls *calls)
{
    const char *kept =
        calls->text.size ? map_intern(&calls->strings, buffer_span(&calls->text)) : NULL;

    calls->text.size = 0;
    return kept;
}

struct call_site *site_of(struct calls *calls, struct call *call, const struct slice *slice)
{
    struct walk walk;
    struct call_site site = {call};

    walk.part_count = 0;
    walk.source = (struct source_line){0};
    walk.pass = PASS_OTHER;
    walk.is_recorded = false;
    for (size_t depth = 0; slice && depth < DEEPEST_STACK; depth++) {
        see_frame(calls, &walk, slice);
        slice = way_out(calls, &walk, slice);
    }
    calls->text.size = 0;
    while (walk.part_count--) {
        buffer_append_string(&calls->text, calls->text.size ? "/" : "");
        buffer_append(&calls->text, walk.parts[walk.part_count].data,
                      MIN(walk.parts[walk.part_count].size, KIB));
    }
    site.scope = keep(calls);
    if (walk.source.author) {
        buffer_append_span(&calls->text, walk.source.file);
        buffer_printf(&calls->text, ":%.*s", SPAN_PRINTF(walk.source.line));
    }
    site.source = keep(calls);
    buffer_append_span(&calls->text, walk.source.function);
    site.function = keep(calls);
    site.pass = walk.pass;
    if (!walk.pass && !walk.is_recorded && call->is_op && torch_op_is_over_lists(call->name))
        site.pass = PASS_OPTIMISER;
    else if (!walk.pass &&
             (walk.is_recorded || (call->is_op && !call->described.cost.reaches_host)))
        site.pass = PASS_FORWARD;
    return map_adopt(&calls->sites, SPAN_OF(site), offsetof(struct call_site, time_ps), NULL);
}

/* A call's scope and source. */

ORDER_POINTERS(compare_sites, struct call_site, RISING(call->index), FALLING(time_ps),
               BY(string_compare, scope), BY(string_compare, source));

static const char *busiest_source(struct call_site *const *sites, size_t count)
{
    struct map times SCOPED(map_free) = {0};
    const char *busiest = NULL;
    double most = -1;

    for (size_t i = 0; i < count; i++) {
        double *time = map_insert(&times, SPAN_OF(sites[i]->source), sizeof *time, NULL);

        *time += (double)sites[i]->time_ps;
        if (sites[i]->source && *time > most) {
            most = *time;
            busiest = sites[i]->source;
        }
    }
    return busiest;
}

/* Scopes with nothing in common are passed over, and the longest sites come first. */
static const char *common_scope(struct calls *calls, struct call_site *const *sites, size_t count)
{
    const char *scope = NULL;

    for (size_t i = 0; i < count; i++) {
        if (!scope || !sites[i]->scope) {
            scope = scope ? scope : sites[i]->scope;
            continue;
        }
        scope_append_common(&calls->text, scope, sites[i]->scope);

        const char *common = keep(calls);

        scope = common && strcmp(common, "*") != 0 ? common : scope;
    }
    return scope;
}

void sites_summarise(struct calls *calls)
{
    struct call_site **sites = (struct call_site **)calls->sites.values.items;
    size_t count = calls->sites.values.count;

    calls->text.size = 0;
    VECTOR_SORT(&calls->sites.values, compare_sites);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct call *call = sites[first]->call;

        while (end < count && sites[end]->call == call)
            end++;
        call->scope = common_scope(calls, sites + first, end - first);
        call->source =
            end - first > 1 ? busiest_source(sites + first, end - first) : sites[first]->source;
    }
}
