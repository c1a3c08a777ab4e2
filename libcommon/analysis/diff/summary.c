#include "analysis/diff/summary.h"

#include "base/text.h"

#include <gsl/gsl_sort_double.h>

#define ADVICE "make it again with profile-diff --summary"

#define CPU_TIMING_ROW "cpu_op_end"
#define ANNOTATED_ROW "annotated_us"

static const char *const cpu_timing_names[CPU_TIMING_COUNT] = {
    [CPU_TIMING_EVENT] = "event", [CPU_TIMING_WHOLE] = "last_thread"};

/* A row of any of the tables. It is written and loaded by the same columns. */
struct stored {
    const char *metric;
    struct run_figure figure; /* its sketch is also that of an op's calls */
    msgpack_object samples;
    uint64_t summed;
    msgpack_object longest;
    struct run_op op;
    uint64_t steps;
    double totals[METRIC_COUNT];
};

#define CELL(kind, member) CELL_##kind, offsetof(struct stored, member)

static const struct column totals_columns[] = {
    {"steps", CELL(COUNT, steps)},
    {"step_us", CELL(REAL, totals[METRIC_STEP]), "us"},
    {"device_us", CELL(REAL, totals[METRIC_DEVICE]), "us"},
    {"exposed_comm_us", CELL(REAL, totals[METRIC_EXPOSED_COMM]), "us"},
    {"idle_us", CELL(REAL, totals[METRIC_IDLE]), "us"},
    {"peak_bytes", CELL(WHOLE, totals[METRIC_PEAK]), "bytes"},
};

/* clang-format off */
#define SUMS_COLUMNS                                                                               \
    {"summed", CELL(COUNT, summed)},                                                               \
    {"sum_us", CELL(REAL, figure.sketch.sums.total), "us"},                                        \
    {"sum_of_squares", CELL(REAL, figure.sketch.sums.squares)},                                    \
    {"longest", CELL(ANY, longest), "us"}
/* clang-format on */

static const struct column figure_columns[] = {
    {"metric", CELL(TEXT, metric)},
    {"basis", CELL(TEXT, figure.basis)},
    {"samples", CELL(ANY, samples), "us"},
    {"median_us", CELL(REAL, figure.sketch.median), "us"},
    SUMS_COLUMNS,
};

static const struct column op_columns[] = {
    {"module", CELL(TEXT, op.module)},
    {"op", CELL(TEXT, op.name)},
    {"stem", CELL(TEXT, op.stem)},
    {"scope", CELL(TEXT, op.scope)},
    {"opcode", CELL(TEXT, op.opcode)},
    {"shapes", CELL(TEXT, op.shapes)},
    {"kernels", CELL(TEXT, op.kernels)},
    {"calls", CELL(COUNT, op.calls)},
    {"median_us", CELL(REAL, figure.sketch.median), "us"},
    {"samples", CELL(ANY, samples), "us"},
    {"calls_per_step", CELL(REAL, op.calls_per_step)},
    {"calls_deviation", CELL(REAL, op.calls_deviation)},
    {"per_step_us", CELL(REAL, op.per_step_us), "us"},
    {"flops", CELL(WHOLE, op.costs[COST_FLOPS])},
    {"bytes", CELL(WHOLE, op.costs[COST_BYTES]), "bytes"},
    SUMS_COLUMNS,
};

_Static_assert(COUNT_OF(op_columns) <= SUMMARY_MOST_COLUMNS, "a loader has room for the columns");

/* Every summary has the first so many columns. */
static const size_t required_columns[SUMMARY_TABLE_COUNT] = {[SUMMARY_TOTALS] =
                                                                 COUNT_OF(totals_columns),
                                                             [SUMMARY_FIGURES] = 3,
                                                             [SUMMARY_OPS] = 13,
                                                             [SUMMARY_KERNELS] = 13};

static const struct table_spec specs[SUMMARY_TABLE_COUNT] = {
    [SUMMARY_TOTALS] = {SUMMARY_MAIN_TABLE, "The run's mean step, and its peak of memory",
                        totals_columns, COUNT_OF(totals_columns), sizeof(struct stored)},
    [SUMMARY_FIGURES] = {"run_figures", "What the run's totals rest on", figure_columns,
                         COUNT_OF(figure_columns), sizeof(struct stored)},
    [SUMMARY_OPS] = {"run_ops", "The run's ops, in program order", op_columns, COUNT_OF(op_columns),
                     sizeof(struct stored)},
    [SUMMARY_KERNELS] = {"run_kernels", "The kernels of the run's PyTorch ops", op_columns,
                         COUNT_OF(op_columns), sizeof(struct stored)},
};

/* Writing. */

/* It points into `items`, which has room for them. */
static msgpack_object list_of(const double *figures, size_t count, msgpack_object *items)
{
    if (!count)
        return (msgpack_object){0};
    for (size_t i = 0; i < count; i++)
        items[i] = value_from_real(figures[i]);
    return (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {(uint32_t)count, items}};
}

static void write_row(struct table *table, struct stored row)
{
    msgpack_object samples[SKETCH_SIZE];
    msgpack_object longest[LONGEST_KEPT];
    struct sketch *sketch = &row.figure.sketch;

    if (sketch->sums.count == 0)
        sketch->sums = (struct sums){NAN, NAN, NAN};
    if (row.metric && !sketch->count)
        sketch->median = NAN;
    row.summed =
        sketch->sums.count < (double)INT64_MAX ? (uint64_t)sketch->sums.count : COUNT_UNKNOWN;
    row.samples = list_of(sketch->points, sketch->count, samples);
    row.longest =
        list_of(sketch->sums.longest, isnan(sketch->sums.squares) ? 0 : LONGEST_KEPT, longest);
    TABLE_ADD(table, row);
}

static void write_ops(struct stream_writer *writer, enum summary_table which,
                      const struct run_op *ops, size_t count)
{
    struct table table = table_open(writer, &specs[which]);

    for (size_t i = 0; i < count; i++)
        write_row(&table, (struct stored){.figure = {ops[i].call_us}, .op = ops[i]});
    table_close(&table);
}

void summary_write(const struct run *run, struct stream_writer *writer)
{
    struct stored totals = {.steps = count_if(run->steps, run->steps)};
    struct run_figure annotated = {run->annotated, run->figures[METRIC_STEP].basis};

    for (enum metric metric = 0; metric < METRIC_PEAK; metric++)
        totals.totals[metric] = run_figure(run, metric);
    totals.totals[METRIC_PEAK] = run->figures[METRIC_PEAK].sketch.median;
    table_write(writer, &specs[SUMMARY_TOTALS], &totals, 1, sizeof totals);

    struct table table = table_open(writer, &specs[SUMMARY_FIGURES]);

    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        write_row(&table, (struct stored){total_kinds[metric].name, run->figures[metric]});
    if (!run->has_only_annotated)
        write_row(&table, (struct stored){ANNOTATED_ROW, annotated});
    if (run->cpu_timing)
        write_row(&table,
                  (struct stored){CPU_TIMING_ROW, {.basis = cpu_timing_names[run->cpu_timing]}});
    table_close(&table);
    write_ops(writer, SUMMARY_OPS, run->ops.items, run->ops.count);
    if (run->kernels.count)
        write_ops(writer, SUMMARY_KERNELS, run->kernels.items, run->kernels.count);
}

/* Loading. A function that returns a string gives the name of a bad column, or NULL. */

static bool load_amounts(double *amounts, const msgpack_object *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!value_to_real(&values[i], &amounts[i]) || !isfinite(amounts[i]) || amounts[i] < 0)
            return false;
    }
    return true;
}

static bool load_cell(void *member, enum cell_kind kind, msgpack_object cell, struct run *run)
{
    bool is_nil = cell.type == MSGPACK_OBJECT_NIL;

    switch (kind) {
    case CELL_TEXT:
        *(const char **)member = run_string(run, value_text(&cell));
        return is_nil || cell.type == MSGPACK_OBJECT_STR;
    case CELL_COUNT:
        return is_nil || value_to_unsigned(&cell, member);
    case CELL_ANY:
        *(msgpack_object *)member = cell;
        return true;
    default:
        *(double *)member = NAN;
        return is_nil || load_amounts(member, &cell, 1);
    }
}

static const char *load_sketch(struct sketch *sketch, const struct stored *row, struct arena *arena)
{
    msgpack_object_array samples = value_items(&row->samples);
    msgpack_object_array longest = value_items(&row->longest);
    struct sums sums = row->figure.sketch.sums;

    if (row->samples.type != MSGPACK_OBJECT_NIL && (!samples.size || samples.size > SKETCH_SIZE))
        return "samples";
    sums.count = (double)row->summed;
    for (size_t i = 0; i < LONGEST_KEPT; i++)
        sums.longest[i] = NAN;
    *sketch = (struct sketch){row->figure.sketch.median, ARENA_NEW(arena, double, samples.size),
                              samples.size, sums};
    if (!load_amounts(sketch->points, samples.ptr, samples.size))
        return "samples";
    gsl_sort(sketch->points, 1, sketch->count);
    if (longest.size != (isnan(sums.squares) ? 0 : LONGEST_KEPT) ||
        !load_amounts(sketch->sums.longest, longest.ptr, longest.size))
        return "longest";
    return sums.count > 0 && isnan(sums.total) ? "sum_us" : NULL;
}

/* A metric that a later version has added is passed over, whatever its cells are. */
static const char *load_figure(struct summary_loader *loader, const struct stored *row,
                               const char *fault)
{
    struct run *run = loader->run;
    struct span name = span_from(row->metric);
    struct sketch *sketch = span_is(name, ANNOTATED_ROW) ? &run->annotated : NULL;

    loader->has_annotated |= sketch != NULL;
    if (span_is(name, CPU_TIMING_ROW))
        run->cpu_timing = string_compare(row->figure.basis, cpu_timing_names[CPU_TIMING_WHOLE])
                              ? CPU_TIMING_EVENT
                              : CPU_TIMING_WHOLE;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (span_is(name, total_kinds[metric].name)) {
            run->figures[metric].basis = row->figure.basis;
            sketch = &run->figures[metric].sketch;
        }
    }
    return !sketch ? NULL : fault ? fault : load_sketch(sketch, row, &run->arena);
}

static const char *load_op(struct run *run, enum summary_table table, struct stored *row)
{
    const char *fault = load_sketch(&row->op.call_us, row, &run->arena);

    if (table == SUMMARY_OPS)
        VECTOR_PUSH(&run->ops, row->op);
    else
        VECTOR_PUSH(&run->kernels, row->op);
    return isnan(row->figure.sketch.median) ? "median_us"
           : isnan(row->op.calls_per_step)  ? "calls_per_step"
           : isnan(row->op.per_step_us)     ? "per_step_us"
                                            : fault;
}

static bool load_row(struct summary_loader *loader, enum summary_table table,
                     const struct record *record, struct error *error)
{
    msgpack_object_array cells = value_items(record_get(record, "cells"));
    struct stored row = {0};
    const char *fault = NULL;

    for (size_t i = 0; i < specs[table].column_count; i++) {
        const struct column *column = &specs[table].columns[i];
        uint32_t place = loader->places[table][i];

        if (!load_cell((char *)&row + column->offset, column->kind,
                       place < cells.size ? cells.ptr[place] : (msgpack_object){0}, loader->run))
            fault = column->name;
    }
    if (table == SUMMARY_TOTALS) {
        loader->totals_count++;
        loader->run->steps = row.steps;
        memcpy(loader->totals, row.totals, sizeof row.totals);
    } else if (table == SUMMARY_FIGURES) {
        fault = load_figure(loader, &row, fault);
    } else if (!fault) {
        fault = load_op(loader->run, table, &row);
    }
    return !fault ||
           FAIL(error, "the summary has a bad %s in table %s; " ADVICE, fault, specs[table].name);
}

static bool find_columns(struct summary_loader *loader, enum summary_table table,
                         const struct record *record, struct error *error)
{
    const struct table_spec *spec = &specs[table];
    msgpack_object_array names = value_items(record_get(record, "columns"));

    if (loader->has_table[table])
        return FAIL(error, "it holds several summaries, which cannot be joined; give each as a "
                           "baseline of its own, or summarise their streams together");
    loader->has_table[table] = true;
    for (size_t i = 0; i < spec->column_count; i++) {
        uint32_t place = 0;

        while (place < names.size && !span_is(value_text(&names.ptr[place]), spec->columns[i].name))
            place++;
        if (place == names.size && i < required_columns[table])
            return FAIL(error, "the summary lacks column %s of table %s; " ADVICE,
                        spec->columns[i].name, spec->name);
        loader->places[table][i] = place;
    }
    return true;
}

bool summary_load(struct summary_loader *loader, const struct record *record, struct error *error)
{
    if (record->type == RECORD_END)
        loader->run->is_incomplete |= value_is_true(record_get(record, "incomplete"));
    if (record->type != RECORD_TABLE && record->type != RECORD_ROW)
        return true;
    for (enum summary_table table = 0; table < SUMMARY_TABLE_COUNT; table++) {
        if (span_is(record_table(record), specs[table].name) &&
            !(record->type == RECORD_TABLE ? find_columns(loader, table, record, error)
                                           : load_row(loader, table, record, error)))
            return FAIL_WITHIN(error, "%s", loader->run->name);
    }
    return true;
}

/* A full sketch has left out the extremes, and so gives no sums. */
static void derive_sums(struct sketch *sketch)
{
    if (sketch->sums.count > 0)
        return;
    sketch->sums = (struct sums){0};
    for (size_t i = 0; sketch->count < SKETCH_SIZE && i < sketch->count; i++)
        sums_add(&sketch->sums, sketch->points[i]);
}

/* Steps that went by the clock, and not by dispatch, got uneven shares of work that ran late. */
static bool has_lumped_steps(const struct run *run)
{
    const char *basis = run->figures[METRIC_STEP].basis;
    double uneven = 0;

    for (size_t i = 0; i < run->ops.count; i++) {
        const struct run_op *op = &run->ops.items[i];
        double time_us = op->call_us.median * op->calls_per_step;

        uneven += op->calls_deviation > op->calls_per_step / 2 ? time_us : -time_us;
    }
    return basis && strcmp(basis, "host_annotation") == 0 && uneven > 0;
}

/* Of lumped steps, only the mean is right. */
static void migrate(struct run *run)
{
    bool is_lumped = has_lumped_steps(run);

    for (enum metric metric = 0; metric < METRIC_PEAK; metric++) {
        struct sketch *sketch = &run->figures[metric].sketch;

        derive_sums(sketch);
        if (is_lumped) {
            double mean = sums_mean(&sketch->sums);

            *sketch = (struct sketch){mean};
            if (!isnan(mean))
                sums_add(&sketch->sums, mean);
        }
    }
    for (size_t i = 0; i < run->ops.count; i++) {
        struct run_op *op = &run->ops.items[i];
        double calls = (double)op->calls;

        derive_sums(&op->call_us);
        if (is_lumped)
            op->per_step_us = op->call_us.median * op->calls_per_step;
        if (!run->steps && op->call_us.sums.count == 0 && op->calls_per_step > 0)
            op->call_us.sums = (struct sums){
                calls, op->per_step_us / op->calls_per_step * calls, NAN, {NAN, NAN, NAN}};
    }
    run->annotated = run->figures[METRIC_STEP].sketch;
    run->has_only_annotated = true;
}

bool summary_finish(const struct summary_loader *loader, struct error *error)
{
    struct run *run = loader->run;

    for (enum summary_table table = 0; table < SUMMARY_KERNELS; table++) {
        if (!loader->has_table[table])
            return FAIL(error, "the summary lacks table %s; " ADVICE, specs[table].name);
    }
    if (loader->totals_count != 1)
        return FAIL(error, "the summary's table " SUMMARY_MAIN_TABLE " must have one row; " ADVICE);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (isnan(run->figures[metric].sketch.median))
            run->figures[metric].sketch.median = loader->totals[metric];
    }
    if (!loader->has_annotated)
        migrate(run);
    return true;
}
