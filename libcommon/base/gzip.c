#include "base/gzip.h"

#include "base/limits.h"
#include "base/text.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WRAPPER = 16, /* added to zlib's window bits */
    CHUNK_SIZE = 64 * 1024,
};

struct gzip {
    z_stream stream;
    uint64_t bytes_in;
    uint64_t bytes_out;
    bool between_members;
};

bool gzip_recognise(struct span head)
{
    return span_starts_with(head, "\x1f\x8b");
}

struct gzip *gzip_open(void)
{
    struct gzip *gzip = calloc(1, sizeof *gzip);

    if (gzip && inflateInit2(&gzip->stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK) {
        free(gzip);
        return NULL;
    }
    return gzip;
}

bool gzip_inflate(struct gzip *gzip, struct span *in, char *out, size_t *size, struct error *error)
{
    z_stream *stream = &gzip->stream;
    uInt offered = (uInt)MIN(in->size, (size_t)UINT32_MAX);
    uInt room = (uInt)MIN(*size, (size_t)UINT32_MAX);

    stream->next_in = (const Bytef *)in->data;
    stream->avail_in = offered;
    stream->next_out = (Bytef *)out;
    stream->avail_out = room;

    int status = inflate(stream, Z_NO_FLUSH);

    *in = span_after(*in, offered - stream->avail_in);
    *size = room - stream->avail_out;
    gzip->bytes_in += offered - stream->avail_in;
    gzip->bytes_out += *size;
    if (status != Z_BUF_ERROR)
        gzip->between_members = status == Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(stream);
    if (status == Z_MEM_ERROR)
        return FAIL_MEMORY(error);
    if (status != Z_OK && status != Z_BUF_ERROR)
        return FAIL(error, "the gzip data is damaged: %s (byte %" PRIu64 "); copy the file again",
                    stream->msg ? stream->msg : "no reason given", gzip->bytes_in);
    if (gzip->bytes_out > LIMIT_INFLATED_FREE_BYTES + gzip->bytes_in * LIMIT_INFLATED_RATIO)
        return FAIL(error,
                    "the gzip data inflates past the limit of %d times its size (byte %" PRIu64
                    "); if you trust it, pipe it through zcat",
                    LIMIT_INFLATED_RATIO, gzip->bytes_in);
    return true;
}

bool gzip_is_complete(const struct gzip *gzip)
{
    return gzip->between_members;
}

void gzip_close(struct gzip *gzip)
{
    if (gzip)
        inflateEnd(&gzip->stream);
    free(gzip);
}

static bool inflate_all(struct gzip *gzip, struct span in, size_t limit, struct buffer *out,
                        struct error *error)
{
    size_t size;

    do {
        char *room = buffer_reserve(out, CHUNK_SIZE);

        size = CHUNK_SIZE;
        if (!room)
            return FAIL_MEMORY(error);
        if (!gzip_inflate(gzip, &in, room, &size, error))
            return false;
        out->size += size;
        if (gzip->bytes_out > limit)
            return FAIL(error, "the gzip data inflates past the limit of %zu MiB", limit / MIB);
    } while (in.size || size);
    return gzip_is_complete(gzip) || FAIL(error, "the gzip data is cut short");
}

bool gzip_inflate_all(struct span in, size_t limit, struct buffer *out, struct error *error)
{
    struct gzip *gzip = gzip_open();
    bool ok = gzip ? inflate_all(gzip, in, limit, out, error) : FAIL_MEMORY(error);

    gzip_close(gzip);
    return ok;
}
