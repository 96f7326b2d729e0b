/* The one clock of a recording: nanoseconds of CLOCK_MONOTONIC, which tracefs calls `mono`. */
#pragma once

#include <stdint.h>
#include <time.h>

#define WEFT_CLOCK CLOCK_MONOTONIC
#define WEFT_CLOCK_MICROSECOND INT64_C(1000)
#define WEFT_CLOCK_MILLISECOND INT64_C(1000000)
#define WEFT_CLOCK_SECOND INT64_C(1000000000)

static inline int64_t weft_clock_now(void)
{
    struct timespec now;
    clock_gettime(WEFT_CLOCK, &now);
    return now.tv_sec * WEFT_CLOCK_SECOND + now.tv_nsec;
}
