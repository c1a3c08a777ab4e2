#include "analysis/diagnosis/diagnosis.h"

int main(int argc, char **argv)
{
    const struct program program = {
        .name = "critical-path",
        .purpose = "Show what a step waits for, from its start to its end, and why.",
        .example = "any2msgpack logdir/ | critical-path | report-text",
    };

    return filter_main(&program, &path_analysis, &(struct path_settings){0}, argc, argv);
}
