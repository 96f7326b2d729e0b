#include "analysis/import/allocator.h"

#include <malloc.h>

/* Bytes from which a block has a mapping of its own: what glibc starts out with, and the most that
 * it would raise that to. */
#define LOWEST_MAPPING_SIZE (128 << 10)
#define HIGHEST_MAPPING_SIZE (32 << 20)

/* glibc raises the size whenever a larger block is freed. The tracks would then grow in the heap,
 * by copying, and leave holes of a tenth of their size. */
void weft_allocator_begin_loading(void)
{
    mallopt(M_MMAP_THRESHOLD, LOWEST_MAPPING_SIZE);
    mallopt(M_TRIM_THRESHOLD, LOWEST_MAPPING_SIZE);
}

void weft_allocator_end_loading(void)
{
    malloc_trim(0);
}

/* Once it has been set, glibc adjusts neither size, and each block would cost its page faults. */
void weft_allocator_reuse_blocks(void)
{
    mallopt(M_MMAP_THRESHOLD, HIGHEST_MAPPING_SIZE);
    mallopt(M_TRIM_THRESHOLD, 2 * HIGHEST_MAPPING_SIZE);
}
