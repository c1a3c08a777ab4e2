/* What the frameworks' names for kernels, programs and scopes give away. */
#pragma once

#include "dialect/pass.h"
#include "stream/profile.h"

#include <fnmatch.h>

/* Patterns and flags are those of fnmatch(). A list ends in NULL, and a NULL name fits nothing. */
bool name_fits_any(const char *name, const char *const *patterns, int flags);

struct name_rule {
    const char *pattern; /* NULL in the last rule, which any name fits */
    unsigned meaning;
};

/* By the first rule that fits. */
unsigned name_look_up(const char *name, const struct name_rule *rules, int flags);

/* Whether it moves data between memories, as opposed to a kernel that happens to copy. */
bool op_is_transfer(const struct op *op);

/* PyTorch's for .contiguous(), .clone() and .to(). */
bool kernel_only_copies(const char *name);

/* Of a kernel that moves data. Its short name lacks the types, which may hold any word. */
bool kernel_only_transposes(const char *name, const char *short_name);

/* Of PyTorch's op, or of a kernel. */
bool op_is_batched_product(const char *name);
bool name_is_of_softmax(const char *name);

/* Whether a runtime launches it for a copy or a memset; and whether Inductor has made it. */
bool kernel_is_of_runtime(const char *name);
bool kernel_is_inductors(const char *name);

/* Whether the function is a frame for many kernels, which its template's arguments tell apart. */
bool kernel_only_wraps(const char *function);

/* Whether a word among those arguments is in too many to tell any apart. */
bool kernel_word_is_idle(struct span word);

/* By JAX's and TensorFlow's marks. A scope that has none, or is NULL, is of no pass. */
enum pass scope_pass(const char *scope);

/* Of a scope or a file. */
bool name_is_of_optimiser(const char *name);

bool scope_is_backward(const char *scope);

/* "add" of "jit_add", or of "jit__add". */
struct span function_of_module(const char *module);

/* What an op is called, without what a recompile or another version of JAX would change. */

/* Of an instruction or a module: "fusion.5.0" is "fusion". */
struct span hlo_name_stem(const char *name);

/* Without any of its numbers: "add.5.clone.1" is "add.clone". */
void instruction_append_family(struct buffer *out, const char *name);

struct span kernel_stem(const char *kernel, bool is_of_module);

/* Without any number: "fusion.12.kd" and "fusion_7" are both "fusion". */
struct span kernel_family(const char *kernel);

/* A kernel that an instruction launched loses its number only if it is named after that. */
struct span instruction_kernel_stem(const char *instruction, const char *kernel);

/* Older scopes end in the "[parameters]" of a primitive, which say little at great length. */
struct span scope_without_parameters(struct span scope);

void scope_append_stem(struct buffer *out, const char *scope);

/* With "*" for each number that counts copies: "layers_3/Conv2d_1" is "layers_*" and "Conv2d_*". */
void name_append_folded(struct buffer *out, struct span name);

/* A pattern that fits both paths: the parts at their ends that are alike, with a "*" between. */
void scope_append_common(struct buffer *out, const char *a, const char *b);

/* Telling that two tools' spellings of a C++ kernel's name are one kernel. */

/* Without what ROCm appends to name a kernel's descriptor. */
struct span kernel_without_descriptor(const char *name);

/* A hash of the function's name and its template arguments, without namespaces, casts and marks. */
uint64_t kernel_fingerprint(const char *name);
