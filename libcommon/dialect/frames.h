/* Python's frames, as PyTorch's profiler and XLA's name them. */
#pragma once

#include "base/common.h"

/* Whose code a Python frame is. The last is the one to name. */
enum author {
    AUTHOR_NONE, /* the framework, Python or a compiler; or it is no frame */
    AUTHOR_LIBRARY,
    AUTHOR_USER,
};

struct source_line {
    enum author author;
    struct span file;
    struct span line;
    struct span function;
};

/* It points into the name. A built-in has only its function. */
struct source_line frame_read(struct span name);
