#include "cost/overrides.h"

#include "base/sheet.h"
#include "base/text.h"

#include <fnmatch.h>
#include <math.h>

enum field {
    FIELD_NAME,
    FIELD_OP,
    FIELD_TARGET,
    FIELD_KERNEL,
    FIELD_MODULE,
    FIELD_SHAPES,
    FIELD_FLOPS,
    FIELD_BYTES,
    FIELD_COUNT,
};

static const char *const field_names[FIELD_COUNT] = {
    "name", "op", "target", "kernel", "module", "shapes", "flops", "bytes",
};

static bool is_header(const struct sheet *sheet)
{
    bool has_name = false;

    for (size_t field = FIELD_NAME; field <= FIELD_KERNEL; field++)
        has_name |= sheet_has(sheet, field);
    return has_name && (sheet_has(sheet, FIELD_FLOPS) || sheet_has(sheet, FIELD_BYTES));
}

/* Exact if it is plain digits; a spreadsheet may have written 1.5E+12 or 1,500. */
static bool read_count(const struct sheet *sheet, enum field field, uint64_t *count,
                       struct error *error)
{
    struct span cell = sheet_cell(sheet, field);
    double real = 0;

    *count = COUNT_UNKNOWN;
    if (!cell.size || (text_to_unsigned(cell, count) && count_is_known(*count)))
        return true;
    if (!csv_cell_to_real(&sheet->csv, cell, &real) || real < 0 || real >= (double)INT64_MAX ||
        real != floor(real))
        return sheet_reject(sheet, field, "a whole number in plain digits", error);
    *count = (uint64_t)real;
    return true;
}

/* NULL if it is empty. */
static const char *without_spaces(struct arena *arena, struct span text)
{
    char *copy = ARENA_NEW(arena, char, text.size + 1);

    for (size_t i = 0, size = 0; i < text.size; i++) {
        if (text.data[i] != ' ')
            copy[size++] = text.data[i];
    }
    return *copy ? copy : NULL;
}

static bool read_row(void *context, const struct sheet *sheet, struct error *error)
{
    struct cost_overrides *overrides = context;
    struct cost_override override = {.line = sheet->csv.line};
    struct span module = sheet_cell(sheet, FIELD_MODULE);
    struct span name = {0};

    for (size_t field = FIELD_NAME; field <= FIELD_KERNEL && !name.size; field++)
        name = sheet_cell(sheet, field);
    if (!name.size)
        return FAIL(error, "a row has no name (line %zu); name its op, target or kernel",
                    override.line);
    override.name = arena_copy(&overrides->arena, name);
    override.module = module.size ? arena_copy(&overrides->arena, module) : NULL;
    override.shapes = without_spaces(&overrides->arena, sheet_cell(sheet, FIELD_SHAPES));
    if (!read_count(sheet, FIELD_FLOPS, &override.flops, error) ||
        !read_count(sheet, FIELD_BYTES, &override.bytes, error))
        return false;
    VECTOR_PUSH(&overrides->list, override);
    return true;
}

bool cost_overrides_load(struct cost_overrides *overrides, const char *path, struct error *error)
{
    static const struct sheet_form form = {
        .names = field_names,
        .count = FIELD_COUNT,
        .is_header = is_header,
        .needs = "the columns name, flops and bytes",
        .read_row = read_row,
    };

    return sheet_read_file(&form, path, overrides, error);
}

static bool fits(const char *pattern, const char *name)
{
    return name && (strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0);
}

bool cost_overrides_apply(struct cost_overrides *overrides, const struct cost_subject *subject,
                          uint64_t *flops, uint64_t *bytes)
{
    for (size_t i = 0; overrides && i < overrides->list.count; i++) {
        struct cost_override *override = &overrides->list.items[i];

        if ((override->module && !fits(override->module, subject->module)) ||
            (override->shapes && string_compare(override->shapes, subject->shapes) != 0) ||
            !(fits(override->name, subject->names[0]) || fits(override->name, subject->names[1])))
            continue;
        override->is_used = true;
        if (count_is_known(override->flops))
            *flops = override->flops;
        if (count_is_known(override->bytes))
            *bytes = override->bytes;
        return true;
    }
    return false;
}
