/* what-if(1). */
#include "analysis/diagnosis/tables.h"
#include "base/text.h"
#include "device/condition.h"
#include "device/event_fields.h"
#include "stream/flat.h"

#include <strings.h>

/* A smaller factor is more likely a slip than a question. */
#define LEAST_FACTOR 0.001

ROW(what_if_row, (REAL, step_us, "us"), (REAL, new_step_us, "us"), (REAL, saving_us, "us"),
    (REAL, saving_pct, "%"), (TEXT, cause), (REAL, cause_pct, "%"), (TEXT, change));

static const struct table_spec what_if_spec = {
    .name = "what_if",
    .title = "What a step would take after the change, and what would then lead",
    TABLE_OF(what_if_row),
};

/* What the tables show of an event's op, which the event itself may not say. */
enum work_field {
    FIELD_OP,
    FIELD_CATEGORY,
    FIELD_SOURCE,
    FIELD_SCOPE,
    WORK_FIELD_COUNT
};

static const char *const work_fields[WORK_FIELD_COUNT] = {"op", "category", "source", "scope"};

struct speed_up {
    const char *word;
    struct condition condition;
    double factor;
    size_t work_field; /* each is past the last if it is none of those */
    size_t event_field;
    bool has_matched;
};

struct what_if {
    bool goes[CAUSE_COUNT];
    VECTOR(struct speed_up) speed_ups;
    struct arena arena;
};

static bool read_causes(struct what_if *state, const char *list, struct error *error)
{
    for (struct span rest = span_from(list); rest.data;) {
        struct span name = span_trim(span_split(&rest, ','));
        struct buffer names SCOPED(buffer_free) = {0};
        enum cause cause = 0;

        for (; cause < CAUSE_COUNT &&
               strcasecmp(phrase_of("%.*s", SPAN_PRINTF(name)).text, cause_names[cause]) != 0;
             cause++)
            buffer_append_item(&names, ", ", cause_names[cause]);
        if (cause == CAUSE_COUNT)
            return FAIL_USAGE(error, "there is no cause '%.*s'; choose one of %s",
                              SPAN_PRINTF(name), buffer_string(&names));
        state->goes[cause] = true;
    }
    return true;
}

static bool read_speed_up(struct what_if *state, struct speed_up *speed_up, struct error *error)
{
    const char *word = speed_up->word;
    const char *colon = strrchr(word, ':');

    if (!colon ||
        !text_to_real(span_without_suffix(span_trim(span_from(colon + 1)), "x"),
                      &speed_up->factor) ||
        !(speed_up->factor >= LEAST_FACTOR))
        return FAIL_USAGE(error,
                          "--speed-up takes a condition, a colon and how many times as fast (from "
                          "%g), as in 'name~gemm:2'; not '%s'",
                          LEAST_FACTOR, word);
    if (!condition_parse(
            &speed_up->condition,
            arena_copy(&state->arena, span_trim((struct span){word, (size_t)(colon - word)})),
            error))
        return false;

    struct span *field = &speed_up->condition.field;

    speed_up->work_field = span_index(*field, work_fields, WORK_FIELD_COUNT);
    speed_up->event_field = event_field_find(*field);
    *field = span_without_prefix(*field, ATTRIBUTE_PREFIX);
    return true;
}

static const char *work_text(const struct event *event, const struct work *work, const char *name,
                             enum work_field field)
{
    const struct call_site *site = event->op->site;

    if (field == FIELD_OP)
        return name;
    if (!work)
        return field == FIELD_SCOPE ? event->op->scope : NULL;
    if (field == FIELD_CATEGORY)
        return category_name(work->category);
    if (field == FIELD_SOURCE)
        return site ? site->source : work->source;
    return site ? site->scope : work->scope;
}

static double find_factor(void *context, const struct device_view *view, const struct track *track,
                          const struct slice *slice, const struct work *work, const char *name)
{
    struct what_if *state = context;
    struct event event = store_event(&view->timeline->store, slice);
    char device[DEVICE_NAME_SIZE];
    double factor = 1;

    event.track = (struct track *)track;
    event.start = slice->start;
    event.duration = slice->duration;
    event.has_start = true;
    event.has_correlation_id = store_small_id(slice->link, &event.correlation_id);
    for (size_t i = 0; i < state->speed_ups.count; i++) {
        struct speed_up *speed_up = &state->speed_ups.items[i];
        msgpack_object value =
            speed_up->work_field < WORK_FIELD_COUNT
                ? value_from_string(
                      work_text(&event, work, name, (enum work_field)speed_up->work_field))
            : speed_up->event_field < EVENT_FIELD_COUNT
                ? event_field(&event, speed_up->event_field, &view->recording->detection, device)
                : event_attribute(&event, speed_up->condition.field);

        if ((work || speed_up->work_field >= FIELD_SCOPE || value.type != MSGPACK_OBJECT_NIL) &&
            condition_holds(&speed_up->condition, &value)) {
            speed_up->has_matched = true;
            factor *= speed_up->factor;
        }
    }
    return factor;
}

static bool start(struct filter *filter, struct error *error)
{
    const struct what_if_settings *settings = filter->settings;
    struct what_if *state = filter->state;
    struct path_graph *graph = path_want(filter->models, NULL)->graph;

    for (size_t i = 0; i < settings->causes.list.count; i++) {
        if (!read_causes(state, settings->causes.list.items[i], error))
            return false;
    }
    VECTOR_EXTEND(&state->speed_ups, settings->speed_ups.list.count);
    for (size_t i = 0; i < state->speed_ups.count; i++) {
        state->speed_ups.items[i].word = settings->speed_ups.list.items[i];
        if (!read_speed_up(state, &state->speed_ups.items[i], error))
            return false;
    }
    graph->rule = state->speed_ups.count ? find_factor : NULL;
    graph->context = state;
    return true;
}

static bool check_field(const struct profile *profile, const struct speed_up *speed_up,
                        struct error *error)
{
    struct span field = speed_up->condition.field;
    struct buffer names SCOPED(buffer_free) = {0};

    if (speed_up->work_field < WORK_FIELD_COUNT || speed_up->event_field < EVENT_FIELD_COUNT)
        return true;
    for (size_t i = 0; i < profile->ops.values.count; i++) {
        const struct op *op = profile->ops.values.items[i];

        if (value_find(&op->attributes, field) || op_field(op, field) >= 0)
            return true;
    }
    for (size_t i = 0; i < FIELD_SCOPE; i++)
        buffer_append_item(&names, ", ", work_fields[i]);
    for (size_t i = 0; i < EVENT_FIELD_COUNT; i++)
        buffer_append_item(&names, ", ", event_field_names[i]);
    return FAIL_USAGE(error,
                      "there is no field '%.*s'; choose an attribute of the events, or one of %s",
                      SPAN_PRINTF(field), buffer_string(&names));
}

static void make_scenario(const struct what_if *state, const struct critical_path *path,
                          struct scenario *scenario, struct buffer *words)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!state->goes[cause])
            continue;
        scenario_remove(scenario, path, cause);
        buffer_append_item(words, "; ", phrase_of("without %s", cause_names[cause]).text);
    }
    for (size_t i = 0; i < path->graph->subjects.values.count; i++) {
        const struct subject *subject = graph_subject(path->graph, i);
        bool goes_whole =
            subject->cause == CAUSE_LAUNCH && state->goes[CAUSE_LAUNCH] && state->goes[CAUSE_SYNC];

        if (subject->cause != CAUSE_UNSEEN)
            scenario_save(scenario, subject, goes_whole ? 1 : 1 - 1 / subject->speed_up);
    }
    for (size_t i = 0; i < state->speed_ups.count; i++)
        buffer_append_item(words, "; ", state->speed_ups.items[i].word);
}

static void write_row(struct table *table, const struct what_if *state, struct critical_path *path)
{
    struct scenario scenario SCOPED(scenario_free) = {0};
    struct buffer words SCOPED(buffer_free) = {0};
    double by_cause[CAUSE_COUNT] = {0};
    enum cause ranked[CAUSE_COUNT];
    double total_us = 0;

    make_scenario(state, path, &scenario, &words);

    double step_us = path_step_us(path);
    double saving_us = path_replay(path, &scenario);

    path_replayed_budget(path, &scenario, by_cause);
    if (!state->goes[CAUSE_SYNC]) {
        by_cause[CAUSE_SYNC] =
            by_cause[CAUSE_LAUNCH] * (state->goes[CAUSE_LAUNCH] ? 1 : path->sync_share);
        by_cause[CAUSE_LAUNCH] -= by_cause[CAUSE_SYNC];
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        total_us += by_cause[cause];

    bool has_cause = causes_rank(by_cause, ranked);

    TABLE_ADD(table, (struct what_if_row){step_us, step_us - saving_us, saving_us,
                                          100 * saving_us / step_us,
                                          has_cause ? cause_names[ranked[0]] : NULL,
                                          has_cause ? 100 * by_cause[ranked[0]] / total_us : NAN,
                                          buffer_string(&words)});
}

static bool run(struct filter *filter, struct error *error)
{
    struct what_if *state = filter->state;
    struct critical_path *path = filter->models->path;

    for (size_t i = 0; i < state->speed_ups.count; i++) {
        if (!check_field(filter->profile, &state->speed_ups.items[i], error))
            return false;
    }

    bool has_path = path_prepare(path, filter->writer, what_if_spec.name);
    struct table table = table_open(filter->writer, &what_if_spec);

    for (size_t i = 0; has_path && i < state->speed_ups.count; i++) {
        if (!state->speed_ups.items[i].has_matched)
            stream_note(filter->writer, NOTE_WARNING, what_if_spec.name,
                        "--speed-up '%s' fits nothing in the steady steps; op=NAME takes a name "
                        "from table critical_ops of critical-path",
                        state->speed_ups.items[i].word);
    }
    if (has_path)
        write_row(&table, state, path);
    table_close(&table);
    return true;
}

static const struct table_spec *const tables[] = {&what_if_spec, NULL};

const struct analysis what_if_analysis = {
    .tables = tables,
    .needs = NEEDS_TIMELINE,
    .state_size = sizeof(struct what_if),
    .start = start,
    .run = run,
};
