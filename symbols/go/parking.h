/* Finds where a Go binary parks the goroutines that wait for a lock, and where it releases them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* An instruction that each call passes once, with the semaphore's address still its first argument.
 */
typedef struct {
    uint64_t offset; /* in the file */
    /* Where GOMAXPROCS would lie in the file, were its data as far from the code as in memory; or
     * 0. */
    uint64_t processors_offset;
    bool is_release;
} WeftGoParkingSite;

/* The WeftGoParkingSite array of an open file: NULL unless it is a Go binary with locks, and empty
 * if its version or its architecture is not supported. Other files cost only a look at their
 * sections. */
GArray *weft_go_parking_sites(int fd);
