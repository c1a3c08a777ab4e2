/* What each piece of a device's work waited for: its launch, its own stream, or another. */
#include "base/statistics.h"
#include "dialect/waits.h"
#include "model/path/builder.h"

/* Work that starts no more than this after it could have has waited for nothing else. */
#define LATE_US 3

/* It waited for another stream's work if that ended so shortly before. */
#define HANDOVER_US 30

/* After a longer wait than these, it waited for something that the profile does not hold. */
#define LONGEST_DELAY_US 250
#define LONGEST_RUN_DELAY_US 2000

/* Work that starts so long before its launch does not come from it. */
#define EARLIEST_US 50

/* Of a stream, to find its usual delays. */
#define SAMPLES 255
#define USUAL_DELAY_US 1

/* A record that the stream's first work to be launched after a time waits for that node. */
struct record_wait {
    double after;
    uint32_t node;
};

struct tier {
    struct builder *builder;
    const struct lane *lane;
    double queue_us;  /* the usual gap between queued kernels */
    double launch_us; /* and from a launch to its work, on an idle stream */
    bool has_records;
    VECTOR(struct record_wait) waits;
    size_t next_wait;
    struct figures samples[2];
};

static uint32_t request_place(const struct builder *builder, uint32_t node)
{
    return builder->request_of.items[node - builder->first_node];
}

static int compare_to_end(const void *time, const void *node)
{
    return *(const double *)time < ((const struct node *)node)->end ? -1 : 1;
}

uint32_t ties_last_ended(const struct builder *builder, const struct lane *stream, double time)
{
    size_t *guess =
        &builder->guesses
             .items[(size_t)(stream - builder->graph->lanes.items) - builder->first_stream];
    uint32_t next = stream->first + 1;

    *guess = sorted_place_near(&time, &builder->graph->nodes.items[next], stream->end - next,
                               sizeof(struct node), compare_to_end, *guess);
    next += (uint32_t)*guess;
    return next - 1 - (next < stream->end && request_place(builder, next) == SAME_WORK);
}

double ties_asked_at(const struct builder *builder, uint32_t node)
{
    uint32_t place = request_place(builder, node - (request_place(builder, node) == SAME_WORK));
    const struct slice *call = place == NO_REQUEST ? NULL : builder->requests.items[place].call;

    return call ? worker_time(builder->worker, call->start)
                : builder->graph->nodes.items[node].start;
}

uint32_t ties_last_run(const struct builder *builder, const struct lane *stream, uint32_t node)
{
    uint32_t next = node + 1 < stream->end ? request_place(builder, node + 1) : NO_REQUEST;

    if (next >= SAME_WORK || next < stream->view->host->launches.list.count)
        return stream->first;
    return MIN(node, ties_last_ended(builder, stream, builder->requests.items[next].own_start));
}

bool ties_is_drained(const struct builder *builder, const struct lane *stream, uint32_t node,
                     double asked)
{
    return node + 1 == stream->end || ties_asked_at(builder, node + 1) >= asked;
}

/* Of the work that begins with that node; NULL unless it is the first of that request in its lane.
 */
static const struct request *new_request(const struct builder *builder, uint32_t node)
{
    uint32_t place = request_place(builder, node);
    uint32_t before =
        request_place(builder, node - 1 - (request_place(builder, node - 1) == SAME_WORK));

    if (place >= SAME_WORK || place == before || !builder->requests.items[place].call)
        return NULL;

    const struct request *request = &builder->requests.items[place];

    return request->point == NO_NODE ? request_of_call(builder, request->call) : request;
}

static void find_delays(struct tier *tier)
{
    const struct node *nodes = tier->builder->graph->nodes.items;
    uint32_t stride = (tier->lane->end - tier->lane->first) / SAMPLES + 1;

    tier->samples[0].list.count = tier->samples[1].list.count = 0;
    for (uint32_t i = tier->lane->first + 2; i < tier->lane->end; i += stride) {
        const struct request *request = new_request(tier->builder, i);

        if (!request || request->point == NO_NODE)
            continue;

        bool is_idle = nodes[request->point].end > nodes[i - 1].end;
        double delay = nodes[i].start - nodes[is_idle ? request->point : i - 1].end;

        if (delay >= 0 && delay < HANDOVER_US)
            VECTOR_PUSH(&tier->samples[is_idle].list, delay);
    }
    tier->queue_us =
        tier->samples[0].list.count ? figures_median(&tier->samples[0]) : USUAL_DELAY_US;
    tier->launch_us =
        tier->samples[1].list.count ? figures_median(&tier->samples[1]) : tier->queue_us;
}

/* Sync records. */

static int compare_to_asked(const void *key, const void *node)
{
    const struct {
        const struct builder *builder;
        double time;
    } *search = key;
    uint32_t place = (uint32_t)((const struct node *)node - search->builder->graph->nodes.items);

    return search->time < ties_asked_at(search->builder, place) ? -1 : 1;
}

/* The last work that was launched on the stream of that number before a call of the host. */
static uint32_t find_recorded(const struct tier *tier, struct stream_wait wait)
{
    const struct builder *builder = tier->builder;
    const struct slice *call = host_launch(
        tier->lane->view->host, &(struct slice){.link = store_small_link(wait.recorded_by)});

    for (size_t i = builder->first_stream; call && i < builder->stream_end; i++) {
        const struct lane *lane = &builder->graph->lanes.items[i];
        const struct track *track = builder->tracks.items[i - builder->first_stream];
        struct {
            const struct builder *builder;
            double time;
        } search = {builder, worker_time(builder->worker, call->start)};
        uint64_t number;

        if (lane != tier->lane && lane->view == tier->lane->view &&
            value_to_id(&track->tid, &number) && number == wait.stream)
            return lane->first +
                   (uint32_t)sorted_place(&search, &builder->graph->nodes.items[lane->first + 1],
                                          lane->end - lane->first - 1, sizeof(struct node),
                                          compare_to_asked);
    }
    return NO_NODE;
}

static void read_records(struct tier *tier, const struct track *track)
{
    const struct builder *builder = tier->builder;
    const struct slices *slices = track && track->op_kinds & OP_ASIDE
                                      ? &tier->lane->view->recording->tracks.items[track->id]
                                      : NULL;

    tier->waits.count = tier->next_wait = 0;
    for (size_t i = 0; slices && i < slices->list.count; i++) {
        const struct slice *slice = &slices->list.items[i];
        struct stream_wait wait;

        if (!op_is_stream_wait(timeline_op(builder->timeline, slice)))
            continue;

        struct event event = store_event(&builder->timeline->store, slice);
        const struct slice *call = host_launch(tier->lane->view->host, slice);
        uint32_t node = stream_wait_read(&wait, &event) ? find_recorded(tier, wait) : NO_NODE;

        if (node != NO_NODE)
            VECTOR_PUSH(&tier->waits,
                        (struct record_wait){
                            worker_time(builder->worker, (call ? call : slice)->start), node});
    }
    tier->has_records = tier->waits.count > 0;
}

/* Tying. */

/* What a node waits for, and when that lets it start. */
struct tie {
    uint32_t from;
    double ready;
};

/* Returns the later of the two, and makes the other an edge that has slack. */
static struct tie weigh(const struct tier *tier, uint32_t node, struct tie best, struct tie other)
{
    struct path_graph *graph = tier->builder->graph;
    struct tie loser = other.ready > best.ready ? best : other;
    double slack = MAX(graph->nodes.items[node].start - loser.ready, 0);

    if (loser.from == node - 1)
        graph->nodes.items[node].slack = (float)slack;
    else
        graph_add_edge(graph, loser.from, node, slack);
    return other.ready > best.ready ? other : best;
}

static struct tie tie_to_records(struct tier *tier, uint32_t node, struct tie best)
{
    const struct node *nodes = tier->builder->graph->nodes.items;

    for (; tier->next_wait < tier->waits.count &&
           tier->waits.items[tier->next_wait].after <= ties_asked_at(tier->builder, node);
         tier->next_wait++) {
        uint32_t from = tier->waits.items[tier->next_wait].node;

        if (nodes[from].end <= nodes[node].start + CLOCK_SLACK_US)
            best = weigh(tier, node, best, (struct tie){from, nodes[from].end + tier->queue_us});
    }
    return best;
}

/* With `follows_all`, it waits for the other streams' earlier work even if that has not delayed it.
 */
static struct tie tie_to_streams(const struct tier *tier, uint32_t node, struct tie best,
                                 bool follows_all)
{
    struct builder *builder = tier->builder;
    const struct node *nodes = builder->graph->nodes.items;
    double start = nodes[node].start;
    bool is_late = start - best.ready > LATE_US;
    double reach = tier->lane->view->device.kind == KIND_CPU ? INFINITY : HANDOVER_US;
    double asked = is_late || follows_all ? ties_asked_at(builder, node) : 0;

    for (size_t i = builder->first_stream; (is_late || follows_all) && i < builder->stream_end;
         i++) {
        const struct lane *other = &builder->graph->lanes.items[i];
        uint32_t *awaited = &builder->awaited.items[i - builder->first_stream];

        if (other == tier->lane || other->view != tier->lane->view)
            continue;

        uint32_t from = ties_last_ended(builder, other, start);
        struct tie tie = {from, nodes[from].end + tier->queue_us};

        if (from == other->first || from <= *awaited)
            continue;
        if ((is_late && tie.ready > best.ready && start - nodes[from].end <= reach) ||
            (follows_all && ties_asked_at(builder, from) <= asked &&
             ties_is_drained(builder, other, from, asked))) {
            best = weigh(tier, node, best, tie);
            *awaited = from;
        }
    }
    return best;
}

static enum gap gap_before(const struct tier *tier, uint32_t node, uint32_t holder, bool is_launch)
{
    const struct builder *builder = tier->builder;
    const struct device_view *view = tier->lane->view;
    double start = builder->graph->nodes.items[node].start;
    double delay = start - builder->graph->nodes.items[holder].end;
    double longest = view->device.kind == KIND_GPU ? LONGEST_DELAY_US : LONGEST_RUN_DELAY_US;
    bool is_of_same_run = request_place(builder, node) != NO_REQUEST &&
                          !new_request(builder, node) && holder != tier->lane->first;

    if (delay > HANDOVER_US && view->absences.count) {
        int64_t ticks = builder->worker->start + llround(start / builder->worker->tick_us);

        if (absences_within(view, ticks - 1, ticks, ABSENCE_UNSEEN))
            return GAP_UNSEEN;
    }
    if (delay > longest && view->device.kind != KIND_CPU && !is_of_same_run)
        return GAP_UNSEEN;
    /* The devices of a CPU take turns on its cores. */
    if (view->device.kind == KIND_CPU && builder->worker->members.count > 1 && delay > HANDOVER_US)
        return GAP_QUEUED;
    return is_launch ? GAP_LAUNCH : GAP_QUEUED;
}

HOT static void tie_node(struct tier *tier, uint32_t node)
{
    struct path_graph *graph = tier->builder->graph;
    const struct node *nodes = graph->nodes.items;
    const struct request *request = new_request(tier->builder, node);
    uint32_t point = request ? request->point : NO_NODE;
    struct tie best = {node - 1,
                       nodes[node - 1].end + (node - 1 == tier->lane->first ? 0 : tier->queue_us)};

    if (point != NO_NODE && nodes[point].end > nodes[node].start + EARLIEST_US)
        graph->early_count++;
    else if (point != NO_NODE && nodes[point].end > 0)
        best = weigh(tier, node, best, (struct tie){point, nodes[point].end + tier->launch_us});
    if (tier->has_records)
        best = tie_to_records(tier, node, best);
    if (tier->builder->stream_end - tier->builder->first_stream > 1)
        best = tie_to_streams(
            tier, node, best,
            !tier->has_records &&
                ((request && request->follows_join) ||
                 graph_subject(graph, nodes[node].subject)->cause == CAUSE_COMMUNICATION));
    graph_hold(graph, node, best.from, gap_before(tier, node, best.from, best.from == point));
}

void ties_add(struct builder *builder)
{
    struct tier tier = {builder};

    for (size_t i = builder->first_stream; i < builder->stream_end; i++) {
        tier.lane = &builder->graph->lanes.items[i];
        builder->awaited.count = 0;
        VECTOR_EXTEND(&builder->awaited, builder->tracks.count);
        find_delays(&tier);
        read_records(&tier, builder->tracks.items[i - builder->first_stream]);
        for (uint32_t node = tier.lane->first + 1; node < tier.lane->end; node++) {
            if (request_place(builder, node) != SAME_WORK)
                tie_node(&tier, node);
        }
    }
    vector_free(&tier.waits);
    vector_free(&tier.samples[0].list);
    vector_free(&tier.samples[1].list);
}
