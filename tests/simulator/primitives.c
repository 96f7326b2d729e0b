#include "tests/simulator/primitives.h"

#include <linux/futex.h>

/* Costs in microseconds, of the size that recordings of the project's workloads show. */
#define SYSTEM_CALL_COST 1.0
#define SWITCH_COST 2.0
#define WAKE_COST 2.0
#define CLONE_COST 25.0
#define FORK_COST 150.0
#define EXIT_COST 12.0
#define TIMER_SLACK 50.0
#define OPENMP_SPIN 3000.0
#define RWSEM_SPIN 20.0
#define FOREVER 1e9
#define NOISE 0.03

#define SYSCALL "k!entry_SYSCALL_64_after_hwframe;k!do_syscall_64;"
#define FUTEX_CALL SYSCALL "k!__x64_sys_futex;k!do_futex;"
#define CANCELABLE ";libc!__futex_abstimed_wait_cancelable64;libc!__futex_abstimed_wait_common"
#define MUNMAP SYSCALL "k!__x64_sys_munmap;k!__vm_munmap;"
#define FAULT "k!asm_exc_page_fault;k!exc_page_fault;k!do_user_addr_fault;"
#define WAIT_ON_CLOCK (FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME)

struct Task {
    ThreadPlan plan;
    Thread *thread;
    Futex is_alive;
};

/* A thread in a queue of waiters. It lies on that thread's stack. */
typedef struct {
    GList link;
    bool is_writer;
    bool is_granted;
} Waiter;

static Place at(const char *site, const char *library, const char *kernel)
{
    return (Place){.site = site, .library = library, .kernel = kernel};
}

static uint64_t address_of(Futex *word)
{
    if (!word->address)
        word->address = UINT64_C(0x550000000000) + 64 * (uint64_t)sim_random(0, 1e9);
    return word->address;
}

void name_word(Futex *word, const char *symbol)
{
    recorder_symbol(sim_recorder(), address_of(word), symbol, 0);
}

void waste(const char *site, Loss loss, double duration)
{
    sim_compute(at(site, NULL, NULL), loss, duration * sim_random(1 - NOISE, 1 + NOISE));
}

void work(const char *site, double duration)
{
    waste(site, LOSS_NONE, duration);
}

static void block_until(Place place, Loss loss, double time, const char *device)
{
    sim_block_until(place, loss, (int64_t)time, device);
    sim_compute(place, loss, SYSTEM_CALL_COST + SWITCH_COST);
}

void sleep_for(const char *site, Loss loss, double duration)
{
    block_until(at(site, "libc!usleep;libc!nanosleep;libc!clock_nanosleep",
                   SYSCALL "k!__x64_sys_clock_nanosleep;k!hrtimer_nanosleep;k!do_nanosleep"),
                loss, (double)sim_now() + 1000 * (duration + TIMER_SLACK), NULL);
}

void disk_sync(Disk *disk, const char *site, double service_time)
{
    disk->free_at = MAX(disk->free_at, sim_now()) +
                    (int64_t)(1000 * service_time * sim_random(1 - 5 * NOISE, 1 + 5 * NOISE));
    block_until(at(site, "libc!fdatasync",
                   SYSCALL "k!__x64_sys_fdatasync;k!ext4_sync_file;k!file_write_and_wait_range;"
                           "k!folio_wait_writeback;k!folio_wait_bit_common;k!io_schedule"),
                LOSS_IO, (double)disk->free_at, "nvme0q1");
}

/* Sleeps unless the word has changed from `value`. The call shows `shown` as what it expects. */
static void futex_wait(Futex *word, uint32_t value, Place place, Loss loss, int operation,
                       uint32_t shown)
{
    const Loss cost = loss == LOSS_NONE ? sim_blamed() : loss;
    place.kernel = FUTEX_CALL "k!futex_wait;k!__futex_wait";
    sim_trace_futex(WEFT_SCHED_FUTEX_ENTER, address_of(word), operation, shown);
    sim_compute(place, cost, SYSTEM_CALL_COST);
    if (word->value == value) {
        GList link = {.data = sim_self()};
        g_queue_push_tail_link(&word->waiters, &link);
        sim_block(place, loss, WEFT_LEAVE_SLEEPING);
        sim_compute(place, cost, SWITCH_COST);
    }
    sim_trace_futex(WEFT_SCHED_FUTEX_EXIT, 0, 0, 0);
}

static void futex_wake(Futex *word, uint32_t count, Place place, Loss loss)
{
    sim_trace_futex(WEFT_SCHED_FUTEX_ENTER, address_of(word), FUTEX_WAKE_PRIVATE, count);
    place.kernel = FUTEX_CALL "k!futex_wake";
    sim_compute(place, loss, SYSTEM_CALL_COST);
    GQueue chosen = G_QUEUE_INIT;
    while (chosen.length < count && word->waiters.length > 0)
        g_queue_push_tail_link(&chosen, g_queue_pop_head_link(&word->waiters));
    while (chosen.length > 0) {
        place.kernel = FUTEX_CALL "k!futex_wake;k!wake_up_q";
        sim_wake(g_queue_pop_head_link(&chosen)->data, place);
        place.kernel =
            FUTEX_CALL "k!futex_wake;k!wake_up_q;k!try_to_wake_up;k!_raw_spin_unlock_irqrestore";
        sim_compute(place, loss, WAKE_COST);
    }
    sim_trace_futex(WEFT_SCHED_FUTEX_EXIT, 0, 0, 0);
}

/* The word is 0 when free, 1 when held, and 2 when a thread may be waiting. A woken thread competes
 * with every other for it. */
static void lock_contended(Mutex *mutex, Place place)
{
    while (mutex->word.value != 0) {
        mutex->word.value = 2;
        futex_wait(&mutex->word, 2, place, mutex->is_incidental ? LOSS_NONE : LOSS_LOCK,
                   FUTEX_WAIT_PRIVATE, 2);
    }
    mutex->word.value = 2;
}

void mutex_lock(Mutex *mutex, const char *site)
{
    if (mutex->word.value == 0)
        mutex->word.value = 1;
    else
        lock_contended(mutex, at(site, "libc!pthread_mutex_lock;libc!__lll_lock_wait", NULL));
}

static void unlock(Mutex *mutex, Place place)
{
    const bool has_waiters = mutex->word.value == 2;
    mutex->word.value = 0;
    if (has_waiters)
        futex_wake(&mutex->word, 1, place, mutex->is_incidental ? sim_blamed() : LOSS_LOCK);
}

#define UNLOCK ";libc!__pthread_mutex_unlock_usercnt;libc!__lll_lock_wake"

void mutex_unlock(Mutex *mutex, const char *site)
{
    unlock(mutex, at(site, "libc!pthread_mutex_unlock" UNLOCK, NULL));
}

void condition_wait(Condition *condition, Mutex *mutex, const char *site)
{
    const uint32_t seen = condition->word.value;
    condition->waiting++;
    unlock(mutex, at(site, "libc!pthread_cond_wait" UNLOCK, NULL));
    if (condition->word.value == seen)
        futex_wait(&condition->word, seen, at(site, "libc!pthread_cond_wait" CANCELABLE, NULL),
                   LOSS_NONE, WAIT_ON_CLOCK | FUTEX_PRIVATE_FLAG, 0);
    condition->waiting--;
    lock_contended(mutex, at(site,
                             "libc!pthread_cond_wait;libc!__pthread_mutex_cond_lock;"
                             "libc!__lll_lock_wait",
                             NULL));
}

void condition_wake(Condition *condition, const char *site, bool wakes_all)
{
    if (condition->waiting == 0)
        return;
    condition->word.value++;
    const char *call = wakes_all ? "libc!pthread_cond_broadcast" : "libc!pthread_cond_signal";
    futex_wake(&condition->word, wakes_all ? INT32_MAX : 1, at(site, call, NULL), sim_blamed());
}

/* Spins for as long as the word holds `value`, up to a limit. */
static void spin_while(Futex *word, uint32_t value, Place place, Loss loss, double limit)
{
    GList link = {.data = sim_self()};
    place.address = place.access ? address_of(word) : 0;
    g_queue_push_tail_link(&word->spinners, &link);
    while (word->value == value && limit > 0)
        limit = sim_spin(place, loss, limit);
    g_queue_unlink(&word->spinners, &link);
}

void barrier_wait(Barrier *barrier, uint32_t parties, const char *site)
{
    Futex *word = &barrier->round;
    const uint32_t round = word->value;
    const char *call =
        barrier->is_openmp ? "gomp!GOMP_barrier;gomp!+1f2a0" : "libc!pthread_barrier_wait";
    if (++barrier->arrived == parties) {
        barrier->arrived = 0;
        word->value += 8;
        for (const GList *link = word->spinners.head; link; link = link->next)
            sim_stop_spin(link->data);
        futex_wake(word, INT32_MAX, at(site, call, NULL), sim_blamed());
        return;
    }
    if (barrier->is_openmp)
        spin_while(word, round,
                   (Place){site, call, .access = WEFT_ACCESS_LOAD | WEFT_ACCESS_WAIT_LOOP},
                   sim_blamed(), OPENMP_SPIN);
    while (word->value == round)
        futex_wait(word, round, at(site, call, NULL), LOSS_NONE, FUTEX_WAIT_PRIVATE, round);
}

void condition_barrier_wait(Barrier *barrier, uint32_t parties, const char *site)
{
    barrier->mutex.is_incidental = true;
    mutex_lock(&barrier->mutex, site);
    const uint32_t round = barrier->round.value;
    const bool is_last = ++barrier->arrived == parties;
    if (is_last) {
        barrier->arrived = 0;
        barrier->round.value++;
    }
    while (barrier->round.value == round)
        condition_wait(&barrier->is_open, &barrier->mutex, site);
    mutex_unlock(&barrier->mutex, site);
    if (is_last)
        condition_wake(&barrier->is_open, site, true);
}

void spin_lock(Futex *lock, Place place, Loss loss)
{
    if (lock->value != 0)
        spin_while(lock, 1, place, loss, FOREVER);
    lock->value = 1;
}

void spin_unlock(Futex *lock)
{
    lock->value = 0;
    const GList *link = lock->spinners.head;
    while (link && !sim_is_running(link->data))
        link = link->next;
    if (link)
        sim_stop_spin(link->data);
}

/* The time for which a queue's mutex is held. */
#define QUEUE_COST 0.3

void queue_put(Queue *queue, const char *site)
{
    queue->mutex.is_incidental = true;
    mutex_lock(&queue->mutex, site);
    while (queue->length == queue->capacity)
        condition_wait(&queue->has_room, &queue->mutex, site);
    queue->length++;
    sim_compute(at(site, NULL, NULL), LOSS_NONE, QUEUE_COST);
    mutex_unlock(&queue->mutex, site);
    condition_wake(&queue->has_items, site, queue->broadcasts);
}

bool queue_take(Queue *queue, const char *site)
{
    mutex_lock(&queue->mutex, site);
    while (queue->length == 0 && !queue->is_closed)
        condition_wait(&queue->has_items, &queue->mutex, site);
    const bool has_item = queue->length > 0;
    queue->length -= has_item;
    sim_compute(at(site, NULL, NULL), LOSS_NONE, QUEUE_COST);
    mutex_unlock(&queue->mutex, site);
    condition_wake(&queue->has_room, site, false);
    return has_item;
}

void queue_close(Queue *queue, const char *site)
{
    queue->is_closed = true;
    condition_wake(&queue->has_items, site, true);
}

static bool rwsem_take(Rwsem *lock, bool is_writer)
{
    if (lock->has_writer || (is_writer && lock->word.value > 0))
        return false;
    lock->has_writer = is_writer;
    lock->word.value += !is_writer;
    return true;
}

/* Waiters are served in order, and the lock is handed to them while they still sleep. */
static void rwsem_hold(Rwsem *lock, bool is_writer, Place waiting, Place holding, Place waking,
                       double duration)
{
    GQueue *waiters = &lock->word.waiters;
    if (waiters->length > 0 || !rwsem_take(lock, is_writer)) {
        Waiter waiter = {.link.data = sim_self(), .is_writer = is_writer};
        g_queue_push_tail_link(waiters, &waiter.link);
        Place spinning = waiting;
        spinning.kernel =
            MUNMAP "k!down_write_killable;k!rwsem_down_write_slowpath;k!rwsem_spin_on_owner";
        if (is_writer)
            sim_spin(spinning, LOSS_KERNEL_LOCK, RWSEM_SPIN);
        while (!waiter.is_granted)
            sim_block(waiting, LOSS_KERNEL_LOCK, WEFT_LEAVE_UNINTERRUPTIBLE);
        sim_compute(waiting, LOSS_KERNEL_LOCK, SWITCH_COST);
    }
    sim_compute(holding, LOSS_NONE, duration * sim_random(1 - NOISE, 1 + NOISE));
    lock->has_writer = false;
    lock->word.value -= !is_writer;
    while (waiters->length > 0 && rwsem_take(lock, ((Waiter *)waiters->head)->is_writer)) {
        Waiter *next = (Waiter *)g_queue_pop_head_link(waiters);
        next->is_granted = true;
        sim_stop_spin(next->link.data);
        sim_wake(next->link.data, waking);
        sim_compute(waking, LOSS_KERNEL_LOCK, WAKE_COST);
    }
}

void unmap_memory(Rwsem *lock, const char *site, double duration)
{
    rwsem_hold(lock, true,
               at(site, "libc!munmap", MUNMAP "k!down_write_killable;k!rwsem_down_write_slowpath"),
               at(site, "libc!munmap", MUNMAP "k!do_vmi_munmap;k!unmap_region;k!unmap_page_range"),
               at(site, "libc!munmap", MUNMAP "k!up_write;k!rwsem_wake;k!wake_up_q"), duration);
}

void fault_pages(Rwsem *lock, const char *site, double duration)
{
    rwsem_hold(lock, false,
               at(site, NULL,
                  FAULT "k!lock_mm_and_find_vma;k!down_read_killable;k!rwsem_down_read_slowpath"),
               at(site, NULL, FAULT "k!handle_mm_fault;k!do_anonymous_page;k!clear_page_erms"),
               at(site, NULL, FAULT "k!up_read;k!rwsem_wake;k!wake_up_q"), duration);
}

static void run_task(void *data)
{
    Task *task = data;
    const size_t depth = sim_call(task->plan.frames);
    task->plan.body(task->plan.data);
    sim_return(depth);
    Place place = at(NULL, NULL, SYSCALL "k!__x64_sys_exit;k!do_exit");
    sim_compute(place, sim_blamed(), EXIT_COST);
    task->is_alive.value = 0;
    place.kernel = task->plan.is_process
                       ? SYSCALL "k!__x64_sys_exit_group;k!do_exit;k!do_notify_parent"
                       : SYSCALL "k!__x64_sys_exit;k!do_exit;k!mm_release;k!do_futex;k!futex_wake";
    if (task->is_alive.waiters.length > 0)
        sim_wake(g_queue_pop_head_link(&task->is_alive.waiters)->data, place);
}

Task *task_start(const ThreadPlan *plan, const char *site)
{
    Task *task = sim_allocate(sizeof *task);
    *task = (Task){.plan = *plan, .is_alive.value = 1};
    if (plan->is_process)
        sim_compute(at(site, "libc!fork", SYSCALL "k!__do_sys_clone;k!kernel_clone;k!copy_process"),
                    sim_blamed(), FORK_COST);
    else
        sim_compute(at(site, "libc!pthread_create;libc!create_thread;libc!clone3",
                       SYSCALL "k!__do_sys_clone3;k!kernel_clone;k!copy_process"),
                    sim_blamed(), CLONE_COST);
    task->thread = sim_spawn(&(ThreadPlan){
        plan->name, plan->is_process ? PROCESS_START : "libc!clone3;libc!start_thread", run_task,
        task, plan->cpu, plan->is_process});
    return task;
}

void task_join(Task *task, const char *site)
{
    if (task->is_alive.value == 0)
        return;
    if (!task->plan.is_process) {
        futex_wait(&task->is_alive, 1,
                   at(site, "libc!pthread_join;libc!__pthread_clockjoin_ex" CANCELABLE, NULL),
                   LOSS_NONE, WAIT_ON_CLOCK, (uint32_t)sim_tid(task->thread));
        return;
    }
    GList link = {.data = sim_self()};
    g_queue_push_tail_link(&task->is_alive.waiters, &link);
    sim_block(at(site, "libc!wait4", SYSCALL "k!__do_sys_wait4;k!kernel_wait4;k!do_wait"),
              LOSS_NONE, WEFT_LEAVE_SLEEPING);
}

void task_interrupt(Task *task, const char *site)
{
    const Place place =
        at(site, "libc!pthread_kill", SYSCALL "k!__x64_sys_tgkill;k!signal_wake_up_state");
    sim_wake(task->thread, place);
    sim_compute(place, sim_blamed(), WAKE_COST);
}
