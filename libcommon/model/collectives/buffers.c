/* Sizes from a buffer assignment, for collectives whose HLO is not at hand. */
#include "base/text.h"
#include "hlo/assignment.h"
#include "model/collectives/collectives.h"
#include "model/modules.h"

/* The values that one instruction of one program defines. */
struct result {
    struct program_name program;
    struct payload payload;
    uint64_t largest;
    struct map indexes; /* that have been counted */
};

struct results {
    VECTOR(struct result) list;
};

/* A tuple's own value is its table of pointers, and a start has scalars for its context. */
static bool is_data(const struct record *record, struct span op)
{
    struct span shape = value_text(record_get(record, "shape"));
    struct span index = value_text(record_get(record, "index"));
    struct hlo_buffer buffer = {0};
    bool has_context = (span_contains(op, "start") && !span_contains(op, "reduce")) ||
                       collective_is_one_way(collective_named(op));

    hlo_buffer_describe(&buffer, value_text(record_get(record, "use")));
    return !span_starts_with(shape, "(") && string_compare(buffer.use, "thread_local") != 0 &&
           !(has_context && index.size && span_starts_with(shape, "u32[]"));
}

static struct result *find_result(struct collectives *collectives, struct span op,
                                  struct program_name program)
{
    struct results *results = map_insert(&collectives->buffers, op, sizeof *results, NULL);
    size_t i = 0;

    while (i < results->list.count && !program_is_same(results->list.items[i].program, program))
        i++;
    VECTOR_EXTEND(&results->list, i + 1);
    results->list.items[i].program = program;
    return &results->list.items[i];
}

/* "reduce.1" and "broadcast.2" are no collectives in HLO. */
static bool names_collective(struct span op)
{
    enum collective kind = collective_named(op);

    return kind != COLLECTIVE_UNKNOWN && kind < COLLECTIVE_REDUCE && !span_contains(op, "fusion") &&
           !span_contains(op, "-done") &&
           (kind != COLLECTIVE_BROADCAST || span_starts_with(op, "collective"));
}

void buffers_add(struct collectives *collectives, const struct record *record)
{
    struct span op = value_text(record_get(record, "op"));
    struct span shape = value_text(record_get(record, "shape"));
    struct program_name program = {intern(collectives, value_text(record_get(record, "module")))};
    uint64_t bytes = COUNT_UNKNOWN;
    bool fresh = false;

    if (!names_collective(op) || !is_data(record, op))
        return;
    program.has_id = value_to_id(record_get(record, "program_id"), &program.id);
    value_to_unsigned(record_get(record, "bytes"), &bytes);

    struct result *result = find_result(collectives, op, program);

    map_insert(&result->indexes, value_text(record_get(record, "index")), 0, &fresh);
    if (!fresh)
        return;
    result->payload.bytes = count_add(result->payload.bytes, bytes);
    if (bytes >= result->largest) {
        result->largest = bytes;
        result->payload.dtype = intern(collectives, span_split(&shape, '['));
    }
}

/* A file that XLA did not name could be any program's. 0 is no match. */
static int likeness(struct program_name program, const struct work_key *key)
{
    if (string_compare(program.module, key->module) != 0)
        return !program.has_id;
    return 2 + (program.has_id && key->has_program_id && program.id == key->program_id);
}

bool buffers_find(const struct collectives *collectives, const struct work_key *key,
                  struct payload *payload)
{
    const struct results *results = map_find(&collectives->buffers, span_from(key->name));
    bool is_sure = false;
    int best = 0;

    for (size_t i = 0; results && i < results->list.count; i++) {
        const struct result *result = &results->list.items[i];
        int score = likeness(result->program, key);

        if (score > best)
            *payload = result->payload;
        if (score && score >= best)
            is_sure = score > best || (is_sure && result->payload.bytes == payload->bytes);
        best = MAX(best, score);
    }
    return is_sure;
}

void buffers_list(struct collectives *collectives)
{
    for (size_t i = 0; i < collectives->buffers.values.count; i++) {
        const struct results *results = collectives->buffers.values.items[i];

        for (size_t j = 0; j < results->list.count; j++) {
            const struct result *result = &results->list.items[j];
            struct row_key key = {result->program.module, intern(collectives, map_key(results)),
                                  result->payload.dtype, .bytes = result->payload.bytes,
                                  .kind = (uint16_t)collective_named(map_key(results))};
            struct row *row = row_find(collectives, &key, BASIS_BUFFERS);

            row->has_program_id = result->program.has_id;
            row->program_id = result->program.id;
            row->calls = COUNT_UNKNOWN;
        }
    }
}
