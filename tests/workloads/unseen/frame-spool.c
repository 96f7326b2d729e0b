/* Spools the latest frames of several cameras to disk, each camera in a ring of its own. All rings
 * are in one file, whose writes the kernel takes one at a time; "fix" gives each writer a file. */
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_THREADS = 64,
    CAMERAS = 8,
    RING_SLOTS = 4,
    FRAMES = 7000,
    FRAME_WORDS = 16384,
    CHANGED_WORDS = 512
};

typedef struct {
    uint64_t words[FRAME_WORDS];
} Frame;

typedef struct {
    pthread_t thread;
    FILE *spool;
    int first_camera, camera_stride;
    uint64_t digest;
} Writer;

static _Noreturn void fail(const char *what)
{
    perror(what);
    exit(1);
}

static FILE *open_spool(void)
{
    FILE *spool = tmpfile();
    if (!spool)
        fail("cannot create the spool");
    return spool;
}

static off_t slot_offset(int camera, int number)
{
    return (off_t)(camera * RING_SLOTS + number % RING_SLOTS) * (off_t)sizeof(Frame);
}

static void capture_frame(Frame *frame, uint64_t *sensor)
{
    for (int i = 0; i < CHANGED_WORDS; i++) {
        *sensor = *sensor * 6364136223846793005u + 1442695040888963407u;
        frame->words[(*sensor >> 40) % FRAME_WORDS] = *sensor;
    }
}

static void store_frame(FILE *spool, int camera, int number, const Frame *frame)
{
    if (pwrite(fileno(spool), frame, sizeof *frame, slot_offset(camera, number)) != sizeof *frame)
        fail("cannot write a frame");
}

static uint64_t digest_last_frame(FILE *spool, int camera)
{
    Frame frame;
    if (pread(fileno(spool), &frame, sizeof frame, slot_offset(camera, FRAMES - 1)) != sizeof frame)
        fail("cannot read a frame");
    uint64_t digest = 0;
    for (int i = 0; i < FRAME_WORDS; i++)
        digest = digest * 31 + frame.words[i];
    return digest;
}

static void record_camera(FILE *spool, int camera)
{
    Frame frame = {{0}};
    uint64_t sensor = (uint64_t)camera;
    for (int number = 0; number < FRAMES; number++) {
        capture_frame(&frame, &sensor);
        store_frame(spool, camera, number, &frame);
    }
}

static void *run_writer(void *data)
{
    Writer *writer = data;
    for (int camera = writer->first_camera; camera < CAMERAS; camera += writer->camera_stride) {
        record_camera(writer->spool, camera);
        writer->digest += digest_last_frame(writer->spool, camera);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const int threads = argc > 1 ? atoi(argv[1]) : 0;
    if (threads < 1 || threads > MAX_THREADS) {
        fprintf(stderr, "usage: %s THREADS [fix], with 1 to %d threads\n", argv[0], MAX_THREADS);
        return 2;
    }
    const bool own_files = argc > 2 && strcmp(argv[2], "fix") == 0;

    Writer writers[MAX_THREADS];
    for (int i = 0; i < threads; i++) {
        FILE *spool = own_files || i == 0 ? open_spool() : writers[0].spool;
        writers[i] = (Writer){.spool = spool, .first_camera = i, .camera_stride = threads};
        pthread_create(&writers[i].thread, NULL, run_writer, &writers[i]);
    }
    uint64_t digest = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(writers[i].thread, NULL);
        digest += writers[i].digest;
    }
    printf("%" PRIu64 "\n", digest);
    return 0;
}
