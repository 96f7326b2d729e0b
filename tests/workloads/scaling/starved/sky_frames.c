/* Calibrates telescope frames in one OpenMP region. For every frame, a single thread measures the
 * background of each row while the others wait. The fix shares those rows out too. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 64,
    FRAMES = 20,
    ROWS = 256,
    COLUMNS = 512,
    CLIPPING_PASSES = 44
};

static float pixels[ROWS][COLUMNS];
static double backgrounds[ROWS];

static void expose_row(int frame, int row)
{
    for (int column = 0; column < COLUMNS; column++) {
        double glow = sin(row * 0.37 + frame) * cos(column * 0.91 + row);
        pixels[row][column] = (float)(100 + exp(6 * glow));
    }
}

/* The mean of the row, with the stars clipped away pass by pass. */
static void measure_background(int row)
{
    double limit = INFINITY;
    for (int pass = 0; pass < CLIPPING_PASSES; pass++) {
        double sum = 0, squares = 0;
        for (int column = 0; column < COLUMNS; column++) {
            double value = pixels[row][column] < limit ? pixels[row][column] : limit;
            sum += value;
            squares += value * value;
        }
        backgrounds[row] = sum / COLUMNS;
        limit = sum / COLUMNS + 3 * sqrt(fabs(squares - sum * sum / COLUMNS) / COLUMNS);
    }
}

static double stretch_row(int row)
{
    double brightness = 0;
    for (int column = 0; column < COLUMNS; column++)
        brightness += asinh(pixels[row][column] - backgrounds[row]);
    return brightness;
}

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: sky_frames THREADS [fix]\n", stderr);
        return 2;
    }
    bool shares_rows = argc > 2 && strcmp(argv[2], "fix") == 0;
    double brightness = 0;
#pragma omp parallel num_threads(asked)
    for (int frame = 0; frame < FRAMES; frame++) {
#pragma omp for
        for (int row = 0; row < ROWS; row++)
            expose_row(frame, row);
        if (shares_rows) {
#pragma omp for
            for (int row = 0; row < ROWS; row++)
                measure_background(row);
        } else {
#pragma omp single
            for (int row = 0; row < ROWS; row++)
                measure_background(row);
        }
#pragma omp for reduction(+ : brightness)
        for (int row = 0; row < ROWS; row++)
            brightness += stretch_row(row);
    }
    printf("%.0f\n", brightness);
    return 0;
}
