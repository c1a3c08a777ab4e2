/* What the parts of the HLO text parser share. Each part takes its tokens, or fails. */
#pragma once

#include "hlo/module.h"
#include "hlo/text/lexer.h"

struct source_place {
    int64_t file_id; /* these count from 1 */
    int64_t line;
};

/* Set `module` and `lexer`, and zero the rest. */
struct parser {
    struct hlo_module *module;
    struct lexer lexer;
    bool is_fragment; /* one instruction, whose operands and callees are defined nowhere */
    unsigned depth;   /* of shapes or computations within each other */

    struct map computations; /* by name */
    VECTOR(const char *) file_names;
    VECTOR(struct source_place) places;
    VECTOR(int64_t) frames; /* each one's place */

    VECTOR(int64_t) numbers; /* scratch */
    struct buffer string;
};

/* Counts one more level of nesting, which the caller takes off `depth` again. */
MUST_CHECK bool parser_descend(struct parser *parser, struct error *error);

/* shape.c */

bool parser_at_shape(const struct parser *parser);
MUST_CHECK bool parse_shape(struct parser *parser, struct hlo_shape *shape, struct error *error);

/* "{0,2,1}" */
MUST_CHECK bool parse_numbers(struct parser *parser, struct numbers *numbers, struct error *error);

/* attributes.c */

/* Each ", name=value" that follows. `instruction` is NULL if all are to be passed over. */
MUST_CHECK bool parse_attributes(struct parser *parser, struct hlo_instruction *instruction,
                                 struct error *error);

/* FileNames, StackFrames and the like, if there are any. */
MUST_CHECK bool parse_source_tables(struct parser *parser, struct error *error);

/* window.c */

MUST_CHECK bool parse_window(struct parser *parser, struct hlo_instruction *instruction,
                             struct error *error);
MUST_CHECK bool parse_dimension_labels(struct parser *parser, struct hlo_instruction *instruction,
                                       struct error *error);

/* module.c */

/* A computation's name, or its body in braces. NULL within a fragment. */
MUST_CHECK bool parse_callee(struct parser *parser, struct hlo_computation **callee,
                             struct error *error);
