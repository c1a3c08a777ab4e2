#include "import/formats.h"

int main(int argc, char **argv)
{
    const struct program program = {
        .name = "nsys2msgpack",
        .operands = "[FILE | DIRECTORY]...",
        .purpose = "Turn Nsight Systems' SQLite exports into a stream.",
        .example = "nsys2msgpack report.sqlite | diagnose | report-text",
    };

    return importer_main(&program, &nsys_importer, &(struct import_settings){0}, argc, argv);
}
