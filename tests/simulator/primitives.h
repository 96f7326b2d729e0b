/* What simulated programs are made of: the algorithms, system calls and stacks of glibc, libgomp
 * and the kernel. A `site` is the caller's frames, as in a Place. Every object starts as zeroes. */
#pragma once

#include "tests/simulator/scheduler.h"

#define PROCESS_START "_start;libc!__libc_start_main;libc!__libc_start_call_main"

typedef struct {
    uint32_t value;
    uint64_t address; /* given on first use */
    GQueue waiters;
    GQueue spinners;
} Futex;

typedef struct {
    Futex word;
    bool is_incidental; /* it guards a queue, whose cause its waits belong to */
} Mutex;

typedef struct {
    Futex word;
    uint32_t waiting;
} Condition;

typedef struct {
    Futex round;
    uint32_t arrived;
    bool is_openmp; /* it spins before it sleeps */
    Mutex mutex;    /* these two are for a barrier that a program builds itself */
    Condition is_open;
} Barrier;

typedef struct {
    Mutex mutex;
    Condition has_items;
    Condition has_room;
    uint32_t length;
    uint32_t capacity;
    bool is_closed;
    bool broadcasts;
} Queue;

typedef struct {
    Futex word; /* counts the readers */
    bool has_writer;
} Rwsem;

typedef struct {
    int64_t free_at;
} Disk;

typedef struct Task Task;

/* Makes a global of the word. */
void name_word(Futex *word, const char *symbol);

/* Computes, with a few percent of noise. The site's last frame must have no line. */
void work(const char *site, double duration);
void waste(const char *site, Loss loss, double duration);
void sleep_for(const char *site, Loss loss, double duration);
void disk_sync(Disk *disk, const char *site, double service_time);

void mutex_lock(Mutex *mutex, const char *site);
void mutex_unlock(Mutex *mutex, const char *site);
void condition_wait(Condition *condition, Mutex *mutex, const char *site);
void condition_wake(Condition *condition, const char *site, bool wakes_all);
void barrier_wait(Barrier *barrier, uint32_t parties, const char *site);
void condition_barrier_wait(Barrier *barrier, uint32_t parties, const char *site);
/* `place` is where the samples of a thread that spins land. */
void spin_lock(Futex *lock, Place place, Loss loss);
void spin_unlock(Futex *lock);

void queue_put(Queue *queue, const char *site);
/* Returns false once the queue is closed and empty. */
bool queue_take(Queue *queue, const char *site);
void queue_close(Queue *queue, const char *site);

/* These hold an address space's lock for `duration`: to write, and to read. */
void unmap_memory(Rwsem *lock, const char *site, double duration);
void fault_pages(Rwsem *lock, const char *site, double duration);

Task *task_start(const ThreadPlan *plan, const char *site);
void task_join(Task *task, const char *site);
/* Ends a task's sleep, as a signal does. */
void task_interrupt(Task *task, const char *site);
