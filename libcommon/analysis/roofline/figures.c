/* The figures and the cells that several tables have. */
#include "analysis/roofline/tables.h"
#include "model/columns.h"

#include <math.h>

struct figures roofline_figures(const struct roofline *roofline, const struct work *work)
{
    struct figures figures = {
        .roof = roofs_time(&roofline->roofs, work),
        .calls = count_to_real(work->calls),
        .time_us = work_time_us(work),
    };

    figures.roof_us = figures.roof.call_us * figures.calls;
    figures.roof_pct = 100 * figures.roof_us / figures.time_us;
    figures.recoverable_us = work->time_ps ? figures.time_us - figures.roof_us : NAN;
    figures.calls_per_us = work->is_async || !work->time_ps ? NAN : figures.calls / figures.time_us;
    return figures;
}

void table_speed(struct table *table, const struct roofline *roofline, const struct work *work,
                 uint64_t flops)
{
    struct figures figures = roofline_figures(roofline, work);

    table_cost(table, work->calls);
    table_cost(table, flops);
    table_real(table, figures.time_us);
    table_real(table, count_to_real(flops) * figures.calls_per_us / 1e6);
    table_real(table, figures.roof_pct);
}

void table_place(struct table *table, const struct roofline *roofline, const struct work *work)
{
    struct figures figures = roofline_figures(roofline, work);
    char device[DEVICE_NAME_SIZE];

    table_real(table, figures.roof_us);
    table_text(table, figures.roof.ceiling);
    table_text(table, roofs_model(&roofline->roofs, work)->name);
    table_text(table, work->key.host);
    table_text(table, device_name(work_device(work), device));
    table_module_hash(table, work->key.content);
}

void *roofline_add_detail(struct roofline *roofline, struct work *work,
                          const struct table_spec *table, size_t size)
{
    struct detail *detail = arena_allocate(&roofline->details, 1, size);

    if (detail)
        detail->table = table;
    work->extra = detail;
    return detail;
}
