/*
 * The page is built in memory, part by part. Each part may take it up to a certain size, and what
 * would pass that is taken back and counted, so no input makes the page or the memory larger.
 */
#include "base/text.h"
#include "render/html/chart.h"
#include "render/html/grid.h"
#include "render/html/paths.h"
#include "render/view.h"

/* The size of the page at the end of each part. The rest of 5 MB is for the closing words. */
#define FINDINGS_END_BYTES ((size_t)300000)
#define CHARTS_END_BYTES ((size_t)2300000)
#define ROWS_END_BYTES ((size_t)4300000)
#define TABLES_END_BYTES ((size_t)4600000)
#define NOTES_END_BYTES ((size_t)4900000)

#define USUAL_ROWS 500
#define MOST_ROWS 50000
#define MOST_TABLES ((size_t)300)
#define UNFOLDED_FINDINGS 8
#define UNFOLDED_TABLES 3
#define NOTES_BY_TABLE 5

static const char style[] =
#include "page.css.inc"
    ;

static const char script[] =
#include "page.js.inc"
    ;

struct page {
    struct report *report;
    struct buffer *out;
    struct remarks remarks;
    VECTOR(struct report_table *) tables;     /* those that the page has */
    size_t absent_count;                      /* of tables for which there is no room */
    const struct report_table *opening_table; /* whose chart is in the opening */
};

static void add_tables(struct page *page, bool have_rows)
{
    const struct map *tables = &page->report->tables;

    for (size_t i = 0; i < tables->values.count && page->tables.count < MOST_TABLES; i++) {
        struct report_table *table = tables->values.items[i];

        if ((table->row_count > 0) == have_rows)
            VECTOR_PUSH(&page->tables, table);
    }
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash && slash[1] ? slash + 1 : path;
}

static void print_title(const struct page *page)
{
    const struct profile *profile = &page->report->reader.profile;
    const char *file = profile->sources.count ? profile->sources.items[0]->file : NULL;

    if (page->report->settings->title) {
        markup_text(page->out, span_from(page->report->settings->title), NAME_BYTES);
    } else if (file && strcmp(file, "-") != 0) {
        markup_text(page->out, span_from(base_name(file)), NAME_BYTES);
        if (profile->sources.count > 1)
            buffer_printf(page->out, " and %zu more", profile->sources.count - 1);
    } else {
        buffer_append_string(page->out, "Profile report");
    }
}

static void print_opening(const struct page *page)
{
    const struct report *report = page->report;
    size_t source_count = report->reader.profile.sources.count;
    struct buffer *out = page->out;

    buffer_append_string(
        out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
             "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<link rel=\"icon\" href=\"data:,\">\n<title>");
    print_title(page);
    buffer_printf(out, "</title>\n<style>\n%s</style>\n<header><h1>", style);
    print_title(page);
    buffer_append_string(out, "</h1>");
    if (report->events.row_count)
        buffer_printf(out, "<p class=\"aside\">%" PRIu64 " event%s from %zu file%s</p>",
                      report->events.row_count, plural(report->events.row_count), source_count,
                      plural(source_count));
    buffer_append_string(out, "</header>\n");
}

/* A link to the table of that name, if the page has it. */
static void print_reference(const struct page *page, const char *name)
{
    size_t place = 0;

    while (place < page->tables.count && strcmp(page->tables.items[place]->name, name) != 0)
        place++;
    if (place < page->tables.count)
        buffer_printf(page->out, " <a class=\"from\" href=\"#t%zu\">", place);
    else if (strcmp(name, NOTES_TABLE) == 0 && page->remarks.notes.count)
        buffer_append_string(page->out, " <a class=\"from\" href=\"#notes\">");
    else
        buffer_append_string(page->out, " <a class=\"from\">");
    markup_string(page->out, name);
    buffer_append_string(page->out, "</a>");
}

static void print_remark(const struct page *page, const struct remark *remark)
{
    buffer_printf(page->out, "<li class=\"%s\"><b>%s</b><p>", remark->label, remark->label);
    markup_string(page->out, remark->text);
    if (*remark->origin)
        print_reference(page, remark->origin);
    buffer_printf(page->out, "</p><span>%s</span></li>\n", remark->stake.text);
}

/* Those after the first few are folded away. */
static void print_remarks(const struct page *page, const struct remark_list *list, const char *noun,
                          size_t unfolded, size_t end_bytes)
{
    struct buffer *out = page->out;
    size_t count = list->opening_count;

    unfolded += count;
    buffer_append_string(out, "<ul class=\"remarks\">\n");
    for (; count < list->held.count && out->size < end_bytes; count++) {
        if (count == unfolded)
            buffer_printf(out,
                          "</ul><details class=\"more\"><summary>%" PRIu64
                          " %s%s%s</summary><ul class=\"remarks\">\n",
                          list->count - count, count ? "more " : "", noun,
                          plural(list->count - count));
        print_remark(page, list->held.items[count]);
    }
    buffer_append_string(out, count > unfolded ? "</ul></details>\n" : "</ul>\n");
    if (count < list->count)
        buffer_printf(out,
                      "<p class=\"aside\">The first %zu of %" PRIu64
                      " %ss; report-csv prints them all.</p>\n",
                      count, list->count, noun);
}

/* A summary that a budget's bar shows whole is that bar. */
static bool print_bar(struct page *page, const struct remark *remark)
{
    struct report_table *table = map_find(&page->report->tables, span_from(remark->chart));
    size_t start = page->out->size;

    if (!table || page->opening_table || !span_is(span_from(table->hints.chart), "budget"))
        return false;
    figure_append(page->out, page->report, table, FIGURE_LEADING, &page->remarks.findings);
    page->opening_table = table;
    return page->out->size > start;
}

static void print_diagnosis(struct page *page)
{
    const struct remark_list *findings = &page->remarks.findings;
    struct buffer *out = page->out;

    if (!findings->opening_count)
        return;
    buffer_append_string(out, "<section class=\"opening\">\n");
    for (size_t i = 0; i < findings->opening_count && out->size < FINDINGS_END_BYTES; i++) {
        const struct remark *remark = findings->held.items[i];

        if (remark->is_summary && print_bar(page, remark))
            continue;
        if (remark->number)
            buffer_printf(out, "<p class=\"entry\"><b>%" PRIu64 "</b><strong>", remark->number);
        else
            buffer_printf(out, "<p class=\"%s\"><strong>", remark->is_summary ? "lead" : "doubt");
        markup_string(out, remark->text);
        buffer_append_string(out, "</strong> ");
        markup_string(out, remark->action);
        buffer_append_string(out, "</p>\n");
    }
    buffer_append_string(out, "</section>\n");
}

static void print_findings(const struct page *page)
{
    const struct remark_list *findings = &page->remarks.findings;
    bool has_stakes = false;

    if (findings->count == findings->opening_count)
        return;
    for (size_t i = findings->opening_count; i < findings->held.count && !has_stakes; i++)
        has_stakes = *findings->held.items[i]->stake.text;
    buffer_printf(page->out, "<h2>Findings%s</h2>\n", has_stakes ? " <small>at stake</small>" : "");
    print_remarks(page, findings, "finding", UNFOLDED_FINDINGS, FINDINGS_END_BYTES);
}

static void print_notes(const struct page *page)
{
    const struct remark_list *notes = &page->remarks.notes;
    size_t warning_count = 0;

    while (warning_count < MIN(notes->held.count, UNFOLDED_FINDINGS) &&
           notes->held.items[warning_count]->severity != SEVERITY_INFO)
        warning_count++;
    if (!notes->count)
        return;
    buffer_append_string(page->out, "<h2 id=\"notes\">Notes</h2>\n");
    print_remarks(page, notes, "note", warning_count, NOTES_END_BYTES);
}

/* False if the page has no room for it. */
static bool print_figure(const struct page *page, struct report_table *table,
                         enum figure_place place, size_t end_bytes)
{
    size_t start = page->out->size;

    figure_append(page->out, page->report, table, place, &page->remarks.findings);
    if (page->out->size <= MAX(start, end_bytes))
        return true;
    page->out->size = start;
    return false;
}

static void print_absent(const struct page *page, size_t count, const char *noun)
{
    if (count)
        buffer_printf(
            page->out,
            "<p class=\"aside\">The page has no room for %zu more %s%s; see report-csv --list and "
            "--table.</p>\n",
            count, noun, plural(count));
}

static void print_charts(const struct page *page)
{
    size_t start = page->out->size;
    size_t absent_count = 0;

    buffer_append_string(page->out, "<h2>Charts</h2>\n");

    size_t bare_size = page->out->size;

    for (size_t i = 0; i < page->tables.count; i++)
        absent_count +=
            page->tables.items[i] != page->opening_table &&
            !print_figure(page, page->tables.items[i], FIGURE_LEADING, CHARTS_END_BYTES);
    print_absent(page, absent_count, "chart");
    if (page->out->size == bare_size)
        page->out->size = start;
}

static void print_table_opening(const struct page *page, size_t place)
{
    const struct report_table *table = page->tables.items[place];
    struct buffer *out = page->out;
    bool is_open = page->tables.count <= UNFOLDED_TABLES ||
                   strcmp(table->name, report_chosen_table(page->report)) == 0;
    size_t note_count = 0;

    buffer_printf(out, "<details class=\"table%s\" id=\"t%zu\"%s><summary><b>",
                  table->row_count ? "" : " empty", place, is_open ? " open" : "");
    buffer_printf(out, "%s</b> <span>%s</span> <small>%" PRIu64 " row%s</small></summary>\n",
                  markup_name(table->name).text, markup_name(table->title).text, table->row_count,
                  plural(table->row_count));
    for (size_t i = 0; i < page->remarks.notes.held.count && note_count < NOTES_BY_TABLE; i++) {
        const struct remark *note = page->remarks.notes.held.items[i];

        if (strcmp(note->table, table->name) == 0) {
            buffer_append_string(out, "<p class=\"aside\">");
            markup_string(out, note->text);
            buffer_append_string(out, "</p>\n");
            note_count++;
        }
    }
}

static size_t cells_wanted(const struct page *page, const struct report_table *table)
{
    return MIN(table->row_count, page->report->options.top) *
           MIN(table->column_count, GRID_COLUMNS);
}

/* Of the room that is left, half is shared evenly and half by cells. What is spare is passed on. */
static size_t share_of(const struct page *page, size_t place)
{
    size_t room = ROWS_END_BYTES - MIN(page->out->size, ROWS_END_BYTES);
    size_t cell_count = 0;
    size_t table_count = 0;

    for (size_t i = place; i < page->tables.count; i++) {
        size_t wanted = cells_wanted(page, page->tables.items[i]);

        cell_count += wanted;
        table_count += wanted > 0;
    }
    if (!cell_count || !table_count)
        return 0;
    return room / 2 / table_count +
           room / 2 * cells_wanted(page, page->tables.items[place]) / cell_count;
}

static void print_table(struct page *page, size_t place)
{
    struct report_table *table = page->tables.items[place];
    size_t start = page->out->size;

    print_table_opening(page, place);

    bool has_room = print_figure(page, table, FIGURE_BESIDE, ROWS_END_BYTES);

    grid_append(page->out, page->report, table, share_of(page, place));
    print_absent(page, !has_room, "chart");
    buffer_append_string(page->out, "</details>\n");
    if (page->out->size > TABLES_END_BYTES) {
        page->out->size = start;
        page->absent_count++;
    }
}

static void print_page(struct page *page)
{
    print_opening(page);

    size_t start = page->out->size;

    print_diagnosis(page);
    print_findings(page);
    print_charts(page);
    buffer_append_string(page->out, "<h2 id=\"tables\">Tables</h2>\n");
    for (size_t i = 0; i < page->tables.count; i++)
        print_table(page, i);
    print_absent(page, page->absent_count, "table");
    print_notes(page);
    paths_shorten(page->out, start, page->report);
    buffer_append_string(page->out, "<footer>profpipe " PROFPIPE_VERSION " <code>");
    start = page->out->size;
    markup_string(page->out, buffer_string(&page->remarks.commands));
    paths_shorten_all(page->out, start);
    buffer_printf(page->out, "</code></footer>\n<script>\n%s</script>\n</html>\n", script);
}

static bool write_report(struct report *report, struct error *error)
{
    struct report_options *options = &report->options;
    struct page page = {report, &report->output.buffer};

    options->top = options->top == UINT64_MAX ? USUAL_ROWS : MIN(options->top, MOST_ROWS);
    if (report_picks_one(options) || !report->tables.values.count) {
        VECTOR_PUSH(&page.tables, view_choose(report, report_chosen_table(report), error));
        if (!page.tables.items[0])
            return false;
    } else {
        add_tables(&page, true);
        add_tables(&page, false);
        page.absent_count = report->tables.values.count - page.tables.count;
    }
    page.remarks =
        remarks_gather(report, report_picks_one(options) ? page.tables.items[0]->name : NULL);
    if (!report_open_output(report, error))
        return false;
    print_page(&page);
    return true;
}

const struct renderer html_renderer = {.write = write_report};
