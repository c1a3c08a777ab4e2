#include "import/importer.h"

#include "base/limits.h"
#include "base/text.h"
#include "import/search.h"

#include <ctype.h>

/* More bad rows than this are only counted. */
#define NAMED_ROWS 100

/* A quote that has not closed by then never will. */
#define LONGEST_QUOTED_BYTES MIB

struct span take_final_digits(struct span *text)
{
    struct span whole = *text;

    while (text->size && isdigit((unsigned char)text->data[text->size - 1]))
        text->size--;
    return span_after(whole, text->size);
}

struct draft import_define(const struct import *import, const char *type, uint64_t id)
{
    struct draft draft = draft_open(stream_buffer(import->writer), type);

    pack_unsigned(draft_field(&draft, "id"), id);
    return draft;
}

struct draft import_open_source(const struct import *import, const char *format, uint64_t tick_ps)
{
    struct draft source = draft_open(stream_buffer(import->writer), "source");

    draft_string(&source, "file", import->path);
    draft_string(&source, "format", format);
    if (tick_ps)
        pack_unsigned(draft_field(&source, "tick_ps"), tick_ps);
    return source;
}

void import_note_count(const struct import *import, uint64_t count, const char *what)
{
    if (count)
        IMPORT_NOTE(import, NOTE_WARNING, "%s: %" PRIu64, what, count);
}

void import_skip_row(struct import *import, size_t line, const char *why)
{
    struct error named;

    if (strstr(why, "(line "))
        error_set(&named, ERROR_FAILED, "%s", why);
    else
        error_set(&named, ERROR_FAILED, "%s (line %zu)", why, line);
    if (!import->counts.skipped)
        import->first_fault = named;
    /* Until a row has been read, the fault may be the whole file's, which gets one message. */
    if (++import->counts.skipped <= NAMED_ROWS)
        IMPORT_NOTE(import, import->counts.events ? NOTE_WARNING : NOTE_DETAIL, "skipped a row: %s",
                    named.message);
    stream_commit(import->writer);
}

void import_before_read(struct import *import)
{
    stream_show_progress(import->writer, import->input->name, import->input->filled, 0);
    stream_flush(import->writer);
}

/*
 * What was read earlier has its last line end at `whole` bytes, and none from there to `searched`:
 * a long line must not be searched again with each chunk. A CR at the very end may be the first
 * half of a CRLF.
 */
static size_t whole_lines_size(struct span text, size_t whole, size_t searched)
{
    for (size_t size = text.size - span_ends_with(text, "\r"); size > searched; size--) {
        if (text.data[size - 1] == '\n' || text.data[size - 1] == '\r')
            return size;
    }
    return whole;
}

bool import_read_csv(struct import *import, struct csv *csv,
                     bool (*take_rows)(void *context, struct error *error), void *context,
                     struct error *error)
{
    struct input *input = import->input;
    size_t left = 0;
    size_t searched = 0;

    for (enum next next = NEXT_ITEM; next != NEXT_ERROR; next = input_fill(input, error)) {
        size_t size =
            next == NEXT_END ? input->unread.size : whole_lines_size(input->unread, left, searched);

        csv->rest = (struct span){input->unread.data, size};
        csv->has_more = next == NEXT_ITEM && left < LONGEST_QUOTED_BYTES;
        if (!take_rows(context, error))
            return false;
        if (next == NEXT_END)
            return true;
        left = csv->rest.size;
        input->unread = span_after(input->unread, size - left);
        searched = input->unread.size - span_ends_with(input->unread, "\r");
        if (input->unread.size > LIMIT_STRING_BYTES)
            return FAIL(error, "line %zu passes the limit of %zu MiB", csv->lines_read + 1,
                        LIMIT_STRING_BYTES / MIB);
        import_before_read(import);
    }
    return false;
}

static bool read_file(const struct importer *importer, struct import *import, const char *path,
                      struct error *error)
{
    struct input input SCOPED(input_close) = {0};
    bool ok =
        input_open(&input, path, error) && ((importer->follows_pipes && input_is_live(&input)) ||
                                            input_peek(&input, SNIFF_SIZE, error));

    import->path = path;
    import->input = &input;
    import->counts = (struct stream_counts){0};
    if (ok) {
        import->format = sniff_format(&input);
        ok = importer->read(import, error);
    }
    import->input = NULL;
    return ok || FAIL_WITHIN(error, "%s", input_name(path));
}

static bool read_files(const struct importer *importer, struct import *import,
                       const struct command *command, struct error *error)
{
    struct paths paths SCOPED(paths_free) = {0};

    /* The first header comes before the search, which may have notes to make. */
    if (!importer->writes_segments)
        stream_write_header(import->writer, NULL, NULL);
    for (size_t i = 0; i < command->operand_count; i++) {
        const char *operand = command->operands[i];

        if (!importer->search || !path_is_directory(operand))
            paths_add(&paths, span_from(operand));
        else if (!search_directory(importer, import, operand, &paths, error))
            return false;
    }
    for (size_t i = 0; i < paths.list.count;) {
        if (i && !importer->writes_segments)
            stream_write_header(import->writer, NULL, NULL);
        import->later_paths = paths.list.items + i + 1;
        import->later_count = paths.list.count - i - 1;
        if (!read_file(importer, import, paths.list.items[i], error))
            return false;
        while (++i < paths.list.count && !paths.list.items[i])
            ;
        if (!importer->writes_segments)
            stream_write_end(import->writer, &import->counts, i < paths.list.count);
    }
    return true;
}

bool importer_spool(const struct importer *importer, const struct command *command,
                    const char *path, struct spool *spool, struct error *error)
{
    struct command own = {command->program, &path, 1, command->line};
    struct stream_writer writer SCOPED(stream_writer_free) = {.command = &own, .spool = spool};
    struct import import = {&(struct import_settings){0}, &writer};

    if (!read_files(importer, &import, &own, error))
        return false;
    stream_flush(&writer);
    return true;
}

int importer_main(const struct program *program, const struct importer *importer,
                  const struct import_settings *settings, int argc, char **argv)
{
    struct stream_writer writer;
    struct import import = {.settings = settings, .writer = &writer};
    struct command command;
    struct error error;
    bool ok = stream_writer_start(&writer, &command, program, argc, argv, &error) &&
              (!importer->start || importer->start(&import, &error)) &&
              read_files(importer, &import, &command, &error);

    return (int)stream_writer_finish(&writer, ok ? NULL : &error, (struct span){0});
}
