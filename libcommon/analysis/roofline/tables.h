/* The tables of roofline(1), each in a file of its own. */
#pragma once

#include "analysis/roofline/roofline.h"

struct roofline {
    struct roofs roofs;
    struct work_table work;
};

extern const struct table_spec roofline_spec;
extern const struct table_spec roofs_spec;

MUST_CHECK bool roofline_write_ops(const struct roofline *roofline, struct stream_writer *writer,
                                   struct error *error);
MUST_CHECK bool roofline_write_roofs(const struct roofline *roofline, struct stream_writer *writer,
                                     struct error *error);
