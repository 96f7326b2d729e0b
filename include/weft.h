/* SPDX-License-Identifier: Apache-2.0
 * Copyright 2026 The Weft authors */
/* Marks zones, frames and counters for `weft record`. Copy this file into a C or C++ project; there
 * is nothing to link.
 *
 *     while (is_playing) {
 *         weft_frame("game");
 *         weft_counter("enemies", enemy_count);
 *         WEFT_ZONE("update");
 *         update();
 *     }
 *
 * While nothing records, a mark is a load and a branch. While something does, it makes no system
 * call and never waits. Any thread may mark. Names are copied, up to 63 bytes. Define WEFT_DISABLE
 * to compile the marks away. */
#ifndef WEFT_H
#define WEFT_H

#include <stdint.h>

/* What the program and the recorder share: a System V segment, whose id is in this variable. */
#define WEFT_RING_VARIABLE "WEFT_MARKS"
#define WEFT_RING_MAGIC UINT64_C(0x316b72616d746677)
#define WEFT_RING_SLOTS 65536

enum {
    WEFT_RING_BEGIN = 1,
    WEFT_RING_END,
    WEFT_RING_FRAME,
    WEFT_RING_COUNTER
};

struct weft_ring_slot {
    uint64_t turn; /* one more than the mark's number, once the rest is written */
    int64_t time;
    int64_t value;
    int32_t tid;
    uint32_t kind;
    char name[64];
};

struct weft_ring {
    uint64_t magic;
    char pid_namespace[32]; /* the recorder's, as /proc/self/ns/pid reads */
    uint64_t strangers;     /* processes in another one, whose ids would mean nothing */
    uint64_t lost;
    uint64_t taken;   /* by the recorder */
    uint64_t claimed; /* by the program */
    struct weft_ring_slot slots[WEFT_RING_SLOTS];
};

#if defined(__linux__) && !defined(WEFT_DISABLE)

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Under names of their own, since a strict -std option hides libc's declarations. */
long weft_system_call_(long, ...) __asm__("syscall");
long weft_read_link_(const char *, char *, size_t) __asm__("readlink");
int weft_read_clock_(int, long *) __asm__("clock_gettime");
void *weft_map_segment_(int, const void *, int) __asm__("shmat");

__attribute__((weak, visibility("hidden"))) struct weft_ring *weft_ring_;
__attribute__((weak, visibility("hidden"))) __thread int32_t weft_tid_;

static void weft_forget_tid_(void)
{
    weft_tid_ = 0;
}

__attribute__((constructor)) static void weft_find_ring_(void)
{
    const char *id = weft_ring_ ? 0 : getenv(WEFT_RING_VARIABLE);
    struct weft_ring *ring =
        id ? (struct weft_ring *)weft_map_segment_((int)strtol(id, 0, 10), 0, 0) : 0;
    char own[sizeof ring->pid_namespace] = "";
    if (!ring || (intptr_t)ring == -1 || ring->magic != WEFT_RING_MAGIC)
        return;
    if (weft_read_link_("/proc/self/ns/pid", own, sizeof own - 1) > 0 &&
        strcmp(own, ring->pid_namespace) != 0)
        __atomic_add_fetch(&ring->strangers, 1, __ATOMIC_RELAXED);
    else if (pthread_atfork(0, 0, weft_forget_tid_) == 0)
        weft_ring_ = ring;
}

__attribute__((noinline, unused)) static void weft_write_(uint32_t kind, const char *name,
                                                          int64_t value)
{
    struct weft_ring *ring = weft_ring_;
    struct weft_ring_slot *slot;
    uint64_t number = __atomic_load_n(&ring->claimed, __ATOMIC_RELAXED);
    long time[2];
    size_t size = 0;
    if (!weft_tid_)
        weft_tid_ = (int32_t)weft_system_call_(SYS_gettid);
    weft_read_clock_(1 /* CLOCK_MONOTONIC */, time);
    do {
        if ((int64_t)(number - __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE)) >=
            WEFT_RING_SLOTS) {
            __atomic_add_fetch(&ring->lost, 1, __ATOMIC_RELAXED);
            return;
        }
    } while (!__atomic_compare_exchange_n(&ring->claimed, &number, number + 1, 1, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    slot = &ring->slots[number % WEFT_RING_SLOTS];
    slot->time = time[0] * INT64_C(1000000000) + time[1];
    slot->value = value;
    slot->tid = weft_tid_;
    slot->kind = kind;
    for (; name && name[size] && size < sizeof slot->name - 1; size++)
        slot->name[size] = name[size];
    slot->name[size] = '\0';
    __atomic_store_n(&slot->turn, number + 1, __ATOMIC_RELEASE);
}

#ifdef __cplusplus
}
#endif

#define WEFT_MARK_(kind, name, value)                                                              \
    (__builtin_expect(weft_ring_ != 0, 0) ? weft_write_(kind, name, value) : (void)0)
#else
#define WEFT_MARK_(kind, name, value) ((void)(name), (void)(value))
#endif

/* Zones nest, and each ends on the thread that began it. */
static inline void weft_zone_begin(const char *name)
{
    WEFT_MARK_(WEFT_RING_BEGIN, name, 0);
}

static inline void weft_zone_end(void)
{
    WEFT_MARK_(WEFT_RING_END, "", 0);
}

/* Ends the thread's frame of this name, and begins the next. */
static inline void weft_frame(const char *name)
{
    WEFT_MARK_(WEFT_RING_FRAME, name, 0);
}

static inline void weft_counter(const char *name, int64_t value)
{
    WEFT_MARK_(WEFT_RING_COUNTER, name, value);
}

static inline void weft_leave_block_(const char *guard)
{
    (void)guard;
    weft_zone_end();
}

#define WEFT_JOIN_(first, second) first##second
#define WEFT_GUARD_(number) WEFT_JOIN_(weft_guard_, number)

/* A zone that lasts until its block is left, in whatever way. */
#define WEFT_ZONE(name)                                                                            \
    __attribute__((cleanup(weft_leave_block_), unused)) const char WEFT_GUARD_(__COUNTER__) =      \
        (weft_zone_begin(name), 0)

#endif
