// Converts clips on worker threads, each watched by a supervisor that polls a flag in a tight
// loop. The fix has the supervisor join its worker.
#include "tests/workloads/scaling/common.h"

#include <atomic>
#include <thread>

constexpr size_t CLIPS = 1200;
constexpr size_t CLIP_SIZE = 20000;

static std::atomic<size_t> next_clip;

struct alignas(CACHE_LINE) Conversion {
    std::atomic<bool> is_done{false};
    uint64_t digest = 0;
};

static void convert_clips(Conversion *conversion)
{
    uint64_t digest = 0;
    for (size_t clip = next_clip++; clip < CLIPS; clip = next_clip++)
        digest += digest_document(clip, CLIP_SIZE);
    conversion->digest = digest;
    conversion->is_done.store(true, std::memory_order_release);
}

[[gnu::noinline]] static void await_conversion(const Conversion &conversion)
{
    while (!conversion.is_done.load(std::memory_order_acquire)) {
    }
}

static uint64_t supervise(Worker)
{
    Conversion conversion;
    std::thread converter(convert_clips, &conversion);
    if (!has_fix("fix"))
        await_conversion(conversion);
    converter.join();
    return conversion.digest;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, "fix"), supervise));
}
