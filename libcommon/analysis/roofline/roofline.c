#include "analysis/roofline/tables.h"
#include "model/coverage.h"
#include "model/resolve.h"

static bool start(struct filter *filter, struct error *error)
{
    const struct roofline_settings *settings = filter->settings;
    struct roofline *roofline = filter->state;

    roofline->work.grouping = strcmp(settings->by, "device") == 0 ? WORK_BY_DEVICE : WORK_BY_MODEL;
    roofline->work.catalog = &roofline->roofs.catalog;
    return roofs_start(&roofline->roofs, &settings->roofs, error);
}

static bool see_event(struct filter *filter, const struct event *event, struct error *error)
{
    struct roofline *roofline = filter->state;

    return work_add_event(&roofline->work, event, error);
}

static bool end_source(struct filter *filter, struct source *source, struct error *error)
{
    struct roofline *roofline = filter->state;

    return work_end_source(&roofline->work, source, error);
}

static bool finish(struct filter *filter, struct error *error)
{
    struct roofline *roofline = filter->state;

    if (!work_resolve(&roofline->work, filter->profile, NULL, NULL, error))
        return false;
    roofs_see_work(&roofline->roofs, &roofline->work);
    work_note_coverage(&roofline->work, filter->writer, roofline_spec.name, false);
    return roofline_write_ops(roofline, filter->writer, error) &&
           roofline_write_roofs(roofline, filter->writer, error);
}

static void release(void *state)
{
    struct roofline *roofline = state;

    work_table_free(&roofline->work);
    roofs_free(&roofline->roofs);
}

static const struct table_spec *const tables[] = {&roofline_spec, &roofs_spec, NULL};

const struct analysis roofline_analysis = {
    .tables = tables,
    .state_size = sizeof(struct roofline),
    .start = start,
    .event = see_event,
    .source_end = end_source,
    .finish = finish,
    .release = release,
};
