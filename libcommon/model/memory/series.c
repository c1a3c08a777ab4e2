#include "model/memory/series.h"

struct level_summary level_summarise(struct level level)
{
    struct level_summary summary = {0};
    const struct reading *reading;

    for (size_t place = 0; (reading = level_next(level, &place));) {
        if (!summary.count++)
            summary.first = summary.peak = reading;
        if (level_of(level, reading) > level_of(level, summary.peak))
            summary.peak = reading;
        summary.last = reading;
    }
    return summary;
}

size_t series_levels(const struct series *series, struct level levels[2])
{
    bool has_allocator = false;
    bool has_device = false;
    size_t count = 0;

    for (size_t i = 0; i < series->readings.list.count; i++) {
        const struct reading *reading = &series->readings.list.items[i];

        has_allocator |= !isnan(reading->allocated);
        has_device |=
            series->is_log && !isnan(reading->used) && reading->used != reading->allocated;
    }
    if (has_allocator)
        levels[count++] = (struct level){series, true};
    if (has_device)
        levels[count++] = (struct level){series, false};
    return count;
}

static int compare_past_time(const void *time, const void *reading)
{
    return *(const int64_t *)time >= ((const struct reading *)reading)->time ? 1 : -1;
}

static const struct reading *last_until(const struct readings *readings, int64_t time)
{
    size_t place = sorted_place(&time, readings->list.items, readings->list.count,
                                sizeof(struct reading), compare_past_time);

    return place ? &readings->list.items[place - 1] : NULL;
}

double level_at(struct level level, int64_t time)
{
    const struct reading *sample = last_until(&level.series->readings, time);
    const struct reading *aside = last_until(&level.series->asides, time);

    if (aside && !isnan(level_of(level, aside)) && (!sample || aside->time >= sample->time))
        return level_of(level, aside);
    return sample ? level_of(level, sample) : NAN;
}

double series_microseconds(const struct series *series, int64_t time)
{
    return series_seconds(series, (int64_t)series->process->source->origin_ns, time) * 1e6;
}

void series_free(struct series *series)
{
    vector_free(&series->readings.list);
    vector_free(&series->asides.list);
    vector_free(&series->allocations);
    vector_free(&series->refusals);
    vector_free(&series->markers);
    vector_free(&series->restarts);
}

size_t series_peak_place(const struct series *series)
{
    const struct reading *readings = series->readings.list.items;
    size_t peak = series->earlier_count ? series->earlier_count - 1 : 0;

    for (size_t i = peak; i < series->readings.list.count; i++) {
        if (reading_held(&readings[i]) > fmax(reading_held(&readings[peak]), -1))
            peak = i;
    }
    return peak;
}
