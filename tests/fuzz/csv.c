/* All that reads delimited text, and with it the logs of memory that are JSON. */
#include "fuzz.h"

#include "profile.h"

void fuzz_csv(struct span input)
{
    fuzz_analyse(WORDS("telemetry2msgpack"), input);
    fuzz_analyse(WORDS("counters2msgpack"), input);
    fuzz_run(WORDS("telemetry2msgpack", "--columns=time=1,used=2", "--unit=MiB,ms"), input, NULL);

    struct buffer stream = {0};

    profile_append_sample(&stream);
    fuzz_set_file(input);
    fuzz_run(WORDS("roofline", "--devices", FUZZ_FILE), buffer_span(&stream), NULL);
    fuzz_run(WORDS("roofline", "--costs", FUZZ_FILE), buffer_span(&stream), NULL);
    buffer_free(&stream);
}
