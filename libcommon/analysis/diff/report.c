#include "analysis/diff/report.h"

#include "base/text.h"

ROW(diff_row, (TEXT, module), (TEXT, op), (TEXT, base_op), (REAL, base_us, "us"),
    (REAL, new_us, "us"), (ID, base_calls), (ID, new_calls), (REAL, change_pct, "%"),
    (REAL, effect_us, "us"), (REAL, effect_pct, "%"), (REAL, p_value), (TEXT, verdict),
    (TEXT, shapes_changed), (TEXT, kernel_changed), (REAL, base_calls_per_step),
    (REAL, new_calls_per_step), (REAL, noise_pct, "%"), (TEXT, scope), (TEXT, note),
    (WHOLE, base_flops), (WHOLE, new_flops), (WHOLE, base_bytes, "bytes"),
    (WHOLE, new_bytes, "bytes"), (TEXT, base_shapes), (TEXT, new_shapes));

const struct table_spec diff_spec = {
    "diff", "Each op against the baseline", TABLE_OF(diff_row),
    .hints = {.brief = "op,verdict,effect_us,change_pct,base_us,new_us,scope"}};

ROW(total_row, (TEXT, metric), (REAL, base), (REAL, new), (REAL, change_pct, "%"), (REAL, p_value),
    (TEXT, verdict), (TEXT, gate), (REAL, noise_pct, "%"), (TEXT, note));

const struct table_spec totals_spec = {
    "totals", "The whole run against the baseline", TABLE_OF(total_row),
    .hints = {.brief = "metric,verdict,change_pct,base,new,gate,note"}};

static const char *const verdict_names[] = {
    [VERDICT_SAME] = "same",   [VERDICT_SLOWER] = "slower",   [VERDICT_FASTER] = "faster",
    [VERDICT_ADDED] = "added", [VERDICT_REMOVED] = "removed",
};

/* Of steps; and of calls, if that differs. */
static const char *doubt_remark(enum doubt doubt, bool is_of_calls)
{
    static const char *const remarks[][2] = {
        [DOUBT_TOO_FEW] = {"too few steps to tell", "too few calls to tell"},
        [DOUBT_SAMPLES] = {"within the scatter of the steps", "within the scatter of the calls"},
        [DOUBT_BASELINES] = {"within the spread of the baselines"},
        [DOUBT_BASIS] = {"the runs record different kinds of memory"},
        [DOUBT_TIMING] = {"the runs time ops on a CPU in different ways"},
        [DOUBT_STEPS] = {"one side leaves out the time between annotations"},
    };

    return remarks[doubt][is_of_calls && remarks[doubt][1]];
}

/* Table totals. */

static void write_total(struct table *table, const struct comparison *comparison, unsigned total)
{
    const struct contrast *contrast = &comparison->totals[total];
    bool has_medians = total < METRIC_PEAK && contrast->is_of_medians && !isnan(contrast->base);
    struct total_row row = {
        .metric = total_kinds[total].name,
        .base = contrast->base,
        .new = contrast->now,
        .change_pct = contrast_is_void(contrast) ? NAN : contrast_pct(contrast),
        .p_value = contrast->p_value,
        .verdict = verdict_names[contrast->verdict],
        .noise_pct = 100 * contrast->noise / contrast->base,
        .note = doubt_remark(contrast->doubt, total == TOTAL_OPS),
    };

    if (total_is_gated(comparison, total) && contrast->verdict != VERDICT_UNKNOWN)
        row.gate = total_trips(comparison, total) ? "tripped" : "passed";
    if (!row.note && has_medians)
        row.note = "these are medians";
    TABLE_ADD(table, row);
}

static void write_totals(const struct comparison *comparison, struct stream_writer *writer)
{
    struct table table = table_open(writer, &totals_spec);

    for (unsigned total = 0; total < TOTAL_COUNT; total++) {
        table.trips_gate |= total_trips(comparison, total);
        if (total < TOTAL_FLOPS || !isnan(comparison->totals[total].base))
            write_total(&table, comparison, total);
    }
    remark_on_totals(&table, comparison);
    table_close(&table);
}

/* Table diff. */

static const char *difference_name(const char *base, const char *now)
{
    if (!base || !now)
        return NULL;
    return strcmp(base, now) == 0 ? "no" : "yes";
}

/* Two ops of PyTorch's that do the same work have different slots. */
static bool is_of_two_vendors(const struct run_op *base, const struct run_op *now)
{
    return base->opcode && string_compare(base->opcode, base->stem) == 0 && !base->module &&
           string_compare(base->name, now->name) != 0;
}

static const char *remark_of(const struct op_change *change)
{
    if (change->has_other_calls)
        return change->per_step_us.doubt ? doubt_remark(change->per_step_us.doubt, true)
                                         : "its calls per step have changed";
    if (change->calls_per_step.base == 0 && change->calls_per_step.now == 0)
        return "it runs in no steady step, and so has no effect";
    if (!change->call_us.is_of_medians)
        return "these are means, as only some of its calls have changed, or they are few";
    return doubt_remark(change->call_us.doubt, true);
}

static void write_change(struct table *table, const struct comparison *comparison,
                         const struct op_change *change)
{
    static const struct run_op absent = {0};
    const struct run_op *base = change->base ? change->base : &absent;
    const struct run_op *now = change->now ? change->now : &absent;
    const struct run_op *either = change->now ? now : base;
    bool has_steps = comparison->has_steps;
    struct diff_row row = {
        .module = either->module,
        .op = either->name,
        .base_op = base->name,
        .base_us = change->call_us.base,
        .new_us = change->call_us.now,
        .base_calls = value_from_unsigned(change->base_calls),
        .new_calls = value_from_unsigned(now->calls),
        .change_pct = contrast_is_void(&change->call_us) ? NAN : contrast_pct(&change->call_us),
        .effect_us = change->effect_us,
        .effect_pct = 100 * change->effect_us / comparison->totals[TOTAL_OPS].base,
        .p_value = change->call_us.p_value,
        .verdict = verdict_names[change->verdict],
        .shapes_changed =
            is_of_two_vendors(base, now) ? NULL : difference_name(base->shapes, now->shapes),
        .kernel_changed = difference_name(base->kernels, now->kernels),
        .base_calls_per_step = has_steps ? change->calls_per_step.base : NAN,
        .new_calls_per_step = has_steps ? change->calls_per_step.now : NAN,
        .noise_pct = 100 * change->call_us.noise / change->call_us.base,
        .scope = either->scope,
        .note = remark_of(change),
        .base_flops = change->costs[COST_FLOPS].base,
        .new_flops = change->costs[COST_FLOPS].now,
        .base_bytes = change->costs[COST_BYTES].base,
        .new_bytes = change->costs[COST_BYTES].now,
        .base_shapes = base->shapes,
        .new_shapes = now->shapes,
    };

    TABLE_ADD(table, row);
}

void diff_write_tables(const struct comparison *comparison, struct stream_writer *writer)
{
    struct table_spec spec = diff_spec;

    write_totals(comparison, writer);
    if (comparison->is_by_costs)
        spec.hints.brief = "op,verdict,base_flops,new_flops,base_bytes,new_bytes,scope";

    struct table table = table_open(writer, &spec);

    for (size_t i = 0; i < comparison->changes.count; i++)
        write_change(&table, comparison, &comparison->changes.items[i]);
    remark_on_ops(&table, comparison);
    table_close(&table);
}
