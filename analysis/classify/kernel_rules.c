/* What the kernel's functions mean. Of the reasons in a stack, the one that stands first here
 * decides: a lock taken during a page fault is a lock. */
#include "analysis/classify/rules.h"

const Rule weft_kernel_rules[] = {
    {"do_signal_stop ptrace_stop do_freezer_trap __refrigerator", .reason = WEFT_REASON_STOPPED},
    {"rwsem_down_* __mutex_lock* __vma_start_write __vma_enter_locked", WEFT_REASON_KERNEL_LOCK,
     .tags = TAG_GIVEN_LOCK | WEFT_OP_KERNEL_SPIN},
    {"mutex_lock* percpu_rwsem_wait __percpu_down_* percpu_down_* down_read* down_write* __down* "
     "__vma_start_* __lock_sock lock_sock* schedule_rtlock rtlock_* rt_spin_lock* rt_read_lock "
     "rt_write_lock* rwbase_* __rwbase_*",
     WEFT_REASON_KERNEL_LOCK, .tags = TAG_GIVEN_LOCK},
    {"*do_page_fault", WEFT_REASON_PAGE_FAULT, .tags = WEFT_OP_MEMORY | WEFT_OP_FAULT,
     .lock = "mmap_lock"},
    {"do_user_addr_fault", WEFT_REASON_PAGE_FAULT, .lock = "mmap_lock"},
    {"handle_mm_fault *exc_page_fault do_mem_abort", WEFT_REASON_PAGE_FAULT,
     .tags = WEFT_OP_MEMORY | WEFT_OP_FAULT},
    {"handle_userfault", .reason = WEFT_REASON_PAGE_FAULT},
    {"do_futex *sys_futex* futex_wait* __futex_wait", WEFT_REASON_FUTEX, .tags = WEFT_OP_FUTEX},
    {"*futex_wait* futex_do_wait futex_lock_pi", .reason = WEFT_REASON_FUTEX},
    {"dma_fence_* dma_resv_wait* drm_* *vblank* i915_request_wait* amdgpu_*",
     .reason = WEFT_REASON_GPU},
    {"do_sys_poll do_poll do_select core_sys_select ep_poll do_epoll_wait do_epoll_pwait *sys_poll "
     "*sys_ppoll *sys_epoll_* io_cqring_wait* inotify_read fanotify_read",
     .reason = WEFT_REASON_POLL},
    {"flock_lock_inode* locks_lock_inode_wait do_lock_file_wait fcntl_setlk",
     WEFT_REASON_KERNEL_LOCK, .lock = "file lock"},
    {"fuse_dev_*read svc_recv", .reason = WEFT_REASON_IDLE},
    /* Storage comes before pipes and sockets, since sendfile and splice go through both. */
    {"io_schedule* blk_io_schedule folio_wait_* wait_on_page_* *wait_on_buffer __lock_buffer "
     "submit_bio_wait balance_dirty_pages* jbd2_* *vfs_fsync* do_fsync *sys_fsync *sys_fdatasync "
     "ksys_sync sync_filesystem __iomap_dio_rw blk_mq_get_tag rq_qos_wait xlog_* xfs_log_force* "
     "btrfs_wait_* btrfs_commit_transaction read_events",
     .reason = WEFT_REASON_DISK},
    {"request_wait_answer fuse_* __fuse_* rpc_wait_* __rpc_execute nfs_* nfs4_* _nfs4_* cifs_* "
     "smb2_* ceph_* p9_client_* v9fs_* netfs_*",
     .reason = WEFT_REASON_DISK},
    {"eventfd_read eventfd_write", .reason = WEFT_REASON_EVENTFD},
    {"*pipe_read *pipe_write", WEFT_REASON_PIPE, .lock = "pipe lock"},
    {"pipe_wait* wait_for_partner fifo_open ipipe_prep opipe_prep splice_from_pipe_next "
     "pipe_release do_msgrcv do_msgsnd do_mq_timed*",
     .reason = WEFT_REASON_PIPE},
    {"unix_* sk_wait_data sk_stream_wait_* tcp_recvmsg* tcp_sendmsg* inet_* __inet_stream_connect "
     "sock_* __skb_wait_for_more_packets *sys_recv* *sys_send *sys_sendto *sys_send*msg "
     "*sys_accept* *sys_connect",
     .reason = WEFT_REASON_SOCKET},
    {"n_tty_* tty_read tty_write tty_wait_until_sent", .reason = WEFT_REASON_TERMINAL},
    {"do_nanosleep hrtimer_nanosleep *sys_clock_nanosleep *sys_nanosleep timerfd_read*",
     .reason = WEFT_REASON_TIMER},
    {"do_wait kernel_wait4 kernel_waitid wait_for_vfork_done", .reason = WEFT_REASON_CHILD},
    {"*sigsuspend do_sigtimedwait *sys_pause signalfd_*", .reason = WEFT_REASON_SIGNAL},
    {"rt_mutex_* __rt_mutex_*", .reason = WEFT_REASON_KERNEL_LOCK},
    {"*do_semtimedop", .reason = WEFT_REASON_SEMAPHORE},
    {"worker_thread smpboot_thread_fn rescuer_thread kthread_worker_fn",
     .reason = WEFT_REASON_IDLE},

    /* A lock is known by the function that asks for it. */
    {"*rt_mutex_*", .tags = TAG_GIVEN_LOCK},
    {"__vma_*", .tags = TAG_OWN_LOCK, "VMA lock"},
    {"vm_mmap_pgoff *sys_brk *sys_mprotect *sys_munmap *sys_mremap *sys_madvise",
     .tags = WEFT_OP_MEMORY, "mmap_lock"},
    {"*mmap_read_lock* *mmap_write_lock* lock_mm_and_find_vma get_mmap_lock_carefully __vm_munmap "
     "do_mprotect_pkey do_mremap do_madvise* madvise_lock dup_mmap dup_mm exit_mm __mm_populate "
     "do_mlock *access_remote_vm task_numa_work",
     .lock = "mmap_lock"},
    {"*anon_vma*", .lock = "anon_vma lock"},
    {"unlink_file_vma* vma_link* unmap_mapping_*", .lock = "i_mmap_rwsem"},
    {"*_write_iter ext4_buffered_write* xfs_ilock btrfs_inode_lock path_openat open_last_lookups "
     "do_unlinkat filename_unlinkat filename_create lookup_slow lock_rename iterate_dir "
     "do_truncate",
     .lock = "inode lock"},
    {"*fdget_pos", .lock = "f_pos_lock"},
    {"__local_bh_disable_ip", .lock = "softirq lock"},
    {"pipe_lock", .lock = "pipe lock"},
    {"*tty_*", .lock = "tty lock"},
    {"tcp_* udp_* inet_*", .lock = "socket lock"},

    /* Work that is not a wait. */
    {"futex_wake*", .tags = WEFT_OP_FUTEX},
    {"*sys_sched_yield do_sched_yield", .tags = WEFT_OP_SPIN_CALL},
    {"osq_lock *_spin_on_owner *optimistic_spin rwsem_wake* __mutex_unlock_slowpath* "
     "*queued_spin_lock_slowpath queued_read_lock_slowpath queued_write_lock_slowpath "
     "smp_call_function_many* smp_call_function_single *flush_tlb_multi flush_tlb_func",
     .tags = WEFT_OP_KERNEL_SPIN},
    {"_raw_*_unlock_irq*", .tags = WEFT_OP_IRQ_UNLOCK},
    {"try_to_wake_up wake_up_new_task __schedule schedule finish_task_switch* *hrtimer_* "
     "__wake_up*",
     .tags = WEFT_OP_SCHEDULING},
    {"*sys_mmap", .tags = WEFT_OP_MEMORY},
    {"kernel_clone _do_fork", .tags = TAG_FORK | WEFT_OP_THREAD_LIFE},
    {"*sys_clone* do_exit *sys_exit schedule_tail", .tags = WEFT_OP_THREAD_LIFE},
    {"wait_for_completion*", .tags = TAG_COMPLETION},
    {"hrtimer_wakeup __hrtimer_run_queues call_timer_fn process_timeout", .tags = TAG_TIMER},
    {"*handle_irq_event* __do_softirq handle_softirqs *sysvec_* *common_interrupt do_IRQ "
     "gic_handle_irq do_interrupt_handler",
     .tags = TAG_INTERRUPT},
    {0},
};
