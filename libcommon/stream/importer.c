#include "stream/importer.h"

/* More bad rows than this are only counted. */
#define NAMED_ROWS 100

void import_note_count(const struct import *import, uint64_t count, const char *what)
{
    if (count)
        stream_note(import->writer, NOTE_WARNING, NULL, "%s: %s: %" PRIu64, import->input->name,
                    what, count);
}

bool import_skip_row(struct import *import, size_t line, const struct error *why,
                     struct error *error)
{
    struct error named = *why;

    if (why->kind != ERROR_FAILED) {
        *error = named;
        return false;
    }
    if (!strstr(why->message, "(line "))
        error_set(&named, ERROR_FAILED, "%s (line %zu)", why->message, line);
    if (!import->counts.skipped)
        import->first_fault = named;
    /* Until a row has been read, the fault may be the whole file's, which gets one message. */
    if (++import->counts.skipped <= NAMED_ROWS)
        stream_note(import->writer, import->counts.events ? NOTE_WARNING : NOTE_DETAIL, NULL,
                    "%s: skipped a row: %s", import->input->name, named.message);
    return stream_commit(import->writer, error);
}

bool import_before_read(struct import *import, struct error *error)
{
    progress_show(&import->writer->progress, import->input->name, import->input->filled, 0);
    return stream_flush(import->writer, error);
}

static bool list_files(const struct importer *importer, struct import *import,
                       const struct command *command, struct paths *paths, struct error *error)
{
    for (size_t i = 0; i < command->operand_count; i++) {
        const char *operand = command->operands[i];

        if (!(importer->search && path_is_directory(operand)
                  ? importer->search(import, operand, paths, error)
                  : paths_add(paths, span_from(operand), error)))
            return false;
    }
    return true;
}

static bool read_file(const struct importer *importer, struct import *import, const char *path,
                      struct error *error)
{
    struct input input;

    import->path = path;
    import->input = &input;
    import->counts = (struct stream_counts){0};

    bool ok = input_open(&input, path, error) && importer->read(import, error);

    input_close(&input);
    import->input = NULL;
    return ok || FAIL_WITHIN(error, "%s", input_name(path));
}

static bool read_files(const struct importer *importer, struct import *import,
                       const struct command *command, struct paths *paths, struct error *error)
{
    /* The first header comes before the search, which may have notes to make. */
    if (!importer->writes_segments)
        stream_write_header(import->writer, NULL, NULL);
    if (!list_files(importer, import, command, paths, error))
        return false;
    for (size_t i = 0; i < paths->list.count; i++) {
        if (i && !importer->writes_segments)
            stream_write_header(import->writer, NULL, NULL);
        if (!read_file(importer, import, paths->list.items[i], error))
            return false;
        if (!importer->writes_segments)
            stream_write_end(import->writer, &import->counts, i + 1 < paths->list.count);
    }
    return true;
}

bool importer_store(const struct importer *importer, const struct command *command,
                    const char *path, struct store *store, struct error *error)
{
    struct command own = {command->program, &path, 1, command->line};
    struct stream_writer writer = {.command = &own, .store = store};
    struct import import = {.writer = &writer};
    struct paths paths = {0};
    bool ok = read_files(importer, &import, &own, &paths, error) && stream_flush(&writer, error);

    stream_writer_free(&writer);
    paths_free(&paths);
    return ok;
}

int importer_main(const struct program *program, const struct importer *importer,
                  const void *settings, int argc, char **argv)
{
    struct stream_writer writer;
    struct import import = {.settings = settings, .writer = &writer};
    struct paths paths = {0};
    struct command command;
    struct error error;
    bool ok = stream_writer_start(&writer, &command, program, argc, argv, &error) &&
              (!importer->start || importer->start(&import, &error)) &&
              read_files(importer, &import, &command, &paths, &error);
    enum exit_status status = stream_writer_finish(&writer, ok ? NULL : &error, (struct span){0});

    paths_free(&paths);
    command_free(&command);
    return (int)status;
}
