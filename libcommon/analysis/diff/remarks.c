/* The findings and the notes of a comparison. */
#include "analysis/diff/report.h"
#include "base/text.h"
#include "model/coverage.h"
#include "model/families.h"
#include "model/short_name.h"
#include "model/steps.h"

/* Of a name, in bytes. */
#define LONGEST_NAME 100

/* Words. */

/* At most so many bytes, and no part of a character. */
static int shortened_size(const char *text)
{
    size_t size = strnlen(text, LONGEST_NAME);

    while (size && ((unsigned char)text[size] & 0xc0) == 0x80)
        size--;
    return (int)size;
}

/* "fusion.5 in jit(step)/layer2/tanh" */
static struct phrase op_phrase(const struct op_change *change)
{
    const struct run_op *op = change->now;
    struct phrase place = scope_phrase(op->scope ? op->scope : op->module);
    struct phrase short_name = name_phrase(op->module ? NULL : op->name);
    const char *name = *short_name.text ? short_name.text : op->name ? op->name : "an op";

    return phrase_of("%.*s%s%s", shortened_size(name), name, *place.text ? " in " : "", place.text);
}

static bool is_time(unsigned total)
{
    return total != METRIC_PEAK && total < TOTAL_FLOPS;
}

static struct phrase amount_phrase(unsigned total, double amount)
{
    if (total == TOTAL_FLOPS)
        return phrase_of("%.4g", amount);
    return is_time(total) ? microseconds_phrase(amount) : bytes_phrase(amount);
}

/* "step time rose 12.0%, from 1 ms to 1.12 ms" */
static struct phrase change_phrase(const struct comparison *comparison, unsigned total)
{
    const struct contrast *contrast = &comparison->totals[total];
    double pct = contrast_pct(contrast);

    return phrase_of("%s %s%s, from %s to %s", total_kinds[total].words, pct > 0 ? "rose" : "fell",
                     isfinite(pct) ? phrase_of(" %.1f%%", fabs(pct)).text : "",
                     amount_phrase(total, contrast->base).text,
                     amount_phrase(total, contrast->now).text);
}

static bool is_regression(const struct op_change *change)
{
    return verdict_is_change(change->verdict) && change->effect_us > 0;
}

/* Totals. */

/* The op whose cost has grown most; or NULL. */
static const struct op_change *find_costliest(const struct comparison *comparison,
                                              enum cost_kind kind)
{
    const struct op_change *found = NULL;

    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct op_change *change = &comparison->changes.items[i];

        if (change->cost_effects[kind] > (found ? found->cost_effects[kind] : 0))
            found = change;
    }
    return found;
}

/* If the ops explain the total's growth, the one that explains most. */
static const struct op_change *find_culprit(const struct comparison *comparison, unsigned total)
{
    if (total >= TOTAL_FLOPS)
        return find_costliest(comparison, total - TOTAL_FLOPS);
    if (!is_time(total) || comparison->totals[TOTAL_OPS].verdict != VERDICT_SLOWER ||
        (total == METRIC_STEP && comparison->totals[METRIC_DEVICE].verdict != VERDICT_SLOWER))
        return NULL;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        if (is_regression(&comparison->changes.items[i]))
            return &comparison->changes.items[i];
    }
    return NULL;
}

/* What trips the gate, and any growth of costs, is traced to an op. */
static void find_change(const struct table *table, const struct comparison *comparison,
                        unsigned total, enum severity severity)
{
    bool trips = severity == SEVERITY_CRITICAL;
    bool is_traced = trips || (severity == SEVERITY_WARNING && total >= TOTAL_FLOPS);
    const struct op_change *culprit = is_traced ? find_culprit(comparison, total) : NULL;
    double growth = contrast_change(&comparison->totals[total]);
    struct buffer text SCOPED(buffer_free) = {0};

    if (trips)
        buffer_printf(&text, "the gate of %g%% tripped: ", comparison->settings->fail_pct);
    buffer_append_string(&text, change_phrase(comparison, total).text);
    if (culprit)
        buffer_printf(&text, ", led by %s", op_phrase(culprit).text);
    if (culprit && total >= TOTAL_FLOPS && culprit->base &&
        string_compare(culprit->base->shapes, culprit->now->shapes) && culprit->base->shapes &&
        culprit->now->shapes)
        buffer_printf(&text, ", which was %.*s and is %.*s", shortened_size(culprit->base->shapes),
                      culprit->base->shapes, shortened_size(culprit->now->shapes),
                      culprit->now->shapes);
    add_finding(table, severity, is_time(total) ? growth : 0, total == METRIC_PEAK ? growth : 0,
                "%s", buffer_string(&text));
}

/* The total that best says why the gate has tripped, or TOTAL_COUNT if it holds. */
static unsigned find_gate(const struct comparison *comparison)
{
    static const unsigned by_clarity[] = {METRIC_STEP, METRIC_DEVICE, TOTAL_OPS,
                                          METRIC_PEAK, TOTAL_FLOPS,   TOTAL_BYTES};

    for (size_t i = 0; i < COUNT_OF(by_clarity); i++) {
        if (total_trips(comparison, by_clarity[i]))
            return by_clarity[i];
    }
    return TOTAL_COUNT;
}

/* A part of the step must matter to the whole, and the ops' time must add something. */
static bool is_news(const struct comparison *comparison, unsigned total)
{
    const struct contrast *contrast = &comparison->totals[total];
    double step_us = comparison->totals[METRIC_STEP].base;

    if (!verdict_is_change(contrast->verdict) || (comparison->is_by_costs && total < TOTAL_FLOPS))
        return false;
    if (total == METRIC_EXPOSED_COMM || total == METRIC_IDLE)
        return 100 * fabs(contrast_change(contrast)) > comparison->least_pct * step_us;
    return total != TOTAL_OPS || contrast->verdict != comparison->totals[METRIC_DEVICE].verdict;
}

/* Growth past the limit that did not trip the gate, and a figure that only one side has. */
static void note_gate(const struct table *table, const struct comparison *comparison,
                      unsigned total)
{
    static const char *const reasons[] = {
        [DOUBT_TOO_FEW] = "the steps are too few to tell; record more",
        [DOUBT_SAMPLES] = "the steps scatter as widely",
        [DOUBT_BASELINES] = "the baselines differ as much",
    };
    const struct contrast *contrast = &comparison->totals[total];
    const char *name = table->spec->name;

    if (contrast->doubt > DOUBT_BASIS)
        return;
    if (contrast->doubt == DOUBT_BASIS)
        stream_note(table->writer, NOTE_WARNING, name,
                    "the gate leaves out peak memory, as the runs record different kinds");
    else if (total != TOTAL_OPS && isnan(contrast->base) != isnan(contrast->now))
        stream_note(table->writer, NOTE_WARNING, name,
                    "the gate leaves out %s, which only one side has", total_kinds[total].words);
    else if (contrast->doubt &&
             percent_exceeds(contrast_pct(contrast), comparison->settings->fail_pct))
        stream_note(table->writer, NOTE_WARNING, name, "%s, " UNCONFIRMED_GROWTH ", as %s",
                    change_phrase(comparison, total).text, reasons[contrast->doubt]);
}

/* Without it, a comparison that finds nothing would not say what it had compared. */
static void summarise(const struct table *table, const struct comparison *comparison)
{
    static const unsigned headlines[] = {METRIC_STEP, METRIC_DEVICE, METRIC_PEAK, TOTAL_FLOPS,
                                         TOTAL_BYTES};
    double fail_pct = comparison->settings->fail_pct;
    struct phrase figures = {""};

    for (size_t i = 0; i < COUNT_OF(headlines); i++) {
        const struct contrast *contrast = &comparison->totals[headlines[i]];
        double pct = contrast_pct(contrast);

        if (isfinite(pct) && !contrast_is_void(contrast) &&
            comparison->is_by_costs == (headlines[i] >= TOTAL_FLOPS))
            figures = phrase_of("%s%s %s %s (%+.1f%%)", figures.text, *figures.text ? "," : ":",
                                total_kinds[headlines[i]].words,
                                amount_phrase(headlines[i], contrast->now).text, pct);
    }

    struct phrase text = isnan(fail_pct)
                             ? phrase_of("against the baseline%s", figures.text)
                             : phrase_of("the gate of %g%% did not trip%s", fail_pct, figures.text);

    if (*figures.text || !isnan(fail_pct))
        table_finding(table, &(struct finding){.text = text.text, .is_summary = true});
}

void remark_on_totals(const struct table *table, const struct comparison *comparison)
{
    unsigned named = find_gate(comparison);

    if (table->trips_gate)
        find_change(table, comparison, named, SEVERITY_CRITICAL);
    else
        summarise(table, comparison);
    for (unsigned total = 0; total < TOTAL_COUNT; total++) {
        bool is_worse = comparison->totals[total].verdict == VERDICT_SLOWER;

        if (total != named && is_news(comparison, total))
            find_change(table, comparison, total, is_worse ? SEVERITY_WARNING : SEVERITY_INFO);
        if (total_is_gated(comparison, total) && !table->trips_gate)
            note_gate(table, comparison, total);
    }
}

/* Ops. */

static struct phrase cause_phrase(const struct op_change *change)
{
    const struct contrast *calls = &change->calls_per_step;
    struct phrase before = microseconds_phrase(change->call_us.base);
    struct phrase after = microseconds_phrase(change->call_us.now);

    if (change->verdict == VERDICT_ADDED)
        return (struct phrase){"is new"};
    if (change->has_other_calls)
        return phrase_of("has gone from %.4g x %s to %.4g x %s", calls->base, before.text,
                         calls->now, after.text);
    return phrase_of("has gone from %s to %s a call", before.text, after.text);
}

static void find_regressions(const struct table *table, const struct comparison *comparison)
{
    uint64_t left = comparison->settings->finding_count;

    for (size_t i = 0; left && i < comparison->changes.count; i++) {
        const struct op_change *change = &comparison->changes.items[i];
        double pct = 100 * change->effect_us / comparison->totals[TOTAL_OPS].base;

        if (!is_regression(change))
            continue;
        left--;
        add_finding(table, pct > comparison->least_pct ? SEVERITY_WARNING : SEVERITY_INFO,
                    change->effect_us, 0, "%s %s, which adds %s%s", op_phrase(change).text,
                    cause_phrase(change).text, microseconds_phrase(change->effect_us).text,
                    comparison->has_steps ? " to a step" : "");
    }
}

static void note_untold(const struct table *table, const struct comparison *comparison)
{
    uint64_t count = 0;
    double time_us = 0;

    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct op_change *change = &comparison->changes.items[i];

        if (change->verdict == VERDICT_UNKNOWN) {
            count++;
            time_us += change->per_step_us.base + fmax(0, change->effect_us);
        }
    }

    bool matters = 100 * time_us > comparison->least_pct * comparison->totals[TOTAL_OPS].base;
    struct phrase text =
        phrase_of("too few calls to tell whether %" PRIu64 " of %zu ops changed; record more steps",
                  count, comparison->changes.count);

    if (count)
        stream_note(table->writer, matters ? NOTE_WARNING : NOTE_DETAIL, table->spec->name, "%s",
                    text.text);
    if (matters)
        add_finding(table, SEVERITY_WARNING, 0, 0, "%s", text.text);
}

static void note_run(const struct table *table, const struct run *run)
{
    const char *name = table->spec->name;

    if (!run->ops.count)
        stream_note(table->writer, NOTE_WARNING, name,
                    "%s: no ops are compared, as " NO_WORK "; gpu-summary says why", run->name);
    else if (!run->steps)
        stream_note(table->writer, NOTE_WARNING, name,
                    "%s: its length is judged by its calls, as " NO_STEPS_REMARK, run->name);
}

static void remark_on_times(const struct table *table, const struct comparison *comparison)
{
    find_regressions(table, comparison);
    if (comparison->mixes_timings)
        stream_note(
            table->writer, NOTE_WARNING, table->spec->name,
            "only step time is compared, as one side's ops on a CPU end with their events "
            "and the other's with their last threads; make the baseline again from its profile");
    else
        note_untold(table, comparison);
    if (comparison->totals[METRIC_IDLE].doubt == DOUBT_STEPS)
        stream_note(table->writer, NOTE_INFO, table->spec->name,
                    "step time is compared without the time between annotations, which one "
                    "side's summary lacks; make it again from its profile");
}

void remark_on_ops(const struct table *table, const struct comparison *comparison)
{
    if (!comparison->is_by_costs)
        remark_on_times(table, comparison);
    else if (comparison->uncosted_count)
        stream_note(table->writer, NOTE_WARNING, table->spec->name,
                    "the FLOPs of %" PRIu64 " of %zu ops are unknown on one side or both, and are "
                    "left out",
                    comparison->uncosted_count, comparison->changes.count);
    for (size_t i = 0; i <= comparison->base_count; i++) {
        const struct run *run = &comparison->runs[i];

        note_run(table, run);
        if (run->is_incomplete && i < comparison->base_count)
            stream_note(table->writer, NOTE_WARNING, table->spec->name,
                        "%s: part of this baseline was lost; its table notes says what", run->name);
    }
    if (comparison_mixes_bases(comparison, METRIC_STEP))
        stream_note(table->writer, NOTE_WARNING, table->spec->name,
                    "the runs mark their steps in different ways, so a step may not mean the same "
                    "in each; annotate them alike");
}
