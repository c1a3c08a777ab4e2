#include "base/paging.h"

#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

/* Smaller arrays are not worth their pages. */
#define LEAST_BYTES (12 * KIB)

/* A multiple of any size of page. */
#define UNIT_BYTES (64 * KIB)

/* Addresses cost nothing, nor do the file's holes. So an array has room to grow where it is. */
#define SPACE_BYTES ((size_t)1 << 38)
#define ROOM_RATIO 16

#define CACHE_BYTES (16 * MIB)
#define TICK_US 250

/* It stands before each paged array. */
struct region {
    size_t room;
    char padding[56];
};

static struct {
    size_t budget; /* for the whole program */
    size_t page_size;
    int usage_fd;
    int fd;
    char *space;
    volatile size_t used; /* of the space */
} pager;

struct usage {
    size_t resident;
    size_t of_files;
};

/* A signal's handler calls it, so it reads the numbers by itself. */
static struct usage read_usage(void)
{
    char text[128];
    size_t pages[3] = {0};
    ssize_t size = pread(pager.usage_fd, text, sizeof text, 0);

    for (ssize_t i = 0, field = 0; i < size && field < 3; i++) {
        if (text[i] == ' ')
            field++;
        else
            pages[field] = 10 * pages[field] + (size_t)(text[i] - '0');
    }
    return (struct usage){pages[1] * pager.page_size, pages[2] * pager.page_size};
}

/* The pages keep their contents in the file, and come back when they are next touched. */
static void drop_pages(int signal_number)
{
    int earlier_errno = errno;
    struct usage usage = read_usage();

    (void)signal_number;
    /* The rest of the budget is for what is touched before the next tick. */
    if (usage.resident > pager.budget / 3 * 2 && usage.of_files > CACHE_BYTES)
        (void)madvise(pager.space, pager.used, MADV_DONTNEED);
    errno = earlier_errno;
}

/* A timer of the program's own time would tick too seldom: a scan touches 10 MB in a millisecond.
 */
static void start_paging(void)
{
    const struct itimerval ticks = {{0, TICK_US}, {0, TICK_US}};
    const struct sigaction action = {.sa_handler = drop_pages, .sa_flags = SA_RESTART};

    pager.fd = temporary_file_open();
    pager.space = mmap(NULL, SPACE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, pager.fd, 0);
    if (pager.space == MAP_FAILED) {
        /* Under a limit on addresses, the heap is all that there is. */
        pager.space = NULL;
        pager.budget = 0;
        close(pager.fd);
        return;
    }
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &ticks, NULL);
}

void paging_allow(size_t budget_bytes)
{
    if (!pager.page_size)
        pager.usage_fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    pager.page_size = (size_t)sysconf(_SC_PAGESIZE);
    pager.budget = budget_bytes;
}

static struct region *region_of(void *memory)
{
    bool is_paged = pager.space && (uintptr_t)memory - (uintptr_t)pager.space < SPACE_BYTES;

    return is_paged ? (struct region *)memory - 1 : NULL;
}

/* Once there are pages, the heap leaves most of the budget to them. */
static bool is_over_budget(size_t extra_bytes)
{
    size_t budget = pager.space ? pager.budget / 4 : pager.budget;

    if (!budget || read_usage().resident + extra_bytes <= budget)
        return false;
    if (!pager.space)
        start_paging();
    return pager.space;
}

/* Otherwise a full disk would show only as a signal, when the page is written. */
static void claim_disk(const struct region *region, size_t from, size_t to)
{
    do
        errno = posix_fallocate(pager.fd, (const char *)region - pager.space + (off_t)from,
                                (off_t)(to - from));
    while (errno == EINTR);
    if (errno)
        die_of_temporary_file();
}

static struct region *add_region(size_t bytes)
{
    struct region *region = (struct region *)(pager.space + pager.used);
    size_t room = (bytes / UNIT_BYTES + 1) * UNIT_BYTES * ROOM_RATIO;

    if (bytes > SPACE_BYTES || room > SPACE_BYTES - pager.used)
        die_of_memory();
    pager.used += room;
    claim_disk(region, 0, sizeof *region + bytes);
    region->room = room - sizeof *region;
    return region;
}

void *paging_grow(void *memory, size_t old_bytes, size_t bytes)
{
    struct region *region = region_of(memory);

    if (region && bytes <= region->room) {
        claim_disk(region, old_bytes, sizeof *region + bytes);
        return memory;
    }
    if (!region &&
        (bytes < (pager.space ? LEAST_BYTES : UNIT_BYTES) || !is_over_budget(bytes - old_bytes)))
        return xrealloc(memory, 1, bytes);
    region = add_region(bytes);
    if (memory)
        memcpy(region + 1, memory, old_bytes);
    paging_free(memory);
    return region + 1;
}

void paging_free(void *memory)
{
    struct region *region = region_of(memory);

    if (region)
        (void)madvise(region, sizeof *region + region->room, MADV_REMOVE);
    else
        free(memory);
}
