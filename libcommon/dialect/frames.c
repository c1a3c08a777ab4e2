#include "dialect/frames.h"

#include "base/text.h"
#include "dialect/names.h"

/* Patterns for the path of a file, with a slash before it. The first that fits counts. */
static const struct name_rule authors[] = {
    {"/<*", AUTHOR_NONE},
    {"*/torch/*", AUTHOR_NONE},
    {"*/torchinductor_*", AUTHOR_NONE},
    {"*/torch_compile_cache/*", AUTHOR_NONE},
    {"*/triton/*", AUTHOR_NONE},
    {"*-packages/jax/*", AUTHOR_NONE},
    {"*-packages/jaxlib/*", AUTHOR_NONE},
    {"*/torch_guard.py", AUTHOR_NONE},
    {"*/multiprocessing/*", AUTHOR_NONE},
    {"*/concurrent/futures/*", AUTHOR_NONE},
    {"*/asyncio/*", AUTHOR_NONE},
    {"*/threading.py", AUTHOR_NONE},
    {"*/contextlib.py", AUTHOR_NONE},
    {"*/functools.py", AUTHOR_NONE},
    {"*/runpy.py", AUTHOR_NONE},
    {"/copy.py", AUTHOR_NONE},
    /* A model is the user's, whichever package ships it. */
    {"*/models/*", AUTHOR_USER},
    {"*/transformers/*", AUTHOR_LIBRARY},
    {"*/vllm/*", AUTHOR_LIBRARY},
    {"*/sglang/*", AUTHOR_LIBRARY},
    {"*/sgl_kernel/*", AUTHOR_LIBRARY},
    {"*/aiter/*", AUTHOR_LIBRARY},
    {"*/flash_attn/*", AUTHOR_LIBRARY},
    {"*/flashinfer/*", AUTHOR_LIBRARY},
    {"*/triton_kernels/*", AUTHOR_LIBRARY},
    {"*/xformers/*", AUTHOR_LIBRARY},
    {"*/transformer_engine/*", AUTHOR_LIBRARY},
    {"*/apex/*", AUTHOR_LIBRARY},
    {"*/deepspeed/*", AUTHOR_LIBRARY},
    {"*/accelerate/*", AUTHOR_LIBRARY},
    {"*lightning/*", AUTHOR_LIBRARY},
    {"*/einops/*", AUTHOR_LIBRARY},
    {"*/torchvision/*", AUTHOR_LIBRARY},
    {"*-packages/*", AUTHOR_LIBRARY},
    {NULL, AUTHOR_USER},
};

/* "<built-in method to of Tensor object at 0x7f00>" */
static struct span built_in_name(struct span frame)
{
    if (!span_starts_with(frame, "<built-in "))
        return (struct span){0};
    span_split(&frame, ' ');
    span_split(&frame, ' ');
    return span_without_suffix(span_split(&frame, ' '), ">");
}

/* "train.py(82): train_step" */
static struct source_line read_pytorchs(struct span frame)
{
    const char *close = frame.size ? memmem(frame.data, frame.size, "): ", strlen("): ")) : NULL;
    const char *open = close ? memrchr(frame.data, '(', (size_t)(close - frame.data)) : NULL;
    struct buffer path SCOPED(buffer_free) = {0};
    uint64_t number;

    if (!open)
        return (struct source_line){.function = built_in_name(frame)};

    struct source_line source = {
        .file = {frame.data, (size_t)(open - frame.data)},
        .line = {open + 1, (size_t)(close - open) - 1},
        .function = span_after(frame, (size_t)(close - frame.data) + strlen("): "))};

    buffer_append_char(&path, '/');
    buffer_append_span(&path, source.file);
    if (text_to_unsigned(source.line, &number))
        source.author = name_look_up(buffer_string(&path), authors, 0);
    return source;
}

/* XLA gives no directory, so these are the files of JAX, NumPy and Python that a loop goes through.
 */
static const char *const known_files[] = {"<*",
                                          "_*",
                                          "abc.py",
                                          "ad.py",
                                          "ad_checkpoint.py",
                                          "api.py",
                                          "api_util.py",
                                          "array.py",
                                          "array_constructors.py",
                                          "array_methods.py",
                                          "arrayprint.py",
                                          "base_events.py",
                                          "batching.py",
                                          "cli.py",
                                          "compilation.py",
                                          "compiler.py",
                                          "config.py",
                                          "connection.py",
                                          "contextlib.py",
                                          "copy.py",
                                          "core.py",
                                          "custom_derivatives.py",
                                          "dataclasses.py",
                                          "dispatch.py",
                                          "dtypes.py",
                                          "encoder.py",
                                          "enum.py",
                                          "fromnumeric.py",
                                          "functools.py",
                                          "graph.py",
                                          "indexing.py",
                                          "inspect.py",
                                          "lax.py",
                                          "lax_numpy.py",
                                          "linear_util.py",
                                          "mesh.py",
                                          "mlir.py",
                                          "multihost_utils.py",
                                          "numeric.py",
                                          "partial_eval.py",
                                          "pjit.py",
                                          "pmap.py",
                                          "profiler.py",
                                          "pxla.py",
                                          "queue.py",
                                          "queues.py",
                                          "random.py",
                                          "reductions.py",
                                          "runpy.py",
                                          "selectors.py",
                                          "shape_base.py",
                                          "sharding.py",
                                          "sharding_impls.py",
                                          "source_info_util.py",
                                          "stages.py",
                                          "thread.py",
                                          "threading.py",
                                          "traceback_util.py",
                                          "tree.py",
                                          "tree_util.py",
                                          "ufunc_api.py",
                                          "ufuncs.py",
                                          "util.py",
                                          "xla_bridge.py",
                                          NULL};

/* "train.py:82 train_step", or "time sleep" */
static struct source_line read_xlas(struct span frame)
{
    struct span place = span_split(&frame, ' ');
    struct source_line source = {.file = span_split(&place, ':'), .function = frame};
    struct buffer file SCOPED(buffer_free) = {0};
    uint64_t number;

    source.line = place;
    buffer_append_span(&file, source.file);
    if (text_to_unsigned(source.line, &number) &&
        !name_fits_any(buffer_string(&file), known_files, 0))
        source.author = AUTHOR_USER;
    return source;
}

struct source_line frame_read(struct span name)
{
    return span_starts_with(name, "$") ? read_xlas(span_after(name, 1)) : read_pytorchs(name);
}

/* Outside the installed packages. Code that a compiler has made of the user's is still theirs. */
static const struct name_rule loose_authors[] = {
    {"<frozen *", AUTHOR_NONE},
    {"<ipython-*", AUTHOR_USER},
    {"<*", AUTHOR_LIBRARY},
    {"*/lib/python[23]*", AUTHOR_NONE},
    {"*/Lib/*", AUTHOR_NONE},
    {"*/jax/_src/*", AUTHOR_NONE},
    {"*/torch/@(_*|nn/*|autograd/*|optim/*|utils/*|cuda/*|amp/*|distributed/*|functional.py)",
     AUTHOR_NONE},
    {"*.py", AUTHOR_USER},
    {NULL, AUTHOR_NONE},
};

enum author file_author(struct span path)
{
    struct buffer slashed SCOPED(buffer_free) = {0};

    for (size_t i = 0; i < path.size; i++)
        buffer_append_char(&slashed, (char)(path.data[i] == '\\' ? '/' : path.data[i]));

    const char *whole = buffer_string(&slashed);
    const char *installed = strstr(whole, "-packages/");

    if (installed)
        return span_ends_with(path, ".py") ? name_look_up(installed, authors, 0) : AUTHOR_NONE;
    return name_look_up(whole, loose_authors, FNM_EXTMATCH);
}

struct span file_name(struct span path)
{
    size_t start = path.size;

    while (start && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return span_after(path, start);
}

/* "at::_ops::bmm::call(...)" or "torch::autograd::generated::BmmBackward0::apply(...)" */
struct span frame_operation(struct span function)
{
    struct span rest = span_without_prefix(span_without_prefix(function, "at::_ops::"),
                                           "torch::autograd::generated::");
    bool is_within = rest.size < function.size;
    struct span name = span_split(&rest, ':');

    return is_within && (span_starts_with(rest, ":call(") || span_starts_with(rest, ":apply("))
               ? name
               : (struct span){0};
}
