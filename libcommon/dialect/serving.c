#include "dialect/serving.h"

#include "base/text.h"

#include <ctype.h>

const char *phase_name(uint64_t phase)
{
    static const char *const names[PHASE_COUNT] = {
        [PHASE_PREFILL] = "prefill", [PHASE_DECODE] = "decode", [PHASE_MIXED] = "mixed"};

    return names[phase];
}

static bool take(const char **text, const char *word)
{
    bool is_there = string_starts_with(*text, word);

    if (is_there)
        *text += strlen(word);
    return is_there;
}

/* No step has so many of anything that sums of them could overflow. */
static bool take_count(const char **text, uint64_t *count)
{
    struct span digits = {*text, strspn(*text, "0123456789")};

    *text += digits.size;
    return text_to_unsigned(digits, count) && *count <= LARGEST_EXACT;
}

static bool take_field(const char **text, const char *word, uint64_t *count)
{
    return take(text, word) && take_count(text, count);
}

/* "4(4)", "4(4_980)", or "4(sq4sk980sqsq4sqsk980)". */
static bool take_part(const char **text, struct batch *batch, enum batch_phase phase)
{
    struct batch part = {0};

    if (!take_count(text, &part.requests) || !take(text, "("))
        return false;
    if (isdigit((unsigned char)**text)
            ? !take_count(text, &part.tokens)
            : !(take_field(text, "sq", &part.tokens) && take_field(text, "sk", &part.keys) &&
                take_field(text, "sqsq", &part.query_squares) &&
                take_field(text, "sqsk", &part.query_keys)))
        return false;
    *text += strcspn(*text, ")");
    batch->phase |= part.requests ? phase : 0;
    batch->requests += part.requests;
    batch->tokens += part.tokens;
    batch->keys += part.keys;
    batch->query_squares += part.query_squares;
    batch->query_keys += part.query_keys;
    return take(text, ")");
}

/* "execute_context_1(512)_generation_4(4)", perhaps with the padded tokens after "execute_". */
static bool read_vllm(struct batch *batch, const char *text)
{
    if (isdigit((unsigned char)*text) &&
        !(take_count(&text, &batch->padded_tokens) && take(&text, "_")))
        return false;
    return take(&text, "context_") && take_part(&text, batch, PHASE_PREFILL) &&
           take(&text, "_generation_") && take_part(&text, batch, PHASE_DECODE);
}

/* "step[EXTEND bs=15 toks=15360]" or "step[DECODE bs=32]". */
static bool read_sglang(struct batch *batch, const char *text)
{
    if (take(&text, "EXTEND"))
        batch->phase = PHASE_PREFILL;
    else if (take(&text, "MIXED"))
        batch->phase = PHASE_MIXED;
    else if (take(&text, "DECODE") || take(&text, "TARGET_VERIFY"))
        batch->phase = PHASE_DECODE;
    if (!take_field(&text, " bs=", &batch->requests))
        return false;
    batch->tokens = COUNT_UNKNOWN;
    return !take(&text, " toks=") || take_count(&text, &batch->tokens);
}

bool batch_read(struct batch *batch, const char *name)
{
    const char *text = name;
    bool is_read = false;

    *batch = (struct batch){0};
    if (take(&text, "execute_"))
        is_read = read_vllm(batch, text);
    else if (take(&text, "step["))
        is_read = read_sglang(batch, text);
    if (!is_read || !batch->requests || !batch->phase)
        *batch = (struct batch){0};
    else if (string_starts_with(text, "DECODE") && !count_is_known(batch->tokens))
        batch->tokens = batch->requests;
    return batch->phase;
}

/* "capture_32_FULL" */
uint64_t capture_tokens(const char *name)
{
    uint64_t tokens = 0;

    return take_field(&name, "capture_", &tokens) && (!*name || *name == '_') ? tokens : 0;
}
