// Healthy: a pool makes thumbnails, while a second pool has nothing to do and the main thread
// wakes on a timer.
#include "tests/workloads/scaling/channel.hpp"
#include "tests/workloads/scaling/common.h"

#include <chrono>
#include <future>

constexpr size_t PICTURES = 320;
constexpr size_t PICTURE_SIZE = 60000;
constexpr int UPLOAD_THREADS = 6;
constexpr std::chrono::milliseconds TICK(20);

static Channel<size_t> pictures(PICTURES);
static Channel<size_t> uploads(PICTURES);

static uint64_t drain(Channel<size_t> &channel)
{
    uint64_t result = 0;
    while (std::optional<size_t> picture = channel.receive())
        result += digest_document(*picture, PICTURE_SIZE);
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "");
    auto uploaders = std::async(std::launch::async, run_workers, UPLOAD_THREADS,
                                [](Worker) { return drain(uploads); });
    auto scalers = std::async(std::launch::async, run_workers, threads,
                              [](Worker) { return drain(pictures); });
    for (size_t picture = 0; picture < PICTURES; picture++)
        pictures.send(picture);
    pictures.close();

    while (scalers.wait_for(TICK) == std::future_status::timeout) {
    }
    uploads.close();
    return print_result(scalers.get() + uploaders.get());
}
