/* Adds the meanings of a stack's functions up to that of the stack. */
#include "analysis/classify/rules.h"
#include "analysis/classify/runtimes/managed.h"
#include "analysis/classify/runtimes/python.h"
#include "analysis/classify/waits.h"

static bool is_kernel_frame(const WeftStacks *stacks, uint32_t stack)
{
    return weft_stack_has_frame(stack) && weft_stack_in_kernel(stacks, stack);
}

static uint32_t kernel_tags(const WeftStacks *stacks, uint32_t stack)
{
    uint32_t tags = 0;
    for (; is_kernel_frame(stacks, stack); stack = stacks->stacks[stack].caller)
        tags |= weft_stack_function(stacks, stack)->meaning.tags;
    return tags;
}

static bool takes_given_lock(const WeftFunction *function)
{
    return (function->meaning.tags & (TAG_GIVEN_LOCK | TAG_OWN_LOCK)) == TAG_GIVEN_LOCK;
}

static bool is_pools(const WeftFunction *function)
{
    return (function->meaning.tags | function->meaning.leaf_tags) & TAG_POOL;
}

static WeftWaitClass classify_kernel_part(const WeftStacks *stacks, uint32_t leaf)
{
    const WeftMeaning *best = NULL;
    uint32_t frame = WEFT_STACK_NONE;
    for (uint32_t s = leaf; is_kernel_frame(stacks, s); s = stacks->stacks[s].caller) {
        const WeftMeaning *meaning = &weft_stack_function(stacks, s)->meaning;
        if (meaning->reason && (!best || meaning->rank < best->rank)) {
            best = meaning;
            frame = s;
        }
    }
    if (!best) {
        /* The function that waits for a vfork's child is usually inlined. */
        const uint32_t tags = kernel_tags(stacks, leaf);
        const bool is_vfork = (tags & TAG_FORK) && (tags & TAG_COMPLETION);
        return (WeftWaitClass){.reason = is_vfork ? WEFT_REASON_CHILD : WEFT_REASON_UNKNOWN};
    }
    for (; best->reason == WEFT_REASON_KERNEL_LOCK && is_kernel_frame(stacks, frame);
         frame = stacks->stacks[frame].caller) {
        const WeftFunction *taker = weft_stack_function(stacks, frame);
        if (!takes_given_lock(taker))
            return (WeftWaitClass){WEFT_REASON_KERNEL_LOCK, .lock_name = taker->meaning.lock,
                                   .inside = taker->meaning.lock ? NULL : taker->name};
    }
    return (WeftWaitClass){.reason = best->reason};
}

static WeftWaitClass classify_user_part(const WeftStacks *stacks, uint32_t leaf)
{
    WeftWaitClass wait = {.reason = WEFT_REASON_UNKNOWN};
    const WeftFunction *entry = NULL;
    WeftReason guess = WEFT_REASON_NONE;
    uint32_t stack = leaf;
    for (; weft_stack_has_frame(stack) && weft_stack_function(stacks, stack)->is_runtime;
         stack = stacks->stacks[stack].caller) {
        const WeftFunction *function = weft_stack_function(stacks, stack);
        if (function->meaning.tags & TAG_PYTHON)
            break;
        const WeftReason reason = function->meaning.reason;
        /* The outermost call names the primitive: Rust's barrier is built on a condition variable.
         * But a wait for a mutex or a thread inside any of them is a wait for just that, and no
         * other wait becomes one for a mutex by being made under it, as inside call_once. */
        const bool is_settled = wait.reason == WEFT_REASON_MUTEX ||
                                wait.reason == WEFT_REASON_JOIN ||
                                (reason == WEFT_REASON_MUTEX && wait.reason != WEFT_REASON_UNKNOWN);
        if (reason && !is_settled)
            wait.reason = reason;
        guess = guess ? guess : function->meaning.module_reason;
        entry = function->has_symbol ? function : entry;
    }

    const bool has_caller = weft_stack_has_frame(stack);
    if (entry && !takes_given_lock(entry) && (has_caller || (entry->meaning.tags & TAG_OWN_LOCK)))
        wait.inside = entry->name;
    const char *lock = has_caller ? weft_stack_function(stacks, stack)->meaning.lock : NULL;
    if (lock && !wait.inside &&
        (wait.reason == WEFT_REASON_CONDVAR || wait.reason == WEFT_REASON_MUTEX))
        return (WeftWaitClass){WEFT_REASON_MUTEX, .lock_name = lock};
    if (lock && wait.reason == WEFT_REASON_SEMAPHORE)
        return weft_python_classify_wait(stacks, stack);

    /* libomp builds its barriers on condition variables. */
    if (wait.reason == WEFT_REASON_CONDVAR && guess)
        return (WeftWaitClass){.reason = guess};
    if (wait.reason == WEFT_REASON_UNKNOWN && guess)
        return (WeftWaitClass){guess, .is_weak = true};
    return wait;
}

/* The outermost primitive among the runtime's frames, unless it is waiting for a lock that is a
 * primitive too, as a condition variable does to take its mutex back; or NULL. A semaphore
 * may share a lock's code, as in Java. A runtime's general way to park may be built on any
 * primitive, and says nothing of what it is used for. */
static const WeftFunction *find_primitive(const WeftStacks *stacks, uint32_t stack)
{
    const WeftFunction *primitive = NULL;
    for (; weft_stack_has_frame(stack) && weft_stack_function(stacks, stack)->is_runtime;
         stack = stacks->stacks[stack].caller) {
        const WeftFunction *function = weft_stack_function(stacks, stack);
        if (function->meaning.is_managed && function->meaning.reason == WEFT_REASON_FUTEX)
            primitive = NULL;
        if (!(function->meaning.tags & TAG_PRIMITIVE) || !function->meaning.reason)
            continue;
        if (primitive && weft_reason_is_lock(primitive->meaning.reason) &&
            !weft_reason_is_lock(function->meaning.reason) &&
            function->meaning.reason != WEFT_REASON_SEMAPHORE)
            break;
        primitive = function;
    }
    return primitive;
}

/* A primitive can sleep in any of these ways. A page fault inside it is still a page fault. */
static bool is_way_to_park(WeftReason reason)
{
    return weft_reason_is_futex(reason) || reason == WEFT_REASON_UNKNOWN ||
           reason == WEFT_REASON_TIMER || reason == WEFT_REASON_POLL ||
           reason == WEFT_REASON_PIPE || reason == WEFT_REASON_SIGNAL ||
           reason == WEFT_REASON_EVENTFD;
}

WeftWaitClass weft_classify_wait(const WeftStacks *stacks, uint32_t stack)
{
    const WeftWaitClass kernel = classify_kernel_part(stacks, stack);
    const WeftFunction *primitive = find_primitive(stacks, weft_stack_user_part(stacks, stack));
    if (primitive && is_way_to_park(kernel.reason))
        return (WeftWaitClass){primitive->meaning.reason, .lock_name = primitive->meaning.lock,
                               .label = primitive->meaning.label, .primitive = primitive->name};

    /* Otherwise the kernel knows best, but all futexes look alike to it. */
    if (kernel.reason != WEFT_REASON_FUTEX && kernel.reason != WEFT_REASON_UNKNOWN)
        return kernel;
    /* Named kernel frames that show no futex mean that the thread was held up by something else. */
    if (kernel.reason == WEFT_REASON_UNKNOWN && is_kernel_frame(stacks, stack) &&
        weft_stack_function(stacks, stack)->has_symbol)
        return kernel;

    if (weft_way_to_park(stacks, stack))
        return (WeftWaitClass){.reason = WEFT_REASON_FUTEX};
    WeftWaitClass user = classify_user_part(stacks, weft_stack_user_part(stacks, stack));
    if (kernel.reason == WEFT_REASON_FUTEX && !weft_reason_is_futex(user.reason))
        user.reason = WEFT_REASON_FUTEX;
    return user;
}

bool weft_is_in_rwlock(const WeftStacks *stacks, uint32_t stack)
{
    for (; weft_stack_has_frame(stack) && weft_stack_function(stacks, stack)->is_runtime;
         stack = stacks->stacks[stack].caller) {
        if (weft_stack_function(stacks, stack)->meaning.reason == WEFT_REASON_RWLOCK)
            return true;
    }
    return false;
}

/* The innermost kernel function of a pipe or a socket; or NULL. */
static const WeftFunction *find_stream_function(const WeftStacks *stacks, uint32_t stack)
{
    for (; is_kernel_frame(stacks, stack); stack = stacks->stacks[stack].caller) {
        const WeftFunction *function = weft_stack_function(stacks, stack);
        if (function->meaning.reason == WEFT_REASON_PIPE ||
            function->meaning.reason == WEFT_REASON_SOCKET)
            return function;
    }
    return NULL;
}

bool weft_is_woken_from_other_end(const WeftStacks *stacks, uint32_t stack, uint32_t waker_stack)
{
    const WeftFunction *waker = find_stream_function(stacks, waker_stack);
    return waker && waker != find_stream_function(stacks, stack);
}

WeftWakerKind weft_classify_waker(const WeftStacks *stacks, uint32_t stack)
{
    const uint32_t tags = kernel_tags(stacks, stack);
    if (tags & TAG_TIMER)
        return WEFT_WAKER_TIMER;
    return tags & TAG_INTERRUPT ? WEFT_WAKER_IRQ : WEFT_WAKER_THREAD;
}

uint16_t *weft_classify_operations(const WeftStacks *stacks)
{
    g_autofree uint16_t *inherited = g_new0(uint16_t, stacks->stack_count);
    uint16_t *operations = g_new0(uint16_t, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        const WeftFunction *function = weft_stack_function(stacks, stack);
        if (!function->is_runtime)
            continue;
        const uint32_t caller = stacks->stacks[stack].caller;
        const uint16_t *above = weft_stack_in_kernel(stacks, stack) ? operations : inherited;
        inherited[stack] = (uint16_t)function->meaning.tags | above[caller];
        if ((function->meaning.tags & WEFT_OP_SPIN_CALL) &&
            is_pools(weft_stack_function(stacks, caller)))
            inherited[stack] |= WEFT_OP_TEAM;
        if (function->meaning.tags & TAG_WORK)
            inherited[stack] &= (uint16_t) ~(WEFT_OP_TEAM | WEFT_OP_IDLING);
        operations[stack] = (uint16_t)function->meaning.leaf_tags | inherited[stack];
    }
    return operations;
}
