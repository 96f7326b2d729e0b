#include "analysis/import/input.h"

#include <sys/mman.h>
#include <unistd.h>

bool weft_input_advance(const WeftInput *input, double fraction, GError **error)
{
    const WeftLoadOptions *options = input->options;
    if (options->progress)
        options->progress(CLAMP(fraction, 0, 1), options->progress_data);
    return !g_cancellable_set_error_if_cancelled(options->cancellable, error);
}

void weft_input_release(const WeftInput *input, const void *part, size_t size)
{
    if (!input->is_mapped)
        return;
    uintptr_t page_mask = (uintptr_t)sysconf(_SC_PAGESIZE) - 1;
    uintptr_t from = (uintptr_t)part & ~page_mask;
    uintptr_t to = ((uintptr_t)part + size) & ~page_mask;
    madvise((void *)from, to - from, MADV_DONTNEED);
}
