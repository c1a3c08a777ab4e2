#include "base/heap.h"

#include "base/common.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define GROWTH_BYTES (8 * MIB)

static void use_huge_pages(void *memory, size_t size)
{
    size_t into_page = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);

    (void)madvise((char *)memory - into_page, size + into_page, MADV_HUGEPAGE);
}

void heap_expect_filling(void *memory, size_t size)
{
    /* Advising only a part of the mapping would split it, and realloc() would then have to copy. */
    if (size >= GROWTH_BYTES)
        use_huge_pages(memory, malloc_usable_size(memory));
}

void heap_expect_growth(void *latest)
{
#ifdef M_TOP_PAD
    uintptr_t place = (uintptr_t)latest;
    uintptr_t top = (uintptr_t)sbrk(0);

    /* Another allocator has its own places. */
    if (place >= top || top - place > 2 * GROWTH_BYTES)
        return;
    (void)mallopt(M_TOP_PAD, GROWTH_BYTES);
    use_huge_pages(latest, top - place);
#else
    (void)latest;
#endif
}
