#include "model/models.h"

void models_start(struct models *models, const struct profile *profile, unsigned needs)
{
    *models =
        (struct models){.needs = needs,
                        .timeline.work = &models->instructions,
                        .instructions.totals = &models->totals,
                        .kernels.work = {&models->totals, WORK_BY_MODEL, &models->roofs.catalog},
                        .calls = {&models->timeline, &models->short_names},
                        .short_names.profile = profile,
                        .modules.profile = profile};
}

static inline bool has_calls(const struct models *models)
{
    return models->attribute && !models->keeps_kernel_rows;
}

static inline bool add_event(struct models *models, const struct event *event, struct error *error)
{
    const struct op *op = event->op;
    bool is_for_calls =
        op->framework == FRAMEWORK_TORCH && has_calls(models) && event_is_slice(event);

    if (op->kind & OP_COUNTERS) {
        if (models_need(models, NEEDS_KERNELS))
            counters_add(&models->kernels.counters, event);
    } else if (models_need(models, NEEDS_WORK) || models_need(models, NEEDS_KERNELS)) {
        if (event->has_correlation_id)
            ledger_add(&models->totals.ledger, event);
        if (!is_for_calls || !op_awaits_call(op))
            totals_add(&models->totals, event);
    }
    if (models_need(models, NEEDS_MEMORY))
        memory_add(&models->memory, event);
    if (is_for_calls)
        return timeline_add(&models->timeline, event, error);
    return !models_need(models, op_is_device_work(op) ? NEEDS_TIMELINE : NEEDS_HOST_SLICES) ||
           !event_is_slice(event) || timeline_add(&models->timeline, event, error);
}

static void fold_totals(struct models *models, const struct source *source)
{
    totals_end_source(&models->totals, source);
    if (models_need(models, NEEDS_KERNELS))
        kernels_end_source(&models->kernels);
    else if (models_need(models, NEEDS_WORK))
        work_add_totals(&models->instructions);
    totals_forget_source(&models->totals);
}

/* Whether the current source's slices are being stored. */
static bool is_storing(const struct models *models, enum need need)
{
    return models_need(models, need) || models->timeline.store.current.tracks.count;
}

RARE static bool end_source(struct models *models, const struct source *source, struct error *error)
{
    ledger_end_source(&models->totals.ledger, source);
    fold_totals(models, source);
    if (is_storing(models, NEEDS_HOST_SLICES))
        store_end_source(&models->timeline.store, source, &models->totals.ledger);
    return memory_end_source(&models->memory, source, error);
}

HOT bool models_add(struct models *models, const struct record *record, struct error *error)
{
    struct flow_point point;

    if (record->type == RECORD_EVENT)
        return add_event(models, &record->event, error);
    if (is_storing(models, NEEDS_TIMELINE) && flow_read(record, &point))
        store_add_flow_point(&models->timeline.store, point);
    return record->type != RECORD_END || end_source(models, record->source, error);
}

/* PyTorch's kernels are added up once they have their sites. */
static void add_up_calls(struct models *models, const struct recording *recording)
{
    for (size_t i = 0; i < recording->tracks.count; i++) {
        const struct slices *slices = &recording->tracks.items[i];

        for (size_t j = 0; recording_has_torch_work(recording, i) && j < slices->list.count; j++) {
            const struct slice *slice = &slices->list.items[j];
            struct event event = {recording->source->tracks.items[i],
                                  timeline_op(&models->timeline, slice),
                                  .start = slice->start,
                                  .duration = slice->duration,
                                  .correlation_id = slice->link,
                                  .has_correlation_id = true};

            if (event.op->site)
                totals_add(&models->totals, &event);
        }
    }
    if (models->totals.ops.values.count)
        fold_totals(models, recording->source);
}

static void attribute(struct models *models)
{
    const struct store *store = &models->timeline.store;

    calls_attribute(&models->calls, models->modules.profile->ops.values.count);
    for (size_t i = 0; i < store->recordings.count; i++)
        add_up_calls(models, &store->recordings.items[i]);
}

void models_want_calls(struct models *models, const char *rows)
{
    models->attribute = attribute;
    models->keeps_kernel_rows |= rows_are_kernels(rows);
}

/* Puts the recordings in their places, and gives PyTorch's kernels to their ops. */
static void resolve_store(struct models *models)
{
    struct store *store = &models->timeline.store;

    if (!models_need(models, NEEDS_TIMELINE) && !has_calls(models))
        return;
    if (!models->keeps_kernel_rows)
        captures_find(&models->calls.captures, store);
    if (!models->keeps_cycles_apart)
        store_join_cycles(store);
    if (has_calls(models))
        models->attribute(models);
}

static bool resolve_work(struct models *models, struct error *error)
{
    struct kernel_table *kernels = &models->kernels;

    if (models_need(models, NEEDS_KERNELS)) {
        if (!kernels->counters.counted.values.count && !work_is_split(&kernels->work))
            models->timeline.work = &kernels->work;
        else if (models_need(models, NEEDS_WORK))
            work_fold(&models->instructions, &kernels->work);
        if (!kernels_resolve(kernels, &models->modules, error))
            return false;
        roofs_see_work(&models->roofs, &kernels->work);
    }
    return !models_need(models, NEEDS_WORK) || models->timeline.work == &kernels->work ||
           work_resolve(&models->instructions, &models->modules, error);
}

bool models_resolve(struct models *models, struct error *error)
{
    struct timeline *timeline = &models->timeline;

    store_order(&timeline->store);
    if (!memory_resolve(&models->memory, timeline, models->modules.profile, error))
        return false;
    resolve_store(models);
    if (!resolve_work(models, error))
        return false;
    if (models_need(models, NEEDS_TIMELINE))
        timeline_find_devices(timeline);
    return true;
}

static void forget_extras(const struct work_table *table)
{
    for (size_t i = 0; i < table->by_key.values.count; i++)
        ((struct work *)table->by_key.values.items[i])->extra = NULL;
}

void models_forget_extras(struct models *models)
{
    forget_extras(&models->instructions);
    forget_extras(&models->kernels.work);
    for (size_t i = 0; i < models->memory.series.count; i++)
        models->memory.series.items[i]->extra = NULL;
}

void models_clear(struct models *models)
{
    timeline_free(&models->timeline);
    work_table_free(&models->instructions);
    calls_free(&models->calls);
    short_names_free(&models->short_names);
    memory_free(&models->memory);
    module_cache_clear(&models->modules);
    totals_free(&models->totals);
    models_start(models, models->modules.profile, models->needs);
}
