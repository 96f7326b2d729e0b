/* Derives a key for every file on the main thread, and only then starts the workers that pack
 * them. The fix lets the workers derive the keys. */
#include "tests/workloads/scaling/common.h"

enum {
    FILES = 1000,
    KEY_ROUNDS = 80000,
    FILE_SIZE = 9000,
};

static uint64_t keys[FILES];

__attribute__((noinline)) static void derive_keys(Share files)
{
    for (size_t file = files.first; file < files.end; file++) {
        uint64_t key = file;
        for (uint64_t round = 0; round < KEY_ROUNDS; round++)
            key = (key ^ (key >> 29) ^ round) * 0xbf58476d1ce4e5b9;
        keys[file] = key;
    }
}

static uint64_t pack_files(Worker worker)
{
    Share share = share_of(worker, FILES);
    if (has_fix("fix"))
        derive_keys(share);
    uint64_t result = 0;
    for (size_t file = share.first; file < share.end; file++)
        result += digest_document(keys[file], FILE_SIZE);
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    if (!has_fix("fix"))
        derive_keys((Share){0, FILES});
    return print_result(run_workers(threads, pack_files));
}
