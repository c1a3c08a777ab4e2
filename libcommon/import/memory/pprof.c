/* JAX's device memory profiles: the arrays and the programs that are live at one moment. */
#include "base/limits.h"
#include "base/text.h"
#include "base/wire.h"
#include "dialect/memory.h"
#include "import/memory/memory.h"
#include "import/memory/sites.h"
#include "pprof.pb-c.h"

/* Functions that are inlined at one place. */
#define MOST_LINES 16
#define LONGEST_LABEL 100

struct heap {
    const Pprof__Profile *profile;
    size_t count_place; /* among a sample's values */
    size_t bytes_place;
    struct map locations;
    struct map functions;
    struct map totals; /* by allocator */
    struct recorder recorder;
    struct sites sites;
};

static struct span string_at(const struct heap *heap, uint64_t place)
{
    return place < heap->profile->n_strings ? wire_span(heap->profile->strings[place])
                                            : (struct span){0};
}

static size_t find_type(const struct heap *heap, const char *name)
{
    for (size_t i = 0; i < heap->profile->n_sample_types; i++) {
        if (span_is(string_at(heap, heap->profile->sample_types[i]->name), name))
            return i;
    }
    return SIZE_MAX;
}

static struct span label_of(const struct heap *heap, const Pprof__Sample *sample, const char *key)
{
    for (size_t i = 0; i < sample->n_labels; i++) {
        struct span text = string_at(heap, sample->labels[i]->text);

        if (span_is(string_at(heap, sample->labels[i]->key), key))
            return (struct span){text.data, MIN(text.size, LONGEST_LABEL)};
    }
    return (struct span){0};
}

static struct span allocator_of(const struct heap *heap, const Pprof__Sample *sample)
{
    struct span device = label_of(heap, sample, "device");

    if (span_is(label_of(heap, sample, "kind"), "executable"))
        return span_from(MEMORY_EXECUTABLES);
    return device.size ? device : span_from("device");
}

static uint64_t value_of(const Pprof__Sample *sample, size_t place)
{
    return place < sample->n_values && sample->values[place] >= 0 ? (uint64_t)sample->values[place]
                                                                  : COUNT_UNKNOWN;
}

static uint64_t *total_of(struct heap *heap, const Pprof__Sample *sample)
{
    return map_insert(&heap->totals, allocator_of(heap, sample), sizeof(uint64_t), NULL);
}

static void add_frames(struct heap *heap, const Pprof__Location *location)
{
    for (size_t i = 0; location && i < MIN(location->n_lines, MOST_LINES); i++) {
        const Pprof__Function *function =
            map_recall(&heap->functions, location->lines[i]->function_id);

        if (function)
            sites_add_frame(&heap->sites, (struct frame){string_at(heap, function->file),
                                                         location->lines[i]->number,
                                                         string_at(heap, function->name)});
    }
}

static void write_sample(struct heap *heap, uint64_t track, const Pprof__Sample *sample)
{
    struct recorder *recorder = &heap->recorder;

    for (size_t i = 0; i < sample->n_location_ids; i++)
        add_frames(heap, map_recall(&heap->locations, sample->location_ids[i]));

    uint64_t op =
        sites_close(&heap->sites, MEMORY_HELD, allocator_of(heap, sample), MEMORY_SAMPLE_FIELDS);

    recorder_value(recorder, value_of(sample, heap->bytes_place));
    recorder_value(recorder, value_of(sample, heap->count_place));
    recorder_value(recorder, *total_of(heap, sample));
    recorder_add(recorder, track, op, 0, 0, NO_LINK);
}

static void heap_free(struct heap *heap)
{
    map_free(&heap->locations);
    map_free(&heap->functions);
    map_free(&heap->totals);
    recorder_free(&heap->recorder);
    sites_free(&heap->sites);
}

bool pprof_read(struct import *import, struct error *error)
{
    struct heap heap SCOPED(heap_free) = {.recorder = {import}};

    if (!input_read_all(import->input, LIMIT_PPROF_BYTES, error))
        return false;

    const Pprof__Profile *profile = heap.profile =
        wire_unpack(&pprof__profile__descriptor, import->input->unread, &heap.locations.arena);

    if (!profile || !profile->n_strings || import->input->gzip_cut)
        return FAIL(error, "the pprof profile is cut short or damaged; save it again");
    heap.sites.recorder = &heap.recorder;
    heap.count_place = find_type(&heap, "allocations");
    heap.bytes_place = find_type(&heap, "space");
    if (heap.bytes_place == SIZE_MAX)
        return FAIL(error, "the pprof profile is not of a device's memory; write one with "
                           "jax.profiler.save_device_memory_profile()");
    for (size_t i = 0; i < profile->n_locations; i++)
        map_remember(&heap.locations, profile->locations[i]->id, profile->locations[i]);
    for (size_t i = 0; i < profile->n_functions; i++)
        map_remember(&heap.functions, profile->functions[i]->id, profile->functions[i]);
    for (size_t i = 0; i < profile->n_samples; i++) {
        uint64_t *total = total_of(&heap, profile->samples[i]);

        if ((*total = count_add(*total, value_of(profile->samples[i], heap.bytes_place))) >
            LARGEST_EXACT)
            return FAIL(error, "the pprof profile is damaged: a size is missing, or is past "
                               "belief; save it again");
    }

    uint64_t track = snapshot_track(&heap.recorder, rank_in_path(import->path), false);

    for (size_t i = 0; i < profile->n_samples; i++)
        write_sample(&heap, track, profile->samples[i]);
    IMPORT_NOTE(
        import, profile->n_samples ? NOTE_DETAIL : NOTE_WARNING, "%s",
        profile->n_samples
            ? "it shows the arrays of one moment, and so no true peak and no program's temporaries"
            : "it holds no arrays; save it while they are live");
    recorder_finish(&heap.recorder, "pprof", (struct span){0}, 0, 0, NULL);
    return true;
}
