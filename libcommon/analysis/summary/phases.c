/* Table phases: a server's steps, added up by what they do. */
#include "analysis/summary/parts.h"
#include "device/identify.h"

/* With less of its device time costed, a phase's shares of the roofs would only mislead. */
#define LEAST_ROOFED_PCT 10

ROW(phase_row, (TEXT, phase), (COUNT, steps), (REAL, time_us, "us"), (REAL, time_pct, "%"),
    (REAL, step_us, "us"), (COUNT, tokens), (REAL, tokens_per_s), (REAL, device_us, "us"),
    (REAL, compute_roof_pct, "%"), (REAL, memory_roof_pct, "%"), (REAL, roofed_pct, "%"),
    (COUNT, devices));

const struct table_spec phases_spec = {
    .name = "phases",
    .title = "A server's steps, by phase",
    TABLE_OF(phase_row),
    .hints = {.brief =
                  "phase,steps,step_us,tokens_per_s,compute_roof_pct,memory_roof_pct,roofed_pct"},
};

/* Summed over the devices. */
struct phase_sum {
    uint64_t devices;
    double steps;
    double tokens;
    picoseconds time_ps;
    picoseconds device_ps;
    picoseconds roofed_ps;
    double compute_us;
    double memory_us;
};

struct phasing {
    struct roofs *roofs;
    struct phase_sum sums[PHASE_COUNT];
    struct map roof_times; /* by row, on the current device */
};

static const struct roof_time *roof_of(struct phasing *phasing, const struct device_view *view,
                                       const struct work *row)
{
    bool fresh = false;
    struct roof_time *roof = map_insert(&phasing->roof_times, SPAN_OF(row), sizeof *roof, &fresh);

    if (fresh) {
        struct work work = *row;

        work.key.model = identify(&phasing->roofs->catalog, view->process, view->device.kind);
        roofs_test_estimate(phasing->roofs, &work);
        *roof = roofs_time(phasing->roofs, &work);
    }
    return roof;
}

static void add_work(struct phasing *phasing, const struct device_view *view,
                     const struct steps *steps)
{
    const struct step *step = NULL;
    struct phase_sum *sum = NULL;

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];
        const struct step *owner = steps_owner(steps, view, work, step);

        if (!owner)
            continue;
        sum = owner == step ? sum : &phasing->sums[step_batch(owner).phase];
        step = owner;

        const struct activity *activity = view_activity(view, work);
        const struct roof_time *roof = roof_of(phasing, view, activity->work);

        sum->device_ps += view_picoseconds(view, work->duration);
        if (isnan(roof->call_us) || !activity->op->site)
            continue;
        sum->roofed_ps += view_picoseconds(view, work->duration);
        sum->compute_us += activity->op->ends_call ? roof->compute_us : 0;
        sum->memory_us += activity->op->ends_call ? roof->memory_us : 0;
    }
    map_free(&phasing->roof_times);
}

static void add_device(struct phasing *phasing, const struct device_view *view)
{
    const struct steps *steps = view_steps(view);
    bool is_seen[PHASE_COUNT] = {0};

    if (!steps->list.count || !steps->list.items->serves)
        return;
    for (size_t i = 0; i < steps->list.count; i++) {
        struct batch batch = step_batch(&steps->list.items[i]);
        struct phase_sum *sum = &phasing->sums[batch.phase];

        sum->devices += !is_seen[batch.phase];
        is_seen[batch.phase] = true;
        sum->steps++;
        sum->tokens += count_to_real(batch.tokens);
        sum->time_ps += view_picoseconds(view, step_duration(&steps->list.items[i]));
    }
    add_work(phasing, view, steps);
}

/* The devices of one server work on the same tokens, so amounts are their means. */
static void write_phase(struct table *table, enum batch_phase phase, const struct phase_sum *sum,
                        picoseconds total_ps)
{
    double time_us = microseconds_from(sum->time_ps);
    double roofed_pct = percent_of(sum->roofed_ps, sum->device_ps);
    double roof_scale = roofed_pct >= LEAST_ROOFED_PCT ? 100 / time_us : NAN;
    struct phase_row row = {
        .phase = phase_name(phase),
        .steps = COUNT_UNKNOWN,
        .time_us = time_us / (double)sum->devices,
        .time_pct = percent_of(sum->time_ps, total_ps),
        .step_us = time_us / sum->steps,
        .tokens = COUNT_UNKNOWN,
        .tokens_per_s = 1e6 * sum->tokens / time_us,
        .device_us = microseconds_from(sum->device_ps) / (double)sum->devices,
        .compute_roof_pct = sum->compute_us * roof_scale,
        .memory_roof_pct = sum->memory_us * roof_scale,
        .roofed_pct = roofed_pct,
        .devices = sum->devices,
    };

    count_take_mean(&row.steps, sum->steps, sum->devices);
    count_take_mean(&row.tokens, sum->tokens, sum->devices);
    TABLE_ADD(table, row);
}

void summary_write_phases(const struct filter *filter)
{
    struct timeline *timeline = &filter->models->timeline;
    struct table table = table_open(filter->writer, &phases_spec);
    struct phasing phasing = {&filter->models->roofs};
    picoseconds total_ps = 0;

    for (size_t i = 0; i < timeline->devices.count; i++)
        add_device(&phasing, &timeline->devices.items[i]);
    for (enum batch_phase phase = 0; phase < PHASE_COUNT; phase++)
        total_ps += phasing.sums[phase].time_ps;
    for (enum batch_phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (phasing.sums[phase].devices)
            write_phase(&table, phase, &phasing.sums[phase], total_ps);
    }
    if (!table.row_count)
        stream_note(filter->writer, NOTE_DETAIL, phases_spec.name,
                    "table phases is empty: the input has no steps of vLLM or SGLang");
    table_close(&table);
}
