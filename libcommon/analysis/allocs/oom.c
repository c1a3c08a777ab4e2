/* Table oom: why each request failed, and what to do about it. */
#include "analysis/allocs/report.h"
#include "base/text.h"
#include "dialect/frames.h"

/* Less than this, of what PyTorch cannot account for, is the process's own context and libraries.
 */
#define CONTEXT_BYTES (2.0 * 1024 * MIB)

/* Padding is worth a word once it has made the largest buffer so many times its size. */
#define PADDED_RATIO 1.5

#define MOST_FINDINGS 4

enum cause {
    CAUSE_UNTOLD,
    CAUSE_TOO_LARGE,
    CAUSE_FRAGMENTATION,
    CAUSE_OTHER_PROCESS,
    CAUSE_LIMIT,
};

static const char *const cause_names[] = {NULL, "too_large", "fragmentation", "other_process",
                                          "limit"};

ROW(oom_row, (ID, rank), (ID, device), (WHOLE, requested_bytes, "bytes"),
    (WHOLE, capacity_bytes, "bytes"), (WHOLE, allocated_bytes, "bytes"),
    (WHOLE, reserved_bytes, "bytes"), (WHOLE, free_bytes, "bytes"), (TEXT, cause), (TEXT, action),
    (WHOLE, others_bytes, "bytes"), (WHOLE, allowed_bytes, "bytes"),
    (WHOLE, private_pool_bytes, "bytes"), (WHOLE, free_pct, "%"), (WHOLE, parameter_bytes, "bytes"),
    (WHOLE, output_bytes, "bytes"), (WHOLE, temporary_bytes, "bytes"),
    (WHOLE, largest_buffer_bytes, "bytes"), (WHOLE, unpadded_bytes, "bytes"), (TEXT, shape),
    (TEXT, source), (WHOLE, messages), (TEXT, host), (TEXT, file));

const struct table_spec oom_spec = {
    "oom", "Why memory ran out", TABLE_OF(oom_row),
    .hints = {.brief = "rank,device,cause,requested_bytes,free_bytes,allocated_bytes,reserved_"
                       "bytes,capacity_bytes"}};

struct failure {
    const struct series *series;
    const struct refusal *refusal;
};

ORDER(compare_failures, struct failure, RISING(series->process->source->index),
      RISING(refusal->time), RISING(series->process->id), BY(string_compare, series->name),
      COMPARE(a->refusal, b->refusal));

static double cached_bytes(const struct oom_row *row)
{
    return row->reserved_bytes - row->allocated_bytes;
}

/* The processes that a message lists may be the failing one, so only the sums are believed. */
static double others_bytes(const double *figures)
{
    bool knows_own = !isnan(figures[REFUSAL_OWN]);
    double rest = figures[REFUSAL_CAPACITY] - figures[REFUSAL_FREE] -
                  figures[knows_own ? REFUSAL_OWN : REFUSAL_RESERVED];

    /* The driver keeps a few percent at most. */
    return rest < (knows_own ? 0.02 * figures[REFUSAL_CAPACITY] : CONTEXT_BYTES) ? 0 : rest;
}

static enum cause cause_in_pytorch(const struct oom_row *row)
{
    double request = row->requested_bytes;
    double cached = cached_bytes(row);

    if (request > row->capacity_bytes)
        return CAUSE_TOO_LARGE;
    if (row->reserved_bytes + request > row->allowed_bytes && request <= row->free_bytes)
        return CAUSE_LIMIT;
    if (row->allocated_bytes + request > row->allowed_bytes && request <= row->free_bytes + cached)
        return CAUSE_LIMIT;
    if (request > row->free_bytes + cached + row->others_bytes)
        return CAUSE_TOO_LARGE;
    if (isnan(request + row->free_bytes + cached))
        return CAUSE_UNTOLD;
    if (isnan(row->others_bytes))
        return request > row->free_bytes && request <= row->free_bytes + cached
                   ? CAUSE_FRAGMENTATION
                   : CAUSE_UNTOLD;
    return row->others_bytes > cached ? CAUSE_OTHER_PROCESS
           : cached > 0               ? CAUSE_FRAGMENTATION
                                      : CAUSE_UNTOLD;
}

static double pool_free_bytes(const struct oom_row *row)
{
    return isnan(row->free_bytes) ? row->capacity_bytes * row->free_pct / 100 : row->free_bytes;
}

static enum cause cause_in_xla(const struct oom_row *row, const struct refusal *refusal)
{
    if (span_is(span_from(refusal->refuser), REFUSER_COMPILER) ||
        row->requested_bytes > row->capacity_bytes || row->requested_bytes > pool_free_bytes(row) ||
        row->free_pct == 0)
        return CAUSE_TOO_LARGE;
    return row->requested_bytes <= pool_free_bytes(row) ? CAUSE_FRAGMENTATION : CAUSE_UNTOLD;
}

static const char *action_in_pytorch(const struct oom_row *row, enum cause cause)
{
    static const char *const actions[] = {
        [CAUSE_UNTOLD] = "Check with nvidia-smi that no other process is on the device; if none "
                         "is, use a smaller batch, or checkpoint activations.",
        [CAUSE_TOO_LARGE] = "Need less at once: use a smaller batch, checkpoint activations, or "
                            "shard the model. A memory snapshot shows which lines hold the rest.",
        [CAUSE_FRAGMENTATION] =
            "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, and pad inputs to a few shapes.",
        [CAUSE_OTHER_PROCESS] =
            "End the other processes on the device, or choose another; check that each rank has "
            "set its own device before it makes or loads a tensor.",
        [CAUSE_LIMIT] = "Raise the fraction given to torch.cuda.set_per_process_memory_fraction(), "
                        "or do not set it.",
    };

    return row->requested_bytes > row->capacity_bytes
               ? "No freeing can help one tensor of this size: check its shape for a broadcast "
                 "that was not meant, or compute it in pieces."
               : actions[cause];
}

static const char *action_in_xla(const struct oom_row *row, const struct refusal *refusal,
                                 enum cause cause)
{
    if (refusal->space && strcmp(refusal->space, "hbm") != 0)
        return "It is on-chip memory that ran out: give the kernel smaller blocks.";
    if (row->largest_buffer_bytes > PADDED_RATIO * row->unpadded_bytes)
        return "Most of the largest buffer is padding: reshape it so that its last two dimensions "
               "are multiples of 8 and 128.";
    if (cause == CAUSE_FRAGMENTATION)
        return "Donate the step's state with donate_argnums, delete arrays that are no longer "
               "needed, and keep shapes the same from step to step.";
    return "Need less at once: use a smaller batch, jax.checkpoint, donate_argnums, or more "
           "sharding. Table program_buffers of a dump shows what is live.";
}

static struct phrase reason_phrase(const struct oom_row *row, const struct refusal *refusal,
                                   enum cause cause)
{
    if (cause == CAUSE_LIMIT)
        return phrase_of(": the process may use only %s, though %s is free",
                         bytes_phrase(row->allowed_bytes).text, bytes_phrase(row->free_bytes).text);
    if (cause == CAUSE_OTHER_PROCESS)
        return phrase_of(
            ": %s of the device is held outside PyTorch, most likely by other processes",
            bytes_phrase(row->others_bytes).text);
    if (cause == CAUSE_FRAGMENTATION)
        return phrase_of(
            ": %s is free in the allocator's pool, but not in one piece",
            bytes_phrase(refusal->refuser ? pool_free_bytes(row) : cached_bytes(row)).text);
    if (row->requested_bytes > row->capacity_bytes)
        return phrase_of(", which is more than all %s that there is",
                         bytes_phrase(row->capacity_bytes).text);
    if (!isnan(cached_bytes(row)))
        return phrase_of(", with %s allocated and %s reserved",
                         bytes_phrase(row->allocated_bytes).text,
                         bytes_phrase(row->reserved_bytes).text);
    return isnan(pool_free_bytes(row))
               ? (struct phrase){""}
               : phrase_of(", with %s free", bytes_phrase(pool_free_bytes(row)).text);
}

static struct phrase place_phrase(const struct oom_row *row)
{
    struct span place = file_name(span_from(row->source));
    struct phrase at = place.size ? phrase_of(" at %.*s", SPAN_PRINTF(place)) : (struct phrase){""};

    if (isnan(row->largest_buffer_bytes))
        return place.size ? phrase_of("; it was asked for%s", at.text) : at;
    return phrase_of("; the largest buffer is %s%s%s%s",
                     bytes_phrase(row->largest_buffer_bytes).text, row->shape ? " of " : "",
                     row->shape ? row->shape : "", at.text);
}

static void remark_on(const struct table *table, struct failure failure, const struct oom_row *row,
                      enum cause cause)
{
    struct phrase request =
        phrase_of(" on a request for %s", bytes_phrase(row->requested_bytes).text);
    char text[FINDING_SIZE];

    (void)snprintf(text, sizeof text, "%s ran out of memory%.50s%s%s.",
                   level_phrase((struct level){failure.series, true}).text,
                   isnan(row->requested_bytes) ? "" : request.text,
                   reason_phrase(row, failure.refusal, cause).text, place_phrase(row).text);
    table_finding(table, &(struct finding){
                             SEVERITY_CRITICAL, text, .bytes = bytes_at_stake(row->requested_bytes),
                             .opens = true, .number = table->row_count, .action = row->action});
}

static void add_failure(struct table *table, struct failure failure)
{
    const struct series *series = failure.series;
    const struct refusal *refusal = failure.refusal;
    const double *figures = refusal->figures;
    struct oom_row row = {
        .rank = id_if(series->has_rank, series->rank),
        .device = id_if(series->has_ordinal, series->device.ordinal),
        .requested_bytes = figures[REFUSAL_REQUESTED],
        .capacity_bytes = figures[REFUSAL_CAPACITY],
        .allocated_bytes = figures[REFUSAL_ALLOCATED],
        .reserved_bytes = figures[REFUSAL_RESERVED],
        .free_bytes = figures[REFUSAL_FREE],
        .others_bytes = others_bytes(figures),
        .allowed_bytes = figures[REFUSAL_ALLOWED],
        .private_pool_bytes = figures[REFUSAL_POOLS],
        .free_pct = figures[REFUSAL_FREE_PCT],
        .parameter_bytes = figures[REFUSAL_PARAMETERS],
        .output_bytes = figures[REFUSAL_OUTPUTS],
        .temporary_bytes = figures[REFUSAL_TEMPORARIES],
        .largest_buffer_bytes = figures[REFUSAL_LARGEST],
        .unpadded_bytes = figures[REFUSAL_UNPADDED],
        .shape = refusal->shape,
        .source = refusal->source,
        .messages = figures[REFUSAL_MESSAGES],
        .host = process_host(series->process),
        .file = series->process->source->file,
    };
    enum cause cause = refusal->refuser ? cause_in_xla(&row, refusal) : cause_in_pytorch(&row);

    row.cause = cause_names[cause];
    row.action =
        refusal->refuser ? action_in_xla(&row, refusal, cause) : action_in_pytorch(&row, cause);
    TABLE_ADD(table, row);
    if (table->row_count <= MOST_FINDINGS)
        remark_on(table, failure, &row, cause);
}

void oom_write(struct allocs *allocs)
{
    VECTOR(struct failure) failures SCOPED(vector_free) = {0};
    struct table_spec spec = oom_spec;
    bool has_allocations = false;

    for (size_t i = 0; i < allocs->memory->series.count; i++) {
        const struct series *series = allocs->memory->series.items[i];

        has_allocations |= series->allocations.count > 0;
        for (size_t j = 0; j < series->refusals.count; j++)
            VECTOR_PUSH(&failures, (struct failure){series, &series->refusals.items[j]});
    }
    VECTOR_SORT(&failures, compare_failures);
    spec.hints.instead_of = failures.count && !has_allocations ? allocators_spec.name : NULL;

    struct table table = table_open(allocs->writer, &spec);

    for (size_t i = 0; i < failures.count; i++)
        add_failure(&table, failures.items[i]);
    if (failures.count > MOST_FINDINGS)
        add_finding(&table, SEVERITY_CRITICAL, 0, 0, "Memory ran out %zu times in all",
                    failures.count);
    table_close(&table);
}
