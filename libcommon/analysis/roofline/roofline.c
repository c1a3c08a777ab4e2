#include "analysis/roofline/figures.h"
#include "model/coverage.h"

static const struct table_spec *const specs[] = {
    &roofline_spec,    &roofs_spec,    &modules_spec, &gemms_spec,  &convs_spec, &attention_spec,
    &utilisation_spec, &families_spec, &sources_spec, &passes_spec, NULL,
};

struct figures roofline_figures(const struct roofline *roofline, const struct work *work)
{
    struct figures figures = {
        .model = roofs_model(roofline->roofs, work),
        .roof = roofs_time(roofline->roofs, work),
        .calls = count_to_real(work->calls),
        .time_us = work_time_us(work),
    };

    figures.roof_us = figures.roof.call_us * figures.calls;
    figures.roof_pct = 100 * figures.roof_us / figures.time_us;
    figures.recoverable_us = work->time_ps ? figures.time_us - figures.roof_us : NAN;
    figures.calls_per_us = work->is_async || !work->time_ps ? NAN : figures.calls / figures.time_us;
    return figures;
}

static bool start(struct filter *filter, struct error *error)
{
    const struct roofline_settings *settings = filter->settings;

    models_want_calls(filter->models, settings->rows);
    filter->prelude = settings->capture;
    if (settings->capture.path && filter->models->keeps_kernel_rows)
        return FAIL_USAGE(error,
                          "--capture gives kernels their ops, so it is not for --rows kernel");
    if (strcmp(settings->by, "device") == 0)
        filter->models->kernels.work.grouping = WORK_BY_DEVICE;
    return roofs_start(&filter->models->roofs, &settings->roofs, error) &&
           (!settings->costs ||
            cost_overrides_load(&filter->models->modules.overrides, settings->costs, error));
}

/* With no times to go by, the roof time orders the rows; or with no roofs, the work. */
static void order_listing(struct roofline *roofline)
{
    for (size_t i = 0; i < roofline->work->rows.count; i++) {
        struct work *work = roofline->work->rows.items[i];
        struct figures figures = roofline_figures(roofline, work);
        double amount =
            fmax(count_to_real(work->cost.flops), count_to_real(work->cost.bytes)) * figures.calls;

        /* Rows with no roof time come after all that have one. */
        work->weight = isnan(figures.roof_us) ? -1 / (1 + fmax(amount, 0)) : figures.roof_us;
    }
    work_list_rows(roofline->work);
}

static void note_unused_costs(const struct roofline *roofline,
                              const struct cost_overrides *overrides)
{
    for (size_t i = 0; i < overrides->list.count; i++) {
        const struct cost_override *override = &overrides->list.items[i];

        if (!override->is_used)
            stream_note(
                roofline->writer, NOTE_WARNING, roofline_spec.name,
                "%s: no op, target or kernel is called %s%s (line %zu); see %s for their names",
                roofline->settings->costs, override->name,
                override->shapes ? " with those shapes" : "", override->line,
                is_only_pytorch(roofline->work->frameworks) ? "table roofline" : "hlo-resolve");
    }
}

static bool check_capture(const char *path, const struct captures *captures, struct error *error)
{
    if (!path || captures->tied_replays)
        return true;
    if (!captures->graphs.count)
        return FAIL(error,
                    "%s: it holds no capture of a graph; profile the program while it captures",
                    path);
    if (!captures->replays)
        return FAIL(error, "%s: the input replays no graph; leave out --capture", path);
    return FAIL(error,
                "%s: the capture does not match: %s; give that of the same model and batch size",
                path, captures->difference);
}

static bool run(struct filter *filter, struct error *error)
{
    struct models *models = filter->models;
    struct roofline roofline = {filter->settings, filter->writer, &models->roofs,
                                &models->kernels.work, &models->kernels};

    if (!check_capture(roofline.settings->capture.path, &models->calls.captures, error))
        return false;
    work_visit(roofline.work, (struct instruction_visitor){&roofline, NULL, roofline_see_module});
    if (roofline.work->is_listing)
        order_listing(&roofline);
    work_note_coverage(roofline.work, filter->writer, roofline_spec.name, false);
    work_note_unknown_costs(roofline.work, filter->writer, roofline_spec.name);
    calls_note_coverage(&models->calls, roofline.work, filter->writer, roofline_spec.name);
    kernels_note_strays(&models->kernels, filter->writer, roofline_spec.name);
    note_unused_costs(&roofline, &models->modules.overrides);
    roofline_write_ops(&roofline);
    roofline_write_families(&roofline);
    roofline_write_roofs(&roofline);
    roofline_write_modules(&roofline);
    roofline_write_matrices(&roofline, MATRIX_GEMM);
    roofline_write_matrices(&roofline, MATRIX_CONVOLUTION);
    roofline_write_matrices(&roofline, MATRIX_ATTENTION);
    roofline_write_utilisation(&roofline);
    roofline_write_sources(&roofline);
    roofline_write_passes(&roofline);
    return true;
}

const struct analysis roofline_analysis = {
    .tables = specs,
    .needs = NEEDS_KERNELS,
    .start = start,
    .run = run,
};
