#include "base/heap.h"

#include "base/common.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define GROWTH_BYTES (8 * MIB)

void heap_expect_growth(void *latest)
{
#ifdef M_TOP_PAD
    uintptr_t place = (uintptr_t)latest;
    uintptr_t top = (uintptr_t)sbrk(0);
    size_t into_page = place % (size_t)sysconf(_SC_PAGESIZE);

    /* Another allocator has its own places. */
    if (place >= top || top - place > 2 * GROWTH_BYTES)
        return;
    (void)mallopt(M_TOP_PAD, GROWTH_BYTES);
    (void)madvise((char *)latest - into_page, top - place + into_page, MADV_HUGEPAGE);
#else
    (void)latest;
#endif
}
