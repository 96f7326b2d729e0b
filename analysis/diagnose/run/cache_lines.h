/* Finds the cache lines that threads fight over, from the data addresses of CPU samples.
 *
 * A timer sample tends to land just after a slow instruction, so a line that keeps moving between
 * CPUs collects samples from each of the threads that move it. */
#pragma once

#include "analysis/query/scope.h"

#define WEFT_LINE_SIZE 64

typedef enum {
    WEFT_SHARING_NONE,
    WEFT_SHARING_FALSE, /* each written byte belongs to one thread */
    WEFT_SHARING_TRUE,
    WEFT_SHARING_SPIN, /* threads wait in a loop on this line */
} WeftSharing;

typedef struct WeftCacheLines WeftCacheLines;

WeftCacheLines *weft_cache_lines_create(const WeftScope *scope);
void weft_cache_lines_destroy(WeftCacheLines *lines);

/* The line of a sample's access, or WEFT_NONE. */
uint32_t weft_cache_lines_find(const WeftCacheLines *lines, uint32_t thread,
                               const WeftSample *sample);

WeftSharing weft_cache_line_sharing(const WeftCacheLines *lines, uint32_t line);

/* Free these two with g_free(). */

/* The variable that is touched most, or else a phrase such as "heap memory at 0x55d0c0a1b2c0". */
char *weft_cache_line_name(const WeftCacheLines *lines, uint32_t line);

/* Such as "thread 11 writes bytes 0-7 of counts, thread 12 writes bytes 8-15 of counts". */
char *weft_cache_line_describe(const WeftCacheLines *lines, uint32_t line);
