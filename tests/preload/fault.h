/*
 * Which call goes wrong. Each call that could adds a byte to the file $FAULT_TALLY, so that all the
 * processes of a script count together, and a test learns how many there were. The one that makes
 * it $FAULT_AT bytes long is the one.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

/* Counts a call. Below 0 before the faulty one, 0 for it, and above 0 after it. */
static inline long fault_count(void)
{
    const char *tally = getenv("FAULT_TALLY");
    const char *at = getenv("FAULT_AT");
    int earlier_errno = errno;
    int fd = tally && at ? open(tally, O_WRONLY | O_APPEND) : -1;
    long place = -1;

    if (fd >= 0) {
        if (writev(fd, &(struct iovec){".", 1}, 1) == 1)
            place = lseek(fd, 0, SEEK_CUR) - strtol(at, NULL, 10);
        close(fd);
    }
    errno = earlier_errno;
    return place;
}
