#include "model/classify.h"

#include "base/sheet.h"

#include <fnmatch.h>

/* Patterns for kernels' names, in any letter case. The first that matches counts. */
static const struct {
    const char *pattern;
    enum category category;
} kernel_names[] = {
    /* Inductor's prefix says what a kernel is; the rest lists the ops around it. */
    {"triton_poi_*", CATEGORY_ELEMENTWISE},
    {"triton_for_*", CATEGORY_ELEMENTWISE},
    {"triton_red_*", CATEGORY_REDUCTION},
    {"triton_per_*", CATEGORY_REDUCTION},
    {"triton_tem_*mm*", CATEGORY_GEMM},
    /* Libraries that only communicate, whatever they fuse into it. DeepEP also plans a layout. */
    {"*get_dispatch_layout*", CATEGORY_SORT},
    {"*deep_ep*", CATEGORY_COMMUNICATION},
    {"*dpsk::ep::*", CATEGORY_COMMUNICATION},
    {"*4dpsk2ep*", CATEGORY_COMMUNICATION},
    {"*nvshmem*", CATEGORY_COMMUNICATION},
    {"*pplx*", CATEGORY_COMMUNICATION},
    {"*mori::moe::*", CATEGORY_COMMUNICATION},
    /* Writing to the cache of keys and values, and finding the way in it, are no attention. */
    {"*_and_cache*", CATEGORY_DATA_MOVEMENT},
    {"*store_kv*", CATEGORY_DATA_MOVEMENT},
    {"*set_*kv_buffer*", CATEGORY_DATA_MOVEMENT},
    {"*append*kvcache*", CATEGORY_DATA_MOVEMENT},
    {"*append_paged*", CATEGORY_DATA_MOVEMENT},
    {"*copy_blocks*", CATEGORY_DATA_MOVEMENT},
    {"*kv_indices*", CATEGORY_GATHER_SCATTER},
    {"*page_indices*", CATEGORY_GATHER_SCATTER},
    {"*slot_mapping*", CATEGORY_GATHER_SCATTER},
    /* Names that hold a misleading word. */
    {"*rotary_embedding*", CATEGORY_ELEMENTWISE},
    {"*ApplyRotary*", CATEGORY_ELEMENTWISE},
    {"*flashinfer::gemm::*", CATEGORY_GEMM},
    {"*flashinfer::group_gemm::*", CATEGORY_GEMM},
    {"*flashinfer::norm::*", CATEGORY_REDUCTION},
    {"*flashinfer::sampling::*", CATEGORY_RANDOM},
    {"*flashinfer::activation::*", CATEGORY_ELEMENTWISE},
    {"*gemma_*norm*", CATEGORY_REDUCTION},
    /* JAX names a collective instruction after its primitive. */
    {"psum*", CATEGORY_COMMUNICATION},
    {"pmax*", CATEGORY_COMMUNICATION},
    {"pmin*", CATEGORY_COMMUNICATION},
    {"ppermute*", CATEGORY_COMMUNICATION},
    {"*[nr]ccl*", CATEGORY_COMMUNICATION},
    {"*cross_device_reduce*", CATEGORY_COMMUNICATION},
    {"*all[-_]reduce*", CATEGORY_COMMUNICATION},
    {"*all[-_]gather*", CATEGORY_COMMUNICATION},
    {"*all[-_]to[-_]all*", CATEGORY_COMMUNICATION},
    {"*reduce[-_]scatter*", CATEGORY_COMMUNICATION},
    {"*allreduce*", CATEGORY_COMMUNICATION},
    {"*allgather*", CATEGORY_COMMUNICATION},
    {"*alltoall*", CATEGORY_COMMUNICATION},
    {"*all2all*", CATEGORY_COMMUNICATION},
    {"*reducescatter*", CATEGORY_COMMUNICATION},
    {"*MultiGpuBarrier*", CATEGORY_COMMUNICATION},
    {"*CollectivePermute*", CATEGORY_COMMUNICATION},
    {"*collective[-_]*", CATEGORY_COMMUNICATION},
    {"*memset*", CATEGORY_MEMSET},
    {"*rocclr_fill*", CATEGORY_MEMSET},
    {"*fmha*b[wp][dr]*", CATEGORY_ATTENTION_BACKWARD},
    {"*flash*b[wp][dr]*", CATEGORY_ATTENTION_BACKWARD},
    {"*fmha_cutlassB*", CATEGORY_ATTENTION_BACKWARD},
    {"*attention_backward*", CATEGORY_ATTENTION_BACKWARD},
    {"*attn_bwd*", CATEGORY_ATTENTION_BACKWARD},
    {"*attn_fwd*", CATEGORY_ATTENTION_FORWARD},
    {"*paged_attention*", CATEGORY_ATTENTION_FORWARD},
    {"*fmha*", CATEGORY_ATTENTION_FORWARD},
    {"*flash*", CATEGORY_ATTENTION_FORWARD},
    {"*transformer_engine*", CATEGORY_TRANSFORMER_ENGINE},
    {"*batch_norm*", CATEGORY_REDUCTION},
    {"*batchnorm*", CATEGORY_REDUCTION},
    {"*bn_[bf]w*", CATEGORY_REDUCTION},
    {"*n[ch][hw][wc]Ton[ch][hw][wc]*", CATEGORY_DATA_MOVEMENT},
    {"*elementwise_kernel*", CATEGORY_ELEMENTWISE},
    {"*scudnn*", CATEGORY_CONVOLUTION},
    {"igemm_*", CATEGORY_CONVOLUTION},
    {"*winograd*", CATEGORY_CONVOLUTION},
    {"*convol*", CATEGORY_CONVOLUTION},
    {"*conv[!e]*", CATEGORY_CONVOLUTION},
    {"*[dw]grad*", CATEGORY_CONVOLUTION},
    {"*fprop*", CATEGORY_CONVOLUTION},
    {"*im*2col*", CATEGORY_CONVOLUTION},
    /* All but "fbgemm", a library of embeddings and permutations. */
    {"gem[mv]*", CATEGORY_GEMM},
    {"bgem[mv]*", CATEGORY_GEMM},
    {"*[!b]gem[mv]*", CATEGORY_GEMM},
    {"*[!f]bgem[mv]*", CATEGORY_GEMM},
    {"Cijk_*", CATEGORY_GEMM},
    {"nvjet*", CATEGORY_GEMM},
    {"bmm_*", CATEGORY_GEMM},
    {"*matmul*", CATEGORY_GEMM},
    {"*scaled_mm*", CATEGORY_GEMM},
    {"*grouped_mm*", CATEGORY_GEMM},
    {"fused_moe_kernel*", CATEGORY_GEMM},
    {"*fmoe_*", CATEGORY_GEMM},
    {"*marlin*", CATEGORY_GEMM},
    {"*wvSplitK*", CATEGORY_GEMM},
    {"*attention*bwd*", CATEGORY_ATTENTION_BACKWARD},
    {"*attention*backward*", CATEGORY_ATTENTION_BACKWARD},
    {"*attention*", CATEGORY_ATTENTION_FORWARD},
    {"*attn*", CATEGORY_ATTENTION_FORWARD},
    {"*mla_*", CATEGORY_ATTENTION_FORWARD},
    {"*delta_rule*", CATEGORY_ATTENTION_FORWARD},
    {"_fwd_*kernel*", CATEGORY_ATTENTION_FORWARD},
    {"*fft*", CATEGORY_FFT},
    {"*sort*", CATEGORY_SORT},
    {"*reduc*", CATEGORY_REDUCTION},
    {"*softmax*", CATEGORY_REDUCTION},
    {"*layer*norm*", CATEGORY_REDUCTION},
    {"*rms*norm*", CATEGORY_REDUCTION},
    {"*embedding*", CATEGORY_GATHER_SCATTER},
    {"*permute*", CATEGORY_DATA_MOVEMENT},
    {"*pool*", CATEGORY_REDUCTION},
    {"*gather*", CATEGORY_GATHER_SCATTER},
    {"*scatter*", CATEGORY_GATHER_SCATTER},
    {"*random*", CATEGORY_RANDOM},
    {"*transpose*", CATEGORY_DATA_MOVEMENT},
    {"*concat*", CATEGORY_DATA_MOVEMENT},
    {"SubTensorOp*", CATEGORY_ELEMENTWISE},
    {"*CatArray*", CATEGORY_DATA_MOVEMENT},
    {"*multi_tensor_apply*", CATEGORY_ELEMENTWISE},
    {"*TensorAssignOp*", CATEGORY_ELEMENTWISE},
    {"*elementwise*", CATEGORY_ELEMENTWISE},
    {"loop[_ ]*fusion*", CATEGORY_ELEMENTWISE},
    {"*slice*", CATEGORY_DATA_MOVEMENT},
    {"data formatting", CATEGORY_DATA_MOVEMENT},
    {"copy*", CATEGORY_COPY},
    {"custom-call", CATEGORY_CUSTOM_KERNEL},
    /* Weaker words, which count where no other does. Choosing experts is a kind of sort. */
    {"*topk*", CATEGORY_SORT},
    {"*top_k*", CATEGORY_SORT},
    {"*routing*", CATEGORY_SORT},
    {"*moe_align*", CATEGORY_SORT},
    {"*norm*", CATEGORY_REDUCTION},
    {"*Moments*", CATEGORY_REDUCTION},
    {"*GammaBeta*", CATEGORY_REDUCTION},
    {"*FusedParams*", CATEGORY_REDUCTION},
    {"*InternalGradients*", CATEGORY_REDUCTION},
    {"*scan*", CATEGORY_REDUCTION},
    {"*cumsum*", CATEGORY_REDUCTION},
    {"*_sum*", CATEGORY_REDUCTION},
    {"*argmax*", CATEGORY_REDUCTION},
    {"*nll_loss*", CATEGORY_REDUCTION},
    {"*cross_entropy*", CATEGORY_REDUCTION},
    {"*act_and_mul*", CATEGORY_ELEMENTWISE},
    {"*silu*", CATEGORY_ELEMENTWISE},
    {"*gelu*", CATEGORY_ELEMENTWISE},
    {"*glu*", CATEGORY_ELEMENTWISE},
    {"*activation*", CATEGORY_ELEMENTWISE},
    {"*rotary*", CATEGORY_ELEMENTWISE},
    {"*rope*", CATEGORY_ELEMENTWISE},
    {"*quant*", CATEGORY_ELEMENTWISE},
    {"*cvt_*", CATEGORY_ELEMENTWISE},
    {"*dropout*", CATEGORY_ELEMENTWISE},
    {"*adam*", CATEGORY_ELEMENTWISE},
    {"*index*", CATEGORY_GATHER_SCATTER},
    {"*indices*", CATEGORY_GATHER_SCATTER},
    {"*upsample*", CATEGORY_DATA_MOVEMENT},
    {"*copy*", CATEGORY_DATA_MOVEMENT},
};

/* What a name says, it says in so many bytes. */
#define TELLING_BYTES (8 * KIB)

/* Letters differ in their last five bits, and the two cases of one do not. */
#define LETTER(c) ((unsigned)(c)&31U)

/* Far quicker than fnmatch(), and rules out nearly all: the name must have each pair of letters. */
static bool may_fit(const char *pattern, const uint32_t followers[32])
{
    for (const char *c = pattern; *c; c++) {
        if (*c == '[')
            c = strchr(c, ']');
        else if (*c != '*' && c[1] && c[1] != '*' && c[1] != '[' &&
                 !(followers[LETTER(*c)] >> LETTER(c[1]) & 1))
            return false;
    }
    return true;
}

enum category classify_name(const char *name)
{
    char start[TELLING_BYTES];
    uint32_t followers[32] = {0};
    size_t size = name ? strnlen(name, sizeof start - 1) : 0;

    for (size_t i = 0; i < size; i++) {
        start[i] = name[i];
        followers[LETTER(name[i])] |= 1U << LETTER(name[i + 1]);
    }
    start[size] = '\0';
    for (size_t i = 0; i < COUNT_OF(kernel_names); i++) {
        if (may_fit(kernel_names[i].pattern, followers) &&
            fnmatch(kernel_names[i].pattern, start, FNM_CASEFOLD) == 0)
            return kernel_names[i].category;
    }
    return CATEGORY_UNCATEGORIZED;
}

enum ceiling classify_matrix_mode(const struct op *op)
{
    /* The first that matches counts. Tensile's "_S_B" and "_SB_" are single precision. */
    static const struct name_rule modes[] = {
        {"*bf16*", CEILING_BF16},
        {"*[!b]f16*", CEILING_FP16},
        {"*fp16*", CEILING_FP16},
        {"*half*", CEILING_FP16},
        {"*tf32*", CEILING_TF32},
        {"*tensorop_s1688*", CEILING_TF32},
        {"Cijk_*_S_B*", CEILING_FP32_MATRIX},
        {"Cijk_*_SB_*", CEILING_FP32_MATRIX},
        {"igemm_*_fp32_*", CEILING_FP32_MATRIX},
        {"*[sc]gemm*", CEILING_FP32_VECTOR},
        {"*scudnn*", CEILING_FP32_VECTOR},
        {"*f32f32_f32f32*", CEILING_FP32_VECTOR},
        {"*grad*_engine<float*", CEILING_FP32_VECTOR},
        {NULL, CEILING_COUNT},
    };

    return name_look_up(op->name, modes, 0);
}

enum category classify_kernel(const struct op *op)
{
    if (op_is_transfer(op))
        return CATEGORY_COPY;
    if (op->kind & OP_MEMSET)
        return CATEGORY_MEMSET;
    if (!op->hlo_category)
        return classify_name(op->name);

    /* The name of a TPU's event also names its operands, which would mislead. */
    enum category category = classify_name(op->hlo_category);

    return category == CATEGORY_UNCATEGORIZED ? classify_name(op->hlo_op) : category;
}

enum {
    FIELD_PATTERN,
    FIELD_CATEGORY,
};

static bool is_header(const struct sheet *sheet)
{
    return sheet_has(sheet, FIELD_PATTERN) && sheet_has(sheet, FIELD_CATEGORY);
}

/* A pattern may fit any part of a name. */
static bool read_rule(void *context, const struct sheet *sheet, struct error *error)
{
    struct classifier *classifier = context;
    struct span pattern = sheet_cell(sheet, FIELD_PATTERN);
    struct span category = sheet_cell(sheet, FIELD_CATEGORY);

    if (!pattern.size || !category.size)
        return FAIL(error, "a row lacks its pattern or its category (line %zu); give both",
                    sheet->csv.line);
    VECTOR_PUSH(&classifier->rules,
                (struct category_rule){
                    arena_printf(&classifier->arena, "*%.*s*", (int)pattern.size, pattern.data),
                    arena_copy(&classifier->arena, category)});
    return true;
}

bool classifier_load(struct classifier *classifier, const char *path, struct error *error)
{
    static const char *const names[] = {[FIELD_PATTERN] = "pattern", [FIELD_CATEGORY] = "category"};
    static const struct sheet_form form = {names, COUNT_OF(names), is_header,
                                           "the columns pattern and category", read_rule};

    return sheet_read_file(&form, path, classifier, error);
}

const char *classifier_apply(const struct classifier *classifier, const struct op *op,
                             enum category ours)
{
    for (size_t i = 0; i < classifier->rules.count; i++) {
        const struct category_rule *rule = &classifier->rules.items[i];

        if (fnmatch(rule->pattern, op->name, FNM_CASEFOLD) == 0 ||
            (op->hlo_op && fnmatch(rule->pattern, op->hlo_op, FNM_CASEFOLD) == 0))
            return rule->category;
    }
    return category_name(ours);
}
