/* Patterns in which threads share a lock, a cache line or a device. */
#include "tests/simulator/patterns.h"

#include <math.h>

#define COUNTERS UINT64_C(0x560000004000)
#define COUNTERS_PER_LINE 8
/* The part of a loop that its write takes, while no other CPU wants the line. */
#define WRITE_SHARE 0.1

/* A member's share, as items that each have a part under a lock and a part outside. */
typedef struct {
    uint32_t count;
    double inside;
    double outside;
} Items;

static Items divide(const Member *member, const Step *step, double share)
{
    const Stage *stage = &step->stage;
    const double locked = stage_bottleneck(stage, member->job->width);
    const uint32_t count = count_pieces(share * locked, stage->grain);
    return (Items){count, share * locked / count, share * (1 - locked) / count};
}

/* Items differ, so that threads do not fall into step. */
static void work_outside(Member *member, Step *step, const Items *items)
{
    if (items->outside > 0)
        step_compute(member, step, items->outside * sim_random(0.8, 1.2));
}

/* Each of these is fixed by a lock for each thread. */

static void run_convoy(Member *member, Step *step, double share)
{
    const Items items = divide(member, step, share);
    Mutex own = {0};
    Mutex *mutex = step->is_fixed ? &own : &step->mutex;
    if (!step->mutex.word.address)
        name_word(&step->mutex.word, "index_mutex");
    for (uint32_t i = 0; i < items.count; i++) {
        work_outside(member, step, &items);
        mutex_lock(mutex, "add_posting:20");
        work("add_posting:21;stem_term", items.inside);
        mutex_unlock(mutex, "add_posting:22");
    }
}

const Pattern convoy = {LOSS_LOCK, "add_posting", .run = run_convoy};

static void run_light_locking(Member *member, Step *step, double share)
{
    step->stage.fraction = 0.05 / member->job->width;
    run_convoy(member, step, share);
}

const Pattern light_locking = {.run = run_light_locking};

static void run_address_space_lock(Member *member, Step *step, double share)
{
    const Items items = divide(member, step, share);
    Rwsem own = {0};
    Rwsem *lock = step->is_fixed ? &own : &step->rwsem;
    for (uint32_t i = 0; i < items.count; i++) {
        fault_pages(lock, "use_scratch:30", 0.3 * items.inside);
        work_outside(member, step, &items);
        unmap_memory(lock, "use_scratch:34", 0.7 * items.inside);
    }
}

const Pattern address_space_lock = {LOSS_KERNEL_LOCK, "use_scratch", .run = run_address_space_lock};

static void run_spinning(Member *member, Step *step, double share, Place spinning, Place holding)
{
    const Items items = divide(member, step, share);
    Futex own = {0};
    Futex *lock = step->is_fixed ? &own : &step->spin_lock;
    for (uint32_t i = 0; i < items.count; i++) {
        work_outside(member, step, &items);
        spin_lock(lock, spinning, step->stage.pattern->cause);
        sim_compute(holding, LOSS_NONE, items.inside);
        spin_unlock(lock);
    }
}

/* With interrupts off, a timer's sample is put off until the lock is released. */
static void run_kernel_spin_lock(Member *member, Step *step, double share)
{
    const Place place = {"post_event", "libc!write",
                         "k!entry_SYSCALL_64_after_hwframe;k!do_syscall_64;k!ksys_write;"
                         "k!vfs_write;k!eventfd_write;k!_raw_spin_unlock_irqrestore"};
    run_spinning(member, step, share, place, place);
}

const Pattern kernel_spin_lock = {LOSS_KERNEL_LOCK, "post_event", .run = run_kernel_spin_lock};

static void run_user_spin_lock(Member *member, Step *step, double share)
{
    if (!step->spin_lock.address)
        name_word(&step->spin_lock, "ledger_lock");
    run_spinning(member, step, share,
                 (Place){"post_transfer:20", "libc!pthread_spin_lock",
                         .access = WEFT_ACCESS_LOAD | WEFT_ACCESS_WAIT_LOOP},
                 (Place){.site = "post_transfer:21;audit_fee"});
}

const Pattern user_spin_lock = {LOSS_SPINNING, "post_transfer", .run = run_user_spin_lock};

/* A write gets slower with each other thread that is in the loop on the same line. */
static void write_line(Step *step, double share, Place write, uint32_t most_writers)
{
    uint32_t *writers = &step->writers[(write.address - COUNTERS) / 64];
    const uint32_t count = count_pieces(share, step->stage.grain);
    ++*writers;
    for (uint32_t i = 0; i < count; i++) {
        const double piece = share / count * sim_random(0.8, 1.2);
        const double crowding = sqrt((*writers - 1.0) / (most_writers - 1));
        work("count_packets", piece * (1 - WRITE_SHARE));
        sim_compute(write, LOSS_NONE, piece * WRITE_SHARE);
        sim_compute(write, step->stage.pattern->cause,
                    piece * (step->stage.slowdown - 1) * crowding);
    }
    --*writers;
}

static void run_sharing(Member *member, Step *step, double share)
{
    const bool is_false = step->stage.pattern->cause == LOSS_FALSE_SHARING;
    const uint64_t offset = (uint64_t)member->index * (step->is_fixed ? 64 : is_false ? 8 : 0);
    const uint32_t width = member->job->width;
    const Place write = {
        .site = "count_packets:14",
        .access = WEFT_ACCESS_LOAD | WEFT_ACCESS_STORE | (is_false ? 0 : WEFT_ACCESS_ATOMIC),
        .address = COUNTERS + offset,
    };
    recorder_symbol(sim_recorder(), write.address, "counters", offset);
    write_line(step, share, write, is_false ? MIN(width, COUNTERS_PER_LINE) : width);
}

const Pattern false_sharing = {LOSS_FALSE_SHARING, "count_packets", .run = run_sharing};
const Pattern true_sharing = {LOSS_TRUE_SHARING, "count_packets", .run = run_sharing};

/* The disk serves one request at a time. One thread waits for it too, so it must be much slower
 * than a few CPUs to keep them from scaling. The fix does not sync. */
static void run_shared_disk(Member *member, Step *step, double share)
{
    const double service = 1.5 * share * step->stage.slowdown / (member->job->width - 1);
    const uint32_t count = count_pieces(service, step->stage.grain);
    for (uint32_t i = 0; i < count; i++) {
        step_compute(member, step, share / count);
        if (!step->is_fixed)
            disk_sync(&step->disk, "save_record", service / count);
    }
}

const Pattern shared_disk = {LOSS_IO, "save_record", .run = run_shared_disk};
