// Compares every essay with all the earlier ones. Each task takes an equal range of essays, so the
// last has most of the pairs. The fix cuts the triangle into equal areas.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <vector>

namespace
{

constexpr long MAX_THREADS = 64, ESSAYS = 1280;
constexpr int HASHES = 200, WORDS = 50;

struct Signature {
    unsigned minimum[HASHES];
};

std::vector<Signature> signatures(ESSAYS);

long sign_essays(long first, long end)
{
    for (long essay = first; essay < end; essay++) {
        for (unsigned hash = 0; hash < HASHES; hash++) {
            unsigned word = unsigned(essay), least = ~0U;
            for (int i = 0; i < WORDS; i++) {
                word = word * 1664525 + 1013904223;
                unsigned value = ((word >> 22) ^ hash * 40503) * 2654435761U;
                least = value < least ? value : least;
            }
            signatures[size_t(essay)].minimum[hash] = least;
        }
    }
    return end - first;
}

long find_copies(long first, long end)
{
    const Signature *all = signatures.data();
    long copies = 0;
    for (long essay = first; essay < end; essay++) {
        for (long earlier = 0; earlier < essay; earlier++) {
            double similarity = 0;
            for (int hash = 0; hash < HASHES; hash++)
                similarity +=
                    (all[essay].minimum[hash] == all[earlier].minimum[hash]) * (1.0 / HASHES);
            copies += similarity > 0.1;
        }
    }
    return copies;
}

// Task i of n begins at the fraction (i / n) ^ exponent of the essays.
long over_essays(long (*task)(long, long), long tasks, double exponent)
{
    auto boundary = [=](long i) {
        return std::lround(ESSAYS * std::pow(double(i) / double(tasks), exponent));
    };
    std::vector<std::future<long>> results;
    results.reserve(size_t(tasks));
    for (long i = 0; i < tasks; i++)
        results.push_back(std::async(std::launch::async, task, boundary(i), boundary(i + 1)));
    long total = 0;
    for (auto &result : results)
        total += result.get();
    return total;
}

} // namespace

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], nullptr, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: plagiarism THREADS [fix]\n", stderr);
        return 2;
    }
    bool by_area = argc > 2 && strcmp(argv[2], "fix") == 0;
    long essays = over_essays(sign_essays, asked, 1);
    long copies = over_essays(find_copies, asked, by_area ? 0.5 : 1);
    printf("%ld pairs among %ld essays\n", copies, essays);
}
