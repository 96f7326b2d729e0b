/* What the functions of libc and the language runtimes mean. Each kind of wait has exported names
 * among its patterns, so that it is found where the library is stripped. */
#include "analysis/classify/rules.h"

/* A module's reason is a guess for the waits that no function explains. */
const Rule weft_module_rules[] = {
    {"libc.so* libc-2.* libc.musl* ld-linux* ld-musl* ld-2.* libpthread* libm.so* libm-2.* "
     "librt.so* librt-2.* libdl.so* libgcc_s* libatomic.so* libstdc++* libc++* libstd-* [vdso* "
     "[vsyscall*",
     .tags = TAG_RUNTIME},
    {"libgomp* libomp* libiomp*", WEFT_REASON_BARRIER,
     .tags = TAG_RUNTIME | TAG_POOL | TAG_LEAF_ONLY | WEFT_OP_OPENMP | WEFT_OP_TEAM},
    {"libtbb.so* libtbb-*", WEFT_REASON_CONDVAR,
     .tags = TAG_RUNTIME | TAG_POOL | TAG_LEAF_ONLY | WEFT_OP_TEAM},
    {"lib*openblas* libblis* libmkl_*", .tags = TAG_POOL},
    {"libjemalloc* libtcmalloc* libabsl_synchronization*", .tags = TAG_RUNTIME},
    {0},
};

/* These find a runtime that is linked statically or inlined. C reserves names that start with two
 * underscores for the implementation. */
const Rule weft_owner_rules[] = {
    {"__* _IO_* _dl_* _int_* pthread_* _start start_thread clone clone3 syscall malloc calloc "
     "realloc free rand random read write sleep usleep nanosleep clock_nanosleep sched_yield "
     "sem_wait sem_post *@plt",
     .tags = TAG_RUNTIME},
    {"std::* operator?new* operator?delete* execute_native_thread_routine", .tags = TAG_RUNTIME},
    {"<std::* <core::* <alloc::*", .tags = TAG_RUNTIME},
    {"GOMP_* gomp_*", .tags = TAG_RUNTIME},
    {"take_gil drop_gil PyCOND_TIMEDWAIT", .lock = "GIL"},
    {0},
};

const char weft_rust_signs[] =
    "<* *{{closure}}* *{closure#* std::rt::* std::sys::* "
    "std::sys_common::* core::ops::function::* core::ptr::drop_in_place*";

const char *const weft_runtime_folders[] = {
    "/include/c++/", "/rustc/",          "/lib/rustlib/",      "../sysdeps/", "/lib/gcc/",
    "/lib/clang/",   "-linux-gnu/bits/", "/usr/include/bits/", NULL,
};

const Rule weft_runtime_rules[] = {
    /* libc */
    {"*pthread_rwlock_*", WEFT_REASON_RWLOCK, .tags = WEFT_OP_LOCKING},
    {"*pthread_mutex_* *mtx_lock", WEFT_REASON_MUTEX, .tags = WEFT_OP_LOCKING},
    {"*lll_lock_wait*", WEFT_REASON_MUTEX, .tags = WEFT_OP_LOCKING | WEFT_OP_CONTENDED},
    {"*lll_lock_wake*", .tags = WEFT_OP_LOCKING | WEFT_OP_CONTENDED},
    {"*mtx_unlock", .tags = WEFT_OP_LOCKING},
    {"*mtx_timedlock *flockfile *condvar_acquire_lock *pthread_once*", .reason = WEFT_REASON_MUTEX},
    {"*pthread_cond_* *cnd_wait", WEFT_REASON_CONDVAR, .tags = WEFT_OP_SIGNALLING},
    {"*cnd_timedwait", .reason = WEFT_REASON_CONDVAR},
    {"*cnd_signal *cnd_broadcast *sem_post*", .tags = WEFT_OP_SIGNALLING},
    {"*pthread_barrier_wait", WEFT_REASON_BARRIER, .tags = WEFT_OP_BARRIER},
    {"*sem_wait* *sem_timedwait*", WEFT_REASON_SEMAPHORE, .tags = WEFT_OP_SIGNALLING},
    {"*sem_clockwait*", .reason = WEFT_REASON_SEMAPHORE},
    {"*pthread_join *pthread_clockjoin*", WEFT_REASON_JOIN, .tags = WEFT_OP_THREAD_LIFE},
    {"*pthread_timedjoin* *thrd_join", .reason = WEFT_REASON_JOIN},
    {"*pthread_create* *pthread_detach *thrd_create", .tags = WEFT_OP_THREAD_LIFE},
    {"start_thread *clone *clone3 advise_stack_range", .tags = TAG_LEAF_ONLY | WEFT_OP_THREAD_LIFE},
    {"*pthread_spin_lock *pthread_spin_trylock *sched_yield", .tags = WEFT_OP_SPIN_CALL},
    {"std::*::yield_now std::*this_thread::yield", .tags = WEFT_OP_SPIN_CALL},

    /* GNU OpenMP */
    {"GOMP_critical_* GOMP_atomic_start gomp_mutex_lock* *omp_set_lock* *omp_set_nest_lock*",
     WEFT_REASON_MUTEX, .tags = WEFT_OP_LOCKING},
    {"GOMP_atomic_* gomp_mutex_* *omp_unset_lock*", .tags = WEFT_OP_LOCKING},
    {"GOMP_barrier", WEFT_REASON_BARRIER, .tags = WEFT_OP_OPENMP | WEFT_OP_TEAM},
    {"GOMP_barrier* GOMP_loop_end* GOMP_sections_end* GOMP_parallel_end gomp_barrier_wait* "
     "gomp_team_barrier_wait* gomp_simple_barrier_wait",
     .reason = WEFT_REASON_BARRIER},

    /* LLVM's and Intel's OpenMP */
    {"__kmpc_critical* __kmpc_end_critical __kmpc_set_lock __kmpc_set_nest_lock", WEFT_REASON_MUTEX,
     .tags = WEFT_OP_LOCKING},

    /* Rust, and std::mutex of C++ */
    {"*::RwLock* *::rwlock::*", WEFT_REASON_RWLOCK, .tags = WEFT_OP_LOCKING},
    {"*::Mutex* *::mutex::*", WEFT_REASON_MUTEX, .tags = WEFT_OP_LOCKING},
    {"*::ReentrantLock*", .reason = WEFT_REASON_MUTEX},
    {"*::lock_contended", .tags = WEFT_OP_CONTENDED},
    {"*::Condvar* std::sync::mpmc::*", WEFT_REASON_CONDVAR, .tags = WEFT_OP_SIGNALLING},
    {"std::sync::mpsc::*", .reason = WEFT_REASON_CONDVAR},
    {"*::Barrier::*", WEFT_REASON_BARRIER, .tags = WEFT_OP_BARRIER},
    {"*::JoinHandle* *::JoinInner* std::thread::scoped::*", .reason = WEFT_REASON_JOIN},

    /* C++ */
    {"std::shared_mutex::* std::shared_timed_mutex::*", .reason = WEFT_REASON_RWLOCK},
    {"*cxa_guard_acquire", .reason = WEFT_REASON_MUTEX},
    {"std::condition_variable* *atomic_futex_unsigned* std::__future_base::*",
     .reason = WEFT_REASON_CONDVAR},
    {"std::barrier* std::latch*", WEFT_REASON_BARRIER, .tags = WEFT_OP_BARRIER},
    {"std::__tree_barrier*", .reason = WEFT_REASON_BARRIER},
    {"std::counting_semaphore* std::__atomic_semaphore*", .reason = WEFT_REASON_SEMAPHORE},
    {"std::thread::join", WEFT_REASON_JOIN, .tags = WEFT_OP_THREAD_LIFE},
    {"std::jthread::join", .reason = WEFT_REASON_JOIN},
    {"std::thread::_M_start_thread", .tags = WEFT_OP_THREAD_LIFE},

    /* Go. go.c has the rest: a goroutine's wait for one of these locks is no wait of its thread. */
    {"sync.(?Mutex).* sync.(?RWMutex).* internal/sync.(?Mutex).*", .tags = WEFT_OP_LOCKING},
    {"*sync.(?Mutex).lockSlow *sync.(?Mutex).unlockSlow sync.runtime_SemacquireRWMutex*",
     .tags = WEFT_OP_CONTENDED},
    {"runtime.lock2", WEFT_REASON_MUTEX, .tags = WEFT_OP_LOCKING},
    {"runtime.findRunnable runtime.stopm runtime.stoplockedm runtime.resetspinning runtime.sysmon "
     "runtime.gcDrainMarkWorkerIdle",
     .tags = WEFT_OP_IDLING},

    /* System calls, which matter where a stack has no kernel frames. */
    {"*nanosleep sleep usleep", .reason = WEFT_REASON_TIMER},
    {"poll ppoll select pselect epoll_wait epoll_pwait*", .reason = WEFT_REASON_POLL},
    {"wait wait3 wait4 waitid waitpid", .reason = WEFT_REASON_CHILD},
    {"accept accept4 connect recv recvfrom recvmsg send sendto sendmsg",
     .reason = WEFT_REASON_SOCKET},
    {"fsync fdatasync msync sync", .reason = WEFT_REASON_DISK},
    {"pause sigsuspend sigwait sigwaitinfo sigtimedwait", .reason = WEFT_REASON_SIGNAL},

    /* Whose lock it is, in any runtime. */
    {"*lock* *Lock* *mutex* *Mutex* *mtx_* *cond* *Cond* *cnd_* GOMP_* *futex* syscall *@plt",
     .tags = TAG_GIVEN_LOCK},
    {"*alloc* *block* *second*", .tags = TAG_OWN_LOCK},
    {0},
};
