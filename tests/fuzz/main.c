/*
 * One binary for all the targets, since each link is slow.
 *
 *     fuzzer --TARGET [LIBFUZZER'S ARGUMENT]...
 *     fuzzer PROGRAM [ARGUMENT]...                 is that program, to make or examine an input
 */
#include "fuzz.h"

#include <sanitizer/asan_interface.h>

static const struct {
    const char *option; /* libFuzzer ignores what starts with two hyphens */
    fuzz_target *run;
} targets[] = {
    {"--buffers", fuzz_buffers},     {"--condition", fuzz_condition}, {"--csv", fuzz_csv},
    {"--hlo-proto", fuzz_hlo_proto}, {"--hlo-text", fuzz_hlo_text},   {"--stream", fuzz_stream},
    {"--trace", fuzz_trace},         {"--xplane", fuzz_xplane},       {"--record", fuzz_record},
    {"--snapshot", fuzz_snapshot},   {"--job-log", fuzz_job_log},     {"--vendor", fuzz_vendor},
};

static fuzz_target *chosen;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): ASan's name */
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = *argc > 1 ? (*argv)[1] : "";
    program_main *program = fuzz_find_program(name);

    if (program)
        exit(program(*argc - 1, *argv + 1));
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (strcmp(targets[i].option, name) == 0)
            chosen = targets[i].run;
    }
    if (chosen)
        return 0;
    message_print("fuzzer", "name a target first, as in --xplane");
    exit(STATUS_USAGE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen((struct span){(const char *)data, size});
    return 0;
}
