/* The filter: scores the spikes by their markers, and merges them into the rows of its table. */
#include "analysis/attribution/spikes.h"
#include "base/statistics.h"
#include "dialect/collectives.h"
#include "model/short_name.h"

#define MARKER_WEIGHT 0.34
#define SYNCHRONY_WEIGHT 0.34
#define ZSCORE_WEIGHT 0.16
#define DIVERGENCE_WEIGHT 0.16
#define NO_MARKER_PENALTY 0.15
#define ALONE_PENALTY 0.15
#define NO_TOTAL_PENALTY 0.05
#define TELLING_DIVERGENCE 0.5

ROW(attribution_row, SERIES_COLUMNS(series), (ID, start_ns, "ns"), (ID, end_ns, "ns"),
    (TEXT, classification), (REAL, confidence), (TEXT, reasons), (WHOLE, peak_gap_bytes, "bytes"),
    (REAL, robust_zscore), (REAL, peak_gap_ratio), (COUNT, marker_hits),
    (COUNT, synchronized_ranks), (ID, expected_world_size), (REAL, synchrony_ratio),
    (TEXT, collective), (TEXT, phase), (TEXT, file));

static const struct table_spec attributions_spec = {
    "attributions", "Spikes of memory that collectives explain", TABLE_OF(attribution_row)};

static const struct {
    const char *name;
    double thresholds[THRESHOLD_COUNT];
} presets[] = {
    {"low", {8, 256 * MIB, 0.06, 3.0, 120, 100, 100, 0.6, 0.7}},
    {"medium", {6, 128 * MIB, 0.04, 2.5, 150, 120, 120, 0.5, 0.5}},
    {"high", {5, 64 * MIB, 0.025, 1.8, 180, 160, 180, 0.34, 0.35}},
};

static bool start(struct filter *filter, struct error *error)
{
    struct attribution *attribution = filter->state;
    const struct attribution_settings *settings = filter->settings;
    size_t preset = 0;

    while (preset + 1 < COUNT_OF(presets) &&
           strcmp(presets[preset].name, settings->sensitivity) != 0)
        preset++;
    for (enum threshold i = 0; i < THRESHOLD_COUNT; i++)
        attribution->thresholds[i] = isnan(settings->thresholds[i]) ? presets[preset].thresholds[i]
                                                                    : settings->thresholds[i];
    if (attribution->thresholds[THRESHOLD_SYNC_RATIO] > 1 ||
        attribution->thresholds[THRESHOLD_CONFIDENCE] > 1)
        return FAIL_USAGE(error, "--sync-ratio and --min-confidence are at most 1; see --help");
    attribution->settings = settings;
    attribution->memory = &filter->models->memory;
    attribution->memory->keeps_markers = true;
    return true;
}

/* "all-reduce.3", or "ncclDevKernel_Generic (allreduce)" */
static const char *name_collective(struct attribution *attribution, const struct device_view *view,
                                   const struct slice *work)
{
    const struct activity *activity = view_activity(view, work);
    struct span kind = op_collective_call(activity->op).name;
    struct buffer text SCOPED(buffer_free) = {0};

    buffer_append_string(
        &text,
        name_phrase(activity->op->site ? activity->op->name : activity->work->key.name).text);
    if (kind.size)
        buffer_printf(&text, " (%.*s)", (int)MIN(kind.size, KIB), kind.data);
    return map_intern(&attribution->memory->strings, buffer_span(&text));
}

/* `names` is by a slice's op. */
static bool add_traced(struct attribution *attribution, const struct device_view *view,
                       const char **names, struct error *error)
{
    const struct source *source = view->recording->source;
    struct markers *markers =
        map_insert(&attribution->traced, SPAN_OF(view->rank), sizeof *markers, NULL);

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];

        if (view_activity(view, work)->use != USE_COMMUNICATION)
            continue;
        attribution->unplaced_count += !source->origin_ns;
        if (!source->origin_ns)
            continue;
        if (!names[work->op])
            names[work->op] = name_collective(attribution, view, work);

        struct marker marker = {work->start, slice_end(work), names[work->op]};

        if (!source_ns(source, &marker.start, error) || !source_ns(source, &marker.end, error))
            return false;
        VECTOR_PUSH(&markers->list, marker);
        attribution->traced_count++;
    }
    return true;
}

struct interval {
    const struct spike *peak; /* NULL for no interval */
    struct nearby markers;    /* with the interval's own start and end */
    double confidence;
    double gap;
    double ratio;
    double zscore;
    uint32_t ranks;
    double synchrony;
    double divergence;
    bool is_unmarked; /* one of its spikes, at least */
    bool is_alone;
};

static double strength(double figure, double threshold)
{
    return threshold > 0 ? fmin(1, fmax(figure, 0) / threshold) : 1;
}

static struct nearby find_markers(const struct attribution *attribution, const struct spike *spike)
{
    const struct markers *traced = map_find(&attribution->traced, SPAN_OF(spike->series->rank));
    int64_t window = threshold_ns(attribution->thresholds, THRESHOLD_MARKER_MS);
    int64_t padding = threshold_ns(attribution->thresholds, THRESHOLD_PADDING_MS);
    struct nearby nearby = {.start = spike->reading->time, .end = spike->reading->time};

    markers_near(&spike->rank->markers, spike->reading->time, window, &nearby);
    if (traced && spike->series->is_wall_clock)
        markers_near(traced, spike->reading->time, window, &nearby);
    nearby.start = MAX(nearby.start - padding, spike->rank->job->first_time);
    nearby.end += padding;
    return nearby;
}

static struct interval score(const struct attribution *attribution, const struct spike *spike)
{
    const double *thresholds = attribution->thresholds;
    uint64_t others = spike->rank->job->world_size - 1;
    struct interval it = {spike, find_markers(attribution, spike),
                          .gap = positive_gap(spike->reading), .ranks = spike->ranks};

    it.ratio = it.gap / spike->reading->total;
    it.zscore = rounded(spike->zscore, 4);
    it.synchrony = others ? (double)(spike->ranks - 1) / (double)others : 0;
    it.divergence = fmax(strength(it.gap, thresholds[THRESHOLD_GAP_BYTES]),
                         strength(it.ratio, thresholds[THRESHOLD_GAP_RATIO]));
    it.is_unmarked = !it.markers.count;
    it.is_alone = spike->ranks == 1;
    it.confidence = (it.markers.count ? MARKER_WEIGHT : 0) + SYNCHRONY_WEIGHT * it.synchrony +
                    ZSCORE_WEIGHT * strength(it.zscore, thresholds[THRESHOLD_ZSCORE]) +
                    DIVERGENCE_WEIGHT * it.divergence;
    it.confidence -= it.is_unmarked ? NO_MARKER_PENALTY : 0;
    it.confidence -= it.is_alone ? ALONE_PENALTY : 0;
    it.confidence -= isnan(it.ratio) ? NO_TOTAL_PENALTY : 0;
    return it;
}

static void merge(struct interval *into, const struct interval *next)
{
    if (!into->markers.name || (next->markers.name && next->gap > into->gap))
        into->markers.name = next->markers.name;
    if (next->gap > into->gap)
        into->peak = next->peak;
    into->markers.end = MAX(into->markers.end, next->markers.end);
    into->markers.count = MAX(into->markers.count, next->markers.count);
    into->confidence = MAX(into->confidence, next->confidence);
    into->gap = MAX(into->gap, next->gap);
    into->ratio = fmax(into->ratio, next->ratio);
    into->zscore = MAX(into->zscore, next->zscore);
    into->ranks = MAX(into->ranks, next->ranks);
    into->synchrony = MAX(into->synchrony, next->synchrony);
    into->divergence = MAX(into->divergence, next->divergence);
    into->is_unmarked |= next->is_unmarked;
    into->is_alone |= next->is_alone;
}

static const char *classify(const struct attribution_settings *settings, double confidence)
{
    if (confidence >= settings->confident)
        return "collective_confident";
    return confidence >= settings->likely ? "collective_likely" : "collective_suspect";
}

static void write_interval(const struct attribution *attribution, struct table *table,
                           const struct interval *it)
{
    const struct series *series = it->peak->series;
    struct phrase reasons = phrase_of(
        "%s%sgap_spike_statistical_outlier%s%s%s",
        it->divergence >= TELLING_DIVERGENCE ? "allocator_device_divergence " : "",
        it->synchrony >= attribution->thresholds[THRESHOLD_SYNC_RATIO] ? "cross_rank_synchrony "
                                                                       : "",
        it->markers.count ? " marker_collective_token marker_spike_overlap" : "",
        it->is_alone ? " single_rank_only" : "", it->is_unmarked ? " weak_marker_signal" : "");
    struct attribution_row row = {
        SERIES_CELLS(series, series),
        .start_ns = value_from_signed(it->markers.start),
        .end_ns = value_from_signed(it->markers.end),
        .classification = classify(attribution->settings, it->confidence),
        .confidence = rounded(it->confidence, 3),
        .reasons = reasons.text,
        .peak_gap_bytes = it->gap,
        .robust_zscore = it->zscore,
        .peak_gap_ratio = it->ratio,
        .marker_hits = it->markers.count,
        .synchronized_ranks = it->ranks,
        .expected_world_size = value_from_unsigned(it->peak->rank->job->world_size),
        .synchrony_ratio = it->synchrony,
        .collective = it->markers.name,
        .phase = memory_phase(attribution->memory, series, it->peak->reading->time,
                              it->peak->reading->time),
    };

    TABLE_ADD(table, row);
}

/* Of the spikes from `*place` on, which is moved past those that it takes in. */
static struct interval next_interval(const struct attribution *attribution, size_t *place)
{
    struct interval open = {0};

    for (; *place < attribution->spikes.count; ++*place) {
        struct interval next = score(attribution, &attribution->spikes.items[*place]);

        if (next.confidence <= 0 ||
            rounded(next.confidence, 3) < attribution->thresholds[THRESHOLD_CONFIDENCE])
            continue;
        if (!open.peak)
            open = next;
        else if (open.peak->rank == next.peak->rank && next.markers.start <= open.markers.end)
            merge(&open, &next);
        else
            break;
    }
    return open;
}

/* Scores the spikes, merges them into intervals, and writes those. */
static void write_intervals(const struct attribution *attribution, struct table *table)
{
    struct interval widest = {0}; /* of those that are likely or better */
    uint64_t likely_count = 0;
    struct interval it;

    for (size_t place = 0; (it = next_interval(attribution, &place)).peak;) {
        write_interval(attribution, table, &it);
        if (it.confidence >= attribution->settings->likely &&
            (!likely_count++ || it.gap > widest.gap))
            widest = it;
    }
    if (widest.peak)
        add_finding(
            table, SEVERITY_WARNING, 0, widest.gap,
            "collectives take up to %s outside the allocator, on %s; spikes that they explain: "
            "%" PRIu64,
            bytes_phrase(widest.gap).text,
            level_phrase((struct level){widest.peak->series, false}).text, likely_count);
}

/* Whether any of a trace's collectives comes while the log of its rank runs. */
static bool traces_meet_logs(const struct attribution *attribution)
{
    struct nearby nearby = {0};

    for (size_t i = 0; i < attribution->memory->series.count; i++) {
        const struct series *series = attribution->memory->series.items[i];
        const struct markers *traced = map_find(&attribution->traced, SPAN_OF(series->rank));
        struct level_summary log = level_summarise((struct level){series, false});

        if (traced && series->is_log && series->is_wall_clock && log.count) {
            int64_t half = (log.last->time - log.first->time) / 2;

            markers_near(traced, log.first->time + half, half + 1, &nearby);
        }
    }
    return nearby.count;
}

static void note_shortcomings(const struct attribution *attribution, const struct table *table)
{
    struct stream_writer *writer = table->writer;
    const char *name = table->spec->name;

    if (!memory_check_gaps(attribution->memory, table, false))
        return;
    if (attribution->short_count)
        stream_note(writer, NOTE_INFO, name,
                    "%" PRIu64 " series had no times, or fewer than %.0f readings; log for longer",
                    attribution->short_count, attribution->thresholds[THRESHOLD_READINGS]);
    if (attribution->unplaced_count)
        stream_note(writer, NOTE_WARNING, name,
                    "%" PRIu64
                    " collectives are no markers, since their trace does not give the wall "
                    "clock; read the .xplane.pb in its place",
                    attribution->unplaced_count);
    if (attribution->traced_count && !traces_meet_logs(attribution))
        stream_note(writer, NOTE_WARNING, name,
                    "no collective of the trace comes while its rank's log runs; record both at "
                    "once, log dates or epoch times, and check --timezone");
    if (!table->row_count)
        stream_note(writer, NOTE_DETAIL, name, "spikes: %zu, and none has the confidence asked for",
                    attribution->spikes.count);
}

static bool run(struct filter *filter, struct error *error)
{
    struct attribution *attribution = filter->state;
    const struct timeline *timeline = &filter->models->timeline;
    const char **names =
        ARENA_NEW(&attribution->memory->arena, const char *, timeline->activities.count);

    spikes_find(attribution);
    for (size_t i = 0; i < timeline->devices.count; i++) {
        if (!add_traced(attribution, &timeline->devices.items[i], names, error))
            return false;
    }
    for (size_t i = 0; i < attribution->traced.values.count; i++)
        markers_index(attribution->traced.values.items[i]);

    struct table table = table_open(filter->writer, &attributions_spec);

    write_intervals(attribution, &table);
    note_shortcomings(attribution, &table);
    table_close(&table);
    return true;
}

static const struct table_spec *const tables[] = {&attributions_spec, NULL};

const struct analysis attribution_analysis = {
    .tables = tables,
    .needs = NEEDS_MEMORY | NEEDS_TIMELINE,
    .state_size = sizeof(struct attribution),
    .start = start,
    .run = run,
};
