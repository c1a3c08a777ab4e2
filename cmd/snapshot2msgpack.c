#include "import/formats.h"

int main(int argc, char **argv)
{
    const struct program program = {
        .name = "snapshot2msgpack",
        .operands = "[FILE | DIRECTORY]...",
        .purpose =
            "Turn PyTorch's memory snapshots and JAX's device memory profiles into a stream.",
        .example = "snapshot2msgpack snapshot.pickle | alloc-stats | report-text",
    };

    return importer_main(&program, &snapshot_importer, &(struct import_settings){0}, argc, argv);
}
