#include "analysis/resolution.h"

int main(int argc, char **argv)
{
    const struct program program = {
        .name = "hlo-resolve",
        .operands = "[STREAM]...",
        .purpose = "Join kernels to their HLO instructions, with shapes and source lines.",
        .example = "xplane2msgpack p.xplane.pb | hlo-resolve | report-csv",
    };

    return filter_main(&program, &resolution_analysis, NULL, argc, argv);
}
