/* The roofs over a device, and how near a row of work comes to them. */
#pragma once

#include "base/options.h"
#include "model/work.h"

struct roof_settings {
    const char *device;
    const char *devices_file;
    double peak_tflops; /* 0 if not given */
    double peak_gbytes;
    double latency_us;
};

#define ROOF_DEFAULTS                                                                              \
    {                                                                                              \
        .latency_us = 2                                                                            \
    }

/* clang-format off */
#define PEAK_OPTIONS(settings)                                                                     \
    {"device", OPTION_TEXT, &(settings).device, "MODEL",                                           \
     "use this model's peaks, such as H100-SXM"},                                                  \
    {"devices", OPTION_TEXT, &(settings).devices_file, "FILE",                                     \
     "read more models, or better figures, from a table"},                                         \
    {"peak-tflops", OPTION_POSITIVE, &(settings).peak_tflops, "N",                                 \
     "the compute ceiling for every type, in TFLOP/s"},                                            \
    {"peak-gbytes", OPTION_POSITIVE, &(settings).peak_gbytes, "N",                                 \
     "the memory bandwidth, in GB/s"}

#define ROOF_OPTIONS(settings)                                                                     \
    PEAK_OPTIONS(settings),                                                                        \
    {"latency-us", OPTION_NUMBER, &(settings).latency_us, "N",                                     \
     "a shorter roof time is bound by latency (default 2)"}
/* clang-format on */

/* All zeros, until roofs_start(). The first settings that it is given stand. */
struct roofs {
    const struct roof_settings *settings;
    struct catalog catalog;
    const struct device_model *chosen; /* by --device */
    bool has_accelerator;              /* then the user's peaks are not meant for the host */
};

MUST_CHECK bool roofs_start(struct roofs *roofs, const struct roof_settings *settings,
                            struct error *error);

/* To be called once the work is resolved, and before the functions below. */
void roofs_see_work(struct roofs *roofs, const struct work_table *table);

/* No device has a larger cache than the 256 MiB of AMD's MI300. */
#define LARGEST_CACHE_BYTES (256 * MIB)

/* Empties an estimate by which the row would do the impossible. roofs_see_work() applies it. */
void roofs_test_estimate(const struct roofs *roofs, struct work *work);

/* A rate, NAN if it is unknown, and where it comes from. */
struct peak {
    double rate;
    const char *origin;
    bool is_option;
};

const struct device_model *roofs_model(const struct roofs *roofs, const struct work *work);
struct peak roofs_bandwidth(const struct roofs *roofs, const struct work *work);
struct peak roofs_ceiling(const struct roofs *roofs, const struct work *work, enum ceiling ceiling);

enum bound {
    BOUND_UNKNOWN,
    BOUND_COMPUTE,
    BOUND_MEMORY,
    BOUND_LATENCY,
    BOUND_COMMUNICATION,
};

/* NULL for BOUND_UNKNOWN. */
const char *bound_name(enum bound bound);

struct roof_time {
    double call_us;      /* the least that a call could take; NAN if unknown */
    const char *ceiling; /* the name of the one that applies */
    double compute_us;   /* the two of which that is the larger */
    double memory_us;
    enum bound side; /* of the ridge */
    enum bound bound;
};

struct roof_time roofs_time(const struct roofs *roofs, const struct work *work);

/* The ceiling that applies to the work. */
struct peak roofs_peak(const struct roofs *roofs, const struct work *work);

/* The device's type of 16 bits. */
enum ceiling roofs_half_precision(const struct roofs *roofs, const struct work *work);

/* Of its roof time in that type to that now; NAN unless it is matrix work in f32. */
double roofs_half_precision_ratio(const struct roofs *roofs, const struct work *work);
