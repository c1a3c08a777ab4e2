#include "dialect/waits.h"

#include "dialect/names.h"

enum host_deed deed_of_call(const char *name)
{
    static const struct name_rule calls[] = {
        {"aten::*", DEED_OTHER},
        {"cu*Synchronize*", DEED_WAIT},
        {"hip*Synchronize*", DEED_WAIT},
        {"*(jax.Array)", DEED_WAIT},
        {"*block_until_ready*", DEED_WAIT},
        {"*Buffer::Await", DEED_WAIT},
        {"*BlockHostUntil*", DEED_WAIT},
        {"*BlockUntilReady*", DEED_WAIT},
        {"*StreamWaitEvent*", DEED_JOIN},
        {"cu*FreeAsync*", DEED_ALLOCATE},
        {"hipFreeAsync*", DEED_ALLOCATE},
        {"cudaFree*", DEED_FREE},
        {"cuMemFree*", DEED_FREE},
        {"hipFree*", DEED_FREE},
        {"hipHostFree*", DEED_FREE},
        {"cudaMalloc*", DEED_ALLOCATE},
        {"cudaHost[AR]*", DEED_ALLOCATE},
        {"cuMem[AH][lo][ls]*", DEED_ALLOCATE},
        {"cuMemCreate*", DEED_ALLOCATE},
        {"cuMemRelease*", DEED_ALLOCATE},
        {"cuMem*[Mm]ap*", DEED_ALLOCATE},
        {"cuMemSetAccess*", DEED_ALLOCATE},
        {"hip*Malloc*", DEED_ALLOCATE},
        {"*DevicePut*", DEED_UPLOAD},
        {"*device_put*", DEED_UPLOAD},
        {"shard_args", DEED_UPLOAD},
        {"autograd::engine::*", DEED_GRADIENT},
        {"*Backward", DEED_GRADIENT},
        {"*Backward[0-9]", DEED_GRADIENT},
        {"gloo:*", DEED_EXCHANGE},
        {NULL, DEED_OTHER},
    };

    return name_look_up(name, calls, 0);
}

enum host_deed deed_of_function(const char *function)
{
    static const struct name_rule functions[] = {
        {"block_until_ready", DEED_WAIT},
        {"_value", DEED_WAIT},
        {"device_get", DEED_WAIT},
        {"device_put*", DEED_UPLOAD},
        {"make_array_from_*", DEED_UPLOAD},
        {"acquire", DEED_LOCK},
        {"wait", DEED_LOCK},
        {NULL, DEED_OTHER},
    };

    return name_look_up(function, functions, 0);
}

enum purpose purpose_of_name(const char *name)
{
    static const struct name_rule purposes[] = {
        {"log*", PURPOSE_OUTPUT},
        {"*[_ ]log", PURPOSE_OUTPUT},
        {"*[_ ]log[_ sg]*", PURPOSE_OUTPUT},
        {"*save*", PURPOSE_OUTPUT},
        {"*write*", PURPOSE_OUTPUT},
        {"*metric*", PURPOSE_OUTPUT},
        {"*checkpoint*", PURPOSE_OUTPUT},
        {"*report*", PURPOSE_OUTPUT},
        {"*upload*", PURPOSE_UNKNOWN},
        {"get[_ ]batch*", PURPOSE_INPUT},
        {"load[_ ]batch*", PURPOSE_INPUT},
        {"fetch[_ ]batch*", PURPOSE_INPUT},
        {"read[_ ]batch*", PURPOSE_INPUT},
        {"load[_ ]data*", PURPOSE_INPUT},
        {"*load*", PURPOSE_MAYBE_INPUT},
        {"read*", PURPOSE_MAYBE_INPUT},
        {"*fetch*", PURPOSE_MAYBE_INPUT},
        {"*batch*", PURPOSE_MAYBE_INPUT},
        {"*data*", PURPOSE_MAYBE_INPUT},
        {"*example*", PURPOSE_MAYBE_INPUT},
        {"*collate*", PURPOSE_MAYBE_INPUT},
        {"*augment*", PURPOSE_MAYBE_INPUT},
        {"*preprocess*", PURPOSE_MAYBE_INPUT},
        {NULL, PURPOSE_UNKNOWN},
    };

    return name_look_up(name, purposes, FNM_CASEFOLD);
}

bool frame_waits_for_queue(const char *frame)
{
    static const char *const frames[] = {"$queue.py:* get", "$queues.py:* get", "queue.py(*): get",
                                         "*/queues.py(*): get", NULL};

    return name_fits_any(frame, frames, 0);
}

const char *blocking_call_spelling(const char *name)
{
    static const char *const spellings[][2] = {
        {"aten::item", ".item()"},
        {"aten::_local_scalar_dense", ".item()"},
        {"aten::is_nonzero", "bool(tensor)"},
        {"aten::to", ".to() or .cpu()"},
        {"cudaDeviceSynchronize", "torch.cuda.synchronize()"},
        {"hipDeviceSynchronize", "torch.cuda.synchronize()"},
        {"__float__", "float(array)"},
        {"__int__", "int(array)"},
        {"__bool__", "bool(array)"},
        {"__format__", "printing an array"},
        {"__str__", "printing an array"},
        {"__repr__", "printing an array"},
        {"__array__", "np.asarray(array)"},
        {"_item", ".item()"},
        {"asarray", "np.asarray(array)"},
        {"array", "np.array(array)"},
        {"CommonPjRtBuffer::Await", "block_until_ready()"},
        {"np.asarray(jax.Array)", "float(array) or np.asarray(array)"},
    };

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strcmp(name, spellings[i][0]) == 0)
            return spellings[i][1];
    }
    return name;
}

bool op_is_stream_wait(const struct op *op)
{
    return op->kind & OP_ASIDE && strcmp(op->name, STREAM_WAIT_NAME) == 0;
}

bool stream_wait_read(struct stream_wait *wait, const struct event *event)
{
    static const char *const fields[] = {STREAM_WAIT_FIELDS};
    msgpack_object stream = event_attribute(event, span_from(fields[0]));
    msgpack_object record = event_attribute(event, span_from(fields[1]));

    return value_to_unsigned(&stream, &wait->stream) &&
           value_to_unsigned(&record, &wait->recorded_by);
}
