#include "analysis/advise/evidence.h"

static const struct table_spec *const specs[] = {
    &advice_spec, &kernel_summary_spec, &occupancy_spec,
    &access_spec, &bottlenecks_spec,    &fusions_spec,
    NULL,
};

static bool choose_architecture(struct advise *advise, struct error *error)
{
    const char *name = advise->settings->architecture;
    struct buffer names = {0};

    if (!name || (advise->chosen = architecture_named(name)))
        return true;
    for (const struct architecture *row = architectures; row->name; row++)
        buffer_append_item(&names, ", ", row->name);
    return FAIL_USAGE(error, "there is no architecture '%s'; choose one of %s", name,
                      buffer_string(&names));
}

static bool start(struct filter *filter, struct error *error)
{
    struct advise *advise = filter->state;

    advise->settings = filter->settings;
    advise->writer = filter->writer;
    advise->kernels = &filter->models->kernels;
    advise->roofs = &filter->models->roofs;
    models_want_calls(filter->models, advise->settings->rows);
    return roofs_start(advise->roofs, &advise->settings->roofs, error) &&
           choose_architecture(advise, error);
}

static bool run(struct filter *filter, struct error *error)
{
    struct advise *advise = filter->state;

    (void)error;
    work_visit(&advise->kernels->work,
               (struct instruction_visitor){advise, advise_see_row, advise_see_rows});
    kernels_note_strays(advise->kernels, advise->writer, advice_spec.name);
    fusions_finish(advise);
    advise_apply_rules(advise);
    advise_write_advice(advise);
    advise_write_occupancy(advise);
    advise_write_access(advise);
    advise_write_bottlenecks(advise);
    advise_write_fusions(advise);
    return true;
}

const struct analysis advise_analysis = {
    .tables = specs,
    .needs = NEEDS_KERNELS,
    .state_size = sizeof(struct advise),
    .start = start,
    .event = eager_see_event,
    .record = eager_see_record,
    .run = run,
};
