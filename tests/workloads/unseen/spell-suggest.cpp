// Suggests a dictionary word for each misspelling, and remembers its answers. The cache stays
// locked while a missing answer is worked out; "fix" locks it only to look up and to insert.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <mutex>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{
constexpr size_t longest_word = 12;
using Words = std::vector<std::string>;

Words random_words(size_t count, unsigned seed)
{
    std::minstd_rand random(seed);
    Words words(count);
    for (auto &word : words) {
        word.resize(4 + random() % (longest_word - 3));
        for (char &letter : word)
            letter = static_cast<char>('a' + random() % 26);
    }
    return words;
}

size_t edit_distance(const std::string &from, const std::string &to)
{
    std::array<size_t, longest_word + 1> row{};
    for (size_t j = 0; j <= to.size(); j++)
        row[j] = j;
    for (const char letter : from) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= to.size(); j++) {
            const size_t replaced = diagonal + (letter != to[j - 1]);
            diagonal = row[j];
            row[j] = std::min(replaced, std::min(row[j], row[j - 1]) + 1);
        }
    }
    return row[to.size()];
}

class Speller
{
  public:
    Speller(Words words, bool brief) : dictionary(std::move(words)), brief_locking(brief)
    {
    }

    size_t suggest(const std::string &word)
    {
        std::unique_lock<std::mutex> guard(cache_mutex);
        if (const auto known = cache.find(word); known != cache.end())
            return known->second;
        if (brief_locking)
            guard.unlock();
        const size_t nearest = nearest_entry(word);
        if (brief_locking)
            guard.lock();
        cache.emplace(word, nearest);
        return nearest;
    }

  private:
    size_t nearest_entry(const std::string &word) const
    {
        size_t best = 0, best_distance = longest_word + 1;
        for (size_t i = 0; i < dictionary.size(); i++) {
            const size_t distance = edit_distance(word, dictionary[i]);
            if (distance < best_distance) {
                best_distance = distance;
                best = i;
            }
        }
        return best;
    }

    const Words dictionary;
    const bool brief_locking;
    std::mutex cache_mutex;
    std::unordered_map<std::string, size_t> cache;
};

Words make_document()
{
    const Words typos = random_words(4000, 2);
    std::minstd_rand random(3);
    Words document(6000);
    for (auto &word : document)
        word = typos[random() % typos.size()];
    return document;
}

size_t proofread(Speller &speller, const Words &document, size_t first, size_t stride)
{
    size_t sum = 0;
    for (size_t i = first; i < document.size(); i += stride)
        sum += speller.suggest(document[i]);
    return sum;
}
} // namespace

int main(int argc, char **argv)
{
    const int threads = argc > 1 ? std::atoi(argv[1]) : 0;
    if (threads < 1) {
        std::fprintf(stderr, "usage: %s THREADS [fix]\n", argv[0]);
        return 2;
    }
    Speller speller(random_words(1200, 1), argc > 2 && std::strcmp(argv[2], "fix") == 0);
    const Words document = make_document();

    std::vector<std::future<size_t>> parts;
    parts.reserve(threads);
    for (int i = 0; i < threads; i++)
        parts.push_back(std::async(std::launch::async, proofread, std::ref(speller),
                                   std::cref(document), i, threads));
    size_t sum = 0;
    for (auto &part : parts)
        sum += part.get();
    std::printf("%zu\n", sum);
}
