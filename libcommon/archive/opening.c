/* The index opens with the diagnosis of each job's latest run, as that run's report has it. */
#include "archive/pass.h"
#include "base/sheet.h"
#include "base/text.h"

/* Those that ran last. With several, each has only its first entry. */
#define MOST_JOBS 5

enum {
    FIELD_TEXT,
    FIELD_TABLE,
    FIELD_SEVERITY,
    FIELD_BYTES,
    FIELD_ACTION,
    FIELD_COUNT
};

struct copier {
    const struct table *table;
    const struct entry *entry;
    bool is_whole;
    uint64_t number;
    size_t summary_count;
};

static bool copy_finding(void *context, const struct sheet *sheet, struct error *error)
{
    struct copier *copier = context;
    struct span table = sheet_cell(sheet, FIELD_TABLE);
    struct path action = path_of("%.*s", SPAN_PRINTF(sheet_cell(sheet, FIELD_ACTION)));
    bool is_entry = *action.text;
    bool is_summary =
        !is_entry && span_is(sheet_cell(sheet, FIELD_SEVERITY), severity_name(SEVERITY_INFO));

    (void)error;
    if (!span_is(table, "diagnosis") || sheet_cell(sheet, FIELD_BYTES).size ||
        (!copier->is_whole && (is_entry ? copier->number > 0 : !is_summary)))
        return true;

    bool takes_name = is_summary && !copier->summary_count;
    struct path text = path_of("%s%s%.*s", takes_name ? copier->entry->name : "",
                               takes_name ? ": " : "", SPAN_PRINTF(sheet_cell(sheet, FIELD_TEXT)));

    copier->summary_count += is_summary;
    copier->number += is_entry;
    table_finding(copier->table,
                  &(struct finding){is_entry || is_summary ? SEVERITY_INFO : SEVERITY_WARNING,
                                    text.text, .is_summary = is_summary, .opens = true,
                                    .number = is_entry ? copier->number : 0,
                                    .action = is_entry ? action.text : NULL});
    return true;
}

ORDER_POINTERS(compare_dates, struct entry, strcmp(b->date, a->date), BY(strcmp, label));

bool index_write_opening(const struct site *site, const struct table *table,
                         const struct entry **latest, size_t count, struct error *error)
{
    const struct sheet_form form = {
        (const char *[]){"text", "table", "severity", "bytes", "action"}, FIELD_COUNT, NULL, "text",
        copy_finding};

    array_sort(latest, count, sizeof(const struct entry *), compare_dates);
    for (size_t i = 0; i < MIN(count, MOST_JOBS); i++) {
        struct copier copier = {table, latest[i], count == 1};
        struct path path = site_run(site, latest[i]->key, "findings.csv");

        /* A table with no rows is a fault to a sheet, but says only that there is nothing to tell.
         */
        if (latest[i]->is_ok && file_exists(path.text) &&
            !sheet_read_file(&form, path.text, &copier, error) && error->kind != ERROR_FAILED)
            return false;
    }
    return true;
}
