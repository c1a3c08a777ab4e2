/* The nodes of a worker's host: a lane for its main thread, and for each that launches work. */
#include "base/statistics.h"
#include "base/text.h"
#include "model/path/sweep.h"

/* A launch is held up if it takes so many times as long as the quick ones, and a little more. */
#define HELD_UP_RATIO 4
#define HELD_UP_MARGIN_US 20
#define SURELY_HELD_UP_US 1000
#define SAMPLES 255

static void advance(struct sweep *sweep, double to)
{
    if (sweep->pending && sweep->pending_at <= to) {
        errands_pass(sweep, sweep->pending_at);
        sweep->pending->point = sweep_seal(sweep);
        sweep->pending = NULL;
    }
    errands_pass(sweep, to);
}

static void leave(struct sweep *sweep)
{
    const struct context *context = sweep_context(sweep);

    advance(sweep, context->end);
    if (context->ends_window)
        sweep->builder->worker->finish = sweep_seal(sweep);
    if (span_of(sweep->builder, context->slice)->kind == SPAN_STEP) {
        sweep->unlaunched = sweep_seal(sweep) + 1;
        sweep->has_input = false;
    }
    sweep->stack.count--;
}

/* The window ends with its last step's annotation, or with the last op if there are no steps. */
static bool may_end_window(const struct sweep *sweep, const struct slice *slice,
                           enum span_kind kind)
{
    const struct member *leader = sweep->builder->worker->members.items;

    if (!leader->step_count)
        return kind == SPAN_OP && !sweep_context(sweep)->is_in_op;
    return kind == SPAN_STEP && view_steps(leader->view)->is_by_host &&
           slice_end(slice) <= leader->steps[leader->step_count - 1].end;
}

static void launch(struct sweep *sweep, struct request *request, bool is_leaf)
{
    double end = sweep_context(sweep)->end;

    if (is_leaf && !sweep->pending && request->call->link) {
        errands_release(sweep, end);
        sweep_launch(sweep, end, request);
        return;
    }
    if (sweep->pending)
        sweep->pending->point = sweep_seal(sweep);
    sweep->pending = request;
    sweep->pending_at = MAX(MIN(end, request->work_start), sweep->now);
}

/* Returns whether the slices within it still count. */
static bool enter(struct sweep *sweep, const struct slice *slice, unsigned holds, bool is_leaf)
{
    const struct span_facts *facts = span_of(sweep->builder, slice);
    struct request *request = holds & HOLDS_REQUEST ? request_of_call(sweep->builder, slice) : NULL;

    /* NumPy waits for an array, and XLA shows only the end of that. */
    bool is_numpys =
        facts->is_built_in && holds & HOLDS_WAIT &&
        string_starts_with(timeline_op(sweep->builder->timeline, slice)->name, NUMPY_FRAME_PREFIX);
    enum host_deed deed = is_numpys ? DEED_WAIT : facts->deed;
    bool waits = (deed == DEED_WAIT || deed == DEED_FREE) && !(holds & HOLDS_WORK);
    bool ends_window = sweep->is_main && may_end_window(sweep, slice, facts->kind);
    struct context context;

    if (!spans_enter(sweep, &context, slice, holds))
        return true;
    advance(sweep, MIN(sweep_time(sweep, slice->start), context.end));
    if (holds & HOLDS_UPLOAD && !sweep_context(sweep)->is_in_op &&
        (facts->kind == SPAN_OP || facts->deed == DEED_UPLOAD))
        spans_blame_input(sweep);
    if (holds & HOLDS_WORK && (request || facts->is_dispatch)) {
        sweep->unlaunched = (uint32_t)sweep->builder->graph->nodes.count;
        sweep->has_input = false;
    }
    context.ends_window = ends_window;
    VECTOR_PUSH(&sweep->stack, context);
    if (!sweep->is_main && !sweep->is_on_errand)
        return true;
    if (request && !waits)
        launch(sweep, request, is_leaf);
    if (waits) {
        errands_release(sweep, context.end);
        sweep_wait(sweep, context.end, deed);
    }
    return !waits;
}

HOT static void add_thread(struct sweep *sweep, size_t thread)
{
    const struct slices *slices = view_thread(sweep->view, thread);
    const struct slice *items = slices->list.items;
    const struct worker *worker = sweep->builder->worker;
    bool is_gradient = !sweep->is_main && sweep->errands.items[sweep->next_errand].is_gradient;
    const struct slice *skipped = NULL; /* with all that is within it */

    sweep->thread = thread;
    spans_survey(sweep, slices);
    graph_open_lane(
        sweep->builder, sweep->view,
        graph_track_name(sweep->builder->graph, sweep->view->host->threads.items[thread], "thread"),
        true);
    sweep->now = 0;
    sweep->has_input = false;
    sweep->unlaunched = sweep_seal(sweep) + 1;
    sweep->stack.count = 0;
    VECTOR_PUSH(&sweep->stack,
                (struct context){
                    {BETWEEN_OPS,
                     {is_gradient ? "the backward pass" : NULL},
                     .speed_up = 1,
                     .cause = sweep->builder->graph->device_count ? CAUSE_LAUNCH : CAUSE_COMPUTE},
                    .end = sweep->end});
    for (size_t i = 0; i < slices->list.count && items[i].start <= worker->end; i++) {
        const struct slice *parent = slice_parent(&items[i]);

        if (slice_end(&items[i]) < worker->start || (skipped && parent && parent >= skipped))
            continue;
        skipped = NULL;
        /* The slices on the stack hold each other, so it is in those up to its parent. */
        while (sweep->stack.count > 1 && (!parent || sweep_context(sweep)->slice > parent))
            leave(sweep);
        if (!enter(sweep, &items[i], sweep->holds.items[i],
                   i + 1 == slices->list.count || items[i + 1].parent != 1))
            skipped = &items[i];
    }
    while (sweep->stack.count > 1)
        leave(sweep);
    advance(sweep, sweep->end);
    errands_release(sweep, INFINITY);
}

/* The one that marks steps; else the one with the most ops that are not autograd's. */
static size_t find_main(struct sweep *sweep)
{
    uint64_t most = 0;
    size_t main = SIZE_MAX;

    for (size_t i = 0; i < sweep->view->host->threads.count; i++) {
        const struct slices *slices = view_thread(sweep->view, i);
        int64_t gradient_end = INT64_MIN;
        uint64_t score = 0;

        for (const struct slice *slice = slices->list.items; slice < VECTOR_END(&slices->list);
             slice++) {
            const struct span_facts *facts = span_of(sweep->builder, slice);
            bool is_pytorchs =
                timeline_op(sweep->builder->timeline, slice)->framework == FRAMEWORK_TORCH;

            if (facts->deed == DEED_GRADIENT)
                gradient_end = MAX(gradient_end, slice_end(slice));
            if (facts->kind == SPAN_STEP)
                score += (uint64_t)1 << 40;
            else if (facts->is_dispatch)
                score += (uint64_t)1 << 20;
            else
                score += facts->kind == SPAN_OP && (is_pytorchs || slice->link) &&
                         slice->start >= gradient_end;
        }
        main = score > most ? i : main;
        most = MAX(most, score);
    }
    return main;
}

static void study_requests(struct sweep *sweep)
{
    struct builder *builder = sweep->builder;
    size_t count = sweep->view->host->launches.list.count;
    struct figures lengths = {0};
    bool follows_join = false;
    size_t kernel_count = 0;

    for (size_t i = 0; i < count; i++) {
        struct request *request = &builder->requests.items[i];

        request->follows_join = follows_join;
        follows_join = span_of(builder, request->call)->deed == DEED_JOIN ||
                       (follows_join && !request->is_used);
        sweep->upload_kib = MAX(sweep->upload_kib, request->upload_kib);
        if (request->has_kernel && kernel_count++ % (count / SAMPLES + 1) == 0)
            VECTOR_PUSH(&lengths.list, (double)request->call->duration * builder->worker->tick_us);
    }
    figures_sort(&lengths);
    sweep->held_up_us = SURELY_HELD_UP_US;
    if (lengths.list.count)
        sweep->held_up_us =
            MIN(HELD_UP_RATIO * lengths.list.items[lengths.list.count / 10] + HELD_UP_MARGIN_US,
                SURELY_HELD_UP_US);
    vector_free(&lengths.list);
}

void threads_add(struct builder *builder)
{
    struct worker *worker = builder->worker;
    struct sweep sweep = {builder, worker->members.items->view, worker_time(worker, worker->end)};

    sweep.thread = find_main(&sweep);
    if (sweep.thread == SIZE_MAX)
        return;
    study_requests(&sweep);
    errands_find(&sweep);
    sweep.is_main = true;
    add_thread(&sweep, sweep.thread);
    sweep.is_main = false;
    errands_sort_by_thread(&sweep);
    while (sweep.next_errand < sweep.errands.count)
        add_thread(&sweep, sweep.errands.items[sweep.next_errand].thread);
    vector_free(&sweep.errands);
    vector_free(&sweep.holds);
    vector_free(&sweep.stack);
}
