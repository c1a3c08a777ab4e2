#include "analysis/diff/diff.h"

#include "analysis/diff/intake.h"
#include "analysis/diff/report.h"
#include "model/coverage.h"

struct diff {
    VECTOR(struct run) runs; /* the baselines, and then the new one */
    struct summary_loader loader;
};

static bool check_usage(const struct diff_settings *settings, const struct command *command,
                        struct error *error)
{
    if (settings->summarises && (command->argument_count || !isnan(settings->fail_pct)))
        return FAIL_USAGE(error, "--summary reads standard input, and takes neither a baseline "
                                 "nor --fail-on; see --help");
    if (!settings->summarises && !command->argument_count)
        return FAIL_USAGE(error, "name a stored stream to compare with, as in: %s",
                          command->program->example);
    return settings->alpha < 1 || FAIL_USAGE(error, "--alpha must be below 1; see --help");
}

static bool start(struct filter *filter, struct error *error)
{
    const struct diff_settings *settings = filter->settings;
    const struct command *command = filter->writer->command;
    struct diff *diff = filter->state;
    size_t base_count = command->argument_count;

    if (!check_usage(settings, command, error))
        return false;
    VECTOR_EXTEND(&diff->runs, base_count + 1);
    for (size_t i = 0; i < base_count; i++) {
        diff->runs.items[i] = run_named(command->arguments[i]);
        if (!intake_file(&diff->runs.items[i], command->arguments[i], error))
            return false;
    }
    diff->runs.items[base_count] = run_named(input_name("-"));
    diff->loader.run = &diff->runs.items[base_count];
    models_want_calls(filter->models, NULL);
    filter->absorbs = settings->summarises;
    if (settings->summarises)
        filter->main_table = SUMMARY_MAIN_TABLE;
    return true;
}

static bool see_record(struct filter *filter, const struct record *record, struct error *error)
{
    return summary_load(&((struct diff *)filter->state)->loader, record, error);
}

/* A gate needs work on every side; or on none, if they are all logs of memory. */
static bool check_gate(const struct diff *diff, struct error *error)
{
    const struct run *idle = NULL;
    bool are_logs = true;

    for (size_t i = diff->runs.count; i--;) {
        const struct run *side = &diff->runs.items[i];

        idle = side->ops.count ? idle : side;
        are_logs &= !side->ops.count && !isnan(side->figures[METRIC_PEAK].sketch.median);
    }
    return !idle || are_logs ||
           FAIL(error, "%s: the gate cannot be judged, as " NO_WORK "; gpu-summary says why",
                idle->name);
}

static bool run(struct filter *filter, struct error *error)
{
    const struct diff_settings *settings = filter->settings;
    struct diff *diff = filter->state;
    struct comparison comparison = {settings, diff->runs.items, diff->runs.count - 1};

    if (!intake_finish(&diff->loader, filter->models, error))
        return false;

    bool wants_kernels = rows_are_kernels(settings->rows);

    if (runs_agree_on_rows(diff->runs.items, diff->runs.count, wants_kernels) && !wants_kernels)
        stream_note(
            filter->writer, NOTE_INFO, diff_spec.name,
            "the runs are compared by kernel, as they differ in having PyTorch's ops, shapes or "
            "captures; make a summary of 0.1.0 again from its profile, and record all runs alike");
    if (settings->summarises) {
        summary_write(diff->loader.run, filter->writer);
        return true;
    }
    if (!isnan(settings->fail_pct) && !check_gate(diff, error))
        return false;
    compare_runs(&comparison);
    if (comparison.is_by_costs && isnan(comparison.totals[TOTAL_BYTES].base))
        return FAIL(error,
                    "--by flops cannot be judged, as one side has no costs; they come from "
                    "a profile's HLO or shapes, and a summary that lacks them must be made again");
    diff_write_tables(&comparison, filter->writer);
    return true;
}

static const struct table_spec *const tables[] = {&diff_spec, &totals_spec, NULL};

const struct analysis diff_analysis = {
    .tables = tables,
    .needs = INTAKE_NEEDS,
    .state_size = sizeof(struct diff),
    .start = start,
    .record = see_record,
    .run = run,
};
