/* Each of 5,000 articles has a mutex of its own, but the stock movements come sorted by article, so
 * the workers meet at one after another. The fix values a movement before it takes the lock. */
#include "tests/workloads/scaling/common.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    ARTICLES = 5000,
    MOVEMENTS_EACH = 8,
    MOVEMENTS = ARTICLES * MOVEMENTS_EACH,
    MOVEMENT_SIZE = 550,
};

typedef struct {
    pthread_mutex_t mutex;
    uint64_t value;
} Article;

static Article *articles;
static atomic_size_t next_movement;
static bool is_fixed;

__attribute__((noinline)) static void apply_movement(Article *article, size_t movement)
{
    uint32_t value = is_fixed ? digest_document(movement, MOVEMENT_SIZE) : 0;
    pthread_mutex_lock(&article->mutex);
    article->value += is_fixed ? value : digest_document(movement, MOVEMENT_SIZE);
    pthread_mutex_unlock(&article->mutex);
}

static uint64_t book_movements(Worker worker)
{
    (void)worker;
    for (size_t movement = next_movement++; movement < MOVEMENTS; movement = next_movement++)
        apply_movement(&articles[movement / MOVEMENTS_EACH], movement);
    return 0;
}

int main(int argc, char **argv)
{
    int threads = parse_arguments(argc, argv, "fix");
    is_fixed = has_fix("fix");
    articles = calloc(ARTICLES, sizeof *articles);
    require(articles != NULL, "allocate the articles");
    for (size_t i = 0; i < ARTICLES; i++)
        pthread_mutex_init(&articles[i].mutex, NULL);
    run_workers(threads, book_movements);
    uint64_t total = 0;
    for (size_t i = 0; i < ARTICLES; i++)
        total += articles[i].value;
    free(articles);
    return print_result(total);
}
