/* What the scaling workloads share: the command line, a team of threads, and some honest work.
 *
 * Each workload runs as NAME THREADS [FIX...] and prints one number, which depends on neither. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MAX_THREADS = 64,
    CACHE_LINE = 64,
};

typedef struct {
    int index;
    int count;
} Worker;

typedef struct {
    size_t first;
    size_t end;
} Share;

/* Returns THREADS. Exits on wrong usage, such as a FIX that is not one of the words in `fixes`. */
int parse_arguments(int argc, char **argv, const char *fixes);
bool has_fix(const char *name);

/* Exits with errno's text unless `succeeded`. */
void require(bool succeeded, const char *action);
/* Returns main's exit status. */
int print_result(uint64_t result);

/* Runs `work` on `count` new threads and returns the sum of their results. */
uint64_t run_workers(int count, uint64_t (*work)(Worker worker));
/* The worker's part of an even split of `total` items. */
Share share_of(Worker worker, size_t total);

/* An unnamed file in $TMPDIR, or in /var/tmp, which unlike /tmp is rarely held in memory. */
int open_scratch_file(void);

/* Fills `text` with lower-case words and spaces, and no terminator. */
void make_text(char *text, size_t size, uint64_t seed);
uint32_t checksum(const void *data, size_t size);
/* Makes up a text of `size` bytes and returns a digest of it. */
uint32_t digest_document(uint64_t seed, size_t size);

static inline uint64_t scramble(uint64_t value)
{
    value = (value + 1) * 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 31)) * 0xd6e8feb86659fd93;
    return value ^ (value >> 32);
}

#ifdef __cplusplus
}
#endif
