/* Healthy: multiplies matrices with OpenMP, a block of rows on each thread. */
#include "tests/workloads/scaling/common.h"

enum {
    SIZE = 192,
    PRODUCTS = 9,
};

static uint32_t left[SIZE][SIZE], right[SIZE][SIZE];

__attribute__((noinline)) static void multiply_row(size_t row, uint32_t *product)
{
    for (size_t column = 0; column < SIZE; column++) {
        uint32_t sum = 0;
        for (size_t i = 0; i < SIZE; i++)
            sum = (sum + left[row][i] * right[column][i]) % 65521;
        product[column] = sum;
    }
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "");
    make_text((char *)left, sizeof left, 1);
    make_text((char *)right, sizeof right, 2);
    uint64_t result = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : result)
    for (size_t row = 0; row < (size_t)SIZE * PRODUCTS; row++) {
        uint32_t product[SIZE];
        multiply_row(row % SIZE, product);
        result += checksum(product, sizeof product);
    }
    return print_result(result);
}
