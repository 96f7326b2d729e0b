// Renders each frame in an OpenMP loop, then dithers it on one thread. The fix dithers rows in
// parallel too.
#include "tests/workloads/scaling/common.h"

constexpr size_t FRAMES = 6;
constexpr size_t ROWS = 512;
constexpr size_t COLUMNS = 2048;
constexpr int DITHER_PASSES = 6;

static char image[ROWS * COLUMNS];

[[gnu::noinline]] static uint64_t render_row(size_t frame, size_t row)
{
    make_text(&image[row * COLUMNS], COLUMNS, frame * ROWS + row);
    return checksum(&image[row * COLUMNS], COLUMNS);
}

[[gnu::noinline]] static uint64_t dither_row(size_t row)
{
    char *pixels = &image[row * COLUMNS];
    int error = 0;
    uint64_t ink = 0;
    for (int levels = 3; levels < 3 + DITHER_PASSES; levels++) {
        for (size_t column = 0; column < COLUMNS; column++) {
            int wanted = pixels[column] + error;
            error = wanted % levels;
            pixels[column] = char(wanted - error);
            ink += uint8_t(pixels[column]);
        }
    }
    return ink;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    uint64_t result = 0;
    for (size_t frame = 0; frame < FRAMES; frame++) {
#pragma omp parallel for num_threads(threads) reduction(+ : result)
        for (size_t row = 0; row < ROWS; row++)
            result += render_row(frame, row);

        if (has_fix("fix")) {
#pragma omp parallel for num_threads(threads) reduction(+ : result)
            for (size_t row = 0; row < ROWS; row++)
                result += dither_row(row);
        } else {
            for (size_t row = 0; row < ROWS; row++)
                result += dither_row(row);
        }
    }
    return print_result(result);
}
