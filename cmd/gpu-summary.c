#include "analysis/summary/summary.h"

int main(int argc, char **argv)
{
    struct summary_settings settings = SUMMARY_DEFAULTS;
    const struct option_spec options[] = {
        {"categories", OPTION_TEXT, &settings.categories, "FILE",
         "read more rules for categories from a table"},
        {"short-us", OPTION_NUMBER, &settings.short_us, "N",
         "a kernel under this is short (default 10)"},
        {"queued-us", OPTION_NUMBER, &settings.queued_us, "N",
         "a gap under this before a queued kernel is its own (default 30)"},
        {"gaps", OPTION_COUNT, &settings.gap_count, "N",
         "list so many of the longest gaps (default 20)"},
        {"idle-pct", OPTION_NUMBER, &settings.idle_pct, "N",
         "a device idle for more is a finding (default 50)"},
        {"lag-pct", OPTION_NUMBER, &settings.lag_pct, "N",
         "so is one that lags by so much (default 10)"},
        {"warm-up-ratio", OPTION_POSITIVE, &settings.warm_up_ratio, "N",
         "first steps over N times the median warm up (default 1.5)"},
        {"input-pct", OPTION_NUMBER, &settings.input_pct, "N",
         "mark a step that waits so long for input (default 10)"},
        ROWS_OPTION(settings.rows),
        PEAK_OPTIONS(settings.roofs),
        {0},
    };
    const struct program program = {
        .name = "gpu-summary",
        .purpose =
            "Show where each device's time went: kernels, communication, copies and idle gaps.",
        .example = "trace2msgpack rank*.json.gz | gpu-summary | report-csv",
        .options = options,
    };

    return filter_main(&program, &summary_analysis, &settings, argc, argv);
}
