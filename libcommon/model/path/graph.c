#include "base/text.h"
#include "model/path/sweep.h"

/* A window may end so long after its last event and still be the device's. */
#define LONGEST_TAIL_US 200

#define MOST_SUBJECTS (1 << 30)

const char *const cause_names[CAUSE_COUNT] = {
    "compute",   "communication", "straggler", "transfer", "input",  "compile",
    "allocator", "sync",          "launch",    "host",     "unseen",
};

const char *graph_intern(struct path_graph *graph, struct span text)
{
    return text.size ? map_intern(&graph->strings, text) : NULL;
}

const char *graph_track_name(struct path_graph *graph, const struct track *track, const char *noun)
{
    uint64_t id;

    if (track->name && *track->name)
        return graph_intern(graph, span_trim(span_from(track->name)));
    return value_to_id(&track->tid, &id)
               ? graph_intern(graph, span_from(phrase_of("%s %" PRIu64, noun, id).text))
               : noun;
}

uint32_t graph_find_subject(struct path_graph *graph, const struct subject *key)
{
    bool fresh = false;
    struct subject *subject =
        map_adopt(&graph->subjects, SPAN_OF(*key), subject_key(key).size, &fresh);

    if (graph->subjects.values.count > MOST_SUBJECTS)
        die_of_memory();
    if (fresh)
        subject->index = (uint32_t)graph->subjects.values.count - 1;
    return subject->index;
}

HOT uint32_t graph_add_node(struct path_graph *graph, double start, double end, uint32_t subject)
{
    uint32_t place = (uint32_t)graph->nodes.count;

    if (place >= SAME_WORK)
        die_of_memory();
    VECTOR_PUSH(&graph->nodes, (struct node){start, end, .holder = place - 1,
                                             .subject = subject & (MOST_SUBJECTS - 1)});
    graph->lanes.items[graph->lanes.count - 1].end = place + 1;
    return place;
}

void graph_relabel(struct path_graph *graph, uint32_t node, uint32_t subject)
{
    graph->nodes.items[node].subject = subject & (MOST_SUBJECTS - 1);
}

void graph_open_lane(struct builder *builder, const struct device_view *view, const char *name,
                     bool is_thread)
{
    struct path_graph *graph = builder->graph;
    uint32_t first = (uint32_t)graph->nodes.count;

    VECTOR_PUSH(&graph->lanes, (struct lane){first, first, builder->worker, view, name, is_thread});
    graph_add_node(graph, 0, 0, GAP_NONE);
    graph->nodes.items[first].holder = NO_NODE;
}

HOT void graph_add_edge(struct path_graph *graph, uint32_t from, uint32_t to, double slack)
{
    struct node *node = &graph->nodes.items[to];

    if (graph->edges.count == UINT32_MAX)
        die_of_memory();
    VECTOR_PUSH(&graph->edges, (struct edge){from, node->edges, (float)MAX(slack, 0)});
    node->edges = (uint32_t)graph->edges.count - 1;
}

HOT void graph_hold(struct path_graph *graph, uint32_t node, uint32_t holder, enum gap gap)
{
    struct node *held = &graph->nodes.items[node];

    held->holder = holder;
    held->gap = gap & (GAP_COUNT - 1);
    if (holder == node - 1)
        held->slack = 0;
    else
        graph_add_edge(graph, holder, node, 0);
}

static int compare_to_lane(const void *node, const void *lane)
{
    return *(const uint32_t *)node < ((const struct lane *)lane)->end ? -1 : 1;
}

const struct lane *graph_lane(const struct path_graph *graph, uint32_t node)
{
    return &graph->lanes.items[sorted_place(&node, graph->lanes.items, graph->lanes.count,
                                            sizeof(struct lane), compare_to_lane)];
}

static int compare_to_pause(const void *time, const void *pause)
{
    return *(const double *)time < ((const struct pause *)pause)->end ? -1 : 1;
}

double worker_paused(const struct worker *worker, double start, double end)
{
    const struct pause *pauses = worker->pauses.items;
    size_t count = worker->pauses.count;
    double length = 0;

    for (size_t i = sorted_place(&start, pauses, count, sizeof *pauses, compare_to_pause);
         i < count && pauses[i].start < end; i++)
        length += MIN(pauses[i].end, end) - MAX(pauses[i].start, start);
    return length;
}

/* A node that waits for each stream's last work, and for the end of the last annotation. */
static void add_finish(struct builder *builder)
{
    struct path_graph *graph = builder->graph;
    struct worker *worker = builder->worker;
    double end = worker_time(worker, worker->end);
    uint32_t host = worker->finish;

    graph_open_lane(builder, worker->members.items->view, NULL, true);
    worker->finish = graph_add_node(graph, end, end, GAP_NONE);

    uint32_t holder = host == NO_NODE ? worker->finish - 1 : host;

    for (size_t i = builder->first_stream; i < builder->stream_end; i++) {
        uint32_t last = ties_last_ended(builder, &graph->lanes.items[i], end);

        graph_add_edge(graph, last, worker->finish, end - graph->nodes.items[last].end);
        holder = graph->nodes.items[last].end > graph->nodes.items[holder].end ? last : holder;
    }
    if (host != NO_NODE)
        graph_add_edge(graph, host, worker->finish, end - graph->nodes.items[host].end);
    graph->nodes.items[worker->finish].slack = (float)end;
    graph_hold(graph, worker->finish, holder,
               end - graph->nodes.items[holder].end > LONGEST_TAIL_US ? GAP_UNSEEN : GAP_QUEUED);
}

static void add_worker(struct builder *builder, struct worker *worker)
{
    builder->worker = worker;
    streams_add(builder);
    threads_add(builder);
    ties_add(builder);
    add_finish(builder);
}

static void add_up_subjects(struct path_graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        struct subject *subject = graph_subject(graph, node->subject);

        subject->count += node->end > node->start || subject->blocking;
        subject->total_us += node->end - node->start;
    }
}

static double recorded_end(const struct worker *worker)
{
    double end = worker_time(worker, worker->end);

    return worker->ahead_us + end - worker_paused(worker, 0, end);
}

/*
 * The window of workers that share a clock starts when the last of theirs does. Of several such
 * jobs, the slowest counts, and with it those that have as many steps.
 */
static void find_last(struct path_graph *graph)
{
    struct map starts SCOPED(map_free) = {0};
    struct worker *workers = graph->workers.items;
    double longest = -INFINITY;

    for (size_t i = 0; i < graph->workers.count; i++) {
        bool fresh = false;
        double *start = map_insert(&starts, SPAN_OF(workers[i].clock), sizeof *start, &fresh);

        *start = fresh ? workers[i].ahead_us : MAX(*start, workers[i].ahead_us);
    }
    for (size_t i = 0; i < graph->workers.count; i++) {
        size_t count = MAX(workers[i].members.items->step_count, 1);
        double length =
            recorded_end(&workers[i]) - *(double *)map_find(&starts, SPAN_OF(workers[i].clock));

        workers[i].slack = -length;
        if (length / (double)count > longest) {
            longest = length / (double)count;
            graph->last = &workers[i];
            graph->step_count = count;
        }
    }

    double least = graph->last->slack;

    for (size_t i = 0; i < graph->workers.count; i++) {
        bool is_alike = MAX(workers[i].members.items->step_count, 1) == graph->step_count;

        workers[i].slack = is_alike ? workers[i].slack - least : INFINITY;
    }
}

/* There are about as many nodes, and to grow to that would copy them. */
static size_t count_slices(const struct store *store)
{
    size_t count = 0;

    for (size_t i = 0; i < store->recordings.count; i++) {
        for (size_t j = 0; j < store->recordings.items[i].tracks.count; j++)
            count += store->recordings.items[i].tracks.items[j].list.count + 2;
    }
    return count;
}

void graph_build(struct path_graph *graph)
{
    static const struct subject gaps[GAP_COUNT] = {
        [GAP_NONE] = {.cause = CAUSE_COMPUTE, .speed_up = 1},
        [GAP_QUEUED] = {"(between kernels)", .cause = CAUSE_COMPUTE, .speed_up = 1},
        [GAP_LAUNCH] = {"(launch delay)", .cause = CAUSE_LAUNCH, .speed_up = 1},
        [GAP_UNSEEN] = {"(not in the profile)", .cause = CAUSE_UNSEEN, .speed_up = 1},
    };
    struct builder builder = {graph, &graph->models->timeline};

    window_find(graph);
    if (!graph->workers.count)
        return;
    for (size_t i = 0; i < GAP_COUNT; i++)
        graph_find_subject(graph, &gaps[i]);
    VECTOR_EXTEND(&graph->edges, 1);
    VECTOR_EXTEND(&builder.spans, builder.timeline->activities.count);
    VECTOR_RESERVE(&graph->nodes, count_slices(&builder.timeline->store));
    meetings_prepare(graph);
    stragglers_find(graph);
    for (size_t i = 0; i < graph->workers.count; i++)
        add_worker(&builder, &graph->workers.items[i]);
    meetings_join(&builder);
    vector_free(&builder.arrivals);
    vector_free(&builder.requests);
    vector_free(&builder.request_of);
    order_find(graph);
    add_up_subjects(graph);
    find_last(graph);
}
