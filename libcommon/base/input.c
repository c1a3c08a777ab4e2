#include "base/input.h"

#include "base/gzip.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Small enough to stay in the processor's cache between reading and decoding. */
#define CHUNK_SIZE (128 * KIB)
#define GZIP_MAGIC_SIZE 2

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool read_some(int fd, char *room, size_t *size, struct error *error)
{
    ssize_t count;

    do
        count = read(fd, room, *size);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return FAIL(error, "cannot read: %s", strerror(errno));
    *size = (size_t)count;
    return true;
}

static bool inflate_some(struct input *input, char *room, size_t *size, struct error *error)
{
    for (size_t room_size = *size;; *size = room_size) {
        if (!gzip_inflate(input->gzip, &input->unread_packed, room, size, error))
            return false;
        if (*size)
            return true;
        if (input->unread_packed.size)
            continue;

        size_t count = input->packed.capacity;

        if (!read_some(input->fd, input->packed.data, &count, error))
            return false;
        input->unread_packed = (struct span){input->packed.data, count};
        if (!count) {
            input->gzip_cut = !gzip_is_complete(input->gzip);
            return true;
        }
    }
}

enum next input_fill(struct input *input, struct error *error)
{
    struct buffer *plain = &input->plain;
    size_t size = CHUNK_SIZE;

    if (input->unread.size && input->unread.data != plain->data)
        memmove(plain->data, input->unread.data, input->unread.size);
    plain->size = input->unread.size;

    char *room = buffer_reserve(plain, size);

    input->unread = buffer_span(plain);
    if (!buffer_check(plain, error))
        return NEXT_ERROR;
    if (!(input->gzip ? inflate_some(input, room, &size, error)
                      : read_some(input->fd, room, &size, error)))
        return NEXT_ERROR;
    input->unread.size += size;
    input->filled += size;
    return size ? NEXT_ITEM : NEXT_END;
}

bool input_peek(struct input *input, size_t size, struct error *error)
{
    enum next next = NEXT_ITEM;

    while (input->unread.size < size && next == NEXT_ITEM)
        next = input_fill(input, error);
    return next != NEXT_ERROR;
}

bool input_read_all(struct input *input, size_t limit, struct error *error)
{
    if (!input_peek(input, limit + 1, error))
        return false;
    if (input->unread.size > limit)
        return FAIL(error, "larger than the limit of %zu MiB", limit / MIB);
    return !input->gzip_cut || FAIL(error, "the gzip data is cut short; copy the file again");
}

bool input_attach(struct input *input, int fd, const char *name, struct error *error)
{
    *input = (struct input){.name = name, .fd = fd};
    if (!input_peek(input, GZIP_MAGIC_SIZE, error))
        return false;
    if (!gzip_recognise(input->unread))
        return true;

    struct input plain = *input;

    *input = (struct input){.name = name,
                            .fd = fd,
                            .gzip = gzip_open(),
                            .packed = plain.plain,
                            .unread_packed = plain.unread};
    return input->gzip ? input_peek(input, 1, error) : FAIL_MEMORY(error);
}

bool input_open(struct input *input, const char *path, struct error *error)
{
    if (strcmp(path, "-") == 0)
        return input_attach(input, STDIN_FILENO, input_name(path), error);

    int fd = open(path, O_RDONLY | O_CLOEXEC);

    *input = (struct input){.name = path};
    if (fd < 0)
        return FAIL(error, "cannot open: %s", strerror(errno));

    bool ok = input_attach(input, fd, path, error);

    input->owns_fd = true;
    return ok;
}

void input_close(struct input *input)
{
    if (input->owns_fd)
        close(input->fd);
    gzip_close(input->gzip);
    buffer_free(&input->plain);
    buffer_free(&input->packed);
    *input = (struct input){0};
}
