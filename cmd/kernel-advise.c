#include "analysis/advise/advise.h"

int main(int argc, char **argv)
{
    struct advise_settings settings = ADVISE_DEFAULTS;
    const struct option_spec options[] = {
        ROWS_OPTION(settings.rows),
        ROOF_OPTIONS(settings.roofs),
        ADVISE_INPUT_OPTIONS(settings),
        {"least-pct", OPTION_NUMBER, &settings.least_pct, "N",
         "leave out advice worth less of device time (default 1)"},
        {"near-pct", OPTION_NUMBER, &settings.near_pct, "N",
         "from this share of a roof, an op is near it (default 60)"},
        {"far-pct", OPTION_NUMBER, &settings.far_pct, "N",
         "under this share, it is far from it (default 15)"},
        {"occupancy-pct", OPTION_POSITIVE, &settings.occupancy_pct, "N",
         "an occupancy that is enough (default 50)"},
        {"waste-pct", OPTION_NUMBER, &settings.waste_pct, "N",
         "what tiles, waves and grids may waste (default 10)"},
        {"efficiency-pct", OPTION_NUMBER, &settings.efficiency_pct, "N",
         "coalescing and warp efficiency that will do (default 75)"},
        {"conflict-pct", OPTION_POSITIVE, &settings.conflict_pct, "N",
         "a rate of bank conflicts that matters (default 10)"},
        {"stall-pct", OPTION_POSITIVE, &settings.stall_pct, "N",
         "a share of stalled cycles that matters (default 30)"},
        {"short-us", OPTION_NUMBER, &settings.short_us, "N",
         "a shorter kernel is mostly overhead (default 10)"},
        {"tiny-us", OPTION_NUMBER, &settings.tiny_us, "N",
         "a shorter one-op program is tiny (default 50)"},
        {0},
    };
    const struct program program = {
        .name = "kernel-advise",
        .purpose = "List what to fix first, by the time that it might save, with the evidence.",
        .example = "xplane2msgpack p.xplane.pb | kernel-advise | report-csv",
        .options = options,
    };

    return filter_main(&program, &advise_analysis, &settings, argc, argv);
}
