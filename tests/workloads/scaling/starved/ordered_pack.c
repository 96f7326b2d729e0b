/* Workers take chunks as they come free, but each waits for its turn to write, so a slow chunk
 * holds up the quick ones behind it. The fix leaves a chunk for whoever fills the gap before it. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    CHUNKS = 600,
    QUICK_SIZE = 8000,
    SLOW_SIZE = 160000,
    SLOW_ONE_IN = 6,
};

static pthread_mutex_t output_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static struct {
    uint32_t data;
    bool is_ready;
} pending[CHUNKS];
static size_t written;
static uint64_t output;
static atomic_size_t next_chunk;

__attribute__((noinline)) static uint32_t pack_chunk(size_t chunk)
{
    return digest_document(chunk, scramble(chunk) % SLOW_ONE_IN == 0 ? SLOW_SIZE : QUICK_SIZE);
}

static void append_output(uint32_t data)
{
    output = scramble(output + data);
    written++;
}

__attribute__((noinline)) static void write_in_turn(size_t chunk, uint32_t data)
{
    pthread_mutex_lock(&output_mutex);
    while (written != chunk)
        pthread_cond_wait(&turn_changed, &output_mutex);
    append_output(data);
    pthread_cond_broadcast(&turn_changed);
    pthread_mutex_unlock(&output_mutex);
}

static void write_when_ready(size_t chunk, uint32_t data)
{
    pthread_mutex_lock(&output_mutex);
    pending[chunk].data = data;
    pending[chunk].is_ready = true;
    while (written < CHUNKS && pending[written].is_ready)
        append_output(pending[written].data);
    pthread_mutex_unlock(&output_mutex);
}

static uint64_t pack_chunks(Worker worker)
{
    (void)worker;
    bool is_fixed = has_fix("fix");
    for (size_t chunk = next_chunk++; chunk < CHUNKS; chunk = next_chunk++) {
        uint32_t data = pack_chunk(chunk);
        if (is_fixed)
            write_when_ready(chunk, data);
        else
            write_in_turn(chunk, data);
    }
    return 0;
}

int main(int argc, char **argv)
{
    run_workers(parse_arguments(argc, argv, "fix"), pack_chunks);
    return print_result(output);
}
