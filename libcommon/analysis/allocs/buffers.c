/* Table buffers: the compiler's plan for memory, from a dump or from a module's protobuf. */
#include "analysis/allocs/report.h"
#include "base/text.h"
#include "hlo/donation.h"
#include "hlo/read.h"
#include "model/modules.h"

const struct table_spec buffers_spec = {
    "buffers", "The compiler's largest buffers", TABLE_OF(buffer_row),
    .hints = {"bar", "op", "bytes", .brief = "op,bytes,shape,use"}};

struct planned_buffer {
    struct buffer_row row;
    size_t order; /* in the input */
};

static const char *intern(struct allocs *allocs, struct span text)
{
    return text.size ? map_intern(&allocs->memory->strings, text) : NULL;
}

static const char *take_text(struct allocs *allocs)
{
    const char *string = intern(allocs, buffer_span(&allocs->text));

    allocs->text.size = 0;
    return string;
}

/* Strings are interned. A buffer that is both dumped and embedded has one row. */
static void add_row(struct allocs *allocs, const struct buffer_row *row)
{
    const uint64_t key[] = {(uintptr_t)row->module,       (uintptr_t)row->op,
                            (uintptr_t)row->index,        row->bytes.via.u64,
                            row->allocation.via.u64,      row->offset_bytes.via.u64,
                            row->allocation_bytes.via.u64};
    struct planned_buffer *buffer =
        map_insert(&allocs->buffers, SPAN_OF(key), sizeof *buffer, NULL);

    *buffer =
        (struct planned_buffer){*row, buffer->order ? buffer->order : allocs->buffers.values.count};
}

static struct memory_plan *find_plan(struct allocs *allocs, const char *module,
                                     msgpack_object program_id)
{
    const uint64_t key[] = {(uintptr_t)module, program_id.type, program_id.via.u64};
    bool fresh = false;
    struct memory_plan *plan = map_insert(&allocs->programs, SPAN_OF(key), sizeof *plan, &fresh);

    if (fresh)
        *plan = (struct memory_plan){module, program_id, .undonated_bytes = COUNT_UNKNOWN};
    return plan;
}

static void add_buffer(struct allocs *allocs, struct memory_plan *plan, struct buffer_row *row,
                       const struct hlo_buffer *buffer)
{
    row->bytes = value_from_unsigned(buffer->bytes);
    row->use = buffer->use;
    row->allocation = value_from_unsigned(buffer->allocation);
    row->offset_bytes = value_from_unsigned(buffer->offset);
    row->allocation_bytes = value_from_unsigned(buffer->allocation_bytes);
    add_row(allocs, row);
    VECTOR_PUSH(&plan->buffers, *buffer);
    VECTOR_PUSH(&plan->rows, *row);
}

static uint64_t number_in(const struct record *record, const char *key)
{
    uint64_t number = 0;

    value_to_unsigned(record_get(record, key), &number);
    return number;
}

static struct hlo_life *find_life(struct allocs *allocs, const struct buffer_row *row)
{
    const uint64_t key[] = {(uintptr_t)row->module, row->program_id.via.u64, (uintptr_t)row->op,
                            (uintptr_t)row->index};

    return map_insert(&allocs->lives, SPAN_OF(key), sizeof(struct hlo_life), NULL);
}

bool buffers_see_record(struct filter *filter, const struct record *record, struct error *error)
{
    struct span type =
        record->type == RECORD_UNKNOWN ? value_text(record_get(record, "type")) : (struct span){0};

    (void)error;
    if (!span_is(type, "buffer") && !span_is(type, "live_range"))
        return true;

    struct allocs *allocs = filter->state;
    struct span index = value_text(record_get(record, "index"));
    uint64_t program_id = 0;
    bool has_program_id = value_to_id(record_get(record, "program_id"), &program_id);
    struct buffer_row row = {
        .module = intern(allocs, value_text(record_get(record, "module"))),
        .program_id = id_if(has_program_id, program_id),
        .op = intern(allocs, value_text(record_get(record, "op"))),
        .index = span_is(index, "{}") ? NULL : intern(allocs, index),
        .shape = intern(allocs, value_text(record_get(record, "shape"))),
    };
    struct hlo_buffer buffer = {
        .bytes = number_in(record, "bytes"),
        .offset = number_in(record, "offset"),
        .allocation = number_in(record, "allocation"),
        .allocation_bytes = number_in(record, "allocation_bytes"),
    };

    hlo_buffer_describe(&buffer, value_text(record_get(record, "use")));
    if (span_is(type, "buffer"))
        add_buffer(allocs, find_plan(allocs, row.module, row.program_id), &row, &buffer);
    else
        *find_life(allocs, &row) =
            (struct hlo_life){number_in(record, "first"), number_in(record, "last") + 1};
    return true;
}

static void describe(struct allocs *allocs, struct buffer_row *row,
                     const struct hlo_instruction *instruction)
{
    const struct hlo_instruction *origin = hlo_instruction_origin(instruction);

    row->opcode = intern(allocs, span_from(instruction->opcode));
    row->scope = intern(allocs, span_from(origin->scope));
    if (origin->source_file)
        buffer_printf(&allocs->text, "%s:%" PRId64, origin->source_file, origin->source_line);
    row->source = take_text(allocs);
}

/* Keeps the rows of the buffers that are live at the peak. One that stands for its whole allocation
 * has that size. */
static void find_peak(struct memory_plan *plan)
{
    size_t count = 0;

    plan->peak = hlo_find_peak(plan->buffers.items, plan->buffers.count);
    for (size_t i = 0; i < plan->rows.count; i++) {
        plan->rows.items[i].bytes = value_from_unsigned(plan->buffers.items[i].bytes);
        if (plan->buffers.items[i].bytes)
            plan->rows.items[count++] = plan->rows.items[i];
    }
    plan->rows.count = count;
    vector_free(&plan->buffers);
}

struct visit {
    struct allocs *allocs;
    struct memory_plan *plan;
};

static void add_embedded(void *context, const struct hlo_buffer *buffer)
{
    const struct visit *visit = context;
    struct allocs *allocs = visit->allocs;

    if (buffer->index.count) {
        buffer_append_char(&allocs->text, '{');
        hlo_numbers_print(&allocs->text, buffer->index, ",");
        buffer_append_char(&allocs->text, '}');
    }

    struct buffer_row row = {
        .module = visit->plan->module,
        .program_id = visit->plan->program_id,
        .op = intern(allocs, span_from(buffer->instruction ? buffer->instruction->name : NULL)),
        .index = take_text(allocs),
    };

    if (buffer->shape)
        hlo_shape_print(&allocs->text, buffer->shape);
    row.shape = take_text(allocs);
    if (buffer->instruction)
        describe(allocs, &row, buffer->instruction);
    add_buffer(allocs, visit->plan, &row, buffer);
}

ORDER_POINTERS(compare_buffers, struct planned_buffer, value_compare(&b->row.bytes, &a->row.bytes),
               BY(string_compare, row.module), BY(string_compare, row.op), RISING(order));

static size_t shown_count(const struct allocs *allocs)
{
    return MIN(allocs->buffers.values.count, allocs->settings->buffer_count);
}

/* A dumped buffer that is shown finds its instruction in the dump's module. */
static bool wants_module(const struct buffer_row *row, const struct module *module)
{
    uint64_t program_id;

    return !row->opcode && row->op && string_compare(row->module, module->name) == 0 &&
           (!value_to_unsigned(&row->program_id, &program_id) || !module->has_program_id ||
            program_id == module->program_id);
}

static void describe_dumped(struct allocs *allocs, struct buffer_row *row,
                            const struct module *module, const struct hlo_module *decoded)
{
    const struct hlo_instruction *instruction =
        wants_module(row, module) ? hlo_module_find(decoded, row->op) : NULL;

    if (instruction)
        describe(allocs, row, instruction);
}

static bool read_module(struct allocs *allocs, const struct module *module, struct error *error)
{
    struct buffer bytes SCOPED(buffer_free) = {0};
    struct hlo_module decoded SCOPED(hlo_module_free) = {0};
    struct memory_plan *plan = find_plan(allocs, intern(allocs, span_from(module->name)),
                                         id_if(module->has_program_id, module->program_id));
    bool is_proto = strcmp(module->content->format, HLO_FORMAT_PROTO) == 0;
    bool is_wanted = plan->rows.count && !plan->is_embedded;

    for (size_t i = 0; i < shown_count(allocs); i++)
        is_wanted |= wants_module(allocs->buffers.values.items[i], module);
    if ((is_wanted || is_proto) &&
        !profile_load_module(allocs->profile, module->content, &bytes, error))
        return false;

    struct span assignment = is_proto ? hlo_find_assignment(buffer_span(&bytes)) : (struct span){0};

    if (!is_wanted && !assignment.size)
        return true;
    if (assignment.size) {
        plan->rows.count = 0;
        plan->is_embedded = true;
    }
    if (!hlo_read(&decoded, module->content->format, buffer_span(&bytes), error) ||
        !hlo_each_buffer(&decoded, assignment, add_embedded, &(struct visit){allocs, plan}, error))
        return module_blame(module->content, module->name, error);
    if (assignment.size)
        find_peak(plan);
    plan->undonated_bytes = hlo_find_undonated(&decoded).bytes;
    for (size_t i = 0; i < shown_count(allocs); i++)
        describe_dumped(allocs, allocs->buffers.values.items[i], module, &decoded);
    for (size_t i = 0; i < plan->rows.count; i++)
        describe_dumped(allocs, &plan->rows.items[i], module, &decoded);
    return true;
}

bool buffers_write(struct allocs *allocs, struct error *error)
{
    const struct profile *profile = allocs->profile;
    bool *is_read = ARENA_NEW(&allocs->memory->arena, bool, profile->content_count);

    for (size_t i = 0; i < allocs->programs.values.count; i++) {
        struct memory_plan *plan = allocs->programs.values.items[i];

        for (size_t j = 0; j < plan->rows.count; j++)
            plan->buffers.items[j].life = *find_life(allocs, &plan->rows.items[j]);
        find_peak(plan);
    }
    /* Only the largest of the dumped ones can be shown, whatever the modules add. */
    VECTOR_SORT(&allocs->buffers.values, compare_buffers);
    for (size_t i = 0; i < profile->sources.count; i++) {
        const struct source *source = profile->sources.items[i];

        for (size_t j = 0; j < source->modules.count; j++) {
            const struct module *module = &source->modules.items[j];

            if (!is_read[module->content->index] && !read_module(allocs, module, error))
                return false;
            is_read[module->content->index] = true;
        }
    }
    VECTOR_SORT(&allocs->buffers.values, compare_buffers);

    struct table table = table_open(allocs->writer, &buffers_spec);

    for (size_t i = 0; i < shown_count(allocs); i++)
        table_add(&table, allocs->buffers.values.items[i], sizeof(struct buffer_row));
    if (!allocs->buffers.values.count && !is_only_pytorch(allocs->profile->frameworks))
        stream_note(allocs->writer, NOTE_DETAIL, buffers_spec.name,
                    "the input has no buffer assignment; set XLA_FLAGS=--xla_dump_to=DIR, and read "
                    "DIR with hlo2msgpack");
    else if (table.row_count < allocs->buffers.values.count)
        stream_note(allocs->writer, NOTE_DETAIL, buffers_spec.name,
                    "these are the largest of %zu buffers; --buffers gives more",
                    allocs->buffers.values.count);
    table_close(&table);
    return true;
}
