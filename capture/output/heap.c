#include "capture/output/heap.h"

#include "capture/output/page_packer.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

/* A round may allocate megabytes of stack copies that the next frees. Handing them back to the
 * kernel each time would cost more in page faults than all the copying does. */
#define KEPT_FREE_MEMORY (64 << 20)
#define LARGEST_KEPT_BLOCK (16 << 20)

void weft_heap_warm(void)
{
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_MEMORY);
    mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    const size_t page_size = (size_t)sysconf(_SC_PAGESIZE), size = LARGEST_KEPT_BLOCK / 2;
    /* Huge pages take a fifth of the time to supply and to give back. They span the blocks' ends,
     * so all are marked before any is filled. */
    static const int steps[] = {MADV_HUGEPAGE, MADV_POPULATE_WRITE};
    while (blocks->len * size < WEFT_MAX_HELD_PAGES)
        g_ptr_array_add(blocks, g_malloc(size));
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++) {
        for (guint i = 0; i < blocks->len; i++) {
            char *block = blocks->pdata[i];
            madvise(block - (uintptr_t)block % page_size, size + page_size, steps[step]);
        }
    }
}
