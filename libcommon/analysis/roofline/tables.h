/* The tables of roofline(1), each in a file of its own, and what they share. */
#pragma once

#include "analysis/roofline/roofline.h"
#include "model/kernels.h"

struct roofline {
    const struct roofline_settings *settings;
    struct roofs roofs;
    struct cost_overrides overrides;
    struct kernel_table kernels;

    struct arena details; /* what the tables keep of an instruction, as a row's `extra` */
    struct map totals;    /* of each module, by its content */
    struct map programs;  /* by their keys */
    struct buffer text;
};

/* What is worked out for a row. NAN is unknown, and spreads by itself. */
struct figures {
    struct roof_time roof;
    double calls;
    double time_us;
    double roof_us; /* over all calls */
    double roof_pct;
    double recoverable_us;
    double calls_per_us; /* unknown too if its events do not span its work */
};

struct figures roofline_figures(const struct roofline *roofline, const struct work *work);

/* clang-format off */
#define SPEED_COLUMNS                                                                              \
    {"calls", COLUMN_INTEGER}, {"flops", COLUMN_INTEGER, "FLOP"}, {"time_us", COLUMN_REAL, "us"},  \
    {"tflops_per_s", COLUMN_REAL, "TFLOP/s"}, {"roof_pct", COLUMN_REAL, "%"}

#define PLACE_COLUMNS                                                                              \
    {"roof_us", COLUMN_REAL, "us"}, {"ceiling", COLUMN_TEXT}, {"model", COLUMN_TEXT},              \
    {"host", COLUMN_TEXT}, {"device", COLUMN_TEXT}, {"module_hash", COLUMN_TEXT}
/* clang-format on */

/* `flops` is of one call: the row's, or those of the matrix work within it. */
void table_speed(struct table *table, const struct roofline *roofline, const struct work *work,
                 uint64_t flops);
void table_place(struct table *table, const struct roofline *roofline, const struct work *work);

/* What a table of matrix work keeps of a row begins with this. */
struct detail {
    const struct table_spec *table;
};

/* A zeroed detail of that size for the table, which becomes the row's `extra`; or NULL. */
MUST_CHECK void *roofline_add_detail(struct roofline *roofline, struct work *work,
                                     const struct table_spec *table, size_t size);

struct roofline_table {
    const struct table_spec *spec;

    /* A table has one of these: it writes all its rows, or the cells of one with its detail. */
    bool (*write_rows)(struct table *table, struct roofline *roofline, struct error *error);
    void (*write_detail)(struct table *table, const struct roofline *roofline,
                         const struct work *work);

    /* Keeps a detail, if the matrix work of the row is for this table. May be NULL. */
    bool (*see)(struct roofline *roofline, struct work *work,
                const struct hlo_instruction *instruction, const struct hlo_instruction *matrix,
                struct error *error);
};

extern const struct table_spec roofline_spec, roofs_spec, modules_spec, utilisation_spec;
extern const struct table_spec gemms_spec, convs_spec, attention_spec;
extern const struct roofline_table ops_table, roofs_table, modules_table, utilisation_table;
extern const struct roofline_table gemms_table, convs_table, attention_table;

MUST_CHECK bool roofline_see_module(void *roofline, const struct work_key *key,
                                    const struct hlo_totals *totals, struct error *error);
