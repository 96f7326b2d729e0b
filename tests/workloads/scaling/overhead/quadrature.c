/* Tabulates a Bessel function with a recursive fork-join sum on C11 threads. Every small integral
 * forks threads of its own. The fix forks once, over the table. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

enum {
    MAX_THREADS = 64,
    ENTRIES = 6000,
    PANELS = 1500
};

typedef struct {
    double (*term)(long index, double parameter);
    double parameter;
    long first, end, threads;
    double result;
} Sum;

static int fork_sum(void *data)
{
    Sum *sum = data;
    if (sum->threads == 1) {
        double result = 0;
        for (long i = sum->first; i < sum->end; i++)
            result += sum->term(i, sum->parameter);
        sum->result = result;
        return 0;
    }
    Sum left = *sum, right = *sum;
    left.threads = sum->threads / 2;
    right.threads = sum->threads - left.threads;
    left.end = right.first = sum->first + (sum->end - sum->first) * left.threads / sum->threads;
    thrd_t helper;
    if (thrd_create(&helper, fork_sum, &left) != thrd_success)
        abort();
    fork_sum(&right);
    thrd_join(helper, NULL);
    sum->result = left.result + right.result;
    return 0;
}

static double bessel_panel(long panel, double x)
{
    return cos(x * sin(M_PI * ((double)panel + 0.5) / PANELS)) / PANELS;
}

static double integrate(double x, long threads)
{
    Sum integral = {.term = bessel_panel, .parameter = x, .end = PANELS, .threads = threads};
    fork_sum(&integral);
    return integral.result;
}

static double table_entry(long entry, double step)
{
    return integrate((double)entry * step, 1);
}

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: quadrature THREADS [fix]\n", stderr);
        return 2;
    }
    Sum table = {.term = table_entry, .parameter = 1e-4, .end = ENTRIES, .threads = asked};
    if (argc > 2 && strcmp(argv[2], "fix") == 0) {
        fork_sum(&table);
    } else {
        for (long entry = 0; entry < ENTRIES; entry++)
            table.result += integrate((double)entry * table.parameter, asked);
    }
    printf("%.6f\n", table.result);
    return 0;
}
