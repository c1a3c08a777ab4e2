/* Table access, and the advice that rests on it. */
#include "analysis/advise/evidence.h"
#include "base/text.h"

/* A warp has 32 threads and a sector 32 bytes: a request needs a sector for each byte of width. */
#define WIDEST_LOAD_BYTES 16
#define WIDEST_LOAD_BYTES_SINCE_10 32
#define SECTOR_BYTES 32
#define ONE_SECTOR 1.5

#define HIGH_CONFLICT_FACTOR 3
#define THRASHING_RATIO 2
#define THRASHING_HIT_PCT 50

ROW(access_row, KERNEL_COLUMNS, (COUNT, count), (REAL, time_us, "us"), (REAL, sectors_per_request),
    (REAL, coalescing_pct, "%"), (REAL, access_bytes, "B"), (TEXT, pattern),
    (REAL, store_sectors_per_request), (REAL, l1_hit_pct, "%"), (REAL, l2_hit_pct, "%"),
    (WHOLE, dram_bytes, "B"), (REAL, traffic_ratio), (TEXT, thrashing), (WHOLE, bank_conflicts),
    (REAL, bank_conflict_pct, "%"), (TEXT, bank_conflict_severity),
    (REAL, warp_efficiency_pct, "%"), (REAL, achieved_occupancy_pct, "%"), (TEXT, instruction_mix),
    (WHOLE, fp16_flops, "FLOP"), (WHOLE, fp32_flops, "FLOP"), (WHOLE, fp64_flops, "FLOP"),
    (WHOLE, matrix_flops, "FLOP"), OWNER_COLUMNS, (TEXT, note));

const struct table_spec access_spec = {
    .name = "access", .title = "Memory access, by hardware counters", TABLE_OF(access_row)};

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* Counters of different passes may disagree a little. */
static double share_pct(double part, double whole)
{
    double pct = 100 * ratio(part, whole);

    return pct > 100 ? 100 : pct;
}

static double either(double preferred, double other)
{
    return isnan(preferred) ? other : preferred;
}

/* It reads 0 for loads that go straight to shared memory. */
static double sector_use_pct(double pct)
{
    return pct > 0 ? fmin(pct, 100) : NAN;
}

/* Over loads and stores by their sectors; or of the one that is known. */
static double blend(const double *of, double load_pct, double store_pct)
{
    double loads = of[METRIC_LOAD_SECTORS];
    double stores = of[METRIC_STORE_SECTORS];

    return either(ratio(load_pct * loads + store_pct * stores, loads + stores),
                  fmin(load_pct, store_pct));
}

/* Fills in its cells, and returns the most that the coalescing can be, whatever the width. */
static double find_coalescing(struct access_row *row, const struct advise *advise,
                              const struct kernel *kernel)
{
    const double *of = kernel->counters->of;
    double sectors =
        either(ratio(of[METRIC_LOAD_SECTORS], of[METRIC_LOAD_REQUESTS]),
               of[METRIC_SECTORS_PER_REQUEST] > 0 ? of[METRIC_SECTORS_PER_REQUEST] : NAN);
    double given = advise->settings->access_bytes > 0 ? advise->settings->access_bytes : NAN;
    double use_pct = sector_use_pct(of[METRIC_SECTOR_USE_PCT]);
    double store_pct = sector_use_pct(of[METRIC_STORE_SECTOR_USE_PCT]);
    double ideal_pct = share_pct(of[METRIC_IDEAL_SECTORS], of[METRIC_SECTORS]);
    double load_pct = either(share_pct(given, sectors), either(use_pct, ideal_pct));
    bool is_broadcast = sectors < ONE_SECTOR && (given > 1 || use_pct < 50);
    double widest = roofs_model(advise->roofs, kernel->work)->major >= 10
                        ? WIDEST_LOAD_BYTES_SINCE_10
                        : WIDEST_LOAD_BYTES;

    row->sectors_per_request = sectors;
    row->store_sectors_per_request = ratio(of[METRIC_STORE_SECTORS], of[METRIC_STORE_REQUESTS]);
    row->access_bytes = either(given, load_pct / 100 * (is_broadcast ? SECTOR_BYTES : sectors));
    load_pct = is_broadcast ? 100 : load_pct;
    row->coalescing_pct =
        isnan(load_pct) && sectors > 0 ? NAN : fmin(blend(of, load_pct, store_pct), ideal_pct);

    double most_pct =
        fmin(row->coalescing_pct,
             blend(of, either(load_pct, share_pct(widest, sectors)),
                   either(store_pct, share_pct(widest, row->store_sectors_per_request))));

    if (most_pct < advise->settings->efficiency_pct)
        row->pattern = "strided";
    else if (!isnan(row->access_bytes))
        row->pattern = is_broadcast ? "broadcast" : "sequential";
    return most_pct;
}

struct hint coalescing_rule(const struct advise *advise, const struct kernel *kernel)
{
    if (!kernel->counters || is_limited_by_arithmetic(advise, kernel))
        return NO_HINT;

    struct access_row row = {0};
    double most_pct = find_coalescing(&row, advise, kernel);
    struct phrase sectors = phrase_of(", at %.3g sectors a load", row.sectors_per_request);

    if (!(most_pct < advise->settings->efficiency_pct))
        return NO_HINT;
    return (struct hint){ADVICE_COALESCING, 1 - most_pct / 100,
                         phrase_of("it uses %s%.3g%% of the bytes that it moves%s",
                                   isnan(row.coalescing_pct) ? "at most " : "", most_pct,
                                   isnan(row.sectors_per_request) ? "" : sectors.text),
                         "let neighbouring threads use neighbouring addresses, if need be through "
                         "shared memory"};
}

struct conflicts {
    double pct;
    double avoidable_pct; /* that the addresses cause */
    bool is_bound;        /* the share is an upper bound */
};

static struct conflicts conflicts_of(const double *of)
{
    double count = of[METRIC_BANK_CONFLICTS];
    double counted_pct =
        count == 0 ? 0
                   : either(share_pct(count, of[METRIC_BANK_CYCLES]), of[METRIC_BANK_CONFLICT_PCT]);
    /* Instructions are counted for each of a wavefront's lanes, and take a cycle at the least. */
    double pct = either(counted_pct, share_pct(count, count + of[METRIC_SHARED_INSTRUCTIONS] / 64));
    double ideal_pct = share_pct(of[METRIC_IDEAL_WAVEFRONTS], of[METRIC_WAVEFRONTS]);

    return (struct conflicts){pct, either(100 - ideal_pct, pct), isnan(counted_pct) && !isnan(pct)};
}

struct hint bank_conflicts_rule(const struct advise *advise, const struct kernel *kernel)
{
    if (!kernel->counters || is_limited_by_arithmetic(advise, kernel))
        return NO_HINT;

    const double *of = kernel->counters->of;
    struct conflicts conflicts = conflicts_of(of);
    struct fit fit = fit_of(advise, kernel);
    double busy_units = fit.units * fmin(fit.filled_pct, 100) / 100;
    double cycles_share = of[METRIC_BANK_CONFLICTS] / (of[METRIC_CYCLES] * busy_units);

    if (!(conflicts.avoidable_pct >= advise->settings->conflict_pct))
        return NO_HINT;
    return (struct hint){ADVICE_BANK_CONFLICTS, fmin(conflicts.avoidable_pct / 100, cycles_share),
                         phrase_of("bank conflicts take %s%.3g%% of shared memory's cycles",
                                   conflicts.is_bound ? "up to " : "", conflicts.avoidable_pct),
                         "pad or swizzle the rows of its shared arrays"};
}

static const char *conflict_severity(const struct advise *advise, double pct)
{
    if (isnan(pct))
        return NULL;
    if (pct >= HIGH_CONFLICT_FACTOR * advise->settings->conflict_pct)
        return "high";
    if (pct >= advise->settings->conflict_pct)
        return "medium";
    return pct > 0 ? "low" : "none";
}

/* A stream misses the cache too, so a low hit rate alone shows nothing. */
static const char *thrashing(double traffic_ratio, double hit_pct)
{
    if (hit_pct >= THRASHING_HIT_PCT || traffic_ratio < THRASHING_RATIO)
        return "no";
    return traffic_ratio >= THRASHING_RATIO ? "yes" : NULL;
}

static double traffic_ratio(const struct kernel *kernel)
{
    const struct instruction_facts *facts = kernel->work->extra;

    if (!facts || isnan(metrics_dram_bytes(kernel->counters)) || !kernel->work->cost.is_measured)
        return NAN;
    return ratio(count_to_real(kernel->work->cost.bytes), count_to_real(facts->needed_bytes));
}

static const char *describe_mix(struct buffer *text, const double *of)
{
    const struct {
        const char *name;
        double count;
    } parts[] = {
        {"fp16", of[METRIC_FP16_PLAIN] + of[METRIC_FP16_FUSED]},
        {"fp32", of[METRIC_FP32_PLAIN] + of[METRIC_FP32_FUSED]},
        {"fp64", of[METRIC_FP64_PLAIN] + of[METRIC_FP64_FUSED]},
        {"matrix", of[METRIC_MATRIX_INSTRUCTIONS]},
        {"scalar", of[METRIC_SCALAR_INSTRUCTIONS]},
        {"global", of[METRIC_GLOBAL_INSTRUCTIONS]},
        {"shared", of[METRIC_SHARED_INSTRUCTIONS]},
        {"branch", of[METRIC_BRANCH_INSTRUCTIONS]},
    };
    double total = of[METRIC_INSTRUCTIONS];
    double counted = 0;
    size_t known_count = 0;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        add_if_known(&counted, parts[i].count);
        known_count += isnan(parts[i].count) ? 0 : 1;
    }
    for (size_t i = 0; i < COUNT_OF(parts) && (total > 0 || known_count > 1); i++) {
        if (parts[i].count > 0)
            buffer_printf(text, "%s%s %.3g%%", text->size ? ", " : "", parts[i].name,
                          100 * parts[i].count / fmax(total, counted));
    }
    if (text->size && total > counted)
        buffer_printf(text, ", other %.3g%%", 100 - 100 * counted / total);
    if (text->size && isnan(total))
        buffer_append_string(text, " of those counted");
    return buffer_string(text);
}

static const char *compose_note(struct buffer *text, const struct kernel *kernel,
                                const struct access_row *row, struct conflicts conflicts)
{
    if (kernel->work->is_stray)
        buffer_append_item(text, "; ", "it is not in the profile");
    if (isnan(row->sectors_per_request) && isnan(row->coalescing_pct))
        buffer_append_item(text, "; ", "no sectors were counted");
    else if (isnan(row->coalescing_pct))
        buffer_append_item(text, "; ", "the width of its loads is unknown: give --access-bytes");
    if (conflicts.is_bound)
        buffer_append_item(text, "; ", "the share of bank conflicts is an upper bound");
    if (conflicts.pct > 0 && conflicts.avoidable_pct == 0)
        buffer_append_item(text, "; ", "its addresses cause none of the bank conflicts");
    return buffer_string(text);
}

static void write_row(struct table *table, const struct advise *advise, const struct kernel *kernel)
{
    const double *of = kernel->counters->of;
    struct conflicts conflicts = conflicts_of(of);
    double l2_hit_pct =
        either(of[METRIC_L2_HIT_PCT],
               share_pct(of[METRIC_L2_HITS], of[METRIC_L2_HITS] + of[METRIC_L2_MISSES]));
    struct buffer mix SCOPED(buffer_free) = {0};
    struct buffer note SCOPED(buffer_free) = {0};
    struct access_row row = {
        KERNEL_CELLS(kernel),
        .count = kernel->count,
        .time_us = kernel_time_us(kernel),
        .l1_hit_pct = of[METRIC_L1_HIT_PCT],
        .l2_hit_pct = l2_hit_pct,
        .dram_bytes = metrics_dram_bytes(kernel->counters),
        .traffic_ratio = traffic_ratio(kernel),
        .thrashing = thrashing(traffic_ratio(kernel), l2_hit_pct),
        .bank_conflicts = of[METRIC_BANK_CONFLICTS],
        .bank_conflict_pct = conflicts.pct,
        .bank_conflict_severity = conflict_severity(advise, conflicts.pct),
        .warp_efficiency_pct = of[METRIC_WARP_PCT],
        .achieved_occupancy_pct = of[METRIC_OCCUPANCY_PCT],
        .instruction_mix = describe_mix(&mix, of),
        .fp16_flops = metrics_flops(kernel->counters, METRIC_FP16_PLAIN),
        .fp32_flops = metrics_flops(kernel->counters, METRIC_FP32_PLAIN),
        .fp64_flops = metrics_flops(kernel->counters, METRIC_FP64_PLAIN),
        .matrix_flops = metrics_matrix_flops(kernel->counters),
        OWNER_CELLS(advise, kernel->work),
    };

    find_coalescing(&row, advise, kernel);
    row.note = compose_note(&note, kernel, &row, conflicts);
    TABLE_ADD(table, row);
}

void advise_write_access(const struct advise *advise)
{
    struct table table = table_open(advise->writer, &access_spec);

    for (size_t i = 0; i < advise->kernels->rows.count; i++) {
        if (advise->kernels->rows.items[i]->counters)
            write_row(&table, advise, advise->kernels->rows.items[i]);
    }
    stream_note(advise->writer, NOTE_DETAIL, access_spec.name,
                "%s `ncu --set full --csv --page raw` or `rocprofv3 --pmc`, and add them with "
                "counters2msgpack" SEE_RECORDING,
                table.row_count
                    ? "to fill the empty cells of table access, record counters with"
                    : "table access is empty: it needs hardware counters; record them with");
    table_close(&table);
}
