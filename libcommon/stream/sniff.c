#include "stream/sniff.h"

#include "base/text.h"
#include "base/wire.h"

static const struct {
    const char *what;
    const char *advice;
} formats[] = {
    [FORMAT_UNKNOWN] = {"of no known format",
                        "check that it is the right file, and save text as UTF-8"},
    [FORMAT_EMPTY] = {"empty", "check the program that wrote it"},
    [FORMAT_MANGLED] = {"a binary file that was ruined by being handled as text",
                        "copy it again in binary mode"},
    [FORMAT_STREAM] = {"a profpipe stream", "give it to a filter or a writer, such as roofline"},
    [FORMAT_XPLANE] = {"an XSpace profile", "read it with xplane2msgpack"},
    [FORMAT_HLO_PROTO] = {"an HLO protobuf", "read it with hlo2msgpack"},
    [FORMAT_HLO_TEXT] = {"HLO text", "read it with hlo2msgpack"},
    [FORMAT_SQLITE] = {"an SQLite database", "read it with nsys2msgpack or rocprof2msgpack"},
    [FORMAT_NSYS_REPORT] =
        {"a report of Nsight Systems",
         "export it with nsys export --type sqlite, and read that with nsys2msgpack"},
    [FORMAT_PICKLE] = {"a pickle",
                       "if it is PyTorch's memory snapshot, read it with snapshot2msgpack"},
    [FORMAT_PPROF] = {"a pprof profile", "read it with snapshot2msgpack"},
    [FORMAT_JSON] =
        {"JSON", "read a Chrome trace with trace2msgpack, or a memory log with telemetry2msgpack"},
    [FORMAT_ARCHIVE] = {"an archive, or compressed otherwise than by gzip", "unpack it first"},
    [FORMAT_TEXT] = {"text", "check that it is the right file; telemetry2msgpack reads memory "
                             "logs, and counters2msgpack hardware counters"},
};

static const struct {
    size_t offset;
    const char *bytes;
    enum format format;
} magics[] = {
    {1, "\xa4type\xa6header", FORMAT_STREAM},
    {0, "SQLite format 3", FORMAT_SQLITE},
    {0, "NVIDIA Tegra Profiler Report", FORMAT_NSYS_REPORT},
    {0, "\x80\2", FORMAT_PICKLE},
    {0, "\x80\3", FORMAT_PICKLE},
    {0, "\x80\4", FORMAT_PICKLE},
    {0, "\x80\5", FORMAT_PICKLE},
    {0, "PK\3\4", FORMAT_ARCHIVE},
    {0, "\x28\xb5\x2f\xfd", FORMAT_ARCHIVE},
    {0, "\3757zXZ", FORMAT_ARCHIVE},
    {0, "BZh", FORMAT_ARCHIVE},
    {0, "\x1f\x8b", FORMAT_ARCHIVE},
    {257, "ustar", FORMAT_ARCHIVE},
    {0, "\x1f" REPLACEMENT_CHARACTER, FORMAT_MANGLED},
    {0, REPLACEMENT_CHARACTER "\xef\xbf\xbdtype", FORMAT_MANGLED},
};

static bool has_control_bytes(struct span head)
{
    for (size_t i = 0; i < head.size; i++) {
        uint8_t byte = (uint8_t)head.data[i];

        if (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r' && byte != '\033')
            return true;
    }
    return false;
}

static enum format sniff_text(struct span head)
{
    head = span_trim(head);
    if (span_starts_with(head, "{") || span_starts_with(head, "["))
        return FORMAT_JSON;
    return span_contains(head, "HloModule") || span_starts_with(head, "BufferAssignment:") ||
                   span_starts_with(head, "HloLiveRange")
               ? FORMAT_HLO_TEXT
               : FORMAT_TEXT;
}

/* An XSpace opens with a plane, whose field 1 is a number; an HloProto's is a name. A pprof
 * profile opens with two numbers. */
static enum format sniff_protobuf(struct span head)
{
    struct wire_field outer;
    struct wire_field inner;

    if (!wire_read_head(&head, &outer) || outer.tag != WIRE_TAG(1, WIRE_BYTES))
        return FORMAT_UNKNOWN;
    /* A module by itself opens with its name, and then the name of its entry. */
    if (outer.value && outer.value < head.size &&
        !has_control_bytes((struct span){head.data, outer.value}) &&
        head.data[outer.value] == WIRE_TAG(2, WIRE_BYTES))
        return FORMAT_HLO_PROTO;
    if (!outer.value || !wire_read_head(&head, &inner))
        return FORMAT_UNKNOWN;
    if (inner.tag == WIRE_TAG(1, WIRE_BYTES))
        return FORMAT_HLO_PROTO;
    if (inner.tag == WIRE_TAG(1, WIRE_VARINT) &&
        span_starts_with(head, (const char[]){WIRE_TAG(2, WIRE_VARINT), 0}))
        return FORMAT_PPROF;
    if (inner.tag == WIRE_TAG(1, WIRE_VARINT) || inner.tag == WIRE_TAG(2, WIRE_BYTES))
        return FORMAT_XPLANE;
    return FORMAT_UNKNOWN;
}

/* Binary, yet valid UTF-8 with replacement characters; or converted to CRLF. */
static bool is_mangled(struct span head)
{
    /* The head may end within a character. */
    struct span whole = head;

    while (whole.size && (uint8_t)whole.data[whole.size - 1] >= 0x80)
        whole.size--;
    if (span_starts_with(head, "\r\n"))
        return true;
    if (!span_contains(head, REPLACEMENT_CHARACTER))
        return false;
    for (struct span rest = whole; rest.data;) {
        if (!text_is_clean(span_split(&rest, '\0')))
            return false;
    }
    return true;
}

/* Kineto leaves control characters in names, and may put a space before its first brace. */
static bool is_json_with_controls(struct span head)
{
    struct span text = span_trim(head);

    if (span_starts_with(text, "["))
        text = span_trim(span_after(text, 1));
    return span_starts_with(text, "{") && span_starts_with(span_trim(span_after(text, 1)), "\"");
}

enum format sniff_format(const struct input *input)
{
    struct span head = {input->unread.data, MIN(input->unread.size, SNIFF_SIZE)};

    if (!head.size)
        return FORMAT_EMPTY;
    for (size_t i = 0; i < COUNT_OF(magics); i++) {
        if (head.size > magics[i].offset &&
            span_starts_with(span_after(head, magics[i].offset), magics[i].bytes))
            return magics[i].format;
    }
    if (!has_control_bytes(head) || is_json_with_controls(head))
        return sniff_text(head);
    return input->encoding || is_mangled(head) ? FORMAT_MANGLED : sniff_protobuf(head);
}

bool sniff_reject(enum format format, const char *wanted, struct error *error)
{
    return FAIL(error, "not %s: it is %s; %s", wanted, formats[format].what,
                formats[format].advice);
}
