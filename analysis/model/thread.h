/* One thread: its states, its waits with the wakeups that ended them, and its CPU samples. */
#pragma once

#include "analysis/model/priority.h"

#include <stddef.h>

typedef enum {
    WEFT_WAKER_NONE, /* the wait did not end in the trace, or its wakeup is missing */
    WEFT_WAKER_THREAD,
    WEFT_WAKER_TIMER,
    WEFT_WAKER_IRQ,
} WeftWakerKind;

typedef enum {
    WEFT_WAIT_SAMPLED = 1 << 0,   /* at the time, only some waits were given stacks */
    WEFT_WAIT_ESTIMATED = 1 << 1, /* its stack is borrowed from a similar wait of the same thread */
    WEFT_WAIT_WAKE_SAMPLED = 1 << 2, /* the same as the first, of its waker's stack */
} WeftWaitFlags;

#define WEFT_WAIT_STACK_BITS 29

/* A blocked interval, and the wakeup edge at its end. A trace has millions, so it is packed. */
typedef struct {
    uint32_t interval;
    uint32_t stack : WEFT_WAIT_STACK_BITS; /* where it blocked, or WEFT_STACK_NONE */
    uint32_t flags : 3;                    /* WeftWaitFlags */
    uint32_t waker; /* a thread; for an interrupt, one of the trace's devices; or WEFT_NONE */
    uint32_t waker_stack : WEFT_WAIT_STACK_BITS; /* or WEFT_STACK_NONE */
    uint32_t waker_kind : 3;                     /* WeftWakerKind */
    uint32_t lock;                               /* one of the trace's locks, or WEFT_NONE */
} WeftWait;

/* Values as a wait stores them. A stack whose number does not fit becomes WEFT_STACK_NONE. */
#define WEFT_WAIT_WAKER(kind) ((uint32_t)(kind)&7U)
#define WEFT_WAIT_STACK(stack)                                                                     \
    (((stack) >> WEFT_WAIT_STACK_BITS ? 0 : (stack)) & ((1U << WEFT_WAIT_STACK_BITS) - 1))

typedef struct {
    int64_t time;
    uint32_t stack;
    uint32_t interval; /* the run that it fell in, or WEFT_NONE */
    uint64_t access_address;
    uint16_t cpu;
    uint8_t access; /* WeftAccessFlags */
    uint8_t access_size;
    uint32_t weight; /* the nanoseconds that it stands for; never 0. Shares go by this. */
} WeftSample;

/* A timer that ended a wait. */
typedef struct {
    int64_t woken;
    int64_t due;      /* when the program asked to be woken */
    int64_t returned; /* when the program had control again; 0 if not known */
    uint32_t slack;   /* by which the kernel may put that off, to save wakeups */
    uint32_t cpu;     /* that it expired on; or WEFT_NO_CPU */
} WeftTimer;

typedef struct {
    int32_t tid;        /* as the user knows it; another thread may have had it earlier */
    int32_t kernel_tid; /* as events have it; differs if recorded inside a PID namespace */
    uint32_t process;
    uint32_t creator;     /* the thread that started it, or WEFT_NONE */
    const char *name;     /* its last; valid UTF-8 without control characters */
    const char *cpus;     /* its last known affinity, such as 0-3,8; or NULL */
    int64_t first_exec;   /* when it first called exec; 0 if it did not */
    const char **objects; /* by wait, as weft_wait_object() gives them; or NULL */
    WeftPriorities priorities;
    WeftTimer *timers; /* by time; only those whose start the trace has */
    uint32_t timer_count;
    WeftSample *samples; /* by time */
    uint32_t sample_count;
    /* What loading touches at every event comes last, to share cache lines with its own state. */
    WeftTrack track;
    WeftWait *waits; /* by time */
    uint32_t wait_count;
    bool is_kernel;
    bool was_born; /* inside the trace */
    bool has_ended;
} WeftThread;

static inline WeftRange weft_thread_life(const WeftThread *thread)
{
    return (WeftRange){weft_track_time(&thread->track, 0),
                       weft_track_time(&thread->track, thread->track.count)};
}

/* For a thread with more waits than the track's details can number. */
uint32_t weft_thread_search_wait(const WeftThread *thread, uint32_t interval);

/* The index among the thread's waits of a blocked interval's. */
static inline uint32_t weft_thread_wait_index(const WeftThread *thread, uint32_t interval)
{
    return thread->wait_count <= UINT16_MAX ? thread->track.detail[interval]
                                            : weft_thread_search_wait(thread, interval);
}

/* The wait of a blocked interval. */
static inline const WeftWait *weft_thread_wait(const WeftThread *thread, uint32_t interval)
{
    return &thread->waits[weft_thread_wait_index(thread, interval)];
}

/* The file, socket or pipe that one of the thread's waits was on; or NULL. Equal names are equal
 * pointers. */
static inline const char *weft_wait_object(const WeftThread *thread, const WeftWait *wait)
{
    return thread->objects ? thread->objects[wait - thread->waits] : NULL;
}

/* The timer that woke the thread at exactly this time; or NULL. */
const WeftTimer *weft_thread_timer(const WeftThread *thread, int64_t woken);

/* The samples taken within `range`, and the waits that overlap it. */
WeftSlice weft_thread_samples(const WeftThread *thread, WeftRange range);
WeftSlice weft_thread_waits(const WeftThread *thread, WeftRange range);

/* The sum of those samples' weights. */
int64_t weft_thread_weigh(const WeftThread *thread, WeftSlice samples);

/* The names used in JSON: "thread", "timer", "irq". */
const char *weft_waker_kind_name(WeftWakerKind kind);
