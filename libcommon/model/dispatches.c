/*
 * On a CPU or a TPU, no id joins an op to the call that dispatched it. But a module's runs come in
 * the order of the calls of its function.
 */
#include "model/steps.h"

/* The host's, of a function. */
struct call {
    uint64_t function;
    const struct slice *slice;
};

struct calls {
    VECTOR(struct call) list;
};

static void add_run(struct dispatches *runs, int64_t key, int64_t start, const char *module)
{
    VECTOR_PUSH(&runs->list, (struct dispatch){module_function(module), start, key});
}

static void list_cpu_runs(struct dispatches *runs, const struct device_view *view)
{
    struct map seen SCOPED(map_free) = {0};

    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];
        bool fresh = false;

        if (work->link)
            map_insert(&seen, SPAN_OF(work->link), 0, &fresh);
        if (fresh)
            add_run(runs, work->link, work->start, timeline_op(view->timeline, work)->hlo_module);
    }
}

static void list_tpu_runs(struct dispatches *runs, const struct device_view *view)
{
    struct slices slices = view_track(view, TRACK_MODULES);

    for (size_t i = 0; i < slices.list.count; i++) {
        const struct slice *run = &slices.list.items[i];

        add_run(runs, run->start, run->start, timeline_op(view->timeline, run)->name);
    }
}

/* A call within another is the same call again, or is being traced. */
static void list_calls(struct calls *calls, const struct timeline *timeline,
                       const struct slices *thread)
{
    int64_t end = INT64_MIN;

    for (size_t i = 0; i < thread->list.count; i++) {
        const struct slice *slice = &thread->list.items[i];
        struct call call = {.slice = slice};

        if (slice->start >= end && op_dispatches(timeline_op(timeline, slice), &call.function)) {
            VECTOR_PUSH(&calls->list, call);
            end = slice_end(slice);
        }
    }
}

ORDER(compare_calls, struct call, RISING(function), RISING(slice->start));

ORDER(compare_keys, struct dispatch, RISING(key));

ORDER(compare_runs, struct dispatch, RISING(function), RISING(start), compare_keys(a, b));

/*
 * The first runs may have been dispatched before the profile began, and the last calls may have run
 * after it. But if the runs are twice as many, and none is early, a call has several: they stay
 * unpaired.
 */
static void pair(struct dispatch *runs, size_t run_count, const struct call *calls,
                 size_t call_count)
{
    size_t early = run_count - MIN(run_count, call_count);

    if (!call_count || (early && early + 1 >= call_count && runs[0].start >= calls[0].slice->start))
        return;
    for (size_t i = 0; i < call_count && i + early < run_count;) {
        if (runs[i + early].start < calls[i].slice->start)
            early++;
        else
            i++;
    }
    for (size_t i = 0; i < run_count; i++) {
        runs[i].has_call = true;
        runs[i].call = i < early ? NULL : calls[i - early].slice;
    }
}

static void pair_by_function(struct dispatches *runs, struct calls *calls)
{
    VECTOR_SORT(&calls->list, compare_calls);
    VECTOR_SORT(&runs->list, compare_runs);
    for (size_t run = 0, run_end = 0, call = 0; calls->list.count && run < runs->list.count;
         run = run_end) {
        uint64_t function = runs->list.items[run].function;

        while (run_end < runs->list.count && runs->list.items[run_end].function == function)
            run_end++;
        while (call < calls->list.count && calls->list.items[call].function < function)
            call++;

        size_t first = call;

        while (call < calls->list.count && calls->list.items[call].function == function)
            call++;
        pair(runs->list.items + run, run_end - run, calls->list.items + first, call - first);
    }
    VECTOR_SORT(&runs->list, compare_keys);
}

void dispatches_find(struct dispatches *runs, const struct device_view *view)
{
    struct calls calls = {0};

    if (view->device.kind == KIND_CPU)
        list_cpu_runs(runs, view);
    else if (view->device.kind == KIND_TPU)
        list_tpu_runs(runs, view);
    if (!runs->list.count)
        return;
    for (size_t i = 0; i < view->host->threads.count; i++)
        list_calls(&calls, view->timeline, view_thread(view, i));
    pair_by_function(runs, &calls);
    vector_free(&calls.list);
}

static int compare_past_key(const void *key, const void *run)
{
    return *(const int64_t *)key < ((const struct dispatch *)run)->key ? -1 : 1;
}

const struct dispatch *dispatches_find_run(const struct dispatches *runs,
                                           const struct device_view *view, const struct slice *work)
{
    int64_t key = view->device.kind == KIND_CPU ? work->link : work->start;
    size_t place = sorted_place(&key, runs->list.items, runs->list.count, sizeof(struct dispatch),
                                compare_past_key);

    return place ? &runs->list.items[place - 1] : NULL;
}

bool dispatches_find_call(const struct dispatches *runs, const struct device_view *view,
                          const struct slice *work, int64_t *time)
{
    const struct dispatch *run = dispatches_find_run(runs, view, work);

    if (!run)
        return false;
    *time = !run->has_call ? run->start : run->call ? run->call->start : INT64_MIN;
    return run->has_call;
}
