/* Counts the minimizers of DNA reads. To need no lock, each thread owns some of the buckets, but it
 * must then sketch every read to find its own; "fix" divides the reads and merges the counts. */
#include <inttypes.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 64,
    GENOME = 1 << 18,
    READS = 1050000,
    READ_LENGTH = 150,
    KMER = 15,
    BUCKETS = 4096
};

static uint8_t genome[GENOME + READ_LENGTH];
static uint32_t counts[BUCKETS];

static uint32_t hash_kmer(uint32_t kmer)
{
    kmer *= 0x9e3779b1u;
    return (kmer ^ kmer >> 15) * 0x2c1b3c6du;
}

static void load_genome(void)
{
    unsigned seed = 5;
    for (size_t i = 0; i < sizeof genome; i++)
        genome[i] = (uint8_t)(rand_r(&seed) >> 8 & 3);
}

static const uint8_t *fetch_read(uint32_t number)
{
    return genome + hash_kmer(number) % GENOME;
}

static uint32_t minimizer(const uint8_t *bases)
{
    uint32_t kmer = 0, least = UINT32_MAX;
    for (int i = 0; i < READ_LENGTH; i++) {
        kmer = (kmer << 2 | bases[i]) & ((1u << 2 * KMER) - 1);
        const uint32_t hash = hash_kmer(kmer);
        if (i >= KMER - 1 && hash < least)
            least = hash;
    }
    return least;
}

static void count_own_buckets(uint32_t *own, uint32_t rank, uint32_t ranks)
{
    for (uint32_t number = 0; number < READS; number++) {
        const uint32_t bucket = minimizer(fetch_read(number)) % BUCKETS;
        if (bucket % ranks == rank)
            own[bucket]++;
    }
}

static void count_own_reads(uint32_t *own, uint32_t rank, uint32_t ranks)
{
    for (uint32_t number = rank; number < READS; number += ranks)
        own[minimizer(fetch_read(number)) % BUCKETS]++;
}

static void count_minimizers(int threads, bool divide_reads)
{
#pragma omp parallel num_threads(threads) reduction(+ : counts)
    {
        const uint32_t rank = (uint32_t)omp_get_thread_num();
        const uint32_t ranks = (uint32_t)omp_get_num_threads();
        if (divide_reads)
            count_own_reads(counts, rank, ranks);
        else
            count_own_buckets(counts, rank, ranks);
    }
}

int main(int argc, char **argv)
{
    const int threads = argc > 1 ? atoi(argv[1]) : 0;
    if (threads < 1 || threads > MAX_THREADS) {
        fprintf(stderr, "usage: %s THREADS [fix], with 1 to %d threads\n", argv[0], MAX_THREADS);
        return 2;
    }
    load_genome();
    count_minimizers(threads, argc > 2 && strcmp(argv[2], "fix") == 0);

    uint64_t collisions = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        collisions += (uint64_t)counts[bucket] * counts[bucket];
    printf("%" PRIu64 "\n", collisions);
    return 0;
}
