/* Mixes audio buffers, and starts helper threads anew for each short buffer.
 * The fix starts the threads once and gives them whole buffers. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>

enum {
    BUFFERS = 3200,
    VOICES = 16,
    VOICE_SIZE = 350,
};

typedef struct {
    pthread_t thread;
    size_t buffer;
    Share voices;
    uint64_t level;
} Part;

static void *mix_voices(void *data)
{
    Part *part = data;
    uint64_t level = 0;
    for (size_t voice = part->voices.first; voice < part->voices.end; voice++)
        level += digest_document(part->buffer * VOICES + voice, VOICE_SIZE);
    part->level = level;
    return NULL;
}

__attribute__((noinline)) static uint64_t mix_buffer(size_t buffer, int threads)
{
    Part parts[MAX_THREADS];
    for (int i = 1; i < threads; i++) {
        parts[i] = (Part){.buffer = buffer, .voices = share_of((Worker){i, threads}, VOICES)};
        require(pthread_create(&parts[i].thread, NULL, mix_voices, &parts[i]) == 0,
                "start a helper");
    }
    parts[0] = (Part){.buffer = buffer, .voices = share_of((Worker){0, threads}, VOICES)};
    mix_voices(&parts[0]);
    uint64_t level = parts[0].level;
    for (int i = 1; i < threads; i++) {
        pthread_join(parts[i].thread, NULL);
        level += parts[i].level;
    }
    return level;
}

static uint64_t mix_buffers(Share buffers, int threads)
{
    uint64_t level = 0;
    for (size_t buffer = buffers.first; buffer < buffers.end; buffer++)
        level += mix_buffer(buffer, threads);
    return level;
}

static uint64_t mix_own_buffers(Worker worker)
{
    return mix_buffers(share_of(worker, BUFFERS), 1);
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    return print_result(has_fix("fix") ? run_workers(threads, mix_own_buffers)
                                       : mix_buffers((Share){0, BUFFERS}, threads));
}
