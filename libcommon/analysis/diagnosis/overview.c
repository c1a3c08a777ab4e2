/* Table overview: the steps, the devices, and the share of their peak that the window uses. */
#include "analysis/diagnosis/cures.h"
#include "device/identify.h"
#include "dialect/names.h"

/* With less of the compute's time costed, the FLOPs are unknown; and not just too few. */
#define LEAST_COSTED_PCT 50

ROW(overview_row, (COUNT, steps), (COUNT, warm_up_steps), (REAL, step_us, "us"), (COUNT, devices),
    (TEXT, model), (REAL, tflops_per_s, "TFLOP/s"), (REAL, mfu_pct, "%"), (REAL, hfu_pct, "%"),
    (REAL, costed_pct, "%"));

const struct table_spec overview_spec = {
    .name = "overview",
    .title = "The steps, and how much of the devices' peak they use",
    TABLE_OF(overview_row),
};

/* Of a slice's op, within the window. */
struct usage {
    const struct activity *activity;
    const struct work *work;
    uint64_t kernels;
    double time_us;
};

struct sums {
    double time_us;
    double costed_us;
    double roofed_us;
    double flops;
    double recomputed_flops;
    double most_flops; /* of one matrix op, whose ceiling is the peak */
    double peak;       /* in FLOP/us */
};

static void add_usage(struct sums *sums, const struct diagnosis *diagnosis, struct usage *usage)
{
    if (!usage->kernels)
        return;

    struct work work = work_with_model(diagnosis, usage->work);
    const struct call_site *site = usage->activity->op->site;
    struct roof_time roof = roofs_time(&diagnosis->models->roofs, &work);
    double flops = count_to_real(work.cost.flops) * count_to_real(work.calls) *
                   (double)usage->kernels / (double)work.kernels;

    sums->time_us += usage->time_us;
    sums->roofed_us += isnan(roof.call_us) ? 0 : usage->time_us;
    if (!isnan(flops)) {
        sums->costed_us += usage->time_us;
        sums->flops += flops;
        sums->recomputed_flops +=
            (site ? site->pass : scope_pass(work.scope)) == PASS_RECOMPUTATION ? flops : 0;
    }
    if (work.cost.is_matrix_work && flops > sums->most_flops) {
        sums->most_flops = flops;
        sums->peak = roofs_peak(&diagnosis->models->roofs, &work).rate * 1e6;
    }
    *usage = (struct usage){0};
}

static void add_member(struct sums *sums, const struct diagnosis *diagnosis,
                       const struct worker *worker, const struct device_view *view,
                       struct usage *usages)
{
    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *slice = view->work.list.items[i];
        const struct activity *activity = view_activity(view, slice);
        struct usage *usage = &usages[slice->op];

        if (activity->use != USE_COMPUTE || slice->start < worker->start ||
            slice->start >= worker->end)
            continue;
        if (usage->work != activity->work) {
            add_usage(sums, diagnosis, usage);
            *usage = (struct usage){activity, activity->work};
        }
        usage->kernels++;
        usage->time_us += (double)slice->duration * worker->tick_us;
    }
}

static const struct device_model *model_of(struct diagnosis *diagnosis,
                                           const struct device_view *view)
{
    struct roofs *roofs = &diagnosis->models->roofs;

    return roofs->chosen ? roofs->chosen
                         : identify(&roofs->catalog, view->process, view->device.kind);
}

static void measure(struct diagnosis *diagnosis)
{
    const struct path_graph *graph = diagnosis->graph;
    struct overview *overview = &diagnosis->overview;
    VECTOR(struct usage) usages SCOPED(vector_free) = {0};
    struct sums sums = {.peak = NAN};

    overview->model = model_of(diagnosis, graph->last->members.items->view);
    VECTOR_EXTEND(&usages, diagnosis->models->timeline.activities.count);
    for (const struct worker *worker = graph->workers.items; worker < VECTOR_END(&graph->workers);
         worker++) {
        for (size_t i = 0; i < worker->members.count; i++) {
            overview->has_other_models |=
                model_of(diagnosis, worker->members.items[i].view) != overview->model;
            add_member(&sums, diagnosis, worker, worker->members.items[i].view, usages.items);
        }
    }
    for (size_t i = 0; i < usages.count; i++)
        add_usage(&sums, diagnosis, &usages.items[i]);
    overview->costed_pct = 100 * sums.costed_us / sums.time_us;
    overview->roofed_pct = 100 * sums.roofed_us / sums.time_us;
    if (!(overview->costed_pct >= LEAST_COSTED_PCT))
        return;

    double device_us = diagnosis->path->window_us * (double)graph->device_count;
    double peak = overview->has_other_models ? NAN : sums.peak;

    overview->exceeds_peak = sums.flops > device_us * peak;
    peak = overview->exceeds_peak ? NAN : peak;
    overview->tflops_per_s = sums.flops / device_us / 1e6;
    overview->hfu_pct = 100 * sums.flops / device_us / peak;
    overview->mfu_pct = 100 * (sums.flops - sums.recomputed_flops) / device_us / peak;
}

void overview_write(struct diagnosis *diagnosis, struct stream_writer *writer)
{
    const struct path_graph *graph = diagnosis->graph;
    const struct overview *overview = &diagnosis->overview;
    struct table table = table_open(writer, &overview_spec);

    diagnosis->overview = (struct overview){NULL, false, NAN, NAN, NAN, NAN, NAN};
    if (diagnosis->path->window_us > 0 && graph->device_count)
        measure(diagnosis);
    if (diagnosis->path->window_us > 0)
        TABLE_ADD(&table, (struct overview_row){graph->step_count, graph->warm_up_count,
                                                path_step_us(diagnosis->path), graph->device_count,
                                                overview->model && !overview->has_other_models
                                                    ? overview->model->name
                                                    : NULL,
                                                overview->tflops_per_s, overview->mfu_pct,
                                                overview->hfu_pct, overview->costed_pct});
    table_close(&table);
}
