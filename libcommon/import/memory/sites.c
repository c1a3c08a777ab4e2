#include "import/memory/sites.h"

#include "base/text.h"
#include "dialect/memory.h"
#include "stream/log.h"

#include <ctype.h>

/* A stack keeps so many frames, and each name so many bytes. */
#define KEPT_FRAMES 100
#define KEPT_NAME_BYTES 1024

static struct span clipped(struct span text)
{
    return (struct span){text.data, MIN(text.size, KEPT_NAME_BYTES)};
}

void sites_add_frame(struct sites *sites, struct frame frame)
{
    bool fresh = false;

    frame = (struct frame){clipped(frame.file), frame.line, clipped(frame.function)};

    enum author *author = map_insert(&sites->authors, frame.file, sizeof *author, &fresh);
    struct span operation = frame_operation(frame.function);

    if (fresh)
        *author = file_author(frame.file);
    if (operation.size && !sites->frames.count)
        sites->operation = operation;
    if (*author > sites->author) {
        sites->author = *author;
        sites->source = frame;
    }
    if (*author != AUTHOR_NONE && sites->frames.count < KEPT_FRAMES)
        VECTOR_PUSH(&sites->frames, frame);
}

static void append_place(struct buffer *out, struct span file, uint64_t line)
{
    buffer_append_span(out, file);
    if (count_is_known(line))
        buffer_printf(out, ":%" PRIu64, line);
}

static void add_text(struct sites *sites, const char *key)
{
    if (sites->text.size)
        pack_text(recorder_attribute(sites->recorder, key), buffer_span(&sites->text));
    sites->text.size = 0;
}

/* "main (train.py:20);step (train.py:9)" */
static void append_stack(struct sites *sites)
{
    struct buffer *out = &sites->text;

    for (size_t i = sites->frames.count; i--;) {
        const struct frame *frame = &sites->frames.items[i];
        size_t start = out->size;

        buffer_printf(out, "%.*s (", SPAN_PRINTF(frame->function));
        append_place(out, file_name(frame->file), frame->line);
        for (size_t j = start; j < out->size; j++)
            out->data[j] = (char)(out->data[j] == ';' ? ',' : out->data[j]);
        buffer_append_string(out, i ? ");" : ")");
    }
}

uint64_t sites_close(struct sites *sites, const char *name, struct span allocator,
                     const char *const *fields)
{
    recorder_open_op(sites->recorder, span_from(name), SNAPSHOT_CATEGORY);
    pack_string(recorder_attribute(sites->recorder, "ph"), "i");
    pack_text(recorder_attribute(sites->recorder, MEMORY_ALLOCATOR), allocator);
    if (sites->author != AUTHOR_NONE) {
        append_place(&sites->text, sites->source.file, sites->source.line);
        add_text(sites, MEMORY_SOURCE);
        buffer_append_span(&sites->text, sites->source.function);
        add_text(sites, MEMORY_FUNCTION);
    }
    buffer_append_span(&sites->text, sites->operation);
    add_text(sites, MEMORY_OP);
    append_stack(sites);
    add_text(sites, MEMORY_STACK);
    sites->frames.count = 0;
    sites->author = AUTHOR_NONE;
    sites->operation = (struct span){0};
    return recorder_close_op(sites->recorder, fields);
}

void sites_free(struct sites *sites)
{
    map_free(&sites->authors);
    vector_free(&sites->frames);
    buffer_free(&sites->text);
}

uint64_t snapshot_track(struct recorder *recorder, uint64_t rank, bool is_timed)
{
    struct owner *owner = recorder_owner(recorder, rank);

    if (!count_is_known(owner->id)) {
        struct draft process =
            import_define(recorder->import, "process", owner->id = recorder->process_count++);

        owner->rank = rank;
        draft_string(&process, "name", LOG_PROCESS_NAME);
        pack_map(draft_field(&process, "attributes"), 1);
        pack_string(process.buffer, MEMORY_UNTIMED);
        pack_boolean(process.buffer, !is_timed);
    }
    return recorder_thread(recorder, owner, 0);
}

uint64_t rank_in_path(const char *path)
{
    const char *word = strcasestr(path_base(span_from(path)).data, "rank");
    const char *digits = word ? word + strlen("rank") + strspn(word + strlen("rank"), "_-") : "";
    uint32_t most = UINT32_MAX;

    return isdigit((unsigned char)*digits) ? MIN(strtoull(digits, NULL, 10), most) : COUNT_UNKNOWN;
}
