/* The tables of gpu-summary(1), and what they share. */
#pragma once

#include "analysis/summary/summary.h"
#include "model/breakdown.h"

enum part {
    PART_BUSY,
    PART_IDLE,
    PART_COMPUTE,
    PART_COMM,
    PART_EXPOSED_COMM,
    PART_MEMCPY,
    PART_EXPOSED_MEMCPY,
    PART_UNSEEN, /* which is neither busy nor idle */
    PART_COUNT,
};

struct parts {
    double total_us;
    double us[PART_COUNT];
    double pct[PART_COUNT];
};

/* All but the unseen. `unit` is us or pct. */
#define PART_COLUMNS(unit, symbol)                                                                 \
    (REAL, busy_##unit, symbol), (REAL, idle_##unit, symbol), (REAL, compute_##unit, symbol),      \
        (REAL, comm_##unit, symbol), (REAL, exposed_comm_##unit, symbol),                          \
        (REAL, memcpy_##unit, symbol), (REAL, exposed_memcpy_##unit, symbol)

#define PART_CELLS(unit, parts)                                                                    \
    .busy_##unit = (parts).unit[PART_BUSY], .idle_##unit = (parts).unit[PART_IDLE],                \
    .compute_##unit = (parts).unit[PART_COMPUTE], .comm_##unit = (parts).unit[PART_COMM],          \
    .exposed_comm_##unit = (parts).unit[PART_EXPOSED_COMM],                                        \
    .memcpy_##unit = (parts).unit[PART_MEMCPY],                                                    \
    .exposed_memcpy_##unit = (parts).unit[PART_EXPOSED_MEMCPY]

/* Of the time between those ticks, in which the device did that work. */
struct parts parts_of(const struct device_view *view, const struct breakdown *work, int64_t start,
                      int64_t end);

#define DEVICE_COLUMNS (TEXT, host), (ID, rank), (TEXT, device)
#define DEVICE_CELLS(view)                                                                         \
    .host = (view)->recording->source->host, .rank = value_from_unsigned((view)->rank),            \
    .device = device_name((view)->device, (char[DEVICE_NAME_SIZE]){0})

extern const struct table_spec timeline_spec, averages_spec, categories_spec, uncategorized_spec;
extern const struct table_spec kernels_spec, short_kernels_spec, idle_spec, idle_gaps_spec;
extern const struct table_spec launches_spec, steps_spec, phases_spec;

void summary_write_devices(const struct filter *filter);
void summary_write_kernels(const struct filter *filter);
void summary_write_idle(const struct filter *filter);
void summary_write_launches(const struct filter *filter);
void summary_write_steps(const struct filter *filter);
void summary_write_phases(const struct filter *filter);
