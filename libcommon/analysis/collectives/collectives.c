/* The filter. */
#include "analysis/collectives/tables.h"

static bool start(struct filter *filter, struct error *error)
{
    const struct collective_settings *settings = filter->settings;

    return mesh_parse(&collectives_of(filter->models)->mesh, settings->mesh, error);
}

static bool see_record(struct filter *filter, const struct record *record, struct error *error)
{
    (void)error;
    if (record->type == RECORD_UNKNOWN && span_is(value_text(record_get(record, "type")), "buffer"))
        buffers_add(collectives_of(filter->models), record);
    return true;
}

static bool run(struct filter *filter, struct error *error)
{
    struct study study = {filter->settings, filter->writer, collectives_of(filter->models)};

    (void)error;
    collectives_measure(study.collectives);
    fit_write(&study);
    sizes_write(&study);
    collectives_write(&study);
    stragglers_write(&study);
    return true;
}

static const struct table_spec *const tables[] = {&collectives_spec, &by_size_spec, &ranges_spec,
                                                  &stragglers_spec,  &fit_spec,     NULL};

const struct analysis collective_analysis = {
    .tables = tables,
    .needs = NEEDS_TIMELINE,
    .start = start,
    .record = see_record,
    .run = run,
};
