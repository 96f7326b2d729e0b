/* Decodes requests, and wakes all sixteen idle workers for each, of which one gets it. With one
 * thread it answers them itself. The fix wakes one worker. */
#include "tests/workloads/scaling/common.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    POOL_SIZE = 16,
    REQUESTS = 3000,
    REQUEST_SIZE = 3600,
    ANSWER_SIZE = 3200,
};

static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_request = PTHREAD_COND_INITIALIZER;
static uint32_t requests[REQUESTS];
static size_t added, taken;
static atomic_uint_fast64_t answers;

__attribute__((noinline)) static void submit_request(uint32_t request, bool wakes_all)
{
    pthread_mutex_lock(&queue_mutex);
    requests[added++] = request;
    if (wakes_all)
        pthread_cond_broadcast(&has_request);
    else
        pthread_cond_signal(&has_request);
    pthread_mutex_unlock(&queue_mutex);
}

static bool take_request(uint32_t *request)
{
    pthread_mutex_lock(&queue_mutex);
    while (taken == added && added < REQUESTS)
        pthread_cond_wait(&has_request, &queue_mutex);
    bool has_one = taken < added;
    if (has_one)
        *request = requests[taken++];
    pthread_mutex_unlock(&queue_mutex);
    return has_one;
}

static void answer_request(uint32_t request)
{
    answers += digest_document(request, ANSWER_SIZE);
}

static void *serve_requests(void *unused)
{
    for (uint32_t request; take_request(&request);)
        answer_request(request);
    return unused;
}

int main(int argc, char **argv)
{
    int workers = parse_arguments(argc, argv, "fix") > 1 ? POOL_SIZE : 0;
    bool wakes_all = !has_fix("fix");
    pthread_t pool[POOL_SIZE];
    for (int i = 0; i < workers; i++) {
        errno = pthread_create(&pool[i], NULL, serve_requests, NULL);
        require(errno == 0, "start a worker");
    }
    for (size_t number = 0; number < REQUESTS; number++) {
        uint32_t request = digest_document(number, REQUEST_SIZE);
        if (workers > 0)
            submit_request(request, wakes_all);
        else
            answer_request(request);
    }
    pthread_cond_broadcast(&has_request);
    for (int i = 0; i < workers; i++)
        pthread_join(pool[i], NULL);
    return print_result(answers);
}
