/* The statistics that the analyses of memory share. */
#pragma once

#include "base/options.h"
#include "model/memory/series.h"

struct figures {
    VECTOR(double) list;
};

/* Room for fitting a line. All zeros is ready for use. */
struct pairs {
    struct figures x;
    struct figures y;
};

MUST_CHECK static inline bool pairs_add(struct pairs *pairs, double x, double y)
{
    return VECTOR_PUSH(&pairs->x.list, x) && VECTOR_PUSH(&pairs->y.list, y);
}

static inline void pairs_clear(struct pairs *pairs)
{
    pairs->x.list.count = pairs->y.list.count = 0;
}

void pairs_free(struct pairs *pairs);

struct line {
    double intercept;
    double slope;
};

/* By least squares. NAN unless two x differ. */
struct line pairs_fit(const struct pairs *pairs);

/* Pearson's; NAN if either side is constant. */
double pairs_correlation(const struct pairs *pairs);

/* Reorders them. NAN if there are none. */
double figures_median(struct figures *figures);

static inline double rounded(double figure, int decimals)
{
    return rint(figure * pow(10, decimals)) / pow(10, decimals);
}

#define TREND_ENDS 5

/* Of a ratio over time. All zeros is ready for use. */
struct course {
    uint64_t count;
    double sum;
    double min;
    double max;
    double first_sum;
    double last[TREND_ENDS];
};

/* Passes over NAN. */
void course_add(struct course *course, double figure);

/* Each is NAN if there were too few: for the trend, the last five less the first five, ten. */
double course_mean(const struct course *course);
double course_min(const struct course *course);
double course_max(const struct course *course);
double course_trend(const struct course *course);

enum fragmentation {
    FRAGMENTATION_RESERVE, /* 1 - allocated / reserved */
    FRAGMENTATION_EXTERNAL,
    FRAGMENTATION_INTERNAL,
    FRAGMENTATION_COUNT,
};

struct course series_fragmentation(const struct series *series, enum fragmentation kind);

/* stormlog's rule for a leak. */
struct drift_rule {
    double sensitivity;
    double least_pct; /* of the peak, for each reading */
    double high_pct;
};

/* clang-format off */
#define DRIFT_DEFAULTS {.sensitivity = 0.05, .least_pct = 0.1, .high_pct = 1}
#define DRIFT_OPTIONS(rule)                                                                        \
    {"sensitivity", OPTION_POSITIVE, &(rule).sensitivity, "N",                                     \
     "growth counts from 2 N percent of the peak (default 0.05)"},                                 \
    {"drift-pct", OPTION_NUMBER, &(rule).least_pct, "N",                                           \
     "but drift needs N percent a reading (default 0.1)"},                                         \
    {"high-drift-pct", OPTION_NUMBER, &(rule).high_pct, "N",                                       \
     "from which drift is high (default 1)"}
/* clang-format on */

/* The share of the peak that the sensitivity asks for. */
static inline double drift_share(const struct drift_rule *rule)
{
    return 0.02 * rule->sensitivity;
}

enum drift_severity {
    DRIFT_UNKNOWN, /* too few readings */
    DRIFT_NONE,
    DRIFT_MEDIUM,
    DRIFT_HIGH,
};

struct drift {
    struct line line; /* bytes against the reading's number */
    enum drift_severity severity;
};

/* Leaves the numbers and the bytes in `pairs`. False if memory runs out. */
MUST_CHECK bool drift_measure(struct drift *drift, struct level level,
                              const struct drift_rule *rule, struct pairs *pairs);

/* NULL if it is unknown. */
const char *drift_severity_name(enum drift_severity severity);
