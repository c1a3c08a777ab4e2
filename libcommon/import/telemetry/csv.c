/* A log as a table of text. Titles may come before its header, which may repeat, or be missing. */
#include "base/text.h"
#include "import/telemetry/log.h"
#include "import/telemetry/printed.h"

/* amd-smi says this at the top when it watches. */
#define WATCH_HINT "to stop watching"

struct table {
    struct log *log;
    const struct choices *choices;
    struct csv csv;
    struct layout layout;
    bool has_layout;
    bool is_spaced;      /* its header */
    bool is_line_spaced; /* the current one */
    struct smi_table smi;
    bool has_rows;       /* under this header */
    struct error doubt;  /* about the last row that might have been the header */
    struct buffer stamp; /* the last line that was a time alone */
    struct buffer line;
    struct buffer metadata;
};

static struct cells cells_of(const struct table *table)
{
    return (struct cells){table->csv.cells.items, table->csv.cells.count};
}

/* A short row is whole if it only lacks, and ends with, cells that are no figures. */
static bool fits(const struct table *table, struct error *error)
{
    const struct csv *csv = &table->csv;
    const struct layout *layout = &table->layout;
    bool is_short = csv->width < layout->width && csv->is_unterminated;

    for (enum field field = 0; csv->width < layout->width && field <= FIELD_RANK; field++)
        is_short |= layout->columns[field] != NO_COLUMN && layout->columns[field] + 1 >= csv->width;
    return (!is_short && csv->cells.count <= layout->width) ||
           FAIL(error, "it has %zu cell%s where %zu are expected", csv->width, plural(csv->width),
                layout->width);
}

static enum row_outcome add_row(struct table *table, struct error *error)
{
    struct cells cells = cells_of(table);

    if (!fits(table, error))
        return ROW_BAD;
    if (!table->has_rows)
        layout_find_time(&table->layout, cells);
    if (!table->has_rows && table->csv.guess == ';' && !table->csv.decimal_mark)
        csv_find_decimal_mark(&table->csv);
    metadata_pack(&table->metadata, layout_cell(&table->layout, cells, FIELD_METADATA));

    struct row row = {&table->layout,
                      cells,
                      &table->csv,
                      buffer_span(&table->stamp),
                      buffer_span(&table->metadata),
                      table->csv.is_unterminated};
    enum row_outcome outcome = log_add(table->log, &row, error);

    if (outcome == ROW_TAKEN) {
        table->has_rows = true;
        csv_accept_header(&table->csv);
    }
    return outcome;
}

/* rocm-smi gives no time, so people put date(1) before each run of it. */
static bool take_stamp(struct table *table)
{
    struct cells cells = cells_of(table);
    struct date date;
    double seconds;

    if (table->has_layout && table->layout.columns[FIELD_TIME] != NO_COLUMN)
        return false;
    table->line.size = 0;
    for (size_t i = 0; i < cells.count; i++)
        buffer_printf(&table->line, "%s%.*s",
                      !table->line.size       ? ""
                      : table->is_line_spaced ? " "
                                              : ",",
                      SPAN_PRINTF(cells.items[i]));

    struct span text = buffer_span(&table->line);

    if (!(span_contains(text, ":") && date_parse(text, &date)) &&
        !(text_to_real(text, &seconds) && seconds * NS_PER_S > (double)WALL_CLOCK_NS))
        return false;
    table->stamp.size = 0;
    buffer_append_span(&table->stamp, text);
    return true;
}

/* One word alone, such as "Memory", is a title. */
static bool take_header(struct table *table)
{
    struct layout layout;
    struct error doubt;
    enum finding_of_layout finding =
        layout_from_header(&layout, cells_of(table), table->choices, &doubt);
    bool is_first = !table->log->import->counts.events &&
                    !(table->has_layout && table->layout.known_count >= 2 && !table->is_spaced);

    if (finding == LAYOUT_NONE || (!is_first && layout.known_count < 2) ||
        (layout.width == 1 && !layout.is_smi && !layout.units[FIELD_USED]))
        return false;
    if (table->choices->header.count)
        return true;
    table->has_layout = finding == LAYOUT_FOUND;
    table->has_rows = false;
    table->is_spaced = table->is_line_spaced;
    table->layout = layout;
    table->doubt = finding == LAYOUT_FOUND ? (struct error){0} : doubt;
    if (table->has_layout && layout.known_count >= 2)
        csv_accept_header(&table->csv);
    return true;
}

static bool has_figures(const struct table *table)
{
    struct cells cells = cells_of(table);
    size_t count = 0;

    for (size_t i = 0; i < cells.count; i++)
        count += is_figure(cells.items[i]);
    return count >= 2;
}

/* A bad row is passed over, unless it fails the whole file. */
static bool settle_row(struct table *table, enum row_outcome outcome, struct error *error)
{
    if (outcome == ROW_BAD)
        import_skip_row(table->log->import, table->csv.line, error->message);
    return outcome != ROW_FAILED || FAIL_WITHIN(error, "line %zu", table->csv.line);
}

/* The row is under no header, and is none. */
static bool take_stray(struct table *table, struct error *error)
{
    if (!has_figures(table) && !table->choices->picked[FIELD_USED].size)
        return true;
    if (*table->doubt.message && has_figures(table)) {
        *error = table->doubt;
        return false;
    }

    enum finding_of_layout finding =
        layout_from_row(&table->layout, cells_of(table), table->choices, error);

    table->has_layout = finding == LAYOUT_FOUND;
    if (finding == LAYOUT_IN_DOUBT)
        return false;
    if (finding == LAYOUT_NONE && !has_figures(table))
        return true;
    if (finding == LAYOUT_NONE)
        (void)FAIL(error, "it is under no header that names a column of memory");

    enum row_outcome outcome = finding == LAYOUT_FOUND ? add_row(table, error) : ROW_BAD;

    table->has_layout = outcome == ROW_TAKEN;
    table->is_spaced = table->has_layout && table->is_line_spaced;
    return settle_row(table, outcome, error);
}

static bool take_row(struct table *table, struct error *error)
{
    enum row_outcome outcome = table->has_layout ? add_row(table, error) : ROW_BAD;

    if (outcome != ROW_BAD)
        return settle_row(table, outcome, error);
    if (take_header(table) || take_stamp(table) ||
        span_contains(table->csv.cells.items[0], WATCH_HINT))
        return true;
    if (!table->has_layout)
        return take_stray(table, error);
    /* Before the first reading, words are a title, unless the header is beyond doubt. */
    if (!table->log->import->counts.events && !table->csv.delimiter && !has_figures(table))
        return true;
    return settle_row(table, ROW_BAD, error);
}

static bool has_cell(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->csv.cells.count; i++) {
        if (span_is(table->csv.cells.items[i], name))
            return true;
    }
    return false;
}

/* Many a title would pass for a header by its words, but few name a time too. */
static bool are_words_header(const struct table *table)
{
    struct layout layout;
    struct error ignored;

    return layout_from_header(&layout, cells_of(table), table->choices, &ignored) != LAYOUT_NONE &&
           (layout.columns[FIELD_TIME] != NO_COLUMN || layout.is_smi || has_cell(table, "sm")) &&
           layout.width > 1;
}

/* Until a row has been read, a line is split at its spaces only if that makes sense of it. */
static enum next next_row(struct table *table, struct error *error)
{
    struct csv *csv = &table->csv;
    struct span line = span_trim(csv_peek_line(csv));
    bool is_comment = span_starts_with(line, "#");
    bool is_open = !table->has_rows && (!table->has_layout || table->choices->header.count);

    table->is_line_spaced =
        is_comment ? !table->has_layout : (table->is_spaced || is_open) && line_is_spaced(line);
    if (table->is_line_spaced)
        words_split(csv, span_after(line, is_comment), table->has_layout ? table->layout.width : 0);
    if (table->is_line_spaced && (is_comment || !table->is_spaced))
        table->is_line_spaced = are_words_header(table) ||
                                (!is_comment && has_figures(table) && !span_contains(line, ","));
    if (line.size && !is_comment && !table->is_line_spaced)
        return csv_next(csv, error);
    csv->cells.count = table->is_line_spaced ? csv->cells.count : 0;
    csv->is_unterminated = csv_peek_line(csv).size == csv->rest.size;
    csv->line = csv->lines_read + 1;
    csv->guess = (char)(table->is_line_spaced ? 0 : csv->guess);
    csv_skip_line(csv);
    return NEXT_ITEM;
}

/* Between its tables, a line is the time of the next, or else some job's output. */
static bool take_smi_line(struct table *table, struct span line, struct span *memory,
                          struct error *error)
{
    struct layout *layout = &table->layout;
    struct date date;

    table->csv.line = table->csv.lines_read + 1;
    csv_skip_line(&table->csv);
    if (!memory && span_contains(line, ":") && date_parse(span_trim(line), &date)) {
        table->stamp.size = 0;
        buffer_append_span(&table->stamp, span_trim(line));
    }
    if (!memory)
        return true;
    *layout = layout_empty(2);
    layout->columns[FIELD_USED] = 0;
    layout->columns[FIELD_TOTAL] = 1;
    layout->is_smi = table->has_layout = true;

    struct row row = {layout,
                      {memory, 2},
                      &table->csv,
                      buffer_span(&table->stamp),
                      .device = span_from(table->smi.device)};

    return settle_row(table, log_add(table->log, &row, error), error);
}

static bool check_dmon(const struct table *table, struct error *error)
{
    return !table->is_line_spaced || table->has_layout || !has_cell(table, "sm") ||
           !has_cell(table, "mem") || has_cell(table, "fb") ||
           FAIL(error, "in nvidia-smi dmon, mem is how busy the memory is, and not how full; "
                       "record with nvidia-smi dmon -s m -o DT" SEE_RECORDING);
}

static bool take_rows(void *context, struct error *error)
{
    struct table *table = context;

    while (table->csv.rest.size) {
        bool may_be_smi = table->smi.has_begun || !table->has_rows;
        struct span line = may_be_smi ? csv_peek_line(&table->csv) : (struct span){0};
        struct span memory[2];
        bool has_memory = may_be_smi && smi_take_line(&table->smi, line, memory);

        if (table->smi.has_begun) {
            if (!take_smi_line(table, line, has_memory ? memory : NULL, error))
                return false;
            continue;
        }

        enum next next = table->has_rows && !table->is_spaced ? csv_next(&table->csv, error)
                                                              : next_row(table, error);

        if (next == NEXT_END)
            break;
        if (next == NEXT_ERROR && table->has_layout)
            import_skip_row(table->log->import, table->csv.line, error->message);
        if (next == NEXT_ITEM && table->csv.cells.count &&
            (!check_dmon(table, error) || !take_row(table, error)))
            return false;
    }
    return true;
}

static void table_free(struct table *table)
{
    csv_close(&table->csv);
    buffer_free(&table->stamp);
    buffer_free(&table->line);
    buffer_free(&table->metadata);
}

/* Under a header of words there must be figures, or it is prose. */
bool log_csv_recognise(struct span head)
{
    const struct choices none = {{0}};
    struct table table SCOPED(table_free) = {.choices = &none, .csv.rest = head};
    struct layout layout = {0};
    struct error ignored;
    bool is_log = false;

    while (!is_log && table.csv.rest.size) {
        if (next_row(&table, &ignored) != NEXT_ITEM || !table.csv.cells.count)
            continue;
        if (has_figures(&table) && table.is_spaced) {
            is_log = table.csv.cells.count == table.layout.width;
        } else if (layout_from_header(&layout, cells_of(&table), &none, &ignored) == LAYOUT_FOUND &&
                   (layout.columns[FIELD_TIME] != NO_COLUMN || layout.is_smi)) {
            table.layout = layout;
            table.has_layout = table.is_spaced = table.is_line_spaced;
            is_log = !table.is_spaced;
        }
    }
    return is_log;
}

static bool check_layout(const struct table *table, struct error *error)
{
    if (table->has_layout || table->log->import->counts.events)
        return true;
    if (table->smi.has_begun)
        return FAIL(error,
                    "nvidia-smi's tables give no GPU's memory, as on a machine that shares "
                    "it with the host; log it from within the job, as telemetry2msgpack(1) shows");
    if (*table->doubt.message)
        return FAIL(error, "%s", table->doubt.message);
    return FAIL(error, "no line is a header with a column of memory, such as used_bytes or "
                       "memory.used; name the columns, as in --columns time=1,used=2 --unit MiB");
}

bool log_read_csv(struct log *log, struct error *error)
{
    const struct choices *choices = &log->options->choices;
    struct table table SCOPED(table_free) = {log, choices,
                                             .csv.decimal_mark = log->options->decimal_mark};
    struct cells given = {choices->header.items, choices->header.count};

    table.has_layout = given.count;
    if (given.count && layout_from_header(&table.layout, given, choices, error) != LAYOUT_FOUND)
        return FAIL_USAGE(error, "--columns: that header needs one column of memory, such as "
                                 "memory.used or used_bytes, and at most one of time");
    return import_read_csv(log->import, &table.csv, take_rows, &table, error) &&
           check_layout(&table, error);
}
