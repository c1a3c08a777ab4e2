#include "dialect/host.h"

#include "base/text.h"
#include "dialect/memory.h"
#include "dialect/names.h"
#include "dialect/ops.h"
#include "dialect/serving.h"

#include <ctype.h>

#define STEP_ATTRIBUTE "step_num"

/* XLA records its own spans just as it records the user's. These are the ones that Python calls. */
static const char *const runtime_names[] = {
    "*::*",
    "Pjit*",
    "Pmap*",
    "PJRT_*",
    "*DevicePut*",
    "*device_put*",
    "*shard_arg*",
    "ParseArguments",
    "*(jax.Array)",
    "*block_until_ready*",
    "backend_compile*",
    "lower_*",
    "trace_to_jaxpr*",
    "compile_*",
    "Wait for *",
    "Memcpy*",
    "Executor*",
    "Eager*",
    "TFE_*",
    "*[a-z0-9]:[A-Z_]*",
    "*Backward[0-9]",
    "*Backward",
    "PythonRefManager*",
    "ArrayImpl.*",
    "*ReleaseBuffer*",
    "Allocate*Buffer*",
    "FunctionRun",
    "SessionRun",
    NULL,
};

enum host_role op_host_role(const struct op *op)
{
    struct span category = op_text(op, "cat");

    if (span_is(category, "user_annotation"))
        return HOST_ANNOTATION;
    if (memory_event_of(op, span_from(op->name)) != EVENT_OF_NO_MEMORY)
        return HOST_OTHER;
    if (span_is(category, "python_function") || op->name[0] == '$')
        return HOST_FRAME;
    if (fnmatch("*:XLA * module", op->name, 0) == 0)
        return HOST_MODULE;
    if (string_starts_with(op->name, DISPATCH_PREFIX))
        return HOST_DISPATCH;
    /* In 2021 PyTorch called everything an operator. */
    if ((category.size && !span_is(category, "Operator")) || op->hlo_op || !op->name[0] ||
        name_fits_any(op->name, runtime_names, 0))
        return HOST_RUNTIME;
    return HOST_CANDIDATE;
}

bool track_is_named_for_python(const struct track *thread)
{
    static const char *const names[] = {"*python*", "main", "main/*", "*pt_main*", NULL};

    return name_fits_any(thread->name, names, 0);
}

bool track_has_name_scopes(const struct track *track)
{
    return span_ends_with(span_from(track->name), " Name Scope");
}

static bool name_is_of_batch(struct span name)
{
    struct buffer text SCOPED(buffer_free) = {0};
    struct batch batch;

    buffer_append(&text, name.data, MIN(name.size, KIB));
    return batch_read(&batch, buffer_string(&text));
}

bool name_marks_step(const char *name)
{
    struct batch batch;

    return string_starts_with(name, STEP_PREFIX) || batch_read(&batch, name);
}

bool op_may_mark_step(const struct op *op)
{
    if (span_is(op_text(op, "cat"), "gpu_user_annotation"))
        return false;
    return name_marks_step(op->name) || op_field(op, span_from(STEP_ATTRIBUTE)) >= 0;
}

bool event_step_number(const struct event *event, uint64_t *number)
{
    struct span name = event_name(event);
    msgpack_object value = event_scalar(event, op_field(event->op, span_from(STEP_ATTRIBUTE)));

    if (span_starts_with(name, STEP_PREFIX))
        return text_to_unsigned(span_after(name, strlen(STEP_PREFIX)), number);
    *number = COUNT_UNKNOWN;
    return name_is_of_batch(name) || value_to_id(&value, number);
}

const char *step_name_without_number(const char *name)
{
    static const char *const of_phases[PHASE_COUNT] = {[PHASE_PREFILL] = "step[prefill]",
                                                       [PHASE_DECODE] = "step[decode]",
                                                       [PHASE_MIXED] = "step[mixed]"};
    struct batch batch;

    if (string_starts_with(name, STEP_PREFIX))
        return "ProfilerStep";
    return batch_read(&batch, name) ? of_phases[batch.phase] : name;
}

bool op_step_number(const struct op *op, uint64_t *number)
{
    const char *space = strrchr(op->name, ' ');

    return text_to_unsigned(span_from(space ? space + 1 : op->name), number);
}

/* Patterns for the names of host events, in any letter case. */
static const struct name_rule chores[] = {
    {"*backend_compile*", CHORE_COMPILE},
    {"*Client*Compile*", CHORE_COMPILE},
    {"*RunHloPasses*", CHORE_COMPILE},
    {"lower_sharding_computation", CHORE_COMPILE},
    {"XlaCompile*", CHORE_COMPILE},
    {"*(dynamo_timed)*", CHORE_COMPILE},
    {"entire_frame_compile", CHORE_COMPILE},
    {"*convert_frame.py(*): _compile", CHORE_COMPILE},
    {"*triton/compiler/compiler.py(*): compile", CHORE_COMPILE},
    {"*benchmark_all_configs*", CHORE_COMPILE},
    {"cuModuleLoad*", CHORE_COMPILE},
    {"nvrtcCompile*", CHORE_COMPILE},
    {"compile", CHORE_COMPILE},
    {"*DataLoader*__next__*", CHORE_INPUT},
    {"*IteratorGetNext*", CHORE_INPUT},
    {"*next_batch*", CHORE_INPUT},
    {"data", CHORE_INPUT},
    {"data[-_ ]load*", CHORE_INPUT},
    {"input", CHORE_INPUT},
    {NULL, CHORE_NONE},
};

enum chore op_chore(const struct op *op)
{
    return name_look_up(op->name, chores, FNM_CASEFOLD);
}

/* The module of "<lambda>", or of "jit(<lambda>)", is "jit__lambda_(7)". */
uint64_t module_function(const char *module)
{
    struct span name = span_from(module);
    uint64_t hash = 0;
    uint64_t id;

    text_take_bracketed_id(&name, &id);
    while (span_starts_with(name, "jit_") || span_starts_with(name, "jit("))
        name = span_after(name, strlen("jit_"));
    for (size_t i = 0; i < name.size; i++)
        hash =
            isalnum((unsigned char)name.data[i]) ? hash * 131 + (unsigned char)name.data[i] : hash;
    return hash;
}

bool op_dispatches(const struct op *op, uint64_t *function)
{
    if (!string_starts_with(op->name, DISPATCH_PREFIX))
        return false;
    *function = module_function(op->name + strlen(DISPATCH_PREFIX));
    return true;
}
