#include "analysis/diff/contrast.h"

#include "analysis/diff/significance.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

void pool_add_amount(struct pool *pool, double amount)
{
    pool->failed |= !isnan(amount) && !VECTOR_PUSH(&pool->medians.list, amount);
}

void pool_add(struct pool *pool, const struct sketch *sketch)
{
    pool_add_amount(pool, sketch->median);
    for (size_t i = 0; i < sketch->count; i++)
        pool->failed |= !VECTOR_PUSH(&pool->points.list, sketch->points[i]);
}

void pool_allow_drift(struct pool *pool, double now, double drift_pct)
{
    double base = figures_median(&pool->medians);
    double drift = copysign(fmin(fabs(now - base), base * drift_pct / 100), now - base);

    for (size_t i = 0; isfinite(drift) && i < pool->points.list.count; i++)
        pool->points.list.items[i] += drift;
}

/* The deviation of one more run from the centre of these. */
static double deviation_of_next(const struct figures *runs)
{
    size_t count = runs->list.count;

    return count < 2 ? NAN : gsl_stats_sd(runs->list.items, 1, count) * sqrt(1 + 1 / (double)count);
}

static double test_means(const struct sketch *low, const struct sketch *high)
{
    return fmin(means_test(low->points, low->count, high->points, high->count, false),
                means_test(low->points, low->count, high->points, high->count, true));
}

/* A first step is often slow, and moves the median of one or two samples. Two must agree. */
static bool has_sure_median(const double *samples, size_t count, double change)
{
    return count > 2 || (count == 2 && fabs(samples[1] - samples[0]) <= fabs(change) / 2);
}

struct contrast pool_contrast(struct pool *pool, const struct sketch *now, double sigmas)
{
    struct contrast contrast = {
        .now = now->median, .p_value = NAN, .lowest_p = NAN, .means_p = NAN};
    size_t count = pool->points.list.count;

    contrast.noise = sigmas * deviation_of_next(&pool->medians);
    contrast.base = figures_median(&pool->medians);

    double change = contrast_change(&contrast);

    if (has_sure_median(pool->points.list.items, count, change) &&
        has_sure_median(now->points, now->count, change)) {
        gsl_sort(pool->points.list.items, 1, count);
        contrast.p_value = ranks_test(pool->points.list.items, count, now->points, now->count);
        contrast.lowest_p = ranks_lowest_p(count, now->count);

        struct sketch base = {contrast.base, pool->points.list.items, count};

        contrast.means_p =
            now->median > base.median ? test_means(&base, now) : test_means(now, &base);
    }
    pool->medians.list.count = pool->points.list.count = 0;
    return contrast;
}

void pool_free(struct pool *pool)
{
    VECTOR_FREE(&pool->medians.list);
    VECTOR_FREE(&pool->points.list);
}

void contrast_weigh(struct contrast *contrast, double least_pct)
{
    double change = contrast_change(contrast);

    contrast->verdict = isnan(change) ? VERDICT_UNKNOWN : VERDICT_SAME;
    if (!percent_exceeds(fabs(contrast_pct(contrast)), least_pct))
        return;
    if (fabs(change) <= contrast->noise)
        contrast->doubt = DOUBT_BASELINES;
    else
        contrast->verdict = change > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

void contrast_judge(struct contrast *contrast, double least_pct, double alpha)
{
    contrast_weigh(contrast, least_pct);
    if (contrast->verdict == VERDICT_UNKNOWN || contrast->p_value <= alpha)
        return;

    bool is_large = verdict_is_change(contrast->verdict);

    if (isnan(contrast->p_value) || (is_large && contrast->lowest_p > alpha)) {
        contrast->verdict = VERDICT_UNKNOWN;
        contrast->doubt = DOUBT_TOO_FEW;
    } else if (is_large) {
        contrast->verdict = VERDICT_SAME;
        contrast->doubt = DOUBT_SAMPLES;
    }
}
