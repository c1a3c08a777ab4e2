/* The threads of each rank, and the launch of each kernel. */
#include "model/timeline.h"

struct ranked_thread {
    uint64_t rank;
    const struct track *track;
};

ORDER(compare_ranks, uint64_t, COMPARE(*a, *b));

ORDER_POINTERS(compare_ids, struct track, RISING(id));

uint64_t process_group(const struct process *process)
{
    struct span label = process_merge_label(process);
    uint64_t rank;

    if (process->has_owner)
        return process->owner;
    if (label.size)
        return hash_bytes(label) / 2;
    return detect_rank(process, &rank) ? rank : COUNT_UNKNOWN;
}

static void list_threads(struct timeline *timeline, const struct recording *recording)
{
    timeline->threads.count = 0;
    timeline->threads_of = recording;
    for (size_t i = 0; i < recording->tracks.count; i++) {
        const struct track *thread = recording_thread(recording, i);

        if (thread && recording->tracks.items[i].list.count)
            VECTOR_PUSH(&timeline->threads,
                        (struct ranked_thread){process_group(thread->process), thread});
    }
    VECTOR_SORT(&timeline->threads, compare_ranks);
}

static void add_threads(struct host_view *host, const struct timeline *timeline,
                        uint64_t first_rank, uint64_t last_rank)
{
    const struct ranked_thread *threads = timeline->threads.items;
    size_t count = timeline->threads.count;

    for (size_t i = sorted_place(&first_rank, threads, count, sizeof *threads, compare_ranks);
         i < count && threads[i].rank <= last_rank; i++)
        VECTOR_PUSH(&host->threads, threads[i].track);
}

/* Each rank of a merged trace numbers its launches for itself. What has no rank goes with all. */
struct host_view *timeline_host(struct timeline *timeline, const struct recording *recording,
                                const struct process *process)
{
    uint64_t rank = process_group(process);
    const uint64_t key[] = {(uintptr_t)recording, rank};
    bool fresh = false;
    struct host_view *host = map_insert(&timeline->hosts, SPAN_OF(key), sizeof *host, &fresh);

    if (!fresh)
        return host;
    if (timeline->threads_of != recording)
        list_threads(timeline, recording);
    if (count_is_known(rank))
        add_threads(host, timeline, rank, rank);
    add_threads(host, timeline, count_is_known(rank) ? COUNT_UNKNOWN : 0, COUNT_UNKNOWN);
    VECTOR_SORT(&host->threads, compare_ids);
    for (size_t i = 0; i < host->threads.count; i++) {
        const struct track *thread = host->threads.items[i];
        const struct slices *slices = &recording->tracks.items[thread->id];

        for (size_t j = 0; j < slices->list.count; j++) {
            const struct slice *slice = &slices->list.items[j];

            if (slice->link &&
                !detect_is_work(&recording->detection, thread, timeline_op(timeline, slice)))
                VECTOR_PUSH(&host->launches.list, slice);
        }
    }
    slice_refs_sort_by_link(&host->launches);
    return host;
}

static int compare_to_link(const void *link, const void *launch)
{
    return COMPARE(*(const uint32_t *)link, (*(const struct slice *const *)launch)->link);
}

size_t host_launch_place(const struct host_view *host, const struct slice *work)
{
    const struct slice *const *launches = host->launches.list.items;
    size_t count = host->launches.list.count;
    size_t place = sorted_place_near(&work->link, launches, count, sizeof(const struct slice *),
                                     compare_to_link, host->latest_launch);

    ((struct host_view *)host)->latest_launch = place; /* a cache, and no view is constant */
    return place < count && launches[place]->link == work->link ? place : count;
}

const struct slice *host_launch(const struct host_view *host, const struct slice *work)
{
    size_t place = host_launch_place(host, work);

    return place < host->launches.list.count ? host->launches.list.items[place] : NULL;
}

bool host_launched_earlier(const struct host_view *host, const struct slice *work)
{
    return work->link && host->launches.list.count &&
           work->link < host->launches.list.items[0]->link;
}
