/* Estimates the spread of a geometric mean by resampling. Each OpenMP thread counts its picks in a
 * column of one table, so every row mixes all the threads. The fix gives each thread a block. */
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 64,
    RESAMPLES = 28000,
    OBSERVATIONS = 128,
    DRAWS = 1024
};

static double observations[OBSERVATIONS];

/* A thread's counter for an observation is at picks[observation * stride]. */
static void draw_resample(unsigned seed, unsigned *picks, long stride, unsigned *weights)
{
    for (long i = 0; i < OBSERVATIONS; i++)
        picks[i * stride] = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        long picked = rand_r(&seed) % OBSERVATIONS;
#pragma omp atomic
        picks[picked * stride]++;
    }
    for (long i = 0; i < OBSERVATIONS; i++)
        weights[i] = picks[i * stride];
}

static double geometric_mean(const unsigned *weights)
{
    double sum = 0;
    for (int i = 0; i < OBSERVATIONS; i++)
        sum += weights[i] * log(observations[i]);
    return exp(sum / DRAWS);
}

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: bootstrap THREADS [fix]\n", stderr);
        return 2;
    }
    bool in_blocks = argc > 2 && strcmp(argv[2], "fix") == 0;
    unsigned *table = calloc((size_t)asked * OBSERVATIONS, sizeof *table);
    if (!table)
        return 1;
    for (int i = 0; i < OBSERVATIONS; i++)
        observations[i] = 2 + sin(i);

    double sum = 0, squares = 0;
#pragma omp parallel for num_threads(asked) schedule(dynamic, 50) reduction(+ : sum, squares)
    for (unsigned resample = 0; resample < RESAMPLES; resample++) {
        long thread = omp_get_thread_num();
        unsigned *picks = table + (in_blocks ? thread * OBSERVATIONS : thread);
        long stride = in_blocks ? 1 : asked;
        unsigned weights[OBSERVATIONS];
        draw_resample(resample, picks, stride, weights);
        double mean = geometric_mean(weights);
        sum += mean;
        squares += mean * mean;
    }
    printf("%.6f\n", sqrt(squares / RESAMPLES - pow(sum / RESAMPLES, 2)));
    free(table);
    return 0;
}
