#include "analysis/select/select.h"
#include "device/condition.h"

int main(int argc, char **argv)
{
    struct select_settings settings = {0};
    const struct option_spec options[] = {
        {"from", OPTION_TEXT, &settings.from_us, "US", "keep events that last past this time"},
        {"to", OPTION_TEXT, &settings.to_us, "US", "keep events that start before this time"},
        {"steps", OPTION_TEXT, &settings.steps, "RANGE", "keep these steps: 3, 3-, -5 or 3-5"},
        {"table", OPTION_TEXT, &settings.table, "NAME", "choose among this table's rows instead"},
        {0},
    };
    const struct program program = {
        .name = "event-filter",
        .operands = "[CONDITION]... [STREAM]...",
        .purpose = "Keep the events, or a table's rows, that meet all the conditions.",
        .example =
            "xplane2msgpack p.xplane.pb | event-filter 'dur_us>100' device=GPU:0 | report-csv",
        .options = options,
        .is_argument = condition_is_meant,
    };

    return filter_main(&program, &select_analysis, &settings, argc, argv);
}
