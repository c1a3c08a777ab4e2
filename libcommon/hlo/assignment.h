/* A module's buffer assignment: where in memory the compiler puts each value. */
#pragma once

#include "hlo/module.h"

struct hlo_buffer {
    const struct hlo_instruction *instruction; /* that defines it; NULL if the module lacks that */
    struct numbers index;                      /* within a tuple */
    const struct hlo_shape *shape;             /* may be NULL */
    uint64_t bytes;
    uint64_t offset;
    uint64_t allocation;
    uint64_t allocation_bytes;
    const char *use; /* "parameter", "constant", "thread_local", "output" or "temporary"; or NULL */
    uint64_t space;  /* of memory; the device's own is 0 */
    bool is_output;  /* whatever else it is */
    struct hlo_life {
        uint64_t start;
        uint64_t end; /* the first moment after it; 0 if it is unknown */
    } life;
};

/* Sets the use, the space and `is_output`, from the words after a dumped allocation's size. */
void hlo_buffer_describe(struct hlo_buffer *buffer, struct span description);

/* The assignment in an HloProto; empty if it has none. */
struct span hlo_find_assignment(struct span proto);

typedef void hlo_buffer_visitor(void *context, const struct hlo_buffer *buffer);

/* The module must have been read from the same HloProto. */
MUST_CHECK bool hlo_each_buffer(const struct hlo_module *module, struct span assignment,
                                hlo_buffer_visitor *visit, void *context, struct error *error);
