/* One file of a dump. A module is parsed here to find its faults, and goes on as it was written. */
#include "base/limits.h"
#include "base/text.h"
#include "hlo/read.h"
#include "hlo/text/lexer.h"
#include "import/formats.h"

struct dump_name dump_name_of(const char *path)
{
    struct span rest = path_base(span_from(path));
    struct dump_name name = {.module = span_split(&rest, '.')};

    if (strcmp(path, "-") == 0)
        return (struct dump_name){0};
    if (span_starts_with(name.module, DUMP_PREFIX) && rest.size &&
        text_to_unsigned(span_without_prefix(name.module, DUMP_PREFIX), &name.program_id)) {
        name.has_program_id = true;
        name.module = span_split(&rest, '.');
        return name;
    }
    name.has_program_id = text_take_bracketed_id(&name.module, &name.program_id);
    return name;
}

static void pack_name(const struct draft *draft, const char *key, const struct dump_name *name)
{
    if (name->module.size)
        pack_text(draft_field(draft, key), name->module);
    if (name->has_program_id)
        pack_unsigned(draft_field(draft, "program_id"), name->program_id);
}

/*
 * A buffer assignment. Under each allocation are the values that live in it:
 *
 *     allocation 6: size 79691792, preallocated-temp:
 *      value: <7 custom-call.1{1} @0> (size=79691776,offset=0): s8[79691776]{0}
 */

struct allocation {
    int64_t number;
    int64_t bytes;
    struct span use;
};

static bool expect_word(struct lexer *lexer, const char *word, struct error *error)
{
    return lexer_accept_word(lexer, word) || lexer_expected(lexer, word, error);
}

/* From the current token to the end of its line. */
static struct span take_line(struct lexer *lexer)
{
    struct span line = {lexer->token.data, 0};

    while (lexer->kind != TOKEN_END && (!lexer->starts_line || !line.size)) {
        line.size = (size_t)(lexer->token.data + lexer->token.size - line.data);
        lexer_next(lexer);
    }
    return line;
}

static bool read_allocation(struct lexer *lexer, struct allocation *allocation, struct error *error)
{
    *allocation = (struct allocation){0};
    if (!lexer_expect_size(lexer, &allocation->number, error) || !lexer_expect(lexer, ':', error))
        return false;
    /* Earlier versions give an address first. */
    if (span_starts_with(lexer->token, "0x")) {
        lexer_next(lexer);
        lexer_accept(lexer, ',');
    }
    if (!expect_word(lexer, "size", error) || !lexer_expect_size(lexer, &allocation->bytes, error))
        return false;
    lexer_accept(lexer, ',');
    if (!lexer->starts_line)
        allocation->use = take_line(lexer);
    allocation->use = span_without_suffix(allocation->use, ":");
    return true;
}

static bool read_figure(struct lexer *lexer, const char *name, int64_t *figure, char after,
                        struct error *error)
{
    return expect_word(lexer, name, error) && lexer_expect(lexer, '=', error) &&
           lexer_expect_size(lexer, figure, error) && lexer_expect(lexer, after, error);
}

static bool write_value(struct import *import, struct lexer *lexer,
                        const struct allocation *allocation, struct error *error)
{
    struct dump_name name = dump_name_of(import->path);
    struct span instruction;
    struct span index = {0};
    int64_t id = 0;
    int64_t bytes = 0;
    int64_t offset = 0;

    if (!lexer_expect(lexer, ':', error) || !lexer_expect(lexer, '<', error) ||
        !lexer_expect_size(lexer, &id, error) ||
        !lexer_expect_name(lexer, "an instruction", &instruction, error) ||
        (lexer_at(lexer, '{') && !lexer_skip_group(lexer, &index, error)))
        return false;
    while (!lexer_at(lexer, '>') && lexer->kind != TOKEN_END && !lexer->starts_line)
        lexer_next(lexer);
    if (!lexer_expect(lexer, '>', error) || !lexer_expect(lexer, '(', error) ||
        !read_figure(lexer, "size", &bytes, ',', error) ||
        !read_figure(lexer, "offset", &offset, ')', error) || !lexer_expect(lexer, ':', error))
        return false;
    if (lexer->kind == TOKEN_END || lexer->starts_line)
        return lexer_expected(lexer, "a shape", error);

    struct draft buffer = draft_open(stream_buffer(import->writer), "buffer");

    pack_name(&buffer, "module", &name);
    pack_text(draft_field(&buffer, "op"), instruction);
    pack_text(draft_field(&buffer, "index"), index);
    pack_text(draft_field(&buffer, "shape"), take_line(lexer));
    pack_signed(draft_field(&buffer, "bytes"), bytes);
    pack_signed(draft_field(&buffer, "offset"), offset);
    pack_signed(draft_field(&buffer, "allocation"), allocation->number);
    pack_signed(draft_field(&buffer, "allocation_bytes"), allocation->bytes);
    pack_text(draft_field(&buffer, "use"), allocation->use);
    stream_commit(import->writer);
    return true;
}

/* "  fusion.3{1}:5-23", in the same file or, with later versions, in one of its own. */
static bool write_lives(struct import *import, struct span text, struct error *error)
{
    static const char heading[] = "BufferLiveRange:";
    const char *start = memmem(text.data, text.size, heading, strlen(heading));
    struct dump_name name = dump_name_of(import->path);

    for (struct span rest = {start, start ? text.size - (size_t)(start - text.data) : 0};
         span_split(&rest, '\n').data;) {
        struct span next = rest;
        struct span line = span_trim(span_split(&next, '\n'));
        const char *brace = line.size ? memchr(line.data, '{', line.size) : NULL;
        struct span range = line;
        struct span value = span_split(&range, ':');
        uint64_t first;
        uint64_t last;

        if (!line.size || span_starts_with(line, "Live ranges"))
            break;
        if (!brace || brace > value.data + value.size ||
            !text_to_unsigned(span_split(&range, '-'), &first) || !text_to_unsigned(range, &last))
            return FAIL(error, "expected a live range, and found '%.*s'; dump it again",
                        SPAN_PRINTF(line));

        struct draft life = draft_open(stream_buffer(import->writer), "live_range");

        pack_name(&life, "module", &name);
        pack_text(draft_field(&life, "op"), (struct span){line.data, (size_t)(brace - line.data)});
        pack_text(draft_field(&life, "index"), span_after(value, (size_t)(brace - line.data)));
        pack_unsigned(draft_field(&life, "first"), first);
        pack_unsigned(draft_field(&life, "last"), last);
        stream_commit(import->writer);
    }
    return true;
}

static bool write_buffers(struct import *import, struct span text, struct error *error)
{
    struct lexer lexer = lexer_start(text);
    struct allocation allocation;

    take_line(&lexer);
    while (lexer_accept_word(&lexer, "allocation")) {
        if (!read_allocation(&lexer, &allocation, error))
            return false;
        while (lexer_accept_word(&lexer, "value")) {
            if (!write_value(import, &lexer, &allocation, error))
                return false;
        }
    }
    return lexer.kind == TOKEN_END || lexer_at_word(&lexer, "Total") ||
           lexer_at_word(&lexer, "Used") || lexer_expected(&lexer, "allocation or value", error);
}

/* A module. */

static bool write_module(struct import *import, const char *format, struct span bytes,
                         struct error *error)
{
    struct dump_name name = dump_name_of(import->path);
    struct hlo_module module SCOPED(hlo_module_free) = {0};

    if (!hlo_read(&module, format, bytes, error))
        return false;
    if (!module.entry)
        return FAIL(error, "the module has no computation; dump it again");
    if (module.name)
        name.module = span_from(module.name);
    if (!name.has_program_id && module.id)
        name = (struct dump_name){name.module, true, module.id};

    struct draft draft = draft_open(stream_buffer(import->writer), "module");

    pack_name(&draft, "name", &name);
    draft_string(&draft, "format", format);
    pack_boolean(draft_field(&draft, "shared"), true);
    pack_bytes(draft_field(&draft, "data"), bytes);
    stream_commit(import->writer);
    return true;
}

static bool read_file(struct import *import, struct error *error)
{
    struct input *input = import->input;
    enum format format = import->format;

    if (format != FORMAT_HLO_PROTO && format != FORMAT_HLO_TEXT && format != FORMAT_TEXT)
        return sniff_reject(format, "HLO", error);
    import_open_source(import, "hlo", 0);
    if (!input_read_all(input, LIMIT_MODULE_BYTES, error))
        return false;
    if (format == FORMAT_HLO_PROTO)
        return write_module(import, HLO_FORMAT_PROTO, input->unread, error);

    struct span start = span_trim(input->unread);

    if (span_starts_with(start, "BufferAssignment:"))
        return write_buffers(import, input->unread, error) &&
               write_lives(import, input->unread, error);
    if (span_starts_with(start, "HloLiveRange"))
        return write_lives(import, input->unread, error);
    if (span_starts_with(start, "module @") || span_starts_with(start, "#loc"))
        return FAIL(error, "not HLO: it is MLIR; in JAX, use lower().as_text('hlo') or "
                           "compile().as_text()");
    return write_module(import, HLO_FORMAT_TEXT, input->unread, error);
}

const struct importer dump_importer = {
    .search = search_dumps,
    .none_found = "there is no *after_optimizations.txt below it; run with "
                  "XLA_FLAGS=--xla_dump_to=DIR and with no compilation cache",
    .read = read_file,
};
