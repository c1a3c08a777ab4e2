#include "stream/ensemble.h"

#include "base/text.h"

/* A member writes into a store of its own, until it is known whether it applies. */
struct seat {
    const struct member *member;
    struct program program;
    struct command command;
    struct store store;
    struct stream_writer writer;
    struct filter filter;
};

struct state {
    struct seat *seats;
    size_t count;
    VECTOR(const struct table_spec *) tables;
    struct map filled;
    struct buffer text;
};

static bool take_seat(struct state *state, struct seat *seat, const struct filter *whole,
                      struct error *error)
{
    const struct analysis *analysis = seat->member->analysis;

    seat->program.name = seat->member->program;
    seat->command.program = &seat->program;
    seat->writer = (struct stream_writer){.command = &seat->command,
                                          .store = &seat->store,
                                          .filled = &state->filled,
                                          .is_quiet = true};
    seat->filter = (struct filter){.settings = seat->member->settings,
                                   .state = calloc(1, MAX(analysis->state_size, (size_t)1)),
                                   .profile = whole->profile,
                                   .writer = &seat->writer};
    if (!seat->filter.state)
        return FAIL_MEMORY(error);
    for (const struct table_spec *const *spec = analysis->tables; *spec; spec++) {
        if (!VECTOR_PUSH(&state->tables, *spec))
            return FAIL_MEMORY(error);
    }
    return !analysis->start || analysis->start(&seat->filter, error);
}

static bool start(struct filter *filter, struct error *error)
{
    const struct ensemble *ensemble = filter->settings;
    struct state *state = filter->state;

    state->seats = calloc(ensemble->count, sizeof *state->seats);
    if (!state->seats)
        return FAIL_MEMORY(error);
    while (state->count < ensemble->count) {
        struct seat *seat = &state->seats[state->count];

        seat->member = &ensemble->members[state->count++];
        if (!take_seat(state, seat, filter, error))
            return false;
    }
    if (!VECTOR_PUSH(&state->tables, NULL))
        return FAIL_MEMORY(error);
    filter->tables = state->tables.items;
    filter->drops_events = true;
    return true;
}

static bool start_source(struct filter *filter, struct source *source, struct error *error)
{
    const struct state *state = filter->state;

    for (struct seat *seat = state->seats; seat < state->seats + state->count; seat++) {
        const struct analysis *analysis = seat->member->analysis;

        if (analysis->source_start && !analysis->source_start(&seat->filter, source, error))
            return false;
    }
    return true;
}

HOT static bool see_event(struct filter *filter, const struct event *event, struct error *error)
{
    const struct state *state = filter->state;

    for (struct seat *seat = state->seats; seat < state->seats + state->count; seat++) {
        if (!seat->member->analysis->event(&seat->filter, event, error))
            return false;
    }
    return true;
}

static bool see_other(struct filter *filter, const struct record *record, struct error *error)
{
    const struct state *state = filter->state;

    for (struct seat *seat = state->seats; seat < state->seats + state->count; seat++) {
        const struct analysis *analysis = seat->member->analysis;

        if (analysis->other && !analysis->other(&seat->filter, record, error))
            return false;
    }
    return true;
}

static bool end_source(struct filter *filter, struct source *source, struct error *error)
{
    const struct state *state = filter->state;

    for (struct seat *seat = state->seats; seat < state->seats + state->count; seat++) {
        const struct analysis *analysis = seat->member->analysis;

        if (analysis->source_end && !analysis->source_end(&seat->filter, source, error))
            return false;
    }
    return true;
}

static void leave_seat(struct seat *seat)
{
    if (seat->filter.state && seat->member->analysis->release)
        seat->member->analysis->release(seat->filter.state);
    free(seat->filter.state);
    stream_writer_free(&seat->writer);
    store_free(&seat->store);
    *seat = (struct seat){seat->member};
}

static bool pass_on(const struct store *store, struct stream_writer *writer, struct error *error)
{
    struct buffer piece = {0};
    bool ok = true;

    for (uint64_t at = 0; ok && at < store->size; at += piece.size) {
        ok = store_read(store, at, MIN(store->size - at, OUTPUT_CHUNK_SIZE), &piece, error);
        buffer_append_span(stream_buffer(writer), buffer_span(&piece));
        ok = ok && stream_commit(writer, error);
    }
    buffer_free(&piece);
    return ok;
}

static bool has_evidence(const struct state *state, const struct member *member)
{
    for (struct span rest = span_from(member->evidence); rest.data;) {
        if (map_find(&state->filled, span_split(&rest, ' ')))
            return true;
    }
    return false;
}

static bool finish(struct filter *filter, struct error *error)
{
    struct state *state = filter->state;

    for (struct seat *seat = state->seats; seat < state->seats + state->count; seat++) {
        const struct member *member = seat->member;

        if (!member->analysis->finish(&seat->filter, error) || !stream_flush(&seat->writer, error))
            return false;
        if (!has_evidence(state, member))
            buffer_append_item(&state->text, ", ", member->program);
        else if (!pass_on(&seat->store, filter->writer, error))
            return false;
        leave_seat(seat);
    }
    if (state->text.size)
        stream_note(filter->writer, NOTE_DETAIL, NULL,
                    "these found nothing to show: %s; run one by itself to see what it needs",
                    buffer_string(&state->text));
    return buffer_check(&state->text, error);
}

static void release(void *context)
{
    struct state *state = context;

    for (size_t i = 0; i < state->count; i++)
        leave_seat(&state->seats[i]);
    free(state->seats);
    VECTOR_FREE(&state->tables);
    map_free(&state->filled);
    buffer_free(&state->text);
}

static const struct table_spec *const no_tables[] = {NULL};

const struct analysis ensemble_analysis = {
    .tables = no_tables,
    .state_size = sizeof(struct state),
    .start = start,
    .source_start = start_source,
    .event = see_event,
    .other = see_other,
    .source_end = end_source,
    .finish = finish,
    .release = release,
};
