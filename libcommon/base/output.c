#include "base/output.h"

#include "base/interrupt.h"
#include "base/search.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A roomy pipe lets its two ends run on without waking each other. */
#define PIPE_SIZE (1 << 20)

bool write_all(int fd, struct span bytes)
{
    while (bytes.size) {
        ssize_t count = write(fd, bytes.data, bytes.size);

        if (count < 0 && errno != EINTR)
            return false;
        bytes = span_after(bytes, (size_t)MAX(count, 0));
    }
    return true;
}

static bool fail_to_write(struct output *output, struct error *error)
{
    error_set(error, errno == EPIPE ? ERROR_CLOSED_PIPE : ERROR_SYSTEM, "%s: cannot write: %s",
              buffer_string(&output->name), strerror(errno));
    return false;
}

static void remove_temporary(void *context, const struct error *error)
{
    struct output *output = context;

    (void)error;
    if (output->temporary.size)
        unlink(buffer_string(&output->temporary));
}

static bool open_temporary(struct output *output, const char *path, mode_t mode,
                           struct error *error)
{
    /* Replace the file that a link points to, not the link. */
    char *resolved = realpath(path, NULL);

    if (!resolved && errno == ENOMEM)
        die_of_memory();
    buffer_append_string(&output->target, resolved ? resolved : path);
    free(resolved);

    const char *target = buffer_string(&output->target);
    const char *slash = strrchr(target, '/');

    buffer_printf(&output->temporary, "%.*s.profpipe-XXXXXX", slash ? (int)(slash + 1 - target) : 0,
                  target);
    interrupts_hold();
    output->fd = mkostemp(output->temporary.data, O_CLOEXEC);
    if (output->fd < 0) {
        output->temporary.size = 0;
        return fail_to_write(output, error);
    }
    output->owns_fd = true;
    output->removal = (struct last_act){remove_temporary, output};
    last_act_add(&output->removal);
    return fchmod(output->fd, mode) == 0 || fail_to_write(output, error);
}

/* The file behind such a name is someone's redirection, and not ours to replace. */
static bool names_descriptor(const char *path)
{
    return string_starts_with(path, "/dev/fd/") || string_starts_with(path, "/dev/std") ||
           string_starts_with(path, "/proc/");
}

static mode_t usual_mode(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return 0666 & ~mask;
}

bool output_is_new(const char *path, struct error *error)
{
    struct stat status;

    return lstat(path, &status) != 0 ||
           FAIL(error, "%s: it exists, and is never replaced; remove it, or give another name",
                path);
}

bool output_open_new(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.is_new = true};
    buffer_append_string(&output->name, path);
    return output_is_new(path, error) && open_temporary(output, path, usual_mode(), error);
}

bool output_open(struct output *output, const char *path, struct error *error)
{
    bool is_standard = !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    struct stat status;

    *output = (struct output){.fd = STDOUT_FILENO};
    buffer_append_string(&output->name, is_standard ? "standard output" : path);
    if (!is_standard) {
        bool exists = stat(path, &status) == 0;

        if (!names_descriptor(path) && (!exists || S_ISREG(status.st_mode)))
            return open_temporary(output, path, exists ? status.st_mode & 0777 : usual_mode(),
                                  error);
        output->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (output->fd < 0)
            return fail_to_write(output, error);
    }
    output->owns_fd = true;
    output->is_terminal = isatty(output->fd);
    (void)fcntl(output->fd, F_SETPIPE_SZ, PIPE_SIZE);
    return true;
}

void output_flush(struct output *output)
{
    struct error error;

    if (output->temporary.size && interrupts_are_pending())
        die_of_system("%s: interrupted", buffer_string(&output->name));
    if (!write_all(output->fd, buffer_span(&output->buffer)) &&
        !(errno == EPIPE && output->may_go_unread)) {
        fail_to_write(output, &error);
        die(&error);
    }
    output->buffer.size = 0;
}

bool output_finish(struct output *output, struct error *error)
{
    output_flush(output);
    output->owns_fd = false;
    return close(output->fd) == 0 || fail_to_write(output, error);
}

/* Some file systems have no such rename, but have links; the old name then goes at the close. */
static bool publish_new(struct output *output, struct error *error)
{
    const char *from = buffer_string(&output->temporary);
    const char *to = buffer_string(&output->target);

    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && link(from, to) == 0) || fail_to_write(output, error);
}

bool output_publish(struct output *output, struct error *error)
{
    if (output->is_new)
        return publish_new(output, error);
    if (output->temporary.size &&
        rename(buffer_string(&output->temporary), buffer_string(&output->target)) != 0)
        return fail_to_write(output, error);
    output->temporary.size = 0;
    return true;
}

static bool swap_names(struct output *output)
{
    return renameat2(AT_FDCWD, buffer_string(&output->temporary), AT_FDCWD,
                     buffer_string(&output->target), RENAME_EXCHANGE) == 0;
}

/* Where the file system cannot swap, the old file is lost, as by any rename. */
static bool publish_for_now(struct output *output, struct error *error)
{
    output->is_swapped = output->temporary.size && swap_names(output);
    return output->is_swapped || output_publish(output, error);
}

static void withdraw(struct output *output)
{
    if (output->is_swapped)
        (void)swap_names(output);
    else if (output->target.size)
        unlink(buffer_string(&output->target));
}

bool output_publish_all(struct output *outputs, size_t count, struct error *error)
{
    size_t published = 0;

    while (published < count && publish_for_now(&outputs[published], error))
        published++;
    if (published == count)
        return true;
    while (published)
        withdraw(&outputs[--published]);
    return false;
}

void output_close(struct output *output)
{
    if (output->owns_fd)
        close(output->fd);
    remove_temporary(output, NULL);
    last_act_withdraw(&output->removal);
    buffer_free(&output->buffer);
    buffer_free(&output->name);
    buffer_free(&output->target);
    buffer_free(&output->temporary);
    *output = (struct output){0};
}

static void remove_directory(void *context, const struct error *error)
{
    const struct new_directory *directory = context;
    char part[PATH_MAX];

    (void)error;
    if (!directory->made)
        return;
    for (struct span rest = span_from(directory->path); rest.size >= directory->made;
         rest = path_parent(rest)) {
        if (snprintf(part, sizeof part, "%.*s", (int)rest.size, rest.data) < (int)sizeof part)
            rmdir(part);
    }
}

bool output_make_directory(struct new_directory *directory, const char *path, struct error *error)
{
    struct buffer part SCOPED(buffer_free) = {0};

    *directory = (struct new_directory){path, .removal = {remove_directory, directory}};
    last_act_add(&directory->removal);
    interrupts_hold();
    for (const char *next = path; *next; next++) {
        buffer_append_char(&part, *next);
        if (*next == '/' || (next[1] != '/' && next[1] != '\0'))
            continue;
        if (mkdir(buffer_string(&part), 0777) == 0)
            directory->made = directory->made ? directory->made : part.size;
        else if (errno != EEXIST)
            return FAIL_SYSTEM(error, "%s: cannot make the directory: %s", part.data,
                               strerror(errno));
    }
    return true;
}

void output_settle_directory(struct new_directory *directory, bool is_kept)
{
    if (!is_kept)
        remove_directory(directory, NULL);
    last_act_withdraw(&directory->removal);
}
