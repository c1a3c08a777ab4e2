#include "base/spool.h"

#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMORY_SIZE (4 * MIB)
#define WINDOW_SIZE TUNED_SIZE(128 * KIB, 256)

const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/tmp";
}

void die_of_temporary_file(void)
{
    die_of_system("%s: cannot write a temporary file: %s; set TMPDIR to a directory with room",
                  temporary_directory(), strerror(errno));
}

int temporary_file_open(void)
{
    struct buffer path SCOPED(buffer_free) = {0};

    buffer_printf(&path, "%s/profpipe-XXXXXX", temporary_directory());

    sigset_t earlier_mask = interrupts_hold();
    int fd = mkostemp(path.data, O_CLOEXEC);

    if (fd < 0 || unlink(path.data) != 0)
        die_of_temporary_file();
    interrupts_restore(&earlier_mask);
    return fd;
}

void spool_append(struct spool *spool, struct span bytes)
{
    spool->size += bytes.size;
    if (spool->tail.size + bytes.size <= MEMORY_SIZE) {
        buffer_append_span(&spool->tail, bytes);
        return;
    }
    if (!spool->owns_file) {
        spool->fd = temporary_file_open();
        spool->owns_file = true;
    }
    if (!write_all(spool->fd, buffer_span(&spool->tail)) || !write_all(spool->fd, bytes))
        die_of_temporary_file();
    spool->tail.size = 0;
}

/* A plain regular file serves as it is. Standard input need not be at its start. */
static bool borrow_file(struct spool *spool, const struct input *input)
{
    struct stat status;

    if (input->gzip || fstat(input->fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        input_has_shrunk(input))
        return false;

    off_t start = lseek(input->fd, 0, SEEK_CUR) - (off_t)input->unread.size;

    if (start < 0 || start + (off_t)input->unread.size > status.st_size)
        return false;
    *spool = (struct spool){
        .size = (uint64_t)(status.st_size - start), .fd = input->fd, .file_start = (uint64_t)start};
    return true;
}

bool spool_from_input(struct spool *spool, struct input *input, struct error *error)
{
    enum next next = NEXT_ITEM;

    if (borrow_file(spool, input))
        return true;
    while (next == NEXT_ITEM) {
        spool_append(spool, input->unread);
        input->unread.size = 0;
        next = input_fill(input, error);
    }
    return next == NEXT_END;
}

bool spool_read(const struct spool *spool, uint64_t offset, size_t size, struct buffer *out,
                struct error *error)
{
    uint64_t file_size = spool->size - spool->tail.size;

    out->size = 0;
    buffer_reserve(out, size + BUFFER_PADDING);
    while (size && offset < file_size) {
        ssize_t count = pread(spool->fd, out->data + out->size, MIN(size, file_size - offset),
                              (off_t)(spool->file_start + offset));

        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return FAIL_FOR_NOW(error, "cannot read: %s", strerror(errno));
        if (count == 0)
            return FAIL_FOR_NOW(error, INPUT_SHRANK);
        out->size += (size_t)count;
        offset += (size_t)count;
        size -= (size_t)count;
    }
    if (size)
        buffer_append(out, spool->tail.data + (offset - file_size), size);
    buffer_pad(out);
    return true;
}

void spool_free(struct spool *spool)
{
    if (spool->owns_file)
        close(spool->fd);
    buffer_free(&spool->tail);
    *spool = (struct spool){0};
}

bool window_move(struct window *window, uint64_t offset, size_t size, struct error *error)
{
    size = MAX(size, WINDOW_SIZE);
    window->offset = offset;
    return spool_read(window->spool, offset, MIN(size, window->spool->size - offset),
                      &window->bytes, error);
}
