#include "base/wire.h"

static void *allocate(void *arena, size_t size)
{
    return arena_allocate(arena, 1, size);
}

static void leave_to_arena(void *arena, void *memory)
{
    (void)arena;
    (void)memory;
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, struct span bytes, struct arena *arena)
{
    ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};

    return protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)bytes.data);
}
