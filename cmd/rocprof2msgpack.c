#include "import/formats.h"

int main(int argc, char **argv)
{
    const struct program program = {
        .name = "rocprof2msgpack",
        .operands = "[FILE | DIRECTORY]...",
        .purpose = "Turn rocprofv3's database, JSON or CSV traces into a stream.",
        .example = "rocprof2msgpack rocprof/ | gpu-summary | report-text",
    };

    return importer_main(&program, &rocprof_importer, &(struct import_settings){0}, argc, argv);
}
