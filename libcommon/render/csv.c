#include "base/digits.h"
#include "base/text.h"
#include "render/view.h"
#include "stream/json_value.h"

#include <math.h>

#define FORMULA_STARTS "=+-@\t\r"
#define NEEDS_QUOTES ",\"\r\n"

#define SIGNIFICANT_DIGITS 7
#define ROUNDED_DIGITS 11
#define WHOLE_FROM 1e7 /* a number with that many digits before its point needs none after */

struct printer {
    struct output *output;
    bool is_raw;
    struct buffer text;
    struct buffer json;
};

static void print_text(struct printer *printer, struct span original)
{
    struct buffer *out = &printer->output->buffer;
    struct buffer *text = &printer->text;

    text->size = 0;
    if (!printer->is_raw && original.size && original.data[0] &&
        strchr(FORMULA_STARTS, original.data[0]))
        buffer_append_char(text, '\'');
    text_append_clean(text, original);
    if (printer->output->is_terminal)
        text_blank_controls(text->data, text->size);
    if (!strpbrk(buffer_string(text), NEEDS_QUOTES)) {
        buffer_append_span(out, buffer_span(text));
        return;
    }
    buffer_append_char(out, '"');
    for (struct span rest = buffer_span(text); rest.data;) {
        buffer_append_span(out, span_split(&rest, '"'));
        buffer_append_string(out, rest.data ? "\"\"" : "\"");
    }
}

/* A figure that was rounded on purpose, such as 1419.3808, keeps the digits that it has. */
static int digits_of(double number)
{
    char text[sizeof "-1.e-308" + ROUNDED_DIGITS];
    double again = NAN;

    (void)snprintf(text, sizeof text, "%.*g", ROUNDED_DIGITS, number);
    return text_to_real(span_from(text), &again) && again == number ? ROUNDED_DIGITS
                                                                    : SIGNIFICANT_DIGITS;
}

static void print_real(struct buffer *out, double number, bool is_microseconds)
{
    if (!isfinite(number))
        return;
    if (is_microseconds)
        digits_append_thousandths(out, number);
    else if (fabs(number) >= WHOLE_FROM - 0.5 && fabs(number) < (double)UINT64_MAX)
        buffer_printf(out, "%.0f", number);
    else
        buffer_printf(out, "%.*g", digits_of(number), number);
}

static void print_cell(struct printer *printer, const struct row_column *column,
                       const msgpack_object *cell)
{
    struct buffer *out = &printer->output->buffer;

    switch (cell->type) {
    case MSGPACK_OBJECT_NIL:
        break;
    case MSGPACK_OBJECT_STR:
        print_text(printer, value_text(cell));
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        digits_append(out, cell->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        buffer_printf(out, "%" PRId64, cell->via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        print_real(out, cell->via.f64, column->is_microseconds);
        break;
    default:
        /* No filter of ours puts anything but text and numbers in a cell. Another's gets JSON. */
        printer->json.size = 0;
        json_append(&printer->json, cell);
        print_text(printer, buffer_span(&printer->json));
    }
}

static void print_table(struct printer *printer, struct report *report, struct report_table *table)
{
    struct view view SCOPED(view_close) = view_open(report, table);
    const char *row_end = report->settings->crlf ? "\r\n" : "\n";
    struct buffer *out = &printer->output->buffer;

    for (size_t i = 0; i < view.column_count; i++) {
        buffer_append_string(out, i ? "," : "");
        print_text(printer, view.columns[i].name);
    }
    buffer_append_string(out, row_end);
    report_flush(report, printer->output);
    for (const msgpack_object *cells; view_next(&view, &cells);) {
        size_t start = out->size;

        for (size_t i = 0; i < view.column_count; i++) {
            buffer_append_string(out, i ? "," : "");
            print_cell(printer, &view.columns[i], &cells[i]);
        }
        /* An empty line would be taken for no row at all. */
        buffer_append_string(out, out->size == start ? "\"\"" : "");
        buffer_append_string(out, row_end);
        report_flush(report, printer->output);
    }
}

/* Leaves the file finished, but not yet published. */
static bool write_into_directory(struct printer *printer, struct report *report,
                                 struct report_table *table, struct error *error)
{
    const char *name = table->name;
    const char *path =
        arena_printf(&report->tables.arena, "%s/%s.csv", report->settings->directory, name);

    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")])
        return FAIL(error, "table '%s' has a name that is unfit for a file; write it with -o",
                    name);
    if (!output_open(printer->output, path, error))
        return false;
    print_table(printer, report, table);
    return !report->has_failed && output_finish(printer->output, error);
}

/* No file gets its name until all are written. */
static bool write_all_tables(struct report *report, struct printer *printer, struct error *error)
{
    size_t count = report->list.row_count;
    struct output *outputs = xcalloc(count, sizeof *outputs);
    struct new_directory directory;
    bool ok = output_make_directory(&directory, report->settings->directory, error);

    for (size_t i = 0; ok && i < count; i++) {
        struct report_table *table = report_table_at(report, i);
        bool is_wanted = table == &report->events ? !report->tables.values.count
                                                  : table->type == RECORD_ROW || table->row_count;

        printer->output = &outputs[i];
        ok = !is_wanted || write_into_directory(printer, report, table, error);
    }
    ok = ok && output_publish_all(outputs, count, error);
    while (count)
        output_close(&outputs[--count]);
    output_settle_directory(&directory, ok);
    return ok;
}

static bool start(struct report *report, struct error *error)
{
    if (report->settings->directory &&
        (report_picks_one(&report->options) || report->options.output))
        return FAIL_USAGE(
            error,
            "--dir writes every table, and so takes no option that picks one or its columns");
    report->can_follow = !report->settings->directory;
    return true;
}

static bool write_report(struct report *report, struct error *error)
{
    struct printer printer = {&report->output, report->settings->raw};

    if (report->settings->directory)
        return write_all_tables(report, &printer, error);

    struct report_table *table = view_choose(report, report_chosen_table(report), error);

    if (!table || !report_open_output(report, error))
        return false;
    print_table(&printer, report, table);
    return true;
}

const struct renderer csv_renderer = {.start = start, .write = write_report};
