#include "tests/workloads/scaling/common.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    pthread_t thread;
    Worker worker;
    uint64_t (*work)(Worker worker);
    uint64_t result;
} Member;

static char **chosen_fixes;

static bool contains_word(const char *words, const char *word)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

int parse_arguments(int argc, char **argv, const char *fixes)
{
    long threads = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    bool is_valid = threads >= 1 && threads <= MAX_THREADS;
    for (int i = 2; i < argc; i++)
        is_valid = is_valid && contains_word(fixes, argv[i]);
    if (!is_valid) {
        fprintf(stderr, "usage: %s THREADS [FIX...]\nTHREADS is 1 to %d. Fixes: %s\n", argv[0],
                MAX_THREADS, *fixes ? fixes : "none");
        exit(2);
    }
    chosen_fixes = argv + 2;
    return (int)threads;
}

bool has_fix(const char *name)
{
    for (char **fix = chosen_fixes; *fix; fix++)
        if (strcmp(*fix, name) == 0)
            return true;
    return false;
}

void require(bool succeeded, const char *action)
{
    if (succeeded)
        return;
    fprintf(stderr, "%s: cannot %s: %s\n", program_invocation_short_name, action, strerror(errno));
    exit(1);
}

int print_result(uint64_t result)
{
    return printf("%" PRIu64 "\n", result) < 0;
}

static void *member_main(void *data)
{
    Member *member = data;
    char name[24];
    snprintf(name, sizeof name, "worker-%d", member->worker.index);
    pthread_setname_np(pthread_self(), name);
    member->result = member->work(member->worker);
    return NULL;
}

uint64_t run_workers(int count, uint64_t (*work)(Worker worker))
{
    Member members[MAX_THREADS];
    for (int i = 0; i < count; i++) {
        members[i] = (Member){.worker = {i, count}, .work = work};
        errno = pthread_create(&members[i].thread, NULL, member_main, &members[i]);
        require(errno == 0, "start a thread");
    }
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        pthread_join(members[i].thread, NULL);
        sum += members[i].result;
    }
    return sum;
}

Share share_of(Worker worker, size_t total)
{
    size_t index = (size_t)worker.index, count = (size_t)worker.count;
    return (Share){total * index / count, total * (index + 1) / count};
}

int open_scratch_file(void)
{
    const char *folder = getenv("TMPDIR");
    char path[4096];
    snprintf(path, sizeof path, "%s/weft-workload-XXXXXX", folder ? folder : "/var/tmp");
    int file = mkstemp(path);
    require(file >= 0, "create a scratch file");
    unlink(path);
    return file;
}

void make_text(char *text, size_t size, uint64_t seed)
{
    static const char letters[] = "eeettaaooinnsshrdlcumwfgyp      ";
    uint64_t state = scramble(seed);
    for (size_t i = 0; i < size; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        text[i] = letters[state >> 59];
    }
}

uint32_t checksum(const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = (crc >> 1) ^ (0xedb88320 & -(crc & 1));
    }
    return ~crc;
}

uint32_t digest_document(uint64_t seed, size_t size)
{
    char page[1024];
    uint32_t digest = 0;
    for (size_t done = 0; done < size; done += sizeof page) {
        size_t length = size - done < sizeof page ? size - done : sizeof page;
        make_text(page, length, seed + (done << 32));
        digest = digest * 31 + checksum(page, length);
    }
    return digest;
}
