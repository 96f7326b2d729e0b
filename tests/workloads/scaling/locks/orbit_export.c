/* Integrates orbits and exports each as a row of CSV. To keep a row in one piece, a thread holds
 * the stream's lock while it formats the numbers. The fix formats the row in memory first. */
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 64,
    ORBITS = 2100,
    COLUMNS = 300,
    STEPS_PER_COLUMN = 3,
    CELL_BYTES = 32
};

typedef struct {
    pthread_t thread;
    FILE *csv;
    long first, end;
    bool buffers_rows;
} Exporter;

static void integrate_orbit(long orbit, double *radii)
{
    double x = 1, y = 0, vx = 0, vy = 0.8 + 0.4 * (double)orbit / ORBITS;
    for (int step = 0; step < COLUMNS * STEPS_PER_COLUMN; step++) {
        double radius = sqrt(x * x + y * y);
        double pull = 0.01 / (radius * radius * radius);
        vx -= pull * x;
        vy -= pull * y;
        x += 0.01 * vx;
        y += 0.01 * vy;
        radii[step / STEPS_PER_COLUMN] = radius;
    }
}

static void write_row(const Exporter *exporter, long orbit, const double *radii)
{
    if (exporter->buffers_rows) {
        char row[COLUMNS * CELL_BYTES];
        char *end = row;
        for (int column = 0; column < COLUMNS; column++)
            end += snprintf(end, CELL_BYTES, ",%.17g", radii[column]);
        fprintf(exporter->csv, "%ld%s\n", orbit, row);
        return;
    }
    flockfile(exporter->csv);
    fprintf(exporter->csv, "%ld", orbit);
    for (int column = 0; column < COLUMNS; column++)
        fprintf(exporter->csv, ",%.17g", radii[column]);
    fputc('\n', exporter->csv);
    funlockfile(exporter->csv);
}

static void *export_orbits(void *data)
{
    const Exporter *exporter = data;
    double radii[COLUMNS];
    for (long orbit = exporter->first; orbit < exporter->end; orbit++) {
        integrate_orbit(orbit, radii);
        write_row(exporter, orbit, radii);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: orbit_export THREADS [fix]\n", stderr);
        return 2;
    }
    FILE *csv = fopen("/dev/null", "w");
    if (!csv) {
        perror("/dev/null");
        return 1;
    }
    Exporter exporters[MAX_THREADS];
    for (long i = 0; i < asked; i++) {
        exporters[i] = (Exporter){
            .csv = csv,
            .first = ORBITS * i / asked,
            .end = ORBITS * (i + 1) / asked,
            .buffers_rows = argc > 2 && strcmp(argv[2], "fix") == 0,
        };
        pthread_create(&exporters[i].thread, NULL, export_orbits, &exporters[i]);
    }
    for (long i = 0; i < asked; i++)
        pthread_join(exporters[i].thread, NULL);
    return fclose(csv) != 0;
}
