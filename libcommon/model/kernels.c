#include "model/kernels.h"

#include "base/text.h"
#include "model/classify.h"
#include "model/short_name.h"

#include <math.h>

/* What one op adds to a row of work. Its launch shape is known only once the stream has ended. */
struct part {
    struct work *work;
    const struct op *op;
    uint64_t count;
    uint64_t graph_count;
    picoseconds time_ps;
};

static void add_part(struct kernel_table *table, const struct op_total *total)
{
    const struct detection *detection = &table->work.totals->detection;

    if (detect_device(detection, total->track, total->op).kind != KIND_GPU ||
        !detect_is_work(detection, total->track, total->op))
        return;

    struct work_key place = work_place(&table->work, total->track, total->op);
    struct part key = {map_find(&table->work.by_key, SPAN_OF(place)), total->op};

    if (!key.work)
        return;

    struct part *part = map_adopt(&table->parts, SPAN_OF(key), offsetof(struct part, count), NULL);

    part->count += total->count;
    part->graph_count += total->graph_count;
    part->time_ps += total->ticks * total->track->process->source->tick_ps;
}

void kernels_end_source(struct kernel_table *table)
{
    const struct map *totals = &table->work.totals->ops;

    work_add_totals(&table->work);
    for (size_t i = 0; i < totals->values.count; i++)
        add_part(table, totals->values.items[i]);
    counters_end_source(&table->counters, &table->work);
}

static void add_kernel(struct kernel_table *table, const struct part *part, struct launch launch,
                       const struct metrics *counters)
{
    struct kernel key = {work_final(part->work), part->op->name, launch, part->op,
                         .counters = counters};
    struct kernel *kernel =
        map_adopt(&table->kernels, SPAN_OF(key), offsetof(struct kernel, op), NULL);

    kernel->count += part->count;
    kernel->graph_count += part->graph_count;
    kernel->time_ps += part->time_ps;
}

static void add_profiled(struct kernel_table *table, const struct profile *profile)
{
    struct map calls SCOPED(map_free) = {0};

    launch_calls_read(&calls, profile);
    for (size_t i = 0; i < table->parts.values.count; i++) {
        const struct part *part = table->parts.values.items[i];

        if (!work_final(part->work)->is_dropped)
            add_kernel(table, part, launch_as_called(part->op, &calls), NULL);
    }
}

/* A launch that was not timed is taken to last as long as those that were. */
static void add_counted(struct kernel_table *table, const struct counted *counted, bool is_stray)
{
    struct metrics *mean = ARENA_NEW(&table->arena, struct metrics, 1);
    struct work *work = ARENA_NEW(&table->arena, struct work, 1);

    *mean = metric_table_mean(&table->counters.table, &counted->metrics);

    uint64_t in_one_pass = metric_table_launches(&table->counters.table, &counted->metrics);
    uint64_t count = in_one_pass ? in_one_pass : counted->count;
    double time_ns = mean->of[METRIC_TIME_NS] * (double)count;
    bool is_timed = time_ns < (double)INT64_MAX;
    picoseconds time_ps = is_timed ? (picoseconds)round(time_ns * 1000) : 0;

    *work = (struct work){.key = counted->place,
                          .time_ps = time_ps,
                          .kernels = count,
                          .calls = count,
                          .op = counted->op,
                          .device_kind = KIND_GPU,
                          .is_untimed = !is_timed,
                          .is_stray = is_stray,
                          .cost = COST_UNKNOWN,
                          .category = classify_kernel(counted->op)};
    if (!is_stray)
        work = work_add(&table->work, &counted->place, work);
    table->stray_count += is_stray;
    add_kernel(table, &(struct part){work, counted->op, count, 0, time_ps}, counted->launch, mean);
}

ORDER_POINTERS(compare_kernels, struct kernel, RISING(work->is_stray), FALLING(time_ps),
               FALLING(count), BY(strcmp, name), work_compare_keys(&a->work->key, &b->work->key),
               memcmp(&a->launch, &b->launch, sizeof a->launch));

static void list_kernels(struct kernel_table *table)
{
    for (size_t i = 0; i < table->kernels.values.count; i++)
        VECTOR_PUSH(&table->rows, table->kernels.values.items[i]);
    VECTOR_SORT(&table->rows, compare_kernels);
    for (size_t i = table->rows.count; i--;) {
        struct kernel *kernel = table->rows.items[i];

        kernel->next = kernel->work->first_kernel;
        kernel->work->first_kernel = kernel;
    }
}

static void add_all_counted(struct kernel_table *table, bool are_strays)
{
    for (size_t i = 0; i < table->counters.counted.values.count; i++) {
        const struct counted *counted = table->counters.counted.values.items[i];

        if (!counted->is_joined)
            add_counted(table, counted, are_strays);
    }
}

/* The user's figures for a kernel are for one launch, of which an op's call may have several. */
static void add_users_kernels(struct work *work, struct cost_overrides *overrides)
{
    double totals[2] = {0};
    const struct kernel *longest = NULL;

    for (const struct kernel *kernel = work->first_kernel; kernel; kernel = kernel->next) {
        struct phrase short_name = name_phrase(kernel->name);
        struct cost cost = COST_UNKNOWN;

        if (!cost_overrides_apply(overrides,
                                  &(struct cost_subject){{kernel->name, short_name.text}},
                                  &cost.flops, &cost.bytes))
            continue;
        longest = longest ? longest : kernel;
        totals[0] += count_to_real(cost.flops) * (double)kernel->count;
        totals[1] += count_to_real(cost.bytes) * (double)kernel->count;
    }
    if (!longest)
        return;
    if (longest != work->first_kernel) {
        work->note = work->note ? work->note
                                : "--costs names only a lesser kernel of it, and so is not used";
        return;
    }
    count_take_mean(&work->cost.flops, totals[0], work->calls);
    count_take_mean(&work->cost.bytes, totals[1], work->calls);
    cost_mark_users(&work->cost);
    work->note = NULL;
}

static void amend_cost(struct work *work, struct cost_overrides *overrides, bool has_counters)
{
    if (work->key.call && overrides->list.count && work->cost.source != SOURCE_USER)
        add_users_kernels(work, overrides);
    if (has_counters)
        measured_cost(work);
}

/* Only those of PyTorch's ops say more than the rows do. */
static void keep_sited_parts(struct kernel_table *table)
{
    for (size_t i = 0; i < table->parts.values.count; i++) {
        const struct part *part = table->parts.values.items[i];

        if (part->op->site)
            VECTOR_PUSH(&table->shares, (struct share_of_row){part->work, part->op->site,
                                                              part->op->ends_call ? part->count : 0,
                                                              part->time_ps});
    }
    map_free(&table->parts);
}

bool kernels_resolve(struct kernel_table *table, struct module_cache *modules, struct error *error)
{
    bool has_counters = table->counters.counted.values.count;

    table->work.is_of_counters = has_counters && !table->work.by_key.values.count;
    if (table->work.is_of_counters)
        add_all_counted(table, false);
    if (!work_resolve(&table->work, modules, error))
        return false;
    add_profiled(table, modules->profile);
    keep_sited_parts(table);
    if (!table->work.is_of_counters) {
        kernels_join_counters(table);
        add_all_counted(table, true);
    }
    list_kernels(table);
    for (size_t i = 0; i < table->work.rows.count; i++)
        amend_cost(table->work.rows.items[i], &modules->overrides, has_counters);
    return true;
}

void kernels_note_strays(const struct kernel_table *table, struct stream_writer *writer,
                         const char *table_name)
{
    if (table->stray_count)
        stream_note(writer, NOTE_WARNING, table_name,
                    "the counters of %zu kernel%s, such as %.100s, fit none of the profile's by "
                    "name, launch shape and device; record both from the same program and sizes",
                    table->stray_count, plural(table->stray_count),
                    table->rows.items[table->rows.count - table->stray_count]->op->name);
}

bool kernel_is_launched(const struct kernel *kernel)
{
    return !(kernel->op->kind & (OP_COPY | OP_MEMSET)) &&
           (kernel->launch.block.sizes[0] || !op_is_transfer(kernel->op));
}

double kernel_time_us(const struct kernel *kernel)
{
    return kernel->work->is_untimed ? NAN : microseconds_from(kernel->time_ps);
}
