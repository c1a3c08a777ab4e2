/*
 * PyTorch's profiler, on a schedule, writes a file for each cycle. Those of one process become one
 * recording: a source of our own has the tracks of them all, and their slices share its clock.
 */
#include "base/text.h"
#include "trace/store.h"

#define PS_PER_NS 1000

/* Leaves room for the slices' own times. */
#define LONGEST_RUN_TICKS (INT64_MAX / 4)

struct cycle {
    struct recording *recording;
    const struct process *host; /* that was profiled */
    picoseconds origin_ps;
    picoseconds start_ps; /* of its slices, on the origin's clock */
    picoseconds end_ps;
    uint32_t last_link;
};

/* The one process that has PyTorch's calls; NULL in a merged trace. */
static const struct process *find_host(const struct recording *recording)
{
    const struct process *host = NULL;

    for (size_t i = 0; i < recording->tracks.count; i++) {
        const struct track *thread = recording_thread(recording, i);

        if (!thread || !(thread->frameworks & FRAMEWORK_TORCH))
            continue;
        if (host && host != thread->process)
            return NULL;
        host = thread->process;
    }
    return host;
}

static const char *stated_host(const struct cycle *cycle)
{
    return cycle->host->source->states_host ? cycle->host->source->host : NULL;
}

ORDER(compare_processes, struct cycle, value_compare(&a->host->pid, &b->host->pid),
      RISING(host->has_rank), RISING(host->rank), RISING(host->source->tick_ps),
      string_compare(stated_host(a), stated_host(b)));

ORDER(compare_cycles, struct cycle, compare_processes(a, b), RISING(start_ps), RISING(recording));

static struct cycle measure(struct recording *recording, const struct process *host)
{
    const struct source *source = recording->source;
    picoseconds origin_ps =
        (picoseconds)(source->origin_ns ? source->origin_ns : source->clock_ns) * PS_PER_NS;
    int64_t start = INT64_MAX;
    int64_t end = INT64_MIN;
    uint32_t last_link = 0;

    for (size_t i = 0; i < recording->tracks.count; i++) {
        struct slices *slices = &recording->tracks.items[i];

        for (size_t j = 0; j < slices->list.count; j++) {
            start = MIN(start, slices->list.items[j].start);
            end = MAX(end, slice_end(&slices->list.items[j]));
            last_link = MAX(last_link, slices->list.items[j].link);
        }
    }
    return (struct cycle){recording,
                          host,
                          origin_ps,
                          origin_ps + (picoseconds)start * source->tick_ps,
                          origin_ps + (picoseconds)end * source->tick_ps,
                          last_link};
}

static bool follows(const struct cycle *run, const struct cycle *next)
{
    return compare_processes(run, next) == 0 && run->end_ps <= next->start_ps &&
           (next->end_ps - run->origin_ps) / run->host->source->tick_ps < LONGEST_RUN_TICKS &&
           next->origin_ps >= run->origin_ps && run->last_link <= UINT32_MAX - next->last_link;
}

/* The process of the joint source that has its pid, which is added if there is none. */
static struct process *adopt_process(struct arena *arena, struct source *joint,
                                     const struct process *process)
{
    for (size_t i = 0; i < joint->processes.count; i++) {
        if (value_compare(&joint->processes.items[i]->pid, &process->pid) == 0)
            return joint->processes.items[i];
    }

    struct process *copy = arena_duplicate(arena, process, 1, sizeof *process);

    copy->id = joint->processes.count;
    copy->source = joint;
    copy->tracks = NULL;
    VECTOR_PUSH(&joint->processes, copy);
    return copy;
}

static struct track *adopt_track(struct arena *arena, struct source *joint,
                                 const struct track *track)
{
    struct process *process = adopt_process(arena, joint, track->process);
    struct track *copy = arena_duplicate(arena, track, 1, sizeof *track);

    copy->id = joint->tracks.count;
    copy->process = process;
    copy->next = process->tracks;
    process->tracks = copy;
    return copy;
}

/* Moves a cycle's contents to the end of the whole, `shift` ticks later. */
static void append(struct arena *arena, struct recording *whole, struct recording *part,
                   int64_t shift, uint32_t first_link)
{
    struct source *joint = whole->joint;
    size_t first_track = joint->tracks.count;

    VECTOR_EXTEND(&whole->tracks, first_track + part->source->tracks.count);
    for (size_t i = 0; i < part->source->tracks.count; i++) {
        const struct track *track = part->source->tracks.items[i];

        VECTOR_PUSH(&joint->tracks, track ? adopt_track(arena, joint, track) : NULL);
    }
    for (size_t i = 0; i < part->tracks.count; i++) {
        struct slices *slices = &whole->tracks.items[first_track + i];

        *slices = part->tracks.items[i];
        part->tracks.items[i] = (struct slices){0};
        slices->link_shift = first_link;
        for (size_t j = 0; j < slices->list.count; j++) {
            slices->list.items[j].start += shift;
            slices->list.items[j].link += slices->list.items[j].link ? first_link : 0;
        }
    }
    for (size_t i = 0; i < part->flows.count; i++)
        VECTOR_PUSH(&whole->flows, part->flows.items[i]);
    for (size_t i = 0; i < part->step_marks.count; i++) {
        struct step_mark mark = part->step_marks.items[i];

        VECTOR_PUSH(&whole->step_marks,
                    (struct step_mark){joint->tracks.items[first_track + mark.track->id],
                                       mark.start + shift, mark.end + shift, mark.number,
                                       mark.name});
    }
    for (size_t i = 0; i < part->missing_links.count; i++)
        VECTOR_PUSH(&whole->missing_links, part->missing_links.items[i] + first_link);
    recording_free(part);
}

/* The first cycle's place goes to the whole, which begins as that cycle alone. */
static void begin_whole(struct arena *arena, struct recording *whole)
{
    struct recording first = *whole;
    struct source *joint = arena_duplicate(arena, first.source, 1, sizeof *joint);

    memset(&joint->processes, 0, sizeof joint->processes);
    memset(&joint->tracks, 0, sizeof joint->tracks);
    *whole = (struct recording){0};
    whole->source = whole->joint = joint;
    append(arena, whole, &first, 0, 0);
}

static void join(struct store *store, struct cycle *run, const struct cycle *next)
{
    struct recording *whole = run->recording;
    int64_t tick_ps = whole->source->tick_ps;

    if (!whole->joint)
        begin_whole(&store->arena, whole);
    VECTOR_PUSH(&whole->cycle_starts, (int64_t)((next->start_ps - run->origin_ps) / tick_ps));
    append(&store->arena, whole, next->recording,
           (int64_t)((next->origin_ps - run->origin_ps) / tick_ps), run->last_link);
    run->end_ps = next->end_ps;
    run->last_link += next->last_link;
    detect(&whole->detection, whole->source);
}

void store_join_cycles(struct store *store)
{
    VECTOR(struct cycle) cycles SCOPED(vector_free) = {0};
    size_t count = 0;

    for (size_t i = 0; store->recordings.count > 1 && i < store->recordings.count; i++) {
        struct recording *recording = &store->recordings.items[i];
        const struct process *host = find_host(recording);

        if (host && (recording->source->origin_ns || recording->source->has_clock))
            VECTOR_PUSH(&cycles, measure(recording, host));
    }
    VECTOR_SORT(&cycles, compare_cycles);
    for (size_t run = 0, i = 1; i < cycles.count; i++) {
        if (follows(&cycles.items[run], &cycles.items[i]))
            join(store, &cycles.items[run], &cycles.items[i]);
        else
            run = i;
    }
    for (size_t i = 0; i < store->recordings.count; i++) {
        if (store->recordings.items[i].source)
            store->recordings.items[count++] = store->recordings.items[i];
    }
    store->recordings.count = count;
}
