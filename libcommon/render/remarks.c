#include "render/remarks.h"

#include "base/text.h"

#include <math.h>

#define HELD_REMARKS ((size_t)500)
#define TEXT_BYTES 1024
#define NAME_BYTES 200
#define COMMANDS_BYTES 2000

static int compare_stakes(double a, double b)
{
    return COMPARE(isnan(b) ? -INFINITY : b, isnan(a) ? -INFINITY : a);
}

/* What is doubtful about the stream itself goes before an opening. */
static int compare_openings(const struct remark *a, const struct remark *b)
{
    if (!a->opens || !b->opens)
        return COMPARE(b->opens, a->opens);
    return a->is_verdict == b->is_verdict ? COMPARE(a->place, b->place)
                                          : COMPARE(b->is_verdict, a->is_verdict);
}

ORDER_POINTERS(compare_remarks, struct remark, compare_openings(a, b), FALLING(is_summary),
               FALLING(severity), FALLING(is_verdict), BY(compare_stakes, time_us),
               BY(compare_stakes, bytes), RISING(place));

static void sort_and_trim(struct remark_list *list)
{
    VECTOR_SORT(&list->held, compare_remarks);
    while (list->held.count > HELD_REMARKS) {
        struct remark *last = list->held.items[--list->held.count];

        list->opening_count -= last->opens;
        free(last->text);
        free(last->action);
        free(last->table);
        free(last->origin);
        free(last->chart);
        free(last);
    }
}

static char *copy_readable(struct span text, size_t limit)
{
    struct buffer copy = {0};

    readable_text(&copy, text, limit);
    buffer_append_char(&copy, '\0');
    return copy.data;
}

/* `record` is NULL for a verdict. */
static void hold(struct remark_list *list, enum severity severity, struct span text,
                 struct span table, const msgpack_object *record)
{
    struct remark *remark = xcalloc(1, sizeof *remark);

    *remark = (struct remark){
        .severity = severity,
        .is_summary = value_is_true(value_get(record, "summary")),
        .is_verdict = !record,
        .opens = record ? value_is_true(value_get(record, "opens")) : list->opening_count > 0,
        .time_us = cell_number(value_get(record, "time_us")),
        .bytes = cell_number(value_get(record, "bytes")),
        .x = cell_number(value_get(record, "x")),
        .place = list->count++,
        .text = copy_readable(text, TEXT_BYTES),
        .action = copy_readable(value_text(value_get(record, "action")), TEXT_BYTES),
        .table = copy_readable(table, NAME_BYTES),
        .origin = copy_readable(table.size ? table : value_text(value_get(record, "program")),
                                NAME_BYTES),
        .chart = copy_readable(value_text(value_get(record, "chart")), NAME_BYTES),
    };
    value_to_unsigned(value_get(record, "number"), &remark->number);
    list->opening_count += remark->opens;
    remark->label = remark->is_summary ? "summary" : severity_name(severity);
    remark->stake = isnan(remark->time_us) ? readable_amount(remark->bytes, "bytes")
                                           : readable_amount(remark->time_us, "us");
    VECTOR_PUSH(&list->held, remark);
    if (list->held.count == 2 * HELD_REMARKS)
        sort_and_trim(list);
}

static enum severity severity_named(struct span name)
{
    enum severity severity = SEVERITY_CRITICAL;

    while (severity && !span_is(name, severity_name(severity)))
        severity--;
    return severity;
}

static void add_record(struct remarks *remarks, struct map *said, const struct record *record)
{
    bool is_note = record->type == RECORD_NOTE;
    struct span severity = value_text(record_get(record, is_note ? "level" : "severity"));
    struct span text = value_text(record_get(record, "text"));
    bool is_fresh = true;

    /* Several analyses may say the same of their input. */
    if (is_note && said->values.count < HELD_REMARKS)
        map_insert(said, text, 0, &is_fresh);
    if (is_fresh)
        hold(is_note ? &remarks->notes : &remarks->findings, severity_named(severity), text,
             record_table(record), &record->fields);
}

static void add_loss(struct remarks *remarks, uint64_t lost, uint64_t skipped)
{
    struct buffer text = {0};

    buffer_append_string(&text, "Part of the input is missing, so totals may be too low");
    if (lost)
        buffer_printf(&text, "; the profiler lost %" PRIu64 " event%s", lost, plural(lost));
    if (skipped)
        buffer_printf(&text, "; %" PRIu64 " event%s could not be used", skipped, plural(skipped));
    buffer_append_char(&text, '.');
    hold(&remarks->findings, SEVERITY_WARNING, buffer_span(&text), span_from(NOTES_TABLE), NULL);
}

static void copy_commands(struct buffer *out, msgpack_object_array commands)
{
    out->size = 0;
    for (size_t i = 0; i < commands.size && out->size < COMMANDS_BYTES; i++) {
        buffer_append_string(out, i ? " | " : "");
        readable_text(out, value_text(&commands.ptr[i]), NAME_BYTES);
    }
}

static bool has_critical_finding(const struct remarks *remarks, struct span table)
{
    for (size_t i = 0; i < remarks->findings.held.count; i++) {
        const struct remark *finding = remarks->findings.held.items[i];

        if (finding->severity == SEVERITY_CRITICAL && span_is(table, finding->table))
            return true;
    }
    return false;
}

struct remarks remarks_gather(struct report *report, const char *table)
{
    struct remarks remarks = {0};
    struct map said = {0};
    uint64_t lost = 0;
    uint64_t skipped = 0;

    stream_reader_rewind(&report->reader);
    for (struct record record; report_next(report, &record);) {
        struct span about = record_table(&record);

        if (record.type == RECORD_HEADER) {
            copy_commands(&remarks.commands, value_items(record_get(&record, "commands")));
        } else if (record.type == RECORD_NOTE || record.type == RECORD_FINDING) {
            if (!table || !about.size || span_is(about, table))
                add_record(&remarks, &said, &record);
        } else if (record.type == RECORD_TABLE_END) {
            if (value_is_true(record_get(&record, "gate_tripped")) &&
                !has_critical_finding(&remarks, about))
                hold(&remarks.findings, SEVERITY_CRITICAL,
                     span_from("A check that --fail-on asked for failed."), about, NULL);
        } else if (record.type == RECORD_END) {
            lost = count_add(lost, record_count(&record, "lost"));
            skipped = count_add(skipped, record_count(&record, "skipped"));
        }
    }
    if (report->is_incomplete || lost || skipped)
        add_loss(&remarks, lost, skipped);
    sort_and_trim(&remarks.findings);
    sort_and_trim(&remarks.notes);
    return remarks;
}

bool remarks_open_with(const struct remarks *remarks, const char *table)
{
    const struct remark_list *findings = &remarks->findings;

    return findings->opening_count &&
           strcmp(findings->held.items[findings->opening_count - 1]->table, table) == 0;
}
