#include "model/totals.h"

#include "dialect/ops.h"
#include "model/calls/calls.h"

/* Strings are interned, so these are compared as bytes. */
struct instruction_key {
    const char *module;
    uint64_t program_id;
    const struct call *call;
    const char *name; /* the kernel's, if there is no instruction */
    uint64_t device_ordinal;
    uint32_t has_program_id;
    uint32_t is_instruction;
};

struct cell_key {
    struct instruction_key instruction;
    const struct track *track;
    const char *kernel;
    const char *hlo_op;
    uint64_t op_kind;
};

struct name_total {
    struct cell_key key;
    const struct op *op;
    picoseconds ticks;
    uint64_t count;
    int64_t last_end;
    uint64_t run;       /* the track's run that it was last seen in */
    uint64_t run_count; /* its events in that run */
    uint64_t runs;      /* that it ended */
    uint64_t calls;     /* of those */
    bool encloses;
    bool is_disordered; /* one of its events, or the one after, came too late */
};

struct track_run {
    struct name_total *last; /* of the latest event that named an instruction */
    int64_t last_start;
    int64_t last_end;
    int64_t latest_start;
    uint64_t run;
};

static struct name_total *find_cell(struct totals *totals, const struct event *event)
{
    const struct op *op = event->op;
    const struct call *call = op->site ? op->site->call : NULL;
    const char *instruction = call ? NULL : op_instruction(op);
    struct cell_key key = {
        .instruction = {op->hlo_module, op->program_id, call,
                        call          ? NULL
                        : instruction ? instruction
                                      : op->name,
                        op->device_ordinal, op->has_program_id, instruction != NULL},
        .track = event->track,
        .kernel = op->name,
        .hlo_op = op->hlo_op,
        .op_kind = op->kind,
    };
    struct name_total first = {.key = key, .op = op, .last_end = INT64_MIN};

    return map_adopt(&totals->names, SPAN_OF(first), sizeof key, NULL);
}

static struct op_total *find_total(struct totals *totals, const struct event *event)
{
    struct op_total first = {event->track, event->op};
    struct op_total *total =
        map_adopt(&totals->ops, SPAN_OF(first), offsetof(struct op_total, ticks), NULL);

    if (!total->name)
        total->name = find_cell(totals, event);
    VECTOR_EXTEND(&totals->recent, event->op->index + 1);
    VECTOR_EXTEND(&totals->tracks, event->track->id + 1);
    return totals->recent.items[event->op->index] = total;
}

ORDER(compare_instructions, struct name_total,
      memcmp(&a->key.instruction, &b->key.instruction, sizeof a->key.instruction));

static void end_run(struct track_run *track)
{
    if (track->last) {
        track->last->calls += track->last->run_count;
        track->last->runs++;
    }
    track->run++;
}

/* A kernel that has lost its instruction breaks no run, and so never comes here. */
static void follow_run(struct track_run *track, struct name_total *cell, const struct event *event)
{
    struct name_total *last = track->last;
    int64_t end = event->start + event->duration;

    if (last) {
        if (event->start < track->latest_start)
            last->is_disordered = cell->is_disordered = true;
        last->encloses |= event->start >= track->last_start && end <= track->last_end;
        cell->encloses |= event->start <= track->last_start && end >= track->last_end;
    }
    if (!last || (last != cell && compare_instructions(last, cell) != 0))
        end_run(track);
    cell->run_count = cell->run == track->run ? cell->run_count + 1 : 1;
    cell->run = track->run;
    cell->last_end = MAX(cell->last_end, end);
    track->latest_start = last ? MAX(track->latest_start, event->start) : event->start;
    track->last = cell;
    track->last_start = event->start;
    track->last_end = end;
}

static void count_graph(struct graph_hint *latest, struct op_total *total,
                        const struct event *event)
{
    bool shares_id = latest->total && event->has_correlation_id && event->correlation_id &&
                     event->correlation_id == latest->correlation_id;

    if (shares_id && !latest->is_counted)
        latest->total->graph_count++;
    *latest =
        (struct graph_hint){event->correlation_id, total, shares_id || event->op->is_in_graph};
    total->graph_count += latest->is_counted;
}

void totals_add(struct totals *totals, const struct event *event)
{
    size_t index = event->op->index;
    struct op_total *total = index < totals->recent.count ? totals->recent.items[index] : NULL;

    if (!total || total->track != event->track)
        total = find_total(totals, event);
    total->ticks += event->duration;
    total->count++;
    if (event->op->kind & OP_KERNEL)
        count_graph(&totals->latest, total, event);
    if (total->name->key.instruction.is_instruction)
        follow_run(&totals->tracks.items[event->track->id], total->name, event);
}

/* Folding. */

ORDER(compare_totals, struct name_total, RISING(key.track->process->id),
      compare_instructions(a, b));

ORDER_POINTERS(compare_cells, struct name_total, compare_totals(a, b), RISING(key.track->id),
               RISING(op->index));

/*
 * The calls on the stream of the first cell, and which cell's kernel ends them. Events out of order
 * have no runs to speak of: there, the kernel that ends last of all is taken to end every call.
 */
static size_t count_stream(struct name_total *const *cells, size_t count, const char **last_kernel,
                           uint64_t *calls)
{
    const struct track *track = cells[0]->key.track;
    const struct name_total *latest = cells[0];
    bool is_disordered = false;
    size_t used = 0;

    *calls = 0;
    for (; used < count && cells[used]->key.track == track; used++) {
        *calls += cells[used]->calls;
        is_disordered |= cells[used]->is_disordered;
        if (cells[used]->last_end > latest->last_end)
            latest = cells[used];
    }
    if (is_disordered)
        *calls = latest->count;
    *last_kernel = latest->key.kernel;
    return used;
}

/*
 * Streams on which the instruction ends in the same kernel took turns, and their calls add up.
 * Streams on which it ends in different kernels shared each call, which counts once.
 */
static uint64_t count_calls(struct name_total *const *cells, size_t count)
{
    struct map by_kernel SCOPED(map_free) = {0};
    const char *kernel = NULL;
    uint64_t calls = 0;
    uint64_t most = 0;

    if (count_stream(cells, count, &kernel, &calls) == count)
        return calls;
    for (size_t used = 0; used < count;) {
        used += count_stream(cells + used, count - used, &kernel, &calls);

        uint64_t *sum = map_insert(&by_kernel, SPAN_OF(kernel), sizeof *sum, NULL);

        *sum += calls;
        most = MAX(most, *sum);
    }
    return most;
}

static void add_work(struct work_table *table, struct name_total *const *cells, size_t count)
{
    const struct track *track = cells[0]->key.track;
    struct work part = {
        .device_kind = detect_device(&table->totals->detection, track, cells[0]->op).kind,
        .longest_ps = -1,
        .has_gaps = track->process->source->is_filtered,
        .cost = COST_UNKNOWN,
    };

    for (size_t i = 0; i < count; i++) {
        picoseconds time_ps = cells[i]->ticks * track->process->source->tick_ps;

        part.time_ps += time_ps;
        part.kernels += cells[i]->count;
        part.calls += cells[i]->calls;
        part.runs += cells[i]->runs;
        part.has_rough_calls |=
            cells[i]->is_disordered && cells[0]->key.kernel != cells[count - 1]->key.kernel;
        part.encloses |= cells[i]->encloses;
        if (time_ps > part.longest_ps) {
            part.longest_ps = time_ps;
            part.op = cells[i]->op;
        }
    }
    if (!cells[0]->key.instruction.call)
        part.calls = part.kernels;
    if (part.device_kind == KIND_GPU && cells[0]->key.instruction.is_instruction)
        part.calls = count_calls(cells, count);
    work_add_on_track(table, track, part);
}

void totals_end_source(struct totals *totals, const struct source *source)
{
    totals->has_events |= totals->ops.values.count > 0;
    detect(&totals->detection, source);
    for (size_t i = 0; i < totals->tracks.count; i++)
        end_run(&totals->tracks.items[i]);
    for (size_t i = 0; i < totals->ops.values.count; i++) {
        const struct op_total *total = totals->ops.values.items[i];

        if (!total->name->count && detect_is_work(&totals->detection, total->track, total->op))
            VECTOR_PUSH(&totals->work, total->name);
        total->name->ticks += total->ticks;
        total->name->count += total->count;
        total->name->calls += total->op->ends_call ? total->count : 0;
    }
    VECTOR_SORT(&totals->work, compare_cells);
}

void work_add_totals(struct work_table *table)
{
    struct name_total *const *cells = table->totals->work.items;
    size_t count = table->totals->work.count;

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_totals(cells[first], cells[end]) == 0)
            end++;
        add_work(table, cells + first, end - first);
    }
}

void totals_forget_source(struct totals *totals)
{
    map_free(&totals->ops);
    map_free(&totals->names);
    vector_free(&totals->recent);
    vector_free(&totals->tracks);
    vector_free(&totals->work);
    totals->latest.total = NULL;
}

void totals_free(struct totals *totals)
{
    totals_forget_source(totals);
    ledger_free(&totals->ledger);
    detection_free(&totals->detection);
}
