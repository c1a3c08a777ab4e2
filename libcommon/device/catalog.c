#include "device/catalog.h"

#include "base/csv.h"
#include "base/input.h"
#include "base/text.h"

#include <ctype.h>

#define LARGEST_FILE (4 * MIB)
#define ABSENT SIZE_MAX

static const char built_in[] =
#include "devices.tsv.inc"
    ;

enum field {
    FIELD_MODEL = CEILING_COUNT,
    FIELD_VERSION,
    FIELD_UNITS,
    FIELD_MEMORY,
    FIELD_BANDWIDTH,
    FIELD_DERIVED,
    FIELD_COUNT,
};

static const char *const field_names[FIELD_COUNT] = {
    [CEILING_FP64_MATRIX] = "fp64_matrix",
    [CEILING_FP32_MATRIX] = "fp32_matrix",
    [CEILING_TF32] = "tf32",
    [CEILING_FP16] = "fp16",
    [CEILING_BF16] = "bf16",
    [CEILING_FP8] = "fp8",
    [CEILING_FP4] = "fp4",
    [CEILING_INT8] = "int8",
    [CEILING_FP32_VECTOR] = "fp32_vector",
    [FIELD_MODEL] = "model",
    [FIELD_VERSION] = "version",
    [FIELD_UNITS] = "units",
    [FIELD_MEMORY] = "memory_gb",
    [FIELD_BANDWIDTH] = "bandwidth",
    [FIELD_DERIVED] = "derived",
};

const char *ceiling_name(enum ceiling ceiling)
{
    return field_names[ceiling];
}

struct sheet {
    struct csv csv;
    size_t columns[FIELD_COUNT];
    size_t width;
};

static struct span cell_of(const struct sheet *sheet, size_t field)
{
    static const char *const blanks[] = {"-", "n/a", "na", "null", "none", "nan"};
    size_t column = sheet->columns[field];

    if (column >= sheet->csv.cells.count)
        return span_from("");
    for (size_t i = 0; i < COUNT_OF(blanks); i++) {
        if (csv_cell_is(sheet->csv.cells.items[column], blanks[i]))
            return span_from("");
    }
    return sheet->csv.cells.items[column];
}

static bool reject_cell(const struct sheet *sheet, size_t field, const char *wanted,
                        struct error *error)
{
    struct span cell = cell_of(sheet, field);

    return FAIL(error, "%s is '%.*s' (line %zu); write %s, or - if there is none",
                field_names[field], SPAN_PRINTF(cell), sheet->csv.line, wanted);
}

static bool read_figure(const struct sheet *sheet, size_t field, double *figure,
                        struct error *error)
{
    struct span cell = cell_of(sheet, field);

    return !cell.size || (csv_cell_to_real(&sheet->csv, cell, figure) && *figure > 0) ||
           reject_cell(sheet, field, "a number above 0", error);
}

/* Takes the next number, with a point or a comma in it or not, and passes over what is before. */
static struct span take_number(struct span *text)
{
    struct span number = *text;

    while (number.size && !isdigit((unsigned char)number.data[0]))
        number = span_after(number, 1);
    *text = number;
    while (text->size && text->data[0] && strchr("0123456789.,", text->data[0]))
        *text = span_after(*text, 1);
    number.size -= text->size;
    return number;
}

/* "9.0" for NVIDIA; "9.5 (gfx950) at 2.4 GHz" for AMD, where the clock is optional. */
static bool read_version(const struct sheet *sheet, struct device_model *model, struct error *error)
{
    struct span rest = cell_of(sheet, FIELD_VERSION);
    double version = 0;

    if (!rest.size)
        return true;
    if (!csv_cell_to_real(&sheet->csv, take_number(&rest), &version) || version > 1000)
        return reject_cell(sheet, FIELD_VERSION, "9.0 or 9.4 (gfx942)", error);
    model->major = (uint64_t)version;
    model->minor = (uint64_t)(version * 10 + 0.5) % 10;
    model->vendor = VENDOR_NVIDIA;
    while (rest.data) {
        struct span word = span_split(&rest, ' ');
        struct span next = rest;

        if (span_contains(word, "gfx") || span_contains(word, "GFX") || span_contains(word, "Gfx"))
            model->vendor = VENDOR_AMD;
        if (csv_cell_is(word, "at") &&
            !csv_cell_to_real(&sheet->csv, take_number(&next), &model->clock_ghz))
            return reject_cell(sheet, FIELD_VERSION, "9.5 (gfx950) at 2.4 GHz", error);
    }
    return true;
}

static bool read_memory(const struct sheet *sheet, struct device_model *model, struct error *error)
{
    struct span rest = cell_of(sheet, FIELD_MEMORY);

    for (size_t i = 0; rest.size; i++) {
        if (i == MAX_MEMORY_SIZES ||
            !text_to_real(span_trim(span_split(&rest, ',')), &model->memory_gb[i]))
            return reject_cell(sheet, FIELD_MEMORY, "up to four sizes, as in 16,32", error);
    }
    return true;
}

static bool read_model(const struct sheet *sheet, struct device_model *model, struct error *error)
{
    double units = 0;

    if (sheet->csv.cells.count > sheet->width)
        return FAIL(error, "a row is longer than the header (line %zu); quote cells that hold a %s",
                    sheet->csv.line, sheet->csv.delimiter == ',' ? "comma" : "delimiter");
    if (!*model->name)
        return FAIL(error, "a row has no model (line %zu); name it", sheet->csv.line);
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        if (!read_figure(sheet, i, &model->tflops_per_s[i], error))
            return false;
        for (struct span rest = cell_of(sheet, FIELD_DERIVED); rest.data;)
            model->is_derived[i] |= csv_cell_is(span_trim(span_split(&rest, ',')), field_names[i]);
    }
    if (!read_figure(sheet, FIELD_UNITS, &units, error))
        return false;
    model->units = (uint64_t)MIN(units, (double)UINT32_MAX);
    return read_figure(sheet, FIELD_BANDWIDTH, &model->gbytes_per_s, error) &&
           read_version(sheet, model, error) && read_memory(sheet, model, error);
}

/* Whether the row names the model's column and a peak's. */
static bool read_header(struct sheet *sheet)
{
    bool has_peak = false;

    for (size_t field = 0; field < FIELD_COUNT; field++) {
        sheet->columns[field] = ABSENT;
        for (size_t i = 0; i < sheet->csv.cells.count; i++) {
            if (csv_cell_is(sheet->csv.cells.items[i], field_names[field]))
                sheet->columns[field] = i;
        }
        if (field < CEILING_COUNT || field == FIELD_BANDWIDTH)
            has_peak |= sheet->columns[field] != ABSENT;
    }
    sheet->width = sheet->csv.cells.count;
    return has_peak && sheet->columns[FIELD_MODEL] != ABSENT;
}

static bool read_sheet(struct catalog *catalog, struct sheet *sheet, const char *origin,
                       bool is_users, struct error *error)
{
    size_t count_before = catalog->models.count;
    enum next next;

    while ((next = csv_next(&sheet->csv, error)) == NEXT_ITEM && !read_header(sheet))
        ;
    if (next == NEXT_END)
        return FAIL(error, "no line is a header; it needs a column model, and one such as "
                           "bandwidth or fp32_vector: see roofline(1)");
    csv_accept_header(&sheet->csv);
    while (next == NEXT_ITEM && (next = csv_next(&sheet->csv, error)) == NEXT_ITEM) {
        struct device_model *model = ARENA_NEW(&catalog->arena, struct device_model, 1);
        const char *name = arena_copy(&catalog->arena, cell_of(sheet, FIELD_MODEL));

        if (csv_cell_is(cell_of(sheet, FIELD_MODEL), "model"))
            continue;
        if (!model || !name || !VECTOR_PUSH(&catalog->models, model))
            return FAIL_MEMORY(error);
        *model = (struct device_model){.name = name, .origin = origin, .is_users = is_users};
        if (!read_model(sheet, model, error))
            return false;
    }
    return next == NEXT_END && (catalog->models.count > count_before ||
                                FAIL(error, "it has a header but no device; add a row"));
}

static bool read_text(struct catalog *catalog, struct span text, const char *origin, bool is_users,
                      struct error *error)
{
    struct sheet sheet;
    bool ok =
        csv_open(&sheet.csv, text, error) && read_sheet(catalog, &sheet, origin, is_users, error);

    csv_close(&sheet.csv);
    return ok;
}

static bool read_file(struct catalog *catalog, const char *path, struct error *error)
{
    struct input input;
    bool ok = input_open(&input, path, error) && input_read_all(&input, LARGEST_FILE, error) &&
              read_text(catalog, input.unread, path, true, error);

    input_close(&input);
    return ok || FAIL_WITHIN(error, "%s", input_name(path));
}

bool catalog_load(struct catalog *catalog, const char *path, struct error *error)
{
    return (!path || read_file(catalog, path, error)) &&
           read_text(catalog, span_from(built_in), "devices.tsv", false, error);
}

const struct device_model *catalog_find(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->models.count; i++) {
        if (csv_cell_is(span_from(name), catalog->models.items[i]->name))
            return catalog->models.items[i];
    }
    return NULL;
}

void catalog_list(const struct catalog *catalog, struct buffer *out)
{
    for (size_t i = 0; i < catalog->models.count; i++) {
        const struct device_model *model = catalog->models.items[i];

        if (catalog_find(catalog, model->name) == model)
            buffer_append_item(out, ", ", model->name);
    }
}

void catalog_free(struct catalog *catalog)
{
    VECTOR_FREE(&catalog->models);
    map_free(&catalog->unlisted);
    map_free(&catalog->names);
    arena_free(&catalog->arena);
}
