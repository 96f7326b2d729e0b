/* Who runs where, and how fast: fair queues by virtual run time, as in CFS. */
#include "tests/simulator/state.h"

#define TIME_SLICE US(3000)
#define SLEEPER_CREDIT US(3000)
#define WAKEUP_GRANULARITY US(1000)
#define PREEMPTION_DELAY US(3)
#define LEAST_IDLE_EXIT 5000 /* nanoseconds */
#define MOST_IDLE_EXIT 30000
#define SPEED_BESIDE_WORK 0.65
#define SPEED_BESIDE_SPIN 0.9 /* a pause instruction leaves most of the core to the sibling */
/* Linux evens out queues that differ by one thread only after several failed attempts. */
#define TICKS_PER_SHUFFLE 64

void thread_claim(Simulation *simulation, Thread *thread, Loss loss)
{
    if (!thread->is_target)
        return;
    simulation->claims[thread->claim] -= thread->claim != LOSS_NONE;
    simulation->claims[loss] += loss != LOSS_NONE;
    thread->claim = loss;
}

static uint32_t load_of(const Cpu *cpu)
{
    return cpu->queue->len + (cpu->current != NULL);
}

static bool may_run(const Simulation *simulation, const Thread *thread, const Cpu *cpu)
{
    return !(thread->is_target && simulation->is_throttled) &&
           (thread->plan.cpu == ANY_CPU || thread->plan.cpu == (int)cpu->index);
}

/* Of the threads queued on `cpu` that may run on `destination`; or NULL. */
static Thread *most_owed(const Simulation *simulation, const Cpu *cpu, const Cpu *destination)
{
    Thread *best = NULL;
    for (guint i = 0; i < cpu->queue->len; i++) {
        Thread *thread = cpu->queue->pdata[i];
        if (may_run(simulation, thread, destination) &&
            (!best || thread->vruntime < best->vruntime))
            best = thread;
    }
    return best;
}

static void settle_one(Simulation *simulation, Cpu *cpu)
{
    const WeftRange range = {cpu->settled_at, simulation->now};
    const int64_t elapsed = weft_range_length(range);
    Thread *thread = cpu->current;
    cpu->settled_at = simulation->now;
    if (!thread || elapsed == 0)
        return;
    const double progress = (double)elapsed * cpu->speed;
    thread->remaining -= progress;
    thread->vruntime += elapsed;
    const Thread *next = most_owed(simulation, cpu, cpu);
    cpu->floor = MAX(cpu->floor, MIN(thread->vruntime, next ? next->vruntime : NEVER));
    if (!thread->is_target)
        return;
    const int64_t own = thread->is_spinning ? elapsed : (int64_t)progress;
    simulation->outcome.account[thread->loss] += own;
    simulation->outcome.account[LOSS_SLOWER_CPU] += elapsed - own;
    simulation->outcome.cpu += elapsed;
    simulation->quota_used += elapsed;
    const Position position = thread_position(thread, thread->place);
    recorder_sample(simulation->recorder, cpu->index, range, &position);
}

void cpu_settle(Simulation *simulation, Cpu *cpu)
{
    settle_one(simulation, cpu);
    if (cpu->sibling)
        settle_one(simulation, cpu->sibling);
}

static void plan_one(const Simulation *simulation, Cpu *cpu)
{
    const Thread *neighbour = cpu->sibling ? cpu->sibling->current : NULL;
    cpu->speed = machine_is_slow(&simulation->machine, cpu->index) ? SLOW_CPU_SPEED : 1;
    if (neighbour)
        cpu->speed *= neighbour->is_spinning ? SPEED_BESIDE_SPIN : SPEED_BESIDE_WORK;
    cpu->done_at = cpu->current
                       ? simulation->now + (int64_t)(MAX(cpu->current->remaining, 0) / cpu->speed)
                       : NEVER;
}

void cpu_plan(Simulation *simulation, Cpu *cpu)
{
    plan_one(simulation, cpu);
    if (cpu->sibling)
        plan_one(simulation, cpu->sibling);
}

static void enqueue(Simulation *simulation, Cpu *cpu, Thread *thread)
{
    thread->cpu = cpu;
    thread->vruntime += cpu->floor;
    g_ptr_array_add(cpu->queue, thread);
    simulation->queued++;
}

static void dequeue(Simulation *simulation, Thread *thread)
{
    g_ptr_array_remove(thread->cpu->queue, thread);
    simulation->queued--;
}

/* Takes a waiting thread from the busiest CPU that has at least `margin` more than this one. */
static void pull(Simulation *simulation, Cpu *cpu, uint32_t margin)
{
    Thread *best = NULL;
    uint32_t least = load_of(cpu) + margin;
    for (uint32_t i = 1; simulation->queued > 0 && i < simulation->machine.cpus; i++) {
        const Cpu *other = &simulation->cpus[(cpu->index + i) % simulation->machine.cpus];
        Thread *thread = load_of(other) >= MAX(least, 2) ? most_owed(simulation, other, cpu) : NULL;
        if (thread) {
            best = thread;
            least = load_of(other) + 1;
        }
    }
    if (!best)
        return;
    dequeue(simulation, best);
    best->vruntime -= best->cpu->floor;
    enqueue(simulation, cpu, best);
    recorder_event(simulation->recorder, simulation->now,
                   (WeftSchedEvent){.kind = WEFT_SCHED_MIGRATE,
                                    .cpu = cpu->index,
                                    .target_cpu = cpu->index,
                                    .tid = cpu->current ? cpu->current->tid : 0,
                                    .other_tid = best->tid});
}

static void take_off(Simulation *simulation, Cpu *cpu, Thread *thread)
{
    simulation->running -= thread->is_target;
    thread->vruntime -= cpu->floor;
    if (thread->leave != WEFT_LEAVE_PREEMPTED)
        return;
    enqueue(simulation, cpu, thread);
    thread_claim(simulation, thread, LOSS_OVERSUBSCRIPTION);
    if (thread->is_spinning && thread->remaining > 0) {
        thread->unspun = thread->remaining;
        thread->remaining = 0;
    }
}

void cpu_schedule(Simulation *simulation, Cpu *cpu)
{
    cpu_settle(simulation, cpu);
    Thread *previous = cpu->current;
    const bool goes_idle = !previous || previous->leave != WEFT_LEAVE_PREEMPTED;
    if (goes_idle && cpu->queue->len == 0)
        pull(simulation, cpu, 0);
    Thread *next = most_owed(simulation, cpu, cpu);
    cpu->reschedule_at = NEVER;
    if (next || (previous && (goes_idle || !may_run(simulation, previous, cpu)))) {
        if (previous)
            take_off(simulation, cpu, previous);
        if (next) {
            dequeue(simulation, next);
            thread_claim(simulation, next, LOSS_NONE);
            simulation->running += next->is_target;
        }
        cpu->current = next;
        cpu->switched_at = simulation->now;
        recorder_event(simulation->recorder, simulation->now,
                       (WeftSchedEvent){.kind = WEFT_SCHED_SWITCH,
                                        .cpu = cpu->index,
                                        .leave = previous ? previous->leave : WEFT_LEAVE_PREEMPTED,
                                        .tid = previous ? previous->tid : 0,
                                        .name = thread_name(previous),
                                        .other_tid = next ? next->tid : 0,
                                        .other_name = thread_name(next)});
    }
    cpu_plan(simulation, cpu);
}

/* An idle core, or else an idle CPU, nearest to where it last ran. With none, it stays there. */
static Cpu *choose_cpu(Simulation *simulation, const Thread *thread, bool may_go_anywhere)
{
    const uint32_t count = simulation->machine.cpus;
    if (thread->plan.cpu != ANY_CPU)
        return &simulation->cpus[thread->plan.cpu];
    Cpu *best = thread->cpu;
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < count && least > 0; i++) {
        Cpu *cpu = &simulation->cpus[(thread->cpu->index + i) % count];
        const uint32_t cost = 2 * load_of(cpu) + (cpu->sibling && load_of(cpu->sibling) > 0);
        if (cost < least && (may_go_anywhere || load_of(cpu) == 0)) {
            best = cpu;
            least = cost;
        }
    }
    return best;
}

void queues_admit(Simulation *simulation, Thread *thread, bool may_go_anywhere)
{
    Cpu *cpu = choose_cpu(simulation, thread, may_go_anywhere);
    cpu_settle(simulation, cpu);
    if (load_of(cpu) > 0)
        thread_claim(simulation, thread, LOSS_OVERSUBSCRIPTION);
    thread->leave = WEFT_LEAVE_PREEMPTED;
    thread->vruntime =
        MAX(thread->vruntime - (simulation->now - thread->blocked_at), -SLEEPER_CREDIT);
    enqueue(simulation, cpu, thread);
    if (cpu->current && thread->vruntime + WAKEUP_GRANULARITY >= cpu->current->vruntime)
        return;
    const int64_t delay =
        cpu->current ? PREEMPTION_DELAY
                     : g_rand_int_range(simulation->random, LEAST_IDLE_EXIT, MOST_IDLE_EXIT);
    cpu->reschedule_at = MIN(cpu->reschedule_at, simulation->now + delay);
}

static void enforce_quota(Simulation *simulation)
{
    const int64_t quota = (int64_t)(simulation->machine.quota * QUOTA_PERIOD);
    for (uint32_t i = 0; i < simulation->machine.cpus; i++)
        cpu_settle(simulation, &simulation->cpus[i]);
    if (simulation->now % QUOTA_PERIOD == 0)
        simulation->quota_used = MAX(simulation->quota_used - quota, 0);
    const bool is_spent = simulation->quota_used >= quota;
    simulation->throttle_count += is_spent && !simulation->is_throttled;
    simulation->is_throttled = is_spent;
}

void queues_tick(Simulation *simulation)
{
    if (simulation->machine.quota > 0)
        enforce_quota(simulation);
    if (simulation->queued == 0 && !simulation->is_throttled)
        return;
    for (uint32_t i = 0; i < simulation->machine.cpus; i++) {
        Cpu *cpu = &simulation->cpus[i];
        cpu_settle(simulation, cpu);
        pull(simulation, cpu, g_rand_int(simulation->random) % TICKS_PER_SHUFFLE ? 2 : 1);
        const Thread *current = cpu->current;
        const Thread *next = most_owed(simulation, cpu, cpu);
        const bool is_slice_over = current && next && next->vruntime < current->vruntime &&
                                   simulation->now - cpu->switched_at >= TIME_SLICE;
        if (current ? is_slice_over || !may_run(simulation, current, cpu) : next != NULL)
            cpu_schedule(simulation, cpu);
    }
}
