/* What a report says before its entries: what is doubtful, how long a step is, and its budget. */
#include "analysis/diagnosis/cures.h"
#include "base/text.h"
#include "model/collectives/collectives.h"
#include "model/coverage.h"

/* Shares of the step: of a cause that is named, of unseen time that is a doubt, and of compute that
 * needs roofs. */
#define NAMED_PCT 0.5
#define DOUBTFUL_PCT 5
#define COMPUTE_PCT 33

/* Of the compute: with fewer roofs, the ops cannot be judged; with fewer costs, the FLOPs are a
 * lower bound. */
#define JUDGED_PCT 50
#define COSTED_PCT 95

/* Lateness is not random if one rank comes last to so many of at least so many collectives. */
#define LATE_PCT 90
#define FEWEST_COLLECTIVES 10

static double share_pct(const struct diagnosis *diagnosis, enum cause cause)
{
    return 100 * diagnosis->path->by_cause[cause] / diagnosis->path->window_us;
}

static void doubt(const struct table *table, const char *text)
{
    table_finding(table, &(struct finding){SEVERITY_WARNING, text, .opens = true});
}

static bool doubt_work(const struct diagnosis *diagnosis, const struct table *table)
{
    const struct work_table *work = diagnosis->models->timeline.work;
    struct buffer text SCOPED(buffer_free) = {0};

    if (!diagnosis->graph->device_count)
        buffer_printf(
            &text,
            "The profile has no device work, so this is of the host alone. If it uses a device: %s",
            no_work_remedy(work));
    else if (!work_describe_missing(work, &text))
        return false;
    buffer_append_char(&text, '.');
    doubt(table, buffer_string(&text));
    return true;
}

static void doubt_ranks(const struct diagnosis *diagnosis, const struct table *table)
{
    const struct path_graph *graph = diagnosis->graph;
    uint64_t world_size = graph->last->members.items->view->recording->source->world_size;

    if (world_size > MAX(graph->workers.count, graph->device_count) &&
        share_pct(diagnosis, CAUSE_COMMUNICATION) >= LEAST_SAVING_PCT)
        doubt(table, phrase_of("The input has %zu of the job's %" PRIu64
                               " ranks, so waiting for the others counts as communication. "
                               "Give the profiles of all ranks together.",
                               graph->workers.count, world_size)
                         .text);
}

static void doubt_roofs(const struct diagnosis *diagnosis, const struct table *table)
{
    const struct overview *overview = &diagnosis->overview;

    if (overview->exceeds_peak)
        doubt(table, "The ops do more FLOPs than the device's peak allows, so its model or their "
                     "costs are wrong. Give --device, or --costs.");
    if (!(overview->roofed_pct < JUDGED_PCT) || share_pct(diagnosis, CAUSE_COMPUTE) < COMPUTE_PCT)
        return;
    if (overview->costed_pct >= JUDGED_PCT)
        doubt(table, "The device's peaks are not known, so its ops are not judged. Give --device, "
                     "or --peak-tflops and --peak-gbytes.");
    else
        doubt(table,
              phrase_of(
                  "%.0f%% of the compute has no known cost, and is not judged. %s" SEE_RECORDING
                  ".",
                  100 - overview->costed_pct,
                  diagnosis->is_bare
                      ? "In PyTorch, record within emit_nvtx(record_shapes=True); or give --costs"
                  : diagnosis->is_pytorch
                      ? "Record with record_shapes=True, and any graph's capture too; or give "
                        "--costs"
                      : "Add the HLO with hlo-resolve --dump, or give --costs for custom kernels")
                  .text);
}

static struct phrase devices_phrase(const struct diagnosis *diagnosis)
{
    const struct overview *overview = &diagnosis->overview;
    size_t count = diagnosis->graph->device_count;
    enum device_kind kind = diagnosis->graph->last->members.items->view->device.kind;
    const char *name =
        overview->model && !overview->has_other_models ? overview->model->name : NULL;

    if (!count)
        return phrase_of("the host");
    if (name && kind != KIND_CPU)
        return count > 1 ? phrase_of("%zu x %.100s", count, name) : phrase_of("one %.100s", name);
    name = kind == KIND_GPU ? "GPU" : kind == KIND_TPU ? "TPU" : "CPU device";
    return count > 1 ? phrase_of("%zu %ss", count, name) : phrase_of("one %s", name);
}

static void write_headline(const struct diagnosis *diagnosis, const struct table *table)
{
    const struct path_graph *graph = diagnosis->graph;
    const struct overview *overview = &diagnosis->overview;
    struct phrase time = microseconds_phrase(path_step_us(diagnosis->path));
    struct buffer text SCOPED(buffer_free) = {0};

    if (!graph->last->members.items->step_count)
        buffer_printf(&text, "The profile has no steps, and takes %s on %s", time.text,
                      devices_phrase(diagnosis).text);
    else
        buffer_printf(&text, "A step takes %s on %s (%zu step%s%s)", time.text,
                      devices_phrase(diagnosis).text, graph->step_count, plural(graph->step_count),
                      graph->warm_up_count
                          ? phrase_of(", after %zu of warm-up", graph->warm_up_count).text
                          : "");
    if (!isnan(overview->mfu_pct))
        buffer_printf(&text, ", at %.*f%% of %s peak FLOP/s%s",
                      overview->mfu_pct < 1                                             ? 2
                      : overview->mfu_pct<10, overview->mfu_pct, graph->device_count> 1 ? "their"
                                                                                        : "its",
                      overview->costed_pct < COSTED_PCT ? " or more" : "");
    buffer_append_char(&text, '.');
    table_finding(
        table, &(struct finding){.text = buffer_string(&text), .is_summary = true, .opens = true});
}

static void write_budget(const struct diagnosis *diagnosis, const struct table *table)
{
    struct buffer text SCOPED(buffer_free) = {0};
    enum cause ranked[CAUSE_COUNT];
    size_t count = causes_rank(diagnosis->path->by_cause, ranked);

    for (size_t i = 0; i < count && share_pct(diagnosis, ranked[i]) > NAMED_PCT; i++)
        buffer_printf(&text, "%s%s %.0f%%", i ? "   " : "", cause_names[ranked[i]],
                      share_pct(diagnosis, ranked[i]));
    table_finding(table, &(struct finding){.text = buffer_string(&text),
                                           .is_summary = true,
                                           .opens = true,
                                           .chart = BUDGET_TABLE,
                                           .x = NAN});
}

void opening_write(const struct diagnosis *diagnosis, const struct table *table)
{
    if (!doubt_work(diagnosis, table) && share_pct(diagnosis, CAUSE_UNSEEN) >= DOUBTFUL_PCT)
        doubt(
            table,
            phrase_of(
                "For %.0f%% of the time, the step waits for something that the profile does "
                "not hold. "
                "%s",
                share_pct(diagnosis, CAUSE_UNSEEN),
                diagnosis->graph->last->members.items->view->device.kind == KIND_CPU
                    ? "On a CPU that is most often a free core: record on a quieter machine."
                    : "Record the host and every device together, and for whole steps" SEE_RECORDING
                      ".")
                .text);
    doubt_ranks(diagnosis, table);
    doubt_roofs(diagnosis, table);
    write_headline(diagnosis, table);
    write_budget(diagnosis, table);
}

void opening_write_health(const struct diagnosis *diagnosis, const struct table *table)
{
    bool is_judged = diagnosis->overview.roofed_pct >= JUDGED_PCT ||
                     share_pct(diagnosis, CAUSE_COMPUTE) < COMPUTE_PCT;
    const char *verdict = "The run is healthy: no one change that is known";

    if (share_pct(diagnosis, CAUSE_UNSEEN) >= DOUBTFUL_PCT)
        verdict = "Nothing that the profile shows";
    else if (!is_judged)
        verdict = "The ops are not judged. Around them the run is healthy: no one change";
    table_finding(
        table,
        &(struct finding){
            .text = phrase_of("%s would save %d%% of a step.", verdict, LEAST_SAVING_PCT).text,
            .is_summary = true,
            .opens = true});
}

/* Most of all waiting may be one rank's doing, though it is last to few. */
static bool is_late(const struct rank *rank, double waited)
{
    return rank->worst_row && rank->paired >= FEWEST_COLLECTIVES && !rank_inherits_lateness(rank) &&
           (100 * rank->last_count >= LATE_PCT * rank->paired ||
            100 * rank->caused >= LATE_PCT * waited);
}

void opening_write_lateness(const struct diagnosis *diagnosis, const struct table *table)
{
    const struct collectives *collectives = diagnosis->models->collectives;
    const struct rank *worst = NULL;
    const struct rank *waiter = NULL;
    double waited = 0;

    for (size_t i = 0; i < collectives->ranks.count; i++)
        waited += collectives->ranks.items[i]->waited;
    for (size_t i = 0; i < collectives->ranks.count; i++) {
        const struct rank *rank = collectives->ranks.items[i];

        if (is_late(rank, waited) && (!worst || rank->lateness > worst->lateness))
            worst = rank;
        if (!waiter || rank->waited > waiter->waited)
            waiter = rank;
    }
    if (!worst || 100 * worst->lateness / PS_PER_US < LEAST_SAVING_PCT * diagnosis->path->window_us)
        return;
    add_finding(table, SEVERITY_INFO, 0, 0,
                "In collectives, %s%s for rank %" PRIu64 " for %s in all: it came last to %" PRIu64
                " of %" PRIu64 "; see table stragglers of collective-bw.",
                row_proviso(worst->worst_row),
                collectives->ranks.count == 2
                    ? phrase_of("rank %" PRIu64 " waits", waiter->number).text
                    : "the others wait",
                worst->number, microseconds_phrase(worst->lateness / PS_PER_US).text,
                worst->last_count, worst->paired);
}
