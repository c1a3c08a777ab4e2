#include "stream/importer.h"

void import_note_count(const struct import *import, uint64_t count, const char *what)
{
    if (count)
        stream_note(import->writer, NOTE_WARNING, NULL, "%s: %s: %" PRIu64, import->input->name,
                    what, count);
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

enum exit_status importer_main(const struct program *program, const struct importer *importer,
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
    return status;
}
