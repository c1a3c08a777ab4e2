#include "analysis/summary/parts.h"

static bool start(struct filter *filter, struct error *error)
{
    const struct summary_settings *settings = filter->settings;

    filter->models->timeline.warm_up_ratio = settings->warm_up_ratio;
    models_want_calls(filter->models, settings->rows);
    return roofs_start(&filter->models->roofs, &settings->roofs, error) &&
           (!settings->categories ||
            classifier_load(&filter->models->timeline.classifier, settings->categories, error));
}

static bool run(struct filter *filter, struct error *error)
{
    (void)error;
    summary_write_devices(filter);
    summary_write_kernels(filter);
    summary_write_idle(filter);
    summary_write_launches(filter);
    summary_write_steps(filter);
    summary_write_phases(filter);
    return true;
}

static const struct table_spec *const tables[] = {
    &timeline_spec, &averages_spec,      &categories_spec, &uncategorized_spec,
    &kernels_spec,  &short_kernels_spec, &idle_spec,       &idle_gaps_spec,
    &launches_spec, &steps_spec,         &phases_spec,     NULL,
};

const struct analysis summary_analysis = {
    .tables = tables,
    .needs = NEEDS_TIMELINE,
    .start = start,
    .run = run,
};
