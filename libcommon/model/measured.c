#include "model/measured.h"

#include "base/text.h"
#include "model/classify.h"
#include "model/short_name.h"

#include <math.h>

/* Compilers borrow the matrix units for a few other instructions, but for no more than this. */
#define IDLE_MATRIX_PCT 2

/* The counters whose kernels have one bare name, and the profile's kernels that have it. */
struct namesakes {
    VECTOR(struct counted *) counted;
    VECTOR(struct kernel *) kernels;
};

static struct span without_descriptor(const char *name)
{
    return span_without_suffix(span_without_suffix(span_from(name), " [clone .kd]"), ".kd");
}

/* Nsight Compute gives only the function's name by default, and else spells its types its own way.
 */
static struct span bare_name(struct buffer *room, const char *name)
{
    room->size = 0;
    short_name_append(room, name);

    struct span bare = without_descriptor(buffer_string(room));
    const char *colon = bare.size ? memrchr(bare.data, ':', bare.size) : NULL;

    return colon ? span_after(bare, (size_t)(colon + 1 - bare.data)) : bare;
}

static bool is_same_name(const struct op *a, const struct op *b)
{
    return span_equal(without_descriptor(a->name), without_descriptor(b->name));
}

/* Whether another kernel of the profile, with another full name, could be the one counted. */
static bool has_rival(const struct namesakes *namesakes, const struct kernel *kernel,
                      const struct counted *counted)
{
    for (size_t i = 0; i < namesakes->kernels.count; i++) {
        const struct kernel *other = namesakes->kernels.items[i];

        if (!is_same_name(other->op, kernel->op) &&
            (is_same_name(other->op, counted->op) ||
             launch_shapes_agree(&other->launch, &counted->launch)))
            return true;
    }
    return false;
}

static bool fits(const struct namesakes *namesakes, const struct kernel *kernel,
                 const struct counted *counted, bool is_exact)
{
    return launch_shapes_agree(&kernel->launch, &counted->launch) &&
           (is_exact ? is_same_name(kernel->op, counted->op)
                     : !has_rival(namesakes, kernel, counted));
}

/* The first that fits; NULL if none does, or some that are not of the same kernel and shape. */
static const struct counted *find_fitting(const struct namesakes *namesakes,
                                          const struct kernel *kernel, bool is_exact)
{
    const struct counted *first = NULL;

    for (size_t i = 0; i < namesakes->counted.count; i++) {
        const struct counted *counted = namesakes->counted.items[i];

        if (!fits(namesakes, kernel, counted, is_exact))
            continue;
        if (first && !(is_same_name(first->op, counted->op) &&
                       launch_shapes_agree(&first->launch, &counted->launch)))
            return NULL;
        first = first ? first : counted;
    }
    return first;
}

static void complete_launch(struct launch *launch, const struct launch *counted)
{
    launch_give_shape(launch, counted->grid, counted->block);
    launch_give_registers(launch, (double)counted->registers);
    launch_give_shared_bytes(launch,
                             counted->has_shared_bytes ? (double)counted->shared_bytes : NAN);
    launch->scalar_registers = MAX(launch->scalar_registers, counted->scalar_registers);
    launch->shared_limit = MAX(launch->shared_limit, counted->shared_limit);
}

static bool join(struct kernel_table *table, const struct namesakes *namesakes, size_t place,
                 struct launch *completed)
{
    struct kernel *kernel = namesakes->kernels.items[place];
    bool is_exact = find_fitting(namesakes, kernel, true) != NULL;
    struct metric_sums sums = {0};

    *completed = kernel->launch;
    if (!is_exact && !find_fitting(namesakes, kernel, false))
        return true;
    for (size_t i = 0; i < namesakes->counted.count; i++) {
        struct counted *counted = namesakes->counted.items[i];

        if (fits(namesakes, kernel, counted, is_exact)) {
            counted->is_joined = true;
            metric_sums_merge(&sums, &counted->metrics);
            complete_launch(completed, &counted->launch);
        }
    }

    struct metrics mean = metric_sums_mean(&sums);

    kernel->counters = arena_duplicate(&table->arena, &mean, 1, sizeof mean);
    return kernel->counters != NULL;
}

/* Launches are completed last, so that no join depends on an earlier one. */
static bool join_all(struct kernel_table *table, const struct namesakes *namesakes)
{
    struct launch *completed = calloc(namesakes->kernels.count + 1, sizeof *completed);
    bool ok = completed != NULL;

    for (size_t i = 0; ok && i < namesakes->kernels.count; i++)
        ok = join(table, namesakes, i, &completed[i]);
    for (size_t i = 0; ok && i < namesakes->kernels.count; i++)
        namesakes->kernels.items[i]->launch = completed[i];
    free(completed);
    return ok;
}

static bool sort_by_name(struct kernel_table *table, struct map *by_name, struct buffer *room)
{
    for (size_t i = 0; i < table->counters.counted.values.count; i++) {
        struct counted *counted = table->counters.counted.values.items[i];
        struct namesakes *namesakes =
            map_insert(by_name, bare_name(room, counted->op->name), sizeof *namesakes, NULL);

        if (!namesakes || !VECTOR_PUSH(&namesakes->counted, counted))
            return false;
    }
    for (size_t i = 0; by_name->values.count && i < table->rows.count; i++) {
        struct kernel *kernel = table->rows.items[i];
        struct namesakes *namesakes = map_find(by_name, bare_name(room, kernel->op->name));

        if (namesakes && !VECTOR_PUSH(&namesakes->kernels, kernel))
            return false;
    }
    return !room->failed;
}

bool measured_join(struct kernel_table *table)
{
    struct map by_name = {0};
    struct buffer room = {0};
    bool ok = sort_by_name(table, &by_name, &room);

    for (size_t i = 0; i < by_name.values.count; i++) {
        struct namesakes *namesakes = by_name.values.items[i];

        ok = ok && join_all(table, namesakes);
        VECTOR_FREE(&namesakes->counted);
        VECTOR_FREE(&namesakes->kernels);
    }
    map_free(&by_name);
    buffer_free(&room);
    return ok;
}

/* Costs. */

/* Counters of the vector units alone would give a matrix kernel a sliver of its FLOPs. */
static bool hides_matrix_work(const struct kernel *kernel)
{
    const struct metrics *counters = kernel->counters;
    enum category category = classify_kernel(kernel->op);

    if (metrics_matrix_flops(counters) > 0)
        return false;
    if (!isnan(counters->of[METRIC_MATRIX_PCT]))
        return counters->of[METRIC_MATRIX_PCT] > IDLE_MATRIX_PCT;
    return (kernel->work->is_matrix_work || category_is_matrix_work(category)) &&
           classify_matrix_mode(kernel->op) != CEILING_FP32_VECTOR;
}

static void take_precision(struct work *work, const struct metrics *counters)
{
    static const struct {
        enum metric metric;
        enum precision precision;
    } modes[] = {
        {METRIC_MATRIX_FP8, PRECISION_FP8},   {METRIC_MATRIX_FP16, PRECISION_FP16},
        {METRIC_MATRIX_BF16, PRECISION_BF16}, {METRIC_MATRIX_FP32, PRECISION_FP32},
        {METRIC_MATRIX_FP64, PRECISION_FP64},
    };
    double most = fmax(metrics_vector_flops(counters), 0);

    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (counters->of[modes[i].metric] > most) {
            most = counters->of[modes[i].metric];
            work->precision = modes[i].precision;
            work->is_matrix_work = true;
        }
    }
}

static bool take_count(uint64_t *count, double total, uint64_t calls)
{
    double each = round(total / (double)calls);

    if (!(each < (double)INT64_MAX))
        return false;
    *count = (uint64_t)each;
    return true;
}

void measured_cost(struct work *work)
{
    const struct metrics *longest = NULL;
    bool is_hidden = false;
    double flops = 0;
    double bytes = 0;

    if (work->category == CATEGORY_COMMUNICATION || span_is(span_from(work->cost_source), "user"))
        return;
    for (const struct kernel *kernel = work->first_kernel; kernel; kernel = kernel->next) {
        if (!kernel->counters && kernel_is_launched(kernel))
            return;
        if (!kernel->counters)
            continue;

        double own = metrics_vector_flops(kernel->counters);

        add_if_known(&own, metrics_matrix_flops(kernel->counters));
        is_hidden |= !isnan(own) && hides_matrix_work(kernel);
        flops += own * (double)kernel->count;
        bytes += metrics_dram_bytes(kernel->counters) * (double)kernel->count;
        longest = longest ? longest : kernel->counters;
    }
    if (!longest)
        return;
    if (is_hidden && !work->note && !count_is_known(work->flops))
        work->note = "the counters leave out the matrix units, so its FLOPs are unknown";

    bool has_flops = !is_hidden && take_count(&work->flops, flops, work->calls);
    bool has_bytes = take_count(&work->bytes, bytes, work->calls);
    bool is_mixed =
        (!has_flops && count_is_known(work->flops)) || (!has_bytes && count_is_known(work->bytes));

    if (has_flops && !work->is_matrix_work)
        take_precision(work, longest);
    if (has_flops && has_bytes)
        work->note = NULL;
    if (has_flops || has_bytes)
        work->cost_source = is_mixed ? "hlo+counters" : "counters";
}
