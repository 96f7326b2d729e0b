#include "analysis/import/input.h"

#include "analysis/import/decompress.h"
#include "analysis/model/parallel.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Bytes of events, below which another thread costs more than it saves. */
#define SIZE_PER_THREAD (256 << 10)

/* So many keep the state machine, which is one of them, busy with any format. */
#define MAX_THREADS 8

uint32_t weft_input_threads(const WeftInput *input, uint64_t size)
{
    if (input->options->threads > 0)
        return input->options->threads;
    const uint32_t wanted = (uint32_t)MIN(size / SIZE_PER_THREAD, MAX_THREADS);
    return wanted > 1 ? MIN(wanted, weft_parallel_cpu_count()) : 1;
}

WeftStretch weft_input_stretch(const WeftInput *input, uint64_t size)
{
    const WeftLoadOptions *options = input->options;
    return (WeftStretch){.wanted =
                             size >= options->min_stretch_size ? options->stretch : (WeftRange){0}};
}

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

/* The tightest memory.max of this process's cgroup and those above it. */
static uint64_t read_cgroup_limit(void)
{
    g_autofree char *groups = NULL;
    char *path = g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL)
                     ? strstr(groups, "0::/")
                     : NULL;
    uint64_t limit = UINT64_MAX;
    for (char *end = path ? strchrnul(path, '\n') : NULL; end; end = strrchr(path, '/')) {
        *end = '\0';
        g_autofree char *file =
            g_strconcat("/sys/fs/cgroup", path + strlen("0::"), "/memory.max", NULL);
        g_autofree char *text = NULL;
        if (g_file_get_contents(file, &text, NULL, NULL) && g_ascii_isdigit(*text))
            limit = MIN(limit, g_ascii_strtoull(text, NULL, 10));
    }
    return limit;
}

size_t weft_input_stream_limit(void)
{
    struct rlimit space, data;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    const uint64_t cap = MIN(read_cgroup_limit(), MIN(space.rlim_cur, data.rlim_cur));
    return (size_t)MIN(cap / 2, weft_memory_input_limit());
}
