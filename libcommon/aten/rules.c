/* The table of PyTorch's ops, and of those that its libraries add. */
#include "aten/appraisal.h"
#include "base/text.h"

#define GEMM CATEGORY_GEMM, cost_product
#define CONVOLUTION CATEGORY_CONVOLUTION, cost_convolution
#define ATTENTION CATEGORY_ATTENTION_FORWARD, cost_attention
#define ATTENTION_GRADIENT CATEGORY_ATTENTION_BACKWARD, cost_attention
#define ELEMENTWISE CATEGORY_ELEMENTWISE, cost_elementwise
#define REDUCTION CATEGORY_REDUCTION, cost_reduction
#define RESIZE CATEGORY_DATA_MOVEMENT, cost_resize
#define NORM CATEGORY_REDUCTION, cost_passes
#define NORM_GRADIENT CATEGORY_REDUCTION, cost_norm_gradient

/* The arithmetic of the definitions, for each element. No roof of today's devices turns on it. */
enum {
    SOFTMAX_FLOPS = 5,
    SOFTMAX_GRADIENT_FLOPS = 4,
    NORM_FLOPS = 7,
    NORM_GRADIENT_FLOPS = 11,
    RMS_NORM_FLOPS = 4,
    RMS_NORM_GRADIENT_FLOPS = 8,
    ADAM_FLOPS = 12,
    SGD_FLOPS = 4,
    ROTATION_FLOPS = 3,
};

/* clang-format off */
static const struct aten_rule rules[] = {
    {"mm", GEMM, "a b dtype", .rank = 2},
    {"bmm", GEMM, "a b dtype", .rank = 3},
    {"addmm", GEMM, "bias a b dtype beta alpha", .rank = 2, .told_by = "alpha"},
    {"", GEMM, "bias a b beta -", .rank = 2},
    {"_addmm_activation", GEMM, "bias a b beta -", .rank = 2},
    {"baddbmm", GEMM, "bias a b dtype beta alpha", .rank = 3, .told_by = "alpha"},
    {"", GEMM, "bias a b beta -", .rank = 3},
    {"mv", GEMM, "a b", .flags = TAKES_VECTOR, .rank = 2},
    {"addmv", GEMM, "bias a b beta -", .flags = TAKES_VECTOR, .rank = 2},
    {"dot vdot", GEMM, "a b", .flags = TAKES_VECTOR, .rank = 1},
    {"_int_mm", GEMM, "a b", .flags = GIVES_INT, .rank = 2},
    {"_scaled_mm", GEMM, "a b bias dtype scale_a scale_b - -", .rank = 2, .told_by = "dtype"},
    {"", GEMM, "a b scale_a scale_b bias - dtype -", .rank = 2},
    {"sgl_kernel::fp8_scaled_mm sgl_kernel::int8_scaled_mm sgl_kernel::fp8_blockwise_scaled_mm",
     GEMM, "a b scale_a scale_b dtype bias", .rank = 2},
    {"_C::cutlass_scaled_mm", GEMM, "out a b scale_a scale_b bias", .rank = 2},
    {"_scaled_mm_v2 _grouped_mm _scaled_grouped_mm* _weight_int4pack_mm* _weight_int8pack_mm",
     CATEGORY_GEMM},

    {"convolution _convolution convolution_overrideable", CONVOLUTION,
     "input weight bias stride padding dilation transposed output_padding groups"},
    {"cudnn_convolution", CONVOLUTION, "input weight padding stride dilation groups"},
    {"cudnn_convolution_transpose", CONVOLUTION,
     "input weight padding output_padding stride dilation groups", .flags = IS_TRANSPOSED},
    {"miopen_convolution miopen_depthwise_convolution", CONVOLUTION,
     "input weight bias padding stride dilation groups"},
    {"miopen_convolution_transpose", CONVOLUTION,
     "input weight bias padding output_padding stride dilation groups", .flags = IS_TRANSPOSED},
    {"cudnn_convolution_relu miopen_convolution_relu", CONVOLUTION,
     "input weight bias stride padding dilation groups"},
    {"cudnn_convolution_add_relu miopen_convolution_add_relu", CONVOLUTION,
     "input weight addend - bias stride padding dilation groups"},
    {"_conv_depthwise2d conv_depthwise3d slow_conv_dilated2d slow_conv_dilated3d", CONVOLUTION,
     "input weight - bias stride padding dilation"},
    {"_slow_conv2d_forward", CONVOLUTION, "input weight - bias stride padding"},
    {"convolution_backward", CONVOLUTION,
     "gradient input weight - stride padding dilation transposed output_padding groups mask"},
    {"convolution_backward_overrideable", CONVOLUTION,
     "gradient input weight stride padding dilation transposed output_padding groups mask"},
    {"cudnn_convolution_* miopen_convolution_* miopen_depthwise_convolution_*",
     CATEGORY_CONVOLUTION},

    {"scaled_dot_product_attention _scaled_dot_product_fused_attention_overrideable", ATTENTION,
     "query key value mask - causal", .flags = HEADS_FIRST},
    {"_scaled_dot_product_flash_attention", ATTENTION, "query key value - - - - causal",
     .flags = HEADS_FIRST, .told_by = "causal"},
    {"", ATTENTION, "query key value - causal", .flags = HEADS_FIRST},
    {"_scaled_dot_product_efficient_attention _scaled_dot_product_cudnn_attention", ATTENTION,
     "query key value mask - - causal", .flags = HEADS_FIRST},
    {"_cudnn_attention_forward", ATTENTION, "query key value mask cu_q - max_q max_k - - causal",
     .flags = HEADS_FIRST},
    {"_flash_attention_forward", ATTENTION,
     "query key value cu_q - max_q max_k - causal - - window - used - pages",
     .told_by = "window"},
    {"", ATTENTION, "query key value cu_q - max_q max_k - causal - - - - - window - used"},
    {"_flash_attention_forward_no_dropout_inplace", ATTENTION,
     "- query key value cu_q - max_q max_k - causal - - window - used - pages"},
    {"_efficient_attention_forward", ATTENTION,
     "query key value mask cu_q - max_q max_k - mask_type"},
    {"flash_attn::_flash_attn_forward aiter::mha_fwd aiter::fmha_v3_fwd", ATTENTION,
     "query key value - - causal window"},
    {"flash_attn::_flash_attn_varlen_forward", ATTENTION,
     "query key value cu_q - max_q max_k - - causal window"},
    {"aiter::mha_batch_prefill", ATTENTION,
     "query key value cu_q - - max_q max_k - - - - causal window", .flags = IS_PAGED},
    {"_vllm_fa2_C::varlen_fwd", ATTENTION,
     "query key value - cu_q - - - - - max_q max_k - - - causal window"},
    {"_vllm_fa3_C::fwd sgl_kernel::fwd", ATTENTION,
     "query key value - - latent - cu_q - - - used max_q max_k pages - - - - - - - - - causal "
     "window"},
    {"vllm::unified_attention_with_output", ATTENTION, "query key value",
     .flags = IS_PAGED | TAKES_STEP},

    {"_scaled_dot_product_flash_attention_backward", ATTENTION_GRADIENT,
     "- query key value - lse - - - - - causal", .flags = HEADS_FIRST},
    {"_scaled_dot_product_efficient_attention_backward", ATTENTION_GRADIENT,
     "- query key value mask - lse - - - mask_gradient causal", .flags = HEADS_FIRST},
    {"_scaled_dot_product_cudnn_attention_backward _cudnn_attention_backward", ATTENTION_GRADIENT,
     "- query key value - lse - - mask cu_q - max_q max_k - causal", .flags = HEADS_FIRST},
    {"_scaled_dot_product_fused_attention_overrideable_backward", ATTENTION_GRADIENT,
     "- query key value mask mask_gradient - lse - - - - - causal", .flags = HEADS_FIRST},
    {"_flash_attention_backward", ATTENTION_GRADIENT,
     "- query key value - lse cu_q - max_q max_k - causal - - - window"},
    {"_efficient_attention_backward", ATTENTION_GRADIENT,
     "- query key value mask - cu_q - max_q max_k lse - - - mask_type mask_gradient"},
    {"flash_attn::_flash_attn_backward", ATTENTION_GRADIENT,
     "- query key value - lse - - - - - causal window"},
    {"flash_attn::_flash_attn_varlen_backward", ATTENTION_GRADIENT,
     "- query key value - lse - - - cu_q - max_q max_k - - causal window"},
    {"aiter::mha_bwd aiter::fmha_v3_bwd", ATTENTION_GRADIENT,
     "- query key value - lse - - causal window"},

    {"_softmax _log_softmax", NORM, "+self - half_to_float", SOFTMAX_FLOPS},
    {"_softmax_backward_data _log_softmax_backward_data", NORM, "+gradient output - dtype",
     SOFTMAX_GRADIENT_FLOPS},
    {"native_layer_norm", NORM, "+input - weight bias", NORM_FLOPS},
    {"native_group_norm", NORM, "+input weight bias", NORM_FLOPS},
    {"native_batch_norm cudnn_batch_norm miopen_batch_norm _native_batch_norm_legit* "
     "_batch_norm_with_update* batch_norm_elemt", NORM, "+input weight bias mean variance",
     NORM_FLOPS},
    {"_fused_rms_norm", NORM, "+input - weight", RMS_NORM_FLOPS},
    {"aiter::rms_norm aiter::rmsnorm2d_fwd", NORM, "+input weight", RMS_NORM_FLOPS},
    {"aiter::rmsnorm _C::rms_norm _C::rms_norm_static_fp8_quant sgl_kernel::rmsnorm "
     "sgl_kernel::gemma_rmsnorm", NORM, ">out input weight", RMS_NORM_FLOPS},
    {"_C::fused_add_rms_norm_static_fp8_quant", NORM, ">out input +residual weight",
     RMS_NORM_FLOPS + 1},
    {"aiter::add_rmsnorm aiter::rmsnorm2d_fwd_with_add aiter::rmsnorm2d_fwd_with_add_ck", NORM,
     ">out input residual >residual_out weight", RMS_NORM_FLOPS + 1},
    {"_C::fused_add_rms_norm sgl_kernel::fused_add_rmsnorm sgl_kernel::gemma_fused_add_rmsnorm",
     NORM, "+input +residual weight", RMS_NORM_FLOPS + 1},
    {"native_layer_norm_backward", NORM_GRADIENT, "gradient input - mean rstd weight bias mask",
     NORM_GRADIENT_FLOPS},
    {"native_group_norm_backward", NORM_GRADIENT, "gradient input mean rstd weight - - - - mask",
     NORM_GRADIENT_FLOPS},
    {"native_batch_norm_backward batch_norm_backward", NORM_GRADIENT,
     "gradient input weight mean variance saved_mean saved_variance - - mask", NORM_GRADIENT_FLOPS},
    {"cudnn_batch_norm_backward miopen_batch_norm_backward", NORM_GRADIENT,
     "input gradient weight mean variance saved_mean saved_variance", NORM_GRADIENT_FLOPS},
    {"batch_norm_stats", NORM, "input", 3},
    {"batch_norm_backward_reduce", NORM, "gradient input mean rstd weight", 4},
    {"batch_norm_backward_elemt", NORM, "gradient +input mean rstd weight sums products counts",
     NORM_GRADIENT_FLOPS - 4},
    {"_fused_rms_norm_backward", NORM_GRADIENT, "gradient input - rstd weight mask",
     RMS_NORM_GRADIENT_FLOPS},

    {"sum nansum prod", REDUCTION, "self dim - dtype", 1, GIVES_LONG},
    {"mean", REDUCTION, "self dim - dtype", 1},
    {"amax amin", REDUCTION, "self dim -", 1},
    {"max min", REDUCTION, "self dim -", 1, ADDS_INDEX},
    {"argmax argmin", REDUCTION, "self dim -", 1, GIVES_INDEX},
    {"all any", REDUCTION, "self dim -", 1, GIVES_BOOL},
    {"var std", REDUCTION, "self dim - -", 3},
    {"linalg_vector_norm norm", REDUCTION, "self - dim - dtype", 2},
    {"cumsum cumprod", NORM, "+self - dtype", 1, GIVES_LONG},
    {"_foreach_norm", NORM, "tensors", 2},
    {"max_pool2d_with_indices", CATEGORY_REDUCTION, cost_pooling,
     "input kernel stride padding dilation ceil_mode", 1, ADDS_INDEX, 2},
    {"max_pool3d_with_indices", CATEGORY_REDUCTION, cost_pooling,
     "input kernel stride padding dilation ceil_mode", 1, ADDS_INDEX, 3},
    {"avg_pool2d", CATEGORY_REDUCTION, cost_pooling, "input kernel stride padding ceil_mode", 1,
     .rank = 2},
    {"avg_pool3d", CATEGORY_REDUCTION, cost_pooling, "input kernel stride padding ceil_mode", 1,
     .rank = 3},
    {"_adaptive_avg_pool2d _adaptive_avg_pool3d", CATEGORY_REDUCTION, cost_resize, "input size", 1},
    {"adaptive_max_pool2d", CATEGORY_REDUCTION, cost_resize, "input size", 1, ADDS_INDEX},
    {"adaptive_max_pool2d_backward", NORM, "gradient >input indices", 1},
    {"max_pool2d_with_indices_backward max_pool3d_with_indices_backward", NORM,
     "gradient >input - - - - - indices", 1},
    {"avg_pool2d_backward avg_pool3d_backward _adaptive_avg_pool2d_backward "
     "_adaptive_avg_pool3d_backward", NORM, "gradient >input", 1},
    {"sgl_kernel::moe_sum sgl_kernel::moe_sum_reduce", NORM, "input >out", 1},

    {"upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact2d", RESIZE,
     "input size", .taps = 1},
    {"upsample_bilinear2d", RESIZE, "input size", 8, .taps = 4},
    {"upsample_bicubic2d", RESIZE, "input size", 32, .taps = 16},
    {"upsample_nearest1d_backward upsample_nearest2d_backward upsample_nearest3d_backward "
     "_upsample_nearest_exact2d_backward", RESIZE, "input - size", 1},
    {"upsample_bilinear2d_backward", RESIZE, "input - size", 8},
    {"upsample_bicubic2d_backward", RESIZE, "input - size", 32},

    {"abs neg sign sgn ceil floor round trunc frac relu gelu silu mish elu leaky_relu hardtanh "
     "hardswish hardsigmoid softplus threshold nan_to_num bitwise_not", ELEMENTWISE, "self", 1},
    {"exp exp2 expm1 log log2 log10 log1p logit sqrt rsqrt reciprocal sigmoid tanh sin cos tan "
     "asin acos atan sinh cosh erf erfc erfinv lgamma", ELEMENTWISE, "self", 1, GIVES_FLOAT},
    {"logical_not isnan signbit", ELEMENTWISE, "self", 1, GIVES_BOOL},
    {"native_dropout", ELEMENTWISE, "self", 1, ADDS_MASK},
    {"add sub rsub mul pow floor_divide remainder fmod maximum minimum clamp_min clamp_max "
     "bitwise_and bitwise_or bitwise_xor __lshift__ __rshift__ mse_loss "
     "native_dropout_backward threshold_backward gelu_backward silu_backward mish_backward "
     "sigmoid_backward tanh_backward logit_backward leaky_relu_backward hardtanh_backward "
     "hardswish_backward hardsigmoid_backward softplus_backward", ELEMENTWISE, "self other", 1},
    {"masked_fill", ELEMENTWISE, "self mask -", 1},
    {"elu_backward", ELEMENTWISE, "gradient - - - - self", 1},
    {"div", ELEMENTWISE, "self other rounding", 1, .told_by = "rounding"},
    {"", ELEMENTWISE, "self other", 1, GIVES_FLOAT},
    {"true_divide atan2 xlogy", ELEMENTWISE, "self other", 1, GIVES_FLOAT},
    {"eq ne lt le gt ge logical_and logical_or logical_xor", ELEMENTWISE, "self other", 1,
     GIVES_BOOL},
    {"addcmul addcdiv", ELEMENTWISE, "self second third -", 1},
    {"where clamp lerp mse_loss_backward", ELEMENTWISE, "self second third", 1},
    {"_C::silu_and_mul _C::gelu_and_mul _C::gelu_tanh_and_mul _C::mul_and_silu "
     "_C::swigluoai_and_mul sgl_kernel::silu_and_mul sgl_kernel::gelu_and_mul "
     "sgl_kernel::gelu_tanh_and_mul aiter::silu_and_mul", CATEGORY_ELEMENTWISE, cost_passes,
     ">out input", 2},
    {"_C::static_scaled_fp8_quant", CATEGORY_ELEMENTWISE, cost_passes, ">out input scales", 1},
    {"_C::dynamic_scaled_fp8_quant _C::dynamic_per_token_scaled_fp8_quant", CATEGORY_ELEMENTWISE,
     cost_passes, ">out input >scales", 2},
    {"_C::per_token_group_fp8_quant sgl_kernel::sgl_per_token_quant_fp8 "
     "sgl_kernel::sgl_per_token_group_quant_8bit", CATEGORY_ELEMENTWISE, cost_passes,
     "input >out >scales", 2},
    {"_C::rotary_embedding sgl_kernel::rotary_embedding", CATEGORY_ELEMENTWISE, cost_passes,
     "- +query +key", ROTATION_FLOPS},

    {"_fused_adam _fused_adamw", CATEGORY_ELEMENTWISE, cost_passes,
     "+parameters gradients +means +squares +largest_squares", ADAM_FLOPS},
    {"_fused_sgd _fused_adagrad", CATEGORY_ELEMENTWISE, cost_passes,
     "+parameters gradients +state", SGD_FLOPS},
    {"_amp_foreach_non_finite_check_and_unscale", CATEGORY_ELEMENTWISE, cost_passes, "+gradients",
     1},

    {"copy", CATEGORY_COPY, cost_copy, "target source"},
    {"_foreach_copy _local_scalar_dense", CATEGORY_COPY},
    {"fill zero", CATEGORY_DATA_MOVEMENT, cost_passes, ">self"},
    {"cat _cat flip roll tril triu", CATEGORY_DATA_MOVEMENT, cost_passes, "+self"},
    {"_C_cache_ops::reshape_and_cache* sglang::store_cache", CATEGORY_DATA_MOVEMENT, cost_passes,
     "+key +value cache - places"},
    {"normal uniform random bernoulli exponential", CATEGORY_RANDOM, cost_passes,
     ">self odds"},

    {"embedding", CATEGORY_GATHER_SCATTER, cost_lookup, "table indices"},
    {"index_select", CATEGORY_GATHER_SCATTER, cost_lookup, "table dim indices"},
    {"_embedding_bag _embedding_bag_forward_only", CATEGORY_GATHER_SCATTER, cost_lookup,
     "table indices offsets - - - weight ends_with_offset", 1},
    {"embedding_dense_backward", CATEGORY_GATHER_SCATTER, cost_lookup_gradient,
     "gradient indices rows", 1},
    {"gather", CATEGORY_GATHER_SCATTER, cost_gather, "table - indices"},
    {"nll_loss_forward nll_loss2d_forward", CATEGORY_GATHER_SCATTER, cost_gather,
     "table indices weight reduction"},
    {"nll_loss_backward nll_loss2d_backward", CATEGORY_GATHER_SCATTER, cost_scatter,
     "updates table indices weight"},
    {"scatter", CATEGORY_GATHER_SCATTER, cost_scatter, "table - indices updates"},
    {"scatter_add scatter_reduce", CATEGORY_GATHER_SCATTER, cost_scatter,
     "table - indices updates", 1},
    {"index_add", CATEGORY_GATHER_SCATTER, cost_scatter, "table - indices rows", 1},
    {"index_copy", CATEGORY_GATHER_SCATTER, cost_scatter, "table - indices rows"},
    {"index _index_put_impl _embedding_bag_dense_backward", CATEGORY_GATHER_SCATTER},
    {"sort topk", CATEGORY_SORT},

    {"triton_poi_*", CATEGORY_ELEMENTWISE, cost_triton, .rank = 1},
    {"triton_red_* triton_per_*", CATEGORY_REDUCTION, cost_triton, .rank = 2},
    {"triton_for_*", CATEGORY_ELEMENTWISE, cost_triton},
    {"triton_tem_*", CATEGORY_NONE, cost_triton},
};
/* clang-format on */

static const struct aten_rule *find(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        for (struct span rest = span_from(rules[i].names); rest.data;) {
            struct span known = span_split(&rest, ' ');
            struct span stem = span_without_suffix(known, "*");
            struct span start = {name.data,
                                 stem.size < known.size ? MIN(stem.size, name.size) : name.size};

            if (known.size && span_equal(start, stem))
                return &rules[i];
        }
    }
    return NULL;
}

const struct aten_rule *aten_rule_find(const char *name)
{
    struct span own = span_without_prefix(span_from(name), "aten::");

    /* Anyone may call an op of their own "add". */
    if (own.data == name && !strstr(name, "::") && !string_starts_with(name, "triton_"))
        return NULL;
    if (!span_ends_with(own, "__"))
        own = span_without_suffix(own, "_");

    const struct aten_rule *rule = find(own);

    return rule || !span_starts_with(own, "_foreach_")
               ? rule
               : find(span_without_prefix(own, "_foreach_"));
}

enum category aten_rule_category(const struct aten_rule *rule)
{
    return rule ? rule->category : CATEGORY_NONE;
}

bool aten_rule_reads_batch(const struct aten_rule *rule)
{
    return rule && rule->category == CATEGORY_ATTENTION_FORWARD;
}

bool aten_rule_is_of_matrices(const struct aten_rule *rule)
{
    return rule && rule->function && category_is_matrix_work(rule->category);
}
