#include "analysis/processes.h"

#include "base/pattern.h"
#include "base/text.h"
#include "device/identify.h"

#define ALL_KINDS ((1U << KIND_COUNT) - 1)

static const struct column process_columns[] = {
    {"host", COLUMN_TEXT},      {"pid", COLUMN_ANY},     {"name", COLUMN_TEXT},
    {"kind", COLUMN_TEXT},      {"device", COLUMN_TEXT}, {"model", COLUMN_TEXT},
    {"events", COLUMN_INTEGER}, {"reason", COLUMN_TEXT},
};

static const struct column track_columns[] = {
    {"host", COLUMN_TEXT},      {"pid", COLUMN_ANY},     {"process", COLUMN_TEXT},
    {"tid", COLUMN_ANY},        {"name", COLUMN_TEXT},   {"role", COLUMN_TEXT},
    {"events", COLUMN_INTEGER}, {"reason", COLUMN_TEXT},
};

static const struct table_spec processes_spec = {
    .name = "processes",
    .title = "Hosts and devices",
    TABLE_COLUMNS(process_columns),
};

static const struct table_spec tracks_spec = {
    .name = "tracks",
    .title = "Threads, streams and derived tracks",
    TABLE_COLUMNS(track_columns),
};

/* A CPU device is no process of its own, but a number on its ops. */
struct cpu_device {
    uintptr_t process;
    uint64_t ordinal;
};

struct processes {
    unsigned kept_kinds; /* a bit for each */
    struct pattern pattern;
    uint64_t match_count;

    struct catalog catalog;
    struct detection detection;
    struct map cpu_devices;
    VECTOR(uint64_t) ordinals;
    struct buffer devices;
    struct buffer reason;
};

static bool parse_kinds(const char *list, unsigned *kinds, struct error *error)
{
    for (struct span rest = span_from(list); rest.data;) {
        struct span name = span_split(&rest, ',');
        enum device_kind kind = device_kind_find(name);

        if (kind == KIND_COUNT)
            return FAIL_USAGE(error, "--keep takes gpu, tpu, cpu, host or other, not '%.*s'",
                              SPAN_PRINTF(name));
        *kinds |= 1U << kind | (kind == KIND_HOST ? 1U << KIND_CPU : 0);
    }
    return true;
}

static bool start(struct filter *filter, struct error *error)
{
    const struct processes_settings *settings = filter->settings;
    struct processes *state = filter->state;

    state->kept_kinds = settings->keep ? 0 : ALL_KINDS;
    filter->selects = filter->makes_stale = settings->keep || settings->match;
    return parse_kinds(settings->keep, &state->kept_kinds, error) &&
           (!settings->match ||
            pattern_compile(&state->pattern, "--match", settings->match, error)) &&
           catalog_load(&state->catalog, settings->devices_file, error);
}

/* Makes the processes that match, and only those, GPUs. */
static void apply_pattern(struct processes *state, struct source *source)
{
    for (size_t i = 0; i < source->processes.count; i++) {
        struct process *process = source->processes.items[i];

        if (process && (pattern_fits(&state->pattern, process->name) ||
                        pattern_fits(&state->pattern, process->label))) {
            process->kind = device_kind_name(KIND_GPU);
            process->reason = "its name fits --match";
            state->match_count++;
        } else if (process && state->detection.processes.items[i].kind == KIND_GPU) {
            process->kind = device_kind_name(KIND_OTHER);
            process->reason = "its name does not fit --match";
        }
    }
}

static bool start_source(struct filter *filter, struct source *source, struct error *error)
{
    struct processes *state = filter->state;

    if (state->pattern.is_set) {
        if (!detect(&state->detection, source, error))
            return false;
        apply_pattern(state, source);
    }
    return pattern_check(&state->pattern, error) && detect(&state->detection, source, error);
}

static bool is_kept(const struct processes *state, const struct process *process)
{
    return process && state->kept_kinds >> state->detection.processes.items[process->id].kind & 1;
}

static bool keep(struct filter *filter, const struct record *record)
{
    return is_kept(filter->state,
                   record->type == RECORD_EVENT ? record->event.track->process : record->process);
}

static bool see_event(struct filter *filter, const struct event *event, struct error *error)
{
    struct processes *state = filter->state;
    struct cpu_device device = {(uintptr_t)event->track->process, event->op->device_ordinal};

    return !(event->op->kind & (OP_CPU | OP_CPU_OLD)) ||
           map_insert(&state->cpu_devices, SPAN_OF(device), 0, NULL) || FAIL_MEMORY(error);
}

/* The overrides go into the stream, for the filters that follow. */
static bool end_source(struct filter *filter, struct source *source, struct error *error)
{
    struct processes *state = filter->state;

    for (size_t i = 0; state->pattern.is_set && i < source->processes.count; i++) {
        const struct process *process = source->processes.items[i];

        if (is_kept(state, process) && process->kind) {
            struct draft draft = draft_open(stream_buffer(filter->writer), "process");

            pack_unsigned(draft_field(&draft, "id"), process->id);
            draft_string(&draft, "kind", process->kind);
            draft_string(&draft, "reason", process->reason);
        }
    }
    return stream_commit(filter->writer, error);
}

static int compare_ordinals(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool list_devices(struct processes *state, const struct process *process,
                         const struct detected_process *detected, struct error *error)
{
    char name[DEVICE_NAME_SIZE];

    state->ordinals.count = state->devices.size = 0;
    if (device_kind_is_accelerator(detected->kind) &&
        !VECTOR_PUSH(&state->ordinals, detected->ordinal))
        return FAIL_MEMORY(error);
    for (size_t i = 0; detected->kind == KIND_CPU && i < state->cpu_devices.values.count; i++) {
        struct cpu_device device;

        memcpy(&device, map_key(state->cpu_devices.values.items[i]).data, sizeof device);
        if (device.process == (uintptr_t)process && !VECTOR_PUSH(&state->ordinals, device.ordinal))
            return FAIL_MEMORY(error);
    }
    VECTOR_SORT(&state->ordinals, compare_ordinals);
    for (size_t i = 0; i < state->ordinals.count; i++)
        buffer_append_item(
            &state->devices, " ",
            device_name((struct device){detected->kind, state->ordinals.items[i]}, name));
    return buffer_check(&state->devices, error);
}

static bool write_process(struct table *table, struct processes *state,
                          const struct process *process, struct error *error)
{
    const struct detected_process *detected = &state->detection.processes.items[process->id];
    const char *model_name = NULL;
    uint64_t events = 0;

    state->reason.size = 0;
    buffer_append_string(&state->reason, detected->reason);
    if (device_kind_is_accelerator(detected->kind)) {
        const struct device_model *model = identify(&state->catalog, process, detected->kind);

        if (!model)
            return FAIL_MEMORY(error);
        model_name = model->name;
        buffer_append_item(&state->reason, "; ", "");
        identify_describe(&state->reason, process);
    }
    if (!list_devices(state, process, detected, error) || !buffer_check(&state->reason, error))
        return false;
    for (const struct track *track = process->tracks; track; track = track->next)
        events += track->event_count;
    table_text(table, process_host(process));
    table_value(table, &process->pid);
    table_text(table, process->name);
    table_text(table, device_kind_name(detected->kind));
    table_text(table, buffer_string(&state->devices));
    table_text(table, model_name);
    table_count(table, events);
    table_text(table, buffer_string(&state->reason));
    return table_end_row(table, error);
}

static bool write_processes(struct table *table, struct processes *state,
                            const struct source *source, struct error *error)
{
    for (size_t i = 0; i < source->processes.count; i++) {
        const struct process *process = source->processes.items[i];

        if (is_kept(state, process) && !write_process(table, state, process, error))
            return false;
    }
    return true;
}

static bool write_tracks(struct table *table, struct processes *state, const struct source *source,
                         struct error *error)
{
    for (size_t i = 0; i < source->tracks.count; i++) {
        const struct track *track = source->tracks.items[i];

        if (!track || !is_kept(state, track->process))
            continue;
        table_text(table, source->host);
        table_value(table, &track->process->pid);
        table_text(table, track->process->name);
        table_value(table, &track->tid);
        table_text(table, track->name);
        table_text(table, track_role_name(state->detection.tracks.items[i].role));
        table_count(table, track->event_count);
        table_text(table, state->detection.tracks.items[i].reason);
        if (!table_end_row(table, error))
            return false;
    }
    return true;
}

static bool write_table(struct filter *filter, const struct table_spec *spec, struct error *error)
{
    struct processes *state = filter->state;
    struct table table = table_open(filter->writer, spec);
    bool is_main = spec == &processes_spec;

    for (size_t i = 0; i < filter->profile->sources.count; i++) {
        const struct source *source = filter->profile->sources.items[i];

        if (!detect(&state->detection, source, error) ||
            !(is_main ? write_processes : write_tracks)(&table, state, source, error))
            return false;
    }
    if (is_main && !table.row_count)
        stream_note(filter->writer, NOTE_WARNING, spec->name,
                    "the input has no process of the kind to be kept; run gpu-pid-detect with no "
                    "option to see what it has");
    return table_close(&table, error);
}

static bool finish(struct filter *filter, struct error *error)
{
    struct processes *state = filter->state;

    if (state->pattern.is_set && !state->match_count)
        stream_note(filter->writer, NOTE_WARNING, NULL,
                    "no process's name fits --match, so there is no GPU; run gpu-pid-detect with "
                    "no option to see the names");
    return write_table(filter, &processes_spec, error) && write_table(filter, &tracks_spec, error);
}

static void release(void *context)
{
    struct processes *state = context;

    pattern_free(&state->pattern);
    catalog_free(&state->catalog);
    detection_free(&state->detection);
    map_free(&state->cpu_devices);
    VECTOR_FREE(&state->ordinals);
    buffer_free(&state->devices);
    buffer_free(&state->reason);
}

static const struct table_spec *const tables[] = {&processes_spec, &tracks_spec, NULL};

const struct analysis processes_analysis = {
    .tables = tables,
    .state_size = sizeof(struct processes),
    .start = start,
    .source_start = start_source,
    .keep = keep,
    .event = see_event,
    .source_end = end_source,
    .finish = finish,
    .release = release,
};
