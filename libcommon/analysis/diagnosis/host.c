/* The cures for the host's time. */
#include "analysis/diagnosis/cures.h"
#include "base/text.h"

/* A fault is one rank's if that has so many times as much of it as any other. */
#define LONE_RANK_RATIO 2

/* Launching is one op's doing if that has so much of it. */
#define LONE_OP_SHARE 0.33

/* Of the longest: a shorter span is not counted as a compilation. */
#define LEAST_COMPILATION_SHARE 0.02

/* Removing a blocking call is a second cure if it wins so much of what the first does. */
#define SECOND_CURE_SHARE 0.25

/* Sets its rank, if it is one rank's. Returns how many workers have any of its time. */
static size_t survey_workers(const struct diagnosis *diagnosis, struct cure *cure)
{
    const struct path_graph *graph = diagnosis->graph;
    VECTOR(bool) is_claimed SCOPED(vector_free) = {0};
    VECTOR(double) times SCOPED(vector_free) = {0};
    size_t worker_count = 0;
    size_t most = 0;
    double second_us = 0;

    VECTOR_EXTEND(&is_claimed, MAX(graph->subjects.values.count, 1));
    VECTOR_EXTEND(&times, MAX(graph->workers.count, 1));
    for (size_t i = 0; i < cure->claims.count; i++)
        is_claimed.items[cure->claims.items[i].subject->index] = true;
    for (const struct lane *lane = graph->lanes.items; lane < VECTOR_END(&graph->lanes); lane++) {
        for (uint32_t i = lane->first; lane->is_thread && i < lane->end; i++) {
            const struct node *node = &graph->nodes.items[i];

            if (is_claimed.items[node->subject])
                times.items[lane->worker - graph->workers.items] += node->end - node->start;
        }
    }
    for (size_t i = 0; i < times.count; i++) {
        worker_count += times.items[i] > 0;
        second_us = i ? MAX(second_us, MIN(times.items[i], times.items[most])) : 0;
        most = times.items[i] > times.items[most] ? i : most;
    }
    if (times.count > 1 && times.items[most] > LONE_RANK_RATIO * second_us)
        cure->rank = graph->workers.items[most].members.items->view->rank;
    return worker_count;
}

/* "the GPUs wait for", or "the other ranks wait for rank 3's" */
static void begin_waiting(const struct diagnosis *diagnosis, struct cure *cure, const char *what)
{
    survey_workers(diagnosis, cure);
    if (count_is_known(cure->rank))
        buffer_printf(&cure->evidence, "rank %" PRIu64 " is late, as it waits for %s", cure->rank,
                      what);
    else
        buffer_printf(&cure->evidence, "%s for %s", waiting_phrase(diagnosis).text, what);
}

/* Calls that block. */

static double exposed_us(const struct diagnosis *diagnosis, const struct subject *subject,
                         bool is_launch)
{
    const struct tally *tally = &diagnosis->path->tallies.items[subject->index];

    return is_launch ? tally->exposed_launch_us : tally->exposed_work_us;
}

struct blocker {
    const struct subject *subject; /* NULL if no call blocks */
    double exposed_us;
    uint64_t count;
};

/* The call, in one function, after which the most launching or other work is on the path. */
static struct blocker find_blocker(const struct diagnosis *diagnosis, bool is_launch)
{
    struct map by_call SCOPED(map_free) = {0};
    const struct blocker *worst = NULL;

    for (size_t i = 0; i < diagnosis->path->tallies.count; i++) {
        const struct subject *subject = graph_subject(diagnosis->graph, i);
        const char *const key[] = {subject->name, subject->origin.source};

        if (subject->blocking != BLOCKS_BY_CHOICE || subject->cause != CAUSE_LAUNCH)
            continue;

        struct blocker *blocker = map_insert(&by_call, SPAN_OF(key), sizeof *blocker, NULL);
        double own_us = exposed_us(diagnosis, subject, is_launch);

        if (!blocker->subject || own_us > exposed_us(diagnosis, blocker->subject, is_launch))
            blocker->subject = subject;
        blocker->exposed_us += own_us;
        blocker->count += subject->count;
        worst = !worst || blocker->exposed_us > worst->exposed_us ? blocker : worst;
    }
    return worst ? *worst : (struct blocker){0};
}

static void add_second_cure(struct diagnosis *diagnosis, struct cure *cure)
{
    struct blocker blocker = find_blocker(diagnosis, false);
    struct scenario scenario SCOPED(scenario_free) = {0};

    if (!blocker.subject || !(blocker.exposed_us > 0))
        return;

    /* What it hides is what the first cure then no longer saves. */
    double unblocked_us = path_saving_us(diagnosis->path, CAUSE_SYNC);

    scenario_remove(&scenario, diagnosis->path, CAUSE_SYNC);
    for (size_t i = 0; i < cure->claims.count; i++)
        scenario_save(&scenario, cure->claims.items[i].subject, 1);

    double hidden_us =
        MIN(cure->saving_us - (path_replay(diagnosis->path, &scenario) - unblocked_us),
            cure->saving_us);

    if (hidden_us >= SECOND_CURE_SHARE * cure->saving_us)
        buffer_printf(&cure->action,
                      " Or do not block on %s%s: without that sync, %s of it would overlap the "
                      "device's work.",
                      blocker.subject->name, place_phrase(&blocker.subject->origin, NULL).text,
                      microseconds_phrase(hidden_us).text);
}

static void describe_sync(struct diagnosis *diagnosis, struct cure *cure)
{
    struct blocker blocker = find_blocker(diagnosis, true);
    const struct subject *call = blocker.subject ? blocker.subject : cure->heaviest;
    struct phrase within =
        scope_phrase(call->origin.function ? call->origin.function : call->origin.scope);

    cure->origin = call->origin;
    cure->subject =
        phrase_of("%.100s%s%.100s", call->name, *within.text ? " in " : "", within.text);
    buffer_printf(
        &cure->evidence, "the host blocks %s on %s%s, and %s while it launches the next work",
        frequency_phrase(diagnosis, (double)blocker.count / (double)diagnosis->graph->workers.count)
            .text,
        call->name, place_phrase(&call->origin, NULL).text, waiting_phrase(diagnosis).text);
    cure_advise(diagnosis, cure,
                "Keep such values on the device, and read them every few steps; copy with "
                "non_blocking=True.",
                "Keep such values on the device, and read them every few steps, or one step late.");
}

/* The host's own work. */

/* "load in next_batch": its span, after the innermost of the user's within that. */
static struct phrase span_phrase(const struct subject *subject)
{
    const char *function = subject->origin.function;
    bool is_inner = function && subject->is_outer_named && strcmp(function, subject->name) != 0;

    return phrase_of("%.100s%s%.140s", is_inner ? function : "", is_inner ? " in " : "",
                     subject->name);
}

/* Says where its time goes; or that this is unknown, and then it is false. */
static bool name_span(const struct diagnosis *diagnosis, struct cure *cure)
{
    if (strcmp(cure->heaviest->name, UNNAMED_WORK) != 0) {
        buffer_printf(&cure->evidence, ", in %s%s", cure->subject.text,
                      place_phrase(&cure->origin, cure->subject.text).text);
        return true;
    }
    buffer_append_string(&cure->evidence, ", outside any span or function");
    cure_advise(diagnosis, cure,
                diagnosis->is_bare
                    ? "Mark the loop's parts with NVTX or ROCTx ranges, to see what it is."
                    : "Record with with_stack=True, or mark the loop's parts with record_function, "
                      "to see what it is.",
                "Record with Python's tracer on, or mark the loop's parts with TraceAnnotation, to "
                "see what it is.");
    return false;
}

static void describe_input(struct diagnosis *diagnosis, struct cure *cure)
{
    cure->subject = span_phrase(cure->heaviest);
    begin_waiting(diagnosis, cure, "input");
    name_span(diagnosis, cure);
    cure_advise(diagnosis, cure,
                "Load ahead in other processes: the DataLoader's num_workers, prefetch_factor and "
                "pin_memory.",
                "Load ahead in another thread or process (Grain, or prefetch of tf.data), and call "
                "jax.device_put there.");
    add_second_cure(diagnosis, cure);
}

static bool has_other_names(const struct cure *cure)
{
    for (size_t i = 0; i < cure->claims.count; i++) {
        if (strcmp(cure->claims.items[i].subject->name, cure->heaviest->name) != 0)
            return true;
    }
    return false;
}

static void describe_host(struct diagnosis *diagnosis, struct cure *cure)
{
    cure->subject = span_phrase(cure->heaviest);
    if (has_other_names(cure) && !cure->heaviest->is_in_op) {
        struct buffer name SCOPED(buffer_free) = {0};

        name_append_folded(&name, span_from(cure->subject.text));
        cure->subject = phrase_of("%s", buffer_string(&name));
        cure->origin = (struct origin){.source = cure->origin.source};
    }
    begin_waiting(diagnosis, cure, "work on the host");
    if (name_span(diagnosis, cure)) {
        buffer_append_string(&cure->evidence, has_other_names(cure) && cure->heaviest->is_in_op
                                                  ? ", and in other ops"
                                                  : "");
        buffer_append_string(
            &cure->action,
            cure->heaviest->is_in_op
                ? "If an op runs on the CPU, move its data to the device. A first call loads or "
                  "tunes kernels: profile later steps."
                : "Make it faster, do it less often, or move it to another thread or process.");
    }
    add_second_cure(diagnosis, cure);
}

/* A compiler marks some short chores of its own too. */
static uint64_t count_compilations(const struct worker *worker)
{
    double longest = 0;
    uint64_t count = 0;

    for (size_t i = 0; i < worker->compilations.count; i++)
        longest = MAX(longest, worker->compilations.items[i]);
    for (size_t i = 0; i < worker->compilations.count; i++)
        count += worker->compilations.items[i] >= longest * LEAST_COMPILATION_SHARE;
    return count;
}

static void describe_compile(struct diagnosis *diagnosis, struct cure *cure)
{
    const struct path_graph *graph = diagnosis->graph;
    const char *change = diagnosis->programs.change.text;
    uint64_t count = 0;

    for (size_t i = 0; i < graph->workers.count; i++)
        count = MAX(count, count_compilations(&graph->workers.items[i]));
    survey_workers(diagnosis, cure);
    cure->subject = phrase_of("%s", cure->heaviest->name);
    buffer_printf(
        &cure->evidence, "%s compiles %s, in %s%s%s%s",
        count_is_known(cure->rank) ? phrase_of("rank %" PRIu64, cure->rank).text : "the program",
        frequency_phrase(diagnosis, (double)count).text, cure->subject.text,
        place_phrase(&cure->origin, cure->subject.text).text, *change ? "; " : "", change);
    if (count == 1 && graph->step_count == 1)
        buffer_append_string(&cure->action, "If that is only its first run, profile later steps.");
    else
        cure_advise(diagnosis, cure,
                    "Run with TORCH_LOGS=recompiles to see why; pad inputs to a few shapes, or "
                    "compile with dynamic=True.",
                    "Pad inputs to a few shapes, keep static arguments constant, and call jax.jit "
                    "once, outside the loop; "
                    "JAX_EXPLAIN_CACHE_MISSES=1 says what changes.");
}

static void describe_allocator(struct diagnosis *diagnosis, struct cure *cure)
{
    size_t worker_count = survey_workers(diagnosis, cure);
    struct buffer names SCOPED(buffer_free) = {0};
    struct map named SCOPED(map_free) = {0};
    uint64_t count = 0;

    for (size_t i = 0; i < cure->claims.count; i++) {
        const struct subject *subject = cure->claims.items[i].subject;
        bool fresh = false;

        map_insert(&named, SPAN_OF(subject->name), 0, &fresh);
        if (fresh && named.values.count <= 3)
            buffer_append_item(&names, ", ", subject->name);
        count += subject->blocking ? 0 : subject->count;
    }
    cure->subject = phrase_of("%s", buffer_string(&names));
    buffer_printf(&cure->evidence, "the allocator goes to the driver (%s) %s%s", cure->subject.text,
                  frequency_phrase(diagnosis, (double)count / (double)MAX(worker_count, 1)).text,
                  place_phrase(&cure->origin, NULL).text);
    cure_advise(
        diagnosis, cure,
        "Do not call torch.cuda.empty_cache() in the loop; if memory is short or sizes vary, set "
        "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
        "Leave XLA_PYTHON_CLIENT_PREALLOCATE on, and XLA_PYTHON_CLIENT_ALLOCATOR unset.");
}

static void describe_launch(struct diagnosis *diagnosis, struct cure *cure)
{
    const struct path_graph *graph = diagnosis->graph;
    const struct ledger *ledger = &diagnosis->models->totals.ledger;
    uint64_t count = 0;
    double work_us = 0;

    for (size_t i = 0; i < graph->subjects.values.count; i++) {
        const struct subject *subject = graph_subject(graph, i);

        if (subject->work && subject->cause != CAUSE_STRAGGLER) {
            count += subject->count;
            work_us += subject->total_us;
        }
    }
    if (!count) {
        cure->subject = phrase_of("Python");
        buffer_append_string(
            &cure->evidence,
            "the host spends that in Python and the framework, between the work of ops");
    } else {
        cure->subject =
            phrase_of("%.0f ops or kernels",
                      path_per_step(diagnosis->path, (double)count / (double)graph->device_count));
        buffer_printf(&cure->evidence, "%s for the host to launch work: %s%s, of %s on average",
                      waiting_phrase(diagnosis).text, cure->subject.text,
                      graph->last->members.items->step_count ? " a step" : "",
                      microseconds_phrase(work_us / (double)count).text);
    }
    if (time_on_path_us(diagnosis, cure->heaviest) >= LONE_OP_SHARE * cure->time_us &&
        cure->heaviest->index >= GAP_COUNT && strcmp(cure->heaviest->name, BETWEEN_OPS) != 0)
        buffer_printf(&cure->evidence, "; it takes longest in %.100s%s", cure->heaviest->name,
                      place_phrase(&cure->origin, NULL).text);
    else
        cure->origin = (struct origin){0};
    if (ledger->graphs.launched && 2 * ledger->kernels.launched < count)
        buffer_append_string(&cure->action,
                             "Do less on the host between its launches, or use a larger batch.");
    else
        cure_advise(
            diagnosis, cure,
            count ? "Launch fewer and larger: torch.compile(mode=\"reduce-overhead\") or CUDA "
                    "graphs, a fused optimiser, a larger batch."
                  : "Use torch.compile, or a larger batch.",
            "Dispatch less often: one jax.jit for the step if it has several, a lax.scan over "
            "steps, or a larger batch.");
}

void host_claim(struct diagnosis *diagnosis, const struct subject *subject)
{
    static const struct cure_kind kinds[CAUSE_COUNT] = {
        [CAUSE_INPUT] = {CAUSE_INPUT, true, describe_input},
        [CAUSE_COMPILE] = {CAUSE_COMPILE, true, describe_compile},
        [CAUSE_ALLOCATOR] = {CAUSE_ALLOCATOR, true, describe_allocator},
        [CAUSE_SYNC] = {CAUSE_SYNC, true, describe_sync},
        [CAUSE_LAUNCH] = {CAUSE_LAUNCH, true, describe_launch},
        [CAUSE_HOST] = {CAUSE_HOST, false, describe_host},
    };
    const struct cure_kind *kind = &kinds[subject->cause];
    double sync_share = diagnosis->path->sync_share;

    if (subject->cause == CAUSE_LAUNCH) {
        cure_claim(diagnosis, kind, (struct span){0}, subject, 1 - sync_share);
        cure_claim(diagnosis, &kinds[CAUSE_SYNC], (struct span){0}, subject, 1);
    } else if (kind->describe) {
        struct buffer name SCOPED(buffer_free) = {0};

        /* Ops that take the host long have one cure, and so have "save 1" and "save 2". */
        name_append_folded(&name,
                           span_from(kind->is_whole || subject->is_in_op ? NULL : subject->name));
        cure_claim(diagnosis, kind, buffer_span(&name), subject, 1);
    }
}
