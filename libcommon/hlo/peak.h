/* The most that a program's buffers take at once, in the device's own memory. */
#pragma once

#include "hlo/assignment.h"

/* Sums are COUNT_UNKNOWN if they overflow. */
struct hlo_peak {
    uint64_t bytes;
    uint64_t parameter_bytes;
    uint64_t output_bytes;    /* with those that take a parameter's place */
    uint64_t aliased_bytes;   /* those alone */
    uint64_t temporary_bytes; /* live at the peak */
    uint64_t allocation_bytes;
    bool lacks_lives; /* so that the room for some temporaries counts whole */
};

/*
 * Leaves in each buffer's `bytes` what it adds to the peak, which is 0 if it is not live then, or
 * if another stands for it. A buffer may be given more than once.
 */
struct hlo_peak hlo_find_peak(struct hlo_buffer *buffers, size_t count);
