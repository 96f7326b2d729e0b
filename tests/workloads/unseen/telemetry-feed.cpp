// Receives encrypted batches of sensor readings and hands them to analysts, which count spikes. The
// one receiver also decrypts, so the analysts starve; "fix" leaves the decrypting to them.
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <numeric>
#include <optional>
#include <thread>
#include <vector>

namespace
{
constexpr uint32_t batches = 850, readings_per_batch = 8192;

struct Batch {
    std::vector<uint32_t> readings;
    bool encrypted;
};

class Channel
{
  public:
    void send(Batch batch)
    {
        std::unique_lock<std::mutex> guard(mutex);
        has_room.wait(guard, [this] { return pending.size() < 16; });
        pending.push_back(std::move(batch));
        has_batch.notify_one();
    }

    std::optional<Batch> take()
    {
        std::unique_lock<std::mutex> guard(mutex);
        has_batch.wait(guard, [this] { return closed || !pending.empty(); });
        if (pending.empty())
            return std::nullopt;
        Batch batch = std::move(pending.front());
        pending.pop_front();
        has_room.notify_one();
        return batch;
    }

    void close()
    {
        const std::lock_guard<std::mutex> guard(mutex);
        closed = true;
        has_batch.notify_all();
    }

  private:
    std::mutex mutex;
    std::condition_variable has_room, has_batch;
    std::deque<Batch> pending;
    bool closed = false;
};

Batch next_batch(uint32_t sequence)
{
    Batch batch{std::vector<uint32_t>(readings_per_batch), true};
    std::iota(batch.readings.begin(), batch.readings.end(), sequence * readings_per_batch);
    return batch;
}

// A toy Feistel cipher.
void decrypt_block(uint32_t &left, uint32_t &right)
{
    for (uint32_t round = 40; round > 0; round--) {
        right -= ((left << 5) ^ (left >> 7)) + round * 0x632be5abu;
        left -= ((right << 3) ^ (right >> 11)) + round;
    }
}

void decrypt_batch(Batch &batch)
{
    for (size_t i = 0; i + 1 < batch.readings.size(); i += 2)
        decrypt_block(batch.readings[i], batch.readings[i + 1]);
    batch.encrypted = false;
}

void receive_feed(Channel &channel, bool forward_encrypted)
{
    for (uint32_t sequence = 0; sequence < batches; sequence++) {
        Batch batch = next_batch(sequence);
        if (!forward_encrypted)
            decrypt_batch(batch);
        channel.send(std::move(batch));
    }
    channel.close();
}

size_t count_spikes(const Batch &batch)
{
    size_t spikes = 0;
    double average = 0;
    for (const uint32_t reading : batch.readings) {
        average += (reading - average) / 20;
        spikes += reading > 1.9 * average;
    }
    return spikes;
}

void analyse_feed(Channel &channel, size_t &spikes)
{
    while (auto batch = channel.take()) {
        if (batch->encrypted)
            decrypt_batch(*batch);
        spikes += count_spikes(*batch);
    }
}
} // namespace

int main(int argc, char **argv)
{
    const int threads = argc > 1 ? std::atoi(argv[1]) : 0;
    if (threads < 1) {
        std::fprintf(stderr, "usage: %s THREADS [fix]\n", argv[0]);
        return 2;
    }
    Channel channel;
    std::vector<size_t> spikes(threads);
    std::vector<std::thread> stages;
    stages.reserve(threads + 1);
    for (size_t &count : spikes)
        stages.emplace_back(analyse_feed, std::ref(channel), std::ref(count));
    stages.emplace_back(receive_feed, std::ref(channel),
                        argc > 2 && std::strcmp(argv[2], "fix") == 0);
    for (auto &stage : stages)
        stage.join();
    std::printf("%zu\n", std::accumulate(spikes.begin(), spikes.end(), size_t{0}));
}
