#include "analysis/diff/significance.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_statistics_double.h>

/* Up to so many pairs the distribution is counted; beyond, it is taken for normal. */
#define EXACT_PAIRS 400

#define FEWEST_FOR_STUDENT ((size_t)3)

/* The pairs in which a's figure is the greater. A tie is half of one. */
static double count_wins(const double *a, size_t a_count, const double *b, size_t b_count)
{
    size_t below = 0;
    size_t not_above = 0;
    double wins = 0;

    for (size_t i = 0; i < a_count; i++) {
        while (below < b_count && b[below] < a[i])
            below++;
        while (not_above < b_count && b[not_above] <= a[i])
            not_above++;
        wins += (double)(below + not_above) / 2;
    }
    return wins;
}

/* The orders with u wins are the coefficient of q^u in the product of (1 - q^(n+i)) / (1 - q^i). */
static double exact_tail(size_t wins, size_t m, size_t n)
{
    double orders[EXACT_PAIRS / 2 + 1] = {1};
    double sum = 0;

    for (size_t i = 1; i <= m; i++) {
        for (size_t u = wins; u >= n + i; u--)
            orders[u] -= orders[u - n - i];
        for (size_t u = i; u <= wins; u++)
            orders[u] += orders[u - i];
    }
    for (size_t u = 0; u <= wins; u++)
        sum += orders[u];
    return sum / gsl_sf_choose((unsigned)(m + n), (unsigned)m);
}

/* `wins` is at most half of the pairs. */
static double p_value_of(double wins, size_t m, size_t n)
{
    double pairs = (double)m * (double)n;

    if (pairs <= EXACT_PAIRS)
        return fmin(1, 2 * exact_tail((size_t)ceil(wins), MIN(m, n), MAX(m, n)));
    return fmin(1, 2 * gsl_cdf_gaussian_P(wins + 0.5 - pairs / 2,
                                          sqrt(pairs * ((double)m + (double)n + 1) / 12)));
}

double ranks_test(const double *a, size_t a_count, const double *b, size_t b_count)
{
    double wins = count_wins(a, a_count, b, b_count);

    return p_value_of(fmin(wins, (double)a_count * (double)b_count - wins), a_count, b_count);
}

double ranks_lowest_p(size_t a_count, size_t b_count)
{
    return p_value_of(0, a_count, b_count);
}

double students_test(const double *a, size_t a_count, const double *b, size_t b_count)
{
    if (MIN(a_count, b_count) < FEWEST_FOR_STUDENT)
        return NAN;

    double t = fabs(gsl_stats_ttest(a, 1, a_count, b, 1, b_count));

    /* Samples that do not vary give 0 / 0 if they are equal, and infinity if not. */
    if (!isfinite(t))
        return isnan(t) ? 1 : 0;
    return 2 * gsl_cdf_tdist_Q(t, (double)(a_count + b_count - 2));
}

static double weighted(const struct hypothesis *hypothesis)
{
    return *hypothesis->p_value / hypothesis->weight;
}

/* Two that tie get the same result in either order. */
static int compare_weighted(const void *left, const void *right)
{
    const struct hypothesis *a = left;
    const struct hypothesis *b = right;
    int order = COMPARE(weighted(a), weighted(b));

    return order ? order : COMPARE(a->weight, b->weight);
}

void hypotheses_correct(struct hypothesis *hypotheses, size_t count)
{
    double lowest = 1;

    if (count)
        qsort(hypotheses, count, sizeof *hypotheses, compare_weighted);
    for (size_t rank = count; rank; rank--) {
        struct hypothesis *hypothesis = &hypotheses[rank - 1];

        lowest = fmin(lowest, weighted(hypothesis) / (double)rank);
        *hypothesis->p_value = fmax(*hypothesis->p_value, lowest);
    }
}
