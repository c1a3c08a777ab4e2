#include "model/families.h"

#include "base/text.h"
#include "dialect/names.h"
#include "model/short_name.h"

#define LONGEST_SCOPE 70

static const char *keep(struct families *families)
{
    struct span text = buffer_span(&families->text);

    families->text.size = 0;
    return text.size ? map_intern(&families->strings, text) : NULL;
}

/* Instructions with no scope are all called "fusion", and only their costs tell them apart. */
struct family_key family_of(struct families *families, const struct work *work)
{
    bool is_bare = work->key.is_instruction && !work->scope;
    struct family_key key = {.module = work->key.module,
                             .category = work->category,
                             .flops = is_bare ? work->cost.flops : 0,
                             .bytes = is_bare ? work->cost.bytes : 0};

    if (work->key.is_instruction)
        instruction_append_family(&families->text, work->key.name);
    else if (work_is_collective_op(work))
        buffer_append_string(&families->text, function_phrase(work->op->name).text);
    else
        buffer_append_span(&families->text, kernel_stem(work->key.name, work->key.module));
    key.name = keep(families);
    name_append_folded(&families->text, span_from(work->scope));
    key.scope = keep(families);
    return key;
}

void families_free(struct families *families)
{
    map_free(&families->strings);
    buffer_free(&families->text);
}

/* Its end says the most. */
struct phrase scope_phrase(const char *scope)
{
    struct span whole = scope_without_parameters(span_from(scope ? scope : ""));
    const char *slash;
    struct span end = whole;

    while (end.size > LONGEST_SCOPE && (slash = memchr(end.data + 1, '/', end.size - 1)))
        end = span_after(end, (size_t)(slash - end.data));
    return phrase_of("%s%.*s", end.size < whole.size ? "..." : "",
                     (int)MIN(end.size, (size_t)2 * LONGEST_SCOPE), end.data);
}
