/* The tables that tell from a stack what a wait was for, or what a sample was doing. */
#include "analysis/classify/functions.h"
#include "analysis/classify/operations.h"
#include "analysis/classify/waits.h"
#include "tests/support/scenario.h"

#define FUTEX ";kernel!do_futex;kernel!futex_wait;kernel!schedule"
#define LIBC ";libc.so.6!"
#define GOMP ";libgomp.so.1!"
#define KERNEL ";kernel!"

typedef struct {
    const char *stack; /* a frame with no name is in a stripped library */
    const char *reason;
    const char *lock_name;
    const char *inside;
} Case;

static void check(const Case *cases, size_t count)
{
    Scenario *scenario = scenario_create(1);
    WeftStacks *stacks = weft_machine_stacks(scenario_machine(scenario));
    for (const Case *expected = cases; expected < cases + count; expected++) {
        g_test_message("%s", expected->stack);
        const uint32_t stack = scenario_stack(scenario, expected->stack);
        weft_classify_functions(stacks);
        const WeftWaitClass wait_class = weft_classify_wait(stacks, stack);
        g_assert_cmpstr(weft_reason_name(wait_class.reason), ==, expected->reason);
        g_assert_cmpstr(wait_class.lock_name, ==, expected->lock_name);
        if (weft_reason_is_lock(wait_class.reason))
            g_assert_cmpstr(wait_class.inside, ==, expected->inside);
    }
    weft_trace_destroy(scenario_finish(scenario));
}

#define CHECK(...)                                                                                 \
    do {                                                                                           \
        static const Case cases[] = {__VA_ARGS__};                                                 \
        check(cases, G_N_ELEMENTS(cases));                                                         \
    } while (0)

#define IS(text, kind)                                                                             \
    {                                                                                              \
        .stack = (text), .reason = (kind)                                                          \
    }

static void test_glibc(void)
{
    CHECK(IS("main" LIBC "pthread_mutex_lock" LIBC "__lll_lock_wait" FUTEX, "mutex"),
          IS("main" LIBC "pthread_mutex_timedlock" LIBC FUTEX, "mutex"),
          IS("main" LIBC "pthread_rwlock_rdlock" LIBC FUTEX, "rwlock"),
          IS("main" LIBC "pthread_cond_wait" LIBC FUTEX, "condvar"),
          IS("main" LIBC "pthread_cond_wait" LIBC "__pthread_mutex_cond_lock" FUTEX, "mutex"),
          IS("main" LIBC "pthread_barrier_wait" FUTEX, "barrier"),
          IS("main" LIBC "sem_wait" LIBC FUTEX, "semaphore"),
          IS("main" LIBC "pthread_join" LIBC FUTEX, "join"),
          IS("main;std::__future_base::_State_baseV2::wait" LIBC "pthread_once" LIBC
             "pthread_join" FUTEX,
             "join"),
          IS("main" LIBC "syscall" FUTEX, "futex"), IS("main" LIBC FUTEX, "futex"));
}

static void test_locks_inside_glibc(void)
{
    CHECK(
        {"main" LIBC "rand" LIBC "random" LIBC "__lll_lock_wait_private" FUTEX, "mutex", NULL,
         "rand"},
        {"main" LIBC "fprintf" LIBC LIBC "__lll_lock_wait_private" FUTEX, "mutex", NULL, "fprintf"},
        {"main" LIBC "calloc" LIBC "__lll_lock_wait_private" FUTEX, "mutex", NULL, "calloc"},
        {"main;libstdc++.so.6!operator new" LIBC "malloc" LIBC "__lll_lock_wait_private" FUTEX,
         "mutex", NULL, "operator new"});
}

static void test_cpp(void)
{
    CHECK(IS("main;std::lock_guard<std::mutex>::lock_guard;std::mutex::lock" LIBC
             "pthread_mutex_lock" FUTEX,
             "mutex"),
          IS("main;std::shared_mutex::lock_shared" LIBC "pthread_rwlock_rdlock" FUTEX, "rwlock"),
          IS("main;std::condition_variable::wait<Pool::mutex::Ready>" LIBC FUTEX, "condvar"),
          IS("main;std::__future_base::_State_baseV2::wait" LIBC "syscall" FUTEX, "condvar"),
          IS("main;std::barrier<std::__empty_completion>::wait" LIBC "syscall" FUTEX, "barrier"),
          IS("main;std::latch::wait" LIBC "syscall" FUTEX, "barrier"),
          IS("main;std::counting_semaphore<1>::acquire" LIBC "syscall" FUTEX, "semaphore"),
          IS("main;libstdc++.so.6!std::thread::join" LIBC FUTEX, "join"));
}

static void test_openmp(void)
{
    CHECK(IS("main" GOMP "GOMP_critical_start" GOMP FUTEX, "mutex"),
          IS("main" GOMP "omp_set_lock" GOMP FUTEX, "mutex"),
          IS("main" GOMP "GOMP_parallel" GOMP FUTEX, "barrier"),
          IS("libc.so.6!start_thread" GOMP GOMP FUTEX, "barrier"));
}

static void test_rust(void)
{
#define SYSCALL LIBC "syscall" FUTEX
    CHECK(
        IS("app::run;std::sys::sync::mutex::futex::Mutex::lock_contended" SYSCALL, "mutex"),
        IS("app::run;<std::sys::sync::mutex::futex::Mutex>::lock_contended" SYSCALL, "mutex"),
        IS("app::run;std::sys::sync::rwlock::futex::RwLock::read_contended" SYSCALL, "rwlock"),
        IS("app::run;std::sync::poison::condvar::Condvar::wait" SYSCALL, "condvar"),
        IS("app::run;<std::sync::barrier::Barrier>::wait;"
           "<std::sys::sync::condvar::futex::Condvar>::wait" SYSCALL,
           "barrier"),
        IS("app::run;std::sync::mpmc::list::Channel<T>::recv;std::thread::park" SYSCALL, "condvar"),
        IS("app::run;<std::thread::JoinHandle<std::sync::Mutex<u8>>>::join" LIBC FUTEX, "join"),
        IS("app::run;std::thread::scoped::scope;std::thread::park" SYSCALL, "join"),
        IS("app::run;std::thread::park" SYSCALL, "futex"));
}

static void test_gil(void)
{
    CHECK(
        {"take_gil" LIBC "pthread_cond_timedwait" FUTEX, "mutex", "GIL", NULL},
        {"python3.11!" LIBC "pthread_cond_timedwait" LIBC FUTEX, "mutex", "GIL", NULL},
        {"libpython3.12.so.1.0!" LIBC "pthread_mutex_lock" FUTEX, "mutex", "GIL", NULL},
        {"python3.11!" LIBC "malloc" LIBC "__lll_lock_wait_private" FUTEX, "mutex", NULL, "malloc"},
        IS("python3.11!PyThread_acquire_lock_timed" LIBC "sem_wait" FUTEX, "semaphore"),
        IS("python3.11!;libopenblas.so!" LIBC "pthread_cond_wait" FUTEX, "condvar"));
}

static void test_kernel(void)
{
    CHECK(IS("main" KERNEL "handle_mm_fault" KERNEL "io_schedule", "page-fault"),
          IS("main" KERNEL "vfs_read" KERNEL "folio_wait_bit_common" KERNEL "io_schedule", "disk"),
          IS("main" KERNEL "vfs_read" KERNEL "anon_pipe_read", "pipe"),
          IS("main" KERNEL "sock_read_iter" KERNEL "unix_stream_read_generic", "socket"),
          IS("main" KERNEL "do_epoll_wait" KERNEL "schedule_hrtimeout_range", "poll"),
          IS("main" KERNEL "hrtimer_nanosleep", "timer"), IS("main" KERNEL "do_wait", "child"),
          IS("main" KERNEL "kernel_clone" KERNEL "wait_for_completion_state", "child"),
          IS("main" KERNEL "get_signal" KERNEL "do_signal_stop", "stopped"),
          IS("main" KERNEL "do_sigtimedwait", "signal"), IS("main" KERNEL "n_tty_read", "terminal"),
          IS("main" KERNEL "drm_ioctl" KERNEL "drm_wait_vblank_ioctl", "gpu"),
          IS("main" KERNEL "sync_file_ioctl" KERNEL "dma_fence_default_wait", "gpu"),
          IS("main" LIBC "pthread_mutex_lock" KERNEL "some_driver_wait", "unknown"));
}

static void test_kernel_files(void)
{
#define SENDFILE "main" KERNEL "__x64_sys_sendfile64" KERNEL "do_sendfile"
    CHECK(IS(SENDFILE KERNEL "filemap_splice_read" KERNEL "io_schedule", "disk"),
          IS(SENDFILE KERNEL "tcp_sendmsg_locked" KERNEL "sk_stream_wait_memory", "socket"),
          IS(SENDFILE KERNEL "pipe_wait_writable", "pipe"),
          IS("main" KERNEL "unix_stream_connect" KERNEL "__wait_on_buffer", "disk"),
          IS("main" KERNEL "io_cqring_wait" KERNEL "io_schedule", "poll"),
          IS("main" KERNEL "nfs4_call_sync_sequence" KERNEL "rpc_wait_bit_killable", "disk"),
          IS("main" KERNEL "fuse_simple_request" KERNEL "request_wait_answer", "disk"),
          IS("main" KERNEL "fuse_dev_read" KERNEL "fuse_dev_do_read", "idle"),
          IS("main" KERNEL "vfs_read" KERNEL "eventfd_read", "eventfd"),
          {"main" KERNEL "fcntl_setlk" KERNEL "nfs4_proc_lock", "kernel-lock", "file lock", NULL},
          {"main" KERNEL "do_futex" KERNEL "futex_q_lock" KERNEL "rt_spin_lock" KERNEL
           "rtlock_slowlock_locked" KERNEL "schedule_rtlock",
           "kernel-lock", NULL, "futex_q_lock"});
}

static void test_kernel_locks(void)
{
#define WRITE_LOCK KERNEL "down_write_killable" KERNEL "rwsem_down_write_slowpath"
    CHECK({"main" KERNEL "vm_mmap_pgoff" WRITE_LOCK, "kernel-lock", "mmap_lock", NULL},
          {"main" KERNEL "do_user_addr_fault" KERNEL "lock_mm_and_find_vma" KERNEL
           "down_read_killable",
           "kernel-lock", "mmap_lock", NULL},
          {"main" KERNEL "ext4_buffered_write_iter" WRITE_LOCK, "kernel-lock", "inode lock", NULL},
          {"main" KERNEL "pipe_write" KERNEL "__mutex_lock", "kernel-lock", "pipe lock", NULL},
          {"main" KERNEL "locks_lock_inode_wait", "kernel-lock", "file lock", NULL},
          {"main" KERNEL "rtnl_lock" KERNEL "__mutex_lock", "kernel-lock", NULL, "rtnl_lock"});
}

static void test_without_kernel_frames(void)
{
    CHECK(IS("main" LIBC "usleep" LIBC "clock_nanosleep", "timer"),
          IS("main" LIBC "epoll_wait", "poll"), IS("main" LIBC "waitpid" LIBC "wait4", "child"),
          IS("main" LIBC "pthread_mutex_lock" LIBC, "mutex"), IS("main" LIBC "read", "unknown"),
          IS("main;poll", "unknown"));
}

static void test_operations(void)
{
    static const struct {
        const char *stack;
        uint16_t operations;
    } cases[] = {
        {"main" LIBC "pthread_mutex_lock" LIBC "__lll_lock_wait" FUTEX,
         WEFT_OP_LOCKING | WEFT_OP_CONTENDED | WEFT_OP_FUTEX | WEFT_OP_SCHEDULING},
        {"main" LIBC "pthread_cond_signal", WEFT_OP_SIGNALLING},
        {"main" KERNEL "handle_mm_fault" KERNEL "osq_lock",
         WEFT_OP_MEMORY | WEFT_OP_FAULT | WEFT_OP_KERNEL_SPIN},
        /* What is on every stack of a thread counts only as its innermost user frame. */
        {"libc.so.6!start_thread" KERNEL "sysvec_reschedule_ipi", WEFT_OP_THREAD_LIFE},
        {"libc.so.6!start_thread" GOMP, WEFT_OP_OPENMP | WEFT_OP_TEAM},
        {"libc.so.6!start_thread;libomp.so.5!" LIBC "sched_yield",
         WEFT_OP_SPIN_CALL | WEFT_OP_TEAM},
        {"main;libmpi.so.40!MPI_Recv;libmpi.so.40!", WEFT_OP_TEAM | WEFT_OP_IDLING},
        {"main;libmpi.so.40!MPI_Recv" LIBC "memcpy", 0},
        {"libc.so.6!start_thread" GOMP LIBC "memcpy", 0},
        /* Neither the user's own names nor the frames above them count. */
        {"main;app::Mutex::lock", 0},
        {"main" LIBC "pthread_create;hook", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].stack);
        Scenario *scenario = scenario_create(1);
        const uint32_t stack = scenario_stack(scenario, cases[i].stack);
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        g_autofree uint16_t *operations = weft_classify_operations(&trace->stacks);
        g_assert_cmphex(operations[stack], ==, cases[i].operations);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/classify/glibc", test_glibc);
    g_test_add_func("/classify/locks-inside-glibc", test_locks_inside_glibc);
    g_test_add_func("/classify/cpp", test_cpp);
    g_test_add_func("/classify/openmp", test_openmp);
    g_test_add_func("/classify/rust", test_rust);
    g_test_add_func("/classify/gil", test_gil);
    g_test_add_func("/classify/kernel", test_kernel);
    g_test_add_func("/classify/kernel-files", test_kernel_files);
    g_test_add_func("/classify/kernel-locks", test_kernel_locks);
    g_test_add_func("/classify/without-kernel-frames", test_without_kernel_frames);
    g_test_add_func("/classify/operations", test_operations);
    return g_test_run();
}
