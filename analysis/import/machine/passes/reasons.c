/* Gives each wait its reason and its lock, from its stack, its futex call and its waker. */
#include "analysis/classify/names.h"
#include "analysis/import/machine/passes/locks.h"
#include "analysis/import/machine/passes/passes.h"
#include "analysis/import/machine/wakeups.h"
#include "analysis/model/parallel.h"

#include <linux/futex.h>

/* What all the waits at one futex address of one process have in common. */
typedef struct {
    uint64_t address;
    uint64_t process;
    uint32_t votes[WEFT_REASON_COUNT];
    WeftWaitClass wait_class; /* of the reason with the most votes */
    uint32_t values;          /* a bit for each Expectation that its calls had */
    /* Of the waits on the value 1: all, and those ended by a thread that also waits here. */
    uint32_t flag_waits;
    uint32_t mutual_waits;
    uint32_t first_waiter;
    /* One thread sleeps on it, and never wakes it. Whoever has waited for a mutex must wake it on
     * release, in case others still sleep there. */
    bool is_private;
} Futex;

typedef struct {
    WeftMachine *machine;
    const FutexCall *calls;
    WeftWaitClass *classes; /* by stack; of no reason until first needed */
    WeftRowSet futexes;     /* Futex */
    uint32_t *futex_rows;   /* by call */
    LockTable locks;
} Pass;

static WeftWaitClass class_of_stack(Pass *pass, uint32_t stack)
{
    if (pass->classes[stack].reason == WEFT_REASON_NONE)
        pass->classes[stack] = weft_classify_wait(&pass->machine->trace->stacks, stack);
    return pass->classes[stack];
}

static Futex *futex_of(const Pass *pass, uint32_t call)
{
    return &g_array_index(pass->futexes.rows, Futex, pass->futex_rows[call]);
}

static bool is_mutex_call(const FutexCall *call, const Futex *futex)
{
    const uint32_t command = weft_futex_command(call->operation);
    if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
        return true;
    /* A contended mutex always has the same value, where a counter only passes through it. glibc's
     * other primitives wait on the real-time clock. */
    if ((futex->values & ~(1U << EXPECTS_UNKNOWN)) != 1U << call->expects ||
        (call->operation & FUTEX_CLOCK_REALTIME))
        return false;
    switch (call->expects) {
    case EXPECTS_ONE:
        return futex->mutual_waits > futex->flag_waits * WEFT_MIN_MUTUAL_SHARE;
    case EXPECTS_TWO:
        return !futex->is_private;
    case EXPECTS_MINUS_ONE:
        /* Rust parks a thread on this value too, but with FUTEX_WAIT_BITSET. */
        return command == FUTEX_WAIT;
    default:
        return false;
    }
}

/* The class of a wait's own stack, corrected by its futex call. */
static WeftWaitClass classify(Pass *pass, const WeftWait *wait)
{
    WeftWaitClass wait_class = class_of_stack(pass, wait->stack);
    if (wait->lock == WEFT_NONE ||
        (wait_class.reason != WEFT_REASON_UNKNOWN && !weft_reason_is_futex(wait_class.reason)))
        return wait_class;
    const FutexCall *call = &pass->calls[wait->lock];
    const bool is_open = wait_class.reason == WEFT_REASON_UNKNOWN ||
                         wait_class.reason == WEFT_REASON_FUTEX || wait_class.is_weak;
    /* A stripped libc does not show that a condition wait is taking its mutex back. */
    const bool may_relock = wait_class.reason == WEFT_REASON_CONDVAR && !wait_class.primitive &&
                            weft_futex_command(call->operation) == FUTEX_WAIT;
    if ((is_open || may_relock) && is_mutex_call(call, futex_of(pass, wait->lock)))
        wait_class.reason = WEFT_REASON_MUTEX;
    else if (is_open && call->expects == EXPECTS_TID)
        wait_class.reason = WEFT_REASON_JOIN;
    else if (wait_class.reason == WEFT_REASON_UNKNOWN)
        wait_class.reason = WEFT_REASON_FUTEX;
    return wait_class;
}

static void list_futexes(Pass *pass)
{
    const WeftTrace *trace = pass->machine->trace;
    for (guint i = 0; i < pass->machine->futexes.rows->len; i++) {
        const FutexCall *call = &pass->calls[i];
        const Futex key = {.address = call->address,
                           .process = trace->threads[call->thread].process,
                           .first_waiter = call->thread,
                           .is_private = pass->machine->has_futex_wakes};
        pass->futex_rows[i] = weft_row_set_add(&pass->futexes, &key);
        Futex *futex = futex_of(pass, i);
        futex->values |= 1U << call->expects;
        futex->is_private &=
            call->thread == futex->first_waiter && weft_futex_is_wait(call->operation);
    }
}

static void count_flag_waits(Pass *pass, const WeftThread *thread)
{
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        const WeftWait *wait = &thread->waits[i];
        if (wait->lock == WEFT_NONE || pass->calls[wait->lock].expects != EXPECTS_ONE)
            continue;
        Futex *futex = futex_of(pass, wait->lock);
        FutexCall by_waker = pass->calls[wait->lock];
        by_waker.thread = wait->waker;
        futex->flag_waits++;
        futex->mutual_waits += wait->waker_kind == WEFT_WAKER_THREAD &&
                               weft_row_set_find(&pass->machine->futexes, &by_waker) != WEFT_NONE;
    }
}

static void vote(Pass *pass, const WeftThread *thread)
{
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        const WeftWait *wait = &thread->waits[i];
        if (wait->lock == WEFT_NONE || wait->stack == WEFT_STACK_NONE)
            continue;
        const WeftWaitClass wait_class = classify(pass, wait);
        Futex *futex = futex_of(pass, wait->lock);
        if (weft_reason_is_futex(wait_class.reason) &&
            ++futex->votes[wait_class.reason] > futex->votes[futex->wait_class.reason])
            futex->wait_class = wait_class;
    }
}

typedef struct {
    const WeftTrace *trace;
    WeftReason *by_device;
} WakerPass;

static WeftReason reason_from_waker(const WakerPass *pass, const WeftThread *thread,
                                    const WeftWait *wait)
{
    const WeftTrace *trace = pass->trace;
    const bool is_sleep = thread->track.state[wait->interval] == WEFT_STATE_SLEEPING;
    if (wait->waker_kind == WEFT_WAKER_TIMER)
        return WEFT_REASON_TIMER;
    if (wait->waker == WEFT_NONE)
        return WEFT_REASON_UNKNOWN;
    if (wait->waker_kind == WEFT_WAKER_IRQ) {
        /* A wait for a disk is uninterruptible, and one for a socket is not. */
        const WeftReason reason = pass->by_device[wait->waker];
        return is_sleep == (reason == WEFT_REASON_DISK) ? WEFT_REASON_UNKNOWN : reason;
    }
    /* The last thing that a process does is to tell its parent. */
    const WeftThread *waker = &trace->threads[wait->waker];
    if (!is_sleep || !waker->has_ended ||
        trace->processes[waker->process].parent != thread->process)
        return WEFT_REASON_UNKNOWN;
    const int64_t woken = weft_track_time(&thread->track, wait->interval + 1);
    const WeftRange last_run = weft_track_interval(&waker->track, waker->track.count - 1);
    return last_run.from <= woken && last_run.to - woken < MILLISECOND ? WEFT_REASON_CHILD
                                                                       : WEFT_REASON_UNKNOWN;
}

static void explain(Pass *pass, WeftThread *thread, WeftWait *wait)
{
    uint8_t *reason = &thread->track.reason[wait->interval];
    if (*reason != WEFT_REASON_UNKNOWN) {
        wait->lock = WEFT_NONE;
        return;
    }
    WeftWaitClass wait_class = {.reason = WEFT_REASON_UNKNOWN};
    if (wait->stack != WEFT_STACK_NONE || wait->lock != WEFT_NONE)
        wait_class = classify(pass, wait);
    const Futex *futex = wait->lock == WEFT_NONE ? NULL : futex_of(pass, wait->lock);
    if (futex && wait->stack == WEFT_STACK_NONE && futex->wait_class.reason != WEFT_REASON_NONE &&
        (wait_class.reason == WEFT_REASON_FUTEX || futex->votes[wait_class.reason] > 0 ||
         futex->wait_class.lock_name)) {
        wait_class = futex->wait_class;
        /* Only a wait's own stack tells which function took the lock. */
        wait_class.inside = NULL;
    }
    *reason = (uint8_t)wait_class.reason;
    wait->lock = weft_lock_table_find(&pass->locks, thread->process, futex ? futex->address : 0,
                                      &wait_class);
}

static void explain_by_evidence(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    g_autofree WeftWaitClass *classes = g_new0(WeftWaitClass, trace->stacks.stack_count);
    g_autofree uint32_t *futex_rows = g_new(uint32_t, machine->futexes.rows->len);
    Pass pass = {
        .machine = machine,
        .calls = (const FutexCall *)machine->futexes.rows->data,
        .classes = classes,
        .futex_rows = futex_rows,
    };
    weft_row_set_init(&pass.futexes, sizeof(Futex), offsetof(Futex, votes));
    weft_lock_table_init(&pass.locks, trace);

    list_futexes(&pass);
    for (uint32_t i = 0; (trace->contents & WEFT_HAS_FUTEXES) && i < trace->thread_count; i++)
        count_flag_waits(&pass, &trace->threads[i]);
    for (uint32_t i = 0; (trace->contents & WEFT_HAS_WAIT_STACKS) && i < trace->thread_count; i++)
        vote(&pass, &trace->threads[i]);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        WeftThread *thread = &trace->threads[i];
        for (uint32_t k = 0; k < thread->wait_count; k++)
            explain(&pass, thread, &thread->waits[k]);
    }
    weft_lock_table_finish(&pass.locks);
    weft_row_set_deinit(&pass.futexes);
}

/* For the waits of one thread that have no stack or futex of their own. */
static void explain_the_rest(uint32_t index, void *data)
{
    const WakerPass *pass = data;
    WeftThread *thread = &pass->trace->threads[index];
    if (pass->trace->contents & WEFT_HAS_WAIT_STACKS)
        weft_estimate_waits(thread);
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        const WeftWait *wait = &thread->waits[i];
        const WeftReason reason = reason_from_waker(pass, thread, wait);
        if (reason != WEFT_REASON_UNKNOWN &&
            thread->track.reason[wait->interval] == WEFT_REASON_UNKNOWN)
            thread->track.reason[wait->interval] = (uint8_t)reason;
    }
}

void weft_pass_explain_waits(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    if (trace->contents & (WEFT_HAS_FUTEXES | WEFT_HAS_WAIT_STACKS))
        explain_by_evidence(machine);
    g_autofree WeftReason *by_device = g_new(WeftReason, trace->devices->len);
    for (guint i = 0; i < trace->devices->len; i++)
        by_device[i] = weft_classify_device(trace->devices->pdata[i]);
    weft_parallel_run(trace->thread_count, trace->counters.switches, explain_the_rest,
                      &(WakerPass){trace, by_device});
}
