/* Python's pickles, as plain data. Nothing is imported or called, and what is shared stays so. */
#pragma once

#include "base/map.h"
#include "import/importer.h"

enum pickle_kind {
    PICKLE_NONE, /* also bytes, and numbers past 64 bits */
    PICKLE_INTEGER,
    PICKLE_REAL,
    PICKLE_TEXT,
    PICKLE_LIST, /* also tuples and sets */
    PICKLE_DICT, /* its items are keys and values by turns */
};

/* A node's place. Equal texts have the same, and None has 0. */
typedef uint32_t pickle_id;

struct pickle_node {
    uint8_t kind;
    uint8_t room_log; /* it owns room for 2^this items; 0 if it has no room to spare */
    uint16_t depth;
    uint32_t count; /* of items, or of a text's bytes */
    union {
        int64_t integer;
        double real;
        const char *text;
        pickle_id *items; /* short lists that are equal have the same */
    };
};

/* All zeros is empty. */
struct pickle {
    pickle_id root;
    VECTOR(struct pickle_node) nodes;
    VECTOR(pickle_id) memo;
    VECTOR(pickle_id) stack;
    VECTOR(size_t) marks;
    struct map texts;
    struct map lists;
    struct arena arena;
};

/* The input must be one pickle. */
MUST_CHECK bool pickle_read(struct pickle *pickle, struct import *import, struct error *error);

static inline const struct pickle_node *pickle_at(const struct pickle *pickle, pickle_id id)
{
    return &pickle->nodes.items[id];
}

/* That text's id, whether or not the pickle holds it. */
pickle_id pickle_word(struct pickle *pickle, struct span text);

/* None, unless it is a dict with that key. It takes a time in proportion to the dict's size. */
pickle_id pickle_get(const struct pickle *pickle, pickle_id dict, pickle_id key);

/* Empty, unless it is a text. */
struct span pickle_text(const struct pickle *pickle, pickle_id id);

/* COUNT_UNKNOWN, unless it is an integer that is not negative. */
uint64_t pickle_count(const struct pickle *pickle, pickle_id id);

void pickle_free(struct pickle *pickle);
