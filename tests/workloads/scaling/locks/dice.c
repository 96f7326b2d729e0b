/* Plays dice games with random(), whose state glibc guards with one lock.
 * The fix uses random_r(). The result leaves out the scores, which differ from run to run. */
#include "tests/workloads/scaling/common.h"

#include <stdlib.h>

enum {
    GAMES = 120000,
    THROWS = 100,
    REPORT_SIZE = 60,
};

__attribute__((noinline)) static long play_game(struct random_data *own_generator)
{
    long score = 0;
    for (int i = 0; i < THROWS; i++) {
        int32_t number;
        if (own_generator)
            random_r(own_generator, &number);
        else
            number = (int32_t)random();
        score += 1 + number % 6;
    }
    return score;
}

static uint64_t play_games(Worker worker)
{
    struct random_data generator = {0};
    char state[128];
    initstate_r((unsigned)worker.index + 1, state, sizeof state, &generator);
    bool is_fixed = has_fix("fix");

    uint64_t result = 0;
    Share share = share_of(worker, GAMES);
    for (size_t game = share.first; game < share.end; game++) {
        result += play_game(is_fixed ? &generator : NULL) >= THROWS;
        result += digest_document(game, REPORT_SIZE);
    }
    return result;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, "fix"), play_games));
}
