/* Adding up rows; and tables utilisation and modules, which do so by category and by program. */
#include "analysis/roofline/sums.h"

#include "base/text.h"

/* In the finding that says where the time went. */
#define NAMED_CATEGORIES 4
#define NAMED_PCT 0.1

ROW(utilisation_row, (TEXT, category), SUM_COLUMNS);

const struct table_spec utilisation_spec = {
    .name = "utilisation",
    .title = "Time, work and distance from the roofs, by category",
    TABLE_OF(utilisation_row),
    .hints = {.chart = "bar",
              .x = "category",
              .y = "time_us",
              .brief = "category,time_us,time_pct,roof_pct,roof_us,tflops_per_s,gbytes_per_s"},
};

struct sum empty_sum(const char *name)
{
    return (struct sum){name, .roof_us = NAN, .flops.timed = NAN, .bytes.timed = NAN};
}

/* A rate counts only what is `done` of it. */
static void add_amount(struct amount *amount, uint64_t per_call, uint64_t done,
                       const struct work *work, const struct figures *figures)
{
    if (!count_is_known(per_call) || !count_is_known(work->calls))
        return;
    amount->is_known = true;
    amount->exact = count_add(amount->exact, count_multiply(per_call, work->calls));
    amount->real += (double)per_call * figures->calls;
    if (!isnan(figures->calls_per_us))
        add_if_known(&amount->timed, (double)done * figures->calls);
}

void sum_add(struct sum *sum, const struct work *work, struct figures figures)
{
    sum->ops++;
    sum->calls = count_add(sum->calls, work->calls);
    sum->time_ps += work->time_ps;
    sum->costed_ps += work_is_costed(work) ? work->time_ps : 0;
    sum->roofed_ps += isnan(figures.roof_us) ? 0 : work->time_ps;
    add_if_known(&sum->roof_us, figures.roof_us);
    add_amount(&sum->flops, work->cost.flops, work->cost.flops, work, &figures);
    add_amount(&sum->bytes, work->cost.bytes, cost_moved_bytes(&work->cost), work, &figures);
}

double sum_time_us(const struct sum *sum, const struct work_table *work)
{
    bool is_timed = !work->is_listing && (work->total_ps || !work->is_of_counters);

    return is_timed ? microseconds_from(sum->time_ps) : NAN;
}

/* A large cluster passes 2^64 FLOPs in seconds. */
msgpack_object amount_cell(const struct amount *amount)
{
    return count_is_known(amount->exact) ? id_if(amount->is_known, amount->exact)
                                         : value_from_real(amount->real);
}

ORDER(compare_sums, struct sum, FALLING(time_ps), COMPARE(fmax(b->roof_us, 0), fmax(a->roof_us, 0)),
      BY(string_compare, name));

int sum_compare(const struct sum *a, const struct sum *b)
{
    return compare_sums(a, b);
}

static double summary_us(const struct sum *sum, bool is_timed)
{
    return is_timed ? microseconds_from(sum->time_ps) : sum->roof_us;
}

/* `sums` is in order of time, or without times, of the time at the roofs. */
static void write_summary(const struct table *table, const struct sum *sums, picoseconds total_ps)
{
    bool is_timed = total_ps > 0;
    double total_us = is_timed ? microseconds_from(total_ps) : sums[CATEGORY_COUNT].roof_us;
    struct buffer text SCOPED(buffer_free) = {0};

    if (!(total_us > 0))
        return;
    buffer_printf(&text, "%s %s of device time",
                  is_timed ? "Ops take" : "At their roofs, the ops that have one would take",
                  microseconds_phrase(total_us).text);
    for (size_t i = 0; i < NAMED_CATEGORIES; i++) {
        double pct = 100 * summary_us(&sums[i], is_timed) / total_us;

        if (pct >= NAMED_PCT)
            buffer_printf(&text, "%s %s %.1f%%", i ? "," : ":", sums[i].name, pct);
    }
    buffer_append_char(&text, '.');
    table_finding(table, &(struct finding){.text = buffer_string(&text), .is_summary = true});
}

void roofline_write_utilisation(const struct roofline *roofline)
{
    struct table table = table_open(roofline->writer, &utilisation_spec);
    struct sum sums[CATEGORY_COUNT + 1];

    for (enum category i = 0; i <= CATEGORY_COUNT; i++)
        sums[i] = empty_sum(i < CATEGORY_COUNT ? category_name(i) : "total");
    for (size_t i = 0; i < roofline->work->rows.count; i++) {
        const struct work *work = roofline->work->rows.items[i];
        struct figures figures = roofline_figures(roofline, work);

        sum_add(&sums[work->category], work, figures);
        sum_add(&sums[CATEGORY_COUNT], work, figures);
    }
    qsort(sums, CATEGORY_COUNT, sizeof *sums, compare_sums);
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        if (sums[i].ops)
            TABLE_ADD(&table,
                      (struct utilisation_row){sums[i].name, SUM_CELLS(&sums[i], roofline->work)});
    }
    write_summary(&table, sums, roofline->work->total_ps);
    table_close(&table);
}

ROW(module_row, (TEXT, module), (ID, program_id), (COUNT, flops, "FLOP"), (COUNT, bytes, "B"),
    (COUNT, unfused_bytes, "B"), (COUNT, unknown_ops), (REAL, time_us, "us"),
    (REAL, costed_pct, "%"), (REAL, roof_us, "us"), (TEXT, note), (TEXT, module_hash));

const struct table_spec modules_spec = {
    .name = "modules",
    .title = "Programs, and what one run of each costs",
    TABLE_OF(module_row),
};

struct program_sum {
    struct work_key key;
    struct hlo_totals totals;
    struct sum sum;
};

static struct program_sum *find_program(struct roofline *roofline, const struct work_key *row_key)
{
    struct program_sum first = {work_program_key(row_key),
                                {COUNT_UNKNOWN, COUNT_UNKNOWN, COUNT_UNKNOWN, COUNT_UNKNOWN},
                                empty_sum(NULL)};

    return map_adopt(&roofline->programs, SPAN_OF(first), sizeof first.key, NULL);
}

void roofline_see_module(void *context, const struct hlo_costs *costs,
                         const struct module_rows *rows)
{
    struct hlo_plan plan SCOPED(hlo_plan_free) = {0};

    hlo_plan_make(&plan, costs);
    find_program(context, &rows->key)->totals = plan.totals;
    roofline_mark_updates(costs, rows);
}

ORDER_POINTERS(compare_programs, struct program_sum, FALLING(sum.time_ps),
               work_compare_keys(&a->key, &b->key));

static void write_program(struct table *table, const struct roofline *roofline,
                          const struct program_sum *program)
{
    const struct module_content *content = program->key.content;
    const struct hlo_totals *totals = &program->totals;
    struct buffer note SCOPED(buffer_free) = {0};

    if (!content)
        buffer_append_item(&note, "; ", "the profile lacks its HLO");
    else if (totals->unknown_count)
        buffer_append_item(&note, "; ", "the totals leave out what is unknown");
    if (totals->has_upper_bound)
        buffer_append_item(&note, "; ", "some of its figures are upper bounds");
    if (totals->has_unknown_loop)
        buffer_append_item(&note, "; ", UNKNOWN_TRIPS_REMARK);
    TABLE_ADD(table, (struct module_row){
                         .module = program->key.module,
                         .program_id = id_if(program->key.has_program_id, program->key.program_id),
                         .flops = totals->flops,
                         .bytes = totals->bytes,
                         .unfused_bytes = totals->unfused_bytes,
                         .unknown_ops = totals->unknown_count,
                         .time_us = sum_time_us(&program->sum, roofline->work),
                         .costed_pct = percent_of(program->sum.costed_ps, program->sum.time_ps),
                         .roof_us = program->sum.roof_us,
                         .note = buffer_string(&note),
                         .module_hash = module_hash(content).text,
                     });
}

void roofline_write_modules(struct roofline *roofline)
{
    struct table table = table_open(roofline->writer, &modules_spec);

    for (size_t i = 0; i < roofline->work->rows.count; i++) {
        const struct work *work = roofline->work->rows.items[i];

        if (!work->key.module && !work->key.has_program_id && !work->key.content)
            continue;
        sum_add(&find_program(roofline, &work->key)->sum, work, roofline_figures(roofline, work));
    }
    VECTOR_SORT(&roofline->programs.values, compare_programs);
    for (size_t i = 0; i < roofline->programs.values.count; i++)
        write_program(&table, roofline, roofline->programs.values.items[i]);
    table_close(&table);
}
