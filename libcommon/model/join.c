/* Which of a profile's kernels some counters are of. */
#include "base/text.h"
#include "dialect/names.h"
#include "model/kernels.h"
#include "model/short_name.h"

#include <math.h>

/* How well two names agree, the best first. At the last, only the function's own name does. */
enum likeness {
    LIKE_WHOLLY,
    LIKE_IN_TEMPLATE,
    LIKE_IN_FUNCTION,
    LIKENESS_COUNT,
};

/* A kernel of the profile, or the counters of one. */
struct namesake {
    struct kernel *kernel;
    struct counted *counted;
    struct launch launch; /* as it was before any join */
    const struct device_model *model;
    uint64_t hashes[LIKENESS_COUNT]; /* of its name */
};

/* Those with one function's name. */
struct namesakes {
    VECTOR(struct namesake) counted;
    VECTOR(struct namesake) kernels;
};

/* Nsight Compute gives only the function's name by default, or else spells types its own way. */
static struct phrase bare_name(const char *name)
{
    struct phrase whole = function_phrase(name);
    const char *colon = strrchr(whole.text, ':');

    return phrase_of("%.*s",
                     SPAN_PRINTF(kernel_without_descriptor(colon ? colon + 1 : whole.text)));
}

static bool may_be_alike(const struct namesake *a, const struct namesake *b)
{
    const struct device_model *one = a->model;
    const struct device_model *other = b->model;

    return launch_shapes_agree(&a->launch, &b->launch) &&
           (!one->vendor || !other->vendor || one->vendor == other->vendor) &&
           (!one->major || !other->major ||
            (one->major == other->major && one->minor == other->minor));
}

/* Whether a kernel with another name is as like the counters as this one, or more so. */
static bool has_rival(const struct namesakes *namesakes, const struct namesake *kernel,
                      const struct namesake *counted, enum likeness likeness)
{
    for (size_t i = 0; likeness != LIKE_WHOLLY && i < namesakes->kernels.count; i++) {
        const struct namesake *other = &namesakes->kernels.items[i];

        if (other->hashes[LIKE_WHOLLY] != kernel->hashes[LIKE_WHOLLY] &&
            (other->hashes[likeness - 1] == counted->hashes[likeness - 1] ||
             (other->hashes[likeness] == counted->hashes[likeness] &&
              may_be_alike(other, counted))))
            return true;
    }
    return false;
}

static bool fits(const struct namesakes *namesakes, const struct namesake *kernel,
                 const struct namesake *counted, enum likeness likeness)
{
    return kernel->hashes[likeness] == counted->hashes[likeness] && may_be_alike(kernel, counted) &&
           !has_rival(namesakes, kernel, counted, likeness);
}

/* Whether some counters fit, and all of those are of one kernel and shape. */
static bool has_one_fit(const struct namesakes *namesakes, const struct namesake *kernel,
                        enum likeness likeness)
{
    const struct namesake *first = NULL;

    for (size_t i = 0; i < namesakes->counted.count; i++) {
        const struct namesake *counted = &namesakes->counted.items[i];

        if (!fits(namesakes, kernel, counted, likeness))
            continue;
        if (first && (first->hashes[LIKE_WHOLLY] != counted->hashes[LIKE_WHOLLY] ||
                      !may_be_alike(first, counted)))
            return false;
        first = first ? first : counted;
    }
    return first != NULL;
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

static void join(struct kernel_table *table, const struct namesakes *namesakes,
                 const struct namesake *own)
{
    enum likeness likeness = LIKE_WHOLLY;
    struct metric_sums sums = {{0}};

    while (likeness < LIKENESS_COUNT && !has_one_fit(namesakes, own, likeness))
        likeness++;
    if (likeness == LIKENESS_COUNT)
        return;
    for (size_t i = 0; i < namesakes->counted.count; i++) {
        const struct namesake *other = &namesakes->counted.items[i];

        if (fits(namesakes, own, other, likeness)) {
            other->counted->is_joined = true;
            metric_sums_merge(&sums, &other->counted->metrics, 1);
            complete_launch(&own->kernel->launch, &other->launch);
        }
    }

    struct metrics mean = metric_table_mean(&table->counters.table, &sums);

    own->kernel->counters = arena_duplicate(&table->arena, &mean, 1, sizeof mean);
}

static struct namesake namesake_of(struct kernel *kernel, struct counted *counted)
{
    const char *name = kernel ? kernel->name : counted->op->name;

    return (struct namesake){
        kernel,
        counted,
        kernel ? kernel->launch : counted->launch,
        kernel ? kernel->work->key.model : counted->place.model,
        {hash_bytes(kernel_without_descriptor(name)), kernel_fingerprint(name)}};
}

void kernels_join_counters(struct kernel_table *table)
{
    struct map by_name SCOPED(map_free) = {0};

    for (size_t i = 0; i < table->counters.counted.values.count; i++) {
        struct counted *counted = table->counters.counted.values.items[i];
        struct namesakes *namesakes = map_insert(
            &by_name, span_from(bare_name(counted->op->name).text), sizeof *namesakes, NULL);

        VECTOR_PUSH(&namesakes->counted, namesake_of(NULL, counted));
    }
    for (size_t i = 0; by_name.values.count && i < table->kernels.values.count; i++) {
        struct kernel *kernel = table->kernels.values.items[i];
        struct namesakes *namesakes = map_find(&by_name, span_from(bare_name(kernel->name).text));

        if (namesakes)
            VECTOR_PUSH(&namesakes->kernels, namesake_of(kernel, NULL));
    }
    for (size_t i = 0; i < by_name.values.count; i++) {
        struct namesakes *namesakes = by_name.values.items[i];

        for (size_t j = 0; j < namesakes->kernels.count; j++)
            join(table, namesakes, &namesakes->kernels.items[j]);
        vector_free(&namesakes->counted);
        vector_free(&namesakes->kernels);
    }
}
