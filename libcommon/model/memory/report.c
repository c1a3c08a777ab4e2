#include "model/memory/report.h"

#include "base/text.h"
#include "dialect/frames.h"

/* A log's series is named after its device, and so the allocator's level has to say what it is. */
struct phrase level_name(struct level level)
{
    const struct series *series = level.series;
    const char *name = series->name ? series->name : "";
    const struct process *process = series->process;
    struct phrase owner = {""};
    uint64_t pid;

    if (series->is_log && !process->has_rank && process->source->processes.count > 1 &&
        value_to_unsigned(&process->pid, &pid))
        owner = phrase_of(" (pid %" PRIu64 ")", pid);
    if (series->is_log && level.is_allocator)
        return phrase_of("%.200s%sallocator%s", name, *name ? " " : "", owner.text);
    return phrase_of("%.200s%s", *name ? name : "memory", owner.text);
}

struct phrase level_phrase(struct level level)
{
    const char *host = process_host(level.series->process);
    struct phrase rank = phrase_of(" of rank %" PRIu64, level.series->rank);

    return phrase_of("%.100s%s%s%.100s", level_name(level).text,
                     level.series->has_rank ? rank.text : "", host ? " on " : "", host ? host : "");
}

void memory_finding_at(const struct table *table, const struct series *series, int64_t time,
                       enum severity severity, double bytes, const char *format, ...)
{
    char text[FINDING_SIZE];

    FORMAT_INTO(text, format);
    table_finding(table,
                  &(struct finding){severity, text, .bytes = bytes_at_stake(bytes),
                                    .chart = USAGE_TABLE, .x = series_microseconds(series, time)});
}

bool memory_check_gaps(const struct memory *memory, const struct table *table, bool needs_total)
{
    bool has_device = false;
    bool has_gap = false;

    for (size_t i = 0; i < memory->series.count; i++) {
        const struct series *series = memory->series.items[i];

        for (size_t j = 0; j < series->readings.list.count; j++) {
            const struct reading *reading = &series->readings.list.items[j];

            if (!isnan(reading_gap(reading)) && !(needs_total && isnan(reading->total)))
                return true;
            has_device |= series->is_log && !isnan(reading->used);
            has_gap |= !isnan(reading_gap(reading));
        }
    }
    stream_note(table->writer, NOTE_INFO, table->spec->name,
                "a gap is the device's used memory less the allocator's reserved memory, and the "
                "input %s; record with stormlog's tracker, or log the columns used_bytes, "
                "reserved_bytes and total_bytes together" SEE_RECORDING,
                has_gap      ? "lacks the device's total to measure it by"
                : has_device ? "lacks the allocator's"
                             : "lacks the device's");
    return false;
}

struct phrase site_phrase(const struct code_site *site)
{
    struct span place = file_name(span_from(site->source));

    return site->function ? phrase_of("%.*s (%.50s)", SPAN_PRINTF(place), site->function)
                          : phrase_of("%.*s", SPAN_PRINTF(place));
}
