/* Python's frames, as PyTorch's profiler and XLA's name them. */
#pragma once

#include "base/common.h"

/* Of a built-in of NumPy's, as XLA's profiler names it. */
#define NUMPY_FRAME_PREFIX "$numpy"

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

/* By a whole path, as a snapshot of memory gives it. C++ has no author. */
enum author file_author(struct span path);

/* What follows the last slash or backslash. */
struct span file_name(struct span path);

/* The op or the backward node that a function of PyTorch's C++ is; or nothing. */
struct span frame_operation(struct span function);
