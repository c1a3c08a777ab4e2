#include "analysis/diff/intake.h"

#include "stream/reader.h"

bool intake_finish(const struct summary_loader *loader, struct models *models, struct error *error)
{
    struct run *run = loader->run;

    if (!memchr(loader->has_table, true, sizeof loader->has_table)) {
        run_measure(run, models);
        return true;
    }
    if (models->totals.has_events)
        return FAIL(error,
                    "%s: it holds both a summary and events, which cannot be joined; summarise "
                    "their streams together",
                    run->name);
    return summary_finish(loader, error) || FAIL_WITHIN(error, "%s", run->name);
}

static bool take_all(struct summary_loader *loader, struct models *models,
                     struct stream_reader *reader, struct error *error)
{
    struct record record;
    enum next next;

    while ((next = stream_reader_next(reader, &record, error)) == NEXT_ITEM) {
        if (!models_add(models, &record, error) || !summary_load(loader, &record, error))
            return false;
    }
    return next == NEXT_END && models_resolve(models, error) &&
           intake_finish(loader, models, error);
}

bool intake_file(struct run *run, const char *path, struct error *error)
{
    struct stream_reader reader = {0};
    struct summary_loader loader = {run};
    struct models models;

    models_start(&models, &reader.profile, INTAKE_NEEDS);
    models_want_calls(&models, NULL);

    bool ok = stream_reader_open(&reader, &path, 1, error);

    command_buffers_resolve(&reader, &models.modules);
    ok = ok && take_all(&loader, &models, &reader, error);

    /* Whatever failed did so long ago, and has said nothing in this pipe. */
    if (!ok && error->kind == ERROR_UPSTREAM) {
        error->kind = ERROR_FAILED;
        error_prefix(error, "%s: it is no baseline", path);
    }
    models_clear(&models);
    stream_reader_close(&reader);
    return ok;
}
