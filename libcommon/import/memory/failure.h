/* What the messages of PyTorch, XLA and a TPU's runtime say when memory runs out. */
#pragma once

#include "base/buffer.h"
#include "dialect/memory.h"

/* A message is looked for in text without white space, so that it may be wrapped anywhere. */

enum message_kind {
    MESSAGE_NONE,
    MESSAGE_TORCH,
    MESSAGE_DRIVER,      /* CUDA's own, with no figures */
    MESSAGE_XLA_POOL,    /* no failure: it gives the size of a device's pool */
    MESSAGE_XLA_WARNING, /* the allocator's, which may be harmless */
    MESSAGE_XLA_ERROR,
    MESSAGE_TPU_COMPILER,
    MESSAGE_TPU_RUNTIME,
};

/* What a message may need of the text before its key words, and from them on. */
#define MESSAGE_LEAD ((size_t)64)
#define MESSAGE_SIZE (4 * KIB)

struct message {
    enum message_kind kind;
    size_t start; /* of its key words */
    size_t end;
};

/* Whether the text, as it was printed, may hold a piece of any key words. */
bool message_may_begin(struct span line);

/* The first whose key words begin at or after `from`. */
struct message message_find(struct span text, size_t from);

struct failure {
    enum message_kind kind; /* none, if it was harmless */
    uint64_t device;        /* this and the figures may be COUNT_UNKNOWN */
    uint64_t figures[REFUSAL_FIGURE_COUNT];
    char space[8];    /* of a TPU's compiler */
    char shape[128];  /* of the largest buffer */
    char source[256]; /* likewise */
};

/* `text` ends where the message must have ended. */
struct failure failure_read(struct span text, struct message message);
