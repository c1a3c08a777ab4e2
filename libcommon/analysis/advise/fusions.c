/* Table fusions. */
#include "analysis/advise/evidence.h"

ROW(fusion_row, (TEXT, kind), (TEXT, module), (TEXT, producer), (TEXT, consumer), (COUNT, calls),
    (REAL, time_us, "us"), (WHOLE, saving_bytes, "B"), (REAL, saving_us, "us"),
    (REAL, saving_pct, "%"), (TEXT, evidence), (TEXT, scope), (TEXT, source));

const struct table_spec fusions_spec = {
    .name = "fusions", .title = "Ops that might run as one", TABLE_OF(fusion_row)};

/* With no roofs to go by: no device's ridge is below one FLOP a byte. */
static bool is_memory_bound(const struct advise *advise, const struct work *work)
{
    enum bound side = roofs_time(advise->roofs, work).side;

    return work_is_costed(work) && work->cost.bytes &&
           (side ? side == BOUND_MEMORY : work->cost.flops <= work->cost.bytes);
}

/* A consumer may reduce, but it needs the whole result of a producer that does. */
static bool can_fuse(const struct advise *advise, const struct work *work, enum category last)
{
    const struct instruction_facts *facts = work->extra;

    return work_is_advisable(work) && work->time_ps && !work->target &&
           !work->cost.is_matrix_work && !work->cost.reaches_host &&
           work->category >= CATEGORY_COPY && work->category <= last && !facts->keeps_layout &&
           is_memory_bound(advise, work);
}

/* At the op's own pace, unless that is so slow that its bytes cannot be what it spends time on. */
static double time_for(const struct advise *advise, const struct work *work, double bytes,
                       uint64_t calls)
{
    double share = fmin(bytes / (double)work->cost.bytes, 1) * (double)calls / (double)work->calls;
    double roof_pct = work_roof_pct(advise, work);

    return share * work_time_us(work) * (roof_pct < advise->settings->far_pct ? roof_pct / 100 : 1);
}

void fusions_weigh(struct advise *advise, struct fusion *fusion)
{
    const struct work *producer = fusion->producer;
    const struct work *consumer = fusion->consumer;

    if (!can_fuse(advise, producer, CATEGORY_GATHER_SCATTER) ||
        !can_fuse(advise, consumer, CATEGORY_REDUCTION) || !(fusion->read_bytes > 0) ||
        isnan(fusion->written_bytes))
        return;
    fusion->calls = MIN(producer->calls, consumer->calls);

    double written_us = time_for(advise, producer, fusion->written_bytes, fusion->calls);
    double read_us = time_for(advise, consumer, fusion->read_bytes, fusion->calls);
    const struct work *longer = producer->time_ps > consumer->time_ps ? producer : consumer;
    double scale = fmin(work_time_us(longer) / (written_us + read_us), 1);

    fusion->advice = (struct advice){
        ADVICE_FUSION, longer, longer->first_kernel ? longer->first_kernel->op : NULL,
        .evidence =
            phrase_of("%s reads back %s that %s %s", name_phrase(consumer->key.name).text,
                      bytes_phrase(fusion->read_bytes).text, name_phrase(producer->key.name).text,
                      fusion->written_bytes > 0 ? "writes only for it" : "has just written"),
        .action = "make them one kernel: remove what parts them (a reshape, a barrier, a "
                  "second use), or write it in Pallas"};
    advice_claim(advise, &fusion->advice, producer, written_us * scale);
    advice_claim(advise, &fusion->advice, consumer, read_us * scale);
    fusion->advice.saving_us = fmin(fusion->advice.saving_us, work_time_us(longer));
    if (fusion->advice.saving_us > 0)
        VECTOR_PUSH(&advise->fusions, *fusion);
}

ORDER(compare_fusions, struct fusion, FALLING(advice.saving_us),
      COMPARE(a->producer != NULL, b->producer != NULL),
      a->producer ? work_compare_keys(&a->producer->key, &b->producer->key) : 0);

void fusions_finish(struct advise *advise)
{
    eager_find_runs(advise);
    VECTOR_SORT(&advise->fusions, compare_fusions);
}

static void write_row(struct table *table, const struct advise *advise, const struct fusion *fusion)
{
    static const struct work none = {0};
    const struct work *producer = fusion->producer ? fusion->producer : &none;
    const struct work *consumer = fusion->consumer ? fusion->consumer : &none;
    struct fusion_row row = {
        .kind = fusion->producer ? "producer_consumer" : "missing_jit",
        .module = producer->key.module,
        .producer = producer->key.name,
        .consumer = consumer->key.name,
        .calls = fusion->calls,
        .time_us = fusion->advice.time_us,
        .saving_bytes = fusion->written_bytes + fusion->read_bytes,
        .saving_us = fusion->advice.saving_us,
        .saving_pct = 100 * fusion->advice.saving_us / device_time_us(advise),
        .evidence = fusion->advice.evidence.text,
        .scope = consumer->scope ? consumer->scope : producer->scope,
        .source = consumer->source ? consumer->source : producer->source,
    };

    TABLE_ADD(table, row);
}

void advise_write_fusions(const struct advise *advise)
{
    struct table table = table_open(advise->writer, &fusions_spec);

    for (size_t i = 0; i < advise->fusions.count; i++)
        write_row(&table, advise, &advise->fusions.items[i]);
    if (!table.row_count && !is_only_pytorch(advise->kernels->work.frameworks))
        stream_note(advise->writer, NOTE_DETAIL, fusions_spec.name,
                    "table fusions is empty: no memory-bound op feeds another, or the input lacks "
                    "the HLO (hlo-resolve --dump adds it)");
    table_close(&table);
}
