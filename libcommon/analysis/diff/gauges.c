#include "analysis/diff/gauges.h"

#include "base/text.h"
#include "dialect/names.h"
#include "model/calls/calls.h"
#include "model/resolve.h"
#include "stream/pack.h"

#define MOST_KERNEL_NAMES 8

/* What has come so far of a call, and of a step. */
struct open_call {
    double time_us;
    uint64_t endings;
};

struct open_step {
    size_t number;
    double time_us;
    double calls;
};

/* One op on the current device. */
struct on_device {
    uint64_t kernels;
    uint64_t endings; /* kernels that can end a call */
    uint64_t endings_per_call;
    struct open_call call;
    struct open_step step;
    double calls; /* in steady steps */
    double squared_calls;
};

struct gauge {
    struct on_device here;
    struct reservoir calls_us;
    struct reservoir steps_us; /* of the steady steps in which it ran */
    bool is_ordered;
    bool has_marked_ends; /* of its calls */
    double stepped_calls;
    double squared_deviations; /* of its calls in a step from their mean on that device */

    /* The sums of its rows in the work table. */
    picoseconds time_ps;
    uint64_t kernel_count;
    uint64_t call_count;

    const char *kernels[MOST_KERNEL_NAMES]; /* the first by name, interned; then NULL */
    struct run_op op;
};

struct kernel_use {
    struct gauge *gauge;
    uint64_t count;
    bool ends_calls;
};

static void print_shapes(void *arena, struct work *work, const struct hlo_instruction *instruction,
                         const struct hlo_cost *cost)
{
    struct buffer text SCOPED(buffer_free) = {0};

    (void)cost;
    hlo_shape_print(&text, &instruction->shape);
    for (size_t i = 0; i < instruction->operand_count; i++) {
        buffer_append_string(&text, i ? ", " : " <- ");
        hlo_shape_print(&text, &instruction->operands[i]->shape);
    }
    work->extra = arena_copy(arena, buffer_span(&text));
}

static void name_op(struct run_op *op, const struct work *work, struct run *run,
                    struct buffer *scratch)
{
    op->module = run_string(run, span_from(work->key.module));
    op->name = run_string(run, span_from(work->key.name));
    op->stem =
        run_string(run, work->key.is_instruction ? hlo_name_stem(work->key.name)
                                                 : kernel_stem(work->key.name, work->key.module));
    op->shapes = run_string(run, span_from(work->extra));
    op->costs[COST_FLOPS] = count_to_real(work->cost.flops);
    op->costs[COST_BYTES] = count_to_real(work->cost.bytes);

    scratch->size = 0;
    scope_append_stem(scratch, work->scope);
    op->scope = run_string(run, buffer_span(scratch));

    scratch->size = 0;
    buffer_append_string(scratch, work->opcode);
    if (work->target)
        buffer_append_item(scratch, " ", work->target);
    op->opcode = run_string(run, buffer_span(scratch));
}

/* An op of PyTorch's is known by its identity alone, wherever it is called. */
static void name_call(struct run_op *op, const struct call *call, struct run *run,
                      struct buffer *scratch)
{
    const struct aten_cost *described = &call->described;

    op->scope = NULL;
    if (!call->is_op)
        return;
    op->opcode = op->stem = run_string(run, span_from(described->identity));
    scratch->size = 0;
    if (described->shapes)
        buffer_printf(scratch, "%s %s%s%s", described->shapes,
                      described->cost.dtype ? described->cost.dtype : "-",
                      described->arguments ? " " : "",
                      described->arguments ? described->arguments : "");
    op->shapes = run_string(run, buffer_span(scratch));
}

/* Hosts may give one program different ids, so rows that are alike in all else are one op. */
static struct gauge *find_gauge(struct gauges *gauges, const struct work *work)
{
    const char *const parts[] = {work->key.module, work->key.name, work->scope, work->extra};
    bool fresh = false;

    gauges->text.size = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        pack_string(&gauges->text, parts[i]);
    buffer_append_span(&gauges->text, SPAN_OF(work->key.call));

    struct gauge *gauge =
        map_insert(&gauges->by_name, buffer_span(&gauges->text), sizeof *gauge, &fresh);

    if (fresh)
        name_op(&gauge->op, work, gauges->run, &gauges->text);
    if (fresh && work->key.call)
        name_call(&gauge->op, work->key.call, gauges->run, &gauges->text);
    return gauge;
}

/* By kernel, each launch of one of PyTorch's is a call. */
static struct gauge *gauge_of(struct gauges *gauges, const struct activity *activity)
{
    struct work alone = {.key.name = activity->op->name, .cost = COST_UNKNOWN};

    if (gauges->is_by_kernel && activity->op->site)
        return find_gauge(gauges, &alone);
    return map_recall(&gauges->by_row, (uintptr_t)activity->work);
}

void gauges_start(struct gauges *gauges, struct timeline *timeline)
{
    struct arena shapes SCOPED(arena_free) = {0};

    work_visit(timeline->work, (struct instruction_visitor){&shapes, print_shapes});
    for (size_t i = 0; i < timeline->work->rows.count; i++) {
        struct work *work = timeline->work->rows.items[i];

        if (gauges->is_by_kernel && work->key.call)
            continue;

        struct gauge *gauge = find_gauge(gauges, work);

        gauge->time_ps += work->time_ps;
        gauge->kernel_count += work->kernels;
        gauge->call_count += work->calls;
        work->extra = NULL;
        map_remember(&gauges->by_row, (uintptr_t)work, gauge);
    }
    VECTOR_EXTEND(&gauges->kernels, timeline->activities.count);
}

/* Where calls end. */

/* Counts a track's kernels, and marks each that is the last of an unbroken run of its op's. */
HOT static void survey_track(struct gauges *gauges, const struct device_view *view,
                             const struct track *track)
{
    const struct slices *slices = &view->recording->tracks.items[track->id];
    struct kernel_use *last = NULL;

    for (size_t i = 0; i < slices->list.count; i++) {
        const struct slice *slice = &slices->list.items[i];
        const struct activity *activity =
            timeline_work(view->timeline, view->recording, track, slice);
        struct kernel_use *kernel = &gauges->kernels.items[slice->op];

        if (!activity)
            continue;
        if (!kernel->count++)
            kernel->gauge = gauge_of(gauges, activity);
        if (gauges->is_by_kernel && activity->op->site) {
            kernel->gauge->time_ps += view_picoseconds(view, slice->duration);
            kernel->gauge->kernel_count++;
            kernel->gauge->call_count++;
        }
        if (!activity->work->key.is_instruction)
            continue;
        if (last && last->gauge != kernel->gauge)
            last->ends_calls = true;
        last = kernel;
    }
    if (last)
        last->ends_calls = true;
}

static void add_kernel_name(struct gauge *gauge, const char *name)
{
    for (size_t i = 0; i < MOST_KERNEL_NAMES && name && name != gauge->kernels[i]; i++) {
        const char *other = gauge->kernels[i];

        if (!other || strcmp(name, other) < 0) {
            gauge->kernels[i] = name;
            name = other;
        }
    }
}

static void note_kernel(struct gauges *gauges, struct kernel_use *kernel,
                        const struct activity *activity, bool is_gpu)
{
    struct gauge *gauge = kernel->gauge;

    kernel->ends_calls |= gauge->kernel_count == gauge->call_count || activity->op->ends_call;
    gauge->has_marked_ends |= activity->op->site != NULL;
    gauge->here.kernels += kernel->count;
    gauge->here.endings += kernel->ends_calls ? kernel->count : 0;
    if (activity->op->site && !gauges->is_by_kernel && activity->op->site->call->is_op)
        add_kernel_name(gauge,
                        map_intern(&gauges->kernel_names,
                                   kernel_stem(name_phrase(activity->op->name).text, false)));
    else if (is_gpu && activity->work->key.is_instruction)
        add_kernel_name(gauge, map_intern(&gauges->kernel_names,
                                          instruction_kernel_stem(activity->work->key.name,
                                                                  activity->op->name)));
}

/*
 * The work table says how many calls there are. Where more kernels than that seem to end one, as
 * when two streams share each call, every second or third of them does.
 */
static uint64_t endings_per_call(const struct gauge *gauge)
{
    double kernels_per_call = (double)gauge->kernel_count / fmax(1, (double)gauge->call_count);
    double share = (double)gauge->here.endings / fmax(1, (double)gauge->here.kernels);

    return gauge->has_marked_ends ? 1 : (uint64_t)fmax(1, round(share * kernels_per_call));
}

void gauges_enter(struct gauges *gauges, const struct device_view *view, bool has_steps)
{
    gauges->has_steps = has_steps;
    memset(gauges->kernels.items, 0, gauges->kernels.count * sizeof *gauges->kernels.items);
    for (const struct track *track = view->process->tracks; track; track = track->next) {
        if (track->id < view->recording->tracks.count)
            survey_track(gauges, view, track);
    }
    for (size_t i = 0; i < gauges->kernels.count; i++) {
        if (gauges->kernels.items[i].count)
            note_kernel(gauges, &gauges->kernels.items[i], &view->timeline->activities.items[i],
                        view->device.kind == KIND_GPU);
    }
    for (size_t i = 0; i < gauges->by_name.values.count; i++) {
        struct gauge *gauge = gauges->by_name.values.items[i];

        gauge->here.endings_per_call = endings_per_call(gauge);
        gauge->here.step.number = NO_STEP;
    }
}

/* Timing. */

static inline void close_call(const struct gauges *gauges, struct gauge *gauge)
{
    double time_us = gauge->here.call.time_us;

    gauge->here.call = (struct open_call){0};
    gauge->here.step.calls++;
    if (gauge->here.step.number != NO_STEP || !gauges->has_steps)
        sums_add(&gauge->op.call_us.sums, time_us);
    reservoir_add(&gauge->calls_us, time_us);
}

static inline void close_step(struct gauge *gauge, size_t next)
{
    struct open_step step = gauge->here.step;

    gauge->here.step = (struct open_step){.number = next};
    if (step.number == NO_STEP)
        return;
    gauge->here.calls += step.calls;
    gauge->here.squared_calls += step.calls * step.calls;
    reservoir_add(&gauge->steps_us, step.time_us);
}

void gauges_add(struct gauges *gauges, const struct slice *work, double time_us, size_t step,
                bool sets_order)
{
    const struct kernel_use *kernel = &gauges->kernels.items[work->op];
    struct gauge *gauge = kernel->gauge;
    struct on_device *here = &gauge->here;

    if (!gauge->is_ordered && sets_order) {
        gauge->is_ordered = true;
        VECTOR_PUSH(&gauges->ordered, gauge);
    }
    if (step != here->step.number)
        close_step(gauge, step);
    here->step.time_us += time_us;
    here->call.time_us += time_us;
    here->call.endings += kernel->ends_calls;
    if (here->call.endings >= here->endings_per_call)
        close_call(gauges, gauge);
}

static void leave_gauge(const struct gauges *gauges, struct gauge *gauge, uint64_t steady_steps)
{
    struct on_device *here = &gauge->here;
    bool has_only_part = here->call.time_us > 0 && !gauge->calls_us.count;

    if (has_only_part)
        close_call(gauges, gauge);
    close_step(gauge, NO_STEP);
    gauge->stepped_calls += here->calls;
    if (steady_steps)
        gauge->squared_deviations +=
            fmax(0, here->squared_calls - here->calls * here->calls / (double)steady_steps);
    *here = (struct on_device){0};
}

void gauges_leave(struct gauges *gauges, uint64_t steady_steps)
{
    gauges->devices++;
    gauges->steps += steady_steps;
    gauges->freedom += steady_steps ? steady_steps - 1 : 0;
    for (size_t i = 0; i < gauges->by_name.values.count; i++)
        leave_gauge(gauges, gauges->by_name.values.items[i], steady_steps);
}

/* The results. */

/* A median over steps ignores outliers and, unlike one over calls, suits calls that differ. */
static void share_out(const struct gauges *gauges, struct gauge *gauge)
{
    struct run_op *op = &gauge->op;
    double steps = (double)gauges->steps;

    op->calls_deviation =
        gauges->freedom ? sqrt(gauge->squared_deviations / (double)gauges->freedom) : NAN;
    if (!gauges->steps) {
        op->calls_per_step = (double)op->calls / (double)gauges->devices;
        op->per_step_us = microseconds_from(gauge->time_ps) / (double)gauges->devices;
    } else if (gauge->steps_us.count) {
        op->calls_per_step = gauge->stepped_calls / steps;
        op->per_step_us =
            figures_median(&gauge->steps_us.kept) * ((double)gauge->steps_us.count / steps);
    }
}

static void add_op(struct gauges *gauges, struct gauge *gauge)
{
    struct run *run = gauges->run;
    struct run_op *op = &gauge->op;

    gauges->text.size = 0;
    for (size_t i = 0; i < MOST_KERNEL_NAMES && gauge->kernels[i]; i++)
        buffer_printf(&gauges->text, "%s%s", i ? "; " : "", gauge->kernels[i]);
    op->kernels = run_string(run, buffer_span(&gauges->text));
    op->calls = gauge->calls_us.count;
    share_out(gauges, gauge);
    sketch_make(&op->call_us, &gauge->calls_us.kept, &run->arena);
    if (gauges->is_by_kernel)
        VECTOR_PUSH(&run->kernels, *op);
    else
        VECTOR_PUSH(&run->ops, *op);
}

ORDER_POINTERS(compare_gauges, struct gauge, FALLING(time_ps), BY(string_compare, op.module),
               BY(string_compare, op.name), BY(string_compare, op.scope),
               BY(string_compare, op.shapes));

/* Those that have no place in program order come last, and the longest first, as rows do. */
void gauges_finish(struct gauges *gauges)
{
    if (gauges->is_by_kernel)
        VECTOR_SORT(&gauges->by_name.values, compare_gauges);
    for (size_t i = 0; i < gauges->by_name.values.count; i++) {
        struct gauge *gauge = gauges->by_name.values.items[i];

        if (!gauge->is_ordered)
            VECTOR_PUSH(&gauges->ordered, gauge);
    }
    for (size_t i = 0; i < gauges->ordered.count; i++) {
        struct gauge *gauge = gauges->ordered.items[i];

        if (gauge->calls_us.count)
            add_op(gauges, gauge);
        vector_free(&gauge->calls_us.kept.list);
        vector_free(&gauge->steps_us.kept.list);
    }
    map_free(&gauges->by_row);
    map_free(&gauges->by_name);
    map_free(&gauges->kernel_names);
    vector_free(&gauges->ordered);
    vector_free(&gauges->kernels);
    buffer_free(&gauges->text);
}
