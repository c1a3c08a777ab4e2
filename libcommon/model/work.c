#include "model/work.h"

#include "base/text.h"
#include "device/identify.h"
#include "dialect/ops.h"
#include "hlo/schedule.h"
#include "model/calls/calls.h"
#include "model/modules.h"
#include "model/totals.h"

struct work *work_add(struct work_table *table, const struct work_key *key, const struct work *part)
{
    struct work first = *part;
    bool fresh = false;

    first.key = *key;

    struct work *work = map_adopt(&table->by_key, SPAN_OF(first), sizeof *key, &fresh);

    if (fresh)
        return work;
    work->time_ps += part->time_ps;
    work->kernels += part->kernels;
    work->calls += part->calls;
    work->runs += part->runs;
    work->has_gaps |= part->has_gaps;
    work->encloses |= part->encloses;
    work->is_untimed |= part->is_untimed;
    work->has_rough_calls |= part->has_rough_calls;
    work->match = MIN(work->match, part->match);
    if (part->longest_ps > work->longest_ps) {
        work->longest_ps = part->longest_ps;
        work->op = part->op;
    }
    return work;
}

struct work *work_move(struct work_table *table, struct work *work, const struct work_key *key)
{
    work->moved_to = work_add(table, key, work);
    work->is_dropped = true;
    return work->moved_to;
}

static const struct device_model *first_model(const struct work_table *table)
{
    const struct work *first = table->by_key.values.count ? table->by_key.values.items[0] : NULL;

    return first ? first->key.model : NULL;
}

bool work_is_split(const struct work_table *table)
{
    for (size_t i = 0; i < table->by_key.values.count; i++) {
        if (((const struct work *)table->by_key.values.items[i])->key.model != first_model(table))
            return true;
    }
    return table->grouping == WORK_BY_DEVICE;
}

void work_fold(struct work_table *table, const struct work_table *split)
{
    for (size_t i = 0; i < split->by_key.values.count; i++) {
        const struct work *part = split->by_key.values.items[i];
        struct work_key key = work_program_key(&part->key);

        key.name = part->key.name;
        key.call = part->key.call;
        key.is_instruction = part->key.is_instruction;
        work_add(table, &key, part);
    }
}

/* `module` is the source's own for the op, or NULL. */
static struct work_key key_of(const struct op *op, const struct module *module)
{
    const char *instruction = op_instruction(op);

    if (op->site)
        return (struct work_key){.name = op->site->call->name, .call = op->site->call};
    return (struct work_key){.content = module ? module->content : NULL,
                             .module = module ? module->name : op->hlo_module,
                             .program_id = op->program_id,
                             .has_program_id = op->has_program_id,
                             .name = instruction ? instruction : op->name,
                             .is_instruction = instruction != NULL};
}

const struct work *work_find(const struct work_table *table, const struct source *source,
                             const struct op *op)
{
    struct work_key key = key_of(op, module_find(source, op_program(op)));

    key.model = first_model(table);

    struct work *work = map_find(&table->by_key, SPAN_OF(key));

    work = work ? work_final(work) : NULL;
    return work && !work->is_dropped ? work : NULL;
}

struct work_key work_place(struct work_table *table, const struct track *track, const struct op *op)
{
    const struct process *process = track->process;
    struct device device = detect_device(&table->totals->detection, track, op);
    struct work_cache *cache = &table->cache;

    if (cache->source != process->source || !program_is_same(op_program(cache->op), op_program(op)))
        cache->module = module_find(process->source, op_program(op));
    cache->source = process->source;
    cache->op = op;

    struct work_key key = key_of(op, cache->module);

    if (table->grouping == WORK_BY_INSTRUCTION)
        return key;
    if (cache->process != process) {
        cache->process = process;
        cache->model = identify(table->catalog, process, device.kind);
    }
    key.model = cache->model;
    if (table->grouping == WORK_BY_DEVICE) {
        key.host = process->source->host;
        key.device_kind = device.kind;
        key.device_ordinal = device.ordinal;
    }
    return key;
}

void work_add_on_track(struct work_table *table, const struct track *track, struct work part)
{
    struct work_key key = work_place(table, track, part.op);

    if (table->cache.module)
        part.match = module_match(table->cache.module, op_program(part.op));
    if (part.op->is_aligned)
        part.match = kernel_is_named_after(part.op->name, part.op->hlo_op) ? MATCH_KERNEL_NAME
                                                                           : MATCH_SCHEDULE;
    work_add(table, &key, &part);
}

const char *work_keep_string(struct work_table *table, struct buffer *text)
{
    const char *string = text->size ? map_intern(&table->strings, buffer_span(text)) : NULL;

    text->size = 0;
    return string;
}

bool work_is_on_same_devices(const struct work *a, const struct work *b)
{
    return a->key.model == b->key.model && a->key.host == b->key.host &&
           a->device_kind == b->device_kind && a->key.device_ordinal == b->key.device_ordinal;
}

struct work_key work_program_key(const struct work_key *key)
{
    return (struct work_key){.content = key->content,
                             .module = key->module,
                             .program_id = key->program_id,
                             .has_program_id = key->has_program_id};
}

ORDER(compare_calls, struct call, BY(string_compare, described.shapes),
      BY(string_compare, described.arguments), BY(string_compare, described.cost.dtype),
      RISING(described.cost.flops), RISING(described.cost.bytes), RISING(index));

ORDER(compare_keys, struct work_key, BY(string_compare, module), RISING(has_program_id),
      RISING(program_id), BY(string_compare, name), RISING(is_instruction),
      string_compare(a->model ? a->model->name : NULL, b->model ? b->model->name : NULL),
      BY(string_compare, host), RISING(device_kind), RISING(device_ordinal),
      COMPARE(a->content ? a->content->hash : 0, b->content ? b->content->hash : 0), RISING(place),
      a->call && b->call ? BY(compare_calls, call) : COMPARE(a->call != NULL, b->call != NULL),
      a->model && b->model ? RISING(model->gbytes_per_s) : 0);

int work_compare_keys(const struct work_key *a, const struct work_key *b)
{
    return compare_keys(a, b);
}

ORDER_POINTERS(compare_rows, struct work, FALLING(time_ps), FALLING(weight),
               work_compare_keys(&a->key, &b->key), FALLING(kernels));

void work_list_rows(struct work_table *table)
{
    table->rows.count = 0;
    table->total_ps = 0;
    VECTOR_SORT(&table->by_key.values, compare_rows);
    for (size_t i = 0; i < table->by_key.values.count; i++) {
        struct work *work = table->by_key.values.items[i];

        if (work->is_dropped)
            continue;
        VECTOR_PUSH(&table->rows, work);
        table->total_ps += work->time_ps;
    }
}

void work_table_free(struct work_table *table)
{
    vector_free(&table->rows);
    for (size_t i = 0; i < table->by_module.count; i++)
        vector_free(&table->by_module.items[i].list);
    vector_free(&table->by_module);
    map_free(&table->by_key);
    map_free(&table->strings);
    map_free(&table->novelties);
}
