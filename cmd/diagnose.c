#include "analysis/diagnosis/diagnosis.h"

int main(int argc, char **argv)
{
    struct diagnosis_settings settings = {.roofs = ROOF_DEFAULTS};
    const struct option_spec options[] = {
        PEAK_OPTIONS(settings.roofs), COSTS_OPTION(settings.costs), {0}};
    const struct program program = {
        .name = "diagnose",
        .purpose = "Say what holds a step up, where in the code, and what a cure would win.",
        .example = "any2msgpack logdir/ | diagnose | report-text",
        .options = options,
    };

    return filter_main(&program, &diagnosis_analysis, &settings, argc, argv);
}
