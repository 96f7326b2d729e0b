/* Which kernel function means which kind of wait. */
#include "analysis/import/machine/wait_frames.h"

#define LOCK_FRAMES                                                                                \
    "rwsem_down_* __mutex_lock* mutex_lock* percpu_rwsem_wait __percpu_down_* percpu_down_* "      \
    "down_read* down_write* __down* __vma_start_* __vma_enter_locked __lock_sock lock_sock* "

/* The first row that any frame matches decides: a lock taken during a page fault is a lock. */
static const struct {
    WeftReason reason;
    const char *frames;
} rules[] = {
    {WEFT_REASON_STOPPED, "do_signal_stop ptrace_stop do_freezer_trap __refrigerator"},
    {WEFT_REASON_KERNEL_LOCK, LOCK_FRAMES},
    {WEFT_REASON_PAGE_FAULT, "handle_mm_fault *exc_page_fault *do_page_fault do_user_addr_fault "
                             "do_mem_abort handle_userfault"},
    {WEFT_REASON_FUTEX, "*futex_wait* futex_do_wait futex_lock_pi do_futex *sys_futex*"},
    {WEFT_REASON_GPU, "dma_fence_* dma_resv_wait* drm_* *vblank* i915_request_wait* amdgpu_*"},
    {WEFT_REASON_POLL, "do_sys_poll do_poll do_select core_sys_select ep_poll do_epoll_wait "
                       "do_epoll_pwait *sys_poll *sys_ppoll *sys_epoll_* io_cqring_wait*"},
    {WEFT_REASON_PIPE, "*pipe_read *pipe_write pipe_wait* wait_for_partner fifo_open "
                       "ipipe_prep opipe_prep splice_from_pipe_next"},
    {WEFT_REASON_SOCKET, "unix_* sk_wait_data sk_stream_wait_* tcp_recvmsg* tcp_sendmsg* inet_* "
                         "__inet_stream_connect sock_* __skb_wait_for_more_packets *sys_recv* "
                         "*sys_send* *sys_accept* *sys_connect"},
    {WEFT_REASON_TERMINAL, "n_tty_* tty_read tty_write tty_wait_until_sent"},
    {WEFT_REASON_TIMER, "do_nanosleep hrtimer_nanosleep *sys_clock_nanosleep *sys_nanosleep "
                        "timerfd_read*"},
    {WEFT_REASON_CHILD, "do_wait kernel_wait4 kernel_waitid wait_for_vfork_done"},
    {WEFT_REASON_SIGNAL, "*sigsuspend do_sigtimedwait *sys_pause signalfd_*"},
    {WEFT_REASON_DISK,
     "io_schedule* blk_io_schedule folio_wait_* wait_on_page_* *wait_on_buffer __lock_buffer "
     "submit_bio_wait balance_dirty_pages* jbd2_* *vfs_fsync* do_fsync *sys_fsync *sys_fdatasync "
     "ksys_sync sync_filesystem __iomap_dio_rw blk_mq_get_tag rq_qos_wait xlog_* xfs_log_force* "
     "btrfs_wait_* btrfs_commit_transaction read_events"},
    {WEFT_REASON_KERNEL_LOCK, "rt_mutex_* __rt_mutex_* flock_lock_inode* locks_lock_inode_wait "
                              "do_lock_file_wait fcntl_setlk"},
    {WEFT_REASON_SEMAPHORE, "*do_semtimedop"},
    {WEFT_REASON_IDLE, "worker_thread smpboot_thread_fn rescuer_thread kthread_worker_fn"},
};

/* A lock is known by the function that asks for it. */
static const struct {
    const char *name;
    const char *takers;
} locks[] = {
    {"mmap_lock",
     "*mmap_read_lock* *mmap_write_lock* lock_mm_and_find_vma get_mmap_lock_carefully "
     "do_user_addr_fault *do_page_fault vm_mmap_pgoff __vm_munmap do_mprotect_pkey "
     "*sys_brk *sys_mprotect *sys_munmap *sys_mremap do_mremap *sys_madvise do_madvise* "
     "madvise_lock dup_mmap dup_mm exit_mm __mm_populate do_mlock *access_remote_vm "
     "task_numa_work"},
    {"anon_vma lock", "*anon_vma*"},
    {"i_mmap_rwsem", "unlink_file_vma* vma_link* __vma_link_file unmap_mapping_*"},
    {"inode lock", "*_write_iter ext4_buffered_write* xfs_ilock btrfs_inode_lock path_openat "
                   "open_last_lookups do_unlinkat filename_unlinkat filename_create lookup_slow "
                   "lock_rename iterate_dir do_truncate"},
    {"f_pos_lock", "*fdget_pos"},
    {"pipe lock", "*pipe_read *pipe_write pipe_lock"},
    {"tty lock", "*tty_*"},
    {"socket lock", "tcp_* udp_* inet_*"},
    {"file lock", "flock_lock_inode* locks_lock_inode_wait do_lock_file_wait fcntl_setlk"},
};

static bool is_kernel_frame(const WeftStacks *stacks, uint32_t stack)
{
    return weft_stack_has_frame(stack) && weft_stack_in_kernel(stacks, stack);
}

/* The innermost kernel frame that matches, or WEFT_STACK_NONE. */
static uint32_t find_frame(const WeftStacks *stacks, uint32_t stack, const char *patterns)
{
    for (; is_kernel_frame(stacks, stack); stack = stacks->stacks[stack].caller) {
        if (weft_text_matches(patterns, weft_stack_function(stacks, stack)->name))
            return stack;
    }
    return WEFT_STACK_NONE;
}

static void name_lock(const WeftStacks *stacks, uint32_t stack, FrameVerdict *verdict)
{
    for (; is_kernel_frame(stacks, stack); stack = stacks->stacks[stack].caller) {
        const char *function = weft_stack_function(stacks, stack)->name;
        if (weft_text_matches("__vma_*", function)) {
            verdict->lock_name = "VMA lock";
            return;
        }
        if (weft_text_matches(LOCK_FRAMES "*rt_mutex_*", function))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(locks) && !verdict->lock_name; i++) {
            if (weft_text_matches(locks[i].takers, function))
                verdict->lock_name = locks[i].name;
        }
        verdict->inside = verdict->lock_name ? NULL : function;
        return;
    }
}

FrameVerdict weft_frames_explain_kernel(const WeftStacks *stacks, uint32_t stack)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        const uint32_t frame = find_frame(stacks, stack, rules[i].frames);
        if (frame == WEFT_STACK_NONE)
            continue;
        FrameVerdict verdict = {.reason = rules[i].reason};
        if (verdict.reason == WEFT_REASON_KERNEL_LOCK)
            name_lock(stacks, frame, &verdict);
        return verdict;
    }
    /* The function that waits for a vfork's child is usually inlined. */
    if (find_frame(stacks, stack, "kernel_clone _do_fork") &&
        find_frame(stacks, stack, "wait_for_completion*"))
        return (FrameVerdict){.reason = WEFT_REASON_CHILD};
    return (FrameVerdict){.reason = WEFT_REASON_UNKNOWN};
}

WeftWakerKind weft_frames_find_waker(const WeftStacks *stacks, uint32_t stack)
{
    if (find_frame(stacks, stack,
                   "hrtimer_wakeup __hrtimer_run_queues call_timer_fn process_timeout"))
        return WEFT_WAKER_TIMER;
    if (find_frame(stacks, stack,
                   "*handle_irq_event* __do_softirq handle_softirqs *sysvec_* *common_interrupt "
                   "do_IRQ gic_handle_irq do_interrupt_handler"))
        return WEFT_WAKER_IRQ;
    return WEFT_WAKER_THREAD;
}
