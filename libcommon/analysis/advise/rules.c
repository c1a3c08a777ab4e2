/* Turns the rules' hints and the fusions into advice with a saving. */
#include "analysis/advise/evidence.h"

/* With fewer, there is nothing to merge. */
#define FEWEST_LAUNCHES 8

/* An op can come no nearer than its roof, unless the advice changes that or removes the op. */
static double most_saving_us(const struct advise *advise, enum advice_kind kind,
                             const struct work *work)
{
    if (kind == ADVICE_LAYOUT || kind == ADVICE_PRECISION || kind == ADVICE_COALESCING)
        return work_time_us(work);
    return work_time_us(work) * (1 - fmin(fmax(work_roof_pct(advise, work), 0), 100) / 100);
}

static bool is_worth_telling(const struct advise *advise, double saving_us)
{
    return saving_us > 0 && 100 * saving_us >= advise->settings->least_pct * device_time_us(advise);
}

void advice_claim(struct advise *advise, struct advice *advice, const struct work *work,
                  double saving_us)
{
    if (!advice->claim_count++)
        advice->first_claim = advise->claims.count;
    advice->saving_us += saving_us;
    advice->time_us += work_time_us(work);
    VECTOR_PUSH(&advise->claims, (struct claim){work, saving_us});
}

/* The hints of one kind, with the evidence of the kernel that has most at stake. */
struct piece {
    struct hint hint;
    const struct kernel *kernel;
    double largest_us;
    double saving_us;
};

static void add_hint(struct piece *pieces, struct hint hint, const struct kernel *kernel,
                     double time_us)
{
    struct piece *piece = &pieces[hint.kind];
    double saving_us = hint.share * time_us;

    if (saving_us > piece->largest_us)
        *piece = (struct piece){hint, kernel, saving_us, piece->saving_us};
    piece->saving_us += fmax(saving_us, 0);
}

/* Returns the saving, or 0 if it is not worth telling. */
static double keep_piece(struct advise *advise, const struct work *work, const struct piece *piece)
{
    const struct hint *hint = &piece->hint;
    double saving_us = fmin(piece->saving_us, most_saving_us(advise, hint->kind, work));
    struct advice advice = {hint->kind, work, piece->kernel ? piece->kernel->op : NULL,
                            .evidence = hint->evidence, .action = hint->action};

    if (!is_worth_telling(advise, saving_us)) {
        advice.saving_us = saving_us;
        if (work->key.call && saving_us > 0)
            VECTOR_PUSH(&advise->crumbs, advice);
        return 0;
    }
    advice_claim(advise, &advice, work, saving_us);
    VECTOR_PUSH(&advise->advice, advice);
    return saving_us;
}

static void advise_on(struct advise *advise, const struct work *work)
{
    struct piece pieces[ADVICE_COUNT] = {0};
    double most_us = 0;

    for (op_rule *const *rule = op_rules; *rule; rule++)
        add_hint(pieces, (*rule)(advise, work), work->first_kernel, work_time_us(work));
    /* Tuning an op that should not be there is beside the point. */
    for (const struct kernel *kernel = pieces[ADVICE_LAYOUT].hint.action ? NULL
                                                                         : work->first_kernel;
         kernel; kernel = kernel->next) {
        for (kernel_rule *const *rule = kernel_rules; *rule; rule++) {
            struct hint hint = (*rule)(advise, kernel);

            add_hint(pieces, hint, kernel, kernel_time_us(kernel));
            if (hint.share > 0 && hint.kind == ADVICE_LAYOUT)
                break;
        }
    }
    for (enum advice_kind kind = 0; kind < ADVICE_BELOW_ROOF; kind++)
        most_us = fmax(most_us, keep_piece(advise, work, &pieces[kind]));
    if (2 * most_us < work_time_us(work))
        keep_piece(advise, work, &pieces[ADVICE_BELOW_ROOF]);
}

ORDER(compare_subjects, struct advice, BY(strcmp, work->key.name), RISING(kind));

ORDER(compare_crumbs, struct advice, compare_subjects(a, b), FALLING(saving_us),
      work_compare_keys(&a->work->key, &b->work->key));

/* One of PyTorch's ops has a row for each set of shapes, whose advice may matter only together. */
static void gather_crumbs(struct advise *advise)
{
    const struct advice *crumbs = advise->crumbs.items;

    VECTOR_SORT(&advise->crumbs, compare_crumbs);
    for (size_t first = 0, end = 0; first < advise->crumbs.count; first = end) {
        struct advice all = {crumbs[first].kind, .action = crumbs[first].action};

        for (; end < advise->crumbs.count && !compare_subjects(&crumbs[first], &crumbs[end]); end++)
            advice_claim(advise, &all, crumbs[end].work, crumbs[end].saving_us);
        all.evidence = phrase_of("in %zu rows of %.60s; in the largest, %s", end - first,
                                 crumbs[first].work->key.name, crumbs[first].evidence.text);
        if (is_worth_telling(advise, all.saving_us))
            VECTOR_PUSH(&advise->advice, all);
    }
    vector_free(&advise->crumbs);
}

struct pool {
    struct advice advice;
    const struct kernel *largest;
    uint64_t launch_count;
    double time_us;
};

static void add_to_pool(struct advise *advise, struct pool *pool, kernel_rule *rule,
                        const struct work *work)
{
    double saving_us = 0;

    for (const struct kernel *kernel = work->first_kernel; kernel; kernel = kernel->next) {
        struct hint hint = rule(advise, kernel);

        if (!(hint.share * kernel_time_us(kernel) > 0))
            continue;
        saving_us += hint.share * kernel_time_us(kernel);
        pool->time_us += kernel_time_us(kernel);
        pool->launch_count += kernel->count;
        if (pool->largest && kernel->time_ps <= pool->largest->time_ps)
            continue;
        pool->largest = kernel;
        pool->advice.kind = hint.kind;
        pool->advice.evidence = hint.evidence;
        pool->advice.action = hint.action;
    }
    if (saving_us > 0)
        advice_claim(advise, &pool->advice, work,
                     fmin(saving_us, most_saving_us(advise, pool->advice.kind, work)));
}

static void advise_on_all(struct advise *advise, kernel_rule *rule)
{
    const struct work_table *table = &advise->kernels->work;
    struct pool pool = {0};
    struct advice *advice = &pool.advice;

    for (size_t i = 0; i < table->rows.count; i++) {
        if (work_is_advisable(table->rows.items[i]))
            add_to_pool(advise, &pool, rule, table->rows.items[i]);
    }
    if (!pool.largest || !is_worth_telling(advise, advice->saving_us) ||
        (advice->kind == ADVICE_LAUNCH_OVERHEAD && pool.launch_count < FEWEST_LAUNCHES))
        return;
    if (advice->claim_count == 1) {
        advice->work = pool.largest->work;
        advice->kernel = pool.largest->op;
    }
    advice->evidence =
        phrase_of("%" PRIu64 " launch%s, of %s on average, %s; the most time is in %s",
                  pool.launch_count, pool.launch_count == 1 ? "" : "es",
                  microseconds_phrase(pool.time_us / (double)pool.launch_count).text,
                  advice->evidence.text, name_phrase(pool.largest->op->name).text);
    VECTOR_PUSH(&advise->advice, *advice);
}

void advise_apply_rules(struct advise *advise)
{
    const struct work_table *table = &advise->kernels->work;

    for (size_t i = 0; i < table->rows.count; i++) {
        const struct work *work = table->rows.items[i];

        if (work_is_advisable(work) && ((work->key.call && work->key.call->is_op) ||
                                        is_worth_telling(advise, work_time_us(work))))
            advise_on(advise, work);
    }
    gather_crumbs(advise);
    for (size_t i = 0; i < advise->fusions.count; i++) {
        if (is_worth_telling(advise, advise->fusions.items[i].advice.saving_us))
            VECTOR_PUSH(&advise->advice, advise->fusions.items[i].advice);
    }
    for (kernel_rule *const *rule = pooled_rules; *rule; rule++)
        advise_on_all(advise, *rule);
}
