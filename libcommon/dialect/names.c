#include "dialect/names.h"

#include "base/text.h"

#include <ctype.h>

/* Older versions of JAX put this in every scope. */
#define MAIN_SCOPE "jit(main)/"

/* Some of AMD's profilers put this after a kernel's name. */
#define ROCM_SUFFIX ".kd"

bool name_fits_any(const char *name, const char *const *patterns, int flags)
{
    while (name && *patterns && fnmatch(*patterns, name, flags) != 0)
        patterns++;
    return name && *patterns;
}

unsigned name_look_up(const char *name, const struct name_rule *rules, int flags)
{
    while (rules->pattern && (!name || fnmatch(rules->pattern, name, flags) != 0))
        rules++;
    return rules->meaning;
}

bool op_is_transfer(const struct op *op)
{
    return op->kind & OP_COPY || string_starts_with(op->name, "Memcpy") ||
           string_starts_with(op->name, "__amd_rocclr_copy") ||
           (string_starts_with(op->name, "Copy") && strstr(op->name, "To"));
}

bool kernel_only_copies(const char *name)
{
    return strstr(name, "direct_copy_kernel");
}

bool kernel_only_transposes(const char *name, const char *short_name)
{
    static const char *const moves[] = {"*transpose*", "*n[ch][hw][wc]Ton*", NULL};
    static const char *const computes[] = {"*mul*", "*dot*", "*add*", "*fused*", "*quant*", NULL};

    return name_fits_any(name, moves, FNM_CASEFOLD) &&
           !name_fits_any(short_name, computes, FNM_CASEFOLD);
}

bool kernel_is_of_runtime(const char *name)
{
    static const char *const names[] = {"__amd_rocclr_*", "memcpy[0-9]*", "memset[0-9]*", NULL};

    return name_fits_any(name, names, 0);
}

bool kernel_is_inductors(const char *name)
{
    return string_starts_with(name, "triton_");
}

bool kernel_only_wraps(const char *function)
{
    static const char *const frames[] = {"cutlass*::Kernel*",
                                         "*::device_kernel",
                                         "*::kentry",
                                         "*gem[mv]*::kernel",
                                         "at::*elementwise_kernel*",
                                         "at::*::reduce_kernel",
                                         "*::multi_tensor_apply_kernel",
                                         NULL};

    return name_fits_any(function, frames, 0);
}

bool kernel_word_is_idle(struct span word)
{
    static const char *const words[] = {"anonymous",
                                        "namespace",
                                        "lambda",
                                        "operator",
                                        "const",
                                        "unsigned",
                                        "int",
                                        "char",
                                        "void",
                                        "true",
                                        "false",
                                        "auto",
                                        "at",
                                        "native",
                                        "c10",
                                        "std",
                                        "detail",
                                        "array",
                                        "Array",
                                        "tuple",
                                        "cute",
                                        "cutlass",
                                        "kernel",
                                        "gemm",
                                        "collective",
                                        "TensorIterator",
                                        "TensorIteratorBase",
                                        "Scalar",
                                        "ReduceOp",
                                        "func_wrapper_t",
                                        "OffsetCalculator",
                                        "TrivialOffsetCalculator",
                                        "LoadWithoutCast",
                                        "StoreWithoutCast",
                                        "TensorListMetadata",
                                        "FusedOptimizerTensorListMetadata",
                                        "TensorListScalarListMetadata",
                                        "gpu_kernel_impl",
                                        "gpu_kernel_impl_nocast",
                                        NULL};

    return span_is_among(word, words);
}

enum pass scope_pass(const char *scope)
{
    static const struct name_rule passes[] = {
        {"*rematted_computation*", PASS_RECOMPUTATION},
        {"*transpose(*jvp(*", PASS_BACKWARD},
        {"*gradient_tape/*", PASS_BACKWARD},
        {"gradients/*", PASS_BACKWARD},
        {"*jvp(*", PASS_FORWARD},
        {NULL, PASS_OTHER},
    };

    return name_look_up(scope, passes, 0);
}

bool name_is_of_optimiser(const char *name)
{
    static const char *const words[] = {
        "*optax*",         "*optimi[sz]er*",    "*adam*", "*adafactor*", "*sgd*",
        "*apply_updates*", "*apply_gradients*", NULL};

    return name_fits_any(name, words, FNM_CASEFOLD);
}

bool scope_is_backward(const char *scope)
{
    return scope && strstr(scope, "transpose(jvp(");
}

struct span function_of_module(const char *module)
{
    return span_without_prefix(span_without_prefix(span_from(module), "jit_"), "_");
}

static struct span without_numbering(struct span name, const char *separators)
{
    for (;;) {
        size_t size = name.size;

        while (size && isdigit((unsigned char)name.data[size - 1]))
            size--;
        if (size == name.size || size < 2 || !strchr(separators, name.data[size - 1]))
            return name;
        name.size = size - 1;
    }
}

struct span hlo_name_stem(const char *name)
{
    return without_numbering(span_from(name), ".");
}

void instruction_append_family(struct buffer *out, const char *name)
{
    struct span rest = span_from(name);

    buffer_append_span(out, span_split(&rest, '.'));
    while (rest.data) {
        struct span part = span_split(&rest, '.');

        if (!text_is_integer(part)) {
            buffer_append_char(out, '.');
            buffer_append_span(out, part);
        }
    }
}

static struct span without_any_numbering(struct span name)
{
    return without_numbering(without_numbering(name, "."), "_");
}

/* XLA and Inductor number the kernels that they generate. A library's digits are its sizes. */
struct span kernel_stem(const char *kernel, bool is_of_module)
{
    struct span name = span_without_suffix(span_from(kernel), ROCM_SUFFIX);

    return is_of_module || kernel_is_inductors(kernel) ? without_any_numbering(name) : name;
}

struct span kernel_family(const char *kernel)
{
    return without_numbering(span_without_suffix(span_from(kernel), ROCM_SUFFIX), "._");
}

struct span scope_without_parameters(struct span scope)
{
    size_t size = scope.size;

    for (size_t depth = 0; span_ends_with(scope, "]") && size--;) {
        depth += scope.data[size] == ']';
        if (scope.data[size] == '[' && !--depth)
            return memchr(scope.data, '/', size) ? (struct span){scope.data, size} : scope;
    }
    return scope;
}

void scope_append_stem(struct buffer *out, const char *scope)
{
    const char *found;

    for (; scope && (found = strstr(scope, MAIN_SCOPE)); scope = found + strlen(MAIN_SCOPE))
        buffer_append(out, scope, (size_t)(found - scope));
    buffer_append_string(out, scope);
}

/* Digits before a letter, as in "Conv2d", are part of a word. Old scopes end in "[parameters]". */
void name_append_folded(struct buffer *out, struct span name)
{
    for (size_t i = 0, end = 0; i < name.size; i = end) {
        if (name.data[i] == '[' && span_ends_with(name, "]") &&
            !memchr(name.data + i, '/', name.size - i)) {
            buffer_append_span(out, span_after(name, i));
            return;
        }
        while (end < name.size && isdigit((unsigned char)name.data[end]))
            end++;
        if (end > i && (end == name.size || !isalpha((unsigned char)name.data[end]))) {
            buffer_append_char(out, '*');
            continue;
        }
        end += end == i;
        buffer_append(out, name.data + i, end - i);
    }
}

struct path_parts {
    VECTOR(struct span) list;
};

static void split_path(struct path_parts *parts, const char *path)
{
    for (struct span rest = span_from(path); rest.data;)
        VECTOR_PUSH(&parts->list, span_split(&rest, '/'));
}

/* Appends the part, or its folded form, if that is also the other's. */
static bool append_alike(struct buffer *out, struct span a, struct span b)
{
    struct buffer folded SCOPED(buffer_free) = {0};

    name_append_folded(&folded, a);

    struct span first = {NULL, folded.size};

    name_append_folded(&folded, b);
    first.data = folded.data;
    if (!span_equal(first, span_after(buffer_span(&folded), first.size)))
        return false;
    if (out) {
        buffer_append_string(out, out->size ? "/" : "");
        buffer_append_span(out, span_equal(a, b) ? a : first);
    }
    return true;
}

void scope_append_common(struct buffer *out, const char *a, const char *b)
{
    struct path_parts paths[2] = {0};
    size_t head = 0;
    size_t tail = 0;

    split_path(&paths[0], a);
    split_path(&paths[1], b);

    const struct span *parts[] = {paths[0].list.items, paths[1].list.items};
    const size_t counts[] = {paths[0].list.count, paths[1].list.count};
    size_t least = MIN(counts[0], counts[1]);

    while (head < least && !span_is(parts[0][head], "*") &&
           append_alike(out, parts[0][head], parts[1][head]))
        head++;
    while (head + tail < least && !span_is(parts[0][counts[0] - 1 - tail], "*") &&
           append_alike(NULL, parts[0][counts[0] - 1 - tail], parts[1][counts[1] - 1 - tail]))
        tail++;
    if (head + tail < MAX(counts[0], counts[1]))
        buffer_append_item(out, "/", "*");
    for (; tail; tail--)
        append_alike(out, parts[0][counts[0] - tail], parts[1][counts[1] - tail]);
    vector_free(&paths[0].list);
    vector_free(&paths[1].list);
}

/* Whether the kernel is as "all_to_all" is to "all-to-all". */
static bool is_named_after(struct span kernel, struct span instruction)
{
    for (size_t i = 0; i < MIN(kernel.size, instruction.size); i++) {
        if (kernel.data[i] != instruction.data[i] && kernel.data[i] != '_')
            return false;
    }
    return kernel.size == instruction.size;
}

struct span instruction_kernel_stem(const char *instruction, const char *kernel)
{
    struct span name = span_without_suffix(span_from(kernel), ROCM_SUFFIX);
    struct span stem = without_any_numbering(name);

    return is_named_after(stem, hlo_name_stem(instruction)) ? stem : name;
}

struct span kernel_without_descriptor(const char *name)
{
    return span_without_suffix(span_without_suffix(span_from(name), " [clone .kd]"), ROCM_SUFFIX);
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Empty for a word that only one of the tools prints. */
static struct span respell(struct span word)
{
    static const char *const spellings[][2] = {
        {"void", ""},    {"instance", ""}, {"anonymous", ""}, {"namespace", ""},
        {"unnamed", ""}, {"kd", ""},       {"true", "1"},     {"false", "0"},
    };

    while (isdigit((unsigned char)word.data[0]) &&
           !isdigit((unsigned char)word.data[word.size - 1]))
        word.size--;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (span_is(word, spellings[i][0]))
            return span_from(spellings[i][1]);
    }
    return word;
}

/* The length of a cast before a number, as in "(unsigned long)4"; 0 if the text is none. */
static size_t cast_size(const char *text)
{
    size_t size = *text == '(' ? 1 + strcspn(text + 1, "()") : 0;

    return size && text[size] == ')' &&
                   (isdigit((unsigned char)text[size + 1]) || text[size + 1] == '-')
               ? size + 1
               : 0;
}

uint64_t kernel_fingerprint(const char *name)
{
    uint64_t hashes[2] = {0};
    size_t depth = 0;

    for (const char *at = name; *at;) {
        struct span word = {at, 0};

        while (is_in_word(at[word.size]))
            word.size++;
        if (word.size && !string_starts_with(at + word.size, "::") && respell(word).size) {
            hashes[1] = hash_bytes(respell(word));
            hashes[0] = hash_bytes(SPAN_OF(hashes));
        }
        if (*at == '(' && !depth && !string_starts_with(at, "(anonymous"))
            break;
        depth += *at == '<';
        depth -= depth && *at == '>';
        at += MAX(MAX(word.size, cast_size(at)), 1);
    }
    return hashes[0];
}

bool op_is_batched_product(const char *name)
{
    return strcmp(name, "aten::bmm") == 0 || strcmp(name, "aten::baddbmm") == 0;
}

bool name_is_of_softmax(const char *name)
{
    return strcasestr(name, "softmax") && !strcasestr(name, "log_softmax");
}
