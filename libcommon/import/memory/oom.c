/* A job's log, of which only the failures to allocate go on. Ranks may print by turns. */
#include "base/text.h"
#include "import/formats.h"
#include "import/memory/failure.h"
#include "import/memory/sites.h"

#include <ctype.h>

/* Sizes are one request's if they differ by less, since some messages give three digits. */
#define SAME_SHARE 0.006
#define ROUNDING_BYTES 256

/* The room for a launcher's labels, and for a time before them. */
#define LABEL_SIZE 100

/* The output of one rank. */
struct voice {
    uint64_t rank;
    struct buffer text; /* the latest, without white space */
    size_t searched;
    bool is_wary; /* its last line may have begun some key words */
    struct message open;
    uint64_t open_line;

    struct failure last; /* which more messages may be about */
    uint64_t last_line;
};

struct job_log {
    struct recorder recorder; /* with no import, failures are only counted */
    struct map voices;        /* by rank */
    struct map pools;         /* their bytes, by device */
    struct voice *latest;
    uint64_t line;
    uint64_t failure_count;
    bool has_warning; /* harmless or not */
};

static bool is_of_xla(enum message_kind kind)
{
    return kind == MESSAGE_XLA_WARNING || kind == MESSAGE_XLA_ERROR;
}

static void add_string(struct recorder *recorder, const char *key, const char *string)
{
    if (*string)
        pack_string(recorder_attribute(recorder, key), string);
}

static void write_failure(struct job_log *log, struct voice *voice)
{
    struct recorder *recorder = &log->recorder;
    struct failure *failure = &voice->last;
    bool is_tpu = failure->kind >= MESSAGE_TPU_COMPILER;
    char name[sizeof "GPU:18446744073709551615"] = "";

    if (!failure->kind || !recorder->import)
        return;

    uint64_t track = snapshot_track(recorder, voice->rank, false);

    if (count_is_known(failure->device))
        (void)snprintf(name, sizeof name, "GPU:%" PRIu64, failure->device);
    recorder_open_op(recorder, span_from(MEMORY_REFUSAL), OOM_CATEGORY);
    add_string(recorder, "ph", "i");
    add_string(recorder, MEMORY_ALLOCATOR, *name ? name : is_tpu ? "The TPU" : "The device");
    add_string(recorder, MEMORY_REFUSER,
               failure->kind == MESSAGE_TPU_COMPILER ? REFUSER_COMPILER
               : is_tpu || is_of_xla(failure->kind)  ? REFUSER_XLA
                                                     : "");
    add_string(recorder, MEMORY_SPACE, failure->space);
    add_string(recorder, MEMORY_SOURCE, failure->source);
    add_string(recorder, "shape", failure->shape);

    uint64_t op = recorder_close_op(recorder, refusal_fields);

    for (size_t i = 0; i < REFUSAL_FIGURE_COUNT; i++)
        recorder_value(recorder, failure->figures[i]);
    recorder_add(recorder, track, op, (int64_t)voice->last_line, (int64_t)voice->last_line,
                 NO_LINK);
}

/* XLA's allocator warns, and then an error follows. Any error may be printed more than once. */
static bool is_about_same(const struct failure *last, const struct failure *next)
{
    double before = (double)last->figures[REFUSAL_REQUESTED];
    double now = (double)next->figures[REFUSAL_REQUESTED];

    if (count_is_known(last->device) && count_is_known(next->device) &&
        last->device != next->device)
        return false;
    if (is_of_xla(last->kind) && next->kind == MESSAGE_XLA_ERROR)
        return MAX(before, now) - MIN(before, now) <= MAX(ROUNDING_BYTES, SAME_SHARE * before);
    return last->kind == next->kind && next->kind != MESSAGE_XLA_WARNING &&
           memcmp(last->figures, next->figures, REFUSAL_MESSAGES * sizeof *last->figures) == 0;
}

static void merge(struct failure *last, const struct failure *next)
{
    for (size_t i = 0; i < REFUSAL_MESSAGES; i++)
        last->figures[i] = count_is_known(last->figures[i]) ? last->figures[i] : next->figures[i];
    last->figures[REFUSAL_MESSAGES] += last->kind == next->kind;
    last->kind = next->kind;
    last->device = MIN(last->device, next->device);
    if (!*last->shape) {
        memcpy(last->shape, next->shape, sizeof last->shape);
        memcpy(last->source, next->source, sizeof last->source);
    }
}

/* A pool is kept for its device, and for a failure that names none. */
static uint64_t *pool_of(struct job_log *log, uint64_t device)
{
    bool fresh = false;
    uint64_t *bytes = map_insert(&log->pools, SPAN_OF(device), sizeof *bytes, &fresh);

    *bytes = fresh ? COUNT_UNKNOWN : *bytes;
    return bytes;
}

static void close_message(struct job_log *log, struct voice *voice, size_t end)
{
    struct failure failure = voice->open.kind
                                 ? failure_read((struct span){voice->text.data, end}, voice->open)
                                 : (struct failure){0};

    log->has_warning |= voice->open.kind == MESSAGE_XLA_WARNING;
    voice->open.kind = MESSAGE_NONE;
    if (failure.kind == MESSAGE_XLA_POOL) {
        *pool_of(log, COUNT_UNKNOWN) = failure.figures[REFUSAL_REQUESTED];
        *pool_of(log, failure.device) = failure.figures[REFUSAL_REQUESTED];
    } else if (failure.kind && is_about_same(&voice->last, &failure)) {
        merge(&voice->last, &failure);
    } else if (failure.kind) {
        write_failure(log, voice);
        if (is_of_xla(failure.kind))
            failure.figures[REFUSAL_CAPACITY] = *pool_of(log, failure.device);
        failure.figures[REFUSAL_MESSAGES] = 1;
        voice->last = failure;
        voice->last_line = voice->open_line;
        log->failure_count++;
    }
}

/* Lines. */

/* torchrun's "[rank3]:" and "[default3]:", mpirun's "[1,3]<stderr>:", and srun's "3: ". */
static uint64_t take_rank(struct span *line)
{
    static const struct {
        const char *before;
        const char *after;
    } labels[] = {{"[rank", "]:"},
                  {"[default", "]:"},
                  {"[1,", "]<stderr>:"},
                  {"[1,", "]<stdout>:"},
                  {"", ": "}};

    for (size_t i = 0; line->data && i < COUNT_OF(labels); i++) {
        size_t size = strlen(labels[i].before);
        const char *at =
            size ? memmem(line->data, MIN(line->size, LABEL_SIZE), labels[i].before, size)
                 : span_trim(*line).data;
        struct span digits = {at ? at + size : line->data, 0};
        struct span rest = span_after(*line, (size_t)(digits.data - line->data));
        uint64_t rank;

        while (at && digits.size < MIN(rest.size, 6) &&
               isdigit((unsigned char)rest.data[digits.size]))
            digits.size++;
        rest = span_after(rest, digits.size);
        if (span_starts_with(rest, labels[i].after) && text_to_unsigned(digits, &rank)) {
            *line = span_after(rest, strlen(labels[i].after));
            return rank;
        }
    }
    return COUNT_UNKNOWN;
}

static void append_uncoloured(struct buffer *out, struct span line)
{
    for (struct span rest = line; rest.data;) {
        buffer_append_span(out, span_split(&rest, '\033'));
        for (size_t i = 1; span_starts_with(rest, "[") && i < rest.size; i++) {
            if (rest.data[i] >= '@') {
                rest = span_after(rest, i + 1);
                break;
            }
        }
    }
}

/* A log that was saved as JSON has its line ends spelt out; a terminal's may be in a box. */
static void append_squeezed(struct buffer *out, struct span line)
{
    char *at = buffer_reserve(out, line.size);

    for (size_t i = 0; i < line.size; i++) {
        if (line.data[i] == '\\' && i + 1 < line.size && line.data[i + 1] == 'n')
            i++;
        else if (line.data[i] > ' ' && (uint8_t)line.data[i] < 0x80)
            *at++ = line.data[i];
    }
    out->size = (size_t)(at - out->data);
}

static void forget_old_text(struct voice *voice)
{
    size_t keep_from = voice->open.kind ? voice->open.start : voice->text.size;
    size_t dropped = keep_from - MIN(keep_from, 2 * MESSAGE_LEAD);

    if (dropped < KIB)
        return;
    memmove(voice->text.data, voice->text.data + dropped, voice->text.size -= dropped);
    voice->searched -= MIN(voice->searched, dropped);
    voice->open.start -= MIN(voice->open.start, dropped);
    voice->open.end -= MIN(voice->open.end, dropped);
}

static void take_line(struct job_log *log, struct span line)
{
    uint64_t rank = take_rank(&line);
    struct voice *voice = map_insert(&log->voices, SPAN_OF(rank), sizeof *voice, NULL);

    /* A line that a terminal has wrapped has its label only once. */
    if (!count_is_known(rank) && log->latest && (log->latest->open.kind || log->latest->is_wary) &&
        log->latest->text.size - log->latest->searched < MESSAGE_SIZE &&
        !span_contains(line, "ut of memory"))
        voice = log->latest;
    else
        voice->rank = rank;
    log->latest = voice;

    bool may_begin = message_may_begin(line);
    size_t from = MAX(voice->searched, voice->text.size - MIN(voice->text.size, MESSAGE_LEAD));

    append_squeezed(&voice->text, line);
    for (struct message next; (may_begin || voice->is_wary) &&
                              (next = message_find(buffer_span(&voice->text), from)).kind;) {
        close_message(log, voice, next.start);
        voice->open = next;
        voice->open_line = log->line;
        from = voice->searched = next.end;
    }
    voice->is_wary = may_begin;
    if (voice->open.kind && voice->text.size - voice->open.end >= MESSAGE_SIZE)
        close_message(log, voice, voice->text.size);
    forget_old_text(voice);
}

/* Leaves a last line that has no end, unless it is very long. A progress bar's lines end in CR. */
static void take_lines(struct job_log *log, struct span *text, bool is_last)
{
    struct buffer plain SCOPED(buffer_free) = {0};

    while (text->size) {
        struct span line = {text->data, 0};

        while (line.size < text->size && line.data[line.size] != '\n' &&
               line.data[line.size] != '\r')
            line.size++;
        if (line.size == text->size && !is_last && line.size < MIB)
            return;
        log->line++;
        plain.size = 0;
        append_uncoloured(&plain, line);
        if (span_trim(buffer_span(&plain)).size)
            take_line(log, buffer_span(&plain));
        *text = span_after(*text, MIN(line.size + 1, text->size));
    }
}

static void finish(struct job_log *log)
{
    for (size_t i = 0; i < log->voices.values.count; i++) {
        struct voice *voice = log->voices.values.items[i];

        close_message(log, voice, voice->text.size);
        write_failure(log, voice);
    }
}

static void job_log_free(struct job_log *log)
{
    for (size_t i = 0; i < log->voices.values.count; i++)
        buffer_free(&((struct voice *)log->voices.values.items[i])->text);
    map_free(&log->voices);
    map_free(&log->pools);
    recorder_free(&log->recorder);
}

static bool read_log(struct job_log *log, struct input *input, struct error *error)
{
    enum next next = NEXT_ITEM;

    for (; next == NEXT_ITEM; next = input_fill(input, error)) {
        take_lines(log, &input->unread, false);
        import_before_read(log->recorder.import);
    }
    take_lines(log, &input->unread, true);
    finish(log);
    return next == NEXT_END;
}

bool oom_recognise(struct span head)
{
    struct job_log log SCOPED(job_log_free) = {0};

    if (!message_may_begin(head))
        return false;
    take_lines(&log, &head, true);
    finish(&log);
    return log.failure_count || log.has_warning;
}

/* Most pieces of most files show at a glance that they have none. */
bool oom_is_in_file(const char *path)
{
    struct input input SCOPED(input_close) = {0};
    struct error error;

    for (bool has_more = input_open(&input, path, &error); has_more;
         has_more = input_fill(&input, &error) == NEXT_ITEM) {
        if (oom_recognise(input.unread))
            return true;
        input.unread =
            span_after(input.unread, input.unread.size - MIN(input.unread.size, 4 * MESSAGE_LEAD));
    }
    return false;
}

static bool read_file(struct import *import, struct error *error)
{
    struct job_log log SCOPED(job_log_free) = {.recorder = {import}};

    bool is_text = format_is_text(import->format);

    /* A log may hold any control character, and so pass for no text. */
    if ((is_text || import->format == FORMAT_UNKNOWN || import->format == FORMAT_MANGLED) &&
        !read_log(&log, import->input, error))
        return false;
    if (!is_text && !log.failure_count)
        return sniff_reject(import->format, "a job's log", error);
    if (import->input->gzip_cut)
        return FAIL(error, "the gzip data is cut short; copy the log again");
    if (!log.failure_count)
        IMPORT_NOTE(import, NOTE_INFO,
                    "it holds no out-of-memory failure of PyTorch's, XLA's or a TPU's");
    recorder_finish(&log.recorder, "job_log", (struct span){0}, 0, 0, NULL);
    return true;
}

static bool search_job_logs(const struct search *search, struct error *error)
{
    (void)error;
    listing_find(search->listing, JOB_LOG_SUFFIXES, search->chosen);
    return true;
}

const struct importer oom_importer = {
    .search = search_job_logs,
    .none_found = "it holds no .log, .txt, .out or .err; name the job's log",
    .read = read_file,
};
