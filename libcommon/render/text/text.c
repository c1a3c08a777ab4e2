#include "base/text.h"
#include "render/remarks.h"
#include "render/text/table.h"
#include "render/view.h"

/* How much is printed where no option says. A table that is asked for by name is printed whole. */
#define FIRST_FINDINGS 10
#define FIRST_NOTES 10
#define FIRST_ROWS 20
#define FIRST_ROWS_OF_ALL 10

#define LABEL_WIDTH (sizeof "critical  " - 1)

struct printer {
    struct report *report;
    struct screen screen;
    struct remarks remarks;
    struct buffer text;
    bool has_printed;
};

static void begin_part(struct printer *printer)
{
    if (printer->has_printed)
        screen_end_line(&printer->screen);
    printer->has_printed = true;
}

static void print_remark(struct printer *printer, const struct remark *remark)
{
    static const char *const styles[] = {[SEVERITY_INFO] = STYLE_FAINT,
                                         [SEVERITY_WARNING] = STYLE_YELLOW,
                                         [SEVERITY_CRITICAL] = STYLE_RED};
    const char *stake = remark->stake.text;
    const char *origin = remark->origin;
    struct buffer *text = &printer->text;

    text->size = 0;
    buffer_append_string(text, remark->text);
    if (*stake || *origin)
        buffer_printf(text, " [%s%s%s]", stake, *stake && *origin ? ", " : "", origin);
    screen_print(&printer->screen, styles[remark->severity], span_from(remark->label));
    screen_pad(&printer->screen, LABEL_WIDTH - strlen(remark->label));
    screen_wrap(&printer->screen, STYLE_PLAIN, buffer_span(text), LABEL_WIDTH);
}

/* Doubts, the summary and the entries are a paragraph each. */
static void print_opening(struct printer *printer, const struct remark *remark,
                          const struct remark *before)
{
    struct screen *screen = &printer->screen;

    if (before && (!before->number != !remark->number || before->is_summary != remark->is_summary))
        screen_end_line(screen);
    if (remark->is_summary) {
        screen_wrap(screen, before && before->is_summary ? STYLE_PLAIN : STYLE_BOLD,
                    span_from(remark->text), 0);
    } else if (remark->number) {
        printer->text.size = 0;
        buffer_printf(&printer->text, "%" PRIu64 ". ", remark->number);
        screen_print(screen, STYLE_BOLD, buffer_span(&printer->text));
        screen_wrap(screen, STYLE_BOLD, span_from(remark->text), printer->text.size);
        screen_pad(screen, printer->text.size);
        screen_wrap(screen, STYLE_PLAIN, span_from(remark->action), printer->text.size);
    } else {
        screen_print(screen, STYLE_YELLOW, span_from("Note: "));
        screen_wrap(screen, STYLE_PLAIN, span_from(remark->text), strlen("Note: "));
    }
}

/* `option` is how to see the rest. */
static void print_rest(struct printer *printer, uint64_t count, const char *noun,
                       const char *option)
{
    printer->text.size = 0;
    buffer_printf(&printer->text, "%" PRIu64 " more %s%s (see %s).", count, noun, plural(count),
                  option);
    if (count)
        screen_wrap(&printer->screen, STYLE_FAINT, buffer_span(&printer->text), 0);
}

static void print_list(struct printer *printer, const struct remark_list *list, const char *noun,
                       uint64_t most, const char *option)
{
    size_t count = MIN(list->held.count, MAX(most, list->opening_count));

    for (size_t i = 0; i < count; i++) {
        if (!i || i == list->opening_count)
            begin_part(printer);
        if (i < list->opening_count)
            print_opening(printer, list->held.items[i], i ? list->held.items[i - 1] : NULL);
        else
            print_remark(printer, list->held.items[i]);
    }
    print_rest(printer, list->count - count, noun,
               count < list->held.count ? option : "report-csv");
}

/* The warnings; and with a table, the other notes that are about it or about the input. */
static void print_notes_on(struct printer *printer, const char *table)
{
    const struct remark_list *notes = &printer->remarks.notes;
    uint64_t count = 0;

    if (!notes->count || (!table && notes->held.items[0]->severity == SEVERITY_INFO))
        return;
    begin_part(printer);
    for (size_t i = 0; i < notes->held.count && count < FIRST_NOTES; i++) {
        const struct remark *note = notes->held.items[i];

        if (note->severity != SEVERITY_INFO ||
            (table && (!*note->table || strcmp(note->table, table) == 0))) {
            print_remark(printer, note);
            count++;
        }
    }
    if (table)
        print_rest(printer, notes->count - count, "note", "--table " NOTES_TABLE);
}

static void print_table(struct printer *printer, struct report_table *table, uint64_t usual_rows)
{
    struct report_options *options = &printer->report->options;

    if (options->top == UINT64_MAX)
        options->top = usual_rows;
    begin_part(printer);
    text_print_table(&printer->screen, printer->report, table);
}

static void print_all(struct printer *printer)
{
    const struct map *tables = &printer->report->tables;
    struct buffer *empty = &printer->text;

    printer->remarks = remarks_gather(printer->report, NULL);
    print_list(printer, &printer->remarks.findings, "finding", UINT64_MAX, NULL);
    empty->size = 0;
    for (size_t i = 0; i < tables->values.count; i++) {
        struct report_table *table = tables->values.items[i];

        if (!table->row_count) {
            buffer_append_string(empty, empty->size ? ", " : "Tables with no rows: ");
            readable_text(empty, span_from(table->name), printer->screen.width);
        } else {
            print_table(printer, table, FIRST_ROWS_OF_ALL);
        }
    }
    if (!tables->values.count)
        print_table(printer, &printer->report->events, FIRST_ROWS_OF_ALL);
    if (empty->size) {
        begin_part(printer);
        screen_wrap(&printer->screen, STYLE_FAINT, buffer_span(empty), 0);
    }
    print_list(printer, &printer->remarks.notes, "note", UINT64_MAX, NULL);
}

/* Findings and notes are sentences, unless an option treats them as a table. */
static void print_sentences(struct printer *printer, bool are_findings)
{
    const struct remarks *remarks = &printer->remarks;
    const struct remark_list *list = are_findings ? &remarks->findings : &remarks->notes;

    print_list(printer, list, are_findings ? "finding" : "note", printer->report->options.top,
               "--top");
    if (!list->count) {
        begin_part(printer);
        screen_wrap(&printer->screen, STYLE_PLAIN,
                    span_from(are_findings ? "No findings." : "No notes."), 0);
    }
    if (are_findings && !printer->report->options.table)
        print_notes_on(printer, NULL);
}

static void print_chosen(struct printer *printer, struct report_table *table)
{
    struct report *report = printer->report;
    const struct report_options *options = &report->options;
    bool is_remarks = table == &report->findings || table == &report->notes;
    bool is_asked_for = options->table || table->is_answer;

    if (options->list || report->is_following ||
        (is_remarks && (options->columns || options->sort))) {
        print_table(printer, table, UINT64_MAX);
        return;
    }
    printer->remarks = remarks_gather(report, !is_remarks && is_asked_for ? table->name : NULL);
    if (is_remarks) {
        print_sentences(printer, table == &report->findings);
        return;
    }
    if (!is_asked_for)
        print_list(printer, &printer->remarks.findings, "finding", FIRST_FINDINGS,
                   "--table " FINDINGS_TABLE);
    if (report_picks_one(options) || !remarks_open_with(&printer->remarks, table->name))
        print_table(printer, table, is_asked_for ? UINT64_MAX : FIRST_ROWS);
    print_notes_on(printer, table->name);
}

static bool start(struct report *report, struct error *error)
{
    if (report->settings->all && report_picks_one(&report->options))
        return FAIL_USAGE(
            error,
            "--all prints every table, and so takes no option that picks one or its columns");
    report->can_follow = !report->settings->all;
    return true;
}

static bool write_report(struct report *report, struct error *error)
{
    struct report_table *table = NULL;

    /* Tables are sent on as they are printed, so any fault must be known before the first. */
    for (size_t i = 0; report->settings->all && i < report->tables.values.count; i++)
        report_check_parts(report, report_table_at(report, i));
    if (!report->settings->all &&
        !(table = view_choose(report, report_chosen_table(report), error)))
        return false;
    if (!report_open_output(report, error))
        return false;

    struct printer printer = {report, screen_open(&report->output)};

    if (table)
        print_chosen(&printer, table);
    else
        print_all(&printer);
    screen_close(&printer.screen);
    return true;
}

const struct renderer text_renderer = {.start = start, .write = write_report};
