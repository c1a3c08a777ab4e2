#include "analysis/diagnosis/diagnosis.h"

int main(int argc, char **argv)
{
    struct what_if_settings settings = {0};
    const struct option_spec options[] = {
        {"without", OPTION_LIST, &settings.causes, "CAUSE",
         "take away a cause, such as input or communication"},
        {"speed-up", OPTION_LIST, &settings.speed_ups, "COND:FACTOR",
         "run what fits a condition so many times as fast"},
        {0},
    };
    const struct program program = {
        .name = "what-if",
        .purpose = "Replay the steps with a change, and show what they would take.",
        .example =
            "any2msgpack logdir/ | what-if --without input --speed-up 'name~gemm:2' | report-text",
        .options = options,
    };

    return filter_main(&program, &what_if_analysis, &settings, argc, argv);
}
