/* The cause of the time in each slice of a host's thread. */
#include "base/text.h"
#include "dialect/copies.h"
#include "dialect/torch.h"
#include "model/path/sweep.h"

/* A function that launches nothing is work of its own from this long; any other span, from that. */
#define LEAST_FUNCTION_US 200
#define LEAST_SPAN_US 1000

static enum span_kind kind_of(const struct op *op, const struct torch_frame *frame)
{
    static const enum span_kind by_role[] = {
        [HOST_FRAME] = SPAN_FRAME,         [HOST_ANNOTATION] = SPAN_ANNOTATION,
        [HOST_CANDIDATE] = SPAN_CANDIDATE, [HOST_DISPATCH] = SPAN_OP,
        [HOST_RUNTIME] = SPAN_OP,          [HOST_MODULE] = SPAN_OP,
        [HOST_OTHER] = SPAN_OTHER,
    };

    if (op_may_mark_step(op))
        return SPAN_STEP;
    if (op_is_device_work(op))
        return SPAN_OTHER;
    return frame->is_op && strstr(op->name, "::") ? SPAN_OP : by_role[op_host_role(op)];
}

RARE void spans_learn(struct builder *builder, struct span_facts *facts, const struct op *op)
{
    struct path_graph *graph = builder->graph;
    struct torch_frame frame = torch_frame_of(op);
    uint64_t function;

    *facts = (struct span_facts){kind_of(op, &frame), op_chore(op), .name = op->name};
    facts->is_dispatch = op_dispatches(op, &function);
    facts->is_synchronous = transfer_of_op(op, false).is_synchronous;
    if (facts->kind == SPAN_OP || facts->kind == SPAN_ANNOTATION)
        facts->deed = deed_of_call(op->name);
    if (facts->kind == SPAN_ANNOTATION && facts->deed != DEED_EXCHANGE)
        facts->deed = DEED_OTHER;
    if (facts->kind == SPAN_ANNOTATION || facts->kind == SPAN_CANDIDATE)
        facts->purpose = purpose_of_name(op->name);
    if (facts->kind != SPAN_FRAME)
        return;

    struct source_line line = frame_read(span_from(op->name));
    struct buffer place SCOPED(buffer_free) = {0};

    facts->author = line.author;
    facts->is_built_in = !line.line.size;
    facts->scope = graph_intern(graph, frame.scope);
    facts->name = line.function.size ? graph_intern(graph, line.function) : op->name;
    if (frame_waits_for_queue(op->name))
        facts->purpose = PURPOSE_INPUT;
    else if (line.author)
        facts->purpose = purpose_of_name(facts->name);
    else
        facts->deed = deed_of_function(facts->name);
    buffer_printf(&place, "%.*s:%.*s", SPAN_PRINTF(line.file), SPAN_PRINTF(line.line));
    facts->source = line.author ? graph_intern(graph, buffer_span(&place)) : NULL;
}

/* What slices hold. */

static unsigned holding_of_request(const struct sweep *sweep, const struct request *request)
{
    bool is_upload = request->upload_kib && request->upload_kib >= sweep->upload_kib / 2;

    return HOLDS_REQUEST | (request->has_kernel ? HOLDS_WORK : 0) |
           (is_upload && !request->has_kernel ? HOLDS_UPLOAD : 0) |
           (request->is_bulky ? HOLDS_BULK : 0);
}

static unsigned holding_of(struct sweep *sweep, const struct slice *slice)
{
    static const uint8_t by_deed[] = {
        [DEED_WAIT] = HOLDS_WAIT,       [DEED_ALLOCATE] = HOLDS_ALLOCATION,
        [DEED_FREE] = HOLDS_ALLOCATION, [DEED_UPLOAD] = HOLDS_UPLOAD,
        [DEED_EXCHANGE] = HOLDS_WORK,
    };
    struct builder *builder = sweep->builder;
    const struct span_facts *facts = span_of(builder, slice);
    const struct request *request =
        slice->link || facts->is_dispatch ? request_of_call(builder, slice) : NULL;
    enum launch_role role = timeline_op(builder->timeline, slice)->launch_role;

    /* XLA's threads do nothing but launch, even where the launches are on tracks of their own. */
    bool ops_are_work = !builder->graph->device_count ||
                        (!sweep->is_main && builder->timeline->work->frameworks & FRAMEWORK_XLA);
    bool is_work = facts->is_dispatch || role == LAUNCH_KERNEL || role == LAUNCH_GRAPH ||
                   (facts->kind == SPAN_OP && ops_are_work);

    sweep->has_loader |= facts->chore == CHORE_INPUT;
    return by_deed[facts->deed] | (is_work ? HOLDS_WORK : 0) |
           (facts->chore == CHORE_COMPILE ? HOLDS_COMPILE : 0) |
           (request ? holding_of_request(sweep, request) : 0);
}

HOT void spans_survey(struct sweep *sweep, const struct slices *slices)
{
    sweep->has_loader = false;
    sweep->holds.count = 0;
    VECTOR_EXTEND(&sweep->holds, slices->list.count);

    uint8_t *holds = sweep->holds.items;

    for (size_t i = 0; sweep->is_main && i < sweep->errands.count; i++) {
        const struct errand *errand = &sweep->errands.items[i];
        const struct worker *worker = sweep->builder->worker;
        const struct slice *around =
            errand->is_gradient
                ? slices_around(slices,
                                worker->start + llround(errand->start / worker->tick_us) + 1)
                : NULL;

        if (around)
            holds[around - slices->list.items] |= HOLDS_WORK;
    }
    for (size_t i = slices->list.count; i--;) {
        const struct slice *slice = &slices->list.items[i];

        holds[i] |= (uint8_t)holding_of(sweep, slice);
        holds[i - slice->parent] |= holds[i];
    }
}

/* Contexts. */

static void settle(struct context *context, enum cause cause, const char *name)
{
    context->key.cause = cause;
    context->key.name = name;
    context->key.is_outer_named = false;
    context->is_settled = true;
    context->lacks_name = false;
}

/* The outermost span that launches nothing names the host's work within it. */
static bool is_host_work(const struct context *context, const struct span_facts *facts,
                         unsigned holds, double length)
{
    bool is_users =
        facts->kind == SPAN_ANNOTATION || facts->kind == SPAN_CANDIDATE || facts->author;

    if (context->is_settled || holds & HOLDS_WORK || facts->kind == SPAN_STEP)
        return false;
    if (context->is_in_op)
        return is_users && facts->kind != SPAN_CANDIDATE && length >= LEAST_SPAN_US;
    if (is_users)
        return facts->kind != SPAN_FRAME || holds & HOLDS_UPLOAD || length >= LEAST_FUNCTION_US ||
               facts->purpose >= PURPOSE_MAYBE_INPUT;
    return !holds && facts->deed != DEED_LOCK && length >= LEAST_SPAN_US;
}

static void enter_users(struct context *context, const struct span_facts *facts)
{
    struct origin *origin = &context->key.origin;

    if (context->lacks_name)
        context->key.name = facts->name;
    context->lacks_name = false;
    if (facts->kind != SPAN_FRAME) {
        origin->scope = facts->name;
    } else if (facts->author >= origin->author) {
        *origin = (struct origin){origin->scope, facts->source, facts->name, facts->author};
        context->key.is_outer_named = context->is_settled;
    }
    context->entry = context->is_in_op ? context->entry : NULL;
}

/* A node of the backward pass only leads to the ops within it. */
static void enter_op(const struct sweep *sweep, struct context *context,
                     const struct span_facts *facts, unsigned holds)
{
    bool is_outermost =
        !context->is_in_op || (context->entry && context->entry->deed == DEED_GRADIENT);

    if (is_outermost) {
        context->is_launching = holds & HOLDS_WORK;
        if (!context->entry || context->entry->kind == SPAN_OP || facts->deed != DEED_WAIT)
            context->entry = facts;
    }
    context->is_in_op = true;
    if (is_outermost && holds & HOLDS_BULK && !(holds & HOLDS_WORK) &&
        context->key.cause != CAUSE_COMPILE)
        settle(context, CAUSE_TRANSFER, facts->name);
    if (is_outermost && !context->is_settled) {
        context->key.name = facts->name;
        context->key.cause = sweep->builder->graph->device_count ? CAUSE_LAUNCH : CAUSE_COMPUTE;
    }
}

/* Without steps, what is uploaded may as well be a model as a batch. */
static bool is_in_loop(const struct sweep *sweep)
{
    return sweep->builder->worker->members.items->step_count;
}

/* With no device, ops are the work; but not those that prepare a batch. */
static bool is_loading_by_ops(const struct sweep *sweep, const struct span_facts *facts)
{
    return facts->purpose == PURPOSE_INPUT && facts->kind == SPAN_ANNOTATION &&
           !sweep->has_loader && !sweep->builder->graph->device_count;
}

static void find_cause(struct sweep *sweep, struct context *context, const struct span_facts *facts,
                       unsigned holds, double length)
{
    if (context->key.cause == CAUSE_COMPILE)
        return;
    if (facts->chore == CHORE_COMPILE || (facts->is_dispatch && holds & HOLDS_COMPILE)) {
        settle(context, CAUSE_COMPILE, facts->name);
        if (context->end > sweep->now)
            VECTOR_PUSH(&sweep->builder->worker->compilations, length);
    } else if (context->key.cause == CAUSE_INPUT) {
        /* A loader's annotation says more than the method around it. */
        if (facts->chore == CHORE_INPUT && facts->kind == SPAN_ANNOTATION)
            settle(context, CAUSE_INPUT, facts->name);
    } else if (facts->chore == CHORE_INPUT || is_loading_by_ops(sweep, facts)) {
        settle(context, CAUSE_INPUT, facts->name);
    } else if (facts->deed == DEED_ALLOCATE || facts->deed == DEED_FREE) {
        settle(context, CAUSE_ALLOCATOR, facts->name);
    } else if (facts->deed == DEED_EXCHANGE) {
        settle(context, CAUSE_COMMUNICATION, facts->name);
    } else if (is_host_work(context, facts, holds, length)) {
        bool is_input =
            !sweep->has_loader &&
            (facts->purpose == PURPOSE_INPUT ||
             (holds & HOLDS_UPLOAD && facts->purpose != PURPOSE_OUTPUT && is_in_loop(sweep)));

        settle(context, is_input ? CAUSE_INPUT : CAUSE_HOST, facts->name);
        /* A library's function only moves what another has loaded. */
        sweep->has_input |= is_input && facts->author != AUTHOR_LIBRARY;
        context->key.is_in_op = facts->kind == SPAN_OP;
        context->lacks_name = facts->kind == SPAN_FRAME && !facts->author;
    } else if (facts->deed == DEED_UPLOAD && !context->is_settled && !context->is_in_op) {
        settle(context, CAUSE_TRANSFER, facts->name);
    }
}

static bool changes_nothing(const struct context *context, const struct span_facts *facts,
                            unsigned holds, double length)
{
    if (holds & (HOLDS_REQUEST | HOLDS_WAIT | HOLDS_ALLOCATION | HOLDS_UPLOAD) ||
        facts->chore != CHORE_NONE || facts->kind == SPAN_STEP || facts->kind == SPAN_ANNOTATION)
        return false;
    if (facts->kind == SPAN_FRAME)
        return length < LEAST_FUNCTION_US &&
               !(facts->author &&
                 (holds || (facts->purpose >= PURPOSE_MAYBE_INPUT && !context->is_settled)));
    return facts->kind == SPAN_OTHER || context->is_in_op;
}

HOT bool spans_enter(struct sweep *sweep, struct context *context, const struct slice *slice,
                     unsigned holds)
{
    const struct path_graph *graph = sweep->builder->graph;
    const struct span_facts *facts = span_of(sweep->builder, slice);
    const struct context *outer = sweep_context(sweep);
    double length = (double)slice->duration * sweep->builder->worker->tick_us;
    double speed_up = graph->rule && facts->kind != SPAN_OTHER
                          ? graph->rule(graph->context, sweep->view,
                                        sweep->view->host->threads.items[sweep->thread], slice,
                                        NULL, facts->kind == SPAN_OP ? NULL : facts->name)
                          : 1;

    if (speed_up == 1 && changes_nothing(outer, facts, holds, length))
        return false;
    *context = *outer;
    context->subject = 0;
    context->slice = slice;
    context->end = MIN(sweep_time(sweep, slice_end(slice)), outer->end);
    context->key.speed_up = speed_up == 1 ? outer->key.speed_up : speed_up;
    context->is_opaque = facts->is_built_in && facts->deed != DEED_LOCK;
    context->ends_window = false;
    find_cause(sweep, context, facts, holds, length);
    if (facts->kind == SPAN_OP ||
        (facts->kind == SPAN_CANDIDATE && (outer->is_in_op || !sweep->is_main)))
        enter_op(sweep, context, facts, holds);
    else if (facts->author || facts->kind == SPAN_ANNOTATION || facts->kind == SPAN_CANDIDATE)
        enter_users(context, facts);
    else if (facts->scope)
        context->key.origin.scope = facts->scope;
    else if (facts->kind == SPAN_FRAME && (!context->entry || context->entry->is_built_in))
        context->entry = facts;
    return true;
}

HOT uint32_t context_subject(struct sweep *sweep, struct context *context)
{
    struct path_graph *graph = sweep->builder->graph;

    if (context->subject)
        return context->subject;
    if (!context->slice)
        return context->subject = graph_find_subject(graph, &context->key);

    uint32_t *last = &span_of(sweep->builder, context->slice)->subject;

    if (!span_equal(subject_key(graph_subject(graph, *last)), subject_key(&context->key)))
        *last = graph_find_subject(graph, &context->key);
    return context->subject = *last;
}

void spans_blame_input(struct sweep *sweep)
{
    struct path_graph *graph = sweep->builder->graph;
    const char *name = NULL;

    for (size_t i = graph->nodes.count;
         is_in_loop(sweep) && !sweep->has_loader && !sweep->has_input && i-- > sweep->unlaunched;) {
        struct subject subject = *graph_subject(graph, graph->nodes.items[i].subject);

        if (subject.cause != CAUSE_HOST)
            continue;

        /* Before the nearest, only names that sound like a loader's count. */
        enum purpose purpose = subject.name == name ? PURPOSE_INPUT : purpose_of_name(subject.name);

        if (purpose == PURPOSE_OUTPUT || (name && !purpose))
            break;
        name = subject.name;
        subject.cause = CAUSE_INPUT;
        graph_relabel(graph, (uint32_t)i, graph_find_subject(graph, &subject));
    }
    sweep->has_input = true;
}
