/*
 * For LD_PRELOAD: makes $FAULT happen at an exact point in a program's work on files.
 *
 *     full       that write to a file, and all after it, find no room
 *     rename     that rename finds no room
 *     shrink     the file $FAULT_FILE loses its second half before that read of it
 *     interrupt  the process group gets signal $FAULT_SIGNAL after that call, of any kind here
 */
#include "fault.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define REAL(name, symbol) ((__typeof__(name) *)dlsym(RTLD_NEXT, symbol))

static bool fault_is(const char *name)
{
    const char *fault = getenv("FAULT");

    return fault && strcmp(fault, name) == 0;
}

/* Passes on the result of a call. */
static long then_interrupt(long result)
{
    const char *number = getenv("FAULT_SIGNAL");

    if (fault_is("interrupt") && number && fault_count() == 0)
        kill(0, (int)strtol(number, NULL, 10));
    return result;
}

static void shrink(int fd)
{
    const char *path = getenv("FAULT_FILE");
    struct stat named;
    struct stat opened;

    if (fault_is("shrink") && path && stat(path, &named) == 0 && fstat(fd, &opened) == 0 &&
        named.st_dev == opened.st_dev && named.st_ino == opened.st_ino && fault_count() == 0)
        (void)!truncate(path, named.st_size / 2);
}

static int no_room(void)
{
    errno = ENOSPC;
    return -1;
}

ssize_t read(int fd, void *data, size_t size)
{
    shrink(fd);
    return then_interrupt(REAL(read, "read")(fd, data, size));
}

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    shrink(fd);
    return then_interrupt(REAL(pread, "pread64")(fd, data, size, offset));
}

ssize_t write(int fd, const void *data, size_t size)
{
    struct stat status;

    if (fault_is("full") && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        fault_count() >= 0)
        return no_room();
    return then_interrupt(REAL(write, "write")(fd, data, size));
}

int mkostemp(char *path, int flags)
{
    return (int)then_interrupt(REAL(mkostemp, "mkostemp64")(path, flags));
}

int mkdir(const char *path, mode_t mode)
{
    return (int)then_interrupt(REAL(mkdir, "mkdir")(path, mode));
}

int rename(const char *from, const char *to)
{
    if (fault_is("rename") && fault_count() == 0)
        return no_room();
    return (int)then_interrupt(REAL(rename, "rename")(from, to));
}

int renameat2(int from_fd, const char *from, int to_fd, const char *to, unsigned flags)
{
    return (int)then_interrupt(REAL(renameat2, "renameat2")(from_fd, from, to_fd, to, flags));
}
