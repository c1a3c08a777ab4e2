/* The tokens of HLO text. Spaces and comments are passed over. */
#pragma once

#include "base/buffer.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,   /* a name, a keyword or a number: letters, digits and _ . - % */
    TOKEN_STRING, /* with its quotes */
    TOKEN_ARROW,
    TOKEN_MARK,     /* any other single character */
    TOKEN_UNCLOSED, /* a string or a comment that runs to the end */
};

/* It can be copied, to look ahead. */
struct lexer {
    struct span text;
    enum token_kind kind; /* of the current token */
    struct span token;
    bool follows_space;
    bool starts_line;
};

struct lexer lexer_start(struct span text);
void lexer_next(struct lexer *lexer);

static inline bool lexer_at(const struct lexer *lexer, char mark)
{
    return lexer->kind == TOKEN_MARK && lexer->token.data[0] == mark;
}

static inline bool lexer_at_word(const struct lexer *lexer, const char *word)
{
    return lexer->kind == TOKEN_WORD && span_is(lexer->token, word);
}

/* Whether the very next byte is the mark, as after the "f32" of "f32[8]". */
bool lexer_touches(const struct lexer *lexer, char mark);

/* These move on if the token is the one given, and say whether it was. */
bool lexer_accept(struct lexer *lexer, char mark);
bool lexer_accept_word(struct lexer *lexer, const char *word);

/* Puts the line and column of a place in the text before the error's message. Always false. */
bool lexer_blame(const struct lexer *lexer, const char *place, struct error *error);

/* Says what was expected, and what is there instead. Always false. */
bool lexer_expected(const struct lexer *lexer, const char *what, struct error *error);

/* These take a token, or fail. A name loses its leading %. */
MUST_CHECK bool lexer_expect(struct lexer *lexer, char mark, struct error *error);
MUST_CHECK bool lexer_expect_name(struct lexer *lexer, const char *what, struct span *name,
                                  struct error *error);
MUST_CHECK bool lexer_expect_integer(struct lexer *lexer, int64_t *number, struct error *error);
MUST_CHECK bool lexer_expect_size(struct lexer *lexer, int64_t *size, struct error *error);

/* Appends the string, without its quotes and escapes. */
MUST_CHECK bool lexer_expect_string(struct lexer *lexer, struct buffer *out, struct error *error);

/* Passes over an opening bracket, and all up to and with the one that closes it. */
MUST_CHECK bool lexer_skip_group(struct lexer *lexer, struct span *group, struct error *error);

/* Passes over an attribute's value, whatever its syntax, and gives its text. */
MUST_CHECK bool lexer_skip_value(struct lexer *lexer, struct span *value, struct error *error);
