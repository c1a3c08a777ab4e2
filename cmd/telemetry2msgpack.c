#include "import/telemetry/telemetry.h"

int main(int argc, char **argv)
{
    struct telemetry_settings settings = {0};
    const struct option_spec options[] = {
        {"columns", OPTION_TEXT, &settings.columns, "LIST",
         "time=NAME,used=NAME (or numbers); or the whole header"},
        {"unit", OPTION_TEXT, &settings.unit, "UNIT",
         "of memory or time that has none, as MiB or MiB,ms"},
        {"timezone", OPTION_TEXT, &settings.timezone, "ZONE",
         "of local times: Europe/Berlin, +02:00 or local (default UTC)"},
        {"interval", OPTION_POSITIVE, &settings.interval_s, "SECONDS",
         "between readings, in a log with no times"},
        {0},
    };
    const struct program program = {
        .name = "telemetry2msgpack",
        .operands = "[FILE | DIRECTORY]...",
        .purpose =
            "Turn a memory log (stormlog, nvidia-smi, amd-smi, rocm-smi, CSV) into a stream.",
        .example = "telemetry2msgpack memory.csv | leakdetect | report-csv",
        .options = options,
    };

    return importer_main(&program, &telemetry_importer, &settings, argc, argv);
}
