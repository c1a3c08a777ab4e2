/* A run, from its events. */
#include "analysis/diff/gauges.h"
#include "analysis/diff/intake.h"
#include "model/steps.h"

/* Beside the metrics of time. */
#define ANNOTATED METRIC_PEAK

/* The nth steady step of every device. They move in step, so together they are one observation. */
struct step_sums {
    double time_us[ANNOTATED + 1];
    double devices[ANNOTATED + 1];
};

struct walk {
    struct run *run;
    struct gauges gauges;
    const struct steps *steps;
    VECTOR(double) device_us; /* by step, on the current device */
    VECTOR(struct step_sums) sums;
    struct step_sums whole; /* of the devices that have no steps */
    const char *basis;
};

HOT static void time_work(struct walk *walk, const struct device_view *view)
{
    const struct step *steps = walk->steps->list.items;
    size_t count = walk->steps->list.count;
    const struct step *step = NULL;
    double tick_ps = (double)view->recording->source->tick_ps;

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];
        double time_us = (double)work->duration * tick_ps / PS_PER_US;

        step = steps_owner(walk->steps, view, work, step);

        size_t place = step && step_is_steady(step) ? (size_t)(step - steps) : NO_STEP;

        /* Even a first step that passes for whole may lack its first ops. */
        bool sets_order = count < 2 || (step && step > steps);

        if (place != NO_STEP)
            walk->device_us.items[place] += time_us;
        gauges_add(&walk->gauges, work, time_us, place, sets_order);
    }
}

static void add_figure(struct step_sums *sums, enum metric metric, double time_us)
{
    sums->time_us[metric] += time_us;
    sums->devices[metric]++;
}

static void add_step(struct walk *walk, const struct device_view *view, size_t place,
                     struct step_sums *sums)
{
    const struct step *step = &walk->steps->list.items[place];
    int64_t unseen = absences_within(view, step->from, step->to, ABSENCE_UNSEEN);
    int64_t exposed = breakdown_exposed(&step->work, USE_COMMUNICATION);

    add_figure(sums, METRIC_DEVICE, walk->device_us.items[place]);
    add_figure(sums, METRIC_EXPOSED_COMM, view_us(view, exposed));

    /* A module's run lasts until the next begins, so the last lacks the idle time after it. */
    if (place && place + 1 == walk->steps->list.count && strcmp(walk->steps->basis, "module") == 0)
        return;
    add_figure(sums, METRIC_STEP, view_us(view, step_duration(step)));
    add_figure(sums, ANNOTATED, view_us(view, step->to - MAX(step->from, step->free_at)));
    add_figure(sums, METRIC_IDLE,
               view_us(view, step_duration(step) - step->work.busy.length - unseen));
}

/* With no steps, all its work is one. */
static void add_whole(struct step_sums *sums, const struct device_view *view)
{
    struct breakdown work = {0};
    picoseconds device_ps = 0;

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *slice = view->work.list.items[i];

        breakdown_add(&work, slice->start, slice_end(slice), view_activity(view, slice)->use);
        device_ps += view_picoseconds(view, slice->duration);
    }

    int64_t length = view_recorded(view, work.start, work.busy.end);
    int64_t unseen = absences_within(view, work.start, work.busy.end, ABSENCE_UNSEEN);
    int64_t exposed = breakdown_exposed(&work, USE_COMMUNICATION);

    add_figure(sums, METRIC_DEVICE, microseconds_from(device_ps));
    add_figure(sums, METRIC_EXPOSED_COMM, view_us(view, exposed));
    add_figure(sums, METRIC_STEP, view_us(view, length));
    add_figure(sums, METRIC_IDLE, view_us(view, length - work.busy.length - unseen));
}

static void time_device(struct walk *walk, const struct device_view *view)
{
    size_t steady = 0;

    if (view->device.kind == KIND_CPU && walk->run->cpu_timing != CPU_TIMING_EVENT)
        walk->run->cpu_timing =
            view->recording->source->has_whole_cpu_ops ? CPU_TIMING_WHOLE : CPU_TIMING_EVENT;
    walk->steps = view_steps(view);
    walk->device_us.count = 0;
    gauges_enter(&walk->gauges, view, walk->steps->list.count > 0);
    VECTOR_EXTEND(&walk->device_us, walk->steps->list.count);
    VECTOR_EXTEND(&walk->sums, walk->steps->list.count);
    time_work(walk, view);
    for (size_t i = 0; i < walk->steps->list.count; i++) {
        if (step_is_steady(&walk->steps->list.items[i]))
            add_step(walk, view, i, &walk->sums.items[steady++]);
    }
    if (!walk->steps->list.count && view->work.list.count)
        add_whole(&walk->whole, view);
    if (steady > walk->run->steps) {
        walk->run->steps = steady;
        walk->basis = walk->steps->basis;
    }
    gauges_leave(&walk->gauges, steady);
}

static void sketch_steps(struct walk *walk, enum metric metric, struct sketch *sketch)
{
    struct reservoir means = {0};

    for (size_t i = 0; i < walk->sums.count; i++) {
        const struct step_sums *sums = &walk->sums.items[i];
        double mean = sums->time_us[metric] / sums->devices[metric];

        if (sums->devices[metric] > 0) {
            sums_add(&sketch->sums, mean);
            reservoir_add(&means, mean);
        }
    }
    sketch_make(sketch, &means.kept, &walk->run->arena);
    vector_free(&means.kept.list);
}

static void measure_time(struct run *run, struct timeline *timeline, bool is_by_kernel)
{
    struct walk walk = {run, {run, is_by_kernel}};
    bool has_accelerator = false;

    gauges_start(&walk.gauges, timeline);
    for (size_t i = 0; i < timeline->work->rows.count; i++)
        has_accelerator |= device_kind_is_accelerator(timeline->work->rows.items[i]->device_kind);
    /* A few ops on the host must not halve what is averaged over the devices. */
    for (size_t i = 0; i < timeline->devices.count; i++) {
        if (!has_accelerator || device_kind_is_accelerator(timeline->devices.items[i].device.kind))
            time_device(&walk, &timeline->devices.items[i]);
    }
    gauges_finish(&walk.gauges);
    if (!run->steps)
        VECTOR_PUSH(&walk.sums, walk.whole);
    for (enum metric metric = 0; metric < METRIC_PEAK; metric++) {
        run->figures[metric].basis = walk.basis;
        sketch_steps(&walk, metric, &run->figures[metric].sketch);
    }
    sketch_steps(&walk, ANNOTATED, &run->annotated);
    vector_free(&walk.device_us);
    vector_free(&walk.sums);
}

/* The best comes last. A device's own figure says little if the framework has taken it all. */
enum peak_basis {
    PEAK_OF_HOST,
    PEAK_OF_ALLOCATIONS,
    PEAK_OF_DEVICE,
    PEAK_OF_ALLOCATOR,
    PEAK_WITH_PROGRAM, /* which a TPU sets aside beside the blocks */
};

static enum peak_basis peak_basis_of(struct level level)
{
    if (!level.series->is_log && !device_kind_is_accelerator(level.series->device.kind))
        return PEAK_OF_HOST;
    if (level.series->is_relative)
        return PEAK_OF_ALLOCATIONS;
    return level.is_allocator ? PEAK_OF_ALLOCATOR : PEAK_OF_DEVICE;
}

static void measure_peak(struct run_figure *peak, const struct memory *memory)
{
    static const char *const names[] = {"host", "allocations", "device", "allocator",
                                        "allocator_and_program"};
    enum peak_basis best = PEAK_OF_HOST;

    for (size_t i = 0; i < memory->series.count; i++) {
        const struct series *series = memory->series.items[i];
        struct level levels[2];

        if (!series_levels(series, levels))
            continue;

        enum peak_basis basis = peak_basis_of(levels[0]);
        double bytes = round(level_of(levels[0], level_summarise(levels[0]).peak));

        if (basis == PEAK_OF_ALLOCATOR && series->device.kind == KIND_TPU && !series->is_log) {
            basis = PEAK_WITH_PROGRAM;
            bytes = round(reading_held(&series->readings.list.items[series_peak_place(series)]));
        }
        if (basis < best)
            continue;
        peak->sketch.median = basis > best ? bytes : fmax(peak->sketch.median, bytes);
        peak->basis = names[basis];
        best = basis;
    }
}

void run_measure(struct run *run, struct models *models)
{
    const struct calls *calls = &models->calls;

    /* A baseline may have PyTorch's work by kernel alone, so both are kept. */
    if (calls->sites.values.count) {
        struct run by_kernel = run_named(run->name);

        measure_time(&by_kernel, &models->timeline, true);
        memcpy(&run->kernels, &by_kernel.kernels, sizeof run->kernels);
        run->arena = by_kernel.arena;
    }
    measure_time(run, &models->timeline, false);
    if (run->kernels.count && !calls->has_ops)
        run_take_kernels(run);
    measure_peak(&run->figures[METRIC_PEAK], &models->memory);
}
