#include "analysis/gaps.h"

#include "model/memory/report.h"
#include "model/memory/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>

/* A spike of less than this share of the total has its row, but is no finding. */
#define NOISE_SHARE 0.01

enum class {
    CLASS_SPIKE,
    CLASS_DRIFT,
    CLASS_FRAGMENTATION,
};

static const struct {
    const char *name;
    const char *jax_advice;
    const char *pytorch_advice;
} classes[] = {
    [CLASS_SPIKE] = {"transient_spike",
                     "Something outside the pool takes memory for a moment, such as XLA's "
                     "temporaries or a collective's buffers. Run collective-attr, list "
                     "jax.live_arrays() there, and leave it room with a lower "
                     "XLA_PYTHON_CLIENT_MEM_FRACTION.",
                     "Something outside the pool takes memory for a moment, such as a cuDNN or "
                     "cuBLAS workspace or NCCL's buffers. Run collective-attr, take "
                     "torch.cuda.memory_snapshot() there, and leave it room with "
                     "torch.cuda.set_per_process_memory_fraction()."},
    [CLASS_DRIFT] = {"persistent_drift",
                     "Memory is being allocated outside JAX: look at other libraries, custom "
                     "calls and other processes. If it levels off, it was the one-time overhead "
                     "of the context.",
                     "Memory is being allocated outside PyTorch: look at extensions, other "
                     "libraries and other processes. If it levels off, it was the one-time "
                     "overhead of the context."},
    [CLASS_FRAGMENTATION] = {"fragmentation_like",
                             "Much of the pool is idle. Call jax.clear_caches(), reuse buffers "
                             "with donate_argnums, or set XLA_PYTHON_CLIENT_PREALLOCATE=false if "
                             "the pool is merely preallocated.",
                             "Much of the pool is idle. Call torch.cuda.empty_cache(), reuse "
                             "tensors of the same size, or set "
                             "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
};

static const struct column columns[] = {
    SERIES_COLUMNS("series"),
    {"classification", COLUMN_TEXT},
    {"severity", COLUMN_TEXT},
    {"confidence", COLUMN_REAL},
    {"sample_count", COLUMN_INTEGER},
    {"mean_gap_bytes", COLUMN_REAL, "bytes"},
    {"max_gap_bytes", COLUMN_INTEGER, "bytes"},
    {"spike_count", COLUMN_INTEGER},
    {"max_zscore", COLUMN_REAL},
    {"std_gap_bytes", COLUMN_REAL, "bytes"},
    {"slope_bytes_per_s", COLUMN_REAL, "bytes/s"},
    {"r_squared", COLUMN_REAL},
    {"p_value", COLUMN_REAL},
    {"gap_start_bytes", COLUMN_INTEGER, "bytes"},
    {"gap_end_bytes", COLUMN_INTEGER, "bytes"},
    {"avg_fragmentation_ratio", COLUMN_REAL},
    {"max_fragmentation_ratio", COLUMN_REAL},
    {"phase", COLUMN_TEXT},
    {"advice", COLUMN_TEXT},
    FILE_COLUMN,
};

static const struct table_spec gaps_spec = {
    "gaps", "Memory that the allocator does not account for", TABLE_COLUMNS(columns)};

/* Of one series, over the readings that have a gap and a total. */
struct evidence {
    const struct series *series;
    uint64_t count;
    double largest_ratio;
    double mean;
    double deviation;
    const struct reading *first;
    const struct reading *last;
    const struct reading *widest;
    const struct reading *slackest;
    uint64_t spike_count;
    double zscore;
    double slope;
    double r_squared;
    struct course slack;
};

struct gap {
    struct evidence evidence;
    enum class class;
    enum severity severity;
    double confidence;
    size_t order;
};

struct gaps {
    struct memory memory;
    struct pairs pairs;
    VECTOR(struct gap) found;
};

static bool gather(struct evidence *evidence, struct pairs *pairs)
{
    const struct readings *readings = &evidence->series->readings;

    pairs_clear(pairs);
    for (size_t i = 0; i < readings->list.count; i++) {
        const struct reading *reading = &readings->list.items[i];
        double gap = reading_gap(reading);

        if (isnan(gap / reading->total))
            continue;
        if (!evidence->count++)
            evidence->first = evidence->widest = reading;
        if (gap > reading_gap(evidence->widest))
            evidence->widest = reading;
        if (!evidence->slack.count || reading_slack(reading) > evidence->slack.max)
            evidence->slackest = reading;
        evidence->last = reading;
        evidence->largest_ratio = fmax(evidence->largest_ratio, fabs(gap) / reading->total);
        course_add(&evidence->slack, reading_slack(reading));
        if (!pairs_add(pairs, (double)(reading->time - evidence->first->time) / NS_PER_SECOND, gap))
            return false;
    }
    return true;
}

static void measure(struct evidence *evidence, const struct pairs *pairs, double least_zscore)
{
    const double *gaps = pairs->y.list.items;
    double r = pairs_correlation(pairs);

    evidence->mean = gsl_stats_mean(gaps, 1, evidence->count);
    evidence->deviation = gsl_stats_sd_m(gaps, 1, evidence->count, evidence->mean);
    evidence->zscore = (reading_gap(evidence->widest) - evidence->mean) / evidence->deviation;
    for (size_t i = 0; evidence->deviation > 0 && i < evidence->count; i++)
        evidence->spike_count += (gaps[i] - evidence->mean) / evidence->deviation > least_zscore;
    evidence->slope = pairs_fit(pairs).slope;
    evidence->r_squared = r * r;
}

static bool add(struct gaps *gaps, const struct evidence *evidence, enum class class,
                bool is_critical, double confidence)
{
    struct gap gap = {*evidence, class, is_critical ? SEVERITY_CRITICAL : SEVERITY_WARNING,
                      rounded(fmin(confidence, 1), 3), gaps->found.count};

    return VECTOR_PUSH(&gaps->found, gap);
}

static bool classify(struct gaps *gaps, const struct gap_settings *settings,
                     const struct series *series)
{
    struct evidence evidence = {series};

    if (!gather(&evidence, &gaps->pairs))
        return false;
    if (evidence.count < MAX(settings->least_readings, 2) ||
        evidence.largest_ratio < settings->least_ratio)
        return true;
    measure(&evidence, &gaps->pairs, settings->zscore);

    double slack = course_mean(&evidence.slack);
    bool drifts = evidence.count >= settings->drift_readings && evidence.slope > 0 &&
                  evidence.r_squared >= settings->r_squared;

    return (!evidence.spike_count ||
            add(gaps, &evidence, CLASS_SPIKE, evidence.zscore > 2 * settings->zscore,
                evidence.zscore / (3 * settings->zscore))) &&
           (!drifts ||
            add(gaps, &evidence, CLASS_DRIFT, evidence.r_squared > settings->critical_r_squared,
                evidence.r_squared)) &&
           (!(slack >= settings->fragmentation) ||
            add(gaps, &evidence, CLASS_FRAGMENTATION, slack > settings->critical_fragmentation,
                slack / (2 * settings->fragmentation)));
}

static int compare_gaps(const void *left, const void *right)
{
    const struct gap *a = left;
    const struct gap *b = right;

    if (a->severity != b->severity)
        return COMPARE(b->severity, a->severity);
    return a->confidence != b->confidence ? COMPARE(b->confidence, a->confidence)
                                          : COMPARE(a->order, b->order);
}

/* Two-sided, that the slope is 0. GSL aborts on what it cannot take. */
static double p_value(const struct evidence *evidence)
{
    double freedom = (double)evidence->count - 2;
    double t = sqrt(evidence->r_squared * freedom / (1 - evidence->r_squared));

    if (freedom < 1)
        return NAN;
    return isfinite(t) ? 2 * gsl_cdf_tdist_Q(t, freedom) : 0;
}

static void write_evidence(struct table *table, const struct gap *gap)
{
    const struct evidence *evidence = &gap->evidence;
    bool is_spike = gap->class == CLASS_SPIKE;
    bool is_drift = gap->class == CLASS_DRIFT;
    bool is_slack = gap->class == CLASS_FRAGMENTATION;

    table_count(table, evidence->count);
    table_real(table, evidence->mean);
    table_whole(table, reading_gap(evidence->widest));
    table_count_if(table, is_spike, evidence->spike_count);
    table_real(table, is_spike ? evidence->zscore : NAN);
    table_real(table, is_spike ? evidence->deviation : NAN);
    table_real(table, is_drift && evidence->series->is_timed ? evidence->slope : NAN);
    table_real(table, is_drift ? evidence->r_squared : NAN);
    table_real(table, is_drift ? p_value(evidence) : NAN);
    table_whole(table, is_drift ? reading_gap(evidence->first) : NAN);
    table_whole(table, is_drift ? reading_gap(evidence->last) : NAN);
    table_real(table, is_slack ? course_mean(&evidence->slack) : NAN);
    table_real(table, is_slack ? course_max(&evidence->slack) : NAN);
}

static void write_finding(const struct table *table, const struct gap *gap)
{
    const struct evidence *evidence = &gap->evidence;
    struct phrase name = level_phrase((struct level){evidence->series, false});
    double widest = reading_gap(evidence->widest);
    double grown = reading_gap(evidence->last) - reading_gap(evidence->first);

    if (gap->class == CLASS_SPIKE &&
        widest - evidence->mean < NOISE_SHARE * evidence->widest->total)
        return;
    if (gap->class == CLASS_SPIKE)
        memory_finding_at(table, evidence->series, evidence->widest->time, gap->severity,
                          widest - evidence->mean,
                          "%s: memory outside the allocator spikes to %s, from a mean of %s",
                          name.text, bytes_phrase(widest).text, bytes_phrase(evidence->mean).text);
    else if (gap->class == CLASS_DRIFT)
        memory_finding_at(table, evidence->series, evidence->last->time, gap->severity, grown,
                          "%s: memory outside the allocator grows steadily, by %s", name.text,
                          bytes_phrase(grown).text);
    else
        memory_finding(table, gap->severity,
                       evidence->slackest->reserved - evidence->slackest->allocated,
                       "%s: on average %.0f%% of the allocator's pool is idle", name.text,
                       100 * course_mean(&evidence->slack));
}

static bool write_gap(struct memory *memory, struct table *table, const struct gap *gap,
                      struct error *error)
{
    const struct series *series = gap->evidence.series;
    const struct reading *telling[] = {[CLASS_SPIKE] = gap->evidence.widest,
                                       [CLASS_DRIFT] = gap->evidence.last,
                                       [CLASS_FRAGMENTATION] = gap->evidence.slackest};
    int64_t time = telling[gap->class]->time;

    table_series(table, series);
    table_text(table, classes[gap->class].name);
    table_text(table, severity_name(gap->severity));
    table_real(table, gap->confidence);
    write_evidence(table, gap);
    table_text(table, memory_phase(memory, series, time, time));
    table_text(table, series->is_pytorch ? classes[gap->class].pytorch_advice
                                         : classes[gap->class].jax_advice);
    if (!table_end_with_file(table, series, error))
        return false;
    write_finding(table, gap);
    return true;
}

static bool finish(struct filter *filter, struct error *error)
{
    struct gaps *gaps = filter->state;
    struct memory *memory = &gaps->memory;

    if (!memory_resolve(memory, filter->profile, error))
        return false;
    for (size_t i = 0; i < memory->series.count; i++) {
        if (!classify(gaps, filter->settings, memory->series.items[i]))
            return FAIL_MEMORY(error);
    }
    VECTOR_SORT(&gaps->found, compare_gaps);

    struct table table = table_open(filter->writer, &gaps_spec);

    for (size_t i = 0; i < gaps->found.count; i++) {
        if (!write_gap(memory, &table, &gaps->found.items[i], error))
            return false;
    }
    if (memory_check_gaps(memory, &table, true) && !gaps->found.count)
        stream_note(filter->writer, NOTE_DETAIL, gaps_spec.name,
                    "no gap is large enough, or fits a class");
    return memory_check(memory, error) && table_close(&table, error);
}

static void release(void *state)
{
    struct gaps *gaps = state;

    memory_free(&gaps->memory);
    pairs_free(&gaps->pairs);
    VECTOR_FREE(&gaps->found);
}

static const struct table_spec *const tables[] = {&gaps_spec, NULL};

const struct analysis gap_analysis = {
    .tables = tables,
    .state_size = sizeof(struct gaps),
    .event = memory_hook_event,
    .source_end = memory_hook_source_end,
    .finish = finish,
    .release = release,
};
