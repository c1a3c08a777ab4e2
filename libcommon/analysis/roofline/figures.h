/* The tables of roofline(1), and what they share. */
#pragma once

#include "analysis/roofline/roofline.h"
#include "model/columns.h"
#include "model/kernels.h"

struct roofline {
    const struct roofline_settings *settings;
    struct stream_writer *writer;
    struct roofs *roofs;
    struct work_table *work;
    const struct kernel_table *kernels;
    struct map programs; /* by their keys */
};

/* What is worked out for a row. NAN is unknown, and spreads by itself. */
struct figures {
    const struct device_model *model;
    struct roof_time roof;
    double calls;
    double time_us;
    double roof_us; /* over all calls */
    double roof_pct;
    double recoverable_us;
    double calls_per_us; /* unknown too if its events do not span its work */
};

struct figures roofline_figures(const struct roofline *roofline, const struct work *work);

#define SPEED_COLUMNS                                                                              \
    (COUNT, calls), (COUNT, flops, "FLOP"), (REAL, time_us, "us"),                                 \
        (REAL, tflops_per_s, "TFLOP/s"), (REAL, roof_pct, "%")

/* The FLOPs are the row's, or those of the matrix work within it. */
#define SPEED_CELLS(work, figures, call_flops)                                                     \
    .calls = (work)->calls, .flops = (call_flops), .time_us = (figures).time_us,                   \
    .tflops_per_s = count_to_real(call_flops) * (figures).calls_per_us / 1e6,                      \
    .roof_pct = (figures).roof_pct

#define PLACE_COLUMNS                                                                              \
    (REAL, roof_us, "us"), (TEXT, ceiling), (TEXT, model), (TEXT, host), (TEXT, device),           \
        (TEXT, module_hash), CALL_COLUMNS

#define PLACE_CELLS(work, figures)                                                                 \
    .roof_us = (figures).roof_us, .ceiling = (figures).roof.ceiling, CALL_CELLS(&(work)->key),     \
    .model = (figures).model->name, .host = (work)->key.host,                                      \
    .device = device_name((struct device){(work)->key.device_kind, (work)->key.device_ordinal},    \
                          (char[DEVICE_NAME_SIZE]){0}),                                            \
    .module_hash = (struct phrase[])                                                               \
    {                                                                                              \
        module_hash((work)->key.content)                                                           \
    } -> text

extern const struct table_spec roofline_spec, roofs_spec, modules_spec, utilisation_spec;
extern const struct table_spec gemms_spec, convs_spec, attention_spec;

extern const struct table_spec families_spec, sources_spec, passes_spec;

/* What visits the modules. It gives a row that is computed from gradients an `extra`. */
void roofline_see_module(void *context, const struct hlo_costs *costs,
                         const struct module_rows *rows);

void roofline_mark_updates(const struct hlo_costs *costs, const struct module_rows *rows);

void roofline_write_ops(const struct roofline *roofline);
void roofline_write_roofs(const struct roofline *roofline);
void roofline_write_modules(struct roofline *roofline);
void roofline_write_matrices(const struct roofline *roofline, enum matrix_kind kind);
void roofline_write_utilisation(const struct roofline *roofline);
void roofline_write_families(const struct roofline *roofline);
void roofline_write_sources(const struct roofline *roofline);
void roofline_write_passes(const struct roofline *roofline);
