#include "analysis/allocs/report.h"

#define NO_EVENTS_REMARK                                                                           \
    "the input has no allocation events; profile on a GPU or a TPU (in PyTorch, with "             \
    "profile_memory=True)" SEE_RECORDING

static const struct table_spec *const tables[] = {
    &allocators_spec,      &sizes_spec,    &hotspots_spec, &unfreed_spec,
    &at_peak_spec,         &pressure_spec, &usage_spec,    &peak_tree_spec,
    &usage_by_site_spec,   &oom_spec,      &buffers_spec,  &program_memory_spec,
    &program_buffers_spec, NULL,
};

/* For the first of those. */
static series_rows *const writers[] = {allocators_rows, sizes_rows,    hotspots_rows, live_rows,
                                       live_rows,       pressure_rows, usage_rows};

static bool start(struct filter *filter, struct error *error)
{
    struct allocs *allocs = filter->state;
    const struct alloc_settings *settings = filter->settings;

    allocs->settings = settings;
    allocs->profile = filter->profile;
    allocs->writer = filter->writer;
    allocs->memory = &filter->models->memory;
    if (settings->above_pct[PRESSURE_MEDIUM] > settings->above_pct[PRESSURE_HIGH] ||
        settings->above_pct[PRESSURE_HIGH] > settings->above_pct[PRESSURE_CRITICAL])
        return FAIL_USAGE(error,
                          "--medium-pct, --high-pct and --critical-pct must rise; see --help");
    return settings->point_count >= 4 || FAIL_USAGE(error, "--points is 4 or more; see --help");
}

static void note_emptiness(const struct allocs *allocs, const struct table *table)
{
    const struct table_spec *spec = table->spec;
    bool has_series = allocs->memory->series.count > 0;
    bool has_events = false;
    bool has_failures = false;

    for (size_t i = 0; i < allocs->memory->series.count; i++) {
        has_events |= allocs->memory->series.items[i]->allocations.count > 0;
        has_failures |= allocs->memory->series.items[i]->refusals.count > 0;
    }
    if (spec == &pressure_spec || spec == &usage_spec)
        stream_note(allocs->writer, NOTE_DETAIL, spec->name, "%s",
                    has_series ? "the input does not give the device's total; log total_bytes too"
                               : "the input has no readings of memory; " HOW_TO_RECORD_READINGS);
    else if (!has_events && !has_failures)
        stream_note(allocs->writer, spec == &allocators_spec ? NOTE_INFO : NOTE_DETAIL, spec->name,
                    NO_EVENTS_REMARK "; meanwhile see table %s",
                    has_series ? "pressure or usage" : "program_memory or buffers");
}

static bool run(struct filter *filter, struct error *error)
{
    struct allocs *allocs = filter->state;
    struct memory *memory = allocs->memory;

    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        struct table table = table_open(filter->writer, tables[i]);

        for (size_t j = 0; j < memory->series.count; j++)
            writers[i](allocs, &table, memory->series.items[j]);
        if (!table.row_count)
            note_emptiness(allocs, &table);
        table_close(&table);
    }
    stacks_write(allocs);
    oom_write(allocs);
    if (!buffers_write(allocs, error))
        return false;
    programs_write(allocs);
    return true;
}

const struct analysis alloc_analysis = {
    .tables = tables,
    .needs = NEEDS_MEMORY,
    .state_size = sizeof(struct allocs),
    .start = start,
    .record = buffers_see_record,
    .run = run,
};
