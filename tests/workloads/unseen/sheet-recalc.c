/* Recalculates a spreadsheet in which each row depends on the whole row above. A worker that finds
 * no cell ready naps and looks again, long after the next row opened; "fix" waits for a signal. */
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_THREADS = 64,
    ROWS = 50,
    COLUMNS = 24,
    CELLS = ROWS * COLUMNS,
    PAYMENTS = 2400,
    POLL_MICROSECONDS = 50000
};

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t row_opened;
    int started, finished;
    bool signalled;
    double values[ROWS][COLUMNS];
} Sheet;

static double present_value(double payment, double rate)
{
    double value = 0;
    for (int period = 1; period <= PAYMENTS; period++)
        value += payment / pow(1 + rate, period);
    return value;
}

static double solve_rate(double payment, double price)
{
    double low = 0, high = 0.02;
    for (int step = 0; step < 10; step++) {
        const double middle = (low + high) / 2;
        if (present_value(payment, middle) > price)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void evaluate_cell(Sheet *sheet, int cell)
{
    const int row = cell / COLUMNS, column = cell % COLUMNS;
    double carried = 0;
    for (int i = 0; row > 0 && i < COLUMNS; i++)
        carried += sheet->values[row - 1][i];
    sheet->values[row][column] = solve_rate(1 + column + carried, 2000 + row);
}

static void wait_for_inputs(Sheet *sheet)
{
    if (sheet->signalled) {
        pthread_cond_wait(&sheet->row_opened, &sheet->mutex);
        return;
    }
    pthread_mutex_unlock(&sheet->mutex);
    usleep(POLL_MICROSECONDS);
    pthread_mutex_lock(&sheet->mutex);
}

/* Returns -1 when no cell is left. */
static int claim_cell(Sheet *sheet)
{
    pthread_mutex_lock(&sheet->mutex);
    while (sheet->started < CELLS && sheet->started / COLUMNS > sheet->finished / COLUMNS)
        wait_for_inputs(sheet);
    const int cell = sheet->started < CELLS ? sheet->started++ : -1;
    pthread_mutex_unlock(&sheet->mutex);
    return cell;
}

static void finish_cell(Sheet *sheet)
{
    pthread_mutex_lock(&sheet->mutex);
    if (++sheet->finished % COLUMNS == 0 && sheet->signalled)
        pthread_cond_broadcast(&sheet->row_opened);
    pthread_mutex_unlock(&sheet->mutex);
}

static void *recalculate(void *data)
{
    Sheet *sheet = data;
    for (int cell = claim_cell(sheet); cell >= 0; cell = claim_cell(sheet)) {
        evaluate_cell(sheet, cell);
        finish_cell(sheet);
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
    static Sheet sheet = {.mutex = PTHREAD_MUTEX_INITIALIZER,
                          .row_opened = PTHREAD_COND_INITIALIZER};
    sheet.signalled = argc > 2 && strcmp(argv[2], "fix") == 0;

    pthread_t workers[MAX_THREADS];
    for (int i = 0; i < threads; i++)
        pthread_create(&workers[i], NULL, recalculate, &sheet);
    for (int i = 0; i < threads; i++)
        pthread_join(workers[i], NULL);
    printf("%.9f\n", sheet.values[ROWS - 1][COLUMNS - 1]);
    return 0;
}
