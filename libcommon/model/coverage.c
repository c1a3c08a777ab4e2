#include "model/coverage.h"

#include "model/totals.h"

/* With this much of the time unresolved, copies apart, the user is warned unasked. */
#define SERIOUS_GAP_PCT 5

/* Of the launches of a kind. */
#define SERIOUS_LOSS_PCT 1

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

bool work_has_costs(const struct work_table *table)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        if (work_is_costed(table->rows.items[i]))
            return true;
    }
    return false;
}

const char *no_work_remedy(const struct work_table *table)
{
    if (table->totals->ledger.kernels.launched || table->totals->ledger.graphs.launched)
        return "the host launches kernels, but the profiler could not trace the GPU; see that "
               "CUPTI (or ROCm's tracer) is installed and fits the driver, and that no other "
               "profiler holds it";
    if (is_only_pytorch(table->frameworks))
        return "give torch.profiler.profile the activity ProfilerActivity.CUDA, and call "
               "torch.cuda.synchronize() before it stops" SEE_RECORDING;
    return "record the device's activity, and wait for the result while the profiler still "
           "runs" SEE_RECORDING;
}

static bool describe_missing(struct buffer *text, struct launch_counts counts, const char *what)
{
    uint64_t missing = counts.lost + counts.late;

    if (missing)
        buffer_printf(text, "%s%" PRIu64 " of %" PRIu64 " %s launches", text->size ? " and " : "",
                      missing, counts.launched, what);
    return missing && 100 * missing >= SERIOUS_LOSS_PCT * counts.launched;
}

bool work_describe_missing(const struct work_table *table, struct buffer *text)
{
    const struct ledger *ledger = &table->totals->ledger;
    bool lacks_graphs = describe_missing(text, ledger->graphs, "graph");
    bool lacks_kernels = describe_missing(text, ledger->kernels, "kernel");

    if (!text->size)
        return false;
    buffer_append_string(text, " have no kernels in the profile, so device time is too low; ");
    if (!ledger->graphs.lost && !ledger->kernels.lost)
        buffer_append_string(text, "they are the last ones, so wait for the device before the "
                                   "profiler stops, or record fewer steps");
    else if (ledger->graphs.lost)
        buffer_append_string(
            text,
            "start the profiler before the graphs are captured, or record a run without graphs");
    else
        buffer_append_string(
            text, "the profiler drops events when its buffers fill, so record fewer steps");
    return lacks_graphs || lacks_kernels;
}

void work_note_missing(const struct work_table *table, struct stream_writer *writer,
                       const char *table_name)
{
    struct buffer text SCOPED(buffer_free) = {0};
    bool is_serious = work_describe_missing(table, &text);

    if (!table->rows.count || table->is_listing)
        stream_note(writer, writer->omits_findings ? NOTE_DETAIL : NOTE_WARNING, table_name,
                    NO_WORK "; %s", no_work_remedy(table));
    else if (text.size)
        stream_note(writer, is_serious ? NOTE_WARNING : NOTE_DETAIL, table_name, "%s",
                    buffer_string(&text));
}

void work_note_coverage(const struct work_table *table, struct stream_writer *writer,
                        const char *table_name, bool is_asked)
{
    picoseconds gaps_ps[GAP_COUNT] = {0};
    picoseconds unresolved_ps = 0;
    struct buffer reasons SCOPED(buffer_free) = {0};

    if (table->is_listing || table->is_of_counters)
        return;
    work_note_missing(table, writer, table_name);
    if (!table->rows.count)
        return;
    if (is_only_pytorch(table->frameworks))
        return;
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct work *work = table->rows.items[i];

        if (work->match == MATCH_NONE && !work->key.call) {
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
    enum note_level level = is_serious || is_asked ? NOTE_INFO : NOTE_DETAIL;

    if (unresolved_ps || is_asked)
        stream_note(writer, is_serious ? NOTE_WARNING : level, table_name,
                    "%.3g%% of device time is not resolved to HLO%s",
                    share_of(table, unresolved_ps), buffer_string(&reasons));
    if (gaps_ps[GAP_COMMAND_BUFFER])
        stream_note(writer, level, table_name,
                    "neither name nor place tells the instruction of some kernels in command "
                    "buffers; to have them all, record with "
                    "XLA_FLAGS=--xla_gpu_enable_command_buffer=" SEE_RECORDING);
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
