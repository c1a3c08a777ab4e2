/* diagnose(1): ranking the cures, and table diagnosis. */
#include "analysis/diagnosis/cures.h"
#include "base/text.h"

#define MOST_ENTRIES 5

/* Of the step: so much is worth an entry even where nothing says what it would save. */
#define LEAST_UNCOSTED_PCT 10

/* Of the step: a saving from which an entry is a warning. */
#define WARNING_PCT 10

ROW(diagnosis_row, (TEXT, cause), (TEXT, subject), (COUNT, rank), (TEXT, source),
    (REAL, time_us, "us"), (REAL, saving_us, "us"), (REAL, saving_pct, "%"), (TEXT, evidence),
    (TEXT, action), (TEXT, scope));

static const struct table_spec diagnosis_spec = {
    .name = "diagnosis",
    .title = "What to fix, and what a step would win",
    TABLE_OF(diagnosis_row),
    .hints = {.brief = "cause,subject,saving_us,saving_pct,rank,source,time_us"},
};

struct cure *cure_claim(struct diagnosis *diagnosis, const struct cure_kind *kind, struct span key,
                        const struct subject *subject, double saved)
{
    struct buffer whole SCOPED(buffer_free) = {0};
    double time_us = time_on_path_us(diagnosis, subject);
    bool fresh = false;

    buffer_append_span(&whole, SPAN_OF(kind));
    buffer_append_span(&whole, key);

    struct cure *cure = map_insert(&diagnosis->cures, buffer_span(&whole), sizeof *cure, &fresh);

    if (fresh)
        *cure = (struct cure){kind, diagnosis->cures.values.count, .heaviest = subject,
                              .rank = COUNT_UNKNOWN};
    if (time_us > time_on_path_us(diagnosis, cure->heaviest))
        cure->heaviest = subject;
    VECTOR_PUSH(&cure->claims, (struct claim){subject, saved});
    cure->time_us += time_us;
    cure->hope_us += time_us * saved;

    /* A call that blocks exposes other time than its own. */
    if (subject->blocking && kind->is_whole) {
        const struct tally *tally = &diagnosis->path->tallies.items[subject->index];

        cure->hope_us +=
            path_per_step(diagnosis->path, tally->exposed_launch_us + tally->exposed_work_us);
    }
    return cure;
}

static double find_saving_us(struct diagnosis *diagnosis, const struct cure *cure)
{
    struct scenario scenario SCOPED(scenario_free) = {0};

    if (cure->kind->cause == CAUSE_SYNC)
        return diagnosis->path->sync_saving_us;
    if (cure->kind->is_whole)
        return path_saving_us(diagnosis->path, cure->kind->cause);
    for (size_t i = 0; i < cure->claims.count; i++)
        scenario_save(&scenario, cure->claims.items[i].subject, cure->claims.items[i].saved);
    return path_replay(diagnosis->path, &scenario);
}

static double weight_of(const struct cure *cure)
{
    return isnan(cure->saving_us) ? 0 : cure->saving_us;
}

ORDER_POINTERS(compare_hopes, struct cure, FALLING(hope_us), RISING(place));
ORDER_POINTERS(compare_savings, struct cure, COMPARE(weight_of(b), weight_of(a)), RISING(place));

struct entries {
    VECTOR(struct cure *) list;
};

/* A replay costs as much as the graph is large, so none is made that could not change the list. */
static void choose(struct diagnosis *diagnosis, struct entries *entries)
{
    double step_us = path_step_us(diagnosis->path);
    double least_us = step_us * LEAST_SAVING_PCT / 100;
    struct map *cures = &diagnosis->cures;

    for (size_t i = 0; i < cures->values.count; i++) {
        struct cure *cure = cures->values.items[i];

        if (isnan(cure->hope_us) && 100 * cure->time_us >= LEAST_UNCOSTED_PCT * step_us)
            VECTOR_PUSH(&entries->list, cure);
        cure->saving_us = NAN;
        cure->hope_us = fmax(cure->hope_us, 0);
    }
    VECTOR_SORT(&cures->values, compare_hopes);
    for (size_t i = 0; i < cures->values.count; i++) {
        struct cure *cure = cures->values.items[i];

        if (cure->hope_us < least_us)
            break;
        cure->saving_us = find_saving_us(diagnosis, cure);
        if (cure->saving_us >= least_us)
            VECTOR_PUSH(&entries->list, cure);
        VECTOR_SORT(&entries->list, compare_savings);
        entries->list.count = MIN(entries->list.count, MOST_ENTRIES);
        if (entries->list.count == MOST_ENTRIES)
            least_us = MAX(least_us, weight_of(entries->list.items[MOST_ENTRIES - 1]));
    }
}

static void write_entry(struct table *table, struct diagnosis *diagnosis, struct cure *cure)
{
    struct buffer text SCOPED(buffer_free) = {0};
    double step_us = path_step_us(diagnosis->path);

    cure->origin = cure->heaviest->origin;
    if (cure->kind->is_whole)
        cure->time_us =
            path_per_step(diagnosis->path, diagnosis->path->by_cause[cure->kind->cause]);
    cure->kind->describe(diagnosis, cure);

    struct diagnosis_row row = {cause_names[cure->kind->cause],
                                cure->subject.text,
                                cure->rank,
                                cure->origin.source,
                                cure->time_us,
                                cure->saving_us,
                                100 * cure->saving_us / step_us,
                                buffer_string(&cure->evidence),
                                buffer_string(&cure->action),
                                cure->origin.scope};

    TABLE_ADD(table, row);
    if (isnan(row.saving_us))
        buffer_printf(&text, "Save part of %s (%.0f%%): %s.", microseconds_phrase(row.time_us).text,
                      100 * row.time_us / step_us, row.evidence);
    else
        buffer_printf(&text, "Save %s (%.0f%%): %s.", microseconds_phrase(row.saving_us).text,
                      row.saving_pct, row.evidence);
    table_finding(
        table, &(struct finding){row.saving_pct >= WARNING_PCT ? SEVERITY_WARNING : SEVERITY_INFO,
                                 buffer_string(&text), weight_of(cure), .opens = true,
                                 .number = table->row_count, .action = row.action});
}

static void write_entries(struct table *table, struct diagnosis *diagnosis)
{
    struct entries entries = {0};
    bool names_rank = false;

    attention_claim(diagnosis);
    for (size_t i = 0; i < diagnosis->graph->subjects.values.count; i++) {
        const struct subject *subject = graph_subject(diagnosis->graph, i);

        host_claim(diagnosis, subject);
        links_claim(diagnosis, subject);
        ops_claim(diagnosis, subject);
    }
    choose(diagnosis, &entries);
    for (size_t i = 0; i < entries.list.count; i++) {
        write_entry(table, diagnosis, entries.list.items[i]);
        names_rank |= count_is_known(entries.list.items[i]->rank);
    }
    if (!entries.list.count)
        opening_write_health(diagnosis, table);
    if (!names_rank)
        opening_write_lateness(diagnosis, table);
    vector_free(&entries.list);
}

static void write_donation(const struct table *table, const struct diagnosis *diagnosis)
{
    const struct programs *programs = &diagnosis->programs;

    if (programs->undonated_bytes)
        add_finding(table, SEVERITY_WARNING, 0, (double)programs->undonated_bytes,
                    "%.100s holds %s twice: it returns arrays like %" PRIu64
                    " of its inputs, which it may not overwrite. "
                    "If the old ones are not used again, donate them (donate_argnums of jax.jit).",
                    programs->undonated_module,
                    bytes_phrase((double)programs->undonated_bytes).text,
                    programs->undonated_count);
}

static bool start(struct filter *filter, struct error *error)
{
    const struct diagnosis_settings *settings = filter->settings;
    struct diagnosis *diagnosis = filter->state;

    diagnosis->models = filter->models;
    diagnosis->path = path_want(filter->models, settings->rows);
    diagnosis->graph = diagnosis->path->graph;
    return roofs_start(&filter->models->roofs, &settings->roofs, error) &&
           (!settings->costs ||
            cost_overrides_load(&filter->models->modules.overrides, settings->costs, error));
}

static bool run(struct filter *filter, struct error *error)
{
    struct diagnosis *diagnosis = filter->state;
    bool has_path = path_prepare(diagnosis->path, filter->writer, diagnosis_spec.name);

    (void)error;
    diagnosis->is_pytorch = is_only_pytorch(filter->profile->frameworks);
    diagnosis->is_bare = diagnosis->is_pytorch && !diagnosis->models->calls.has_ops &&
                         profile_is_vendors(filter->profile);
    programs_study(diagnosis);
    overview_write(diagnosis, filter->writer);

    struct table table = table_open(filter->writer, &diagnosis_spec);

    if (has_path) {
        opening_write(diagnosis, &table);
        write_entries(&table, diagnosis);
    }
    write_donation(&table, diagnosis);
    table.is_telling = diagnosis->programs.undonated_bytes;
    table_close(&table);
    return true;
}

static const struct table_spec *const tables[] = {&diagnosis_spec, &overview_spec, NULL};

const struct analysis diagnosis_analysis = {
    .tables = tables,
    .needs = NEEDS_TIMELINE | NEEDS_KERNELS,
    .state_size = sizeof(struct diagnosis),
    .start = start,
    .run = run,
};
