/*
 * PyTorch's memory snapshots: the allocator's blocks at the end, and a trace of what led there.
 * The trace may begin at any time, so what was live before it is worked out and written first.
 */
#include "base/text.h"
#include "dialect/memory.h"
#include "import/memory/memory.h"
#include "import/memory/pickle.h"
#include "import/memory/sites.h"

/* The items that may be looked at for each byte of the file. A real snapshot needs under one. */
#define VISITS_PER_BYTE 16
#define MOST_DEVICES 4096
#define LATEST_US ((uint64_t)1 << 51)

/* clang-format off */
#define WORDS(X)                                                                                   \
    X(segments) X(device) X(address) X(total_size) X(blocks) X(size) X(requested_size) X(state)    \
    X(inactive) X(active_allocated) X(history) X(real_size) X(frames) X(filename) X(line) X(name)  \
    X(device_traces) X(action) X(addr) X(time_us) X(device_free) X(alloc) X(free) X(oom)           \
    X(free_requested) X(free_completed) X(segment_alloc) X(segment_free) X(segment_map)            \
    X(segment_unmap) X(snapshot)
/* clang-format on */
#define DECLARE(word) pickle_id word;
#define LOOK_UP(word) snapshot->is.word = pickle_word(&snapshot->pickle, span_from(#word));

/* A block at the end, or an entry of the trace. */
struct entry {
    uint64_t address;
    uint64_t bytes;
    uint64_t time_us;
    pickle_id action;
    pickle_id frames;
};

struct pool {
    uint64_t figures[POOL_FIGURE_COUNT];
    VECTOR(struct entry) blocks; /* that are live */
    pickle_id trace;
};

struct snapshot {
    struct pickle pickle;
    struct {
        WORDS(DECLARE)
    } is;
    uint64_t visits_left;
    const char *fault;
    VECTOR(struct pool) pools; /* by device */
    bool is_timed;
    uint64_t origin_us;

    struct recorder recorder;
    struct sites sites;
    struct map ops;
    uint64_t track;

    /* Of the device that is being written. */
    char name[sizeof "GPU:18446744073709551615"];
    int64_t time;
    uint64_t allocated;
    uint64_t reserved;
};

/* The first fault is the cause of any others. */
static void blame(struct snapshot *snapshot, const char *fault)
{
    snapshot->fault = snapshot->fault ? snapshot->fault : fault;
}

static const struct pickle_node *visit(struct snapshot *snapshot, pickle_id id,
                                       enum pickle_kind kind)
{
    static const struct pickle_node empty;
    const struct pickle_node *node = pickle_at(&snapshot->pickle, id);

    if (id && node->kind != kind)
        blame(snapshot, "a part of it has the wrong type");
    else if (node->count > snapshot->visits_left)
        blame(snapshot, "it repeats its parts beyond all reason");
    if (!id || snapshot->fault)
        return &empty;
    snapshot->visits_left -= node->count;
    return node;
}

/* None after a fault. */
static pickle_id open_dict(struct snapshot *snapshot, pickle_id id)
{
    return visit(snapshot, id, PICKLE_DICT)->count ? id : 0;
}

#define GET(dict, word) pickle_get(&snapshot->pickle, dict, snapshot->is.word)
#define GET_COUNT(dict, word) pickle_count(&snapshot->pickle, GET(dict, word))
#define GET_TEXT(dict, word) pickle_text(&snapshot->pickle, GET(dict, word))
#define GET_LIST(dict, word) visit(snapshot, GET(dict, word), PICKLE_LIST)

static uint64_t checked_size(struct snapshot *snapshot, uint64_t bytes)
{
    if (bytes > LARGEST_EXACT)
        blame(snapshot, "a size is missing, or is past belief");
    return snapshot->fault ? 0 : bytes;
}

static void add_size(struct snapshot *snapshot, uint64_t *sum, uint64_t bytes)
{
    *sum = checked_size(snapshot, *sum + checked_size(snapshot, bytes));
}

/* Reading. */

static struct pool *find_pool(struct snapshot *snapshot, uint64_t device)
{
    device = count_is_known(device) ? device : 0;
    if (device >= MOST_DEVICES) {
        blame(snapshot, "a device's number is past belief");
        device = 0;
    }
    VECTOR_EXTEND(&snapshot->pools, device + 1);
    return &snapshot->pools.items[device];
}

/* Up to PyTorch 2.0, a block has no address, and the rest is in its history. */
static void read_block(struct snapshot *snapshot, struct pool *pool, pickle_id block,
                       uint64_t *address)
{
    const struct pickle_node *history = GET_LIST(block, history);
    pickle_id latest = history->count ? open_dict(snapshot, history->items[0]) : block;
    uint64_t bytes = checked_size(snapshot, GET_COUNT(block, size));
    uint64_t requested = MIN(GET_COUNT(block, requested_size), GET_COUNT(latest, real_size));
    uint64_t *figures = pool->figures;

    if (count_is_known(GET_COUNT(block, address)))
        *address = GET_COUNT(block, address);
    if (GET(block, state) == snapshot->is.inactive) {
        add_size(snapshot, &figures[POOL_FREE], bytes);
        figures[POOL_LARGEST_FREE] = MAX(figures[POOL_LARGEST_FREE], bytes);
    } else {
        VECTOR_PUSH(&pool->blocks,
                    (struct entry){*address, MIN(requested, bytes), .frames = GET(latest, frames)});
    }
    if (GET(block, state) == snapshot->is.active_allocated)
        add_size(snapshot, &figures[POOL_ALLOCATED], bytes);
    *address += bytes;
}

static void read_segment(struct snapshot *snapshot, pickle_id segment)
{
    struct pool *pool = find_pool(snapshot, GET_COUNT(segment, device));
    const struct pickle_node *blocks = GET_LIST(segment, blocks);
    uint64_t address = GET_COUNT(segment, address);

    pool->figures[POOL_SEGMENTS]++;
    add_size(snapshot, &pool->figures[POOL_RESERVED], GET_COUNT(segment, total_size));
    for (size_t i = 0; i < blocks->count; i++)
        read_block(snapshot, pool, open_dict(snapshot, blocks->items[i]), &address);
}

/* In an entry for a failure, the address is the device's free bytes. */
static struct entry read_entry(struct snapshot *snapshot, pickle_id id)
{
    pickle_id dict = open_dict(snapshot, id);
    pickle_id action = GET(dict, action);
    pickle_id address = action == snapshot->is.oom ? GET(dict, device_free) : GET(dict, addr);

    return (struct entry){
        pickle_count(&snapshot->pickle, address), GET_COUNT(dict, size), GET_COUNT(dict, time_us),
        action == snapshot->is.free ? snapshot->is.free_completed : action, GET(dict, frames)};
}

/* torch.cuda.memory_snapshot() gives only the list of segments. */
static bool read_parts(struct snapshot *snapshot)
{
    pickle_id root = snapshot->pickle.root;
    bool is_bare = pickle_at(&snapshot->pickle, root)->kind == PICKLE_LIST;
    pickle_id listed = is_bare ? root : GET(root, segments);
    const struct pickle_node *segments = visit(snapshot, listed, PICKLE_LIST);
    const struct pickle_node *traces = GET_LIST(root, device_traces);

    if (!listed || (is_bare && !(segments->count && GET(segments->items[0], total_size))))
        return false;
    for (size_t i = 0; i < segments->count; i++)
        read_segment(snapshot, open_dict(snapshot, segments->items[i]));
    snapshot->origin_us = COUNT_UNKNOWN;
    for (size_t i = 0; i < traces->count; i++) {
        const struct pickle_node *trace = visit(snapshot, traces->items[i], PICKLE_LIST);

        find_pool(snapshot, i)->trace = trace->count ? traces->items[i] : 0;
        if (trace->count)
            snapshot->origin_us =
                MIN(snapshot->origin_us, read_entry(snapshot, trace->items[0]).time_us);
    }
    snapshot->is_timed = snapshot->origin_us && snapshot->origin_us < LATEST_US;
    return true;
}

/* Writing. */

static uint64_t find_op(struct snapshot *snapshot, const char *name, pickle_id frames_id,
                        const char *const *fields)
{
    const struct pickle_node *frames = pickle_at(&snapshot->pickle, frames_id);
    const void *key[] = {name, frames->kind == PICKLE_LIST ? frames->items : NULL};
    bool fresh = false;
    uint64_t *op = map_insert(&snapshot->ops, SPAN_OF(key), sizeof *op, &fresh);

    if (!fresh)
        return *op;
    frames = visit(snapshot, frames_id, PICKLE_LIST);
    for (size_t i = 0; i < frames->count; i++) {
        pickle_id frame = open_dict(snapshot, frames->items[i]);

        sites_add_frame(&snapshot->sites,
                        (struct frame){GET_TEXT(frame, filename), GET_COUNT(frame, line),
                                       GET_TEXT(frame, name)});
    }
    return *op = sites_close(&snapshot->sites, name, span_from(snapshot->name), fields);
}

static void add_event(struct snapshot *snapshot, uint64_t op)
{
    recorder_add(&snapshot->recorder, snapshot->track, op, snapshot->time, snapshot->time, NO_LINK);
}

static void write_block(struct snapshot *snapshot, const char *name, const struct entry *block,
                        bool is_free)
{
    uint64_t op = find_op(snapshot, name, is_free ? 0 : block->frames, MEMORY_BLOCK_FIELDS);
    struct recorder *recorder = &snapshot->recorder;

    pack_signed(&recorder->values, is_free ? -(int64_t)block->bytes : (int64_t)block->bytes);
    recorder->value_count++;
    recorder_value(recorder, block->address);
    recorder_value(recorder, snapshot->allocated);
    recorder_value(recorder, snapshot->reserved);
    add_event(snapshot, op);
}

static void write_refusal(struct snapshot *snapshot, const struct entry *entry)
{
    uint64_t op = find_op(snapshot, MEMORY_REFUSAL, entry->frames, refusal_fields);
    uint64_t figures[] = {[REFUSAL_REQUESTED] = entry->bytes,
                          [REFUSAL_ALLOCATED] = snapshot->allocated,
                          [REFUSAL_RESERVED] = snapshot->reserved,
                          [REFUSAL_FREE] = entry->address};

    for (size_t i = 0; i < COUNT_OF(figures); i++)
        recorder_value(&snapshot->recorder, figures[i]);
    add_event(snapshot, op);
}

/* +1 if the entry adds to what is reserved, and -1 if it takes from it. */
static int reserving(const struct snapshot *snapshot, pickle_id action)
{
    return (action == snapshot->is.segment_alloc || action == snapshot->is.segment_map) -
           (action == snapshot->is.segment_free || action == snapshot->is.segment_unmap);
}

typedef VECTOR(struct entry) entry_list;

/* A block was there before the trace if that frees it without having made it, or never names it. */
static void write_earlier(struct snapshot *snapshot, const struct pool *pool,
                          const entry_list *trace)
{
    struct map is_live SCOPED(map_free) = {0}; /* by address, for those that the trace made */
    entry_list earlier SCOPED(vector_free) = {0};
    uint64_t changes[3] = {0}; /* of what is reserved: down, neither and up */
    uint64_t unmatched = 0;

    for (size_t i = 0; i < trace->count; i++) {
        const struct entry *entry = &trace->items[i];
        bool is_alloc = entry->action == snapshot->is.alloc;

        if (reserving(snapshot, entry->action))
            add_size(snapshot, &changes[reserving(snapshot, entry->action) + 1], entry->bytes);
        if (!is_alloc && entry->action != snapshot->is.free_completed)
            continue;

        bool *live = map_insert(&is_live, SPAN_OF(entry->address), sizeof *live, NULL);

        if (!is_alloc && !*live)
            VECTOR_PUSH(&earlier, (struct entry){entry->address, entry->bytes});
        unmatched += (uint64_t)is_alloc - (!is_alloc && *live);
        *live = is_alloc;
    }
    for (size_t i = 0; i < pool->blocks.count; i++) {
        const bool *live = map_find(&is_live, SPAN_OF(pool->blocks.items[i].address));

        if (live && *live)
            unmatched -= unmatched > 0;
        else
            VECTOR_PUSH(&earlier, pool->blocks.items[i]);
    }
    import_note_count(
        snapshot->recorder.import, snapshot->fault ? 0 : unmatched,
        "blocks that the trace leaves live but the snapshot lacks, so that the trace is not whole");
    snapshot->allocated = 0;
    snapshot->reserved = pool->figures[POOL_RESERVED] + changes[0];
    snapshot->reserved -= MIN(snapshot->reserved, changes[2]);
    for (size_t i = 0; i < earlier.count; i++)
        add_size(snapshot, &snapshot->allocated, earlier.items[i].bytes);
    for (size_t i = 0; i < earlier.count && !snapshot->fault; i++)
        write_block(snapshot, MEMORY_HELD, &earlier.items[i], false);
}

static int64_t time_of(const struct snapshot *snapshot, uint64_t time_us)
{
    return time_us > snapshot->origin_us && time_us < LATEST_US
               ? (int64_t)(time_us - snapshot->origin_us) * 1000
               : 0;
}

static void write_entry(struct snapshot *snapshot, const struct entry *entry)
{
    bool is_free = entry->action == snapshot->is.free_completed;
    int sign = reserving(snapshot, entry->action);

    /* The trace's order is the true one, whatever the clock did. */
    snapshot->time = snapshot->is_timed ? MAX(snapshot->time, time_of(snapshot, entry->time_us))
                                        : snapshot->time + 1;
    if (is_free || entry->action == snapshot->is.alloc) {
        if (is_free)
            snapshot->allocated -= MIN(snapshot->allocated, checked_size(snapshot, entry->bytes));
        else
            add_size(snapshot, &snapshot->allocated, entry->bytes);
        if (!snapshot->fault)
            write_block(snapshot, MEMORY_CHANGE, entry, is_free);
    } else if (sign) {
        snapshot->reserved += sign > 0 ? entry->bytes : -MIN(snapshot->reserved, entry->bytes);
    } else if (entry->action == snapshot->is.oom) {
        write_refusal(snapshot, entry);
    } else if (entry->action != snapshot->is.free_requested &&
               entry->action != snapshot->is.snapshot) {
        snapshot->recorder.import->counts.skipped++;
    }
}

static void write_pool(struct snapshot *snapshot, size_t device)
{
    const struct pool *pool = &snapshot->pools.items[device];
    const struct pickle_node *entries = visit(snapshot, pool->trace, PICKLE_LIST);
    entry_list trace SCOPED(vector_free) = {0};

    if (!entries->count && !pool->figures[POOL_SEGMENTS])
        return;
    VECTOR_RESERVE(&trace, entries->count);
    for (size_t i = 0; i < entries->count; i++)
        VECTOR_PUSH(&trace, read_entry(snapshot, entries->items[i]));
    (void)snprintf(snapshot->name, sizeof snapshot->name, "GPU:%zu", device);
    map_free(&snapshot->ops);
    snapshot->time = 0;
    write_earlier(snapshot, pool, &trace);
    for (size_t i = 0; i < trace.count && !snapshot->fault; i++)
        write_entry(snapshot, &trace.items[i]);

    uint64_t op = find_op(snapshot, MEMORY_POOL, 0, pool_fields);

    for (size_t i = 0; i < POOL_FIGURE_COUNT; i++)
        recorder_value(&snapshot->recorder, pool->figures[i]);
    add_event(snapshot, op);
    if (!trace.count && !snapshot->fault)
        IMPORT_NOTE(snapshot->recorder.import, NOTE_INFO,
                    "%s has no trace, so its peak is only what was live at the end; call "
                    "torch.cuda.memory._record_memory_history() first",
                    snapshot->name);
}

static void snapshot_free(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->pools.count; i++)
        vector_free(&snapshot->pools.items[i].blocks);
    vector_free(&snapshot->pools);
    pickle_free(&snapshot->pickle);
    recorder_free(&snapshot->recorder);
    sites_free(&snapshot->sites);
    map_free(&snapshot->ops);
}

bool torch_snapshot_read(struct import *import, struct error *error)
{
    struct snapshot whole SCOPED(snapshot_free) = {.recorder = {import}};
    struct snapshot *snapshot = &whole;

    if (!pickle_read(&snapshot->pickle, import, error))
        return false;
    WORDS(LOOK_UP)
    snapshot->sites.recorder = &snapshot->recorder;
    snapshot->visits_left = VISITS_PER_BYTE * input_offset(import->input);
    if (!read_parts(snapshot))
        return FAIL(
            error,
            "the pickle is no memory snapshot; write one with torch.cuda.memory._dump_snapshot()");
    snapshot->track =
        snapshot_track(&snapshot->recorder, rank_in_path(import->path), snapshot->is_timed);
    for (size_t i = 0; i < snapshot->pools.count; i++)
        write_pool(snapshot, i);
    if (snapshot->fault)
        return FAIL(error, "the snapshot is damaged: %s; dump it again", snapshot->fault);
    if (!import->counts.events)
        IMPORT_NOTE(import, NOTE_WARNING,
                    "it holds no memory; dump it after the job has used a GPU");
    recorder_finish(&snapshot->recorder, "torch_snapshot", (struct span){0},
                    snapshot->is_timed ? snapshot->origin_us * 1000 : 0, 0, NULL);
    return true;
}
