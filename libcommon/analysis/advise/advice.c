/* Tables advice and kernel_summary. */
#include "analysis/advise/evidence.h"
#include "model/columns.h"
#include "model/coverage.h"

#define FINDING_COUNT 3
#define WARNING_PCT 10
#define UNSEEN_PCT 25

ROW(advice_row, (TEXT, op), (TEXT, kernel), (TEXT, kind), (TEXT, evidence), (TEXT, action),
    (REAL, saving_us, "us"), (REAL, saving_pct, "%"), (TEXT, effort), (TEXT, scope), (TEXT, source),
    (REAL, time_us, "us"), (TEXT, module), (ID, program_id), CALL_COLUMNS);

ROW(kernel_summary_row, (COUNT, kernels), (COUNT, opportunities), (COUNT, fusion_opportunities),
    (REAL, time_us, "us"), (REAL, at_stake_us, "us"), (REAL, at_stake_pct, "%"), (REAL, score),
    (REAL, seen_pct, "%"));

const struct table_spec advice_spec = {
    .name = "advice",
    .title = "What to fix first",
    TABLE_OF(advice_row),
    .hints = {.brief = "op,kind,saving_us,action,saving_pct"},
};

const struct table_spec kernel_summary_spec = {.name = "kernel_summary",
                                               .title = "The time that the advice might save",
                                               TABLE_OF(kernel_summary_row)};

static const struct {
    const char *name;
    const char *effort;
} kinds[ADVICE_COUNT] = {
    [ADVICE_LAYOUT] = {"layout", "low"},
    [ADVICE_FUSION] = {"fusion", "medium"},
    [ADVICE_PRECISION] = {"precision", "low"},
    [ADVICE_TILE_WASTE] = {"tile_waste", "medium"},
    [ADVICE_WAVE_WASTE] = {"wave_waste", "medium"},
    [ADVICE_BLOCK_SIZE] = {"block_size", "low"},
    [ADVICE_GRID_TOO_SMALL] = {"grid_too_small", "medium"},
    [ADVICE_REGISTERS] = {"registers", "high"},
    [ADVICE_SHARED_MEMORY] = {"shared_memory", "high"},
    [ADVICE_COALESCING] = {"coalescing", "high"},
    [ADVICE_BANK_CONFLICTS] = {"bank_conflicts", "medium"},
    [ADVICE_DIVERGENCE] = {"divergence", "high"},
    [ADVICE_LAUNCH_OVERHEAD] = {"launch_overhead", "medium"},
    [ADVICE_BELOW_ROOF] = {"below_roof", "high"},
};

/* Claims are made in an order that depends on nothing but the input. */
ORDER(compare_advice, struct advice, FALLING(saving_us), RISING(kind), RISING(first_claim));

static void write_row(struct table *table, const struct advise *advise, const struct advice *advice)
{
    static const struct work many = {0};
    const struct work *work = advice->work ? advice->work : &many;
    struct advice_row row = {
        WORK_NAME_CELLS(&work->key),
        CALL_CELLS(&work->key),
        .kernel = advice->kernel ? advice->kernel->name : NULL,
        .kind = kinds[advice->kind].name,
        .evidence = advice->evidence.text,
        .action = advice->action,
        .saving_us = advice->saving_us,
        .saving_pct = 100 * advice->saving_us / device_time_us(advise),
        .effort = kinds[advice->kind].effort,
        .scope = work->scope,
        .source = work->source,
        .time_us = advice->work ? work_time_us(work) : advice->time_us,
    };

    TABLE_ADD(table, row);
}

static void write_finding(const struct table *table, const struct advise *advise,
                          const struct advice *advice)
{
    double pct = 100 * advice->saving_us / device_time_us(advise);

    add_finding(table, pct >= WARNING_PCT ? SEVERITY_WARNING : SEVERITY_INFO, advice->saving_us, 0,
                "Up to %.2g%% of device time%s%s: %s; %s.", fmin(pct, 99),
                advice->work ? " in " : "",
                advice->work ? name_phrase(advice->work->key.name).text : "", advice->evidence.text,
                advice->action);
}

/* Shares of device time on which there is little or nothing to say. */
struct unseen {
    double blind_pct;   /* in ops with neither a roof nor counters */
    double foreign_pct; /* in collectives and transfers */
};

static struct unseen find_unseen(const struct advise *advise)
{
    const struct work_table *table = &advise->kernels->work;
    picoseconds blind_ps = 0;
    picoseconds foreign_ps = 0;

    for (size_t i = 0; i < table->rows.count; i++) {
        const struct work *work = table->rows.items[i];

        if (!work_is_advisable(work))
            foreign_ps += work->time_ps;
        else if (isnan(work_roof_pct(advise, work)) &&
                 !(work->first_kernel && work->first_kernel->counters))
            blind_ps += work->time_ps;
    }
    return (struct unseen){percent_of(blind_ps, table->total_ps),
                           percent_of(foreign_ps, table->total_ps)};
}

static void write_notes(const struct advise *advise, struct unseen unseen)
{
    const struct work_table *table = &advise->kernels->work;
    const char *name = advice_spec.name;

    work_note_missing(table, advise->writer, name);
    if (!table->rows.count || table->is_listing)
        return;
    if (!table->total_ps)
        stream_note(advise->writer, NOTE_WARNING, name,
                    "the input gives no times, so no advice can be ranked; see table access, and "
                    "add a profile or record times (rocprof --timestamp on)");
    else if (!advise->advice.count)
        stream_note(advise->writer, NOTE_INFO, name,
                    "the input shows nothing that would save %g%% of device time",
                    advise->settings->least_pct);
    if (unseen.foreign_pct >= UNSEEN_PCT)
        stream_note(advise->writer, NOTE_INFO, name,
                    "%.0f%% of device time is in collectives and copies; see collective-bw and "
                    "transfer-bw",
                    unseen.foreign_pct);
    if (unseen.blind_pct >= UNSEEN_PCT)
        stream_note(advise->writer, NOTE_INFO, name,
                    "%.0f%% of device time is in ops with neither a roof nor counters, where less "
                    "can be seen; see roofline and counters2msgpack",
                    unseen.blind_pct);
}

/* Two pieces of advice on one op may save the same time, so only its largest claim counts. */
static double sum_stakes_us(const struct advise *advise)
{
    struct map by_work SCOPED(map_free) = {0};
    double total_us = 0;

    for (size_t i = 0; i < advise->advice.count; i++) {
        const struct advice *advice = &advise->advice.items[i];

        for (size_t j = 0; j < advice->claim_count; j++) {
            const struct claim *claim = &advise->claims.items[advice->first_claim + j];
            double *most_us = map_insert(&by_work, SPAN_OF(claim->work), sizeof *most_us, NULL);

            *most_us = fmax(*most_us, claim->time_us);
        }
    }
    for (size_t i = 0; i < by_work.values.count; i++)
        total_us += *(const double *)by_work.values.items[i];
    return total_us;
}

/* On a CPU or a TPU, each op is a kernel. */
static uint64_t count_kernels(const struct kernel_table *kernels)
{
    uint64_t count = 0;

    for (size_t i = 0; i < kernels->rows.count; i++)
        count += kernel_is_launched(kernels->rows.items[i]);
    for (size_t i = 0; !kernels->work.is_listing && i < kernels->work.rows.count; i++)
        count += !kernels->work.rows.items[i]->first_kernel;
    return count;
}

static void write_summary(const struct advise *advise, struct unseen unseen)
{
    double stake_us = isnan(device_time_us(advise)) ? NAN : sum_stakes_us(advise);
    double stake_pct = 100 * stake_us / device_time_us(advise);
    struct kernel_summary_row row = {
        .kernels = count_kernels(advise->kernels),
        .opportunities = advise->advice.count,
        .time_us = device_time_us(advise),
        .at_stake_us = stake_us,
        .at_stake_pct = stake_pct,
        .score = fdim(100, stake_pct),
        .seen_pct = fdim(100, unseen.blind_pct + unseen.foreign_pct),
    };

    for (size_t i = 0; i < advise->advice.count; i++)
        row.fusion_opportunities += advise->advice.items[i].kind == ADVICE_FUSION;
    table_write(advise->writer, &kernel_summary_spec, &row, 1, sizeof row);
}

void advise_write_advice(struct advise *advise)
{
    struct table table = table_open(advise->writer, &advice_spec);
    struct unseen unseen = find_unseen(advise);

    VECTOR_SORT(&advise->advice, compare_advice);
    for (size_t i = 0; i < advise->advice.count; i++)
        write_row(&table, advise, &advise->advice.items[i]);
    for (size_t i = 0; i < MIN(advise->advice.count, FINDING_COUNT); i++)
        write_finding(&table, advise, &advise->advice.items[i]);
    write_notes(advise, unseen);
    table_close(&table);
    write_summary(advise, unseen);
}
