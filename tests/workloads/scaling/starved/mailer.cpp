// Starts a task for each part of a mailing with std::async, and discards the future, whose
// destructor waits for the task. The fix keeps the futures until all the tasks have started.
#include "tests/workloads/scaling/common.h"

#include <atomic>
#include <future>
#include <vector>

constexpr size_t MAILINGS = 12;
constexpr size_t LETTERS = 240;
constexpr size_t LETTER_SIZE = 7000;

static std::atomic<uint64_t> postage;

[[gnu::noinline]] static void render_letters(size_t mailing, Share letters)
{
    uint64_t sum = 0;
    for (size_t letter = letters.first; letter < letters.end; letter++)
        sum += digest_document(mailing * LETTERS + letter, LETTER_SIZE);
    postage += sum;
}

[[gnu::noinline]] static void send_mailing(size_t mailing, int threads, bool keeps_futures)
{
    std::vector<std::future<void>> tasks;
    for (int part = 0; part < threads; part++) {
        Share letters = share_of({part, threads}, LETTERS);
        if (keeps_futures)
            tasks.push_back(std::async(std::launch::async, render_letters, mailing, letters));
        else
            (void)std::async(std::launch::async, render_letters, mailing, letters);
    }
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    for (size_t mailing = 0; mailing < MAILINGS; mailing++)
        send_mailing(mailing, threads, has_fix("fix"));
    return print_result(postage);
}
