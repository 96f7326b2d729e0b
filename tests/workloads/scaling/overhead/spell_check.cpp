// Checks texts against a dictionary, all of which every thread compiles for itself.
// The fix compiles one dictionary, a part on each thread.
#include "tests/workloads/scaling/common.h"

#include <vector>

constexpr size_t WORDS = 4096;
constexpr uint64_t AFFIX_RULES = 18000;
constexpr size_t TEXTS = 1000;
constexpr size_t TEXT_SIZE = 10000;

using Dictionary = std::vector<uint64_t>;

static Dictionary shared_dictionary(WORDS);

[[gnu::noinline]] static void compile_dictionary(uint64_t *entries, Share words)
{
    for (size_t word = words.first; word < words.end; word++) {
        uint64_t forms = word;
        for (uint64_t rule = 0; rule < AFFIX_RULES; rule++)
            forms = (forms ^ (forms >> 23) ^ rule) * 0x2127599bf4325c37;
        entries[word] = forms;
    }
}

static uint64_t compile_part(Worker worker)
{
    compile_dictionary(shared_dictionary.data(), share_of(worker, WORDS));
    return 0;
}

static uint64_t check_texts(Worker worker)
{
    Dictionary dictionary = shared_dictionary;
    if (!has_fix("fix"))
        compile_dictionary(dictionary.data(), {0, WORDS});
    uint64_t result = 0;
    Share share = share_of(worker, TEXTS);
    for (size_t text = share.first; text < share.end; text++)
        result += dictionary[digest_document(text, TEXT_SIZE) % WORDS];
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    if (has_fix("fix"))
        run_workers(threads, compile_part);
    return print_result(run_workers(threads, check_texts));
}
