/* Meters captured packets by traffic class. The table of counters has a row for each class and a
 * column for each thread, so the threads write to the same cache lines; "fix" counts on the stack.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 64,
    PACKETS = 16384,
    REPLAYS = 12000,
    CLASSES = 64
};

typedef struct {
    uint32_t source, destination;
    uint16_t port, length;
} Packet;

typedef struct {
    pthread_t thread;
    int index, threads;
    bool count_locally;
} Meter;

static Packet capture[PACKETS];
static uint64_t *class_bytes;

static void load_capture(void)
{
    unsigned seed = 7;
    for (int i = 0; i < PACKETS; i++) {
        capture[i].source = (uint32_t)rand_r(&seed);
        capture[i].destination = (uint32_t)rand_r(&seed);
        capture[i].port = (uint16_t)rand_r(&seed);
        capture[i].length = (uint16_t)(64 + rand_r(&seed) % 1400);
    }
}

static size_t traffic_class(const Packet *packet)
{
    const uint32_t flow = (packet->source ^ packet->destination) + packet->port;
    return (flow * 2654435761u >> 20) % CLASSES;
}

static void account_packets(uint64_t *column, size_t stride)
{
    for (int i = 0; i < PACKETS; i++)
        column[traffic_class(&capture[i]) * stride] += capture[i].length;
}

static void *run_meter(void *data)
{
    const Meter *meter = data;
    const size_t columns = (size_t)meter->threads;
    uint64_t *column = class_bytes + meter->index;
    uint64_t local[CLASSES] = {0};

    for (int replay = meter->index; replay < REPLAYS; replay += meter->threads)
        account_packets(meter->count_locally ? local : column, meter->count_locally ? 1 : columns);
    for (size_t row = 0; row < CLASSES; row++)
        column[row * columns] += local[row];
    return NULL;
}

static uint64_t total_charge(int threads)
{
    uint64_t charge = 0;
    for (int row = 0; row < CLASSES; row++)
        for (int i = 0; i < threads; i++)
            charge += class_bytes[row * threads + i] * (uint64_t)(row + 1);
    return charge;
}

int main(int argc, char **argv)
{
    const int threads = argc > 1 ? atoi(argv[1]) : 0;
    if (threads < 1 || threads > MAX_THREADS) {
        fprintf(stderr, "usage: %s THREADS [fix], with 1 to %d threads\n", argv[0], MAX_THREADS);
        return 2;
    }
    const bool fix = argc > 2 && strcmp(argv[2], "fix") == 0;
    class_bytes = calloc((size_t)threads * CLASSES, sizeof *class_bytes);
    if (!class_bytes)
        return 1;
    load_capture();

    Meter meters[MAX_THREADS];
    for (int i = 0; i < threads; i++) {
        meters[i] = (Meter){.index = i, .threads = threads, .count_locally = fix};
        pthread_create(&meters[i].thread, NULL, run_meter, &meters[i]);
    }
    for (int i = 0; i < threads; i++)
        pthread_join(meters[i].thread, NULL);
    printf("%" PRIu64 "\n", total_charge(threads));
    free(class_bytes);
    return 0;
}
