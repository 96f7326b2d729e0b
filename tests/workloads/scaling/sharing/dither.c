/* Brightens a large image many times over. Thread n takes every nth pixel, so all threads write
 * every cache line, and none for long. The fix gives each thread a stretch of its own. */
#include "tests/workloads/scaling/common.h"

#include <stdlib.h>

enum {
    PIXELS = 1 << 17,
    PASSES = 2400,
};

static uint32_t *image;

__attribute__((noinline)) static void brighten(Share share, size_t step, uint32_t pass)
{
    volatile uint32_t *pixels = image;
    for (size_t i = share.first; i < share.end; i += step)
        pixels[i] += pass;
}

static uint64_t run_passes(Worker worker)
{
    const bool is_fixed = has_fix("fix");
    const Share share = is_fixed ? share_of(worker, PIXELS) : (Share){(size_t)worker.index, PIXELS};
    for (uint32_t pass = 0; pass < PASSES; pass++)
        brighten(share, is_fixed ? 1 : (size_t)worker.count, pass);
    return 0;
}

int main(int argc, char **argv)
{
    const int threads = parse_arguments(argc, argv, "fix");
    image = calloc(PIXELS, sizeof *image);
    require(image != NULL, "allocate the image");
    run_workers(threads, run_passes);
    return print_result(checksum(image, PIXELS * sizeof *image));
}
