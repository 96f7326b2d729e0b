// Counts words in documents, splitting each while it holds the shared table's mutex.
// The fix gives each thread a table of its own.
#include "tests/workloads/scaling/common.h"

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

constexpr size_t DOCUMENTS = 2100;
constexpr size_t DOCUMENT_SIZE = 16384;
constexpr size_t TITLE_SIZE = 700;

class WordTable
{
  public:
    void add_document(std::string_view text)
    {
        std::lock_guard<std::mutex> guard(mutex);
        while (!text.empty()) {
            std::string_view word = text.substr(0, text.find(' '));
            counts[std::hash<std::string_view>{}(word) % counts.size()]++;
            text.remove_prefix(std::min(word.size() + 1, text.size()));
        }
    }

    uint64_t digest() const
    {
        uint64_t sum = 0;
        for (size_t i = 0; i < counts.size(); i++)
            sum += i * counts[i];
        return sum;
    }

  private:
    std::mutex mutex;
    std::vector<uint32_t> counts = std::vector<uint32_t>(1024);
};

static WordTable shared_table;

static uint64_t count_words(Worker worker)
{
    WordTable own_table;
    WordTable &table = has_fix("fix") ? own_table : shared_table;
    std::string text(DOCUMENT_SIZE, ' ');
    uint64_t titles = 0;
    Share share = share_of(worker, DOCUMENTS);
    for (size_t document = share.first; document < share.end; document++) {
        make_text(text.data(), text.size(), document);
        titles += checksum(text.data(), TITLE_SIZE);
        table.add_document(text);
    }
    return titles + own_table.digest();
}

int main(int argc, char **argv)
{
    uint64_t result = run_workers(parse_arguments(argc, argv, "fix"), count_words);
    return print_result(result + shared_table.digest());
}
