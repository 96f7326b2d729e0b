/* Draws a view of the Mandelbrot set whose costly rows are all at the top, with OpenMP's static
 * schedule. The fix schedules dynamically. */
#include "tests/workloads/scaling/common.h"

#include <omp.h>

enum {
    ROWS = 600,
    COLUMNS = 800,
    MAX_ITERATIONS = 1200,
};

__attribute__((noinline)) static void draw_row(int row, uint16_t *pixels)
{
    double imaginary = 3.0 * row / ROWS;
    for (int column = 0; column < COLUMNS; column++) {
        double real = -1.5 + 2.0 * column / COLUMNS, x = 0, y = 0;
        uint16_t iterations = 0;
        for (; iterations < MAX_ITERATIONS && x * x + y * y < 4; iterations++) {
            double next_x = x * x - y * y + real;
            y = 2 * x * y + imaginary;
            x = next_x;
        }
        pixels[column] = iterations;
    }
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    omp_set_schedule(has_fix("fix") ? omp_sched_dynamic : omp_sched_static, 0);
    uint64_t result = 0;
#pragma omp parallel for num_threads(threads) schedule(runtime) reduction(+ : result)
    for (int row = 0; row < ROWS; row++) {
        uint16_t pixels[COLUMNS];
        draw_row(row, pixels);
        result += checksum(pixels, sizeof pixels);
    }
    return print_result(result);
}
