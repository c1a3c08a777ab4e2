/* critical-path(1): tables budget, critical_ops and critical_path. */
#include "analysis/diagnosis/tables.h"

#include "base/text.h"
#include "dialect/ops.h"
#include "model/columns.h"

ROW(budget_row, (TEXT, cause), (REAL, time_us, "us"), (REAL, step_pct, "%"));

ROW(critical_op_row, (TEXT, op), (TEXT, cause), (REAL, time_us, "us"), (REAL, step_pct, "%"),
    (REAL, total_us, "us"), (TEXT, scope), (TEXT, source), (TEXT, module), (ID, program_id),
    CALL_COLUMNS);

ROW(segment_row, (COUNT, step), (REAL, start_us, "us"), (REAL, time_us, "us"), (COUNT, rank),
    (TEXT, track), (TEXT, name), (TEXT, cause));

static const struct table_spec budget_spec = {
    .name = BUDGET_TABLE,
    .title = "Where a step's time goes",
    TABLE_OF(budget_row),
    .hints = {.chart = "budget", .x = "cause", .y = "time_us"},
};

struct critical_op {
    struct critical_op_row row;
    double longest_us; /* of its subjects on the path */
    size_t place;
};

ORDER(compare_ops, struct critical_op, FALLING(row.time_us), RISING(place));

static const struct table_spec critical_ops_spec = {
    .name = "critical_ops",
    .title = "Each op's time on the critical path, and in all, for a step",
    TABLE_OF(critical_op_row),
    .order = compare_ops,
    .hints = {.brief = "op,cause,time_us,step_pct,total_us,source"},
};

static const struct table_spec critical_path_spec = {
    .name = PATH_CATEGORY,
    .title = "The critical path, in order",
    TABLE_OF(segment_row),
};

bool path_prepare(struct critical_path *path, struct stream_writer *writer, const char *table)
{
    const struct path_graph *graph = path->graph;

    path_find(path);
    if (!(path->window_us > 0)) {
        stream_note(writer, graph->models->timeline.work->is_listing ? NOTE_INFO : NOTE_WARNING,
                    table,
                    "the input has no ops or device work that take time, and so no critical path; "
                    "give it a profile");
        return false;
    }
    if (graph->shifted_us > 0)
        stream_note(writer, NOTE_INFO, table,
                    "a device's work starts before its launch, or ends after a wait for it, so its "
                    "clock was moved by %s",
                    microseconds_phrase(graph->shifted_us).text);
    if (graph->early_count)
        stream_note(
            writer, NOTE_INFO, table,
            "kernels that start before their launches, and are taken to have none: %" PRIu64,
            graph->early_count);
    if (graph->cycle_count)
        stream_note(writer, NOTE_WARNING, table,
                    "waits that go round in a circle, as the clocks disagree, and count as unseen: "
                    "%" PRIu64,
                    graph->cycle_count);
    return true;
}

size_t causes_rank(const double by_cause[CAUSE_COUNT], enum cause ranked[CAUSE_COUNT])
{
    size_t count = 0;

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        size_t place = count;

        if (!(by_cause[cause] > 0))
            continue;
        for (count++; place && by_cause[ranked[place - 1]] < by_cause[cause]; place--)
            ranked[place] = ranked[place - 1];
        ranked[place] = cause;
    }
    return count;
}

static void write_budget(const struct critical_path *path, struct stream_writer *writer)
{
    struct table table = table_open(writer, &budget_spec);
    enum cause ranked[CAUSE_COUNT];
    size_t count = causes_rank(path->by_cause, ranked);

    for (size_t i = 0; i < count; i++) {
        double time_us = path->by_cause[ranked[i]];

        TABLE_ADD(&table, (struct budget_row){cause_names[ranked[i]], path_per_step(path, time_us),
                                              100 * time_us / path->window_us});
    }
    table_close(&table);
}

static void add_subject(struct critical_op *op, const struct critical_path *path,
                        const struct subject *subject)
{
    static const struct work none = {0};
    const struct work *work = subject->work ? subject->work : &none;
    double time_us = path->tallies.items[subject->index].time_us;
    struct critical_op_row before = op->row;

    if (time_us > op->longest_us) {
        op->longest_us = time_us;
        op->row = (struct critical_op_row){
            subject->name,
            cause_names[subject->cause],
            .scope = subject->origin.scope,
            .source = subject->origin.source,
            .module = work->key.module,
            .program_id = id_if(work->key.has_program_id, work->key.program_id),
            CALL_CELLS(&work->key)};
    }
    op->row.time_us = before.time_us + path_per_step(path, time_us);
    op->row.step_pct = 100 * op->row.time_us / path_step_us(path);
    op->row.total_us =
        subject->index < GAP_COUNT ? NAN : before.total_us + path_per_step(path, subject->total_us);
}

static void write_ops(const struct critical_path *path, struct stream_writer *writer)
{
    struct map by_op SCOPED(map_free) = {0};
    VECTOR(struct critical_op) ops SCOPED(vector_free) = {0};

    for (size_t i = 0; i < path->tallies.count; i++) {
        const struct subject *subject = graph_subject(path->graph, i);
        const uintptr_t key[] = {(uintptr_t)subject->name, (uintptr_t)subject->work,
                                 subject->cause};
        bool fresh = false;
        size_t *place = map_insert(&by_op, SPAN_OF(key), sizeof *place, &fresh);

        if (fresh || *place >= ops.count) {
            *place = ops.count;
            VECTOR_PUSH(&ops, (struct critical_op){.place = *place});
        }
        add_subject(&ops.items[*place], path, subject);
    }
    VECTOR_SORT(&ops, compare_ops);
    while (ops.count && !(ops.items[ops.count - 1].row.time_us > 0))
        ops.count--;
    TABLE_WRITE(writer, &critical_ops_spec, &ops);
}

struct phrase lane_phrase(const struct lane *lane)
{
    char device[DEVICE_NAME_SIZE];

    if (lane->is_thread)
        return phrase_of("%s", lane->name ? lane->name : "host");
    return phrase_of("%s %s", device_name(lane->view->device, device), lane->name);
}

static void write_segments(const struct critical_path *path, struct stream_writer *writer)
{
    struct table table = table_open(writer, &critical_path_spec);
    double origin_us = path->window_us > 0 ? path_origin_us(path) : 0;
    const struct lane *lane = NULL;
    struct phrase track = {""};

    for (struct segment segment = {0}; path_next_segment(path, &segment);) {
        if (!lane || segment.cursor.lane != lane)
            track = lane_phrase(segment.cursor.lane);
        lane = segment.cursor.lane;
        TABLE_ADD(&table, (struct segment_row){
                              segment.step, origin_us + segment.start_us + segment.cursor.paused_us,
                              segment.length_us, lane->view->rank, track.text,
                              segment.cursor.subject->name, cause_names[segment.cause]});
    }
    table_close(&table);
}

static bool start(struct filter *filter, struct error *error)
{
    (void)error;
    path_want(filter->models, NULL);
    return true;
}

static bool run(struct filter *filter, struct error *error)
{
    const struct path_settings *settings = filter->settings;
    struct critical_path *path = filter->models->path;

    (void)error;
    path_prepare(path, filter->writer, budget_spec.name);
    write_budget(path, filter->writer);
    write_ops(path, filter->writer);
    if (!settings->omits_segments)
        write_segments(path, filter->writer);
    path_write_typical_step(path, filter->writer);
    path_free(path);
    return true;
}

static const struct table_spec *const tables[] = {&budget_spec, &critical_ops_spec,
                                                  &critical_path_spec, &typical_step_spec, NULL};

const struct analysis path_analysis = {
    .tables = tables,
    .needs = NEEDS_TIMELINE,
    .start = start,
    .run = run,
};
