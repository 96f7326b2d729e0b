// Workers read chunks and queue them for one writer, which encrypts them and holds everyone back.
// The fix encrypts in the workers.
#include "tests/workloads/scaling/channel.hpp"
#include "tests/workloads/scaling/common.h"

#include <future>

constexpr size_t CHUNKS = 300;
constexpr size_t CHUNK_SIZE = 16000;
constexpr uint32_t CIPHER_ROUNDS = 350000;

static Channel<uint64_t> outbox(8);

[[gnu::noinline]] static uint64_t encrypt_chunk(uint64_t chunk)
{
    auto left = uint32_t(chunk), right = uint32_t(chunk >> 32);
    for (uint32_t round = 0; round < CIPHER_ROUNDS; round++) {
        left += (right << 4 ^ right >> 5) + round;
        right += (left << 4 ^ left >> 5) + round;
    }
    return uint64_t(left) << 32 | right;
}

static uint64_t read_chunks(Worker worker)
{
    bool is_fixed = has_fix("fix");
    Share share = share_of(worker, CHUNKS);
    for (size_t number = share.first; number < share.end; number++) {
        uint64_t chunk = digest_document(number, CHUNK_SIZE);
        outbox.send(is_fixed ? encrypt_chunk(chunk) : chunk);
    }
    return share.end - share.first;
}

static uint64_t write_chunks()
{
    bool is_fixed = has_fix("fix");
    uint64_t written = 0;
    while (std::optional<uint64_t> chunk = outbox.receive())
        written += is_fixed ? *chunk : encrypt_chunk(*chunk);
    return written;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    std::future<uint64_t> writer = std::async(std::launch::async, write_chunks);
    uint64_t chunks = run_workers(threads, read_chunks);
    outbox.close();
    return print_result(chunks + writer.get());
}
