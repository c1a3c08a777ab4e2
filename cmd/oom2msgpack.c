#include "import/formats.h"

int main(int argc, char **argv)
{
    const struct program program = {
        .name = "oom2msgpack",
        .operands = "[FILE | DIRECTORY]...",
        .purpose = "Turn the out-of-memory messages in a job's log into a stream.",
        .example = "oom2msgpack job.log | alloc-stats | report-text",
    };

    return importer_main(&program, &oom_importer, &(struct import_settings){0}, argc, argv);
}
