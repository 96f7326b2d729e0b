/* Follows a star cluster under its own gravity. The threads claim small groups of stars and meet at
 * a barrier after each time step. It has no fault. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 64,
    STARS = 2048,
    GROUP = 16,
    STEPS = 18
};

typedef struct {
    double x, y, z;
} Vector;

static const double time_step = 0.002, softening = 0.001;

static Vector positions[2][STARS], velocities[STARS];
static atomic_int next_star[STEPS];
static pthread_barrier_t step_done;

static Vector add_scaled(Vector base, Vector direction, double scale)
{
    return (Vector){base.x + direction.x * scale, base.y + direction.y * scale,
                    base.z + direction.z * scale};
}

static double squared_length(Vector vector)
{
    return vector.x * vector.x + vector.y * vector.y + vector.z * vector.z;
}

static Vector gravity_at(Vector place, const Vector *stars)
{
    Vector pull = {0, 0, 0};
    for (int i = 0; i < STARS; i++) {
        const Vector towards = add_scaled(stars[i], place, -1);
        const double square = squared_length(towards) + softening;
        pull = add_scaled(pull, towards, 1 / (STARS * square * sqrt(square)));
    }
    return pull;
}

static void advance_group(int first, const Vector *now, Vector *next)
{
    for (int i = first; i < first + GROUP; i++) {
        velocities[i] = add_scaled(velocities[i], gravity_at(now[i], now), time_step);
        next[i] = add_scaled(now[i], velocities[i], time_step);
    }
}

static void simulate(void)
{
    for (int step = 0; step < STEPS; step++) {
        int first;
        while ((first = atomic_fetch_add(&next_star[step], GROUP)) < STARS)
            advance_group(first, positions[step % 2], positions[(step + 1) % 2]);
        pthread_barrier_wait(&step_done);
    }
}

static void *run_worker(void *unused)
{
    simulate();
    return unused;
}

static void scatter_stars(void)
{
    srand48(9);
    for (int i = 0; i < STARS; i++) {
        positions[0][i].x = drand48();
        positions[0][i].y = drand48();
        positions[0][i].z = drand48();
    }
}

int main(int argc, char **argv)
{
    const int threads = argc > 1 ? atoi(argv[1]) : 0;
    if (threads < 1 || threads > MAX_THREADS) {
        fprintf(stderr, "usage: %s THREADS, with 1 to %d threads\n", argv[0], MAX_THREADS);
        return 2;
    }
    scatter_stars();
    pthread_barrier_init(&step_done, NULL, (unsigned)threads);
    pthread_t workers[MAX_THREADS];
    for (int i = 1; i < threads; i++)
        pthread_create(&workers[i], NULL, run_worker, NULL);
    simulate();
    for (int i = 1; i < threads; i++)
        pthread_join(workers[i], NULL);

    double energy = 0;
    for (int i = 0; i < STARS; i++)
        energy += squared_length(velocities[i]) / 2;
    printf("%.6f\n", energy);
    return 0;
}
