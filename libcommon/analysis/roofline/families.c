/* Table families, and the finding about the one that has the most to win. */
#include "model/families.h"
#include "analysis/roofline/sums.h"
#include "base/text.h"

/* A family with less than this share of the time to win is not worth a finding. */
#define FINDING_PCT 1

ROW(family_row, (TEXT, module), (TEXT, op), (TEXT, scope), (TEXT, category), SUM_COLUMNS,
    (TEXT, bound), (TEXT, source), (TEXT, longest_op), (TEXT, shapes));

const struct table_spec families_spec = {
    .name = "families",
    .title = "The same op of every layer, in one row",
    TABLE_OF(family_row),
    .hints = {.chart = "breakdown",
              .x = "op,source",
              .y = "time_pct",
              .group = "category",
              .brief = "op,ops,time_us,time_pct,roof_pct,recoverable_us,scope"},
};

struct family {
    struct sum sum; /* with its op's name */
    const char *scope;
    const struct work *longest;
    enum bound side; /* of the longest that has a roof */
    enum bound bound;
    bool has_many_shapes;
};

static struct family *find_family(struct map *by_key, struct family_key key,
                                  const struct work *work)
{
    bool fresh = false;
    struct family *family = map_insert(by_key, SPAN_OF(key), sizeof *family, &fresh);

    if (fresh)
        *family = (struct family){empty_sum(key.name), key.scope, work};
    return family;
}

static const char *shapes_of(const struct work *work)
{
    return work->key.call ? work->key.call->described.shapes : NULL;
}

ORDER_POINTERS(compare_families, struct family, sum_compare(&a->sum, &b->sum),
               work_compare_keys(&a->longest->key, &b->longest->key));

/* "fusion.3", or "fusion (64 ops) in .../mlp/dot_general" */
static struct phrase family_phrase(const struct family *family, bool wants_scope)
{
    bool is_alone = family->sum.ops == 1;
    const char *scope = is_alone ? family->longest->scope : family->scope;
    struct phrase place =
        scope_phrase(wants_scope || !is_alone || family->longest->key.call ? scope : NULL);
    struct phrase count = phrase_of(" (%" PRIu64 " ops)", family->sum.ops);

    return phrase_of("%.100s%s%s%s",
                     is_alone && !work_is_collective_op(family->longest) ? family->longest->key.name
                                                                         : family->sum.name,
                     is_alone ? "" : count.text, *place.text ? " in " : "", place.text);
}

static void write_finding(const struct roofline *roofline, struct family *const *list, size_t count)
{
    picoseconds total_ps = roofline->work->total_ps;
    double most_us = microseconds_from(total_ps) * FINDING_PCT / 100;
    const struct family *worst = NULL;

    for (size_t i = 0; i < count; i++) {
        if (sum_recoverable_us(&list[i]->sum) > most_us) {
            most_us = sum_recoverable_us(&list[i]->sum);
            worst = list[i];
        }
    }

    const struct family *named = worst ? worst : list[0];
    const struct work *longest = named->longest;
    const struct sum *sum = &named->sum;
    struct table evidence = {roofline->writer, sum->ops > 1 ? &families_spec : &roofline_spec};

    if (worst)
        add_finding(&evidence, SEVERITY_INFO, most_us, 0,
                    "%s has the most time to win: it takes %.1f%% of device time, at %.1f%% of its "
                    "%s roof.",
                    family_phrase(named, false).text, percent_of(sum->time_ps, total_ps),
                    100 * sum->roof_us / microseconds_from(sum->roofed_ps),
                    bound_name(named->side));
    else if (work_is_of_op(longest) && !sum->roofed_ps && sum->time_ps)
        add_finding(
            &evidence, SEVERITY_INFO, microseconds_from(sum->time_ps), 0,
            "%s is the slowest op: it takes %.1f%% of device time, and its roof is not known.",
            family_phrase(named, true).text, percent_of(sum->time_ps, total_ps));
}

static void add_member(struct family *family, const struct work *work, struct figures figures)
{
    sum_add(&family->sum, work, figures);
    family->has_many_shapes |= string_compare(shapes_of(work), shapes_of(family->longest)) != 0;
    family->side = family->side ? family->side : figures.roof.side;
    family->bound = family->bound ? family->bound : figures.roof.bound;
}

void roofline_write_families(const struct roofline *roofline)
{
    const struct work_table *work = roofline->work;
    struct table table = table_open(roofline->writer, &families_spec);
    struct families families SCOPED(families_free) = {0};
    struct map by_key SCOPED(map_free) = {0};

    for (size_t i = 0; i < work->rows.count; i++) {
        const struct work *row = work->rows.items[i];

        add_member(find_family(&by_key, family_of(&families, row), row), row,
                   roofline_figures(roofline, row));
    }
    VECTOR_SORT(&by_key.values, compare_families);
    for (size_t i = 0; i < by_key.values.count; i++) {
        const struct family *family = by_key.values.items[i];

        TABLE_ADD(&table, (struct family_row){
                              .module = family->longest->key.module,
                              .op = family->sum.name,
                              .scope = family->scope,
                              .category = category_name(family->longest->category),
                              SUM_CELLS(&family->sum, work),
                              .bound = bound_name(family->bound),
                              .source = family->longest->source,
                              .longest_op = family->longest->key.name,
                              .shapes = family->has_many_shapes ? NULL : shapes_of(family->longest),
                          });
    }
    if (work->rows.count)
        write_finding(roofline, (struct family **)by_key.values.items, by_key.values.count);
    table_close(&table);
}
