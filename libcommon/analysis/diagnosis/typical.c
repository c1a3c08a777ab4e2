/* Table typical_step: the step of median length, lane by lane, in few enough rows to draw. */
#include "analysis/diagnosis/tables.h"
#include "base/statistics.h"
#include "base/text.h"

/* What is shorter is left by rounding at the step's edges. */
#define LEAST_PIECE_US 0.002

#define MOST_LANES 24
#define MOST_ROWS 5000

/* A lane with less than this share of the step, and none of the path, is left out. */
#define LEAST_BUSY_SHARE 0.001

ROW(bin_row, (TEXT, lane), (REAL, start_us, "us"), (REAL, time_us, "us"), (TEXT, name),
    (TEXT, cause), (COUNT, pieces), (TEXT, critical), (COUNT, step));

const struct table_spec typical_step_spec = {
    .name = "typical_step",
    .title = "A typical step, with its critical path",
    TABLE_OF(bin_row),
    .hints = {.chart = "timeline",
              .x = "start_us",
              .y = "lane",
              .size = "time_us",
              .group = "cause",
              .mark = "critical",
              .overlay = BUDGET_TABLE,
              .brief = "name,cause,time_us,pieces"},
};

/* A lane, and its part of the step on its worker's clock. */
struct strip {
    const struct lane *lane;
    double start;
    double path_us;
    double busy_us;
    bool is_shown;
};

struct picture {
    const struct critical_path *path;
    struct table table;
    size_t step_place;
    uint64_t step;
    double length_us;
    double bin_us; /* shorter neighbours become one row */
    VECTOR(struct strip) strips;
    VECTOR(uint8_t) is_critical; /* by node */

    struct bin_row bin;
    double longest_us; /* of its pieces */
};

static void choose_step(struct picture *picture)
{
    const struct worker *worker = picture->path->graph->last;
    const struct member *leader = worker->members.items;
    struct figures lengths = {0};

    picture->step = COUNT_UNKNOWN;
    picture->length_us = worker_time(worker, worker->end);
    for (size_t i = 0; i < leader->step_count; i++)
        VECTOR_PUSH(&lengths.list, (double)step_duration(&leader->steps[i]));
    if (!lengths.list.count)
        return;

    double median = figures_median(&lengths);
    const struct step *step = leader->steps;

    vector_free(&lengths.list);
    for (const struct step *other = step; other < leader->steps + leader->step_count; other++) {
        if (fabs((double)step_duration(other) - median) <
            fabs((double)step_duration(step) - median))
            step = other;
    }
    picture->step_place = (size_t)(step - leader->steps);
    picture->step = step->number;
    picture->length_us = view_us(leader->view, step_duration(step));
}

/* Where the clocks are not known against each other, each worker shows its own step. */
static double find_start(const struct picture *picture, const struct worker *worker)
{
    const struct worker *last = picture->path->graph->last;
    const struct worker *own = worker->clock == last->clock ? last : worker;
    const struct member *leader = own->members.items;
    double start = picture->step_place < leader->step_count
                       ? worker_time(own, leader->steps[picture->step_place].from)
                       : 0;

    return start + own->ahead_us - worker->ahead_us;
}

static int compare_to_end(const void *time, const void *node)
{
    return *(const double *)time < ((const struct node *)node)->end ? -1 : 1;
}

/* The first of its nodes in the step, and one past the last. */
static struct stretch find_nodes(const struct picture *picture, const struct strip *strip)
{
    const struct node *nodes = picture->path->graph->nodes.items;
    const struct lane *lane = strip->lane;
    uint32_t first = lane->first + (uint32_t)sorted_place(&strip->start, &nodes[lane->first],
                                                          lane->end - lane->first, sizeof *nodes,
                                                          compare_to_end);
    uint32_t end = first;

    while (end < lane->end && nodes[end].start < strip->start + picture->length_us)
        end++;
    return (struct stretch){first, end};
}

ORDER(compare_weights, struct strip, FALLING(path_us), FALLING(lane->worker->members.count),
      FALLING(busy_us), RISING(lane));

ORDER(compare_places, struct strip, FALLING(is_shown), RISING(lane->worker),
      FALLING(lane->is_thread), RISING(lane->view), BY(string_compare_naturally, lane->name),
      RISING(lane));

static void choose_strips(struct picture *picture)
{
    const struct path_graph *graph = picture->path->graph;

    for (size_t i = 0; i < graph->lanes.count; i++) {
        struct strip strip = {&graph->lanes.items[i],
                              find_start(picture, graph->lanes.items[i].worker)};
        struct stretch nodes = find_nodes(picture, &strip);

        for (uint32_t j = nodes.first; j < nodes.end; j++) {
            double length = graph->nodes.items[j].end - graph->nodes.items[j].start;

            strip.busy_us += length;
            strip.path_us += picture->is_critical.items[j] ? length : 0;
        }
        if (strip.path_us > 0 || strip.busy_us > LEAST_BUSY_SHARE * picture->length_us)
            VECTOR_PUSH(&picture->strips, strip);
    }
    VECTOR_SORT(&picture->strips, compare_weights);
    for (size_t i = 0; i < MIN(picture->strips.count, MOST_LANES); i++)
        picture->strips.items[i].is_shown = true;
    VECTOR_SORT(&picture->strips, compare_places);
    if (picture->strips.count > MOST_LANES)
        stream_note(picture->table.writer, NOTE_DETAIL, typical_step_spec.name,
                    "it has the %d of %zu threads and streams that are longest on the critical "
                    "path, or busiest",
                    MOST_LANES, picture->strips.count);
    picture->strips.count = MIN(picture->strips.count, MOST_LANES);
}

static void flush(struct picture *picture)
{
    if (picture->bin.pieces)
        TABLE_ADD(&picture->table, picture->bin);
    picture->bin.pieces = 0;
}

/* A bin has the name and the cause of its longest piece. */
static void add_piece(struct picture *picture, struct bin_row piece)
{
    struct bin_row *bin = &picture->bin;
    double end = MIN(piece.start_us + piece.time_us, picture->length_us);

    piece.start_us = MAX(piece.start_us, 0);
    piece.time_us = end - piece.start_us;
    if (piece.time_us < LEAST_PIECE_US)
        return;
    if (!bin->pieces || end - bin->start_us > picture->bin_us) {
        flush(picture);
        *bin = piece;
        picture->longest_us = 0;
    }

    struct bin_row before = *bin;

    if (piece.time_us > picture->longest_us)
        *bin = piece;
    picture->longest_us = MAX(picture->longest_us, piece.time_us);
    bin->start_us = before.start_us;
    bin->time_us = end - before.start_us;
    bin->pieces = before.pieces + 1;
    bin->step = picture->step;
}

static void write_path(struct picture *picture)
{
    const struct critical_path *path = picture->path;
    const struct worker *last = path->graph->last;
    double start = find_start(picture, last);
    double end = worker_time(last, last->end);

    /* The path ends with the last worker's window. */
    start = path->window_us - (end - start - worker_paused(last, start, end));
    for (struct segment segment = {0};
         path_next_segment(path, &segment) && segment.start_us < start + picture->length_us;) {
        if (segment.start_us + segment.length_us > start)
            add_piece(picture, (struct bin_row){"critical path", segment.start_us - start,
                                                segment.length_us, segment.cursor.subject->name,
                                                cause_names[segment.cause], .critical = "yes"});
    }
    flush(picture);
}

static void write_strip(struct picture *picture, const struct strip *strip)
{
    const struct path_graph *graph = picture->path->graph;
    struct stretch nodes = find_nodes(picture, strip);
    struct phrase name = lane_phrase(strip->lane);

    if (graph->workers.count > 1)
        name = phrase_of("rank %" PRIu64 " %s", strip->lane->view->rank, name.text);
    for (uint32_t i = nodes.first; i < nodes.end; i++) {
        const struct node *node = &graph->nodes.items[i];
        const struct subject *subject = graph_subject(graph, node->subject);

        add_piece(picture,
                  (struct bin_row){name.text, node->start - strip->start, node->end - node->start,
                                   subject->name, cause_names[subject->cause],
                                   .critical = picture->is_critical.items[i] ? "yes" : NULL});
    }
    flush(picture);
}

void path_write_typical_step(const struct critical_path *path, struct stream_writer *writer)
{
    struct picture picture = {path, table_open(writer, &typical_step_spec)};

    if (path->window_us > 0) {
        VECTOR_EXTEND(&picture.is_critical, MAX(path->graph->nodes.count, 1));
        for (const struct stretch *leg = path->legs.items; leg < VECTOR_END(&path->legs); leg++)
            memset(&picture.is_critical.items[leg->first], true, leg->end - leg->first);
        choose_step(&picture);
        choose_strips(&picture);
        /* Of two rows in a row, one at least fills a bin. */
        picture.bin_us = picture.length_us * 2 * (double)(picture.strips.count + 1) / MOST_ROWS;
        write_path(&picture);
    }
    for (size_t i = 0; i < picture.strips.count; i++)
        write_strip(&picture, &picture.strips.items[i]);
    table_close(&picture.table);
    vector_free(&picture.strips);
    vector_free(&picture.is_critical);
}
