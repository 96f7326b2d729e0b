/* What the functions of native runtimes and lock libraries mean. Their patterns are exported names
 * wherever there are any, so that they match in a stripped library.
 *
 * A template or a generic function that a user's closure can be inlined into has no row. Without
 * debug information, the user's work would be taken for the runtime's. */
#include "analysis/classify/rules.h"

const Rule weft_native_rules[] = {
    /* LLVM's and Intel's OpenMP. Their barriers have no exported names, and go by the module. */
    {"__kmpc_critical* __kmpc_set_lock __kmpc_set_nest_lock __kmpc_atomic_start "
     "__kmp_acquire_*_lock*",
     WEFT_REASON_MUTEX, .tags = TAGS_LOCK},
    {"__kmpc_end_critical __kmpc_unset_lock __kmpc_unset_nest_lock", .tags = TAGS_LOCK},
    {"__kmp_wait_4", .tags = WEFT_OP_CONTENDED},

    /* oneTBB */
    {"tbb::detail::??::*rw_mutex::*", WEFT_REASON_RWLOCK, .tags = TAGS_LOCK},
    {"tbb::detail::??::*mutex::* tbb::detail::r1::wait_on_address", WEFT_REASON_MUTEX,
     .tags = TAGS_LOCK},
    {"tbb::detail::r1::notify_by_address* tbb::detail::??::*scoped_lock<*", .tags = TAGS_LOCK},
    {"tbb::detail::??::atomic_backoff::*pause tbb::detail::??::timed_spin_wait_until*",
     .tags = TAG_RUNTIME | WEFT_OP_CONTENDED},
    {"tbb::detail::r1::wait_bounded_queue_monitor", WEFT_REASON_CONDVAR, .tags = TAGS_SIGNAL},

    /* MPI, in any implementation. A rank in one of these calls waits for another. */
    {"*MPI_Barrier *MPI_Bcast *MPI_Reduce *MPI_Reduce_scatter* *MPI_Allreduce *MPI_Allgather* "
     "*MPI_Alltoall* *MPI_Gather* *MPI_Scatter* *MPI_Scan *MPI_Exscan *MPI_Win_fence *MPI_Recv "
     "*MPI_Send *MPI_Ssend *MPI_Sendrecv* *MPI_Wait* *MPI_Probe *MPI_Mprobe *MPI_Iprobe *MPI_Test "
     "*MPI_Testall *MPI_Testany *MPI_Testsome",
     WEFT_REASON_BARRIER, .tags = TAGS_IDLE},
    {"*MPI_Init *MPI_Init_thread *MPI_Finalize", WEFT_REASON_BARRIER,
     .tags = TAG_RUNTIME | TAG_PRIMITIVE},
    {"*MPI_Win_lock*", WEFT_REASON_MUTEX, .tags = TAGS_LOCK},
    {"*memcpy* *memmove* process_vm_readv process_vm_writev ompi_op_* opal_convertor_*",
     .tags = TAG_WORK},

    /* libc++, whose names have an inline namespace */
    {"std::__?::__shared_mutex_base::*", WEFT_REASON_RWLOCK, .tags = TAGS_LOCK},
    {"std::__?::barrier* std::__?::latch::*", WEFT_REASON_BARRIER, .tags = WEFT_OP_BARRIER},
    {"std::__?::counting_semaphore*", WEFT_REASON_SEMAPHORE, .tags = WEFT_OP_SIGNALLING},
    {"std::__?::condition_variable* std::__?::__assoc_sub_state::*wait*",
     .reason = WEFT_REASON_CONDVAR},

    /* Abseil. Its mutex is also its condition variable, so only the call that was made tells. */
    {"absl::*Mutex::*LockWhen* absl::*Mutex::Await* absl::*CondVar::* "
     "absl::*Notification::WaitFor*",
     WEFT_REASON_CONDVAR, .tags = TAGS_SIGNAL},
    {"absl::*Barrier::Block absl::*BlockingCounter::Wait", WEFT_REASON_BARRIER,
     .tags = TAG_RUNTIME | TAG_PRIMITIVE | WEFT_OP_BARRIER},
    {"absl::*Mutex::Lock absl::*Mutex::ReaderLock absl::*Mutex::lock absl::*Mutex::lock_shared",
     WEFT_REASON_MUTEX, .tags = TAGS_LOCK},
    {"absl::*Mutex::*Unlock absl::*Mutex::unlock*", .tags = TAGS_LOCK},
    {"absl::*Mutex::* absl::*MutexLock::* AbslInternalPerThreadSem*", .tags = TAG_RUNTIME},

    /* The spin locks of Abseil and tcmalloc, and jemalloc's mutex where it has names */
    {"*SpinLock::SlowLock *malloc_mutex_lock_slow", WEFT_REASON_MUTEX,
     .tags = TAG_RUNTIME | WEFT_OP_LOCKING | WEFT_OP_CONTENDED},
    {"*SpinLock::SlowUnlock *SpinLock::SpinLoop *SpinLockDelay* *SpinLockWake*",
     .tags = TAG_RUNTIME | WEFT_OP_LOCKING | WEFT_OP_CONTENDED},

    /* Qt */
    {"QBasicMutex::* QMutex::* QRecursiveMutex::* QMutexLocker*", WEFT_REASON_MUTEX,
     .tags = TAG_RUNTIME | WEFT_OP_LOCKING},
    {"QBasicMutex::*lockInternal*", .tags = WEFT_OP_CONTENDED},
    {"QReadWriteLock::* QReadLocker::* QWriteLocker::*", WEFT_REASON_RWLOCK, .tags = TAGS_LOCK},
    {"QWaitCondition::*", WEFT_REASON_CONDVAR, .tags = TAGS_SIGNAL},
    {"QSemaphore::*", WEFT_REASON_SEMAPHORE, .tags = TAG_RUNTIME | WEFT_OP_SIGNALLING},
    {"QThread::wait QThreadPool::waitForDone", WEFT_REASON_JOIN,
     .tags = TAG_RUNTIME | TAG_PRIMITIVE},

    /* parking_lot */
    {"parking_lot::raw_mutex::RawMutex::lock_slow", WEFT_REASON_MUTEX,
     .tags = TAGS_LOCK | WEFT_OP_CONTENDED},
    {"parking_lot::raw_rwlock::RawRwLock::lock_*_slow "
     "parking_lot::raw_rwlock::RawRwLock::wait_for_*",
     WEFT_REASON_RWLOCK, .tags = TAGS_LOCK | WEFT_OP_CONTENDED},
    {"parking_lot::raw_*::unlock*_slow", .tags = TAGS_LOCK | WEFT_OP_CONTENDED},
    {"parking_lot::condvar::Condvar::wait_until_internal parking_lot::condvar::Condvar::notify_*",
     WEFT_REASON_CONDVAR, .tags = TAGS_SIGNAL},
    {"parking_lot::* <parking_lot::* lock_api::* <lock_api::*", .tags = TAG_RUNTIME},

    /* rayon */
    {"rayon_core::sleep::Sleep::no_work_found rayon_core::sleep::Sleep::sleep "
     "rayon_core::registry::WorkerThread::steal rayon_core::registry::WorkerThread::find_work",
     WEFT_REASON_CONDVAR, .tags = TAGS_IDLE},
    {"rayon_core::registry::WorkerThread::wait_until_cold",
     .tags = TAG_RUNTIME | TAG_POOL | TAG_LEAF_ONLY | WEFT_OP_TEAM},
    {"rayon_core::latch::LockLatch::wait*", WEFT_REASON_JOIN, .tags = TAG_RUNTIME | TAG_PRIMITIVE},

    /* crossbeam */
    {"crossbeam_channel::context::Context::wait_until", WEFT_REASON_CONDVAR, .tags = TAGS_IDLE},
    {"crossbeam_channel::* <crossbeam_channel::*", WEFT_REASON_CONDVAR,
     .tags = TAG_RUNTIME | TAG_POOL | WEFT_OP_SIGNALLING},
    {"crossbeam_utils::backoff::Backoff::*", .tags = TAG_RUNTIME | WEFT_OP_SPIN_CALL},
    {"crossbeam_utils::sync::sharded_lock::*", WEFT_REASON_RWLOCK,
     .tags = TAG_RUNTIME | WEFT_OP_LOCKING},
    {"crossbeam_utils::sync::wait_group::WaitGroup::wait", WEFT_REASON_BARRIER,
     .tags = TAG_RUNTIME | WEFT_OP_BARRIER},

    /* SQLite sleeps and tries again while another connection has the database locked. */
    {"sqlite3InvokeBusyHandler sqliteDefaultBusyCallback", WEFT_REASON_MUTEX, .tags = TAGS_LOCK,
     .label = WEFT_SQLITE_LOCK},

    /* PostgreSQL. A backend waits for a lock on the latch that it also waits for clients on. */
    {"XactLockTableWait LockTuple", WEFT_REASON_MUTEX, .tags = TAGS_LOCK,
     .label = WEFT_POSTGRES_ROW_LOCK},
    {"LockAcquire LockAcquireExtended", WEFT_REASON_MUTEX, .tags = TAGS_LOCK,
     .label = "a heavyweight lock (LockAcquire)"},
    {"LWLockAcquire LWLockAcquireOrWait LWLockWaitForVar", WEFT_REASON_RWLOCK, .tags = TAGS_LOCK,
     .label = "a lightweight lock (LWLockAcquire)"},
    {"s_lock", WEFT_REASON_MUTEX, .tags = TAGS_LOCK | WEFT_OP_CONTENDED},
    {"LockRelease LockReleaseAll LWLockRelease", .tags = TAGS_LOCK},
    {"ResourceOwnerRelease", .tags = TAG_RUNTIME | TAG_PRIMITIVE},
    {"ConditionVariableSleep ConditionVariableTimedSleep", WEFT_REASON_CONDVAR,
     .tags = TAGS_SIGNAL},
    {"BarrierArriveAndWait", WEFT_REASON_BARRIER,
     .tags = TAG_RUNTIME | TAG_PRIMITIVE | WEFT_OP_BARRIER},
    {0},
};
