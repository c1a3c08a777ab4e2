#include "profile.h"

#include "fuzz.h"
#include "hlo/read.h"
#include "stream/pack.h"
#include "stream/record.h"

enum {
    DEVICE_COUNT = 2,
    DURATION_PS = 10 * PS_PER_US,
};

static void pack_device(struct buffer *stream, uint64_t id)
{
    static const struct {
        const char *name;
        uint64_t value;
    } h100[] = {{"compute_cap_major", 9},
                {"compute_cap_minor", 0},
                {"core_count", 132},
                {"memory_size", 85018279936}};
    struct draft process = draft_open(stream, "process");

    pack_unsigned(draft_field(&process, "id"), id);
    draft_string(&process, "name", id ? "/device:GPU:1" : "/device:GPU:0");
    pack_map(draft_field(&process, "attributes"), COUNT_OF(h100));
    for (size_t i = 0; i < COUNT_OF(h100); i++) {
        pack_string(stream, h100[i].name);
        pack_unsigned(stream, h100[i].value);
    }

    struct draft track = draft_open(stream, "track");

    pack_unsigned(draft_field(&track, "id"), id);
    pack_unsigned(draft_field(&track, "process"), id);
    draft_string(&track, "name", "Stream #7(Compute)");
}

static void pack_runs(struct buffer *stream, const struct hlo_instruction *instruction, uint64_t id)
{
    struct draft op = draft_open(stream, "op");

    pack_unsigned(draft_field(&op, "id"), id);
    draft_string(&op, "name", instruction->name);
    pack_map(draft_field(&op, "attributes"), 2);
    pack_string(stream, "hlo_op");
    pack_string(stream, instruction->name);
    pack_string(stream, "hlo_module");
    pack_string(stream, "jit_f");
    for (uint64_t track = 0; track < DEVICE_COUNT; track++) {
        const uint64_t event[] = {track, id, 2 * id * DURATION_PS, DURATION_PS};

        pack_array(stream, COUNT_OF(event));
        for (size_t i = 0; i < COUNT_OF(event); i++)
            pack_unsigned(stream, event[i]);
    }
}

void profile_append(struct buffer *stream, const struct hlo_module *module, const char *format,
                    struct span bytes)
{
    struct draft record = draft_open(stream, "header");
    uint64_t op_count = 0;

    draft_string(&record, "format", STREAM_FORMAT);
    pack_unsigned(draft_field(&record, "version"), STREAM_VERSION);
    record = draft_open(stream, "module");
    draft_string(&record, "name", "jit_f");
    draft_string(&record, "format", format);
    pack_bytes(draft_field(&record, "data"), bytes);
    for (uint64_t id = 0; id < DEVICE_COUNT; id++)
        pack_device(stream, id);
    for (size_t i = 0; i < module->computations.count; i++) {
        const struct hlo_computation *computation = module->computations.items[i];

        for (size_t j = 0; !computation->fusion && j < computation->instruction_count; j++)
            pack_runs(stream, &computation->instructions[j], op_count++);
    }
    draft_open(stream, "end");
}

void profile_append_sample(struct buffer *stream)
{
    struct span text = span_from("HloModule jit_f\n"
                                 "ENTRY main {\n"
                                 "  x = f32[64,64] parameter(0)\n"
                                 "  kernel = f32[64,64] custom-call(x), custom_call_target=\"k\"\n"
                                 "  ROOT dot.1 = f32[64,64] dot(x, kernel), "
                                 "lhs_contracting_dims={1}, rhs_contracting_dims={0}\n"
                                 "}\n");
    struct hlo_module module = {0};
    struct error error;

    fuzz_require(hlo_read(&module, HLO_FORMAT_TEXT, text, &error), "the sample module is sound");
    profile_append(stream, &module, HLO_FORMAT_TEXT, text);
    hlo_module_free(&module);
}
