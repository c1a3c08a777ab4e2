/* What the parts that build the graph share. They do one worker after another. */
#pragma once

#include "model/path/graph.h"

#define NO_REQUEST UINT32_MAX

/* In place of a request: the node is the rest of the work of the one before. */
#define SAME_WORK (UINT32_MAX - 1)

/* What has ended up to so much too late may still have been waited for: clocks differ. */
#define CLOCK_SLACK_US 10

/* The host's launch of some work, or a run of a module. */
struct request {
    const struct slice *call; /* NULL if the profile lacks it */
    double work_start;        /* on any device */
    double own_start;
    uint32_t last;       /* the node of its work that ends last */
    uint32_t point;      /* the host's node that ends when the work is in the queue; or NO_NODE */
    uint32_t upload_kib; /* one more than the size of its copy to the device; or 0 */
    bool is_used;
    bool has_kernel;
    bool is_pageable;
    bool is_bulky;     /* it copies much between the host and the device */
    bool follows_join; /* a call that makes some stream wait for another */
};

/* A rank's arrival at a collective. The node after it is the transfer. */
struct arrival {
    uint64_t call;
    uint32_t node;
    uint32_t worker;
};

struct builder {
    struct path_graph *graph;
    struct timeline *timeline;
    VECTOR(struct arrival) arrivals;
    VECTOR(struct work_facts) works; /* by a slice's op */
    VECTOR(struct span_facts) spans; /* likewise */

    /* Of the current worker. */
    struct worker *worker;
    size_t first_stream; /* among the lanes */
    size_t stream_end;
    uint32_t first_node;
    VECTOR(struct request) requests; /* first those of the host's launches, in their order */
    struct map dispatched;           /* the places of the others, by their calls */
    VECTOR(uint32_t) request_of;     /* by node, of the streams */
    VECTOR(uint32_t) awaited; /* by stream: its last node that the current lane has an edge from */
    VECTOR(size_t) guesses;   /* by stream: where the latest search by time ended */
    VECTOR(const struct track *) tracks; /* by stream; NULL on a CPU */
};

/* graph.c */

const char *graph_intern(struct path_graph *graph, struct span text);

/* Its own, or else the noun and its id. */
const char *graph_track_name(struct path_graph *graph, const struct track *track, const char *noun);

uint32_t graph_find_subject(struct path_graph *graph, const struct subject *key);
void graph_open_lane(struct builder *builder, const struct device_view *view, const char *name,
                     bool is_thread);

/* To the last lane. It is held by the node before it. */
uint32_t graph_add_node(struct path_graph *graph, double start, double end, uint32_t subject);
void graph_add_edge(struct path_graph *graph, uint32_t from, uint32_t to, double slack);

void graph_relabel(struct path_graph *graph, uint32_t node, uint32_t subject);

/* The node starts when it does because of that one, which it has an edge from, or follows. */
void graph_hold(struct path_graph *graph, uint32_t node, uint32_t holder, enum gap gap);

/* window.c: fills `workers`, and the counts of steps and devices. */
void window_find(struct path_graph *graph);

/* meetings.c */

/* Gives the members their ranks, and the workers their clocks. */
void meetings_prepare(struct path_graph *graph);
void meetings_join(struct builder *builder);

/* stragglers.c */
void stragglers_find(struct path_graph *graph);

/* streams.c: the nodes of the devices, and the requests that they answer. */
void streams_add(struct builder *builder);

/* The request that the host's call makes, or NULL. */
struct request *request_of_call(const struct builder *builder, const struct slice *call);

/* clocks.c: moves a device's nodes, which are those from that one on, if its clock is off. */
void clocks_mend(struct builder *builder, uint32_t first_node);

/* threads.c: the nodes of the host, and the requests' points. */
void threads_add(struct builder *builder);

/* ties.c */

/* The last node of some work on the stream to have ended by that time; or its first node. */
uint32_t ties_last_ended(const struct builder *builder, const struct lane *stream, double time);

/* From that node back, the last that ends a run of a module; or the stream's first node. */
uint32_t ties_last_run(const struct builder *builder, const struct lane *stream, uint32_t node);

/* When the host asked for the node's work. With no launch to go by, when it started. */
double ties_asked_at(const struct builder *builder, uint32_t node);

/* Whether nothing after that node on the stream had been asked for before that time. */
bool ties_is_drained(const struct builder *builder, const struct lane *stream, uint32_t node,
                     double asked);

/* The edges into the streams. */
void ties_add(struct builder *builder);

/* order.c: fills `order`, and breaks any cycle. */
void order_find(struct path_graph *graph);
