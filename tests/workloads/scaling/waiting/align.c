/* Aligns two DNA sequences as a wavefront of tiles. A thread that catches up with the band above
 * naps before it looks again, for longer than a whole band takes. The fix blocks until it may go.
 */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 64,
    BANDS = 64,
    TILES = 8,
    HEIGHT = 128,
    WIDTH = 2048,
    NAP_MS = 10
};

static char query[BANDS * HEIGHT], genome[TILES * WIDTH];
static int scores[TILES * WIDTH];
static sem_t finished_tiles[BANDS];
static long threads;
static bool blocks;

static void make_sequence(char *bases, size_t length, unsigned seed)
{
    for (size_t i = 0; i < length; i++)
        bases[i] = "ACGT"[rand_r(&seed) % 4];
}

static void await_tile_above(long band)
{
    if (blocks) {
        sem_wait(&finished_tiles[band - 1]);
        return;
    }
    while (sem_trywait(&finished_tiles[band - 1]) != 0)
        poll(NULL, 0, NAP_MS);
}

/* The edge holds the column to the left of the tile, beginning with the row above it. */
static void score_tile(long band, int tile, int *edge)
{
    int diagonal = edge[0];
    edge[0] = scores[(tile + 1) * WIDTH - 1];
    for (int row = 1; row <= HEIGHT; row++) {
        char base = query[band * HEIGHT + row - 1];
        int left = edge[row];
        for (int column = tile * WIDTH; column < (tile + 1) * WIDTH; column++) {
            int above = scores[column];
            int paired = diagonal + (genome[column] == base ? 2 : -1);
            int gapped = (above > left ? above : left) - 1;
            scores[column] = left = paired > gapped ? paired : gapped;
            diagonal = above;
        }
        diagonal = edge[row];
        edge[row] = left;
    }
}

static void *align_bands(void *first_band)
{
    for (long band = (long)first_band; band < BANDS; band += threads) {
        int edge[HEIGHT + 1] = {0};
        for (int tile = 0; tile < TILES; tile++) {
            if (band > 0)
                await_tile_above(band);
            score_tile(band, tile, edge);
            sem_post(&finished_tiles[band]);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: align THREADS [fix]\n", stderr);
        return 2;
    }
    threads = asked;
    blocks = argc > 2 && strcmp(argv[2], "fix") == 0;
    make_sequence(query, sizeof query, 1);
    make_sequence(genome, sizeof genome, 2);
    for (int band = 0; band < BANDS; band++)
        sem_init(&finished_tiles[band], 0, 0);

    pthread_t helpers[MAX_THREADS];
    for (long i = 1; i < asked; i++)
        pthread_create(&helpers[i], NULL, align_bands, (void *)i);
    align_bands(NULL);
    for (long i = 1; i < asked; i++)
        pthread_join(helpers[i], NULL);
    printf("%d\n", scores[TILES * WIDTH - 1]);
    return 0;
}
