#include "import/memory/failure.h"

#include "base/count.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>

/* The allocator's picture of its pool has so many cells. */
#define MAP_CELLS 100

/* How far the words of one message may lie from its start. */
#define SENTENCE_SIZE ((size_t)120)
#define TORCH_SIZE 1500

static const struct {
    const char *words;
    enum message_kind kind;
} keys[] = {
    {"outofmemory.Triedtoallocate", MESSAGE_TORCH},
    {"error:outofmemory", MESSAGE_DRIVER},
    {"XLAbackendallocating", MESSAGE_XLA_POOL},
    {"XLAbackendwilluseupto", MESSAGE_XLA_POOL},
    {"ranoutofmemorytryingtoallocate", MESSAGE_XLA_WARNING},
    {"Outofmemorywhiletryingtoallocate", MESSAGE_XLA_ERROR},
    {"Outofmemoryallocating", MESSAGE_XLA_ERROR},
    {"Failedtoallocaterequestfor", MESSAGE_XLA_ERROR},
    {"Ranoutofmemoryinmemoryspace", MESSAGE_TPU_COMPILER},
    {"RanoutofmemoryonHBM", MESSAGE_TPU_COMPILER},
    {":Attemptingtoallocate", MESSAGE_TPU_RUNTIME},
    {":Attemptingtoreserve", MESSAGE_TPU_RUNTIME},
};

/* A break may cut one word, so each of the keys has two of these. */
bool message_may_begin(struct span line)
{
    static const char *const pieces[] = {"memory", "ut of",       "allocat",    "XLA backend",
                                         "use up", "request for", "Attempting", "to reserve"};

    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        if (span_contains(line, pieces[i]))
            return true;
    }
    return false;
}

static const char *find(struct span text, const char *words)
{
    return text.size ? memmem(text.data, text.size, words, strlen(words)) : NULL;
}

/* It looks a piece at a time, so that many messages in one line take no quadratic time. */
struct message message_find(struct span text, size_t from)
{
    struct message first = {MESSAGE_NONE};

    for (; from < text.size && !first.kind; from += KIB) {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            size_t size = strlen(keys[i].words);
            const char *at =
                find((struct span){text.data + from, MIN(text.size - from, KIB - 1 + size)},
                     keys[i].words);
            size_t start = at ? (size_t)(at - text.data) : 0;

            if (at && (!first.kind || start < first.start))
                first = (struct message){keys[i].kind, start, start + size};
        }
    }
    return first;
}

/* Pieces of a message. One that is missing is empty. */

static struct span after(struct span text, const char *words)
{
    const char *at = find(text, words);

    return at ? span_after(text, (size_t)(at - text.data) + strlen(words)) : (struct span){0};
}

static struct span until(struct span text, const char *words)
{
    const char *at = find(text, words);

    return (struct span){text.data, at ? (size_t)(at - text.data) : text.size};
}

static struct span at_most(struct span text, size_t size)
{
    return (struct span){text.data, MIN(text.size, size)};
}

static struct span leading(struct span text, const char *characters)
{
    size_t size = 0;

    while (size < text.size && text.data[size] && strchr(characters, text.data[size]))
        size++;
    return at_most(text, size);
}

static uint64_t number_at(struct span text)
{
    uint64_t number;

    return text_to_unsigned(leading(text, "0123456789"), &number) && number <= LARGEST_EXACT
               ? number
               : COUNT_UNKNOWN;
}

/* "1.50GiB", "20.50G" or "512bytes". All units are binary; without one, the message was cut. */
static uint64_t size_at(struct span text)
{
    static const char units[] = "BKMGTP";
    struct span digits = leading(text, "0123456789.");
    const char *unit =
        digits.size < text.size
            ? memchr(units, toupper((unsigned char)text.data[digits.size]), sizeof units - 1)
            : NULL;
    double number;

    if (!unit || !text_to_real(digits, &number))
        return COUNT_UNKNOWN;
    number = round(ldexp(number, 10 * (int)(unit - units)));
    return number <= (double)LARGEST_EXACT ? (uint64_t)number : COUNT_UNKNOWN;
}

static uint64_t size_after(struct span text, const char *words)
{
    return size_at(after(text, words));
}

static uint64_t size_before(struct span text, const char *words)
{
    const char *end = find(text, words);
    size_t start = end ? (size_t)(end - text.data) : 0;

    for (size_t letters = 0;
         start && letters < strlen("bytes") && isalpha((unsigned char)text.data[start - 1]);
         letters++)
        start--;
    while (start && (isdigit((unsigned char)text.data[start - 1]) || text.data[start - 1] == '.'))
        start--;
    return end ? size_at(span_without_prefix(span_after(text, start), ".")) : COUNT_UNKNOWN;
}

/* The messages. Where two wordings are tried, the unknown one is the greater. */

static void read_torch(struct failure *failure, struct span text)
{
    uint64_t *figures = failure->figures;

    text = until(at_most(text, TORCH_SIZE), "Traceback");
    figures[REFUSAL_REQUESTED] = size_at(text);
    failure->device = number_at(after(at_most(text, SENTENCE_SIZE), "GPU"));
    figures[REFUSAL_CAPACITY] =
        MIN(size_before(text, "totalcapacity;"), size_after(after(text, "hasatotalcapac"), "tyof"));
    figures[REFUSAL_FREE] = MIN(size_before(text, "free;"), size_after(text, "ofwhich"));
    figures[REFUSAL_ALLOCATED] =
        MIN(size_before(text, "alreadyallocated"), size_after(text, "Oftheallocatedmemory"));
    figures[REFUSAL_RESERVED] = size_before(text, "reservedintotal");
    if (!count_is_known(figures[REFUSAL_RESERVED]))
        figures[REFUSAL_RESERVED] =
            count_add(figures[REFUSAL_ALLOCATED], MIN(size_before(text, "isreservedbyPyTorchbut"),
                                                      size_before(text, "cached)")));
    figures[REFUSAL_ALLOWED] = size_before(text, "allowed;");
    figures[REFUSAL_OWN] = size_after(text, "thisprocesshas");
    figures[REFUSAL_POOLS] = size_before(text, "allocatedinprivatepools");
}

static void copy_text(char *to, size_t room, struct span text)
{
    if (text.size && text.size < room)
        memcpy(to, text.data, text.size);
}

/* The first of a report's buffers is the largest. */
static void read_buffer(struct failure *failure, struct span report)
{
    struct span buffer = until(report, "====");
    struct span shape = after(buffer, span_contains(buffer, "Subshape:") ? "Subshape:" : "Shape:");
    struct span file = until(after(buffer, "source_file=\""), "\"");
    uint64_t line = number_at(after(buffer, "source_line="));
    struct span dimensions = until(shape, "]");

    failure->figures[REFUSAL_LARGEST] = size_after(buffer, "Size:");
    failure->figures[REFUSAL_UNPADDED] = size_after(buffer, "Unpaddedsize:");
    if (dimensions.size < shape.size)
        copy_text(failure->shape, sizeof failure->shape, at_most(shape, dimensions.size + 1));
    if (file.size && count_is_known(line))
        (void)snprintf(failure->source, sizeof failure->source, "%.*s:%" PRIu64, SPAN_PRINTF(file),
                       line);
}

static uint64_t free_cells(struct span text)
{
    while (text.size) {
        struct span map = leading(text, "*_x");
        uint64_t count = 0;

        for (size_t i = 0; map.size >= MAP_CELLS && i < MAP_CELLS; i++)
            count += map.data[i] == '_';
        if (map.size >= MAP_CELLS)
            return count;
        text = span_after(text, MAX(map.size, 1));
    }
    return COUNT_UNKNOWN;
}

static void read_xla(struct failure *failure, struct span lead, struct span text)
{
    struct span sentence = at_most(text, SENTENCE_SIZE);
    struct span bracket = after(at_most(text, strlen("1023.99GiB(")), "(");
    uint64_t *figures = failure->figures;

    /* The exact number may follow the rounded one, in brackets. */
    figures[REFUSAL_REQUESTED] = bracket.data
                                     ? number_at(span_without_prefix(after(text, "("), "roundedto"))
                                     : COUNT_UNKNOWN;
    if (!count_is_known(figures[REFUSAL_REQUESTED]))
        figures[REFUSAL_REQUESTED] = size_at(text);
    failure->device =
        MIN(number_at(after(lead, "(GPU_")), MIN(number_at(after(sentence, "ondevice")),
                                                 number_at(after(sentence, "ondeviceordinal"))));
    if (failure->kind == MESSAGE_XLA_WARNING)
        figures[REFUSAL_FREE_PCT] = free_cells(text);
    if (span_contains(at_most(text, 2 * strlen("1023.99GiB"
                                               "withfreed_by_count")),
                      "withfreed_by_count") ||
        (failure->kind == MESSAGE_XLA_POOL && !span_starts_with(after(sentence, "for"), "BFC")))
        failure->kind = MESSAGE_NONE;
    figures[REFUSAL_PARAMETERS] = size_after(text, "parameterallocation:");
    figures[REFUSAL_OUTPUTS] = size_after(text, "maybe_live_outallocation:");
    figures[REFUSAL_TEMPORARIES] = size_after(text, "preallocatedtempallocation:");
    read_buffer(failure, after(text, "Peakbuffers:"));
}

static void read_tpu_compiler(struct failure *failure, struct span text)
{
    struct span sentence = at_most(text, 2 * SENTENCE_SIZE);
    struct span totals = at_most(after(text, "usage>="), SENTENCE_SIZE);
    uint64_t *figures = failure->figures;

    copy_text(failure->space, sizeof failure->space, leading(text, "abcdefghijklmnopqrstuvwxyz"));
    figures[REFUSAL_REQUESTED] =
        MIN(size_after(sentence, ".Used"),
            MIN(size_after(sentence, "temporaries("), size_after(sentence, "withsize")));
    figures[REFUSAL_CAPACITY] =
        MIN(size_after(after(sentence, ".Used"), "of"),
            MIN(size_after(sentence, "availableHBM("), size_after(sentence, "andlimit")));
    figures[REFUSAL_PARAMETERS] = size_after(totals, "arguments");
    figures[REFUSAL_TEMPORARIES] = size_after(totals, "program");
    figures[REFUSAL_OUTPUTS] = size_after(text, "Outputsize");
    read_buffer(failure, after(text, "Largestprogramallocations"));
}

struct failure failure_read(struct span text, struct message message)
{
    struct failure failure = {message.kind, COUNT_UNKNOWN};
    size_t lead_size = MIN(message.start, MESSAGE_LEAD);
    struct span lead = {text.data + message.start - lead_size, lead_size};

    for (size_t i = 0; i < REFUSAL_FIGURE_COUNT; i++)
        failure.figures[i] = COUNT_UNKNOWN;
    text = at_most(span_after(text, MIN(message.end, text.size)), MESSAGE_SIZE);
    if (message.kind == MESSAGE_TORCH) {
        read_torch(&failure, text);
    } else if (message.kind == MESSAGE_DRIVER) {
        failure.kind = span_ends_with(lead, "CUDA") || span_ends_with(lead, "HIP") ? failure.kind
                                                                                   : MESSAGE_NONE;
    } else if (message.kind == MESSAGE_TPU_COMPILER) {
        read_tpu_compiler(&failure, text);
    } else if (message.kind == MESSAGE_TPU_RUNTIME) {
        text = at_most(text, 2 * SENTENCE_SIZE);
        failure.figures[REFUSAL_REQUESTED] = size_at(text);
        failure.figures[REFUSAL_FREE] = size_after(text, "Thereare");
        if (!span_contains(text, "notpossible") && !span_ends_with(lead, "devicebuffer"))
            failure.kind = MESSAGE_NONE;
    } else {
        read_xla(&failure, lead, text);
    }
    return failure;
}
