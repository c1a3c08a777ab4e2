#include "stream/writer.h"

#include "base/text.h"
#include "stream/record.h"

#include <unistd.h>

enum {
    NOTES_PRINTED = 10, /* of one kind */
    NOTE_SIZE = 2048,
    FAILED_LINE_SIZE = 8192, /* of the command, in a header that only a failure follows */
    PROGRESS_DELAY_MS = 1000,
    PROGRESS_REDRAW_MS = 200,
    PROGRESS_WIDTH = 72,
};

static const char *program_name(const struct stream_writer *writer)
{
    return writer->command->program->name;
}

void stream_flush(struct stream_writer *writer)
{
    struct buffer *out = stream_buffer(writer);

    writer->committed = 0;
    if (writer->spool) {
        spool_append(writer->spool, buffer_span(out));
        out->size = 0;
    } else {
        output_flush(&writer->output);
    }
}

static void pack_header(struct buffer *out, const msgpack_object *earlier, struct span line,
                        const char *table)
{
    static const char *const replaced[] = {"commands", "table"};
    msgpack_object_array commands = value_items(value_get(earlier, "commands"));
    msgpack_object_kv fresh[] = {
        {value_from_string("type"), value_from_string("header")},
        {value_from_string("format"), value_from_string(STREAM_FORMAT)},
        {value_from_string("version"), value_from_unsigned(STREAM_VERSION)},
    };
    msgpack_object first = {.type = MSGPACK_OBJECT_MAP, .via.map = {COUNT_OF(fresh), fresh}};

    pack_map_replacing(out, earlier ? earlier : &first, replaced, COUNT_OF(replaced));
    pack_string(out, "commands");
    pack_array(out, commands.size + (size_t)1);
    for (uint32_t i = 0; i < commands.size; i++)
        pack_value(out, &commands.ptr[i]);
    pack_text(out, line);
    pack_string(out, "table");
    pack_string(out, table);
}

void stream_write_header(struct stream_writer *writer, const msgpack_object *earlier,
                         const char *table)
{
    pack_header(stream_buffer(writer), earlier, buffer_span(&writer->command->line), table);
    writer->has_header = true;
    writer->committed = stream_buffer(writer)->size;
}

void stream_write_end(struct stream_writer *writer, const struct stream_counts *counts, bool more)
{
    struct draft end = draft_open(stream_buffer(writer), "end");

    pack_unsigned(draft_field(&end, "events"), counts->events);
    pack_unsigned(draft_field(&end, "skipped"), counts->skipped);
    pack_unsigned(draft_field(&end, "lost"), counts->lost);
    pack_boolean(draft_field(&end, "incomplete"),
                 counts->incomplete || counts->skipped || counts->lost);
    pack_boolean(draft_field(&end, "gate_tripped"), false);
    pack_boolean(draft_field(&end, "more"), more);
}

void stream_show_progress(struct stream_writer *writer, const char *file, uint64_t done_bytes,
                          uint64_t total_bytes)
{
    if (!writer->progress_due_ms || monotonic_ms() < writer->progress_due_ms)
        return;

    const char *slash = strrchr(file, '/');
    char line[PROGRESS_WIDTH + 1];
    char total[32] = "";

    if (total_bytes)
        (void)snprintf(total, sizeof total, " of %" PRIu64, total_bytes / 1000000);
    (void)snprintf(line, sizeof line, "%s: %" PRIu64 "%s MB of %s", program_name(writer),
                   done_bytes / 1000000, total, slash ? slash + 1 : file);
    text_blank_controls(line, strlen(line));
    (void)fprintf(stderr, "%-*s\r", PROGRESS_WIDTH, line);
    writer->progress_due_ms = monotonic_ms() + PROGRESS_REDRAW_MS;
    writer->is_progress_drawn = true;
}

/* As must be done before anything else is printed. */
static void clear_progress(struct stream_writer *writer)
{
    if (writer->is_progress_drawn)
        (void)fprintf(stderr, "%*s\r", PROGRESS_WIDTH, "");
    writer->is_progress_drawn = false;
}

void stream_note(struct stream_writer *writer, enum note_level level, const char *table,
                 const char *format, ...)
{
    struct draft note = draft_open(stream_buffer(writer), "note");
    char text[NOTE_SIZE];

    FORMAT_INTO(text, format);
    draft_string(&note, "program", program_name(writer));
    draft_string(&note, "level", level == NOTE_WARNING ? "warning" : "info");
    draft_string(&note, "table", table);
    draft_string(&note, "text", text);
    if (level == NOTE_DETAIL || writer->is_quiet)
        return;

    uint64_t *count = map_insert(&writer->printed, span_from(format), sizeof *count, NULL);

    if (++*count > NOTES_PRINTED) {
        writer->unprinted_count++;
        return;
    }
    clear_progress(writer);
    message_print(program_name(writer), "%s%s", level == NOTE_WARNING ? "warning: " : "", text);
}

/* Leaves standard error ready for a last message. */
static void end_notes(void *context)
{
    struct stream_writer *writer = context;

    clear_progress(writer);
    if (writer->unprinted_count)
        message_print(program_name(writer),
                      "%" PRIu64 " more like those; report-csv --table notes lists them all",
                      writer->unprinted_count);
}

/* It allocates nothing, and if a write fails, the next program finds the stream cut. */
static void write_failure(struct stream_writer *writer, const struct error *error,
                          struct span upstream)
{
    /* Cleaning may put a replacement character for each byte of text. */
    static char room[sizeof REPLACEMENT_CHARACTER * (FAILED_LINE_SIZE + sizeof error->message)];
    struct buffer out = {room, 0, sizeof room};
    struct span line = buffer_span(&writer->command->line);
    int fd = writer->output.fd;

    if (error->kind == ERROR_CLOSED_PIPE || writer->output.is_terminal)
        return;
    line.size = MIN(line.size, (size_t)FAILED_LINE_SIZE);
    if (!writer->has_header)
        pack_header(&out, NULL, line, NULL);
    if (error->kind != ERROR_UPSTREAM) {
        struct draft failure = draft_open(&out, "failure");

        draft_string(&failure, "program", program_name(writer));
        draft_string(&failure, "message", error->message);
        if (error->may_pass)
            pack_boolean(draft_field(&failure, "passing"), true);
    }
    if (write_all(fd, (struct span){stream_buffer(writer)->data, writer->committed}) &&
        write_all(fd, buffer_span(&out)) && error->kind == ERROR_UPSTREAM)
        (void)!write_all(fd, upstream);
}

static void write_fatal_failure(void *writer, const struct error *error)
{
    write_failure(writer, error, (struct span){0});
}

bool stream_writer_start(struct stream_writer *writer, struct command *command,
                         const struct program *program, int argc, char **argv, struct error *error)
{
    *writer = (struct stream_writer){.command = command};
    writer->progress_due_ms = isatty(STDERR_FILENO) ? monotonic_ms() + PROGRESS_DELAY_MS : 0;

    /* The output is opened even after wrong usage, to carry the failure down the pipe. */
    bool is_parsed = command_start(command, program, NULL, argc, argv, error);

    if (!output_open(&writer->output, NULL, error) || !is_parsed)
        return false;
    writer->output.may_go_unread = program->other_result && *program->other_result;
    if (writer->output.is_terminal && writer->output.may_go_unread) {
        output_close(&writer->output);
        if (!output_open(&writer->output, "/dev/null", error))
            return false;
    }
    writer->failure = (struct last_act){write_fatal_failure, writer, end_notes};
    last_act_add(&writer->failure);
    if (writer->output.is_terminal)
        return FAIL_USAGE(error,
                          "standard output is a terminal, and the stream is binary; pipe it to "
                          "report-csv or msgpack2json, as in: %s",
                          program->example);
    return command_refuse_terminal(command, error);
}

enum exit_status stream_writer_finish(struct stream_writer *writer, const struct error *error,
                                      struct span upstream)
{
    struct error late;
    enum exit_status status = STATUS_DONE;

    last_act_withdraw(&writer->failure);
    end_notes(writer);
    if (error) {
        status = error_report(error, program_name(writer));
        write_failure(writer, error, upstream);
    } else if (!output_finish(&writer->output, &late)) {
        status = error_report(&late, program_name(writer));
    }
    output_close(&writer->output);
    return status;
}

void stream_writer_free(struct stream_writer *writer)
{
    output_close(&writer->output);
    map_free(&writer->printed);
}
