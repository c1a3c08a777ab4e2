/* A module is parsed, costed as a dump, and then analysed as if each instruction had run. */
#include "fuzz.h"

#include "hlo/read.h"
#include "profile.h"

static void fuzz_module(const char *format, struct span input)
{
    struct hlo_module module = {0};
    struct buffer stream = {0};
    struct error error;

    /* Directly, because ASan sees a read past the fuzzer's input, but not into a buffer's room. */
    if (hlo_read(&module, format, input, &error)) {
        profile_append(&stream, &module, format, input);
        fuzz_run(WORDS("all-analyses"), buffer_span(&stream), NULL);
        fuzz_run(WORDS("hlo-resolve"), buffer_span(&stream), NULL);
        if (fuzz_pass(WORDS("hlo2msgpack"), input, &stream))
            fuzz_run(WORDS("roofline", "--device=H100-SXM"), buffer_span(&stream), NULL);
    }
    hlo_module_free(&module);
    buffer_free(&stream);
}

void fuzz_hlo_proto(struct span input)
{
    fuzz_module(HLO_FORMAT_PROTO, input);
}

void fuzz_hlo_text(struct span input)
{
    fuzz_module(HLO_FORMAT_TEXT, input);
}
