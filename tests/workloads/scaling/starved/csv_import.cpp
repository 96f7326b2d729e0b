// The main thread parses batches of records for four consumers, which index them in a tenth of the
// time. With one thread it indexes them itself. The fix leaves the parsing to the consumers.
#include "tests/workloads/scaling/channel.hpp"
#include "tests/workloads/scaling/common.h"

#include <atomic>
#include <thread>
#include <vector>

constexpr size_t CONSUMERS = 4;
constexpr size_t QUEUE_LENGTH = 32;
constexpr size_t BATCHES = 500;
constexpr size_t BATCH_FIELDS = 290000;
constexpr size_t KEYS_SIZE = 3800;

static Channel<uint64_t> batches(QUEUE_LENGTH);
static std::atomic<uint64_t> indexed;
static bool is_fixed;

[[gnu::noinline]] static uint64_t parse_batch(uint64_t batch)
{
    for (uint64_t field = 0; field < BATCH_FIELDS; field++)
        batch = (batch ^ (batch >> 29) ^ field) * 0xbf58476d1ce4e5b9;
    return batch;
}

[[gnu::noinline]] static void index_batch(uint64_t batch)
{
    indexed += digest_document(is_fixed ? parse_batch(batch) : batch, KEYS_SIZE);
}

static void consume_batches()
{
    while (std::optional<uint64_t> batch = batches.receive())
        index_batch(*batch);
}

[[gnu::noinline]] static void read_batches(bool has_consumers)
{
    for (uint64_t number = 0; number < BATCHES; number++) {
        uint64_t batch = is_fixed ? number : parse_batch(number);
        if (has_consumers)
            batches.send(batch);
        else
            index_batch(batch);
    }
    batches.close();
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    is_fixed = has_fix("fix");
    std::vector<std::thread> consumers(threads > 1 ? CONSUMERS : 0);
    for (std::thread &consumer : consumers)
        consumer = std::thread(consume_batches);
    read_batches(!consumers.empty());
    for (std::thread &consumer : consumers)
        consumer.join();
    return print_result(indexed);
}
