/*
 * How a memory log stands in a stream. A process is whoever took the readings, a track is a device,
 * and each row is an event of no duration, whose op is named after the row's type.
 */
#pragma once

#define LOG_PROCESS_NAME "memory log"
#define LOG_CATEGORY "memory_log" /* the "cat" of its ops */
#define LOG_TICK_PS 1000

#define LOG_SAMPLE "sample"
#define LOG_PHASE_ENTER "phase_enter"
#define LOG_PHASE_EXIT "phase_exit"

/* An event's values, in this order. Those at the end are left off if they are unknown. */
enum log_value {
    LOG_USED, /* bytes of the device, by anyone */
    LOG_TOTAL,
    LOG_ALLOCATED, /* bytes in the allocator's live blocks */
    LOG_RESERVED,  /* bytes that the allocator holds, live or not */
    LOG_FIGURE_COUNT,

    LOG_CONTEXT = LOG_FIGURE_COUNT,
    LOG_METADATA,
    LOG_PHASE,
    LOG_PHASE_ID,
    LOG_THREAD,
    LOG_VALUE_COUNT,
};

#define LOG_VALUE_NAMES                                                                            \
    "used_bytes", "total_bytes", "allocated_bytes", "reserved_bytes", "context", "metadata",       \
        "phase", "phase_id", "thread"

#define FRAMEWORK_PYTORCH "pytorch"
