/* Counts the solutions of the queens puzzle with one diagonal barred. It is healthy, though its
 * tasks are uneven and come through a pipe, its main thread sleeps between progress checks, and a
 * watchdog never runs. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_THREADS = 64,
    SIZE = 14,
    FULL_ROW = (1 << SIZE) - 1,
    BARRED_DIAGONAL = 1 << 10,
    PROGRESS_NS = 20000000
};

typedef struct {
    unsigned columns, rising, falling;
} Board;

static int tasks[2];
static atomic_long solutions;

static Board place(Board board, unsigned queen)
{
    return (Board){board.columns | queen, (board.rising | queen) << 1,
                   (board.falling | queen) >> 1};
}

static unsigned safe_squares(Board board)
{
    return FULL_ROW & ~(board.columns | board.rising | board.falling);
}

static long count_solutions(Board board)
{
    long count = board.columns == FULL_ROW;
    for (unsigned safe = safe_squares(board); safe; safe &= safe - 1)
        count += count_solutions(place(board, safe & -safe));
    return count;
}

static void *solve_tasks(void *unused)
{
    Board board;
    while (read(tasks[0], &board, sizeof board) == sizeof board)
        solutions += count_solutions(board);
    return unused;
}

static void *watch_for_hang(void *unused)
{
    (void)unused;
    sleep(600);
    abort();
}

static void post_tasks(Board board, int depth)
{
    if (depth == 0) {
        if (write(tasks[1], &board, sizeof board) != sizeof board)
            abort();
        return;
    }
    for (unsigned safe = safe_squares(board); safe; safe &= safe - 1)
        post_tasks(place(board, safe & -safe), depth - 1);
}

static void join_with_progress(pthread_t solver)
{
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_nsec += PROGRESS_NS;
        deadline.tv_sec += deadline.tv_nsec / 1000000000;
        deadline.tv_nsec %= 1000000000;
        if (pthread_timedjoin_np(solver, NULL, &deadline) == 0)
            return;
        printf("%ld so far\n", atomic_load(&solutions));
    }
}

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: queens THREADS\n", stderr);
        return 2;
    }
    if (pipe(tasks) != 0) {
        perror("pipe");
        return 1;
    }
    pthread_t watchdog, solvers[MAX_THREADS];
    pthread_create(&watchdog, NULL, watch_for_hang, NULL);
    pthread_detach(watchdog);
    for (long i = 0; i < asked; i++)
        pthread_create(&solvers[i], NULL, solve_tasks, NULL);
    post_tasks((Board){.rising = BARRED_DIAGONAL}, 3);
    close(tasks[1]);
    for (long i = 0; i < asked; i++)
        join_with_progress(solvers[i]);
    printf("%ld\n", atomic_load(&solutions));
    return 0;
}
