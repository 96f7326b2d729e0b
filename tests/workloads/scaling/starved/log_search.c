/* One thread unpacks blocks of a log for workers that search them faster than it can deliver.
 * The fix passes the blocks on packed. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>

enum {
    BLOCKS = 400,
    UNPACK_STEPS = 260000,
    BLOCK_SIZE = 12000,
};

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t has_block;
    uint64_t blocks[BLOCKS];
    size_t added, taken;
} queue = {.mutex = PTHREAD_MUTEX_INITIALIZER, .has_block = PTHREAD_COND_INITIALIZER};

static bool is_fixed;

__attribute__((noinline)) static uint64_t unpack_block(uint64_t state)
{
    for (uint64_t step = 0; step < UNPACK_STEPS; step++)
        state = (state ^ (state >> 27) ^ step) * 0x94d049bb133111eb;
    return state;
}

static void *read_log(void *unused)
{
    for (size_t number = 0; number < BLOCKS; number++) {
        uint64_t block = is_fixed ? number : unpack_block(number);
        pthread_mutex_lock(&queue.mutex);
        queue.blocks[queue.added++] = block;
        pthread_mutex_unlock(&queue.mutex);
        pthread_cond_signal(&queue.has_block);
    }
    pthread_cond_broadcast(&queue.has_block);
    return unused;
}

static bool take_block(uint64_t *block)
{
    pthread_mutex_lock(&queue.mutex);
    while (queue.taken == queue.added && queue.added < BLOCKS)
        pthread_cond_wait(&queue.has_block, &queue.mutex);
    bool has_block = queue.taken < queue.added;
    if (has_block)
        *block = queue.blocks[queue.taken++];
    pthread_mutex_unlock(&queue.mutex);
    return has_block;
}

static uint64_t search_blocks(Worker worker)
{
    (void)worker;
    uint64_t result = 0, block;
    while (take_block(&block))
        result += digest_document(is_fixed ? unpack_block(block) : block, BLOCK_SIZE);
    return result;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    is_fixed = has_fix("fix");
    pthread_t reader;
    require(pthread_create(&reader, NULL, read_log, NULL) == 0, "start the reader");
    pthread_setname_np(reader, "reader");
    uint64_t result = run_workers(threads, search_blocks);
    pthread_join(reader, NULL);
    return print_result(result);
}
