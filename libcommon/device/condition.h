/* A condition on one field, such as dur_us>100, name~gemm or device=GPU:0. */
#pragma once

#include "base/buffer.h"
#include "base/pattern.h"
#include "stream/value.h"

struct condition {
    struct span field;
    const struct relation *relation;
    const char *text;
    msgpack_object number; /* nil unless the text is one */
    struct pattern pattern;
    struct buffer scratch;
};

/* Whether a word has an operator, and so is no file's name. */
bool condition_is_meant(const char *word);

/* The word must last. */
MUST_CHECK bool condition_parse(struct condition *condition, const char *word, struct error *error);

/* What is unknown equals only the empty text, and is neither more nor less. */
bool condition_holds(struct condition *condition, const msgpack_object *value);
