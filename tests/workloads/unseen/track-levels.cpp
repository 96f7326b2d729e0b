// Filters the tracks of a recording block by block and measures their energy. Every short block
// starts threads of its own; "fix" starts them once, and each takes its tracks through all blocks.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

namespace
{
constexpr int track_count = 8, blocks = 4400, block_samples = 1024;

class alignas(128) Track
{
  public:
    explicit Track(uint32_t seed) : noise(seed)
    {
    }

    void process_block()
    {
        for (int i = 0; i < block_samples; i++) {
            const double sample = band_pass(next_sample());
            squares += sample * sample;
        }
    }

    double energy() const
    {
        return squares;
    }

  private:
    double next_sample()
    {
        noise = noise * 1664525u + 1013904223u;
        return noise / 2147483648.0 - 1;
    }

    double band_pass(double sample)
    {
        low += 0.2 * band;
        band += 0.2 * (sample - low - 0.5 * band);
        return band;
    }

    uint32_t noise;
    double low = 0, band = 0, squares = 0;
};

template <typename Body>
void for_each_track(std::vector<Track> &tracks, int threads, const Body &body)
{
    const auto share = [&](int first) {
        for (int i = first; i < track_count; i += threads)
            body(tracks[i]);
    };
    std::vector<std::thread> team;
    team.reserve(threads);
    for (int i = 0; i < threads; i++)
        team.emplace_back(share, i);
    for (auto &member : team)
        member.join();
}

void render_by_block(std::vector<Track> &tracks, int threads)
{
    for (int block = 0; block < blocks; block++)
        for_each_track(tracks, threads, [](Track &track) { track.process_block(); });
}

void render_by_track(std::vector<Track> &tracks, int threads)
{
    for_each_track(tracks, threads, [](Track &track) {
        for (int block = 0; block < blocks; block++)
            track.process_block();
    });
}
} // namespace

int main(int argc, char **argv)
{
    const int threads = argc > 1 ? std::atoi(argv[1]) : 0;
    if (threads < 1) {
        std::fprintf(stderr, "usage: %s THREADS [fix]\n", argv[0]);
        return 2;
    }
    std::vector<Track> tracks;
    tracks.reserve(track_count);
    for (uint32_t i = 0; i < track_count; i++)
        tracks.emplace_back(i);

    if (argc > 2 && std::strcmp(argv[2], "fix") == 0)
        render_by_track(tracks, threads);
    else
        render_by_block(tracks, threads);

    double loudest = 0;
    for (const Track &track : tracks)
        loudest = std::max(loudest, track.energy());
    std::printf("%.3f\n", loudest);
}
