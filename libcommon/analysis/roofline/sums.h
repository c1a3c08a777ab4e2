/* Rows added up. Rates are over all the time, so what is unknown makes them lower bounds. */
#pragma once

#include "analysis/roofline/figures.h"

/* Of FLOPs or of bytes, over all calls. */
struct amount {
    bool is_known;
    uint64_t exact; /* unknown if it overflows */
    double real;
    double timed; /* the part whose events span its work; NAN if there is none */
};

struct sum {
    const char *name;
    uint64_t ops;
    uint64_t calls;
    picoseconds time_ps;
    picoseconds costed_ps;
    picoseconds roofed_ps;
    double roof_us; /* of the rows that have one; NAN if none has */
    struct amount flops;
    struct amount bytes;
};

struct sum empty_sum(const char *name);
void sum_add(struct sum *sum, const struct work *work, struct figures figures);

/* The longest first; or with no times, by the time at the roofs. */
int sum_compare(const struct sum *a, const struct sum *b);

/* Unknown for modules alone, and for counters that give no time. */
double sum_time_us(const struct sum *sum, const struct work_table *work);

/* Of the rows that have a roof. */
static inline double sum_recoverable_us(const struct sum *sum)
{
    return sum->roofed_ps ? microseconds_from(sum->roofed_ps) - sum->roof_us : NAN;
}

msgpack_object amount_cell(const struct amount *amount);

#define SUM_COLUMNS                                                                                \
    (COUNT, ops), (REAL, time_us, "us"), (REAL, time_pct, "%"), (ID, flops, "FLOP"),               \
        (ID, bytes, "B"), (REAL, tflops_per_s, "TFLOP/s"), (REAL, gbytes_per_s, "GB/s"),           \
        (REAL, roof_us, "us"), (REAL, roof_pct, "%"), (REAL, costed_pct, "%"),                     \
        (REAL, roofed_pct, "%"), (COUNT, calls), (REAL, recoverable_us, "us")

#define SUM_CELLS(sum, work)                                                                       \
    .ops = (sum)->ops, .time_us = sum_time_us(sum, work),                                          \
    .time_pct = percent_of((sum)->time_ps, (work)->total_ps), .flops = amount_cell(&(sum)->flops), \
    .bytes = amount_cell(&(sum)->bytes),                                                           \
    .tflops_per_s = (sum)->flops.timed / sum_time_us(sum, work) / 1e6,                             \
    .gbytes_per_s = (sum)->bytes.timed / sum_time_us(sum, work) / 1e3, .roof_us = (sum)->roof_us,  \
    .roof_pct = 100 * (sum)->roof_us / sum_time_us(sum, work),                                     \
    .costed_pct = percent_of((sum)->costed_ps, (sum)->time_ps),                                    \
    .roofed_pct = percent_of((sum)->roofed_ps, (sum)->time_ps), .calls = (sum)->calls,             \
    .recoverable_us = sum_recoverable_us(sum)
