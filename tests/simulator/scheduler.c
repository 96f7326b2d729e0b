/* The event loop, and the calls by which threads hand control back to it. */
#include "tests/simulator/state.h"

#include <sched.h>

#define STACK_SIZE (96 * 1024)
#define TICK US(1000)
#define READING_INTERVAL US(90000)
/* No program of the table runs for this long unless it is deadlocked. */
#define TIME_LIMIT US(120000000)

/* The recorder drains its buffers this often, at a cost that grows with the samples taken. */
#define DRAIN_INTERVAL US(10000)
#define DRAIN_COST 100.0
#define SAMPLE_COST 2.0

static struct {
    Simulation simulation;
    ucontext_t loop;
    Thread *self;
    GPtrArray *threads;
    GPtrArray *allocations;
    GQueue timers; /* threads, by their `wake_at` */
} world;

static Simulation *const simulation = &world.simulation;

static void yield(void)
{
    swapcontext(&world.self->context, &world.loop);
}

static void trace(WeftSchedEvent event)
{
    event.cpu = world.self->cpu->index;
    event.tid = world.self->tid;
    recorder_event(simulation->recorder, simulation->now, event);
}

static void run_thread(void)
{
    Thread *self = world.self;
    self->plan.body(self->plan.data);
    trace((WeftSchedEvent){.kind = WEFT_SCHED_EXIT});
    self->leave = WEFT_LEAVE_DEAD;
    simulation->alive--;
    yield();
}

static Thread *create_thread(const ThreadPlan *plan, bool is_target, Cpu *near)
{
    Thread *thread = g_new0(Thread, 1);
    thread->plan = *plan;
    thread->tid = thread->pid = PROGRAM_PID + (int32_t)world.threads->len;
    thread->is_target = is_target;
    thread->cpu = near;
    thread->blocked_at = simulation->now;
    thread->frames = g_string_new(plan->frames);
    thread->stack = g_malloc(STACK_SIZE);
    simulation->alive += is_target;
    g_ptr_array_add(world.threads, thread);
    return thread;
}

static void start_thread(Thread *thread)
{
    getcontext(&thread->context);
    thread->context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = STACK_SIZE};
    makecontext(&thread->context, run_thread, 0);
    queues_admit(simulation, thread, true);
}

static void destroy_thread(gpointer data)
{
    Thread *thread = data;
    g_string_free(thread->frames, TRUE);
    g_free(thread->stack);
    g_free(thread);
}

Thread *sim_spawn(const ThreadPlan *plan)
{
    Thread *thread = create_thread(plan, true, world.self->cpu);
    thread->pid = plan->is_process ? thread->tid : world.self->pid;
    trace((WeftSchedEvent){.kind = WEFT_SCHED_NEW_TASK,
                           .other_tid = thread->tid,
                           .other_name = thread_name(thread),
                           .value = plan->is_process ? 0 : CLONE_THREAD});
    if (plan->cpu != world.self->plan.cpu)
        recorder_affinity(simulation->recorder, simulation->now, thread->tid, plan->cpu);
    start_thread(thread);
    trace((WeftSchedEvent){
        .kind = WEFT_SCHED_WAKEUP_NEW, .other_tid = thread->tid, .target_cpu = thread->cpu->index});
    return thread;
}

Thread *sim_self(void)
{
    return world.self;
}

int32_t sim_tid(const Thread *thread)
{
    return thread->tid;
}

bool sim_is_running(const Thread *thread)
{
    return thread->cpu->current == thread;
}

int64_t sim_now(void)
{
    return simulation->now;
}

double sim_random(double from, double to)
{
    return g_rand_double_range(simulation->random, from, to);
}

Recorder *sim_recorder(void)
{
    return simulation->recorder;
}

void *sim_allocate(size_t size)
{
    void *memory = g_malloc0(size);
    g_ptr_array_add(world.allocations, memory);
    return memory;
}

size_t sim_call(const char *frames)
{
    const size_t depth = world.self->frames->len;
    g_string_append(g_string_append_c(world.self->frames, ';'), frames);
    return depth;
}

void sim_return(size_t depth)
{
    g_string_truncate(world.self->frames, depth);
}

void sim_blame(Loss loss)
{
    simulation->blamed = loss;
}

Loss sim_blamed(void)
{
    return simulation->blamed;
}

void sim_compute(Place place, Loss loss, double duration)
{
    world.self->place = place;
    world.self->loss = loss;
    world.self->remaining = duration * 1000;
    yield();
}

double sim_spin(Place place, Loss loss, double limit)
{
    world.self->is_spinning = true;
    world.self->unspun = 0;
    sim_compute(place, loss, limit);
    world.self->is_spinning = false;
    return world.self->unspun / 1000;
}

void sim_stop_spin(Thread *thread)
{
    if (!thread->is_spinning || !sim_is_running(thread))
        return;
    cpu_settle(simulation, thread->cpu);
    thread->unspun += MAX(thread->remaining, 0);
    thread->remaining = 0;
    cpu_plan(simulation, thread->cpu);
}

void sim_block(Place place, Loss loss, WeftLeave how)
{
    Thread *self = world.self;
    const Position position = thread_position(self, place);
    if (self->is_target)
        recorder_block(simulation->recorder, simulation->now, &position);
    self->leave = how;
    self->blocked_at = simulation->now;
    self->remaining = 0;
    thread_claim(simulation, self, loss);
    yield();
}

static int compare_timers(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    return ((const Thread *)a)->wake_at <= ((const Thread *)b)->wake_at ? -1 : 1;
}

void sim_block_until(Place place, Loss loss, int64_t time, const char *device)
{
    world.self->wake_at = time;
    world.self->device = device;
    g_queue_insert_sorted(&world.timers, world.self, compare_timers, NULL);
    sim_block(place, loss, device ? WEFT_LEAVE_UNINTERRUPTIBLE : WEFT_LEAVE_SLEEPING);
}

void sim_wake(Thread *thread, Place place)
{
    if (thread->leave == WEFT_LEAVE_PREEMPTED || thread->leave == WEFT_LEAVE_DEAD)
        return;
    if (thread->wake_at >= simulation->now)
        g_queue_remove(&world.timers, thread);
    const Position position = thread_position(world.self, place);
    recorder_wake(simulation->recorder, simulation->now, &position, thread->tid);
    queues_admit(simulation, thread, false);
    trace((WeftSchedEvent){
        .kind = WEFT_SCHED_WAKING, .other_tid = thread->tid, .target_cpu = thread->cpu->index});
}

void sim_trace_futex(WeftSchedKind kind, uint64_t address, int operation, uint32_t expected)
{
    trace((WeftSchedEvent){
        .kind = kind, .address = address, .value = operation, .expected = expected});
}

static void interrupt(Thread *thread)
{
    const Cpu *cpu = thread->cpu;
    WeftSchedEvent event = {
        .kind = thread->device ? WEFT_SCHED_IRQ_ENTER : WEFT_SCHED_TIMER_ENTER,
        .context = WEFT_CONTEXT_HARDIRQ,
        .cpu = cpu->index,
        .tid = cpu->current ? cpu->current->tid : 0,
        .other_name = {thread->device, thread->device ? (uint32_t)strlen(thread->device) : 0},
    };
    recorder_event(simulation->recorder, simulation->now, event);
    if (!thread->is_target) /* the recorder has several threads, so it turns up anywhere */
        thread->cpu = &simulation->cpus[g_rand_int(simulation->random) % simulation->machine.cpus];
    queues_admit(simulation, thread, false);
    event.kind = WEFT_SCHED_WAKING;
    event.other_tid = thread->tid;
    event.other_name = thread_name(thread);
    event.target_cpu = thread->cpu->index;
    recorder_event(simulation->recorder, simulation->now, event);
}

static void resume(Cpu *cpu)
{
    cpu_settle(simulation, cpu);
    world.self = cpu->current;
    swapcontext(&world.loop, &world.self->context);
    if (world.self->leave == WEFT_LEAVE_PREEMPTED)
        cpu_plan(simulation, cpu);
    else
        cpu_schedule(simulation, cpu);
    if (world.self->leave == WEFT_LEAVE_DEAD)
        g_clear_pointer(&world.self->stack, g_free);
}

/* Moves the clock, and books the CPUs that the program leaves unused meanwhile. */
static void advance(int64_t time)
{
    const int64_t elapsed = time - simulation->now;
    int64_t unused = (int64_t)simulation->machine.width - simulation->running;
    simulation->now = time;
    if (simulation->is_throttled) {
        simulation->outcome.account[LOSS_QUOTA] += elapsed * unused;
        simulation->throttled_time += elapsed * simulation->claims[LOSS_OVERSUBSCRIPTION];
        return;
    }
    for (int loss = 0; loss < LOSS_COUNT && unused > 0; loss++) {
        const int64_t claimed = MIN(unused, simulation->claims[loss]);
        simulation->outcome.account[loss] += elapsed * claimed;
        unused -= claimed;
    }
    simulation->outcome.account[simulation->blamed] += elapsed * unused;
}

static void take_readings(void)
{
    recorder_readings(simulation->recorder, simulation->now, simulation->throttle_count,
                      simulation->throttled_time);
}

static void run_events(void)
{
    for (int64_t tick = TICK; simulation->alive > 0;) {
        g_assert_cmpint(simulation->now, <, TIME_LIMIT);
        const Thread *sleeper = g_queue_peek_head(&world.timers);
        int64_t time = MIN(tick, sleeper ? sleeper->wake_at : NEVER);
        Cpu *due = NULL;
        for (Cpu *cpu = simulation->cpus; cpu < simulation->cpus + simulation->machine.cpus;
             cpu++) {
            if (MIN(cpu->done_at, cpu->reschedule_at) < time) {
                time = MIN(cpu->done_at, cpu->reschedule_at);
                due = cpu;
            }
        }
        advance(time);
        if (due && due->done_at == time) {
            resume(due);
        } else if (due) {
            cpu_schedule(simulation, due);
        } else if (time < tick) {
            interrupt(g_queue_pop_head(&world.timers));
        } else {
            queues_tick(simulation);
            if (tick % READING_INTERVAL == 0)
                take_readings();
            tick += TICK;
        }
    }
}

static void hog(G_GNUC_UNUSED void *data)
{
    sim_compute((Place){0}, LOSS_NONE, TIME_LIMIT);
}

static void drain_buffers(G_GNUC_UNUSED void *data)
{
    while (simulation->alive > 0) {
        sim_block_until((Place){0}, LOSS_NONE, simulation->now + DRAIN_INTERVAL, NULL);
        const int64_t samples = simulation->running * DRAIN_INTERVAL / US(1000);
        sim_compute((Place){0}, LOSS_NONE, DRAIN_COST + SAMPLE_COST * (double)samples);
    }
}

static void start_process(const ThreadPlan *plan, bool is_target, uint32_t cpu)
{
    Thread *thread = create_thread(plan, is_target, &simulation->cpus[cpu]);
    recorder_list(simulation->recorder, thread->tid, plan->name);
    start_thread(thread);
}

Outcome sim_run(const Machine *machine, const ThreadPlan *main_thread, bool is_traced)
{
    g_assert_cmpuint(machine->cpus, <=, MAX_CPUS);
    g_autoptr(GRand) random = g_rand_new_with_seed(machine->seed);
    *simulation = (Simulation){.machine = *machine, .random = random, .blamed = LOSS_OVERHEAD};
    simulation->recorder = is_traced ? recorder_create(machine) : NULL;
    world.threads = g_ptr_array_new_with_free_func(destroy_thread);
    world.allocations = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < machine->cpus; i++) {
        const uint32_t sibling = machine_sibling(machine, i);
        simulation->cpus[i] = (Cpu){.index = i,
                                    .sibling = sibling == i ? NULL : &simulation->cpus[sibling],
                                    .queue = g_ptr_array_new(),
                                    .done_at = NEVER,
                                    .reschedule_at = NEVER};
    }
    start_process(main_thread, true, 0);
    recorder_affinity(simulation->recorder, 0, PROGRAM_PID, main_thread->cpu);
    for (uint32_t i = 0; i < machine->hogs; i++)
        start_process(&(ThreadPlan){"hog", "", hog, .cpu = ANY_CPU}, false,
                      (uint32_t)g_rand_int_range(random, 0, (gint32)machine->cpus));
    start_process(&(ThreadPlan){"weft", "", drain_buffers, .cpu = ANY_CPU}, false, 0);
    take_readings();

    run_events();

    take_readings();
    simulation->outcome.wall = simulation->now;
    simulation->outcome.trace = recorder_finish(simulation->recorder, simulation->now + US(1));
    for (uint32_t i = 0; i < machine->cpus; i++)
        g_ptr_array_unref(simulation->cpus[i].queue);
    g_queue_clear(&world.timers);
    g_ptr_array_unref(world.threads);
    g_ptr_array_unref(world.allocations);
    return simulation->outcome;
}
