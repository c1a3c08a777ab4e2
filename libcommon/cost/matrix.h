/* Matrix work, whichever framework describes it. Any count may be unknown, and any text NULL. */
#pragma once

#include "base/count.h"

/* All zeros is unknown. */
struct tile {
    uint64_t sizes[3]; /* as the kernel or the config gives them; the third, along k, may be 0 */
    uint64_t m;        /* the sides along the result's m and n */
    uint64_t n;
};

/* batch x (m x k) times batch x (k x n). */
struct gemm {
    uint64_t batch;
    uint64_t m;
    uint64_t n;
    uint64_t k;
    const char *lhs_layout;
    const char *rhs_layout;
    const char *bias; /* "yes" or "no" */
    const char *epilogue;
    struct tile tile;
};

static inline const char *layout_name(bool is_row_major)
{
    return is_row_major ? "row_major" : "column_major";
}

struct window_dimension {
    int64_t size;
    int64_t stride;
    int64_t padding_low;
    int64_t padding_high;
    int64_t window_dilation;
    int64_t base_dilation;
};

struct sliding_window {
    const struct window_dimension *dimensions;
    size_t count;
};

/* The arrays are those of the forward convolution, whichever of them is computed. */
struct convolution {
    const char *direction;
    const char *input;
    const char *kernel;
    const char *output;
    struct sliding_window window;
    uint64_t groups;
};

struct attention {
    uint64_t batch;
    uint64_t heads;
    uint64_t kv_heads;
    uint64_t q_length;
    uint64_t kv_length;
    uint64_t head_size; /* of the queries and the keys */
    uint64_t v_head_size;
    bool is_causal;
    bool is_backward;
    bool may_skip_more; /* by padding, say, so that `flops` is an upper bound */
    uint64_t flops;
};

enum matrix_kind {
    MATRIX_GEMM = 1,
    MATRIX_CONVOLUTION,
    MATRIX_ATTENTION,
};

struct matrix {
    enum matrix_kind kind;
    uint64_t flops; /* of this alone, without what is fused with it */
    union {
        struct gemm gemm;
        struct convolution convolution;
        struct attention attention;
    };
};

static inline uint64_t gemm_flops(uint64_t batch, uint64_t m, uint64_t n, uint64_t k)
{
    return count_multiply(count_multiply(batch, m), count_multiply(n, count_multiply(k, 2)));
}

/* `half_pairs` is twice the pairs of a query and a key that one head scores, in the whole batch. */
static inline uint64_t attention_flops(const struct attention *attention, uint64_t half_pairs)
{
    uint64_t sizes = count_add(attention->head_size, attention->v_head_size);
    uint64_t forward = count_multiply(count_multiply(half_pairs, attention->heads), sizes);

    /* The backward pass has five matrix products to the forward's two. */
    return attention->is_backward ? count_divide(count_multiply(forward, 5), 2) : forward;
}

/* The keys that a query may see on each side, itself included; unknown where there is no limit. */
struct attention_window {
    uint64_t before;
    uint64_t after;
};

/*
 * Those half pairs in one sequence. A causal mask leaves half, and each side of a window cuts off a
 * triangle; but which it is can be told only if the queries are the keys, so else it may skip more.
 */
static inline uint64_t attention_half_pairs(struct attention *attention,
                                            struct attention_window window)
{
    uint64_t length = attention->kv_length;
    uint64_t sides[] = {window.before, attention->is_causal ? COUNT_UNKNOWN : window.after};
    uint64_t pairs =
        count_multiply(count_multiply(attention->q_length, length), attention->is_causal ? 1 : 2);

    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (sides[i] < length && attention->q_length == length)
            pairs = count_subtract(pairs, count_multiply(length - sides[i], length - sides[i]));
        else
            attention->may_skip_more |= sides[i] < length;
    }
    return pairs;
}
