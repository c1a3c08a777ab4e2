#include "render/readable.h"

#include "base/text.h"
#include "dialect/names.h"
#include "stream/json_value.h"
#include "stream/units.h"

#include <math.h>

#define HEADING_BYTES 60
#define UNIT_BYTES 20
#define PROSE_SPACES 4

/* A number that would round to 1000 takes the next multiple. */
#define ROUNDS_UP 0.9995

struct rung {
    double from;
    struct multiple multiple;
};

/* From the largest down, to one that is from 0. */
static const struct rung times[] = {
    {172800, {86400, "days"}}, {7200, {3600, "h"}},  {120, {60, "min"}}, {1, {1, "s"}},
    {1e-3, {1e-3, "ms"}},      {1e-6, {1e-6, "µs"}}, {0, {1e-9, "ns"}},
};

#define THOUSANDS(unit)                                                                            \
    {1e15, {1e15, "P" unit}}, {1e12, {1e12, "T" unit}}, {1e9, {1e9, "G" unit}},                    \
        {1e6, {1e6, "M" unit}}, {1e3, {1e3, "k" unit}}, {0, {1, unit}},

static const struct rung sizes[] = {THOUSANDS("B")};
static const struct rung rates[] = {THOUSANDS("B/s")};
static const struct rung flops[] = {THOUSANDS("FLOP")};

static const struct unit {
    const char *name;
    const struct rung *ladder;
    double size; /* in the ladder's own unit */
} units[] = {
    {"bytes/s", rates, 1}, {"ns", times, 1e-9}, {"us", times, 1e-6}, {"ms", times, 1e-3},
    {"s", times, 1},       {"bytes", sizes, 1}, {"B", sizes, 1},     {"FLOP", flops, 1},
};

static const struct unit *find_unit(const char *name)
{
    static const struct unit unknown = {""};

    for (size_t i = 0; *name && i < COUNT_OF(units); i++) {
        if (strcmp(units[i].name, name) == 0)
            return &units[i];
    }
    return &unknown;
}

bool unit_is_time(const char *unit)
{
    return find_unit(unit)->ladder == times;
}

struct multiple unit_multiple(const char *unit, double number)
{
    const struct unit *known = find_unit(unit);
    const struct rung *rung = known->ladder;

    if (!rung)
        return (struct multiple){1, ""};
    while (fabs(number != 0 ? number : 1) * known->size < rung->from * ROUNDS_UP)
        rung++;
    return (struct multiple){rung->multiple.size / known->size, rung->multiple.name};
}

static int decimals_of(double magnitude)
{
    if (magnitude == 0 || magnitude >= 100 * ROUNDS_UP)
        return 0;
    return 2 - (int)floor(log10(magnitude / ROUNDS_UP));
}

struct amount readable_amount(double number, const char *unit)
{
    struct amount amount = {""};
    struct multiple multiple = unit_multiple(unit, number);
    double scaled = number != 0 ? number / multiple.size : 0;
    const char *space = *multiple.name ? " " : "";
    bool is_share = strcmp(unit, "%") == 0;
    bool is_count = multiple.size == 1 && scaled == floor(scaled) && !unit_is_time(unit);

    if (!isfinite(number))
        return amount;
    if (is_share && scaled > 0 && scaled < 0.05)
        return (struct amount){"<0.1%"};
    if (fabs(scaled) >= 1e15 || (!is_share && scaled != 0 && fabs(scaled) < 1e-4))
        (void)snprintf(amount.text, sizeof amount.text, "%.2e%s%s", scaled, space,
                       is_share ? "%" : multiple.name);
    else if (is_share)
        (void)snprintf(amount.text, sizeof amount.text, "%.1f%%", scaled);
    else
        (void)snprintf(amount.text, sizeof amount.text, "%.*f%s%s",
                       is_count ? 0 : decimals_of(fabs(scaled)), scaled, space, multiple.name);
    return amount;
}

/* U+2028 to U+202E and U+2066 to U+2069 break lines, or reorder what follows them. */
static void blank_reorderings(char *text, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)text;

    for (size_t i = 0; i + 2 < size; i++) {
        if (bytes[i] == 0xe2 &&
            ((bytes[i + 1] == 0x80 && bytes[i + 2] >= 0xa8 && bytes[i + 2] <= 0xae) ||
             (bytes[i + 1] == 0x81 && bytes[i + 2] >= 0xa6 && bytes[i + 2] <= 0xa9)))
            memset(text + i, ' ', 3);
    }
}

void readable_text(struct buffer *out, struct span text, size_t limit)
{
    size_t start = out->size;
    size_t size = MIN(text.size, limit);

    if (!text.size)
        return;
    while (size && size < text.size && ((uint8_t)text.data[size] & 0xc0) == 0x80)
        size--;
    text_append_clean(out, (struct span){text.data, size});
    if (out->size > start) {
        text_blank_controls(out->data + start, out->size - start);
        blank_reorderings(out->data + start, out->size - start);
    }
    buffer_append_string(out, size < text.size ? ELLIPSIS : "");
}

struct row_column row_column_make(struct arena *arena, size_t place, struct span name,
                                  const char *unit)
{
    unit = unit ? unit : unit_of_column(name);

    const struct unit *known = find_unit(unit ? unit : "");
    struct buffer heading SCOPED(buffer_free) = {0};
    struct span stem = column_without_unit(name, unit);

    readable_text(&heading, known->ladder && !stem.size ? name : stem, HEADING_BYTES);
    for (size_t i = 0; i < heading.size; i++) {
        if (heading.data[i] == '_')
            heading.data[i] = ' ';
    }
    if (unit && *unit && !known->ladder) {
        buffer_append_string(&heading, stem.size ? " " : "");
        readable_text(&heading, span_from(unit), UNIT_BYTES);
    }
    return (struct row_column){{arena_copy(arena, name), name.size},
                               unit ? unit : "",
                               arena_copy(arena, buffer_span(&heading)),
                               span_ends_with(name, "_us"),
                               place};
}

void readable_cell(struct buffer *out, const struct row_column *column, const msgpack_object *cell,
                   size_t limit)
{
    double number;

    if (cell->type == MSGPACK_OBJECT_STR) {
        readable_text(out, value_text(cell), limit);
    } else if (value_to_real(cell, &number)) {
        /* It may be an id, which a double would damage. */
        if (!*column->unit && cell->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
            buffer_printf(out, "%" PRIu64, cell->via.u64);
        else if (!*column->unit && cell->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
            buffer_printf(out, "%" PRId64, cell->via.i64);
        else
            buffer_append_string(out, readable_amount(number, column->unit).text);
    } else if (cell->type != MSGPACK_OBJECT_NIL) {
        struct buffer text SCOPED(buffer_free) = {0};

        /* No filter of ours puts anything but text and numbers in a cell. Another's gets JSON. */
        json_append(&text, cell);
        readable_text(out, buffer_span(&text), limit);
    }
}

/* A C++ signature has spaces too, but reads no better for being wrapped. */
bool text_is_prose(struct span text)
{
    size_t spaces = 0;

    text = scope_without_parameters(text);
    for (size_t i = 0; i < text.size; i++)
        spaces += text.data[i] == ' ';
    return spaces >= PROSE_SPACES && !span_contains(text, "::") &&
           !span_starts_with(text, "void ") && !span_contains(text, "=(") &&
           !span_starts_with(text, "%");
}

bool cell_is_empty(const msgpack_object *cell)
{
    return !cell || cell->type == MSGPACK_OBJECT_NIL ||
           (cell->type == MSGPACK_OBJECT_STR && !value_text(cell).size);
}

double cell_number(const msgpack_object *cell)
{
    double number;

    return value_to_real(cell, &number) && isfinite(number) ? number : NAN;
}

size_t hint_place(const char *hint, struct span name)
{
    size_t place = 0;

    for (struct span rest = span_from(hint); rest.data; place++) {
        if (span_equal(span_split(&rest, ','), name))
            return place;
    }
    return SIZE_MAX;
}
