/* Tests of whether two samples differ, and the correction for testing many things at once. */
#pragma once

#include "analysis/diff/sketch.h"

/*
 * The two-sided p-value of Mann and Whitney's test, for two samples that are sorted and not empty.
 * It makes no allowance for ties, which errs on the high side.
 */
double ranks_test(const double *a, size_t a_count, const double *b, size_t b_count);

/* What that gives when the samples do not overlap. */
double ranks_lowest_p(size_t a_count, size_t b_count);

/* The two-sided p-value of Student's test; NAN unless each sample has three figures. */
double students_test(const double *a, size_t a_count, const double *b, size_t b_count);

struct hypothesis {
    double *p_value;
    double weight; /* above 0; they add up to 1 */
};

/* Benjamini and Hochberg's, with weights. It lowers no p-value, and reorders the hypotheses. */
void hypotheses_correct(struct hypothesis *hypotheses, size_t count);
