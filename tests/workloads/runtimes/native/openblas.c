/* OpenBLAS. In the mode "nested", THREADS threads each call it while its own pool has a thread for
 * each CPU. In the others, its pool has THREADS threads. */
#include "work.h"

#include <cblas.h>
#include <pthread.h>

static int size, products;

NAMED void *multiply_blocks(void *unused)
{
    const size_t cells = (size_t)size * (size_t)size;
    double *matrices = calloc(3 * cells, sizeof *matrices);
    for (size_t i = 0; i < 2 * cells; i++)
        matrices[i] = (double)(i % 7);
    for (int i = 0; i < products; i++)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, size, size, size, 1, matrices, size,
                    matrices + cells, size, 0, matrices + 2 * cells, size);
    free(matrices);
    return unused;
}

int main(int argc, char **argv)
{
    const int count = parse_threads(argc, argv);
    if (is_mode(argv, "nested")) {
        size = 80;
        products = 8000 / count;
        pthread_t threads[ITEMS];
        for (int i = 0; i < count; i++)
            pthread_create(&threads[i], NULL, multiply_blocks, NULL);
        for (int i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
        return 0;
    }
    openblas_set_num_threads(count);
    size = 1000;
    products = is_mode(argv, "serial") ? 2 : 6;
    multiply_blocks(NULL);
    if (is_mode(argv, "serial"))
        prepare_input();
    multiply_blocks(NULL);
    return 0;
}
