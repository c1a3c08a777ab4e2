#include "model/phrase.h"

#include <math.h>
#include <stdio.h>

#define FINDING_SIZE 1024

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase bytes_phrase(double bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;

    if (isnan(bytes))
        return (struct phrase){"an unknown amount"};
    for (; fabs(bytes) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    return phrase_of("%.3g %s", bytes, units[unit]);
}

struct phrase seconds_phrase(double seconds)
{
    static const struct {
        double from_s;
        double size_s;
        const char *name;
    } units[] = {{172800, 86400, "days"}, {7200, 3600, "h"},       {120, 60, "min"},
                 {0.9995, 1, "s"},        {0.0009995, 1e-3, "ms"}, {0, 1e-6, "us"}};
    size_t unit = 0;

    while (unit + 1 < COUNT_OF(units) && seconds < units[unit].from_s)
        unit++;
    return phrase_of("%.3g %s", seconds / units[unit].size_s, units[unit].name);
}

uint64_t bytes_at_stake(double bytes)
{
    return bytes > 0 ? (uint64_t)fmin(bytes, (double)LARGEST_EXACT) : 0;
}

void add_worded_finding(const struct table *table, struct finding finding, const char *format,
                        va_list arguments)
{
    char text[FINDING_SIZE];

    (void)vsnprintf(text, sizeof text, format, arguments);
    finding.text = text;
    table_finding(table, &finding);
}

void add_finding(const struct table *table, enum severity severity, double time_us, double bytes,
                 const char *format, ...)
{
    struct finding finding = {severity, .time_us = time_us, .bytes = bytes_at_stake(bytes)};
    va_list arguments;

    va_start(arguments, format);
    add_worded_finding(table, finding, format, arguments);
    va_end(arguments);
}
