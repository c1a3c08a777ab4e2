#include "import/telemetry/units.h"

#include "base/csv.h"
#include "base/text.h"
#include "import/telemetry/date.h"

#include <ctype.h>

#define SECONDS(count) ((int64_t)(count)*NS_PER_S)

const struct unit known_units[] = {
    {"mib", 1L << 20, 1L << 20},
    {"bytes", 1, 1},
    {"byte", 1, 1},
    {"kib", 1L << 10, 1L << 10},
    {"gib", 1L << 30, 1L << 30},
    {"tib", 1L << 40, 1L << 40},
    {"kb", 1000, 1L << 10},
    {"mb", 1000000, 1L << 20},
    {"gb", 1000000000, 1L << 30},
    {"tb", 1000000000000, 1L << 40},
    {"b", 1, 1},
    {"ns", .ns = 1},
    {"us", .ns = 1000},
    {"ms", .ns = 1000000},
    {"milliseconds", .ns = 1000000},
    {"seconds", .ns = SECONDS(1)},
    {"secs", .ns = SECONDS(1)},
    {"sec", .ns = SECONDS(1)},
    {"minutes", .ns = SECONDS(60)},
    {"min", .ns = SECONDS(60)},
    {"hours", .ns = SECONDS(3600)},
    {"days", .ns = SECONDS(SECONDS_PER_DAY)},
    {"h", .ns = SECONDS(3600)},
    {"s", .ns = SECONDS(1)},
    {0},
};

const struct unit *unit_find(struct span name)
{
    for (const struct unit *unit = known_units; name.size && unit->name; unit++) {
        if (csv_cell_is(name, unit->name))
            return unit;
    }
    return NULL;
}

struct span unit_split(struct span *cell)
{
    size_t size = cell->size;

    while (size && isalpha((unsigned char)cell->data[size - 1]))
        size--;

    struct span letters = span_after(*cell, size);

    if (letters.size)
        *cell = span_trim(span_without_suffix((struct span){cell->data, size}, "\xc2\xa0"));
    return letters;
}
