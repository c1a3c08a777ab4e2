#include "model/short_name.h"

#include "base/text.h"
#include "dialect/names.h"

#include <ctype.h>

#define LONGEST 70
#define ANONYMOUS "(anonymous namespace)::"

/* The telling words come early. */
#define SEARCHED_BYTES (4 * KIB)

/* Each part of a mangled name follows its length. */
static struct span take_mangled_word(const char **text)
{
    char *word;
    size_t declared = strtoul(*text, &word, 10);
    size_t size = strnlen(word, declared);

    *text = word + size;
    return (struct span){word, size};
}

/* "_ZN2at6native4fillI..." */
static const char *append_mangled(struct buffer *out, const char *text)
{
    for (text += strspn(text, "NLK"); isdigit((unsigned char)*text);) {
        struct span word = take_mangled_word(&text);

        if (!span_starts_with(word, "_GLOBAL__N")) {
            buffer_append_string(out, out->size ? "::" : "");
            buffer_append_span(out, word);
        }
    }
    return text;
}

static const char *append_plain(struct buffer *out, struct span text)
{
    const char *arguments = "";
    size_t depth = 0;

    text = span_without_suffix(text, ".kd");
    for (size_t i = span_starts_with(text, "void ") ? strlen("void ") : 0; i < text.size; i++) {
        char c = text.data[i];

        arguments = c == '<' && !*arguments ? &text.data[i] : arguments;
        if (span_starts_with(span_after(text, i), ANONYMOUS))
            i += strlen(ANONYMOUS) - 1;
        else if (c == '(' && !depth && i && text.data[i - 1] != ' ')
            break;
        else if (c == '<' || (c == '>' && depth))
            depth += c == '<' ? 1 : SIZE_MAX;
        else if (!depth)
            buffer_append_char(out, c);
    }
    return arguments;
}

/* Returns what follows it, from its template's arguments on; "" if it has none. */
static const char *append_function(struct buffer *out, const char *kernel)
{
    struct span text = span_from(kernel);
    const char *rest = "";

    /* A TPU's event is named "%fusion.1 = f32[8] ...". */
    if (span_starts_with(text, "%")) {
        text = span_after(text, 1);
        buffer_append_span(out, span_split(&text, ' '));
    } else if (span_starts_with(text, "_Z")) {
        rest = append_mangled(out, kernel + strlen("_Z"));
    } else {
        rest = append_plain(out, text);
    }
    if (!out->size)
        buffer_append_string(out, kernel);
    return rest;
}

/* The words of its template's arguments. */

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Empty for a number or a namespace. It ends the text at the last bracket of the arguments. */
static struct span take_plain_word(const char **text, size_t *depth)
{
    struct span word = {*text, 0};

    while (is_in_word(word.data[word.size]))
        word.size++;
    *depth += **text == '<' ? 1 : **text == '>' ? SIZE_MAX : 0;
    *text = *depth ? *text + MAX(word.size, 1U) : "";
    return isdigit((unsigned char)*word.data) || string_starts_with(*text, "::") ? (struct span){0}
                                                                                 : word;
}

/* In a mangled name, the digits after "Li" are a value, and those before "_" refer back. */
static struct span take_word(const char **text, bool is_mangled, size_t *depth)
{
    if (!is_mangled)
        return take_plain_word(text, depth);

    bool is_value = **text == 'L' && islower((unsigned char)(*text)[1]);
    size_t digits = strspn(*text + (is_value ? 2 : 0), "0123456789");

    if (!is_value && digits && isalpha((unsigned char)(*text)[digits]))
        return take_mangled_word(text);
    *text += is_value ? 2 + digits : MAX(digits, 1U);
    return (struct span){0};
}

/* Returns whether any is telling. */
static bool append_arguments(struct buffer *out, const char *text, bool is_mangled)
{
    struct map seen SCOPED(map_free) = {0};
    size_t depth = 0;

    for (size_t turns = 0; *text && out->size <= LONGEST && turns < SEARCHED_BYTES; turns++) {
        struct span word = take_word(&text, is_mangled, &depth);
        bool fresh = false;

        if (!word.size || kernel_word_is_idle(word))
            continue;
        map_insert(&seen, word, 0, &fresh);
        if (fresh && seen.values.count > 1 && out->size + word.size + 1 >= LONGEST)
            break;
        if (fresh) {
            buffer_append_char(out, seen.values.count > 1 ? ' ' : '[');
            buffer_append_span(out, word);
        }
    }
    if (seen.values.count)
        buffer_append_char(out, ']');
    return seen.values.count;
}

/* How much of a name is shown. */
enum detail {
    DETAIL_FUNCTION,
    DETAIL_USUAL,
    DETAIL_ARGUMENTS,
    DETAIL_HASH,
};

/* With arguments to show, only the function's outermost namespace is kept, and PyTorch's is not. */
static void shorten_function(struct buffer *out)
{
    const char *name = buffer_string(out);
    const char *last = strrchr(name, ':');
    size_t kept = string_starts_with(name, "at::") ? 0 : strcspn(name, ":") + strlen("::");

    if (last && name + kept <= last) {
        memmove(out->data + kept, last + 1, strlen(last));
        out->size = strlen(out->data);
    }
}

/* "cutlass::Kernel[cutlass_80_simt_sgemm]": an argument that repeats the namespace is the name. */
static void drop_frame(struct buffer *out)
{
    const char *name = buffer_string(out);
    const char *word = strchr(name, '[');
    size_t size = strcspn(name, ":");

    if (word && !strchr(word, ' ') && strncmp(word + 1, name, size) == 0 && word[1 + size] == '_') {
        out->size = strlen(word) - strlen("[]");
        memmove(out->data, word + 1, out->size);
    }
}

static struct phrase phrase_in(const char *kernel, enum detail detail)
{
    struct buffer out SCOPED(buffer_free) = {0};
    const char *rest = append_function(&out, kernel);

    if (*rest && (detail > DETAIL_USUAL || (detail && kernel_only_wraps(buffer_string(&out))))) {
        struct phrase whole = phrase_of("%s", buffer_string(&out));

        shorten_function(&out);
        if (append_arguments(&out, rest, string_starts_with(kernel, "_Z"))) {
            drop_frame(&out);
        } else {
            out.size = 0;
            buffer_append_string(&out, whole.text);
        }
    }
    if (out.size > LONGEST) {
        out.size = LONGEST;
        while (out.size && ((uint8_t)out.data[out.size] & 0xc0) == 0x80)
            out.size--;
        buffer_append_string(&out, "...");
    }
    if (detail == DETAIL_HASH)
        buffer_printf(&out, " #%05" PRIx64, hash_bytes(span_from(kernel)) & 0xfffff);
    return phrase_of("%s", buffer_string(&out));
}

struct phrase function_phrase(const char *kernel)
{
    return phrase_in(kernel, DETAIL_FUNCTION);
}

struct phrase name_phrase(const char *kernel)
{
    return phrase_in(kernel, DETAIL_USUAL);
}

/* Telling a stream's kernels apart. */

struct short_name {
    const char *kernel;
    size_t *sharers; /* in the map of strings, whose key is the name */
};

static void give_name(struct short_names *names, struct short_name *name, enum detail detail)
{
    name->sharers = map_insert(&names->strings, span_from(phrase_in(name->kernel, detail).text),
                               sizeof *name->sharers, NULL);
}

static struct short_name *find_name(struct short_names *names, const char *kernel)
{
    struct short_name key = {kernel};
    struct short_name *name = map_adopt(&names->by_name, SPAN_OF(key), sizeof kernel, NULL);

    if (!name->sharers)
        give_name(names, name, DETAIL_USUAL);
    return name;
}

static void make_all(struct short_names *names)
{
    const struct map *ops = &names->profile->ops;

    for (size_t i = 0; i < ops->values.count; i++) {
        const struct op *op = ops->values.items[i];

        if (op->kind & OP_KERNEL)
            find_name(names, op->name);
    }

    struct short_name **list = (struct short_name **)names->by_name.values.items;
    size_t count = names->by_name.values.count;

    for (enum detail detail = DETAIL_ARGUMENTS; detail <= DETAIL_HASH; detail++) {
        for (size_t i = 0; i < count; i++)
            *list[i]->sharers = 0;
        for (size_t i = 0; i < count; i++)
            ++*list[i]->sharers;
        for (size_t i = 0; i < count; i++) {
            if (*list[i]->sharers > 1 && !span_is(map_key(list[i]->sharers), list[i]->kernel))
                give_name(names, list[i], detail);
        }
    }
    names->is_made = true;
}

const char *short_name_of(struct short_names *names, const char *kernel)
{
    if (!names->is_made)
        make_all(names);
    return map_key(find_name(names, kernel)->sharers).data;
}

void short_names_free(struct short_names *names)
{
    map_free(&names->by_name);
    map_free(&names->strings);
}
