#include "tests/support/scenario.h"

#include <linux/futex.h>
#include <sched.h>
#include <string.h>

struct Scenario {
    WeftMachine *machine;
    int64_t now;
    uint32_t cpu_count;
    int32_t *running;  /* by CPU */
    GHashTable *names; /* by tid */
    GHashTable *pids;
    GHashTable *in_futex;
    int32_t target;
    bool is_storm;
};

#define ADD(scenario, kind, member, ...)                                                           \
    weft_machine_add((scenario)->machine, &(WeftRecord){.type = (kind), .member = {__VA_ARGS__}})

void scenario_feed(Scenario *scenario, WeftSchedEvent event)
{
    event.time = scenario->now;
    event.context = event.context ? event.context : WEFT_CONTEXT_TASK;
    weft_machine_feed(scenario->machine, &event);
}

Scenario *scenario_create(uint32_t cpu_count)
{
    Scenario *scenario = g_new0(Scenario, 1);
    scenario->machine = weft_machine_create();
    scenario->now = SCENARIO_START;
    scenario->cpu_count = cpu_count;
    scenario->running = g_new0(int32_t, cpu_count);
    scenario->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    scenario->pids = g_hash_table_new(NULL, NULL);
    scenario->in_futex = g_hash_table_new(NULL, NULL);
    ADD(scenario, WEFT_RECORD_SESSION, session, .start = SCENARIO_START, .cpu_count = cpu_count,
        .sample_period = US(1000));
    ADD(scenario, WEFT_RECORD_INFO, info, "weft", "test");
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
        scenario_feed(scenario, (WeftSchedEvent){.kind = WEFT_SCHED_NONE, .cpu = cpu});
    return scenario;
}

WeftTrace *scenario_finish(Scenario *scenario)
{
    ADD(scenario, WEFT_RECORD_END, end, scenario->now, 0, -1, -1);
    g_autoptr(GError) error = NULL;
    WeftTrace *trace = weft_machine_finish(scenario->machine, "weft", &error);
    g_assert_no_error(error);
    weft_machine_destroy(scenario->machine);
    g_hash_table_unref(scenario->names);
    g_hash_table_unref(scenario->pids);
    g_hash_table_unref(scenario->in_futex);
    g_free(scenario->running);
    g_free(scenario);
    return trace;
}

void scenario_at(Scenario *scenario, int64_t microseconds)
{
    scenario->now = AT(microseconds);
}

void scenario_at_nanosecond(Scenario *scenario, int64_t nanoseconds)
{
    scenario->now = SCENARIO_START + nanoseconds;
}

void scenario_advance(Scenario *scenario, int64_t microseconds)
{
    scenario->now += US(microseconds);
}

int64_t scenario_now(const Scenario *scenario)
{
    return (scenario->now - SCENARIO_START) / US(1);
}

WeftMachine *scenario_machine(Scenario *scenario)
{
    return scenario->machine;
}

void scenario_add(Scenario *scenario, const WeftRecord *record)
{
    weft_machine_add(scenario->machine, record);
}

WeftStacks *scenario_stacks(Scenario *scenario)
{
    return weft_machine_stacks(scenario->machine);
}

void scenario_set_storm(Scenario *scenario, bool is_storm)
{
    scenario->is_storm = is_storm;
}

static uint32_t add_frame(WeftStacks *stacks, char *text)
{
    WeftModuleRecord module = {.path = "app"};
    WeftFrameRecord frame = {.function = text, .offset = g_str_hash(text) % 0x10000};
    char *mark = strchr(text, '!');
    if (mark) {
        *mark = '\0';
        module.path = text;
        frame.function = mark + 1;
    }
    if (strcmp(module.path, "kernel") == 0)
        module = (WeftModuleRecord){.path = "[kernel]", .flags = WEFT_MODULE_KERNEL};
    char *file = strchr(frame.function, '@');
    char *line = file ? strrchr(file, ':') : NULL;
    if (line) {
        *file = *line = '\0';
        frame.file = file + 1;
        frame.line = (uint32_t)g_ascii_strtoull(line + 1, NULL, 10);
    }
    frame.function_offset = g_str_hash(frame.function) % 0x10000;
    frame.module = weft_stacks_add_module(stacks, &module);
    return weft_stacks_add_frame(stacks, &frame);
}

uint32_t scenario_stack(Scenario *scenario, const char *stack)
{
    WeftStacks *stacks = weft_machine_stacks(scenario->machine);
    g_auto(GStrv) frames = g_strsplit(stack ? stack : "", ";", -1);
    uint32_t id = WEFT_STACK_NONE;
    for (char **frame = frames; *frame; frame++)
        id = strcmp(*frame, "...") == 0
                 ? WEFT_STACK_CUT
                 : weft_stacks_add_stack(stacks, id, add_frame(stacks, *frame));
    return id;
}

static uint32_t cpu_of(const Scenario *scenario, int32_t tid)
{
    for (uint32_t cpu = 0; cpu < scenario->cpu_count; cpu++) {
        if (scenario->running[cpu] == tid)
            return cpu;
    }
    g_error("thread %d is not running", tid);
}

static WeftName name_of(const Scenario *scenario, int32_t tid)
{
    const char *name = g_hash_table_lookup(scenario->names, GINT_TO_POINTER(tid));
    return (WeftName){name, name ? (uint32_t)strlen(name) : 0};
}

static int32_t pid_of(const Scenario *scenario, int32_t tid)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(scenario->pids, GINT_TO_POINTER(tid)));
}

static void remember(Scenario *scenario, int32_t tid, int32_t pid, const char *name)
{
    g_hash_table_insert(scenario->names, GINT_TO_POINTER(tid), g_strdup(name));
    g_hash_table_insert(scenario->pids, GINT_TO_POINTER(tid), GINT_TO_POINTER(pid));
}

void scenario_thread(Scenario *scenario, int32_t tid, int32_t pid, const char *name)
{
    remember(scenario, tid, pid, name);
    ADD(scenario, WEFT_RECORD_THREAD, thread, .time = SCENARIO_START, .tid = tid, .pid = pid,
        .name = name, .flags = WEFT_THREAD_LISTED, .state = WEFT_FOUND_PREEMPTED);
    if (!scenario->target) {
        scenario->target = pid;
        ADD(scenario, WEFT_RECORD_TARGET, target, SCENARIO_START, pid);
    }
}

void scenario_fork(Scenario *scenario, int32_t parent, int32_t tid, int32_t pid, const char *name)
{
    remember(scenario, tid, pid, name);
    scenario_feed(scenario, (WeftSchedEvent){.kind = WEFT_SCHED_NEW_TASK,
                                             .cpu = cpu_of(scenario, parent),
                                             .tid = parent,
                                             .other_tid = tid,
                                             .other_name = name_of(scenario, tid),
                                             .value = tid == pid ? 0 : CLONE_THREAD});
}

static void switch_to(Scenario *scenario, uint32_t cpu, WeftLeave how, int32_t tid)
{
    const int32_t previous = scenario->running[cpu];
    scenario->running[cpu] = tid;
    scenario_feed(scenario, (WeftSchedEvent){.kind = WEFT_SCHED_SWITCH,
                                             .cpu = cpu,
                                             .leave = how,
                                             .tid = previous,
                                             .name = name_of(scenario, previous),
                                             .other_tid = tid,
                                             .other_name = name_of(scenario, tid)});
    if (g_hash_table_remove(scenario->in_futex, GINT_TO_POINTER(tid)))
        scenario_feed(scenario,
                      (WeftSchedEvent){.kind = WEFT_SCHED_FUTEX_EXIT, .cpu = cpu, .tid = tid});
}

void scenario_run(Scenario *scenario, uint32_t cpu, int32_t tid)
{
    switch_to(scenario, cpu, WEFT_LEAVE_PREEMPTED, tid);
}

void scenario_leave(Scenario *scenario, int32_t tid, WeftLeave how, const char *stack)
{
    if (stack)
        ADD(scenario, WEFT_RECORD_BLOCK, block, .time = scenario->now, .tid = tid,
            .stack = scenario_stack(scenario, stack), .sampled = scenario->is_storm);
    switch_to(scenario, cpu_of(scenario, tid), how, 0);
}

void scenario_sleep(Scenario *scenario, int32_t tid, const char *stack)
{
    scenario_leave(scenario, tid, WEFT_LEAVE_SLEEPING, stack);
}

void scenario_exit(Scenario *scenario, int32_t tid)
{
    scenario_feed(scenario, (WeftSchedEvent){
                                .kind = WEFT_SCHED_EXIT, .cpu = cpu_of(scenario, tid), .tid = tid});
    scenario_leave(scenario, tid, WEFT_LEAVE_DEAD, NULL);
}

void scenario_wait(Scenario *scenario, int32_t tid, WeftReason kind, uint64_t address,
                   const char *callers)
{
    static const char *const functions[WEFT_REASON_COUNT] = {
        [WEFT_REASON_MUTEX] = "pthread_mutex_lock",
        [WEFT_REASON_RWLOCK] = "pthread_rwlock_wrlock",
        [WEFT_REASON_CONDVAR] = "pthread_cond_wait",
        [WEFT_REASON_BARRIER] = "pthread_barrier_wait",
        [WEFT_REASON_SEMAPHORE] = "sem_wait",
        [WEFT_REASON_JOIN] = "pthread_join",
        [WEFT_REASON_FUTEX] = "syscall",
    };
    const bool is_mutex = kind == WEFT_REASON_MUTEX;
    scenario_feed(scenario,
                  (WeftSchedEvent){
                      .kind = WEFT_SCHED_FUTEX_ENTER,
                      .cpu = cpu_of(scenario, tid),
                      .tid = tid,
                      .address = address,
                      .value = is_mutex ? FUTEX_WAIT_PRIVATE
                                        : FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME,
                      .expected = is_mutex ? 2 : 0,
                  });
    g_autofree char *stack =
        callers ? g_strdup_printf("%s;libc.so.6!%s;kernel!futex_wait;kernel!schedule", callers,
                                  functions[kind])
                : NULL;
    scenario_sleep(scenario, tid, stack);
    g_hash_table_add(scenario->in_futex, GINT_TO_POINTER(tid));
}

void scenario_wake(Scenario *scenario, int32_t waker, int32_t tid, const char *stack)
{
    const uint32_t cpu = cpu_of(scenario, waker);
    if (stack)
        ADD(scenario, WEFT_RECORD_WAKE, wake, scenario->now, waker, tid,
            scenario_stack(scenario, stack), scenario->is_storm);
    scenario_feed(scenario, (WeftSchedEvent){.kind = WEFT_SCHED_WAKING,
                                             .cpu = cpu,
                                             .target_cpu = cpu,
                                             .tid = waker,
                                             .other_tid = tid});
}

void scenario_interrupt(Scenario *scenario, uint32_t cpu, const char *device, int32_t tid)
{
    WeftSchedEvent event = {
        .kind = device ? WEFT_SCHED_IRQ_ENTER : WEFT_SCHED_TIMER_ENTER,
        .context = WEFT_CONTEXT_HARDIRQ,
        .cpu = cpu,
        .target_cpu = cpu,
        .tid = scenario->running[cpu],
        .other_name = {device, device ? (uint32_t)strlen(device) : 0},
    };
    scenario_feed(scenario, event);
    event.kind = WEFT_SCHED_WAKING;
    event.other_tid = tid;
    event.other_name = name_of(scenario, tid);
    scenario_feed(scenario, event);
}

void scenario_access(Scenario *scenario, int32_t tid, int64_t microseconds, const char *stack,
                     uint32_t access, uint64_t address)
{
    const uint32_t id = scenario_stack(scenario, stack);
    for (int64_t offset = 0; offset < microseconds; offset += 1000)
        ADD(scenario, WEFT_RECORD_SAMPLE, sample, scenario->now + US(offset), cpu_of(scenario, tid),
            tid, pid_of(scenario, tid), id, access, address ? 8 : 0, address);
}

void scenario_work(Scenario *scenario, int32_t tid, int64_t microseconds, const char *stack)
{
    scenario_access(scenario, tid, microseconds, stack, 0, 0);
}

void scenario_sample(Scenario *scenario, int32_t tid, const char *stack)
{
    scenario_work(scenario, tid, 1, stack);
}

void scenario_symbol(Scenario *scenario, uint64_t address, const char *symbol, uint64_t offset)
{
    ADD(scenario, WEFT_RECORD_ADDRESS, address, .time = scenario->now, .pid = scenario->target,
        .address = address, .region = WEFT_REGION_GLOBAL, .symbol = symbol, .offset = offset);
}

uint32_t scenario_index(const WeftTrace *trace, int32_t tid)
{
    const uint32_t index = weft_trace_find_thread(trace, tid, 0);
    g_assert_cmpuint(index, !=, WEFT_NONE);
    return index;
}

const WeftThread *scenario_find(const WeftTrace *trace, int32_t tid)
{
    return &trace->threads[scenario_index(trace, tid)];
}

void scenario_timer(Scenario *scenario, uint32_t cpu, int32_t tid, int64_t due)
{
    const int64_t now = AT(scenario_now(scenario));
    ADD(scenario, WEFT_RECORD_TIMER, timer, now, tid, now - AT(due), 0, cpu, 0);
    scenario_interrupt(scenario, cpu, NULL, tid);
}

void scenario_priority(Scenario *scenario, int32_t tid, int priority, int boost)
{
    ADD(scenario, WEFT_RECORD_PRIORITY, priority, scenario->now, tid, WEFT_POLICY_FIFO,
        (uint32_t)(WEFT_LEVEL_LAST_REAL_TIME - priority),
        boost ? (uint32_t)(WEFT_LEVEL_LAST_REAL_TIME - boost) : 0, 0);
}
