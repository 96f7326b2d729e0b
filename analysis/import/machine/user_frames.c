/* Which function of libc or a language runtime means which kind of wait. Each row has exported
 * names, so that it works where the library is stripped. */
#include "analysis/import/machine/wait_frames.h"

static const struct {
    WeftReason reason;
    const char *frames;
} rules[] = {
    {WEFT_REASON_RWLOCK, "*pthread_rwlock_* *::RwLock* *::rwlock::* std::shared_mutex::* "
                         "std::shared_timed_mutex::*"},
    {WEFT_REASON_MUTEX,
     "*pthread_mutex_* *lll_lock_wait* *mtx_lock *mtx_timedlock *flockfile *condvar_acquire_lock "
     "GOMP_critical_* GOMP_atomic_start gomp_mutex_lock* *omp_set_lock* *omp_set_nest_lock* "
     "*::Mutex* *::mutex::* *::ReentrantLock* *cxa_guard_acquire *pthread_once*"},
    {WEFT_REASON_CONDVAR, "*pthread_cond_* *cnd_wait *cnd_timedwait std::condition_variable* "
                          "*::Condvar* std::sync::mpsc::* std::sync::mpmc::* "
                          "*atomic_futex_unsigned* std::__future_base::*"},
    {WEFT_REASON_BARRIER, "*pthread_barrier_wait GOMP_barrier* GOMP_loop_end* GOMP_sections_end* "
                          "GOMP_parallel_end gomp_barrier_wait* gomp_team_barrier_wait* "
                          "gomp_simple_barrier_wait *::Barrier::* std::barrier* std::latch* "
                          "std::__tree_barrier*"},
    {WEFT_REASON_SEMAPHORE, "*sem_wait* *sem_timedwait* *sem_clockwait* gomp_sem_wait* "
                            "std::counting_semaphore* std::__atomic_semaphore*"},
    {WEFT_REASON_JOIN, "*pthread_join *pthread_timedjoin* *pthread_clockjoin* *thrd_join "
                       "std::thread::join std::jthread::join *::JoinHandle* *::JoinInner* "
                       "std::thread::scoped::*"},

    /* These matter where a stack has no kernel frames. */
    {WEFT_REASON_TIMER, "*nanosleep sleep usleep"},
    {WEFT_REASON_POLL, "poll ppoll select pselect epoll_wait epoll_pwait*"},
    {WEFT_REASON_CHILD, "wait wait3 wait4 waitid waitpid"},
    {WEFT_REASON_SOCKET, "accept accept4 connect recv recvfrom recvmsg send sendto sendmsg"},
    {WEFT_REASON_DISK, "fsync fdatasync msync sync"},
    {WEFT_REASON_SIGNAL, "pause sigsuspend sigwait sigwaitinfo sigtimedwait"},
};

/* A function with such a name only takes the lock that it is given. Any other has one of its own.
 */
#define LOCKING_WORDS                                                                              \
    "*lock* *Lock* *mutex* *Mutex* *mtx_* *cond* *Cond* *cnd_* GOMP_* *futex* syscall *@plt"

/* A name without the arguments of its templates and generics, which may name any other type. */
static char *without_type_arguments(const char *name)
{
    GString *bare = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *next = name; *next; next++) {
        /* Rust puts the type itself in brackets: <std::sync::Mutex<T>>::lock. */
        if (*next == '<')
            depth += next > name;
        else if (*next == '>')
            depth -= depth > 0;
        else if (depth == 0)
            g_string_append_c(bare, *next);
    }
    return g_string_free(bare, FALSE);
}

static WeftReason reason_of(const WeftFunction *function)
{
    g_autofree char *name = without_type_arguments(function->name);
    for (size_t i = 0; function->has_symbol && i < G_N_ELEMENTS(rules); i++) {
        if (weft_text_matches(rules[i].frames, name))
            return rules[i].reason;
    }
    return WEFT_REASON_UNKNOWN;
}

static bool is_in_module(const WeftStacks *stacks, uint32_t stack, const char *patterns)
{
    return weft_text_matches(patterns,
                             stacks->modules[weft_stack_function(stacks, stack)->module].name);
}

/* CPython builds its own locks on semaphores. It calls pthread's mutexes and condition variables
 * only for the GIL, which holds in a stripped interpreter too. */
static bool is_gil(const WeftStacks *stacks, uint32_t caller, WeftReason reason)
{
    if (!weft_stack_has_frame(caller) ||
        (reason != WEFT_REASON_CONDVAR && reason != WEFT_REASON_MUTEX))
        return false;
    return is_in_module(stacks, caller, "python python2* python3* libpython*") ||
           weft_text_matches("take_gil drop_gil PyCOND_TIMEDWAIT",
                             weft_stack_function(stacks, caller)->name);
}

FrameVerdict weft_frames_explain_user(const WeftStacks *stacks, uint32_t stack)
{
    FrameVerdict verdict = {.reason = WEFT_REASON_UNKNOWN};
    const uint32_t leaf = stack;
    const char *entry = NULL;
    for (; weft_stack_has_frame(stack) && weft_stack_function(stacks, stack)->is_runtime;
         stack = stacks->stacks[stack].caller) {
        const WeftFunction *function = weft_stack_function(stacks, stack);
        const WeftReason reason = reason_of(function);
        /* The outermost call names the primitive: Rust's barrier is built on a condition variable.
         * But a wait for a mutex or a thread inside any of them is a wait for just that, and no
         * other wait becomes one for a mutex by being made under it, as inside call_once. */
        const bool is_settled =
            verdict.reason == WEFT_REASON_MUTEX || verdict.reason == WEFT_REASON_JOIN ||
            (reason == WEFT_REASON_MUTEX && verdict.reason != WEFT_REASON_UNKNOWN);
        if (reason != WEFT_REASON_UNKNOWN && !is_settled)
            verdict.reason = reason;
        entry = function->has_symbol ? function->name : entry;
    }

    const bool has_own_lock =
        entry && weft_stack_has_frame(stack) && !weft_text_matches(LOCKING_WORDS, entry);
    if (has_own_lock || weft_text_matches("*alloc*", entry ? entry : ""))
        verdict.inside = entry;
    if (!verdict.inside && is_gil(stacks, stack, verdict.reason))
        return (FrameVerdict){.reason = WEFT_REASON_MUTEX, .lock_name = "GIL"};

    /* Most of a stripped libgomp's waits are at barriers, explicit or not. */
    if (verdict.reason == WEFT_REASON_UNKNOWN && weft_stack_has_frame(leaf) &&
        is_in_module(stacks, leaf, "libgomp*"))
        return (FrameVerdict){.reason = WEFT_REASON_BARRIER, .is_weak = true};
    return verdict;
}
