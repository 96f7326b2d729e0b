/* POSIX threads, to be built against musl. */
#include <pthread.h>

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;

#define LOCK(mutex) pthread_mutex_lock(&(mutex))
#define UNLOCK(mutex) pthread_mutex_unlock(&(mutex))
#define WAIT() pthread_cond_wait(&opened, &gate)
#define WAKE_ALL() pthread_cond_broadcast(&opened)

#include "pool.h"
