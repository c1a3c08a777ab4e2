/* Saying how much of PyTorch's work has no op or no cost, and how to give it one. */
#include "base/text.h"
#include "model/calls/calls.h"
#include "model/coverage.h"

/* A note on less of the device time than this is a detail. */
#define NOTABLE_PCT 1
#define SERIOUS_PCT 25

struct notes {
    const struct work_table *table;
    struct stream_writer *writer;
    const char *table_name;
};

static void note_share(const struct notes *notes, picoseconds time_ps, enum note_level level,
                       const char *remark)
{
    double pct = percent_of(time_ps, notes->table->total_ps);

    if (time_ps)
        stream_note(notes->writer,
                    pct < NOTABLE_PCT   ? NOTE_DETAIL
                    : pct < SERIOUS_PCT ? NOTE_INFO
                                        : level,
                    notes->table_name, "%.3g%% of device time (%s) %s", pct,
                    microseconds_phrase(microseconds_from(time_ps)).text, remark);
}

static void note_orphans(const struct notes *notes, const struct calls *calls)
{
    const struct captures *captures = &calls->captures;
    const picoseconds *time_ps = calls->orphan_ps;
    struct buffer graphs SCOPED(buffer_free) = {0};

    if (captures->graphs.count)
        buffer_printf(&graphs,
                      "is in graphs that the capture does not match, and so has no ops: %s",
                      captures->difference);
    else
        buffer_append_string(&graphs,
                             "is in replays of graphs, which have no ops or shapes; profile "
                             "their capture too, for roofline --capture or as one more input");
    note_share(notes, time_ps[ORPHAN_GRAPH], captures->graphs.count ? NOTE_WARNING : NOTE_INFO,
               buffer_string(&graphs));
    note_share(notes, time_ps[ORPHAN_EARLIER], NOTE_INFO,
               "was launched before the profile began, and so has no op");
    note_share(notes, time_ps[ORPHAN_NO_LAUNCH], NOTE_INFO,
               "has no launch in the input, and so no op");
    note_share(notes, time_ps[ORPHAN_NO_OP], NOTE_INFO,
               calls->has_ops ? "was launched outside any op; --costs can give such kernels a roof"
                              : "was launched outside any op; to have ops and their costs, record "
                                "with ProfilerActivity.CPU and record_shapes=True" SEE_RECORDING);
    for (size_t i = 0; i < captures->aside.count; i++)
        stream_note(notes->writer, NOTE_DETAIL, notes->table_name,
                    "%s is a capture of graphs, so its own time is not counted",
                    captures->aside.items[i].source->file ? captures->aside.items[i].source->file
                                                          : "an input");
}

static void note_gaps(const struct notes *notes)
{
    static const char *const remarks[ATEN_GAP_COUNT] = {
        [ATEN_NO_RULE] = "is in ops whose cost no rule gives; --costs can",
        [ATEN_NO_VALUES] =
            "is in ops whose cost turns on arguments that only PyTorch 2.1 and later record",
        [ATEN_NO_LIST] = "is in ops on lists of tensors too long for PyTorch to record",
        [ATEN_NO_LENGTHS] = "is in attention whose lengths the steps' annotations do not give",
        [ATEN_NO_TYPE] = "is in ops on elements of unknown type",
    };
    picoseconds gaps_ps[ATEN_GAP_COUNT] = {0};
    const struct work *misfit = NULL;
    uint64_t misfit_calls = 0;
    size_t misfit_count = 0;
    bool has_shapes = false;

    for (size_t i = 0; i < notes->table->rows.count; i++) {
        const struct work *work = notes->table->rows.items[i];
        const struct call *call = work->key.call;

        has_shapes |= call && call->described.shapes;
        if (!call || work_is_costed(work) || work->category == CATEGORY_COMMUNICATION)
            continue;
        gaps_ps[call->described.gap] += work->time_ps;
        if (call->described.gap == ATEN_MISFIT) {
            misfit = misfit ? misfit : work;
            misfit_calls += work->calls;
            misfit_count++;
        }
    }
    if (gaps_ps[ATEN_NO_SHAPES] && !has_shapes)
        stream_note(notes->writer, NOTE_INFO, notes->table_name,
                    "the ops have no shapes, and so no FLOPs, bytes or roof; record with "
                    "record_shapes=True" SEE_RECORDING);
    else
        note_share(notes, gaps_ps[ATEN_NO_SHAPES], NOTE_INFO,
                   "is in ops that have no shapes; record with record_shapes=True" SEE_RECORDING);
    for (size_t gap = 0; gap < ATEN_GAP_COUNT; gap++) {
        if (remarks[gap])
            note_share(notes, gaps_ps[gap], NOTE_INFO, remarks[gap]);
    }
    if (misfit)
        stream_note(notes->writer, NOTE_WARNING, notes->table_name,
                    "the shapes of %zu row%s (%" PRIu64
                    " call%s) do not fit their op, so their cost is "
                    "unknown; the longest is %.100s %.200s",
                    misfit_count, plural(misfit_count), misfit_calls, plural(misfit_calls),
                    misfit->key.name, misfit->key.call->described.shapes);
}

void calls_note_coverage(const struct calls *calls, const struct work_table *table,
                         struct stream_writer *writer, const char *table_name)
{
    struct notes notes = {table, writer, table_name};

    note_orphans(&notes, calls);
    note_gaps(&notes);
}
