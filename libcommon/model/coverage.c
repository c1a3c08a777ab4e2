#include "model/coverage.h"

/* With this much of the time unresolved, copies apart, the user is warned unasked. */
#define SERIOUS_GAP_PCT 5

enum gap {
    GAP_OUTSIDE,
    GAP_UNNAMED,
    GAP_COMMAND_BUFFER,
    GAP_NO_MODULE,
    GAP_NO_INSTRUCTION,
    GAP_COUNT,
};

static const char *const gap_reasons[GAP_COUNT] = {
    [GAP_OUTSIDE] = "in copies outside any program",
    [GAP_UNNAMED] = "in kernels that name no instruction",
    [GAP_COMMAND_BUFFER] = "in command buffers",
    [GAP_NO_MODULE] = "in modules whose HLO is missing (hlo-resolve --dump adds it)",
    [GAP_NO_INSTRUCTION] = "under names that their modules lack",
};

static enum gap gap_of(const struct work *work)
{
    if (work->key.is_instruction)
        return work->key.content ? GAP_NO_INSTRUCTION : GAP_NO_MODULE;
    if (work->op->hlo_op)
        return GAP_COMMAND_BUFFER;
    return work->category <= CATEGORY_COPY ? GAP_OUTSIDE : GAP_UNNAMED;
}

static double share_of(const struct work_table *table, picoseconds time_ps)
{
    return time_ps ? percent_of(time_ps, table->total_ps) : 0;
}

void work_note_coverage(const struct work_table *table, struct stream_writer *writer,
                        const char *table_name, bool is_asked)
{
    picoseconds gaps_ps[GAP_COUNT] = {0};
    picoseconds unresolved_ps = 0;
    bool has_inferred = false;
    struct buffer reasons = {0};

    if (table->is_listing || table->is_of_counters)
        return;
    if (!table->rows.count) {
        stream_note(writer, NOTE_WARNING, table_name, NO_WORK_REMARK);
        return;
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct work *work = table->rows.items[i];

        has_inferred |= work->match == MATCH_KERNEL_NAME;
        if (work->match == MATCH_NONE) {
            gaps_ps[gap_of(work)] += work->time_ps;
            unresolved_ps += work->time_ps;
        }
    }
    for (size_t gap = 0; gap < GAP_COUNT; gap++) {
        if (gaps_ps[gap])
            buffer_printf(&reasons, "%s %.3g%% %s", reasons.size ? "," : ":",
                          share_of(table, gaps_ps[gap]), gap_reasons[gap]);
    }

    bool is_serious = share_of(table, unresolved_ps - gaps_ps[GAP_OUTSIDE]) >= SERIOUS_GAP_PCT;

    if (unresolved_ps || is_asked)
        stream_note(writer,
                    is_serious ? NOTE_WARNING
                    : is_asked ? NOTE_INFO
                               : NOTE_DETAIL,
                    table_name, "%.3g%% of device time is not resolved to HLO%s",
                    share_of(table, unresolved_ps), buffer_string(&reasons));
    if (has_inferred || gaps_ps[GAP_COMMAND_BUFFER])
        stream_note(writer, NOTE_INFO, table_name,
                    "kernels in command buffers are matched by name, where they can be; for exact "
                    "attribution, record with XLA_FLAGS=--xla_gpu_enable_command_buffer=");
    stream_buffer(writer)->failed |= reasons.failed;
    buffer_free(&reasons);
}

void work_note_unknown_costs(const struct work_table *table, struct stream_writer *writer,
                             const char *table_name)
{
    picoseconds custom_ps = 0;

    for (size_t i = 0; i < table->novelties.values.count; i++)
        stream_note(writer, NOTE_WARNING, table_name, "%s, so what has it is not costed",
                    map_key(table->novelties.values.items[i]).data);
    for (size_t i = 0; i < table->rows.count; i++) {
        if (table->rows.items[i]->target && !work_is_costed(table->rows.items[i]))
            custom_ps += table->rows.items[i]->time_ps;
    }
    if (share_of(table, custom_ps) >= SERIOUS_GAP_PCT)
        stream_note(
            writer, NOTE_WARNING, table_name,
            "%.3g%% of device time is in custom calls of unknown cost; give it with --costs",
            share_of(table, custom_ps));
}
