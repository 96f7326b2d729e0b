/* Validates a range of card numbers, which the threads claim one at a time from an atomic cursor.
 * The fix claims a few thousand at a time. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 64,
    CARDS = 4096 * 2200,
    BATCH = 4096
};

typedef struct {
    _Alignas(64) atomic_long cursor;
    _Alignas(64) long batch;
    atomic_long accepted;
} Job;

static bool passes_luhn(unsigned long number)
{
    static const unsigned char doubled[10] = {0, 2, 4, 6, 8, 1, 3, 5, 7, 9};
    unsigned long sum = 0;
    for (; number > 0; number /= 100)
        sum += number % 10 + doubled[number / 10 % 10];
    return sum % 10 == 0;
}

static bool is_revoked(unsigned long number)
{
    unsigned long hash = 14695981039346656037UL;
    for (; number > 0; number >>= 8)
        hash = (hash ^ (number & 255)) * 1099511628211UL;
    return hash % 97 == 0;
}

static void *check_cards(void *data)
{
    Job *job = data;
    long batch = job->batch, accepted = 0, first;
    while ((first = atomic_fetch_add(&job->cursor, batch)) < CARDS) {
        for (long card = first; card < first + batch; card++) {
            unsigned long number = 4000000000000000UL + (unsigned long)card * 7919;
            accepted += !is_revoked(number) && passes_luhn(number);
        }
    }
    job->accepted += accepted;
    return NULL;
}

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (asked < 1 || asked > MAX_THREADS) {
        fputs("Usage: card_check THREADS [fix]\n", stderr);
        return 2;
    }
    Job job = {.batch = argc > 2 && strcmp(argv[2], "fix") == 0 ? BATCH : 1};
    pthread_t checkers[MAX_THREADS];
    for (long i = 0; i < asked; i++)
        pthread_create(&checkers[i], NULL, check_cards, &job);
    for (long i = 0; i < asked; i++)
        pthread_join(checkers[i], NULL);
    printf("%ld\n", atomic_load(&job.accepted));
    return 0;
}
