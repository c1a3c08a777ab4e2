#include "hlo/matrix.h"

#include "hlo/config.h"

/* Transformer Engine's masks: none, padding, and then causal ones without and with padding. */
enum {
    TE_FIRST_CAUSAL_MASK = 2,
    TE_LAST_CAUSAL_MASK = 5,
};

static uint64_t last_size(const struct hlo_instruction *instruction, size_t operand)
{
    const struct hlo_shape *shape = hlo_operand_shape(instruction, operand);

    return hlo_shape_size(shape, (int64_t)shape->sizes.count - 1);
}

static struct attention describe_transformer_engine(const struct hlo_instruction *instruction)
{
    struct span config = instruction->config;
    uint64_t mask = config_count(config, "mask_type");
    struct attention attention = {
        .batch = config_count(config, "input_batch"),
        .heads = config_count(config, "attn_heads"),
        .kv_heads = config_count(config, "num_gqa_groups"),
        .q_length = config_count(config, "q_max_seqlen"),
        .kv_length = config_count(config, "kv_max_seqlen"),
        .head_size = config_count(config, "qk_head_dim"),
        .v_head_size = config_count(config, "v_head_dim"),
        .is_causal = mask >= TE_FIRST_CAUSAL_MASK && mask <= TE_LAST_CAUSAL_MASK,
        .may_skip_more = mask % 2,
    };

    /* Earlier versions have one size for both. */
    if (!count_is_known(attention.head_size))
        attention.head_size = attention.v_head_size = config_count(config, "head_dim");
    return attention;
}

/* The config has the shape of the scores. The first operands are the queries, keys and values. */
static struct attention describe_cudnn(const struct hlo_instruction *instruction)
{
    struct span config = instruction->config;
    uint64_t sizes[4] = {COUNT_UNKNOWN, COUNT_UNKNOWN, COUNT_UNKNOWN, COUNT_UNKNOWN};
    struct config_values scores = config_find(config, "dimensions");
    struct config_values mask = config_find(config, "mask_type");
    struct config_values flag = config_find(config, "is_causal_mask");

    for (size_t i = 0; scores.is_found && scores.count == COUNT_OF(sizes) && i < scores.count; i++)
        sizes[i] = (uint64_t)scores.numbers[i];

    struct attention attention = {
        .batch = sizes[0],
        .heads = sizes[1],
        .kv_heads = COUNT_UNKNOWN,
        .q_length = sizes[2],
        .kv_length = sizes[3],
        .head_size = last_size(instruction, 0),
        .v_head_size = last_size(instruction, 2),
        .is_causal = strstr(mask.first, "CAUSAL") || strcmp(flag.first, "true") == 0,
        .may_skip_more = strstr(mask.first, "PADDING"),
    };
    uint64_t keys = hlo_operand_shape(instruction, 1)->elements;
    uint64_t per_head =
        count_multiply(count_multiply(attention.batch, attention.kv_length), attention.head_size);

    if (per_head && count_is_known(per_head) && count_is_known(keys) && keys % per_head == 0)
        attention.kv_heads = keys / per_head;
    return attention;
}

/* cuDNN's counts the query's own place, and is 0 for none. Transformer Engine's does not. */
static struct attention_window window_of(struct span config)
{
    uint64_t length = config_count(config, "sliding_window_length");

    if (length && count_is_known(length))
        return (struct attention_window){length, COUNT_UNKNOWN};
    return (struct attention_window){count_add(config_count(config, "window_size_left"), 1),
                                     count_add(config_count(config, "window_size_right"), 1)};
}

struct attention hlo_attention_describe(const struct hlo_instruction *instruction)
{
    struct attention attention = instruction->kind->rule == RULE_CUDNN_ATTENTION
                                     ? describe_cudnn(instruction)
                                     : describe_transformer_engine(instruction);

    attention.is_backward = instruction->kind->category == CATEGORY_ATTENTION_BACKWARD;

    uint64_t pairs = attention_half_pairs(&attention, window_of(instruction->config));

    attention.flops = attention_flops(&attention, count_multiply(attention.batch, pairs));
    return attention;
}
