#include "analysis/roofline/roofline.h"
#include "import/formats.h"

int main(int argc, char **argv)
{
    struct roofline_settings settings = {
        .roofs = ROOF_DEFAULTS, .by = "model", .capture = {&capture_importer}};
    const struct option_spec options[] = {
        {"by", OPTION_CHOICE, &settings.by, "model|device",
         "total over each model's devices (default), or split them"},
        ROWS_OPTION(settings.rows),
        {"capture", OPTION_TEXT, &settings.capture.path, "FILE",
         "give graphs the ops and shapes of this trace of their capture"},
        ROOF_OPTIONS(settings.roofs),
        COSTS_OPTION(settings.costs),
        {"units", OPTION_COUNT, &settings.units, "N",
         "the device's SMs or CUs, for the waves of a GEMM"},
        {0},
    };
    const struct program program = {
        .name = "roofline",
        .purpose =
            "Show each op's time, FLOPs and bytes, and how far it is from the device's limit.",
        .example = "xplane2msgpack p.xplane.pb | roofline | report-csv --top 10",
        .options = options,
    };

    return filter_main(&program, &roofline_analysis, &settings, argc, argv);
}
