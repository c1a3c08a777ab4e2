#include "dialect/memory.h"

#include "base/text.h"
#include "stream/log.h"

#include <fnmatch.h>
#include <math.h>

/* c10::DeviceType */
enum {
    TORCH_CPU = 0,
    TORCH_CUDA = 1,
    TORCH_HIP = 6,
};

#define KIND_DEVICE "device"

const char *const pool_fields[] = {"Segments", "Total Reserved", "Total Allocated",
                                   "Free",     "Largest Free",   NULL};
const char *const refusal_fields[] = {
    "Bytes",   "Total Allocated", "Total Reserved", "Device Free", "Capacity", "Allowed",
    "Process", "Private Pools",   "Free Percent",   "Parameters",  "Outputs",  "Temporaries",
    "Largest", "Unpadded",        "Messages",       NULL};

/* By the name of one of XLA's allocators, in any letter case. The first that matches counts. */
static const struct {
    const char *pattern;
    const char *kind;
} allocator_kinds[] = {
    {"*host*", "pinned_host"}, {"*cpu*", "host"},      {"*collective*", "collective"},
    {"*unified*", "unified"},  {"*gpu*", KIND_DEVICE},
};

enum memory_event memory_event_of(const struct op *op, struct span name)
{
    static const char *const names[] = {
        [EVENT_XLA_ALLOCATION] = "MemoryAllocation",
        [EVENT_XLA_FREE] = "MemoryDeallocation",
        [EVENT_KINETO_CHANGE] = MEMORY_CHANGE,
        [EVENT_KINETO_REFUSAL] = MEMORY_REFUSAL,
        [EVENT_SNAPSHOT_HELD] = MEMORY_HELD,
        [EVENT_SNAPSHOT_POOL] = MEMORY_POOL,
        [EVENT_LOG_SAMPLE] = LOG_SAMPLE,
        [EVENT_LOG_ENTER] = LOG_PHASE_ENTER,
        [EVENT_LOG_EXIT] = LOG_PHASE_EXIT,
    };
    bool is_log = span_is(op_text(op, "cat"), LOG_CATEGORY);

    for (enum memory_event kind = EVENT_XLA_ALLOCATION; kind < COUNT_OF(names); kind++) {
        if (is_log == (kind >= EVENT_LOG_SAMPLE) && span_is(name, names[kind]))
            return kind;
    }
    return is_log ? EVENT_LOG_ASIDE : EVENT_OF_NO_MEMORY;
}

/* A trace may give a number as a string. NAN if it is absent, or is too large to be bytes. */
static double number(const struct event *event, const char *name)
{
    msgpack_object value = event_attribute(event, span_from(name));
    double real = value_as_real(&value);

    return fabs(real) <= (double)LARGEST_EXACT ? real : NAN;
}

static double amount(const struct event *event, const char *name)
{
    double bytes = number(event, name);

    return bytes >= 0 ? bytes : NAN;
}

/* Where there is no op, a GPU's runtime writes "(null)" and a TPU's "dummy". */
static const char *take_text(const struct event *event, const char *name, struct map *strings)
{
    msgpack_object value = event_attribute(event, span_from(name));
    struct span text = value_text(&value);

    if (!text.size || span_is(text, "(null)") || span_is(text, "dummy"))
        return NULL;
    return map_intern(strings, text);
}

static void take_address(struct allocation *allocation, const struct event *event, const char *name)
{
    msgpack_object value = event_attribute(event, span_from(name));

    allocation->has_address = value_to_id(&value, &allocation->address);
}

static void name_xla_allocator(struct allocator *allocator, const struct event *event)
{
    msgpack_object given = event_attribute(event, span_from("allocator_name"));
    double index = amount(event, "index_on_host");

    buffer_append_span(&allocator->name, value_text(&given));
    if (!allocator->name.size && !isnan(index)) {
        allocator->kind = KIND_DEVICE;
        allocator->device_kind = KIND_TPU;
        allocator->ordinal = (uint64_t)index;
        buffer_printf(&allocator->name, "TPU:%.0f", index);
        return;
    }

    const char *name = buffer_string(&allocator->name);
    const char *digits = strpbrk(name, "0123456789");

    for (size_t i = 0; !allocator->kind && i < COUNT_OF(allocator_kinds); i++) {
        if (fnmatch(allocator_kinds[i].pattern, name, FNM_CASEFOLD) == 0)
            allocator->kind = allocator_kinds[i].kind;
    }
    if (digits && strcasestr(name, "gpu") && !strcasestr(name, "host")) {
        allocator->device_kind = KIND_GPU;
        allocator->ordinal = strtoull(digits, NULL, 10);
    }
}

/* A TPU reserves memory for its programs, beside the blocks. On a GPU that figure is 0. */
static void read_xla(struct allocation *allocation, const struct event *event)
{
    struct reading *after = &allocation->after;

    after->allocated = amount(event, "bytes_allocated");
    after->used = after->allocated + fmax(amount(event, "bytes_reserved"), 0);
    after->total = after->used + amount(event, "bytes_available");
    allocation->requested_bytes = amount(event, "requested_bytes");
    allocation->bytes = amount(event, "allocation_bytes");
    allocation->fragmentation = amount(event, "fragmentation");
    if (allocation->fragmentation > 1)
        allocation->fragmentation = NAN;
    take_address(allocation, event, "addr");
}

static void read_kineto(struct allocation *allocation, const struct event *event)
{
    double reserved = amount(event, "Total Reserved");
    double bytes = number(event, "Bytes");

    allocation->is_free = bytes < 0;
    allocation->bytes = fabs(bytes);
    allocation->after.allocated = amount(event, "Total Allocated");
    allocation->after.reserved = reserved > 0 ? reserved : NAN;
    take_address(allocation, event, "Addr");
}

/* "GPU:1", or JAX's "cpu:0". A log's device has no rank but the one that the log gives. */
static void name_given_allocator(struct allocator *allocator, const struct event *event,
                                 struct span name)
{
    buffer_append_span(&allocator->name, name);

    const char *text = buffer_string(&allocator->name);
    const char *digits = strpbrk(text, "0123456789");

    allocator->kind = span_is(name, MEMORY_EXECUTABLES) ? "executable"
                      : strcasestr(text, "cpu")         ? "host"
                                                        : KIND_DEVICE;
    allocator->has_ordinal = digits;
    allocator->ordinal = digits ? strtoull(digits, NULL, 10) : 0;
    if (span_starts_with(name, "GPU:") && !span_is(op_text(event->op, "cat"), OOM_CATEGORY))
        allocator->device_kind = KIND_GPU;
}

static void name_kineto_allocator(struct allocator *allocator, const struct event *event)
{
    double type = amount(event, "Device Type");
    double id = fmax(number(event, "Device Id"), 0);

    allocator->kind = type == TORCH_CPU ? "host" : KIND_DEVICE;
    if (type == TORCH_CUDA || type == TORCH_HIP) {
        allocator->device_kind = KIND_GPU;
        allocator->ordinal = (uint64_t)id;
        allocator->has_ordinal = true;
        buffer_printf(&allocator->name, "GPU:%.0f", id);
    } else if (type == TORCH_CPU) {
        buffer_append_string(&allocator->name, "CPU:0");
    } else if (!isnan(type)) {
        buffer_printf(&allocator->name, "device %.0f of type %.0f", id, type);
    }
}

struct allocation allocation_read(struct allocator *allocator, const struct event *event,
                                  enum memory_event kind, struct map *strings)
{
    struct allocation allocation = {
        .after = {event->start, NAN, NAN, NAN, NAN},
        .is_free = kind == EVENT_XLA_FREE,
        .is_earlier = kind == EVENT_SNAPSHOT_HELD,
        .blocks = 1,
        .requested_bytes = NAN,
        .fragmentation = NAN,
        .track = event->track,
        .partner = NO_PARTNER,
    };

    *allocator = (struct allocator){allocator->name};
    allocator->name.size = 0;
    if (kind == EVENT_XLA_ALLOCATION || kind == EVENT_XLA_FREE) {
        allocation.op = take_text(event, "tf_op", strings);
        allocation.shape = take_text(event, "shape", strings);
        read_xla(&allocation, event);
        name_xla_allocator(allocator, event);
        return allocation;
    }

    struct span name = op_text(event->op, MEMORY_ALLOCATOR);

    read_kineto(&allocation, event);
    if (allocation.is_earlier)
        allocation.blocks = (uint32_t)fmin(fmax(amount(event, "Blocks"), 1), UINT32_MAX);
    if (name.size)
        name_given_allocator(allocator, event, name);
    else
        name_kineto_allocator(allocator, event);
    return allocation;
}

struct code_site site_read(const struct event *event, struct map *strings)
{
    return (struct code_site){
        take_text(event, MEMORY_SOURCE, strings), take_text(event, MEMORY_FUNCTION, strings),
        take_text(event, MEMORY_STACK, strings), take_text(event, MEMORY_OP, strings)};
}

void figures_read(double *figures, const struct event *event, const char *const *fields)
{
    for (size_t i = 0; fields[i]; i++)
        figures[i] = amount(event, fields[i]);
}

struct refusal refusal_read(const struct event *event, struct map *strings)
{
    struct refusal refusal = {event->start, .refuser = take_text(event, MEMORY_REFUSER, strings),
                              .space = take_text(event, MEMORY_SPACE, strings),
                              .source = take_text(event, MEMORY_SOURCE, strings),
                              .shape = take_text(event, "shape", strings)};

    figures_read(refusal.figures, event, refusal_fields);
    return refusal;
}

double process_memory_bytes(const struct process *device)
{
    double bytes = 0;

    value_to_real(value_get(&device->attributes, "memory_size"), &bytes);
    return bytes > 0 ? bytes : NAN;
}
