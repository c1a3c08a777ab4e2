#include "stream/units.h"

#include "base/text.h"

/* The first words that fit count. */
static const struct {
    const char *unit;
    const char *words;
} units[] = {
    {"GB/s", "gbytes_per_s"},
    {"TFLOP/s", "tflops_per_s"},
    {"bytes/s", "bytes_per_s"},
    {"1/s", "per_s"},
    {"FLOP/B", "flops_per_byte"},
    {"%", "pct"},
    {"ns", "ns"},
    {"us", "us"},
    {"ms", "ms"},
    {"s", "s"},
    {"bytes", "bytes"},
    {"B", "bytes"},
    {"FLOP", "flops"},
};

static bool ends_in_words(struct span name, const char *words)
{
    struct span stem = span_without_suffix(name, words);

    return stem.size < name.size && (!stem.size || span_ends_with(stem, "_"));
}

const char *unit_of_column(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (ends_in_words(name, units[i].words))
            return units[i].unit;
    }
    return NULL;
}

struct span column_without_unit(struct span name, const char *unit)
{
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        if (strcmp(units[i].unit, unit) == 0 && ends_in_words(name, units[i].words))
            return span_without_suffix(span_without_suffix(name, units[i].words), "_");
    }
    return name;
}
