/* A trace's syntax: {"traceEvents": [{"ph": ..., "args": {...}}, ...], ...}, or the list. */
#include "import/trace/trace.h"

#include "base/sniff.h"
#include "base/text.h"
#include "import/trace/tracker.h"
#include "stream/attributes.h"
#include "stream/json_input.h"
#include "stream/logdir.h"
#include "stream/value.h"

#include <endian.h>

#define DEEPEST_IGNORED 1000

enum level {
    LEVEL_START,
    LEVEL_HEADER, /* within the outer object */
    LEVEL_LIST,
    LEVEL_EVENT,
    LEVEL_ARGUMENTS,
    LEVEL_END,
};

/* Those beside the scalars that are worth keeping. Others, such as "stackFrames", can be vast. */
static const char *const header_containers[] = {"deviceProperties", "distributedInfo"};

/* Padded with zeros, so that each can be compared as one word. */
static const char field_keys[TRACE_FIELD_COUNT][sizeof(uint64_t)] = {"ph",  "cat", "name", "pid",
                                                                     "tid", "ts",  "dur"};

struct parser {
    struct tracker tracker;
    enum level level;
    bool is_bare;
    bool has_list;
    size_t ignored_depth;

    struct buffer key; /* of the value that comes next */
    struct json_packer packer;
    struct trace_event event;
    struct map places; /* of the arguments, by name */
    struct buffer header;
    size_t header_count;
};

static bool is_container(struct json_token token)
{
    return token.kind == JSON_OPEN_OBJECT || token.kind == JSON_OPEN_ARRAY;
}

static bool ignore(struct parser *parser, struct json_token token, struct error *error)
{
    parser->ignored_depth += is_container(token);
    parser->ignored_depth -= token.kind == JSON_CLOSE;
    return parser->ignored_depth < DEEPEST_IGNORED ||
           FAIL(error, "a value is nested past the limit of %d", DEEPEST_IGNORED);
}

/* Packs the key, and the first token of the value; json_pack() takes any others. */
static bool start_value(struct parser *parser, struct buffer *names, struct buffer *values,
                        struct json_token token, struct error *error)
{
    parser->packer.unclean_strings +=
        !pack_text(names, (struct span){buffer_string(&parser->key), parser->key.size});
    parser->packer.out = values;
    return buffer_check(names, error) && json_pack(&parser->packer, token, error);
}

static bool take_header_value(struct parser *parser, struct json_token token, struct error *error)
{
    struct span key = buffer_span(&parser->key);
    bool is_kept = !is_container(token) && parser->header.size < MIB;

    if (span_is(key, "traceEvents") && token.kind == JSON_OPEN_ARRAY) {
        parser->level = LEVEL_LIST;
        parser->has_list = true;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(header_containers); i++)
        is_kept |= span_is(key, header_containers[i]);
    if (!is_kept)
        return ignore(parser, token, error);
    parser->header_count++;
    return start_value(parser, &parser->header, &parser->header, token, error);
}

/* TRACE_FIELD_COUNT if the key names none. */
static enum trace_field find_field(struct span key)
{
    uint64_t word = 0;
    enum trace_field field = 0;

    if (!key.size || key.size >= sizeof word || !key.data[key.size - 1])
        return TRACE_FIELD_COUNT;
    for (size_t i = key.size; i--;)
        word = word << 8 | (uint8_t)key.data[i];
    word = htole64(word);
    while (field < TRACE_FIELD_COUNT && memcmp(field_keys[field], &word, sizeof word) != 0)
        field++;
    return field;
}

static bool take_event_value(struct parser *parser, struct json_token token, struct error *error)
{
    struct span key = buffer_span(&parser->key);

    if (token.kind == JSON_OPEN_OBJECT && span_is(key, "args")) {
        parser->level = LEVEL_ARGUMENTS;
        return true;
    }

    enum trace_field field = find_field(key);

    if (field == TRACE_FIELD_COUNT || is_container(token))
        return ignore(parser, token, error);
    parser->event.texts[field].size = 0;
    buffer_append_span(&parser->event.texts[field], token.text);
    return buffer_check(&parser->event.texts[field], error);
}

static enum attribute_place find_place(struct parser *parser, struct span name)
{
    enum attribute_place *known = map_find(&parser->places, name);

    if (!known && parser->places.values.count < LIMIT_ATTRIBUTES) {
        known = map_insert(&parser->places, name, sizeof *known, NULL);
        if (known)
            *known = attribute_place(name);
    }
    return known ? *known : attribute_place(name);
}

static bool take_argument(struct parser *parser, struct json_token token, struct error *error)
{
    struct trace_event *event = &parser->event;
    struct span name = buffer_span(&parser->key);
    enum attribute_place place = find_place(parser, name);
    int64_t number;

    /* XLA writes every number as a string. */
    if (token.kind == JSON_STRING && !span_is(name, "name") && text_is_integer(token.text))
        token.kind = JSON_NUMBER;
    if (place == PLACE_CORRELATION && token.kind == JSON_NUMBER && !event->has_correlation_id) {
        event->has_correlation_id = text_to_unsigned(token.text, &event->correlation_id);
        if (event->has_correlation_id || text_to_signed(token.text, &number))
            return true;
    }
    if (event->constant_count + event->value_count == LIMIT_ATTRIBUTES)
        return FAIL(error, "an event passes the limit of %d arguments", LIMIT_ATTRIBUTES);

    bool repeats =
        place == PLACE_UNTIL_CROWDED || (place == PLACE_BY_VALUE && token.kind != JSON_NUMBER);

    if (place != PLACE_OP && (!repeats || parser->tracker.is_crowded)) {
        event->value_count++;
        return start_value(parser, &event->field_names, &event->values, token, error);
    }
    event->has_hlo_op |= span_is(name, "hlo_op");
    event->has_hlo_category |= span_is(name, "hlo_category");
    event->constant_count++;
    return start_value(parser, &event->constants, &event->constants, token, error);
}

static bool close_level(struct parser *parser, struct error *error)
{
    enum level closed = parser->level;

    parser->level = closed == LEVEL_HEADER || (closed == LEVEL_LIST && parser->is_bare)
                        ? LEVEL_END
                        : closed - 1;
    return closed != LEVEL_EVENT || tracker_add(&parser->tracker, &parser->event, error);
}

HOT static bool take(void *context, struct json_token token, struct error *error)
{
    struct parser *parser = context;

    /* A trace that went through a data frame has ids such as 3.0. */
    if (token.kind == JSON_NUMBER && span_ends_with(token.text, ".0"))
        token.text.size -= 2;
    if (parser->packer.depth)
        return json_pack(&parser->packer, token, error);
    if (parser->ignored_depth)
        return ignore(parser, token, error);
    if (token.kind == JSON_CLOSE)
        return close_level(parser, error);
    if (token.kind == JSON_KEY) {
        parser->key.size = 0;
        buffer_append_span(&parser->key, token.text);
        return buffer_check(&parser->key, error);
    }
    switch (parser->level) {
    case LEVEL_ARGUMENTS:
        return take_argument(parser, token, error);
    case LEVEL_EVENT:
        return take_event_value(parser, token, error);
    case LEVEL_HEADER:
        return take_header_value(parser, token, error);
    case LEVEL_LIST:
        parser->level = LEVEL_EVENT;
        trace_event_clear(&parser->event);
        return token.kind == JSON_OPEN_OBJECT || FAIL(error, "an event is not an object");
    default:
        parser->is_bare = parser->has_list = token.kind == JSON_OPEN_ARRAY;
        parser->level = parser->is_bare ? LEVEL_LIST : LEVEL_HEADER;
        return true;
    }
}

static void show_progress(void *context)
{
    struct import *import = ((struct parser *)context)->tracker.import;

    progress_show(&import->writer->progress, import->input->name, import->input->filled, 0);
}

/* A bare list may be left open, or end in a comma, so that a tracer can append to it. */
static bool is_allowed_end(const struct parser *parser, const struct json_reading *reading)
{
    return parser->is_bare && parser->level == LEVEL_LIST &&
           parser->tracker.import->counts.events && !parser->tracker.import->input->gzip_cut &&
           (reading->is_cut || reading->last_byte == ']');
}

static bool read_tokens(struct parser *parser, struct error *error)
{
    struct import *import = parser->tracker.import;
    const struct trace_settings *settings = import->settings;
    struct json_reading reading = {.take = take, .progress = show_progress, .context = parser};

    if (json_read(&reading, import->input, error) ||
        (reading.is_malformed && is_allowed_end(parser, &reading)))
        return parser->has_list ||
               FAIL(error, "not a Chrome trace: it is JSON with no list called traceEvents");
    if (!reading.is_malformed)
        return false;
    if (!import->counts.events)
        return FAIL(error, "%s; no event comes before that, so copy or export it again",
                    error->message);
    if (!settings->salvage)
        return FAIL(error, "%s; copy it again, or keep the events before that with --salvage",
                    error->message);
    import->counts.incomplete = true;
    stream_note(import->writer, NOTE_WARNING, NULL,
                "%s: %s; salvaged %" PRIu64 " event%s, and lost whatever came after",
                import->input->name, error->message, import->counts.events,
                plural(import->counts.events));
    /* A value of the header may be among what is broken. */
    if (parser->packer.depth && parser->level == LEVEL_HEADER)
        parser->header_count--;
    return true;
}

static bool finish(struct parser *parser, struct error *error)
{
    msgpack_zone *zone = msgpack_zone_new(4 * KIB);
    struct buffer packed = {0};
    msgpack_object header;

    pack_map(&packed, parser->header_count);
    buffer_append_span(&packed, buffer_span(&parser->header));
    parser->tracker.unclean_strings += parser->packer.unclean_strings;

    struct span bytes = buffer_span(&packed);
    bool ok = ((zone && !packed.failed && !parser->header.failed) || FAIL_MEMORY(error)) &&
              value_unpack(&bytes, zone, &header, error) &&
              tracker_finish(&parser->tracker, &header, error);

    if (zone)
        msgpack_zone_free(zone);
    buffer_free(&packed);
    return ok;
}

static bool read_trace(struct import *import, struct error *error)
{
    struct parser parser = {.tracker.import = import};

    if (!input_peek(import->input, SNIFF_SIZE, error))
        return false;

    enum format format = sniff_format(import->input->unread);

    if (format != FORMAT_JSON) {
        sniff_reject(format, "a Chrome trace in UTF-8", error);
        return false;
    }

    struct draft source = draft_open(stream_buffer(import->writer), "source");

    draft_string(&source, "file", import->path);
    draft_string(&source, "format", "trace");
    pack_unsigned(draft_field(&source, "tick_ps"), 1);

    bool ok = read_tokens(&parser, error) && finish(&parser, error);

    tracker_free(&parser.tracker);
    trace_event_free(&parser.event);
    buffer_free(&parser.key);
    buffer_free(&parser.header);
    map_free(&parser.places);
    return ok;
}

/* JAX may also leave a perfetto_trace.json.gz, which holds the same events. */
static bool search(struct import *import, const char *directory, struct paths *paths,
                   struct error *error)
{
    static const char *const telling[] = {".trace.json", ".kineto.json", NULL};
    static const char *const any[] = {".json", NULL};
    size_t count_before = paths->list.count;

    if (!logdir_search(import, directory, telling, paths, error) ||
        (paths->list.count == count_before && !logdir_search(import, directory, any, paths, error)))
        return false;
    return paths->list.count > count_before ||
           FAIL(error, "%s: there is no *.json below it; name the trace", directory);
}

const struct importer trace_importer = {.search = search, .read = read_trace};
