// Scores customers by the pairs of related products that they bought, and then bootstraps the mean
// score. Wholesalers, whose baskets are far larger, have the lowest customer numbers, so one thread
// gets them all; "fix" schedules dynamically. The smaller fault is that one thread does the whole
// bootstrap; "fix-bootstrap" shares that out instead.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <omp.h>
#include <random>
#include <string>
#include <vector>

namespace
{
constexpr int customers = 4096, wholesalers = 270, resamples = 4400;
using Basket = std::vector<uint64_t>; // each product is its set of tags

std::vector<Basket> load_baskets()
{
    std::mt19937_64 random(11);
    std::vector<Basket> baskets(customers);
    for (int customer = 0; customer < customers; customer++) {
        baskets[customer].resize(customer < wholesalers ? 600 + random() % 300 : 5 + random() % 40);
        std::generate(baskets[customer].begin(), baskets[customer].end(), std::ref(random));
    }
    return baskets;
}

bool related(uint64_t first, uint64_t second)
{
    return __builtin_popcountll(first & second) > 20;
}

uint64_t related_pairs(const Basket &basket)
{
    uint64_t pairs = 0;
    for (size_t i = 0; i < basket.size(); i++)
        for (size_t j = 0; j < i; j++)
            pairs += related(basket[i], basket[j]);
    return pairs;
}

std::vector<uint64_t> score_customers(const std::vector<Basket> &baskets, bool dynamic)
{
    std::vector<uint64_t> scores(customers);
    omp_set_schedule(dynamic ? omp_sched_dynamic : omp_sched_static, dynamic ? 4 : 0);
#pragma omp parallel for schedule(runtime)
    for (int customer = 0; customer < customers; customer++)
        scores[customer] = related_pairs(baskets[customer]);
    return scores;
}

uint64_t resampled_mean(const std::vector<uint64_t> &scores, int seed)
{
    std::minstd_rand random(seed + 1);
    uint64_t sum = 0;
    for (int i = 0; i < customers; i++)
        sum += scores[random() % customers];
    return sum / customers;
}

uint64_t bootstrap_upper_bound(const std::vector<uint64_t> &scores, bool parallel)
{
    std::vector<uint64_t> means(resamples);
    if (parallel) {
#pragma omp parallel for schedule(dynamic, 16)
        for (int i = 0; i < resamples; i++)
            means[i] = resampled_mean(scores, i);
    } else {
        for (int i = 0; i < resamples; i++)
            means[i] = resampled_mean(scores, i);
    }
    std::sort(means.begin(), means.end());
    return means[resamples * 95 / 100];
}
} // namespace

int main(int argc, char **argv)
{
    const int threads = argc > 1 ? std::atoi(argv[1]) : 0;
    if (threads < 1) {
        std::fprintf(stderr, "usage: %s THREADS [fix|fix-bootstrap]\n", argv[0]);
        return 2;
    }
    const std::string variant = argc > 2 ? argv[2] : "";
    omp_set_num_threads(threads);
    const auto scores = score_customers(load_baskets(), variant == "fix");
    std::printf("%ju\n", uintmax_t{bootstrap_upper_bound(scores, variant == "fix-bootstrap")});
}
