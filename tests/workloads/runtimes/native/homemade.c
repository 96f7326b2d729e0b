/* A lock and a gate that no table knows. Each waiter queues, and sleeps on a word of its own. */
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct Guest {
    struct Guest *next;
    atomic_int is_called;
} Guest;

typedef struct {
    atomic_flag is_busy;
    bool is_taken;
    Guest *queue;
} Turnstile;

static Turnstile ledger, gate, opened;

__attribute__((noinline)) static void doze(Turnstile *turnstile)
{
    Guest guest = {0};
    Guest **end = &turnstile->queue;
    while (*end)
        end = &(*end)->next;
    *end = &guest;
    atomic_flag_clear(&turnstile->is_busy);
    while (!atomic_load(&guest.is_called))
        syscall(SYS_futex, &guest.is_called, FUTEX_WAIT_PRIVATE, 0, NULL);
}

static void reserve(Turnstile *turnstile)
{
    while (atomic_flag_test_and_set(&turnstile->is_busy))
        continue;
}

/* Hands the turnstile to the first guest, and returns whether there was one. */
__attribute__((noinline)) static bool pass_on(Turnstile *turnstile)
{
    reserve(turnstile);
    Guest *guest = turnstile->queue;
    turnstile->is_taken = guest != NULL;
    turnstile->queue = guest ? guest->next : NULL;
    atomic_flag_clear(&turnstile->is_busy);
    if (!guest)
        return false;
    atomic_store(&guest->is_called, 1);
    syscall(SYS_futex, &guest->is_called, FUTEX_WAKE_PRIVATE, 1);
    return true;
}

__attribute__((noinline)) static void take_turn(Turnstile *turnstile)
{
    reserve(turnstile);
    if (turnstile->is_taken) {
        doze(turnstile);
        return;
    }
    turnstile->is_taken = true;
    atomic_flag_clear(&turnstile->is_busy);
}

static void await_opening(void)
{
    reserve(&opened);
    pass_on(&gate);
    doze(&opened);
    take_turn(&gate);
}

static void open_for_all(void)
{
    while (pass_on(&opened))
        continue;
}

#define LOCK(mutex) take_turn(&(mutex))
#define UNLOCK(mutex) pass_on(&(mutex))
#define WAIT() await_opening()
#define WAKE_ALL() open_for_all()

#include "pool.h"
