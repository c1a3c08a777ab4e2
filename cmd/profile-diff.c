#include "analysis/diff/diff.h"

static bool is_baseline(const char *word)
{
    return strcmp(word, "-") != 0;
}

int main(int argc, char **argv)
{
    struct diff_settings settings = DIFF_DEFAULTS;
    const struct option_spec options[] = {
        {"fail-on", OPTION_PERCENT, &settings.fail_pct, "P%",
         "make the writer exit 3 if the run is worse by more"},
        {"by", OPTION_CHOICE, &settings.by, "time|flops",
         "judge time and memory (the default), or FLOPs and bytes alone"},
        ROWS_OPTION(settings.rows),
        {"summary", OPTION_FLAG, &settings.summarises, NULL,
         "take no BASE, and write a small stream that can serve as one"},
        {"min-change", OPTION_PERCENT, &settings.least_pct, "P%",
         "a change must be larger (default 3%, or --fail-on if less)"},
        {"alpha", OPTION_POSITIVE, &settings.alpha, "N",
         "the level of the rank tests (default 0.05)"},
        {"sigmas", OPTION_NUMBER, &settings.sigmas, "N",
         "deviations of the baselines that are noise (default 3)"},
        {"calls-change", OPTION_PERCENT, &settings.calls_pct, "P%",
         "with no steps, calls must change by more (default 25%)"},
        {"findings", OPTION_COUNT, &settings.finding_count, "N",
         "name so many ops that cost more (default 5)"},
        {0},
    };
    const struct program program = {
        .name = "profile-diff",
        .operands = "BASE...",
        .purpose = "Compare the run on standard input with stored ones, and say what regressed.",
        .example = "xplane2msgpack new.pb | profile-diff --fail-on 5% base.mp | report-csv",
        .options = options,
        .is_argument = is_baseline,
    };

    return filter_main(&program, &diff_analysis, &settings, argc, argv);
}
